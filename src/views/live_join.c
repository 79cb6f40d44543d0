#include "live_join.h"

#include "model/cluster/lookup.h"

#include "gpustat/gpu_model.h"

#include <string.h>

#define UNREACHABLE (GPUSTAT_NODE_DOWN | GPUSTAT_NODE_SILENT | GPUSTAT_NODE_POWERED_DOWN)

static const char *key_of(struct gpustat_pool *pool, const char *cluster, const char *name)
{
    return gpustat_print(pool, "%s %s", cluster, name);
}

static void join_node(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                      const struct gpustat_holdings *holdings, size_t n, struct gpustat_join *join)
{
    const struct gpustat_gpu_node *node = &survey->nodes[n];
    struct gpustat_joined_node *joined = gpustat_alloc(pool, 1, sizeof *joined);
    if (!joined)
        return;
    *joined = (struct gpustat_joined_node){
        survey->cluster->name, node, holdings->by_node[n], 0, 0, false};
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_stock *stock = &node->stocks[i];
        joined->total += stock->total;
        joined->allocated += gpustat_min(stock->total, stock->whole + stock->shared);
        joined->mig |= gpustat_is_mig_type(stock->type->name);
    }
    struct gpustat_span name = gpustat_span_of(node->node->name);
    if (!gpustat_map_get(&join->by_name, name))
        gpustat_map_put(pool, &join->by_name, name, joined);
    gpustat_map_put(pool, &join->by_name, gpustat_span_of(key_of(pool, joined->cluster, name.at)),
                    joined);
}

int gpustat_join_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                       const struct gpustat_query *query, struct gpustat_join *join,
                       struct gpustat_error *error)
{
    struct gpustat_surveys surveys = {0};
    struct gpustat_list ignored = {0};
    *join = (struct gpustat_join){.pool = pool, .query = {.all = query->all}};
    if (state && gpustat_survey_state(pool, state, &join->query, &surveys, &ignored, error) < 0)
        return -1;

    struct gpustat_map named = gpustat_set_of(pool, &query->partitions);
    for (size_t s = 0; s < surveys.count; s++) {
        struct gpustat_survey *survey = &surveys.at[s];
        struct gpustat_holdings holdings;
        for (size_t p = 0; p < survey->cluster->partition_count; p++)
            survey->visible[p] |= gpustat_set_has(&named, survey->cluster->partitions[p].name);
        for (size_t n = 0; n < survey->node_count; n++)
            survey->nodes[n].selected = true;
        if (gpustat_find_holdings(pool, survey, &holdings, &ignored) < 0)
            return gpustat_no_memory(error);
        for (size_t n = 0; n < survey->node_count; n++)
            join_node(pool, survey, &holdings, n, join);
    }
    return 0;
}

const struct gpustat_joined_node *gpustat_joined(const struct gpustat_join *join,
                                                 const struct gpustat_host *host)
{
    const char *name = host->cluster ? key_of(join->pool, host->cluster, host->name) : host->name;
    const struct gpustat_joined_node *joined =
        gpustat_map_get(&join->by_name, gpustat_span_of(name));
    return joined
               ? joined
               : gpustat_map_get(&join->by_name, (struct gpustat_span){name, strcspn(name, ".")});
}

static bool has_selected_job(const struct gpustat_job_filter *filter,
                             const struct gpustat_joined_node *joined)
{
    for (const struct gpustat_holding *h = joined ? joined->holdings : NULL; h; h = h->next_on_node)
        if (gpustat_job_passes(filter, h->job))
            return true;
    return filter->users.count + filter->accounts.count == 0;
}

/* Adds the nodes that pass the query's filters. */
static int add_selected(const struct gpustat_state *state, const struct gpustat_query *query,
                        struct gpustat_hosts *hosts, struct gpustat_report *report,
                        struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    if (gpustat_begin_report(&gpustat_live_view, state, query, report, &surveys, error) < 0)
        return -1;
    for (size_t s = 0; s < surveys.count; s++)
        for (size_t n = 0; n < surveys.at[s].node_count; n++) {
            const struct gpustat_gpu_node *node = &surveys.at[s].nodes[n];
            struct gpustat_host *host =
                node->selected ? gpustat_add_host(report->pool, hosts, node->node->name, NULL)
                               : NULL;
            if (host)
                host->cluster = surveys.at[s].cluster->name;
        }
    return 0;
}

int gpustat_choose_hosts(const struct gpustat_state *state, const struct gpustat_query *query,
                         struct gpustat_hosts *hosts, struct gpustat_report *report,
                         struct gpustat_error *error)
{
    struct gpustat_join join;
    if ((hosts->count == 0 && add_selected(state, query, hosts, report, error) < 0) ||
        gpustat_join_state(report->pool, state, query, &join, error) < 0)
        return -1;

    struct gpustat_job_filter filter = gpustat_job_filter_of(report->pool, query);
    size_t kept = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        struct gpustat_host host = hosts->at[i];
        const struct gpustat_joined_node *joined = gpustat_joined(&join, &host);
        const struct gpustat_node *node = joined ? joined->node->node : NULL;
        if (node && (node->flags & UNREACHABLE))
            host.failure = gpustat_print(report->pool, "not tried: Slurm has it as %s%s%s",
                                         gpustat_node_state(node), node->reason ? ": " : "",
                                         node->reason ? node->reason : "");
        if (has_selected_job(&filter, joined))
            hosts->at[kept++] = host;
    }
    if (hosts->count && !kept)
        gpustat_warn(report->pool, &report->warnings, "no such job holds a GPU on these nodes");
    hosts->count = kept;
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}
