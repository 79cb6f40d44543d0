#include "limits/limits.h"
#include "why.h"

static void add_job(const struct gpustat_sched *sched, struct gpustat_list *names,
                    const struct gpustat_job *job)
{
    gpustat_list_add(sched->pool, names, gpustat_job_name(sched->pool, job));
}

static struct gpustat_list sorted_once(struct gpustat_list names)
{
    size_t count = names.count;

    gpustat_list_sort(&names);
    names.count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(names.items[i], names.items[names.count - 1]) != 0)
            names.items[names.count++] = names.items[i];
    return names;
}

struct gpustat_list gpustat_blockers_on(const struct gpustat_sched *sched,
                                        const struct gpustat_job *job,
                                        const struct gpustat_ids *nodes, int64_t start)
{
    const struct gpustat_pass *backfill = gpustat_last_backfill(sched);
    struct gpustat_list names = {0};

    for (size_t n = 0; n < nodes->count; n++) {
        const struct gpustat_node_use *use = sched->nodes[nodes->at[n]].use;
        for (size_t i = 0; i < use->count; i++) {
            const struct gpustat_running *running = use->allocs[i].running;
            if (running && running->job != job &&
                running->end_time <= start + sched->schedule->resolution)
                add_job(sched, &names, running->job);
        }

        for (size_t i = 0; backfill && i < backfill->plans_on[nodes->at[n]].count; i++) {
            const struct gpustat_planned_job *planned = backfill->plans_on[nodes->at[n]].at[i];
            if (planned->job && planned->job != job && planned->start_time < start)
                add_job(sched, &names, planned->job);
        }
    }
    return sorted_once(names);
}

struct gpustat_list gpustat_blockers_under(const struct gpustat_sched *sched,
                                           const struct gpustat_job_limit *limit)
{
    struct gpustat_ids jobs = gpustat_jobs_under(sched->pool, sched->cluster, limit);
    struct gpustat_list names = {0};

    for (size_t i = 0; i < jobs.count; i++)
        add_job(sched, &names, &sched->cluster->jobs[jobs.at[i]]);
    return sorted_once(names);
}
