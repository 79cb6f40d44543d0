#include "gpustat/gather.h"

#include "store/privacy.h"

#include "gpustat/files.h"
#include "gpustat/snapshot.h"
#include "gpustat/survey.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The machine that writes the cache may be a little ahead of this one. */
#define CLOCK_SKEW 5

static int load(struct gpustat_pool *pool, const char *path, struct gpustat_state *state,
                struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};
    int result = gpustat_read_file(path, "snapshot", GPUSTAT_MAX_SNAPSHOT_BYTES, &text, error);
    if (result == 0)
        result = gpustat_parse_snapshot(
            pool, (struct gpustat_span){gpustat_buffer_text(&text), text.length},
            gpustat_input_name(path), state, error);
    gpustat_buffer_release(&text);
    return result;
}

static int check_contents(const struct gpustat_state *state, const struct gpustat_query *query,
                          bool with_jobs, struct gpustat_error *error)
{
    if (with_jobs && !state->has_jobs)
        return gpustat_fail(error, "the snapshot %s holds no jobs; take it with --with-jobs",
                            state->file);
    if (query->all && !state->has_hidden)
        return gpustat_fail(error, "the snapshot %s holds no hidden partitions; take it with -a",
                            state->file);
    return 0;
}

static int keep_clusters(struct gpustat_pool *pool, struct gpustat_state *state,
                         const struct gpustat_list *wanted, struct gpustat_error *error)
{
    if (wanted->count == 0)
        return 0;
    struct gpustat_list present = {0};
    size_t kept = 0;
    for (size_t i = 0; i < state->cluster_count; i++) {
        gpustat_list_add(pool, &present, state->clusters[i].name);
        if (gpustat_list_has(wanted, state->clusters[i].name))
            state->clusters[kept++] = state->clusters[i];
    }
    state->cluster_count = kept;
    for (size_t i = 0; i < wanted->count; i++)
        if (!gpustat_list_has(&present, wanted->items[i]))
            return gpustat_fail(
                error, "the snapshot %s holds no cluster '%s', only: %s; take it with -M",
                state->file, wanted->items[i], gpustat_list_choices(pool, &present));
    return 0;
}

/* A name that the cache lacks may be that of a hidden partition, or of something new. */
static bool knows_names(struct gpustat_pool *pool, const struct gpustat_state *state,
                        const struct gpustat_query *query, struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    return query->partitions.count + query->nodes.count + query->types.count == 0 ||
           gpustat_survey_state(pool, state, query, &surveys, &(struct gpustat_list){0}, error) ==
               0;
}

static bool can_serve(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                      const struct gpustat_query *query, bool with_jobs,
                      struct gpustat_state *state, struct gpustat_error *error)
{
    int64_t age = time(NULL) - state->time;
    if (age >= origin->max_age || age < -CLOCK_SKEW || origin->max_age == 0 ||
        gpustat_list_has(&query->clusters, "all"))
        return false;
    struct gpustat_list wanted = query->clusters;
    bool ours = false;
    for (size_t i = 0; i < state->cluster_count; i++) {
        const struct gpustat_cluster *cluster = &state->clusters[i];
        /* One user's view of private jobs is no answer for another. */
        if (with_jobs && gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS))
            return false;
        if (!gpustat_slurm_is_local(origin->slurm, pool, cluster))
            continue;
        ours = true;
        if (wanted.count == 0)
            gpustat_list_add(pool, &wanted, cluster->name);
    }
    return ours && keep_clusters(pool, state, &wanted, error) == 0 &&
           check_contents(state, query, with_jobs, error) == 0 &&
           !gpustat_lacks_own_partitions(pool, state) && knows_names(pool, state, query, error);
}

static bool try_cache(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                      const struct gpustat_query *query, bool with_jobs,
                      struct gpustat_state *state, struct gpustat_list *warnings)
{
    struct gpustat_error problem = {0};
    struct stat status;
    bool serves = false;
    if (stat(origin->cache, &status) < 0)
        return false;
    /* Opening a pipe could wait for ever. */
    if (!S_ISREG(status.st_mode))
        gpustat_warn(pool, warnings, "the cache %s is not a file; asked Slurm instead",
                     origin->cache);
    else if (access(origin->cache, R_OK) < 0)
        return false;
    else if (load(pool, origin->cache, state, &problem) < 0)
        gpustat_warn(pool, warnings, "passed over the cache: %s", gpustat_error_text(&problem));
    else
        serves = can_serve(pool, origin, query, with_jobs, state, &problem);
    gpustat_error_clear(&problem);
    return serves;
}

static int read_given_snapshot(struct gpustat_pool *pool, const char *path,
                               const struct gpustat_query *query, bool with_jobs,
                               struct gpustat_state *state, struct gpustat_list *warnings,
                               struct gpustat_error *error)
{
    if (load(pool, path, state, error) < 0 ||
        keep_clusters(pool, state, gpustat_cluster_filter(query), error) < 0 ||
        check_contents(state, query, with_jobs, error) < 0)
        return -1;

    if (gpustat_lacks_own_partitions(pool, state))
        gpustat_warn(
            pool, warnings,
            "the snapshot leaves out partitions that AllowGroups opens to you; run without "
            "--from to see them");
    return 0;
}

int gpustat_gather(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                   const struct gpustat_query *query, bool with_jobs, struct gpustat_state *state,
                   struct gpustat_list *warnings, struct gpustat_error *error)
{
    int result = 0;
    if (origin->from)
        result = read_given_snapshot(pool, origin->from, query, with_jobs, state, warnings, error);
    else if (!origin->cache || !try_cache(pool, origin, query, with_jobs, state, warnings))
        result = gpustat_slurm_read(origin->slurm, pool, &query->clusters, with_jobs, state, error);

    /* `fit` has a user of its own, and says of such a partition that the groups rule it out. With
     * -a they are shown anyway, and a snapshot must record them as Slurm has them. */
    if (result == 0 && state->has_hidden && !query->request.user && !query->all)
        gpustat_hide_from_outsiders(pool, state);
    return result;
}
