/* Chooses between a snapshot, the cache and Slurm. */
#include "cluster/gpu_nodes.h"
#include "cluster/schedule.h"
#include "limits/limits.h"
#include "readers.h"
#include "slurm/libslurm.h"
#include "store/save.h"
#include "store/snapshot.h"
#include "util/files.h"
#include "util/text.h"
#include "views/view.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The machine that writes the cache may be a little ahead of this one. */
#define CLOCK_SKEW 5

struct gathering {
    struct gpustat_pool *pool;
    const struct gpustat_origin *origin;
    const struct gpustat_query *query;
    unsigned needs;
    struct gpustat_state *state;
    struct gpustat_list *warnings;
};

static int load(const struct gathering *gathering, const char *path, struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};

    int result = gpustat_read_file(path, "snapshot", GPUSTAT_MAX_SNAPSHOT_BYTES, &text, error);
    if (result == 0)
        result = gpustat_parse_snapshot(gathering->pool, gpustat_buffer_span(&text),
                                        gpustat_input_name(path), gathering->state, error);

    gpustat_buffer_release(&text);
    return result;
}

static int check_contents(const struct gathering *gathering, struct gpustat_error *error)
{
    const struct gpustat_state *state = gathering->state;

    if ((gathering->needs & GPUSTAT_NEEDS_JOBS) && !state->has_jobs)
        return gpustat_fail(error, "the snapshot %s holds no jobs; take it with --with-jobs",
                            state->file);
    if (gathering->query->all && !state->has_hidden)
        return gpustat_fail(error, "the snapshot %s holds no hidden partitions; take it with -a",
                            state->file);
    return 0;
}

/* An empty list keeps them all. */
static int keep_clusters(const struct gathering *gathering, const struct gpustat_list *wanted,
                         struct gpustat_error *error)
{
    struct gpustat_state *state = gathering->state;
    struct gpustat_list present = {0};
    size_t kept = 0;

    for (size_t i = 0; i < state->cluster_count; i++) {
        gpustat_list_add(gathering->pool, &present, state->clusters[i].name);
        if (gpustat_list_admits(wanted, state->clusters[i].name))
            state->clusters[kept++] = state->clusters[i];
    }
    state->cluster_count = kept;

    for (size_t i = 0; i < wanted->count; i++)
        if (!gpustat_list_has(&present, wanted->items[i]))
            return gpustat_fail(
                error, "the snapshot %s holds no cluster '%s', only: %s; take it with -M",
                state->file, wanted->items[i], gpustat_list_choices(gathering->pool, &present));
    return 0;
}

static int read_given_snapshot(const struct gathering *gathering, struct gpustat_error *error)
{
    if (load(gathering, gathering->origin->from, error) < 0)
        return -1;
    if (keep_clusters(gathering, gpustat_cluster_filter(gathering->query), error) < 0)
        return -1;
    if (check_contents(gathering, error) < 0)
        return -1;

    if (!gathering->origin->is_for_public &&
        gpustat_lacks_own_partitions(gathering->pool, gathering->state))
        gpustat_warn(
            gathering->pool, gathering->warnings,
            "the snapshot leaves out partitions that AllowGroups opens to you; run without "
            "--from to see them");
    return 0;
}

static bool is_fresh(const struct gpustat_state *state, int64_t max_age)
{
    int64_t age = time(NULL) - state->time;
    return max_age > 0 && age < max_age && age >= -CLOCK_SKEW;
}

/* One user's view of private jobs is no answer for another. */
static bool has_thinned_jobs(const struct gpustat_state *state)
{
    for (size_t i = 0; i < state->cluster_count; i++)
        if (gpustat_is_hidden(&state->clusters[i], GPUSTAT_PRIVATE_JOBS))
            return true;
    return false;
}

/* The name of the cluster that slurm.conf describes, or NULL if the state lacks it. */
static const char *local_cluster(const struct gathering *gathering)
{
    const struct gpustat_state *state = gathering->state;

    for (size_t i = 0; i < state->cluster_count; i++)
        if (gpustat_slurm_is_local(gathering->origin->slurm, gathering->pool, &state->clusters[i]))
            return state->clusters[i].name;
    return NULL;
}

/* A name that the cache lacks may be that of a hidden partition, or of something new. */
static bool knows_names(const struct gathering *gathering, struct gpustat_error *error)
{
    const struct gpustat_query *query = gathering->query;
    if (query->partitions.count + query->nodes.count + query->types.count == 0)
        return true;

    struct gpustat_gpu_clusters clusters;
    return gpustat_find_gpu_clusters(gathering->pool, gathering->state, query, &clusters,
                                     &(struct gpustat_list){0}, error) == 0;
}

static bool has_open_plan(const struct gpustat_cluster *cluster)
{
    return cluster->schedule && !(cluster->schedule->flags & GPUSTAT_PLAN_HIDDEN);
}

/* Whether it tells all that Slurm would of what this user can start. */
static bool knows_prospects(const struct gathering *gathering,
                            const struct gpustat_cluster *cluster)
{
    const struct gpustat_policy *policy = cluster->policy;
    if (!has_open_plan(cluster) || !policy ||
        gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_RESERVATIONS))
        return false;
    if (!gathering->state->has_jobs &&
        (cluster->schedule->flags & (GPUSTAT_TIERS_PREEMPT | GPUSTAT_QOS_PREEMPT)))
        return false;

    for (size_t p = 0; p < cluster->partition_count; p++)
        if (gpustat_policy_matters(policy, &gathering->query->request, &cluster->partitions[p]))
            return policy->has_records && !policy->is_thinned;
    return true;
}

/* Narrows the state to the clusters that are asked for. */
static bool is_of_here_and_now(const struct gathering *gathering, struct gpustat_error *error)
{
    const struct gpustat_state *state = gathering->state;
    struct gpustat_list wanted = gathering->query->clusters;

    /* Only slurmdbd knows which clusters are "all". */
    if (!is_fresh(state, gathering->origin->max_age) || gpustat_list_has(&wanted, "all"))
        return false;

    const char *local = local_cluster(gathering);
    if (!local)
        return false;
    if (wanted.count == 0)
        wanted = (struct gpustat_list){1, &local};

    return keep_clusters(gathering, &wanted, error) == 0;
}

static bool can_serve(const struct gathering *gathering, struct gpustat_error *error)
{
    const struct gpustat_state *state = gathering->state;
    if (!is_of_here_and_now(gathering, error) || check_contents(gathering, error) < 0)
        return false;
    if ((gathering->needs & GPUSTAT_NEEDS_JOBS) && has_thinned_jobs(state))
        return false;

    /* Root would be shown the reservations that a public snapshot lacks. */
    if (geteuid() == 0 && gpustat_is_hidden(state->clusters, GPUSTAT_PRIVATE_RESERVATIONS))
        return false;

    for (size_t i = 0; (gathering->needs & GPUSTAT_NEEDS_POLICY) && i < state->cluster_count; i++)
        if (!knows_prospects(gathering, &state->clusters[i]))
            return false;
    return !gpustat_lacks_own_partitions(gathering->pool, state) && knows_names(gathering, error);
}

static bool try_cache(const struct gathering *gathering,
                      bool (*suits)(const struct gathering *, struct gpustat_error *))
{
    const char *path = gathering->origin->cache;
    struct stat status;
    if (!path || stat(path, &status) < 0)
        return false;

    /* Opening a pipe could wait for ever. */
    if (!S_ISREG(status.st_mode)) {
        gpustat_warn(gathering->pool, gathering->warnings,
                     "the cache %s is not a file; asked Slurm instead", path);
        return false;
    }
    if (access(path, R_OK) < 0)
        return false;

    bool serves = false;
    struct gpustat_error problem = {0};
    if (load(gathering, path, &problem) == 0)
        serves = suits(gathering, &problem);
    else
        gpustat_warn(gathering->pool, gathering->warnings, "passed over the cache: %s",
                     gpustat_error_text(&problem));

    gpustat_error_clear(&problem);
    return serves;
}

/* Root's snapshot has the plan that PrivateData=jobs keeps from a user. */
static void borrow_plans(const struct gathering *gathering)
{
    struct gpustat_state cached;
    struct gathering lending = *gathering;
    lending.state = &cached;
    if (!has_thinned_jobs(gathering->state) || !try_cache(&lending, is_of_here_and_now))
        return;

    for (size_t i = 0; i < gathering->state->cluster_count; i++) {
        struct gpustat_cluster *cluster = &gathering->state->clusters[i];

        for (size_t c = 0; c < cached.cluster_count; c++)
            if (strcmp(cached.clusters[c].name, cluster->name) == 0 && !has_open_plan(cluster) &&
                has_open_plan(&cached.clusters[c]))
                gpustat_borrow_plan(gathering->pool, cluster, &cached.clusters[c]);
    }
}

static int read_slurm(const struct gathering *gathering, struct gpustat_error *error)
{
    struct gpustat_extent extent = {
        .jobs = gathering->needs & (GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_ANY_JOBS),
        .plan = gathering->needs & GPUSTAT_NEEDS_PLAN,
        .max_time = gathering->needs & GPUSTAT_NEEDS_MAX_TIME,
    };

    if (gpustat_read_clusters(gathering->origin->slurm, gathering->pool,
                              &gathering->query->clusters, extent, gathering->state, error) < 0)
        return -1;
    if (extent.plan)
        borrow_plans(gathering);
    return 0;
}

int gpustat_gather(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                   const struct gpustat_query *query, unsigned needs, struct gpustat_state *state,
                   struct gpustat_list *warnings, struct gpustat_error *error)
{
    struct gathering gathering = {
        .pool = pool,
        .origin = origin,
        .query = query,
        .needs = needs,
        .state = state,
        .warnings = warnings,
    };

    int result = 0;
    if (origin->from)
        result = read_given_snapshot(&gathering, error);
    else if ((needs & GPUSTAT_NEEDS_FRESH) || !try_cache(&gathering, can_serve))
        result = read_slurm(&gathering, error);

    /* `fit` has a user of its own, and says of such a partition that the groups rule it out. With
     * -a they are shown anyway, and a snapshot must record them as Slurm has them. */
    if (result == 0 && state->has_hidden && !query->request.user && !query->all)
        gpustat_hide_from_outsiders(pool, state);
    return result;
}
