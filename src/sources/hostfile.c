#include "gpustat/hostlist.h"
#include "gpustat/live.h"
#include "gpustat/map.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* ssh may hand a name to a shell, through ProxyCommand, so only harmless characters pass. */
static bool is_plain_name(const char *name, const char *allowed)
{
    return *name && *name != '-' && name[strspn(name, allowed)] == '\0';
}

struct gpustat_host *gpustat_add_host(struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                                      const char *name, const char *user)
{
    struct gpustat_host *at = GPUSTAT_APPEND(pool, hosts->at, hosts->count);
    if (!at)
        return NULL;
    *at = (struct gpustat_host){.name = name, .user = user, .processes = -1};
    if (!is_plain_name(name, LETTERS ".-:") || (user && !is_plain_name(user, LETTERS ".-@")))
        at->failure = "not tried: its name is not a host name";
    return at;
}

struct parser {
    struct gpustat_pool *pool;
    struct gpustat_hosts *hosts;
    struct gpustat_map seen;
    size_t named; /* with duplicates */
    struct gpustat_error *error;
};

/* "host:8" counts slots; with more colons it is an IPv6 address. */
static const char *without_slots(struct gpustat_pool *pool, const char *name)
{
    const char *colon = strchr(name, ':');
    int64_t slots = 0;
    return colon && gpustat_span_number(gpustat_span_of(colon + 1), &slots)
               ? gpustat_copy(pool, name, (size_t)(colon - name))
               : name;
}

static int add_names(struct parser *p, struct gpustat_span word)
{
    struct gpustat_list names = {0};
    if (gpustat_hostlist_expand(p->pool, word, &names, p->error) < 0)
        return -1;
    if ((p->named += names.count) > GPUSTAT_MAX_HOSTS)
        return gpustat_fail(p->error, "more than %d hosts; split the file", GPUSTAT_MAX_HOSTS);
    for (size_t i = 0; i < names.count; i++) {
        const char *entry = names.items[i], *at = strrchr(entry, '@');
        const char *user = at ? gpustat_copy(p->pool, entry, (size_t)(at - entry)) : NULL;
        const char *name = without_slots(p->pool, at ? at + 1 : entry);
        /* ssh would take the 8 of "gpu4,8" for the address 0.0.0.8. */
        if (name[0] && name[strspn(name, "0123456789")] == '\0')
            return gpustat_fail(p->error, "'%s' is not a host name; write ranges as gpu[4,8]",
                                entry);
        if (gpustat_map_get(&p->seen, gpustat_span_of(name)))
            continue;
        gpustat_map_put(p->pool, &p->seen, gpustat_span_of(name), name);
        const struct gpustat_host *host = gpustat_add_host(p->pool, p->hosts, name, user);
        if (!host)
            return gpustat_no_memory(p->error);
        if (host->failure)
            return gpustat_fail(
                p->error, "'%s' is not a host name; use letters, digits, dots and dashes", entry);
    }
    return 0;
}

static struct gpustat_span next_word(struct gpustat_span *line)
{
    *line = gpustat_span_trim(*line);
    struct gpustat_span word = {line->at, 0};
    while (word.length < line->length && word.at[word.length] != ' ' &&
           word.at[word.length] != '\t')
        word.length++;
    *line = (struct gpustat_span){line->at + word.length, line->length - word.length};
    return word;
}

static int read_line(struct parser *p, struct gpustat_span line)
{
    struct gpustat_span rest = line;
    if (!gpustat_span_next(&rest, '#', &line))
        return 0;
    if (memchr(line.at, '\0', line.length))
        return gpustat_fail(p->error, "this is not text; give a file with one host a line");
    for (bool first = true;; first = false) {
        struct gpustat_span word = next_word(&line), next = gpustat_span_trim(line);
        int64_t slots = 0;
        /* What follows a host in MPI's files: "slots=8", "slots = 8" or "8". */
        if (word.length == 0 ||
            (!first && (memchr(word.at, '=', word.length) || (next.length && next.at[0] == '=') ||
                        gpustat_span_is(word, "slots") || gpustat_span_number(word, &slots))))
            return 0;
        if (word.length > 2 && word.at[0] == '"' && word.at[word.length - 1] == '"')
            word = (struct gpustat_span){word.at + 1, word.length - 2};
        if (add_names(p, word) < 0)
            return -1;
    }
}

int gpustat_parse_hostfile(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    struct parser p = {.pool = pool, .hosts = hosts, .error = error};
    char end = text.length && memchr(text.at, '\n', text.length) ? '\n' : '\r';
    struct gpustat_span line;
    for (size_t number = 1; gpustat_span_next(&text, end, &line); number++) {
        gpustat_span_skip(&line, "\xef\xbb\xbf");
        if (read_line(&p, line) < 0)
            return gpustat_fail(error, "%s, line %zu: %s", name, number, gpustat_error_text(error));
    }
    if (hosts->count == 0)
        return gpustat_fail(error, "%s names no host; give one a line", name);
    return pool->failed ? gpustat_no_memory(error) : 0;
}
