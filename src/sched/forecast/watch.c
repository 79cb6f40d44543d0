/* Chooses the records that a simulation watches. */
#include "sched/passes.h"
#include "simulate.h"
#include "util/map.h"

/* NULL when memory runs out. */
static struct gpustat_watched *watch(struct gpustat_pool *pool,
                                     struct gpustat_simulation *simulation,
                                     const struct gpustat_job *job,
                                     struct gpustat_array_outcome *array)
{
    struct gpustat_span key = gpustat_pointer_key((const void *)&job);
    struct gpustat_watched *watched = gpustat_map_get(&simulation->by_job, key);
    if (watched)
        return watched;

    watched = gpustat_alloc(pool, 1, sizeof *watched);
    if (!array)
        array = gpustat_alloc(pool, 1, sizeof *array);
    if (pool->failed || !GPUSTAT_APPEND(pool, simulation->watched, simulation->watched_count))
        return NULL;

    *watched = (struct gpustat_watched){
        .job = job, .batch = gpustat_batch_of(simulation->run_times, job), .array = array};
    gpustat_map_put(pool, &simulation->by_job, key, watched);
    return simulation->watched[simulation->watched_count - 1] = watched;
}

/* NULL when memory runs out. */
static struct gpustat_watched *watch_new(struct gpustat_pool *pool,
                                         struct gpustat_simulation *simulation,
                                         const struct gpustat_candidate *candidate)
{
    struct gpustat_job *job = gpustat_alloc(pool, 1, sizeof *job);
    if (!job)
        return NULL;
    *job = gpustat_record_for(candidate);

    struct gpustat_watched *watched = watch(pool, simulation, job, NULL);
    if (watched) {
        watched->candidate = candidate;
        watched->batch = simulation->new_batch;
    }
    return watched;
}

struct gpustat_watched **gpustat_watch_jobs(struct gpustat_pool *pool,
                                            struct gpustat_simulation *simulation,
                                            const struct gpustat_candidate *const *candidates,
                                            size_t count)
{
    const struct gpustat_cluster *cluster = simulation->scope->sched.cluster;
    struct gpustat_watched **watched = gpustat_alloc(pool, count, sizeof(void *));
    struct gpustat_map arrays = {0};

    for (size_t i = 0; !pool->failed && i < count; i++) {
        const struct gpustat_candidate *candidate = candidates[i];
        const struct gpustat_job *job = candidate->job;

        watched[i] = job ? watch(pool, simulation, job,
                                 gpustat_map_get(&arrays, gpustat_number_key(&job->array_id)))
                         : watch_new(pool, simulation, candidate);
        if (job && job->array_id && watched[i])
            gpustat_map_put(pool, &arrays, gpustat_number_key(&job->array_id), watched[i]->array);
    }

    for (size_t j = 0; arrays.count && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        struct gpustat_array_outcome *array =
            gpustat_map_get(&arrays, gpustat_number_key(&job->array_id));
        if (array)
            watch(pool, simulation, job, array);
    }
    return watched;
}
