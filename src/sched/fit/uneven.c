#include "fit.h"
#include "sched/sbatch/desc.h"
#include "sched/select.h"

#include <stdlib.h>

/* The sum of the largest. */
static int64_t sum_of(int64_t *amounts, size_t count, int64_t most)
{
    int64_t sum = 0;

    qsort(amounts, count, sizeof *amounts, gpustat_compare_int64);
    for (size_t i = count; i-- > 0 && most-- > 0;)
        sum += amounts[i];
    return sum;
}

static int64_t tasks_on(const struct gpustat_job_test *test, const struct gpustat_held *held)
{
    const struct gpustat_request *piece = &test->candidate->request;
    const struct gpustat_job_size *size = &piece->desc->size;
    const struct gpustat_node *node = test->node->node->node;

    /* Tasks of one CPU share a core. */
    bool has_cores = piece->cpus > 1 || size->threads_per_core;
    int64_t tasks = (node->cpus - held->cpus) / (has_cores ? test->share.cpus : 1);

    if (size->gpus_per_task)
        tasks = gpustat_min(tasks, (test->share.node_gpus - held->gpus) / size->gpus_per_task);
    if (piece->mem_per_cpu_mib)
        tasks = gpustat_min(tasks, (node->mem_mib - held->mem_mib) / piece->mem_per_cpu_mib /
                                       gpustat_max(piece->cpus, 1));
    return size->tasks_per_node ? size->tasks_per_node : tasks;
}

/* `piece` is the least that the job has on a node. The nodes are taken as they are, or as empty. */
static bool have_enough(const struct gpustat_sched *sched, const struct gpustat_candidate *piece,
                        const struct gpustat_ids *nodes, bool are_empty)
{
    const struct gpustat_job_size *size = &piece->request.desc->size;
    struct gpustat_job_test test = {sched, piece, 1, sched->now, NULL, {0}};
    int64_t *gpus = sched->cache->times;
    int64_t *tasks = sched->cache->sorted_times;
    size_t count = 0;

    for (size_t i = 0; i < nodes->count; i++) {
        if (!gpustat_test_node(&test, nodes->at[i]))
            continue;

        struct gpustat_held held = are_empty ? (struct gpustat_held){0} : gpustat_held_at(&test, 0);
        gpus[count] = test.share.node_gpus - held.gpus;
        tasks[count++] = tasks_on(&test, &held);
    }

    int64_t most = gpustat_min(size->max_nodes, piece->partition->max_nodes);
    return (int64_t)count >= size->min_nodes && most >= size->min_nodes &&
           sum_of(gpus, count, most) >= size->gpus_per_job &&
           sum_of(tasks, count, most) >= size->tasks;
}

void gpustat_mind_uneven_spread(const struct gpustat_sched *sched, struct gpustat_fit_row *row)
{
    const struct gpustat_job_desc *desc = row->request->desc;
    const struct gpustat_job_size *size = &desc->size;
    struct gpustat_will_run *will_run = &row->will_run;
    bool shares_gpus = size->gpus_per_job && !size->gpus_per_node && !size->gpus_per_task;
    bool shares_tasks = size->tasks > size->min_nodes && !size->tasks_per_node;

    if (will_run->start < GPUSTAT_WAITS || will_run->limit || row->is_held || size->max_nodes < 2 ||
        size->required_nodes.count || !(shares_gpus || shares_tasks))
        return;

    struct gpustat_request least = *row->request;
    gpustat_lay_out(desc, gpustat_max(size->tasks, size->gpus_per_job), &least);
    least.nodes = gpustat_max(row->place->partition->min_nodes, 1);
    least.spare_gpus = 0;

    struct gpustat_candidate piece = gpustat_candidate_in(sched, row->place, &least);
    struct gpustat_will_run alone = gpustat_starts_now(sched, &piece);
    struct gpustat_will_run uneven = {.is_preemptible = will_run->is_preemptible};

    if (alone.start < GPUSTAT_WAITS && have_enough(sched, &piece, &alone.nodes, false)) {
        uneven.start = GPUSTAT_MAY_START;
        uneven.why = "it has room only if Slurm spreads it unevenly";
    } else if (will_run->start == GPUSTAT_NEVER && alone.start != GPUSTAT_NEVER &&
               have_enough(sched, &piece, &piece.nodes, true)) {
        uneven.start = GPUSTAT_WAITS;
        uneven.why = "it fits only if spread unevenly, and those nodes are in use";
    } else {
        return;
    }

    *will_run = uneven;
    row->without_hold = uneven.start;
    row->is_uneven = true;
}
