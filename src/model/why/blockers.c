#include "blockers.h"

#include "base/set.h"
#include "model/policy/limit_use.h"

#include <inttypes.h>
#include <string.h>

struct gpustat_ids gpustat_planned_nodes(const struct gpustat_board *board,
                                         const struct gpustat_job *job)
{
    for (size_t c = 0; job->planned_nodes && c < board->schedule->claim_count; c++)
        if (board->schedule->claims[c].job_id == job->id)
            return board->schedule->claims[c].nodes;
    return (struct gpustat_ids){0};
}

static void add_name(struct gpustat_pool *pool, struct gpustat_list *names,
                     struct gpustat_map *seen, const char *name)
{
    if (gpustat_set_add(pool, seen, name))
        gpustat_list_add(pool, names, name);
}

struct gpustat_list gpustat_blockers_on(const struct gpustat_board *board,
                                        const struct gpustat_ids *nodes, int64_t start)
{
    struct gpustat_pool *pool = board->pool;
    struct gpustat_list names = {0};
    struct gpustat_map seen = {0};

    for (size_t i = 0; i < nodes->count; i++) {
        for (const struct gpustat_tenancy *at = board->tenancies[nodes->at[i]]; at; at = at->next)
            if (at->job->end_time <= start + board->schedule->resolution)
                add_name(pool, &names, &seen, gpustat_job_name(pool, at->job));

        for (const struct gpustat_claim_link *link = board->claims[nodes->at[i]]; link;
             link = link->next)
            if (link->claim->job_id && link->claim->start < start)
                add_name(pool, &names, &seen, gpustat_print(pool, "%" PRId64, link->claim->job_id));
    }

    gpustat_list_sort(&names);
    return names;
}

struct gpustat_list gpustat_blockers_under(const struct gpustat_board *board,
                                           const struct gpustat_limit *limit)
{
    struct gpustat_ids jobs = gpustat_jobs_under(board->pool, board->cluster, limit);
    struct gpustat_list names = {0};

    for (size_t i = 0; i < jobs.count; i++)
        gpustat_list_add(board->pool, &names,
                         gpustat_job_name(board->pool, &board->cluster->jobs[jobs.at[i]]));
    gpustat_list_sort(&names);
    return names;
}

struct gpustat_list gpustat_blockers_in(struct gpustat_pool *pool, const char *dependency)
{
    struct gpustat_list names = {0};

    for (const char *at = dependency; at && (at = strchr(at, ':'));) {
        size_t length = strspn(++at, "0123456789_");
        if (length && at[length - 1] == '_')
            length--;
        if (length)
            gpustat_list_add(pool, &names, gpustat_copy(pool, at, length));
    }
    return names;
}
