#include "gpustat/hostlist.h"

#include <inttypes.h>
#include <string.h>

#define MAX_BRACKETS 8
#define MAX_RANGE_COUNT ((int64_t)1 << 32)

int gpustat_range_next(struct gpustat_span *rest, int64_t *first, int64_t *last)
{
    if (rest->length == 0)
        return 0;
    if (!gpustat_span_digits(rest, first))
        return -1;
    *last = *first;
    if (gpustat_span_skip(rest, "-") && (!gpustat_span_digits(rest, last) || *last < *first))
        return -1;
    return rest->length == 0 || (gpustat_span_skip(rest, ",") && rest->length) ? 1 : -1;
}

int64_t gpustat_range_count(struct gpustat_span ranges)
{
    int64_t count = 0, first = 0, last = 0;
    int found = 0;
    while ((found = gpustat_range_next(&ranges, &first, &last)) > 0) {
        count += last - first + 1;
        if (count > MAX_RANGE_COUNT)
            return -1;
    }
    return found < 0 ? -1 : count;
}

struct expansion {
    struct gpustat_pool *pool;
    struct gpustat_list *hosts;
    struct gpustat_buffer name;
    size_t bytes;
};

static size_t length_before(struct gpustat_span span, const char *stops)
{
    size_t length = 0;
    while (length < span.length && !strchr(stops, span.at[length]))
        length++;
    return length;
}

/* Appends every name that `rest` can add to the name so far. Returns NULL, or what is wrong. */
static const char *expand(struct expansion *x, struct gpustat_span rest, int depth)
{
    size_t plain = length_before(rest, "[]");
    gpustat_put_bytes(&x->name, rest.at, plain);
    if (x->name.length > GPUSTAT_MAX_HOST_LENGTH)
        return "a name is longer than 1024 bytes";
    if (plain == rest.length) {
        if (x->hosts->count >= GPUSTAT_MAX_HOSTS)
            return "it names more than 500,000 hosts";
        x->bytes += x->name.length;
        if (x->bytes > GPUSTAT_MAX_HOST_BYTES)
            return "its names are over the limit of 32 MiB";

        gpustat_list_add(x->pool, x->hosts, gpustat_copy(x->pool, x->name.data, x->name.length));
        return x->pool->failed || x->name.failed ? "out of memory" : NULL;
    }
    rest = (struct gpustat_span){rest.at + plain, rest.length - plain};
    struct gpustat_span ranges;
    if (!gpustat_span_skip(&rest, "[") || !memchr(rest.at, ']', rest.length) ||
        !gpustat_span_next(&rest, ']', &ranges))
        return "its brackets do not match";
    if (depth == MAX_BRACKETS)
        return "a name has more than 8 pairs of brackets";
    if (gpustat_range_count(ranges) <= 0)
        return "brackets hold rising ranges of numbers, such as [01-16,20]";
    size_t prefix = x->name.length;
    for (int64_t first = 0, last = 0; ranges.length;) {
        int width = (int)length_before(ranges, ",-");
        gpustat_range_next(&ranges, &first, &last);
        for (int64_t number = first; number <= last; number++) {
            gpustat_buffer_truncate(&x->name, prefix);
            gpustat_putf(&x->name, "%0*" PRId64, width, number);
            const char *problem = expand(x, rest, depth + 1);
            if (problem)
                return problem;
        }
    }
    return NULL;
}

int gpustat_hostlist_expand(struct gpustat_pool *pool, struct gpustat_span text,
                            struct gpustat_list *hosts, struct gpustat_error *error)
{
    struct expansion x = {.pool = pool, .hosts = hosts};
    const char *problem = NULL;
    bool inside = false;
    for (size_t start = 0, i = 0; i <= text.length && !problem; i++) {
        if (i < text.length && (text.at[i] == '[' || text.at[i] == ']'))
            inside = text.at[i] == '[';
        if (i < text.length && (inside || (text.at[i] != ',' && text.at[i] != ' ')))
            continue;
        gpustat_buffer_truncate(&x.name, 0);
        if (i > start)
            problem = expand(&x, (struct gpustat_span){text.at + start, i - start}, 0);
        start = i + 1;
    }
    gpustat_buffer_release(&x.name);
    text.length = (size_t)gpustat_min((int64_t)text.length, 200);
    if (problem)
        return gpustat_fail(error, "cannot read the host list '%.*s': %s", GPUSTAT_SPAN_ARGS(text),
                            problem);
    return 0;
}

/* A name split before its final digits. Without usable digits, `number` is -1. */
struct numbered {
    struct gpustat_span prefix, digits;
    int64_t number;
};

static struct numbered split_name(const char *name)
{
    size_t length = strlen(name), start = length;
    while (start && name[start - 1] >= '0' && name[start - 1] <= '9')
        start--;
    struct numbered split = {{name, start}, {name + start, length - start}, -1};
    gpustat_span_number(split.digits, &split.number);
    return split;
}

static bool same_prefix(const struct numbered *a, const struct numbered *b)
{
    return a->number >= 0 && b->number >= 0 && a->prefix.length == b->prefix.length &&
           memcmp(a->prefix.at, b->prefix.at, a->prefix.length) == 0;
}

static bool follows(const struct numbered *a, const struct numbered *b)
{
    return b->number == a->number + 1 && (b->digits.length == a->digits.length ||
                                          (a->digits.at[0] != '0' && b->digits.at[0] != '0'));
}

/* Writes "prefix[...]" for the names from `start` on that share a prefix; returns where they end.
 */
static size_t put_bracket(struct gpustat_buffer *out, const struct gpustat_list *hosts,
                          size_t start)
{
    struct numbered last = split_name(hosts->items[start]);
    gpustat_putf(out, "%.*s[%s", GPUSTAT_SPAN_ARGS(last.prefix), last.digits.at);
    bool in_range = false;
    size_t end = start + 1;
    for (; end < hosts->count; end++) {
        struct numbered next = split_name(hosts->items[end]);
        if (!same_prefix(&last, &next))
            break;
        bool continues = follows(&last, &next);
        if (!continues && in_range)
            gpustat_putf(out, "-%s", last.digits.at);
        if (!continues)
            gpustat_putf(out, ",%s", next.digits.at);
        in_range = continues;
        last = next;
    }
    if (in_range)
        gpustat_putf(out, "-%s", last.digits.at);
    gpustat_put(out, "]");
    return end;
}

void gpustat_hostlist_compress(struct gpustat_buffer *out, const struct gpustat_list *hosts)
{
    for (size_t i = 0; i < hosts->count;) {
        gpustat_put(out, i ? "," : "");
        struct numbered name = split_name(hosts->items[i]);
        struct numbered next = split_name(i + 1 < hosts->count ? hosts->items[i + 1] : "");
        if (same_prefix(&name, &next))
            i = put_bracket(out, hosts, i);
        else
            gpustat_put(out, hosts->items[i++]);
    }
}
