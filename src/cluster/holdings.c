/* Which jobs hold which GPUs, and what the nodes have in use that no visible job explains. */
#include "allocs.h"
#include "gres.h"
#include "lookup.h"
#include "util/hostlist.h"

/* The first device that an entry holds, or -1. */
static int64_t first_device(const struct gpustat_gres *entry)
{
    struct gpustat_span indices = entry->indices;
    int64_t first = 0;
    int64_t last = 0;
    if (gpustat_range_next(&indices, &first, &last) > 0)
        return first;

    /* From 23.11 shares have no indices, but a "used/present" pair for each device. */
    struct gpustat_span pairs = entry->pairs;
    struct gpustat_span pair;
    for (int64_t device = 0; gpustat_span_next(&pairs, ',', &pair); device++) {
        int64_t used = 0;
        if (gpustat_span_digits(&pair, &used) && used > 0)
            return device;
    }
    return -1;
}

/* Devices are numbered through a node's types in turn; shared ones only through the types that are
 * shared. NULL if the entry names no device, or one that the node lacks. */
static const struct gpustat_stock *find_by_device(const struct gpustat_gpu_node *node,
                                                  const struct gpustat_gres *entry)
{
    int64_t device = first_device(entry);
    if (device < 0)
        return NULL;

    bool is_share = entry->kind != GPUSTAT_GRES_GPU;
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_stock *stock = &node->stocks[i];
        if (is_share && stock->share_capacity[gpustat_share_kind(entry)] == 0)
            continue;

        if (device < stock->total)
            return stock;
        device -= stock->total;
    }
    return NULL;
}

static const struct gpustat_stock *find_held_stock(const struct gpustat_gpu_node *node,
                                                   const struct gpustat_gres *entry)
{
    const struct gpustat_stock *stock = gpustat_find_stock(node, entry->type);
    if (stock || entry->type.length)
        return stock;

    /* A job's shards have no type. On a node with several types, the device tells. */
    return find_by_device(node, entry);
}

static void set_amount(struct gpustat_holding *holding, const struct gpustat_gres *entry)
{
    holding->indices = gpustat_span_of("");
    if (entry->kind != GPUSTAT_GRES_GPU) {
        holding->shares = entry->count;
        return;
    }

    /* Slurm cuts a long list of indices, so it is kept only if it agrees with the count. */
    holding->gpus = entry->count;
    if (entry->devices == entry->count)
        holding->indices = entry->indices;
}

/* Adds what the job holds on one node. False if the text cannot be read or does not suit it. */
static bool read_detail(struct gpustat_pool *pool, const struct gpustat_job *job,
                        const struct gpustat_gpu_node *node, const char *detail,
                        struct gpustat_holdings *holdings)
{
    struct gpustat_span rest = gpustat_span_of(detail);
    struct gpustat_gres entry;
    int found = 0;

    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        /* Slurm also lists types that the job got none of. */
        if (entry.count == 0)
            continue;

        const struct gpustat_stock *stock = find_held_stock(node, &entry);
        if (!stock)
            return false;
        if (!gpustat_is_chosen(stock))
            continue;

        struct gpustat_holding *added = GPUSTAT_APPEND(pool, holdings->at, holdings->count);
        if (!added)
            return true; /* the pool has the failure, and the text is not at fault */

        *added = (struct gpustat_holding){.job = job, .node = node, .stock = stock};
        set_amount(added, &entry);
    }
    return found == 0;
}

static void add_job(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                    const struct gpustat_job *job, struct gpustat_holdings *holdings,
                    struct gpustat_list *warnings)
{
    for (size_t i = 0; i < job->gres.count && i < job->nodes.count; i++) {
        const struct gpustat_gpu_node *node = survey->by_id[job->nodes.at[i]];
        if (!node || !node->selected || node->unreadable)
            continue;

        const char *detail = job->gres.items[i];
        if (read_detail(pool, job, node, detail, holdings))
            continue;

        holdings->incomplete = true;
        gpustat_warn(pool, warnings, "job %s on node %s: cannot read the GRES text '%s'",
                     gpustat_job_name(pool, job), node->node->name, detail);
    }
}

/* Comes last, as the holdings move while their array grows. It goes backwards so that each node's
 * list is in the order of the jobs. */
static void link_by_node(const struct gpustat_survey *survey, struct gpustat_holdings *holdings)
{
    for (size_t i = holdings->count; i > 0; i--) {
        struct gpustat_holding *holding = &holdings->at[i - 1];
        struct gpustat_holding **first = &holdings->by_node[holding->node - survey->nodes];

        holding->next_on_node = *first;
        *first = holding;
    }
}

int gpustat_find_holdings(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                          struct gpustat_holdings *holdings, struct gpustat_list *warnings)
{
    const struct gpustat_cluster *cluster = survey->cluster;

    /* Under PrivateData=jobs, Slurm leaves out other people's jobs without a word. */
    bool jobs_private = gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS);
    bool jobs_withheld = cluster->flags & GPUSTAT_JOBS_WITHHELD;
    *holdings = (struct gpustat_holdings){
        .by_node = gpustat_alloc(pool, survey->node_count, sizeof(struct gpustat_holding *)),
        .incomplete = jobs_private || jobs_withheld,
    };
    if (!holdings->by_node)
        return -1;

    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->gres.count == 0)
            continue;

        const struct gpustat_partition *partition = gpustat_partition_of(&partitions, job);
        if (partition && !survey->visible[partition - cluster->partitions])
            holdings->incomplete = true;
        else
            add_job(pool, survey, job, holdings, warnings);
    }

    link_by_node(survey, holdings);
    return pool->failed ? -1 : 0;
}

bool gpustat_unexplained(const struct gpustat_holding *first_on_node,
                         const struct gpustat_stock *stock, int64_t *gpus, int64_t *shares)
{
    int64_t seen_gpus = 0;
    int64_t seen_shares = 0;
    int64_t sharing_jobs = 0;

    for (const struct gpustat_holding *held = first_on_node; held; held = held->next_on_node) {
        if (held->stock != stock)
            continue;

        seen_gpus += held->gpus;
        seen_shares += held->shares;
        if (held->shares > 0)
            sharing_jobs++;
    }

    *gpus = gpustat_max(0, stock->whole - seen_gpus);

    /* Up to 23.02 a node tells only how many of its GPUs are shared. If those are more than the
     * sharing jobs in sight, someone else has shares. */
    if (stock->shares >= 0)
        *shares = gpustat_max(0, stock->shares - seen_shares);
    else if (stock->shared > sharing_jobs)
        *shares = -1;
    else
        *shares = 0;

    return *gpus || *shares;
}

static void add_unexplained(struct gpustat_pool *pool, const struct gpustat_gpu_node *node,
                            const struct gpustat_holding *first_on_node,
                            struct gpustat_holdings *unexplained)
{
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_stock *stock = &node->stocks[i];
        if (!gpustat_is_chosen(stock))
            continue;

        struct gpustat_holding rest = {.node = node, .stock = stock};
        if (!gpustat_unexplained(first_on_node, stock, &rest.gpus, &rest.shares))
            continue;

        struct gpustat_holding *added = GPUSTAT_APPEND(pool, unexplained->at, unexplained->count);
        if (added)
            *added = rest;
    }
}

struct gpustat_holdings gpustat_find_unexplained(struct gpustat_pool *pool,
                                                 const struct gpustat_survey *survey,
                                                 const struct gpustat_holdings *holdings)
{
    struct gpustat_holdings unexplained = {0};

    /* Nodes and jobs are read at different moments, so a gap alone proves no hidden job. */
    if (!holdings->incomplete)
        return unexplained;

    for (size_t n = 0; n < survey->node_count; n++) {
        const struct gpustat_gpu_node *node = &survey->nodes[n];
        if (node->selected && !node->unreadable)
            add_unexplained(pool, node, holdings->by_node[n], &unexplained);
    }
    return unexplained;
}
