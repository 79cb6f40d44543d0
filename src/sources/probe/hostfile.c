#include "hostfile_shape.h"

#include "gpustat/hostlist.h"
#include "gpustat/live.h"
#include "gpustat/map.h"

#include <string.h>

/* No node has more slots than this, and an sshd on a port of its own seldom has a lower one. */
#define MOST_SLOTS 1024

struct parser {
    struct gpustat_pool *pool;
    struct gpustat_hosts *hosts;
    struct gpustat_map seen;     /* a name -> the text of its slots, or "" */
    size_t named, bytes;         /* with duplicates */
    bool has_header, has_commas; /* the latter, between the header's titles */
    bool several_lines;
    struct gpustat_error *error;
};

static int check_name(struct parser *p, const char *entry, const struct gpustat_host *host)
{
    if (!host)
        return gpustat_no_memory(p->error);
    if (host->failure || host->port > UINT16_MAX)
        return gpustat_fail(p->error,
                            "'%s' is not a host name; use letters, digits, dots and dashes", entry);

    /* ssh would take the 8 of "gpu4,8" for the address 0.0.0.8. */
    if (host->name[strspn(host->name, "0123456789")] == '\0')
        return gpustat_fail(p->error, "'%s' is not a host name; write ranges as gpu[4,8]", entry);
    return 0;
}

/* "host:8" counts slots, as for MPI, and "host:2201" is a port, as for pssh. With more colons it is
 * an IPv6 address. */
static int add_entry(struct parser *p, const char *entry)
{
    const char *at = strrchr(entry, '@'), *name = at ? at + 1 : entry;
    const char *user = at ? gpustat_copy(p->pool, entry, (size_t)(at - entry)) : NULL;
    const char *colon = strchr(name, ':'), *slots = "";
    int64_t number = 0;
    if (colon && gpustat_span_number(gpustat_span_of(colon + 1), &number) && number <= MOST_SLOTS) {
        slots = colon + 1;
        name = gpustat_copy(p->pool, name, (size_t)(colon - name));
    }

    const char *earlier = gpustat_map_get(&p->seen, gpustat_span_of(name));
    if (earlier && *earlier && *slots && strcmp(earlier, slots) != 0)
        return gpustat_fail(p->error,
                            "%s:%s and %s:%s may be two ports or two counts of slots; leave the "
                            "numbers out, and give ports in ~/.ssh/config",
                            name, earlier, name, slots);
    if (!earlier || *slots)
        gpustat_map_put(p->pool, &p->seen, gpustat_span_of(name), slots);
    if (earlier)
        return 0;

    struct gpustat_host *host = gpustat_add_host(p->pool, p->hosts, name, user);
    if (host && number > MOST_SLOTS)
        host->port = number;
    return check_name(p, entry, host);
}

static int add_names(struct parser *p, struct gpustat_span word)
{
    struct gpustat_list names = {0};
    if (gpustat_hostlist_expand(p->pool, word, &names, p->error) < 0)
        return -1;

    p->named += names.count;
    for (size_t i = 0; i < names.count; i++)
        p->bytes += strlen(names.items[i]);
    if (p->named > GPUSTAT_MAX_HOSTS || p->bytes > GPUSTAT_MAX_HOST_BYTES)
        return gpustat_fail(p->error, "more than %d hosts or 32 MiB of names; split the file",
                            GPUSTAT_MAX_HOSTS);

    for (size_t i = 0; i < names.count; i++)
        if (add_entry(p, names.items[i]) < 0)
            return -1;
    return 0;
}

static bool is_header(struct gpustat_span line)
{
    struct gpustat_span word = gpustat_next_host_word(&line, true), title = word;
    gpustat_span_next(&word, ',', &title);
    return gpustat_is_host_title(title);
}

static int read_line(struct parser *p, struct gpustat_span line)
{
    if (gpustat_is_sinfo_preamble(line))
        return 0;
    const char *problem = gpustat_foreign_line(line);
    if (problem)
        return gpustat_fail(p->error, "%s", problem);

    /* Several outputs of sinfo may have been joined, each with its header. */
    if (is_header(line)) {
        p->has_header = true;
        p->has_commas = memchr(line.at, ',', line.length);
        return 0;
    }

    bool is_table_row = p->has_header || gpustat_has_state_column(line);
    if (!p->has_header && gpustat_has_hosts_further_on(line))
        return gpustat_fail(p->error, "%s", GPUSTAT_NOT_FIRST_COLUMN);
    if (!is_table_row && gpustat_has_other_column(line, p->several_lines))
        return gpustat_fail(p->error, "this has several columns; keep the hosts alone, one a line");

    struct gpustat_span word = gpustat_next_host_word(&line, true);
    if (p->has_commas || gpustat_ends_in_state(word))
        word = gpustat_first_cell(word);
    while (word.length) {
        if (add_names(p, word) < 0)
            return -1;
        if (is_table_row)
            break;
        word = gpustat_next_host_word(&line, false);
    }
    return 0;
}

/* Gives the line without a BOM, its comment and its outer blanks. */
static bool next_line(struct gpustat_span *text, char end, struct gpustat_span *line)
{
    struct gpustat_span whole;
    if (!gpustat_span_next(text, end, &whole))
        return false;

    gpustat_span_skip(&whole, "\xef\xbb\xbf");
    *line = whole;
    gpustat_span_next(&whole, '#', line);
    *line = gpustat_span_trim(*line);
    return true;
}

static bool has_several_lines(struct gpustat_span text, char end)
{
    size_t count = 0;
    for (struct gpustat_span line; count < 2 && next_line(&text, end, &line);)
        count += line.length > 0;
    return count > 1;
}

int gpustat_parse_hostfile(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    struct parser p = {.pool = pool, .hosts = hosts, .error = error};
    char end = text.length && memchr(text.at, '\n', text.length) ? '\n' : '\r';
    p.several_lines = has_several_lines(text, end);

    struct gpustat_span line;
    for (size_t number = 1; next_line(&text, end, &line); number++)
        if (line.length && read_line(&p, line) < 0)
            return gpustat_fail(error, "%s, line %zu: %s", name, number, gpustat_error_text(error));

    if (hosts->count == 0)
        return gpustat_fail(error, "%s names no host; give one a line", name);
    return pool->failed ? gpustat_no_memory(error) : 0;
}
