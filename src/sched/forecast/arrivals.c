/* The jobs that are still to be submitted: a stretch of the past, played again. */
#include "cluster/lookup.h"
#include "cluster/schedule.h"
#include "sched/job_queue.h"
#include "sched/passes.h"
#include "simulate.h"

#include <math.h>
#include <stdlib.h>

/* People submit less, and cancel more, once the queue is long. So later jobs ask for no more than
 * this part of their nodes' GPU-time, however much the past ones did. It is the part that foretold
 * the waits of tests/living best. */
#define MOST_LOAD 0.5

enum {
    /* The first jobs of a new cluster, or after a break, do not say how fast others will come. So
     * those are left out that follow the very first with no longer pause than this. */
    BACKLOG_PAUSE = 30,
    SHORTEST_PERIOD = 2 * GPUSTAT_HOUR_SECONDS,

    /* With days to choose from, the replay begins at the present time of day, within this. */
    SAME_TIME_OF_DAY = 2 * GPUSTAT_HOUR_SECONDS,
};

static void add_arrival(const struct gpustat_sched *sched, struct gpustat_arrivals *arrivals,
                        const struct gpustat_job *job)
{
    struct gpustat_span rest = gpustat_span_of(job->partition);
    struct gpustat_span name = {0};
    gpustat_span_next(&rest, ',', &name);

    /* The time at which it became eligible takes care of dependencies and throttles. */
    const struct gpustat_partition *partition = gpustat_map_get(&sched->cache->partitions, name);
    if (!partition || job->eligible_time < sched->cluster->past->since ||
        job->eligible_time > sched->now || !job->eligible_time || job->reservation ||
        !sched->cache->partition_facts[partition - sched->cluster->partitions].matters)
        return;

    const struct gpustat_candidate *candidate = gpustat_read_candidate(sched, job, partition, NULL);
    if (candidate->nodes.count == 0)
        return;

    GPUSTAT_APPEND(sched->cache->pool, arrivals->at, arrivals->count);

    struct gpustat_arrival *arrival = &arrivals->at[arrivals->count - 1];
    *arrival =
        (struct gpustat_arrival){job, gpustat_rec_for(sched, candidate), job->eligible_time, 0};

    /* Where PrivateData hides its user's fair share, it gets the priority that it had. */
    const struct gpustat_association *association = candidate->limits->association;
    if (sched->schedule->priority_type == GPUSTAT_PRIORITY_MULTIFACTOR &&
        !(association && association->id) && job->priority)
        arrival->rec.key.priority = job->priority;
}

static int compare_offsets(const void *a, const void *b)
{
    return gpustat_order(((const struct gpustat_arrival *)a)->offset,
                         ((const struct gpustat_arrival *)b)->offset);
}

/* Of the arrivals that can run on the same nodes. */
struct demand {
    const struct gpustat_ids *nodes;
    double gpu_seconds;
    double load; /* the mean of those nodes', from all arrivals; 1 would keep their GPUs busy */
};

static double gpu_seconds_of(const struct gpustat_run_times *run_times,
                             const struct gpustat_arrival *arrival)
{
    const struct gpustat_candidate *candidate = arrival->rec.candidate;
    int64_t seconds = gpustat_draw_run_time(gpustat_batch_of(run_times, arrival->job),
                                            candidate->time_limit, 0, 0, 0);

    return (double)seconds * (double)(candidate->request.gpus * candidate->request.nodes) *
           (double)gpustat_max(arrival->job->array_tasks, 1);
}

/* Spreads each demand evenly over the GPUs of its nodes. `loads` has a place for each node. */
static void find_loads(const struct gpustat_sched *sched, struct demand *demands, size_t count,
                       double period, double *loads)
{
    for (const struct demand *demand = demands; demand < demands + count; demand++) {
        int64_t gpus = 0;
        for (size_t n = 0; n < demand->nodes->count; n++)
            gpus += gpustat_gpus_on(&sched->nodes[demand->nodes->at[n]]);
        for (size_t n = 0; gpus && n < demand->nodes->count; n++)
            loads[demand->nodes->at[n]] += demand->gpu_seconds / (double)gpus / period;
    }

    for (struct demand *demand = demands; demand < demands + count; demand++)
        for (size_t n = 0; n < demand->nodes->count; n++)
            demand->load += loads[demand->nodes->at[n]] / (double)demand->nodes->count;
}

static void set_chances(const struct gpustat_sched *sched,
                        const struct gpustat_run_times *run_times,
                        struct gpustat_arrivals *arrivals)
{
    struct gpustat_pool pool = {0};
    struct gpustat_map by_nodes = {0};
    struct demand *demands = gpustat_alloc(&pool, arrivals->count, sizeof *demands);
    struct demand **demand_of = gpustat_alloc(&pool, arrivals->count, sizeof(void *));
    double *loads = gpustat_alloc(&pool, sched->cluster->node_count, sizeof *loads);
    size_t count = 0;

    for (size_t i = 0; i < arrivals->count; i++) {
        const struct gpustat_ids *nodes = &arrivals->at[i].rec.candidate->nodes;
        struct gpustat_span key = gpustat_pointer_key((const void *)&nodes->at);

        demand_of[i] = gpustat_map_get(&by_nodes, key);
        if (!demand_of[i])
            gpustat_map_put(&pool, &by_nodes, key, demand_of[i] = &demands[count++]);
        demand_of[i]->nodes = nodes;
        demand_of[i]->gpu_seconds += gpu_seconds_of(run_times, &arrivals->at[i]);
    }

    find_loads(sched, demands, count, (double)arrivals->period, loads);
    for (size_t i = 0; i < arrivals->count; i++)
        arrivals->at[i].chance = MOST_LOAD / fmax(demand_of[i]->load, MOST_LOAD);

    gpustat_pool_release(&pool);
}

struct gpustat_arrivals gpustat_find_arrivals(const struct gpustat_sched *sched,
                                              const struct gpustat_run_times *run_times)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    const struct gpustat_past *past = cluster->past;
    struct gpustat_arrivals arrivals = {0};
    if (!past || past->job_count == 0)
        return arrivals;

    for (size_t j = 0; j < past->job_count; j++)
        add_arrival(sched, &arrivals, &past->jobs[j]);
    for (size_t j = 0; j < cluster->job_count; j++)
        add_arrival(sched, &arrivals, &cluster->jobs[j]);
    if (arrivals.count == 0)
        return arrivals;
    qsort(arrivals.at, arrivals.count, sizeof *arrivals.at, compare_offsets);

    int64_t begin = 0;
    do {
        begin = arrivals.at++->offset;
    } while (--arrivals.count && arrivals.at->offset - begin <= BACKLOG_PAUSE);

    arrivals.period = gpustat_max(sched->now + 1 - begin, SHORTEST_PERIOD);
    for (size_t i = 0; i < arrivals.count; i++)
        arrivals.at[i].offset -= sched->now + 1 - arrivals.period;

    set_chances(sched, run_times, &arrivals);
    return arrivals;
}

struct gpustat_replay gpustat_begin_replay(const struct gpustat_arrivals *arrivals, int64_t now,
                                           uint64_t seed)
{
    struct gpustat_replay replay = {.arrivals = arrivals, .seed = seed};
    int64_t days = (arrivals->period - SAME_TIME_OF_DAY) / GPUSTAT_DAY_SECONDS;
    int64_t back = (int64_t)(gpustat_uniform(&replay.seed) * (double)arrivals->period);

    if (days > 1)
        back = (1 + back % days) * GPUSTAT_DAY_SECONDS +
               (int64_t)((2 * gpustat_uniform(&replay.seed) - 1) * SAME_TIME_OF_DAY);
    replay.origin = now + back - arrivals->period;

    while (gpustat_next_arrival(&replay) < now)
        gpustat_take_arrival(&replay);
    return replay;
}

int64_t gpustat_next_arrival(const struct gpustat_replay *replay)
{
    return replay->arrivals->count ? replay->origin + replay->arrivals->at[replay->next].offset
                                   : GPUSTAT_UNLIMITED;
}

const struct gpustat_arrival *gpustat_take_arrival(struct gpustat_replay *replay)
{
    const struct gpustat_arrival *arrival = &replay->arrivals->at[replay->next++];

    if (replay->next == replay->arrivals->count) {
        replay->next = 0;
        replay->origin += replay->arrivals->period;
    }
    return gpustat_uniform(&replay->seed) < arrival->chance ? arrival : NULL;
}
