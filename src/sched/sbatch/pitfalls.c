/* What sbatch accepts, and what then kills the job at its start. Files are looked for here, though
 * a compute node may see others. */
#include "desc.h"
#include "util/pool.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* Without a unit, so little is surely meant as gigabytes. */
#define TINY_MIB 512
#define TINY_PER_CPU_MIB 64
#define MAX_QUOTED 200

struct search {
    struct gpustat_pool *pool;
    const struct gpustat_job_desc *desc;
    struct gpustat_list found;
};

/* "--mem=32 (line 4)" */
static const char *cite(const struct search *search, enum gpustat_option_id id)
{
    const struct gpustat_given *given = &search->desc->given[id];
    const char *word = gpustat_given_word(search->pool, given);

    if (!given->place)
        return gpustat_print(search->pool, "%.*s", MAX_QUOTED, word);
    return gpustat_print(search->pool, "%.*s (%s)", MAX_QUOTED, word, given->place);
}

static void check_unit(struct search *search, enum gpustat_option_id id, int64_t tiny)
{
    const struct gpustat_given *given = &search->desc->given[id];
    int64_t mib = 0;

    if (gpustat_span_number(gpustat_span_of(given->text), &mib) && mib && mib <= tiny)
        gpustat_warn(search->pool, &search->found,
                     "%s is %" PRId64 " MiB, which will likely kill the job; did you mean %" PRId64
                     "G?",
                     cite(search, id), mib, mib);
}

/* A relative path starts at --chdir. */
static bool is_missing(const struct search *search, const char *path)
{
    const char *folder = gpustat_given_text(search->desc, GPUSTAT_OPT_CHDIR);

    if (folder && *path != '/' && path != folder)
        path = gpustat_print(search->pool, "%s/%s", folder, path);
    return access(path, F_OK) < 0 && errno == ENOENT;
}

/* From 23.02, Slurm makes the folder. */
static void check_folder(struct search *search, enum gpustat_option_id id)
{
    const char *path = gpustat_span_of(search->desc->given[id].text).at;
    size_t length = strcspn(path, "%");
    const char *slash = memrchr(path, '/', length);
    if (!slash || slash == path || search->desc->release >= 2302)
        return;

    const char *folder = gpustat_copy(search->pool, path, (size_t)(slash - path));
    if (is_missing(search, folder))
        gpustat_warn(search->pool, &search->found,
                     "%s is in a folder that does not exist, which kills the job without a word; "
                     "make it first.",
                     cite(search, id));
}

static void check_file(struct search *search, enum gpustat_option_id id, const char *outcome)
{
    const char *path = gpustat_given_text(search->desc, id);

    if (path && !strchr(path, '%') && is_missing(search, path))
        gpustat_warn(search->pool, &search->found, "%s does not exist, so the job would %s.",
                     cite(search, id), outcome);
}

static void check_interpreter(struct search *search)
{
    const char *start = search->desc->script + strlen("#!");
    start += strspn(start, " \t");

    const char *path = gpustat_copy(search->pool, start, strcspn(start, " \t\n"));
    if (*path && is_missing(search, path))
        gpustat_warn(search->pool, &search->found,
                     "Line 1 names %.*s, which does not exist, so the job would fail at once; try "
                     "#!/bin/bash.",
                     MAX_QUOTED, path);
}

struct gpustat_list gpustat_find_pitfalls(struct gpustat_pool *pool,
                                          const struct gpustat_job_desc *desc)
{
    struct search search = {.pool = pool, .desc = desc};

    check_unit(&search, GPUSTAT_OPT_MEM, TINY_MIB);
    check_unit(&search, GPUSTAT_OPT_MEM_PER_GPU, TINY_MIB);
    check_unit(&search, GPUSTAT_OPT_MEM_PER_CPU, TINY_PER_CPU_MIB);
    if (!desc->script)
        return search.found;

    check_interpreter(&search);
    check_file(&search, GPUSTAT_OPT_CHDIR, "run in /tmp");
    check_file(&search, GPUSTAT_OPT_INPUT, "fail at once");
    check_folder(&search, GPUSTAT_OPT_OUTPUT);
    check_folder(&search, GPUSTAT_OPT_ERROR);

    if (gpustat_is_given(desc, GPUSTAT_OPT_TEST_ONLY))
        gpustat_warn(pool, &search.found, "With %s, sbatch submits nothing; take it out.",
                     cite(&search, GPUSTAT_OPT_TEST_ONLY));
    return search.found;
}
