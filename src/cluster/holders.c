#include "allocs.h"
#include "lookup.h"

static void add_to(struct gpustat_holder *holder, const struct gpustat_gres_alloc *gres_alloc)
{
    holder->type = gres_alloc->node_gres->type->shown;
    holder->gpus += gres_alloc->gpus;

    if (gres_alloc->shares < 0)
        holder->shares_unknown = true;
    else
        holder->shares += gres_alloc->shares;

    /* A job's holdings are next to each other. */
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
    if (!holder)
        return;

    holder->name = name;
    add_to(holder, gres_alloc);
    add_to(&holders->totals[type->index], gres_alloc);

    if (by == GPUSTAT_BY_JOB && GPUSTAT_APPEND(pool, holder->gres_allocs, holder->gres_alloc_count))
        holder->gres_allocs[holder->gres_alloc_count - 1] = gres_alloc;
}

/* NULL when memory runs out. */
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
        if (sum)
            *sum += holder->gpus;
    }

    for (size_t i = 0; i < holders->count; i++) {
        struct gpustat_holder *holder = holders->items[i];
        const int64_t *sum = sum_for(pool, &sums, holder->name);
        if (sum)
            holder->gpus_of_all_types = *sum;
    }
}

int gpustat_sum_holders(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                        enum gpustat_by by, struct gpustat_holders *holders,
                        struct gpustat_list *warnings)
{
    const struct gpustat_query *query = gpu_nodes->query;
    struct gpustat_gres_allocs gres_allocs;
    *holders = (struct gpustat_holders){
        .totals = gpustat_alloc(pool, gpu_nodes->types.count, sizeof *holders->totals)};
    if (!holders->totals || gpustat_find_gres_allocs(pool, gpu_nodes, &gres_allocs, warnings) < 0)
        return -1;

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
    return pool->failed ? -1 : 0;
}
