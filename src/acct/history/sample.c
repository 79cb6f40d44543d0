/* One cluster's counts, as the history log keeps them. */
#include "cluster/allocs.h"
#include "cluster/count.h"
#include "history.h"

#include <stdlib.h>

static void add_row(struct gpustat_pool *pool, struct gpustat_sample_rows *rows,
                    struct gpustat_sample_row row)
{
    *GPUSTAT_APPEND(pool, rows->at, rows->count) = row;
}

static void add_counts(struct gpustat_pool *pool, struct gpustat_sample_rows *rows,
                       const char *name, const struct gpustat_type *type,
                       const struct gpustat_counts *counts)
{
    /* Counts that are unknown are left out, as they are from all sums. */
    if (counts->nodes == 0)
        return;

    struct gpustat_sample_row row = {
        .name = name,
        .type = type->name,
        .inferred = type->inferred,
        .counts = {counts->used, counts->available, counts->total},
    };
    add_row(pool, rows, row);
}

static int compare_rows(const void *first, const void *second)
{
    const struct gpustat_sample_row *a = first;
    const struct gpustat_sample_row *b = second;

    int order = strverscmp(gpustat_span_of(a->name).at, gpustat_span_of(b->name).at);
    if (order == 0)
        order = strverscmp(a->type, b->type);
    return order ? order : gpustat_order(a->inferred, b->inferred);
}

static void sort_rows(struct gpustat_sample_rows *rows)
{
    if (rows->count > 1)
        qsort(rows->at, rows->count, sizeof *rows->at, compare_rows);
}

void gpustat_take_sample(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         struct gpustat_sample *sample)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct gpustat_supply supply;
    struct gpustat_holders users;
    gpustat_count_supply(pool, gpu_nodes, &supply);
    gpustat_sum_holders(pool, gpu_nodes, GPUSTAT_BY_USER, &users, &(struct gpustat_list){0});
    sample->cluster = cluster->name;

    for (size_t p = 0; p < cluster->partition_count; p++)
        for (size_t i = 0; i < supply.by_partition[p].count; i++) {
            const struct gpustat_type_counts *sum = supply.by_partition[p].at[i];
            add_counts(pool, &sample->partitions, cluster->partitions[p].name, sum->type,
                       &sum->counts);
        }

    for (size_t t = 0; t < gpu_nodes->types.count; t++)
        add_counts(pool, &sample->totals, NULL, gpu_nodes->types.items[t], &supply.by_type[t]);

    for (size_t i = 0; i < users.each.count; i++) {
        const struct gpustat_holder *user = users.each.items[i];
        struct gpustat_sample_row row = {
            .name = user->name,
            .type = user->type->name,
            .inferred = user->type->inferred,
            .counts = {user->gpus},
        };
        add_row(pool, &sample->users, row);
    }

    sort_rows(&sample->partitions);
    sort_rows(&sample->totals);
    sort_rows(&sample->users);
}
