/* Turns Slurm's host ranges, such as gpu[01-16,20], into names, and names back into ranges. */
#include "hostlist.h"

#include "text.h"

#include <inttypes.h>
#include <string.h>

#define MAX_BRACKETS 8
#define MAX_RANGE_COUNT ((int64_t)1 << 32)
#define MAX_QUOTED_LENGTH 200
#define NO_NUMBER (-1)

int gpustat_range_next(struct gpustat_span *rest, int64_t *first, int64_t *last)
{
    if (rest->length == 0)
        return 0;

    if (!gpustat_span_digits(rest, first))
        return -1;

    *last = *first;
    if (gpustat_span_skip(rest, "-") && !gpustat_span_digits(rest, last))
        return -1;
    if (*last < *first)
        return -1;

    if (rest->length == 0)
        return 1;

    /* A comma promises another range. */
    if (!gpustat_span_skip(rest, ",") || rest->length == 0)
        return -1;
    return 1;
}

int64_t gpustat_range_count(struct gpustat_span ranges)
{
    int64_t count = 0;

    while (ranges.length) {
        int64_t first = 0;
        int64_t last = 0;
        if (gpustat_range_next(&ranges, &first, &last) < 0)
            return -1;

        count += last - first + 1;
        if (count > MAX_RANGE_COUNT)
            return -1;
    }
    return count;
}

/* The functions that take this return NULL, or what is wrong with the list. */
struct expansion {
    struct gpustat_pool *pool;
    struct gpustat_list *hosts;
    struct gpustat_buffer name; /* as far as it has been built */
    size_t bytes;               /* of the names that have been added */
};

static size_t length_before(struct gpustat_span span, const char *stops)
{
    size_t length = 0;

    while (length < span.length && !strchr(stops, span.at[length]))
        length++;
    return length;
}

static const char *add_host(struct expansion *expansion)
{
    struct gpustat_pool *pool = expansion->pool;
    const struct gpustat_buffer *name = &expansion->name;

    if (expansion->hosts->count >= GPUSTAT_MAX_HOSTS)
        return "it names more than 500,000 hosts";

    expansion->bytes += name->length;
    if (expansion->bytes > GPUSTAT_MAX_HOST_BYTES)
        return "its names are over the limit of 32 MiB";

    gpustat_list_add(pool, expansion->hosts, gpustat_copy(pool, name->data, name->length));
    return NULL;
}

/* Takes "[...]" off the front, and gives what is inside. */
static bool take_brackets(struct gpustat_span *rest, struct gpustat_span *inside)
{
    if (!gpustat_span_skip(rest, "[") || !memchr(rest->at, ']', rest->length))
        return false;
    return gpustat_span_next(rest, ']', inside);
}

static const char *expand(struct expansion *expansion, struct gpustat_span rest, int depth);

/* Goes on with `rest` after each number in `ranges`, which are valid. */
static const char *expand_ranges(struct expansion *expansion, struct gpustat_span ranges,
                                 struct gpustat_span rest, int depth)
{
    size_t prefix_length = expansion->name.length;

    while (ranges.length) {
        /* A range's first number sets the padding: [08-10] is 08, 09 and 10. */
        int width = (int)length_before(ranges, ",-");
        int64_t first = 0;
        int64_t last = 0;
        gpustat_range_next(&ranges, &first, &last);

        for (int64_t number = first; number <= last; number++) {
            gpustat_buffer_truncate(&expansion->name, prefix_length);
            gpustat_putf(&expansion->name, "%0*" PRId64, width, number);

            const char *problem = expand(expansion, rest, depth);
            if (problem)
                return problem;
        }
    }
    return NULL;
}

/* Adds every host that `rest` can make of the name so far, which has used `depth` brackets. */
static const char *expand(struct expansion *expansion, struct gpustat_span rest, int depth)
{
    size_t plain = length_before(rest, "[]");
    gpustat_put_bytes(&expansion->name, rest.at, plain);
    gpustat_span_advance(&rest, plain);

    if (expansion->name.length > GPUSTAT_MAX_HOST_LENGTH)
        return "a name is longer than 1024 bytes";
    if (rest.length == 0)
        return add_host(expansion);

    struct gpustat_span ranges;
    if (!take_brackets(&rest, &ranges))
        return "its brackets do not match";
    if (depth == MAX_BRACKETS)
        return "a name has more than 8 pairs of brackets";
    if (gpustat_range_count(ranges) <= 0)
        return "brackets hold rising ranges of numbers, such as [01-16,20]";

    return expand_ranges(expansion, ranges, rest, depth + 1);
}

/* Takes the text up to the next comma or space outside brackets off `rest`. It may be empty. */
static struct gpustat_span take_pattern(struct gpustat_span *rest)
{
    struct gpustat_span pattern = {.at = rest->at};
    bool in_brackets = false;

    while (rest->length) {
        char byte = rest->at[0];
        gpustat_span_advance(rest, 1);

        if (byte == '[' || byte == ']')
            in_brackets = byte == '[';
        else if (!in_brackets && (byte == ',' || byte == ' '))
            break;
        pattern.length++;
    }
    return pattern;
}

static const char *expand_all(struct expansion *expansion, struct gpustat_span rest)
{
    while (rest.length) {
        struct gpustat_span pattern = take_pattern(&rest);
        if (pattern.length == 0)
            continue;

        gpustat_buffer_truncate(&expansion->name, 0);
        const char *problem = expand(expansion, pattern, 0);
        if (problem)
            return problem;
    }
    return NULL;
}

int gpustat_hostlist_expand(struct gpustat_pool *pool, struct gpustat_span text,
                            struct gpustat_list *hosts, struct gpustat_error *error)
{
    struct expansion expansion = {.pool = pool, .hosts = hosts};

    const char *problem = expand_all(&expansion, text);
    gpustat_buffer_release(&expansion.name);
    if (!problem)
        return 0;

    if (text.length > MAX_QUOTED_LENGTH)
        text.length = MAX_QUOTED_LENGTH;
    return gpustat_fail(error, "cannot read the host list '%.*s': %s", GPUSTAT_SPAN_ARGS(text),
                        problem);
}

/* A name split before its final digits. */
struct numbered {
    struct gpustat_span prefix;
    struct gpustat_span digits; /* terminated, since they end the name */
    int64_t number;             /* NO_NUMBER if there are no digits, or too many */
};

static struct numbered split_name(const char *name)
{
    size_t length = strlen(name);
    size_t start = length;
    while (start && gpustat_is_digit(name[start - 1]))
        start--;

    struct numbered split = {
        .prefix = {.at = name, .length = start},
        .digits = {.at = name + start, .length = length - start},
        .number = NO_NUMBER,
    };
    gpustat_span_number(split.digits, &split.number);
    return split;
}

static bool can_share_brackets(const struct numbered *a, const struct numbered *b)
{
    if (a->number == NO_NUMBER || b->number == NO_NUMBER)
        return false;
    if (a->prefix.length != b->prefix.length)
        return false;
    return memcmp(a->prefix.at, b->prefix.at, a->prefix.length) == 0;
}

/* A range has one padding: 9 goes on with 10, and so does 09, but neither with 010. */
static bool continues_range(const struct numbered *last, const struct numbered *next)
{
    bool same_width = next->digits.length == last->digits.length;
    bool is_padded = last->digits.at[0] == '0' || next->digits.at[0] == '0';

    return next->number == last->number + 1 && (same_width || !is_padded);
}

/* Writes "prefix[...]" for the names from `start` on that share a prefix. Returns their end. */
static size_t put_brackets(struct gpustat_buffer *out, const struct gpustat_list *hosts,
                           size_t start)
{
    struct numbered last = split_name(hosts->items[start]);
    gpustat_putf(out, "%.*s[%s", GPUSTAT_SPAN_ARGS(last.prefix), last.digits.at);

    bool in_range = false;
    size_t end = start + 1;
    for (; end < hosts->count; end++) {
        struct numbered next = split_name(hosts->items[end]);
        if (!can_share_brackets(&last, &next))
            break;

        if (continues_range(&last, &next)) {
            in_range = true;
        } else {
            if (in_range)
                gpustat_putf(out, "-%s", last.digits.at);
            gpustat_putf(out, ",%s", next.digits.at);
            in_range = false;
        }
        last = next;
    }

    if (in_range)
        gpustat_putf(out, "-%s", last.digits.at);
    gpustat_put(out, "]");
    return end;
}

static bool opens_brackets(const struct gpustat_list *hosts, size_t position)
{
    if (position + 1 == hosts->count)
        return false;

    struct numbered name = split_name(hosts->items[position]);
    struct numbered next = split_name(hosts->items[position + 1]);
    return can_share_brackets(&name, &next);
}

void gpustat_hostlist_compress(struct gpustat_buffer *out, const struct gpustat_list *hosts)
{
    size_t position = 0;

    while (position < hosts->count) {
        if (position > 0)
            gpustat_put(out, ",");

        if (opens_brackets(hosts, position))
            position = put_brackets(out, hosts, position);
        else
            gpustat_put(out, hosts->items[position++]);
    }
}
