/* The input is a node's gres, gres_used and features, a line each. */
#include "common.h"

#include "cluster/count.h"
#include "cluster/gres.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_span rest = {(const char *)data, size}, line;
    const char *lines[3] = {0};
    REQUIRE(gpustat_tres_gpus(rest) >= -1);
    for (size_t i = 0; i < 3 && gpustat_span_next(&rest, '\n', &line); i++)
        lines[i] = gpustat_copy(&pool, line.at, line.length);
    struct gpustat_node node = {
        .name = "n", .gres = lines[0], .gres_used = lines[1], .features = lines[2]};
    struct gpustat_cluster cluster = {.name = "c", .node_count = 1, .nodes = &node};
    struct gpustat_state state = {.cluster_count = 1, .clusters = &cluster};
    struct gpustat_query query = {.by_model = size % 2};
    struct gpustat_gpu_clusters clusters;
    struct gpustat_supply supply;
    struct gpustat_error error = {0};
    REQUIRE(gpustat_find_gpu_clusters(&pool, &state, &query, &clusters, &(struct gpustat_list){0},
                                      &error) == 0);
    gpustat_count_supply(&pool, clusters.at, &supply);
    for (const struct gpustat_counts *c = supply.by_type;
         c < supply.by_type + clusters.at->types.count; c++)
        REQUIRE(c->used >= 0 && c->down >= 0 && c->used + c->down == c->total);
    gpustat_pool_release(&pool);
    return 0;
}
