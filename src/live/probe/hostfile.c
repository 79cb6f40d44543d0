/* Reads a hostfile: a plain list, one for MPI or pssh, or a table from sinfo. */
#include "hostfile_shape.h"
#include "live/live.h"
#include "util/hostlist.h"
#include "util/map.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* No node has more slots than this, and an sshd on a port of its own seldom has a lower one. */
#define MOST_SLOTS 1024

struct parser {
    struct gpustat_pool *pool;
    struct gpustat_hosts *hosts;
    struct gpustat_error *error;
    struct gpustat_map seen; /* a name -> the text of its slots, or "" */

    /* Of the expanded names, with duplicates. */
    size_t name_count;
    size_t name_bytes;

    bool several_lines;
    bool has_header;
    bool header_has_commas;
};

/* The parts of "user@name:number". */
struct entry {
    const char *user; /* NULL if there is none */
    const char *name; /* with a port, but without slots */
    const char *slots;
    int64_t port;
};

/* "host:8" counts slots, as for MPI, and "host:2201" is a port, as for pssh. With more colons it is
 * an IPv6 address. */
static struct entry split_entry(struct gpustat_pool *pool, const char *text)
{
    struct entry entry = {.name = text, .slots = ""};

    const char *at_sign = strrchr(text, '@');
    if (at_sign) {
        entry.user = gpustat_copy(pool, text, (size_t)(at_sign - text));
        entry.name = at_sign + 1;
    }

    const char *colon = strchr(entry.name, ':');
    int64_t number = 0;
    if (!colon || !gpustat_span_number(gpustat_span_of(colon + 1), &number))
        return entry;

    if (number > MOST_SLOTS) {
        entry.port = number;
    } else {
        entry.slots = colon + 1;
        entry.name = gpustat_copy(pool, entry.name, (size_t)(colon - entry.name));
    }

    return entry;
}

/* `text` is the entry as the file has it. */
static int add_host(struct parser *parser, const struct entry *entry, const char *text)
{
    struct gpustat_host *host =
        gpustat_add_host(parser->pool, parser->hosts, entry->name, entry->user);

    host->port = entry->port;
    if (host->failure || host->port > UINT16_MAX)
        return gpustat_fail(parser->error,
                            "'%s' is not a host name; use letters, digits, dots and dashes", text);

    /* ssh would take the 8 of "gpu4,8" for the address 0.0.0.8. */
    bool is_number = strspn(host->name, "0123456789") == strlen(host->name);
    if (is_number)
        return gpustat_fail(parser->error, "'%s' is not a host name; write ranges as gpu[4,8]",
                            text);

    return 0;
}

/* A host may come again, but not with another number: those may be two ports, and so two hosts. */
static int check_duplicate(struct parser *parser, const struct entry *entry,
                           const char *earlier_slots)
{
    if (!*entry->slots)
        return 0;

    if (*earlier_slots && strcmp(earlier_slots, entry->slots) != 0)
        return gpustat_fail(parser->error,
                            "%s:%s and %s:%s may be two ports or two counts of slots; leave the "
                            "numbers out, and give ports in ~/.ssh/config",
                            entry->name, earlier_slots, entry->name, entry->slots);

    gpustat_map_put(parser->pool, &parser->seen, gpustat_span_of(entry->name), entry->slots);
    return 0;
}

static int add_entry(struct parser *parser, const char *text)
{
    struct entry entry = split_entry(parser->pool, text);
    struct gpustat_span name = gpustat_span_of(entry.name);

    const char *earlier_slots = gpustat_map_get(&parser->seen, name);
    if (earlier_slots)
        return check_duplicate(parser, &entry, earlier_slots);

    gpustat_map_put(parser->pool, &parser->seen, name, entry.slots);
    return add_host(parser, &entry, text);
}

/* A short file can expand to any size, so the limits are on the names. */
static int count_names(struct parser *parser, const struct gpustat_list *names)
{
    parser->name_count += names->count;
    for (size_t i = 0; i < names->count; i++)
        parser->name_bytes += strlen(names->items[i]);

    if (parser->name_count > GPUSTAT_MAX_HOSTS || parser->name_bytes > GPUSTAT_MAX_HOST_BYTES)
        return gpustat_fail(parser->error, "more than %d hosts or 32 MiB of names; split the file",
                            GPUSTAT_MAX_HOSTS);

    return 0;
}

static int add_hostlist(struct parser *parser, struct gpustat_span hostlist)
{
    struct gpustat_list names = {0};
    if (gpustat_hostlist_expand(parser->pool, hostlist, &names, parser->error) < 0)
        return -1;
    if (count_names(parser, &names) < 0)
        return -1;

    for (size_t i = 0; i < names.count; i++)
        if (add_entry(parser, names.items[i]) < 0)
            return -1;

    return 0;
}

/* A table has hosts in its first column alone. Any other line may have several words of them. */
static int add_hosts_of_line(struct parser *parser, struct gpustat_span line, bool is_table_row)
{
    struct gpustat_span word = gpustat_first_host_word(&line);
    if (parser->header_has_commas || gpustat_ends_in_state(word))
        word = gpustat_first_cell(word);

    while (word.length) {
        if (add_hostlist(parser, word) < 0)
            return -1;
        if (is_table_row)
            break;

        word = gpustat_next_host_word(&line);
    }

    return 0;
}

static bool is_header(struct gpustat_span line)
{
    struct gpustat_span word = gpustat_first_host_word(&line);
    struct gpustat_span title = word;

    gpustat_span_next(&word, ',', &title);
    return gpustat_is_host_title(title);
}

static int read_line(struct parser *parser, struct gpustat_span line)
{
    if (line.length == 0 || gpustat_is_sinfo_preamble(line))
        return 0;

    const char *problem = gpustat_foreign_line(line);
    if (problem)
        return gpustat_fail(parser->error, "%s", problem);

    /* Several outputs of sinfo may have been joined, each with its header. */
    if (is_header(line)) {
        parser->has_header = true;
        parser->header_has_commas = memchr(line.at, ',', line.length) != NULL;
        return 0;
    }

    if (!parser->has_header && gpustat_has_hosts_further_on(line))
        return gpustat_fail(parser->error, "%s", GPUSTAT_NOT_FIRST_COLUMN);

    bool is_table_row = parser->has_header || gpustat_has_state_column(line);
    if (!is_table_row && gpustat_has_other_column(line, parser->several_lines))
        return gpustat_fail(parser->error,
                            "this has several columns; keep the hosts alone, one a line");

    return add_hosts_of_line(parser, line, is_table_row);
}

/* A file without any newline may end its lines with carriage returns. */
static char line_end_of(struct gpustat_span text)
{
    if (text.length && memchr(text.at, '\n', text.length))
        return '\n';

    return '\r';
}

/* Gives the line without a BOM, its comment and its outer blanks. */
static bool next_line(struct gpustat_span *text, char line_end, struct gpustat_span *line)
{
    struct gpustat_span whole;
    if (!gpustat_span_next(text, line_end, &whole))
        return false;

    gpustat_span_skip(&whole, BYTE_ORDER_MARK);

    struct gpustat_span before_comment = whole;
    gpustat_span_next(&whole, '#', &before_comment);

    *line = gpustat_span_trim(before_comment);
    return true;
}

static bool has_several_lines(struct gpustat_span text, char line_end)
{
    size_t count = 0;
    struct gpustat_span line;

    while (next_line(&text, line_end, &line)) {
        if (line.length)
            count++;
        if (count > 1)
            return true;
    }

    return false;
}

int gpustat_parse_hostfile(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    char line_end = line_end_of(text);
    struct parser parser = {
        .pool = pool,
        .hosts = hosts,
        .error = error,
        .several_lines = has_several_lines(text, line_end),
    };

    struct gpustat_span line;
    for (size_t number = 1; next_line(&text, line_end, &line); number++)
        if (read_line(&parser, line) < 0)
            return gpustat_fail(error, "%s, line %zu: %s", name, number, gpustat_error_text(error));

    if (hosts->count == 0)
        return gpustat_fail(error, "%s names no host; give one a line", name);

    return 0;
}
