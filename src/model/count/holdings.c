#include "gpustat/holdings.h"

#include "gpustat/gres.h"
#include "gpustat/hostlist.h"
#include "model/cluster/lookup.h"

/* The first device that an entry holds, or -1. */
static int64_t first_device(const struct gpustat_gres *entry)
{
    struct gpustat_span indices = entry->indices, pairs = entry->pairs, pair;
    int64_t first = 0, last = 0;
    if (gpustat_range_next(&indices, &first, &last) > 0)
        return first;
    for (int64_t device = 0; gpustat_span_next(&pairs, ',', &pair); device++)
        if (gpustat_span_digits(&pair, &first) && first > 0)
            return device;
    return -1;
}

/* A job's shards have no type. On a node with several types, the device tells: shared devices are
 * numbered through the types that are shared. */
static const struct gpustat_stock *find_held_stock(const struct gpustat_gpu_node *node,
                                                   const struct gpustat_gres *entry)
{
    const struct gpustat_stock *stock = gpustat_find_stock(node, entry->type);
    int64_t device = first_device(entry);
    for (size_t i = 0; !stock && entry->type.length == 0 && device >= 0 && i < node->stock_count;
         i++) {
        const struct gpustat_stock *one = &node->stocks[i];
        if (entry->kind != GPUSTAT_GRES_GPU &&
            one->share_capacity[entry->kind == GPUSTAT_GRES_MPS] == 0)
            continue;
        if (device < one->total)
            stock = one;
        device -= one->total;
    }
    return stock;
}

static bool read_detail(struct gpustat_pool *pool, const struct gpustat_job *job,
                        const struct gpustat_gpu_node *node, const char *detail,
                        struct gpustat_holdings *holdings)
{
    struct gpustat_span rest = gpustat_span_of(detail);
    struct gpustat_gres entry;
    int found = 0;
    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        if (entry.count == 0)
            continue;
        const struct gpustat_stock *stock = find_held_stock(node, &entry);
        if (!stock)
            return false;
        if (!stock->type->selected)
            continue;
        struct gpustat_holding *added = GPUSTAT_APPEND(pool, holdings->at, holdings->count);
        if (!added)
            return true;
        bool whole = entry.kind == GPUSTAT_GRES_GPU;
        *added = (struct gpustat_holding){
            .job = job,
            .node = node,
            .stock = stock,
            .gpus = whole ? entry.count : 0,
            .shares = whole ? 0 : entry.count,
            .indices = entry.devices == entry.count && whole ? entry.indices : gpustat_span_of(""),
        };
    }
    return found == 0;
}

int gpustat_find_holdings(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                          struct gpustat_holdings *holdings, struct gpustat_list *warnings)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    *holdings = (struct gpustat_holdings){
        .by_node = gpustat_alloc(pool, survey->node_count, sizeof(struct gpustat_holding *)),
        .incomplete = gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) ||
                      (cluster->flags & GPUSTAT_JOBS_WITHHELD),
    };

    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        const struct gpustat_partition *partition = gpustat_partition_of(&partitions, job);
        if (job->gres.count && partition && !survey->visible[partition - cluster->partitions]) {
            holdings->incomplete = true;
            continue;
        }
        for (size_t i = 0; i < job->gres.count && i < job->nodes.count; i++) {
            const struct gpustat_gpu_node *node = survey->by_id[job->nodes.at[i]];
            if (!node || !node->selected || node->unreadable ||
                read_detail(pool, job, node, job->gres.items[i], holdings))
                continue;
            holdings->incomplete = true;
            gpustat_warn(pool, warnings, "job %s on node %s: cannot read the GRES text '%s'",
                         gpustat_job_name(pool, job), node->node->name, job->gres.items[i]);
        }
    }
    for (size_t i = holdings->count; holdings->by_node && i-- > 0;) {
        struct gpustat_holding **first = &holdings->by_node[holdings->at[i].node - survey->nodes];
        holdings->at[i].next_on_node = *first;
        *first = &holdings->at[i];
    }
    return pool->failed ? -1 : 0;
}

bool gpustat_job_selected(const struct gpustat_query *query, const struct gpustat_job *job)
{
    return gpustat_list_admits(&query->users, job->user) &&
           gpustat_list_admits(&query->accounts, job->account);
}

bool gpustat_unexplained(const struct gpustat_holding *first_on_node,
                         const struct gpustat_stock *stock, int64_t *gpus, int64_t *shares)
{
    int64_t seen_gpus = 0, seen_shares = 0, sharing_jobs = 0;
    for (const struct gpustat_holding *h = first_on_node; h; h = h->next_on_node)
        if (h->stock == stock) {
            seen_gpus += h->gpus;
            seen_shares += h->shares;
            sharing_jobs += h->shares > 0;
        }
    *gpus = gpustat_max(0, stock->whole - seen_gpus);
    if (stock->shares >= 0)
        *shares = gpustat_max(0, stock->shares - seen_shares);
    else
        *shares = stock->shared > sharing_jobs ? -1 : 0;
    return *gpus || *shares;
}

struct gpustat_holdings gpustat_find_unexplained(struct gpustat_pool *pool,
                                                 const struct gpustat_survey *survey,
                                                 const struct gpustat_holdings *holdings)
{
    struct gpustat_holdings rest = {0};
    for (size_t n = 0; holdings->incomplete && n < survey->node_count; n++) {
        const struct gpustat_gpu_node *node = &survey->nodes[n];
        for (size_t i = 0; node->selected && !node->unreadable && i < node->stock_count; i++) {
            struct gpustat_holding found = {.node = node, .stock = &node->stocks[i]};
            if (!found.stock->type->selected ||
                !gpustat_unexplained(holdings->by_node[n], found.stock, &found.gpus, &found.shares))
                continue;
            struct gpustat_holding *added = GPUSTAT_APPEND(pool, rest.at, rest.count);
            if (added)
                *added = found;
        }
    }
    return rest;
}
