#include "fit.h"
#include "sched/will_run.h"

#define MOST_PARTITIONS 8

static bool is_same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* Whether a job gets the same amounts in both, and is billed the same. */
static bool treat_alike(const struct gpustat_partition *a, const struct gpustat_partition *b)
{
    const int64_t differences = (a->flags ^ b->flags) & ~(int64_t)GPUSTAT_PARTITION_DEFAULT;

    return !differences && a->default_mem_per_cpu == b->default_mem_per_cpu &&
           a->default_mem_per_node == b->default_mem_per_node &&
           a->default_mem_per_gpu == b->default_mem_per_gpu &&
           a->default_cpus_per_gpu == b->default_cpus_per_gpu &&
           a->max_mem_per_cpu == b->max_mem_per_cpu &&
           is_same_text(a->billing_weights, b->billing_weights);
}

static bool is_like(struct gpustat_pool *pool, const struct gpustat_fit_row *row,
                    const struct gpustat_fit_row *other)
{
    if (other->cluster != row->cluster || other->place->type != row->place->type ||
        other->will_run.start == GPUSTAT_NEVER || other->time_limit != row->time_limit ||
        other->will_run.is_preemptible != row->will_run.is_preemptible ||
        other->will_run.preempts || !treat_alike(row->place->partition, other->place->partition))
        return false;

    struct gpustat_node_options own = gpustat_node_options(pool, row->place, row->request);
    struct gpustat_node_options its = gpustat_node_options(pool, other->place, other->request);
    return is_same_text(own.constraint, its.constraint) && is_same_text(own.exclude, its.exclude);
}

const char *gpustat_like_partitions(struct gpustat_pool *pool, const struct gpustat_fit_rows *rows,
                                    const struct gpustat_fit_row *row)
{
    struct gpustat_list names = {0};
    gpustat_list_add(pool, &names, row->place->partition->name);

    /* Slurm gives a job one association, and a reservation may be for one partition. */
    if (rows->scheds[row->cluster]->cache->limits_by_partition || row->request->reservation)
        return row->place->partition->name;

    for (size_t i = 0; i < rows->count && names.count < MOST_PARTITIONS; i++)
        if (&rows->at[i] != row && is_like(pool, row, &rows->at[i]))
            gpustat_list_add(pool, &names, rows->at[i].place->partition->name);
    return gpustat_list_join(pool, &names, ",");
}

const char *gpustat_partitions_to_offer(struct gpustat_pool *pool,
                                        const struct gpustat_fit_rows *rows,
                                        const struct gpustat_fit_row *row)
{
    if (!rows->scheds[row->cluster]->schedule->has_submit_filter)
        return gpustat_like_partitions(pool, rows, row);
    return row->passed_partitions ? row->passed_partitions : row->place->partition->name;
}
