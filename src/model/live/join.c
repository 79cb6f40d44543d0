#include "join.h"

#include "gpustat/gpu_model.h"
#include "model/cluster/lookup.h"

#include <string.h>

#define UNREACHABLE (GPUSTAT_NODE_DOWN | GPUSTAT_NODE_SILENT | GPUSTAT_NODE_POWERED_DOWN)

static const char *key_of(struct gpustat_pool *pool, const char *cluster, const char *name)
{
    return gpustat_print(pool, "%s %s", cluster, name);
}

static void join_node(struct gpustat_join *join, const char *cluster,
                      const struct gpustat_gpu_node *node, const struct gpustat_holding *holdings)
{
    struct gpustat_pool *pool = join->pool;
    struct gpustat_joined_node *joined = gpustat_alloc(pool, 1, sizeof *joined);
    if (!joined)
        return;

    *joined = (struct gpustat_joined_node){.cluster = cluster, .node = node, .holdings = holdings};
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_stock *stock = &node->stocks[i];
        joined->total += stock->total;
        joined->allocated += gpustat_min(stock->total, stock->whole + stock->shared);
        if (gpustat_is_mig_type(stock->type->name))
            joined->mig = true;
    }

    /* A hostfile names no cluster, so there the first node of a name has it. */
    struct gpustat_span name = gpustat_span_of(node->node->name);
    if (!gpustat_map_get(&join->by_name, name))
        gpustat_map_put(pool, &join->by_name, name, joined);
    gpustat_map_put(pool, &join->by_name, gpustat_span_of(key_of(pool, cluster, name.at)), joined);
}

static int join_cluster(struct gpustat_join *join, struct gpustat_survey *survey,
                        const struct gpustat_map *named_partitions)
{
    /* Naming a hidden partition shows its jobs, and a hostfile may name any node. */
    for (size_t p = 0; p < survey->cluster->partition_count; p++)
        if (gpustat_set_has(named_partitions, survey->cluster->partitions[p].name))
            survey->visible[p] = true;
    for (size_t n = 0; n < survey->node_count; n++)
        survey->nodes[n].selected = true;

    struct gpustat_holdings holdings;
    if (gpustat_find_holdings(join->pool, survey, &holdings, &(struct gpustat_list){0}) < 0)
        return -1;

    for (size_t n = 0; n < survey->node_count; n++)
        join_node(join, survey->cluster->name, &survey->nodes[n], holdings.by_node[n]);
    return 0;
}

int gpustat_join_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                       const struct gpustat_query *query, struct gpustat_join *join,
                       struct gpustat_error *error)
{
    *join = (struct gpustat_join){.pool = pool, .query = {.all = query->all}};
    if (!state)
        return 0;

    struct gpustat_surveys surveys;
    if (gpustat_survey_state(pool, state, &join->query, &surveys, &(struct gpustat_list){0},
                             error) < 0)
        return -1;

    struct gpustat_map named_partitions = gpustat_set_of(pool, &query->partitions);
    for (size_t s = 0; s < surveys.count; s++)
        if (join_cluster(join, &surveys.at[s], &named_partitions) < 0)
            return gpustat_no_memory(error);
    return 0;
}

const struct gpustat_joined_node *gpustat_joined(const struct gpustat_join *join,
                                                 const struct gpustat_host *host)
{
    const char *name = host->name;
    if (host->cluster)
        name = key_of(join->pool, host->cluster, host->name);

    const struct gpustat_joined_node *joined =
        gpustat_map_get(&join->by_name, gpustat_span_of(name));
    if (joined)
        return joined;

    /* Slurm's node names mostly lack the domain. */
    return gpustat_map_get(&join->by_name, (struct gpustat_span){name, strcspn(name, ".")});
}

void gpustat_add_surveyed_hosts(struct gpustat_pool *pool, const struct gpustat_surveys *surveys,
                                struct gpustat_hosts *hosts)
{
    for (size_t s = 0; s < surveys->count; s++) {
        const struct gpustat_survey *survey = &surveys->at[s];

        for (size_t n = 0; n < survey->node_count; n++) {
            if (!survey->nodes[n].selected)
                continue;

            struct gpustat_host *host =
                gpustat_add_host(pool, hosts, survey->nodes[n].node->name, NULL);
            if (host)
                host->cluster = survey->cluster->name;
        }
    }
}

static bool has_wanted_job(const struct gpustat_job_filter *filter,
                           const struct gpustat_joined_node *joined)
{
    if (filter->users.count + filter->accounts.count == 0)
        return true;
    if (!joined)
        return false;

    for (const struct gpustat_holding *held = joined->holdings; held; held = held->next_on_node)
        if (gpustat_job_passes(filter, held->job))
            return true;
    return false;
}

static const char *why_not_tried(struct gpustat_pool *pool, const struct gpustat_node *node)
{
    const char *why =
        gpustat_print(pool, GPUSTAT_NOT_TRIED ": Slurm has it as %s", gpustat_node_state(node));
    return node->reason ? gpustat_print(pool, "%s: %s", why, node->reason) : why;
}

void gpustat_sift_hosts(const struct gpustat_join *join, const struct gpustat_query *query,
                        struct gpustat_hosts *hosts, struct gpustat_list *warnings)
{
    struct gpustat_job_filter filter = gpustat_job_filter_of(join->pool, query);
    size_t kept = 0;

    for (size_t i = 0; i < hosts->count; i++) {
        struct gpustat_host host = hosts->at[i];
        const struct gpustat_joined_node *joined = gpustat_joined(join, &host);
        if (!has_wanted_job(&filter, joined))
            continue;

        if (joined && (joined->node->node->flags & UNREACHABLE))
            host.failure = why_not_tried(join->pool, joined->node->node);
        hosts->at[kept++] = host;
    }

    if (hosts->count && !kept)
        gpustat_warn(join->pool, warnings, "no such job holds a GPU on these nodes");
    hosts->count = kept;
}
