#include "cluster/lookup.h"
#include "fit.h"

#include <inttypes.h>

static struct gpustat_job_id id_of(const struct gpustat_dependency *dependency)
{
    return (struct gpustat_job_id){dependency->id, dependency->task, -1};
}

/* A snapshot keeps neither the jobs that have ended nor any job's name. */
static bool sees_all_jobs(const struct gpustat_state *state, const struct gpustat_cluster *cluster)
{
    return state->has_jobs && !state->file && !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS);
}

int gpustat_check_dependencies(struct gpustat_pool *pool, const struct gpustat_state *state,
                               const struct gpustat_job_desc *desc, struct gpustat_error *error)
{
    const struct gpustat_cluster *cluster = state->clusters;
    if (!sees_all_jobs(state, cluster) || !gpustat_runs_at_least(cluster, 24, 5))
        return 0;

    for (size_t i = 0; i < desc->dependency_count; i++) {
        enum gpustat_after after = desc->dependencies[i].after;
        struct gpustat_job_id id = id_of(&desc->dependencies[i]);

        if ((after == GPUSTAT_AFTER_SUCCESS || after == GPUSTAT_AFTER_FAILURE) &&
            !gpustat_find_jobs(pool, cluster, &id).count && !gpustat_find_ended_job(cluster, &id))
            return gpustat_refuse_given(
                desc, &desc->given[GPUSTAT_OPT_DEPENDENCY], error,
                "Slurm does not know how job %" PRId64 " ended; take the dependency out", id.id);
    }
    return 0;
}

static enum gpustat_start judge_namesakes(const struct gpustat_state *state,
                                          const struct gpustat_cluster *cluster,
                                          const struct gpustat_request *request)
{
    const char *name = gpustat_name_of_job(request->desc);

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->uid == request->uid && (!job->name || strcmp(job->name, name) == 0))
            return job->name ? GPUSTAT_WAITS : GPUSTAT_MAY_START;
    }
    return state->has_jobs ? GPUSTAT_STARTS : GPUSTAT_MAY_START;
}

static enum gpustat_start judge_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                                    const struct gpustat_cluster *cluster,
                                    const struct gpustat_dependency *dependency)
{
    struct gpustat_job_id id = id_of(dependency);
    struct gpustat_ids found = gpustat_find_jobs(pool, cluster, &id);

    for (size_t i = 0; i < found.count; i++) {
        const struct gpustat_job *job = &cluster->jobs[found.at[i]];
        if (dependency->after != GPUSTAT_AFTER_START || (job->flags & GPUSTAT_JOB_PENDING) ||
            job->start_time + dependency->minutes * GPUSTAT_MINUTE_SECONDS > state->time)
            return GPUSTAT_WAITS;
    }
    if (found.count)
        return GPUSTAT_STARTS;

    /* Slurm takes a job that it has forgotten to have ended well. */
    const struct gpustat_ended_job *ended = gpustat_find_ended_job(cluster, &id);
    if (!ended)
        return sees_all_jobs(state, cluster) ? GPUSTAT_STARTS : GPUSTAT_MAY_START;
    if (dependency->after == GPUSTAT_AFTER_START || dependency->after == GPUSTAT_AFTER_END)
        return dependency->minutes ? GPUSTAT_MAY_START : GPUSTAT_STARTS;
    if (ended->array_id && dependency->task < 0)
        return GPUSTAT_MAY_START;

    bool has_failed = strcmp(ended->state, "COMPLETED") != 0;
    return has_failed == (dependency->after == GPUSTAT_AFTER_FAILURE) ? GPUSTAT_STARTS
                                                                      : GPUSTAT_NEVER;
}

enum gpustat_start gpustat_judge_dependencies(struct gpustat_pool *pool,
                                              const struct gpustat_state *state,
                                              const struct gpustat_cluster *cluster,
                                              const struct gpustat_request *request)
{
    const struct gpustat_job_desc *desc = request->desc;
    enum gpustat_start all = GPUSTAT_STARTS;

    for (size_t i = 0; i < desc->dependency_count; i++) {
        const struct gpustat_dependency *dependency = &desc->dependencies[i];
        enum gpustat_start one = dependency->after == GPUSTAT_AFTER_NAMESAKES
                                     ? judge_namesakes(state, cluster, request)
                                     : judge_job(pool, state, cluster, dependency);

        if (i == 0 || (desc->needs_any_one ? one < all : one > all))
            all = one;
    }
    return all;
}
