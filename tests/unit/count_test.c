/* The counting rule, case by case, on a cluster of one node. */
#include "unit.h"

#include "cluster/count.h"
#include "count_examples.h"

#include <inttypes.h>

static struct gpustat_ids one_id(struct gpustat_pool *pool, size_t id)
{
    struct gpustat_ids ids = {0};
    gpustat_ids_add(pool, &ids, id);
    return ids;
}

static void add_node(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                     struct gpustat_node node)
{
    node.name = "node1";
    node.cpus = CPUS;
    node.cpus_per_core = 2;
    if (!node.gres)
        node.gres = GRES;
    if (!node.mem_mib)
        node.mem_mib = MEMORY;

    *GPUSTAT_APPEND(pool, cluster->nodes, cluster->node_count) = node;
}

static void add_partition(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                          struct gpustat_partition partition)
{
    partition.nodes = one_id(pool, 0);
    if (!partition.name)
        partition.name = "gpu";
    if (!partition.max_cpus_per_node)
        partition.max_cpus_per_node = GPUSTAT_UNLIMITED;

    *GPUSTAT_APPEND(pool, cluster->partitions, cluster->partition_count) = partition;
}

static struct gpustat_cluster cluster_of(struct gpustat_pool *pool, const struct example *example)
{
    struct gpustat_cluster cluster = {.name = "test", .flags = example->cluster_flags};
    add_node(pool, &cluster, example->node);

    if (!example->in_no_partition)
        add_partition(pool, &cluster, example->partition);
    if (example->second_partition.name)
        add_partition(pool, &cluster, example->second_partition);

    if (example->reservation.name) {
        struct gpustat_reservation reservation = example->reservation;
        reservation.nodes = one_id(pool, 0);
        reservation.cores = one_id(pool, example->reserved_cores);
        *GPUSTAT_APPEND(pool, cluster.reservations, cluster.reservation_count) = reservation;
    }
    return cluster;
}

static struct gpustat_query query_of(struct gpustat_pool *pool, const struct example *example)
{
    struct gpustat_query query = {
        .min_cpus = example->min_cpus,
        .min_mem_mib = example->min_mem_mib,
        .has_min_mem = example->min_mem_mib > 0,
    };
    gpustat_list_split(pool, &query.partitions, example->only_partition);
    return query;
}

static struct gpustat_counts count_node(const struct gpustat_gpu_nodes *gpu_nodes,
                                        const struct gpustat_verdict *verdict)
{
    const struct gpustat_gpu_node *node = &gpu_nodes->nodes[0];
    struct gpustat_counts sum = {0};

    for (size_t i = 0; i < node->gres_count; i++) {
        struct gpustat_counts counts;
        if (gpustat_count(gpu_nodes, node, i, verdict, &counts))
            gpustat_counts_add(&sum, &counts);
    }
    return sum;
}

/* The totals over all partitions and types. */
static struct gpustat_counts count_totals(struct gpustat_pool *pool,
                                          const struct gpustat_gpu_nodes *gpu_nodes)
{
    struct gpustat_supply supply;
    gpustat_count_supply(pool, gpu_nodes, &supply);

    struct gpustat_counts sum = {0};
    for (size_t i = 0; i < gpu_nodes->types.count; i++)
        gpustat_counts_add(&sum, &supply.by_type[i]);
    return sum;
}

static const char *describe(struct gpustat_pool *pool, const struct gpustat_counts *counts)
{
    return gpustat_print(pool,
                         "%" PRId64 " used, %" PRId64 " available (%" PRId64 " planned), %" PRId64
                         " down, %" PRId64 " reserved, %" PRId64 " stranded, %" PRId64
                         " unknown nodes",
                         counts->used, counts->available, counts->planned, counts->down,
                         counts->reserved, counts->stranded, counts->unknown_nodes);
}

static void expect_counts(struct gpustat_pool *pool, const struct example *example,
                          struct gpustat_counts counts)
{
    expect(example->name, describe(pool, &counts), describe(pool, &example->expected));

    int64_t unavailable = counts.down + counts.reserved + counts.stranded;
    assert_int_equal(counts.total, counts.used + counts.available + unavailable);
}

static void check_example(void **state)
{
    const struct example *example = *state;
    struct gpustat_pool pool = {0};
    struct gpustat_cluster cluster = cluster_of(&pool, example);
    struct gpustat_query query = query_of(&pool, example);
    struct gpustat_state records = {.time = NOW, .cluster_count = 1, .clusters = &cluster};

    struct gpustat_gpu_clusters clusters;
    struct gpustat_list warnings = {0};
    struct gpustat_error error = {0};
    assert_int_equal(
        gpustat_find_gpu_clusters(&pool, &records, &query, &clusters, &warnings, &error), 0);

    const struct gpustat_gpu_nodes *gpu_nodes = &clusters.at[0];
    assert_int_equal(gpu_nodes->node_count, 1);

    struct gpustat_verdict verdict = gpustat_judge_best(gpu_nodes, &gpu_nodes->nodes[0], NULL);
    expect_counts(&pool, example, count_node(gpu_nodes, &verdict));
    expect_counts(&pool, example, count_totals(&pool, gpu_nodes));
    assert_int_equal(verdict.cause, example->cause);

    gpustat_pool_release(&pool);
}

int main(void)
{
    struct CMUnitTest tests[GPUSTAT_COUNT(examples)];
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++)
        tests[i] = (struct CMUnitTest){
            .name = examples[i].name,
            .test_func = check_example,
            .initial_state = (void *)&examples[i],
        };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
