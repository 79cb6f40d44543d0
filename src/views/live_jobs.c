/* live --by job: a row for each job, and one for each node's GPUs in use with no allocation. */
#include "live.h"
#include "util/text.h"

#include <inttypes.h>
#include <pwd.h>

#define MAX_PROCESSES_NAMED 3

static void add_job(struct gpustat_report *report, const struct gpustat_job_activity *job)
{
    struct gpustat_cell *row = gpustat_add_live_row(report, &report->rows, &job->activity);
    if (!row)
        return;

    row[LIVE_JOB] = gpustat_text(gpustat_job_name(report->pool, job->job));
    row[LIVE_USER] = gpustat_text(job->job->user);
    row[LIVE_NODELIST] = gpustat_list_cell(report, job->nodes);
}

static const char *user_name(struct gpustat_pool *pool, int64_t uid)
{
    const struct passwd *entry = uid <= UINT32_MAX ? getpwuid((uid_t)uid) : NULL;
    if (entry)
        return gpustat_print(pool, "%s", entry->pw_name);
    return gpustat_print(pool, "%" PRId64, uid);
}

/* NULL if none is known. */
static const char *users_of(struct gpustat_pool *pool, struct gpustat_processes processes)
{
    struct gpustat_list users = {0};
    for (size_t i = 0; i < processes.count; i++)
        if (processes.at[i].uid != GPUSTAT_NOT_KNOWN)
            gpustat_list_add_once(pool, &users, user_name(pool, processes.at[i].uid));

    gpustat_list_sort(&users);
    return users.count ? gpustat_list_join(pool, &users, ",") : NULL;
}

static const char *explain_unallocated(struct gpustat_pool *pool,
                                       struct gpustat_processes processes)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; i < processes.count; i++) {
        const struct gpustat_process *process = &processes.at[i];
        const char *name = gpustat_print(pool, "pid %" PRId64, process->pid);
        if (process->cgroup.job_id)
            name = gpustat_print(pool, "%s of job %" PRId64, name, process->cgroup.job_id);
        if (process->pid != GPUSTAT_NOT_KNOWN)
            gpustat_list_add_once(pool, &names, name);
    }

    bool has_more = names.count > MAX_PROCESSES_NAMED;
    if (has_more)
        names.count = MAX_PROCESSES_NAMED;
    return gpustat_print(pool, "in use with no allocation%s%s%s", names.count ? ": " : "",
                         gpustat_list_join(pool, &names, ", "), has_more ? " and more" : "");
}

static void add_unallocated(struct gpustat_report *report, const struct gpustat_probed *probed)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_activity activity = gpustat_unallocated_activity(pool, probed);
    struct gpustat_cell *row = gpustat_add_live_row(report, &report->rows, &activity);
    if (!row)
        return;

    struct gpustat_list nodes = {0};
    gpustat_list_add(pool, &nodes, probed->host.name);

    row[LIVE_USER] = gpustat_text(users_of(pool, probed->unallocated.processes));
    row[LIVE_STATUS] = gpustat_text("unallocated");
    row[LIVE_NODELIST] = gpustat_list_cell(report, nodes);
    row[LIVE_REASON] = gpustat_text(explain_unallocated(pool, probed->unallocated.processes));
}

/* The GPUs that are in no job's row. */
static void add_the_jobless(struct gpustat_report *report, const struct gpustat_probed_nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        const struct gpustat_probed *probed = &nodes->at[i];
        if (probed->unallocated.gpus > 0)
            add_unallocated(report, probed);

        if (probed->joined && probed->joined->has_unseen_jobs)
            gpustat_warn(report->pool, &report->warnings,
                         "some GPUs are held by jobs that are not shown: those of hidden "
                         "partitions, which --all adds, or those that PrivateData hides");
    }
}

struct gpustat_activity gpustat_add_live_jobs(struct gpustat_report *report,
                                              const struct gpustat_probed_nodes *nodes,
                                              const struct gpustat_wanted_jobs *wanted)
{
    struct gpustat_groups jobs = gpustat_job_activities(report->pool, nodes, wanted);
    struct gpustat_activity total = gpustat_no_activity();
    int64_t untied = 0;

    for (size_t i = 0; i < jobs.count; i++) {
        const struct gpustat_job_activity *job = jobs.items[i];
        add_job(report, job);
        gpustat_add_activity(&total, &job->activity);
        if (job->is_untied)
            untied++;
    }

    if (gpustat_wants_all_jobs(wanted))
        add_the_jobless(report, nodes);

    if (untied)
        gpustat_warn(report->pool, &report->warnings,
                     "no readings are certain for %" PRId64 " job%s; %s", untied,
                     gpustat_plural(untied),
                     nodes->is_inside ? "--per-gpu shows the GPUs that are shared"
                                      : "--per-gpu shows every device, and a job's owner can run "
                                        "'slurm-gpustat live -j JOB'");
    return total;
}
