#include "sums.h"

#include <math.h>
#include <stdlib.h>

/* The shares of a run that its samples may lack. Readings are mostly unclear while a GPU works, so
 * few of those may be; and as people get blamed for a zero, that needs the most. */
struct tolerance {
    double missed, unclear;
};
static const struct tolerance for_a_mean = {.missed = 0.5, .unclear = 0.05};
static const struct tolerance for_a_zero = {.missed = 0.1, .unclear = 0.01};

struct gpustat_run_sums *gpustat_add_run_sums(struct gpustat_pool *pool, struct gpustat_sums *sums,
                                              struct gpustat_run_sums run)
{
    struct gpustat_run_sums *added = gpustat_alloc(pool, 1, sizeof *added);

    *added = run;
    added->same_id = gpustat_map_get(&sums->by_id, gpustat_number_key(&run.id));
    gpustat_map_put(pool, &sums->by_id, gpustat_number_key(&run.id), added);
    *GPUSTAT_APPEND(pool, sums->runs, sums->count) = added;
    return added;
}

/* Once its nodes have booted, the controller moves a job's start, and slurmdbd may keep the first.
 */
struct gpustat_run_sums *gpustat_sums_of_record(const struct gpustat_sums *sums, int64_t id,
                                                int64_t start, int64_t end)
{
    struct gpustat_run_sums *run = gpustat_map_get(&sums->by_id, gpustat_number_key(&id));

    while (run && run->start != start && !(start < run->start && run->start < end))
        run = run->same_id;
    return run;
}

/* A resized job keeps its start_time, though it has begun another run. */
const struct gpustat_run_sums *gpustat_sums_of_job(const struct gpustat_sums *sums,
                                                   const struct gpustat_cluster *cluster,
                                                   const struct gpustat_job *job, int64_t now)
{
    if (!sums || llabs(now - sums->time) > GPUSTAT_GAP_SECONDS ||
        !gpustat_span_is(gpustat_span_of(sums->cluster), cluster->name))
        return NULL;

    const struct gpustat_run_sums *run =
        gpustat_map_get(&sums->by_id, gpustat_number_key(&job->id));
    while (run && (run->state == GPUSTAT_RUN_GONE || run->start < job->start_time))
        run = run->same_id;
    return run;
}

struct gpustat_node_sums *gpustat_sums_on(const struct gpustat_run_sums *run, const char *node)
{
    for (size_t n = 0; n < run->node_count; n++)
        if (strcmp(run->nodes[n].name, node) == 0)
            return &run->nodes[n];
    return NULL;
}

int64_t gpustat_gpus_of(const struct gpustat_run_sums *run)
{
    int64_t gpus = 0;
    for (size_t n = 0; n < run->node_count; n++)
        gpus += run->nodes[n].gpus;
    return gpus;
}

int64_t gpustat_samples_of(const struct gpustat_run_sums *run)
{
    int64_t fewest = run->node_count ? run->nodes->samples : 0;
    for (size_t n = 0; n < run->node_count; n++)
        fewest = gpustat_min(fewest, run->nodes[n].samples);
    return fewest;
}

int64_t gpustat_idle_seconds(const struct gpustat_run_sums *run)
{
    return run->state == GPUSTAT_RUN_BUSY || run->state == GPUSTAT_RUN_IDLE ? run->idle_s : -1;
}

double gpustat_gpu_mean(const struct gpustat_node_sums *node, size_t gpu)
{
    int64_t sum = node->each[gpu].util_sum;
    return sum ? fmax(round(10 * (double)sum / (double)node->samples), 1) / 10 : 0;
}

/* `covered` is the share of the run's time in which there were rounds. */
static double mean_of(const struct gpustat_run_sums *run, double covered)
{
    if (gpustat_samples_of(run) == 0)
        return NAN;

    double sum = 0;
    for (size_t n = 0; n < run->node_count; n++) {
        const struct gpustat_node_sums *node = &run->nodes[n];
        double missed = 1 - covered * (double)node->samples / (double)run->rounds;
        double unclear = (double)node->unclear / (double)run->rounds;

        for (size_t i = 0; i < (size_t)node->gpus; i++) {
            double mean = gpustat_gpu_mean(node, i);
            const struct tolerance *most = mean > 0 ? &for_a_mean : &for_a_zero;
            if (missed > most->missed || unclear > most->unclear)
                return NAN;
            sum += mean;
        }
    }
    return sum / (double)gpustat_gpus_of(run);
}

double gpustat_sampled_mean(const struct gpustat_run_sums *run)
{
    return mean_of(run, 1);
}

double gpustat_run_mean(const struct gpustat_run_sums *run, int64_t end)
{
    if (gpustat_samples_of(run) < GPUSTAT_FEWEST_SAMPLES)
        return NAN;

    int64_t gap_s = run->gap_s + (end - run->seen > GPUSTAT_GAP_SECONDS ? end - run->seen : 0);
    return mean_of(run, 1 - (double)gap_s / (double)gpustat_max(1, end - run->start));
}
