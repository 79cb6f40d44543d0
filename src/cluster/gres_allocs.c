/* Which jobs hold which GPUs, and their sums by user, account or job. */
#include "allocs.h"
#include "gres.h"
#include "lookup.h"
#include "util/hostlist.h"

/* Which jobs hold which GPUs, and what the nodes have in use that no visible job explains. */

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
static const struct gpustat_node_gres *find_by_device(const struct gpustat_gpu_node *node,
                                                      const struct gpustat_gres *entry)
{
    int64_t device = first_device(entry);
    if (device < 0)
        return NULL;

    bool is_share = entry->kind != GPUSTAT_GRES_GPU;
    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        if (is_share && node_gres->share_capacity[gpustat_share_kind(entry)] == 0)
            continue;

        if (device < node_gres->total)
            return node_gres;
        device -= node_gres->total;
    }
    return NULL;
}

static const struct gpustat_node_gres *find_held_node_gres(const struct gpustat_gpu_node *node,
                                                           const struct gpustat_gres *entry)
{
    const struct gpustat_node_gres *node_gres = gpustat_find_node_gres(node, entry->type);
    if (node_gres || entry->type.length)
        return node_gres;

    /* A job's shards have no type. On a node with several types, the device tells. */
    return find_by_device(node, entry);
}

static void set_amount(struct gpustat_gres_alloc *gres_alloc, const struct gpustat_gres *entry)
{
    gres_alloc->indices = gpustat_span_of("");
    if (entry->kind != GPUSTAT_GRES_GPU) {
        gres_alloc->shares = entry->count;
        return;
    }

    /* Slurm cuts a long list of indices, so it is kept only if it agrees with the count. */
    gres_alloc->gpus = entry->count;
    if (entry->devices == entry->count)
        gres_alloc->indices = entry->indices;
}

/* Adds what the job holds on one node. False if the text cannot be read or does not suit it. */
static bool read_detail(struct gpustat_pool *pool, const struct gpustat_job *job,
                        const struct gpustat_gpu_node *node, const char *detail,
                        struct gpustat_gres_allocs *gres_allocs)
{
    struct gpustat_span rest = gpustat_span_of(detail);
    struct gpustat_gres entry;
    int found = 0;

    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        /* Slurm also lists types that the job got none of. */
        if (entry.count == 0)
            continue;

        const struct gpustat_node_gres *node_gres = find_held_node_gres(node, &entry);
        if (!node_gres)
            return false;
        if (!gpustat_is_chosen(node_gres))
            continue;

        struct gpustat_gres_alloc *added =
            GPUSTAT_APPEND(pool, gres_allocs->at, gres_allocs->count);

        *added = (struct gpustat_gres_alloc){.job = job, .node = node, .node_gres = node_gres};
        set_amount(added, &entry);
    }
    return found == 0;
}

static void add_job(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                    const struct gpustat_job *job, struct gpustat_gres_allocs *gres_allocs,
                    struct gpustat_list *warnings)
{
    for (size_t i = 0; i < job->gres.count && i < job->nodes.count; i++) {
        const struct gpustat_gpu_node *node = gpu_nodes->by_id[job->nodes.at[i]];
        if (!node || !node->selected || node->unreadable)
            continue;

        const char *detail = job->gres.items[i];
        if (read_detail(pool, job, node, detail, gres_allocs))
            continue;

        gres_allocs->incomplete = true;
        gpustat_warn(pool, warnings, "job %s on node %s: cannot read the GRES text '%s'",
                     gpustat_job_name(pool, job), node->node->name, detail);
    }
}

/* Comes last, as the allocations move while their array grows. It goes backwards so that each
 * node's list is in the order of the jobs. */
static void link_by_node(const struct gpustat_gpu_nodes *gpu_nodes,
                         struct gpustat_gres_allocs *gres_allocs)
{
    for (size_t i = gres_allocs->count; i > 0; i--) {
        struct gpustat_gres_alloc *gres_alloc = &gres_allocs->at[i - 1];
        struct gpustat_gres_alloc **first =
            &gres_allocs->by_node[gres_alloc->node - gpu_nodes->nodes];

        gres_alloc->next_on_node = *first;
        *first = gres_alloc;
    }
}

void gpustat_find_gres_allocs(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                              struct gpustat_gres_allocs *gres_allocs,
                              struct gpustat_list *warnings)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;

    /* Under PrivateData=jobs, Slurm leaves out other people's jobs without a word. */
    bool jobs_private = gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS);
    bool jobs_withheld = cluster->flags & GPUSTAT_JOBS_WITHHELD;
    *gres_allocs = (struct gpustat_gres_allocs){
        .by_node = gpustat_alloc(pool, gpu_nodes->node_count, sizeof(struct gpustat_gres_alloc *)),
        .incomplete = jobs_private || jobs_withheld,
    };

    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->gres.count == 0)
            continue;

        const struct gpustat_partition *partition = gpustat_partition_of(&partitions, job);
        if (partition && !gpu_nodes->visible[partition - cluster->partitions])
            gres_allocs->incomplete = true;
        else
            add_job(pool, gpu_nodes, job, gres_allocs, warnings);
    }

    link_by_node(gpu_nodes, gres_allocs);
}

bool gpustat_unexplained(const struct gpustat_gres_alloc *first_on_node,
                         const struct gpustat_node_gres *node_gres, int64_t *gpus, int64_t *shares)
{
    int64_t seen_gpus = 0;
    int64_t seen_shares = 0;
    int64_t sharing_jobs = 0;

    for (const struct gpustat_gres_alloc *held = first_on_node; held; held = held->next_on_node) {
        if (held->node_gres != node_gres)
            continue;

        seen_gpus += held->gpus;
        seen_shares += held->shares;
        if (held->shares > 0)
            sharing_jobs++;
    }

    *gpus = gpustat_max(0, node_gres->whole - seen_gpus);

    /* Up to 23.02 a node tells only how many of its GPUs are shared. If those are more than the
     * sharing jobs in sight, someone else has shares. */
    if (node_gres->shares >= 0)
        *shares = gpustat_max(0, node_gres->shares - seen_shares);
    else if (node_gres->shared > sharing_jobs)
        *shares = -1;
    else
        *shares = 0;

    return *gpus || *shares;
}

static void add_unexplained(struct gpustat_pool *pool, const struct gpustat_gpu_node *node,
                            const struct gpustat_gres_alloc *first_on_node,
                            struct gpustat_gres_allocs *unexplained)
{
    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        if (!gpustat_is_chosen(node_gres))
            continue;

        struct gpustat_gres_alloc rest = {.node = node, .node_gres = node_gres};
        if (!gpustat_unexplained(first_on_node, node_gres, &rest.gpus, &rest.shares))
            continue;

        *GPUSTAT_APPEND(pool, unexplained->at, unexplained->count) = rest;
    }
}

struct gpustat_gres_allocs gpustat_find_unexplained(struct gpustat_pool *pool,
                                                    const struct gpustat_gpu_nodes *gpu_nodes,
                                                    const struct gpustat_gres_allocs *gres_allocs)
{
    struct gpustat_gres_allocs unexplained = {0};

    /* Nodes and jobs are read at different moments, so a gap alone proves no hidden job. */
    if (!gres_allocs->incomplete)
        return unexplained;

    for (size_t n = 0; n < gpu_nodes->node_count; n++) {
        const struct gpustat_gpu_node *node = &gpu_nodes->nodes[n];
        if (node->selected && !node->unreadable)
            add_unexplained(pool, node, gres_allocs->by_node[n], &unexplained);
    }
    return unexplained;
}

static void add_to(struct gpustat_holder *holder, const struct gpustat_gres_alloc *gres_alloc)
{
    holder->type = gres_alloc->node_gres->type->shown;
    holder->gpus += gres_alloc->gpus;

    if (gres_alloc->shares < 0)
        holder->shares_unknown = true;
    else
        holder->shares += gres_alloc->shares;

    /* A job's allocations are next to each other. */
    if (!gres_alloc->job)
        holder->has_hidden = true;
    else if (gres_alloc->job != holder->last_job)
        holder->jobs++;
    holder->last_job = gres_alloc->job;
}

static const char *name_of(struct gpustat_pool *pool, const struct gpustat_job *job,
                           enum gpustat_by by)
{
    if (!job)
        return GPUSTAT_HIDDEN;
    if (by == GPUSTAT_BY_JOB)
        return gpustat_job_name(pool, job);
    if (by == GPUSTAT_BY_ACCOUNT)
        return job->account;
    return job->user;
}

static void add_gres_alloc(struct gpustat_pool *pool, struct gpustat_holders *holders,
                           enum gpustat_by by, const struct gpustat_gres_alloc *gres_alloc)
{
    const struct gpustat_type *type = gres_alloc->node_gres->type->shown;
    const char *name = name_of(pool, gres_alloc->job, by);

    /* An inferred type has rows apart from a GRES type of the same name. */
    const char *key[] = {name, type->name, type->untyped ? "untyped" : NULL};
    struct gpustat_holder *holder =
        gpustat_group(pool, &holders->each, sizeof *holder, key, &(bool){false});

    holder->name = name;
    add_to(holder, gres_alloc);
    add_to(&holders->totals[type->index], gres_alloc);

    if (by == GPUSTAT_BY_JOB)
        *GPUSTAT_APPEND(pool, holder->gres_allocs, holder->gres_alloc_count) = gres_alloc;
}

static int64_t *sum_for(struct gpustat_pool *pool, struct gpustat_groups *sums, const char *name)
{
    return gpustat_group(pool, sums, sizeof(int64_t), (const char *[]){name, NULL, NULL},
                         &(bool){false});
}

static void sum_over_types(struct gpustat_pool *pool, const struct gpustat_groups *holders)
{
    struct gpustat_groups sums = {0};
    for (size_t i = 0; i < holders->count; i++) {
        const struct gpustat_holder *holder = holders->items[i];
        int64_t *sum = sum_for(pool, &sums, holder->name);
        *sum += holder->gpus;
    }

    for (size_t i = 0; i < holders->count; i++) {
        struct gpustat_holder *holder = holders->items[i];
        const int64_t *sum = sum_for(pool, &sums, holder->name);
        holder->gpus_of_all_types = *sum;
    }
}

void gpustat_sum_holders(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         enum gpustat_by by, struct gpustat_holders *holders,
                         struct gpustat_list *warnings)
{
    const struct gpustat_query *query = gpu_nodes->query;
    struct gpustat_gres_allocs gres_allocs;
    *holders = (struct gpustat_holders){
        .totals = gpustat_alloc(pool, gpu_nodes->types.count, sizeof *holders->totals)};
    gpustat_find_gres_allocs(pool, gpu_nodes, &gres_allocs, warnings);

    struct gpustat_job_filter filter = gpustat_job_filter_of(pool, query);
    for (size_t i = 0; i < gres_allocs.count; i++)
        if (gpustat_job_passes(&filter, gres_allocs.at[i].job))
            add_gres_alloc(pool, holders, by, &gres_allocs.at[i]);

    /* Nobody can tell whether a hidden job would pass a filter on users or accounts. */
    bool filters_jobs = query->users.count || query->accounts.count;
    if (!filters_jobs) {
        struct gpustat_gres_allocs hidden = gpustat_find_unexplained(pool, gpu_nodes, &gres_allocs);
        for (size_t i = 0; i < hidden.count; i++)
            add_gres_alloc(pool, holders, by, &hidden.at[i]);
        holders->has_hidden = hidden.count > 0;
    }
    if (filters_jobs && !query->only_me &&
        gpustat_is_hidden(gpu_nodes->cluster, GPUSTAT_PRIVATE_JOBS))
        gpustat_warn(pool, warnings, "PrivateData may hide other people's jobs from you");

    if (by != GPUSTAT_BY_JOB)
        sum_over_types(pool, &holders->each);
}
