#include "run.h"

#include "usage_report.h"
#include "util/map.h"
#include "util/pool.h"

#include <string.h>

const struct gpustat_run_details *gpustat_details_of(const struct gpustat_run *run)
{
    static const struct gpustat_run_details none = {0};
    return run->details ? run->details : &none;
}

void gpustat_add_gpus(struct gpustat_pool *pool, struct gpustat_gpu_mix *mix,
                      struct gpustat_typed_gpus part)
{
    for (size_t i = 0; i < mix->count; i++) {
        if (strcmp(mix->at[i].type, part.type) == 0) {
            mix->at[i].gpus += part.gpus;
            return;
        }
    }

    *GPUSTAT_APPEND(pool, mix->at, mix->count) = part;
}

int64_t gpustat_gpus_in(const struct gpustat_gpu_mix *mix, const char *type)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < mix->count; i++)
        if (!type || strcmp(mix->at[i].type, type) == 0)
            gpus += mix->at[i].gpus;
    return gpus;
}

/* NULL stays NULL. */
static void copy_text(struct gpustat_pool *pool, const char **text)
{
    if (*text)
        *text = gpustat_copy_of(pool, *text);
}

static const struct gpustat_run_details *copy_details(struct gpustat_pool *pool,
                                                      const struct gpustat_run_details *details)
{
    struct gpustat_run_details *copy = gpustat_alloc(pool, 1, sizeof *copy);

    *copy = *details;
    copy_text(pool, &copy->name);
    copy_text(pool, &copy->state);
    copy_text(pool, &copy->raw_id);

    copy->types = (struct gpustat_gpu_mix){0};
    for (size_t i = 0; i < details->types.count; i++) {
        struct gpustat_typed_gpus part = details->types.at[i];
        part.type = gpustat_copy_of(pool, part.type);
        gpustat_add_gpus(pool, &copy->types, part);
    }

    return copy;
}

void gpustat_copy_run(struct gpustat_pool *pool, struct gpustat_run *run)
{
    copy_text(pool, &run->cluster);
    copy_text(pool, &run->job);
    copy_text(pool, &run->user);
    copy_text(pool, &run->account);
    copy_text(pool, &run->partition);

    run->comment.at = gpustat_copy(pool, run->comment.at, run->comment.length);
    run->details = copy_details(pool, gpustat_details_of(run));
}

#define OUTSIDE (-1)

double gpustat_share_inside(const struct gpustat_query *query, const struct gpustat_run *run)
{
    if (!query->since && !query->until)
        return 1;

    int64_t until = query->until ? query->until : INT64_MAX;

    /* A run that took no time is wholly where it started. */
    if (run->end <= run->start) {
        if (run->start < query->since || run->start >= until)
            return OUTSIDE;
        return 1;
    }

    int64_t inside = gpustat_min(run->end, until) - gpustat_max(run->start, query->since);
    if (inside <= 0)
        return OUTSIDE;
    return (double)inside / (double)(run->end - run->start);
}

static bool passes(struct gpustat_pool *pool, const struct gpustat_list *filter,
                   struct gpustat_seen *seen, const char *name)
{
    if (filter->count == 0)
        return true;

    if (name && *name && !gpustat_set_has(&seen->map, name)) {
        gpustat_set_add(pool, &seen->map, name);
        gpustat_list_add(pool, &seen->names, gpustat_copy_of(pool, name));
    }

    if (seen->wanted.count == 0)
        seen->wanted = gpustat_set_of(pool, filter);
    return gpustat_set_admits(&seen->wanted, name);
}

static bool passes_accounts(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    const struct gpustat_list *filter = &table->query->accounts;
    if (!gpustat_needs_account_tree(table))
        return passes(table->pool, filter, &table->seen.accounts, run->account);

    const struct gpustat_list *line = gpustat_ancestors_of(
        table->pool, &table->usage_report->accounts, run->cluster, run->account);
    bool is_below = filter->count == 0;
    for (size_t i = 0; i < line->count; i++)
        is_below |= passes(table->pool, filter, &table->seen.accounts, line->items[i]);
    return is_below;
}

/* "12" is also all of "12_3" and of "12+1". */
static bool is_job(const struct gpustat_run *run, const char *name)
{
    struct gpustat_span rest = gpustat_span_of(run->job);
    if (gpustat_span_skip(&rest, name) && (rest.length == 0 || *rest.at == '_' || *rest.at == '+'))
        return true;

    return gpustat_span_is(gpustat_span_of(gpustat_details_of(run)->raw_id), name);
}

static bool passes_jobs(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    const struct gpustat_list *names = &table->query->jobs;
    if (!table->usage_report || names->count == 0)
        return true;

    bool is_named = false;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (!is_job(run, name))
            continue;

        is_named = true;
        gpustat_list_add_once(table->pool, &table->usage_report->named_jobs_seen, name);
        if (run->gpus > 0)
            gpustat_list_add_once(table->pool, &table->usage_report->named_jobs_with_gpus, name);
    }
    return is_named;
}

bool gpustat_passes_filters(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_list *clusters = gpustat_cluster_filter(query);
    struct gpustat_pool *pool = table->pool;

    /* Every filter sees every run, so that each learns all the names that there are. */
    bool user = passes(pool, &query->users, &table->seen.users, run->user);
    bool account = passes_accounts(table, run);
    bool cluster = passes(pool, clusters, &table->seen.clusters, run->cluster);
    bool partition = passes(pool, &query->partitions, &table->seen.partitions, run->partition);
    bool job = passes_jobs(table, run);

    return user && account && cluster && partition && job;
}
