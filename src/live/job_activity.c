/* What each job's GPUs are doing, over all its nodes. */
#include "activity.h"

static int64_t processes_on(struct gpustat_pool *pool, const struct gpustat_host *host,
                            struct gpustat_ids devices)
{
    for (size_t i = 0; i < devices.count; i++)
        if (host->devices[devices.at[i]].processes == GPUSTAT_NOT_KNOWN)
            return GPUSTAT_NOT_KNOWN;

    struct gpustat_processes all = host->evidence->processes;
    struct gpustat_processes own = {0};
    for (size_t i = 0; i < all.count; i++)
        if (gpustat_has_device(devices, all.at[i].device))
            gpustat_add_process(pool, &own, all.at[i]);
    return gpustat_count_processes(pool, own);
}

static struct gpustat_activity
activity_on(struct gpustat_pool *pool, const struct gpustat_host *host, struct gpustat_ids devices)
{
    struct gpustat_activity activity = gpustat_no_activity();
    activity.processes = processes_on(pool, host, devices);

    for (size_t i = 0; i < devices.count; i++) {
        struct gpustat_device device = gpustat_device_among(host, devices, devices.at[i]);
        gpustat_add_readings(&activity.means, &device);
    }
    return activity;
}

static void add_job_gpus(struct gpustat_pool *pool, const struct gpustat_probed *probed,
                         const struct gpustat_job_gpus *job_gpus, struct gpustat_job_activity *sum)
{
    struct gpustat_activity part = gpustat_no_activity();
    if (job_gpus->is_tied)
        part = activity_on(pool, &probed->host, job_gpus->devices);
    part.gpus = job_gpus->gpus;
    part.idle_allocated = job_gpus->idle;

    gpustat_add_activity(&sum->activity, &part);
    gpustat_list_add(pool, &sum->nodes, probed->host.name);
    if (!job_gpus->failure)
        sum->nodes_read++;

    /* What costs the job its figures comes before any other problem. */
    bool is_first_untied = !job_gpus->failure && !job_gpus->is_tied && !sum->is_untied;
    if (is_first_untied)
        sum->is_untied = true;
    if (is_first_untied || !sum->problem) {
        sum->problem = job_gpus->failure ? job_gpus->failure : job_gpus->trouble;
        sum->problem_node = probed->host.name;
    }
}

static void conclude(struct gpustat_pool *pool, struct gpustat_job_activity *sum)
{
    struct gpustat_activity *activity = &sum->activity;

    /* The GPUs that can be tied are the busy ones, so a mean over them alone would flatter. */
    if (sum->is_untied) {
        activity->means = (struct gpustat_means){0};
        activity->processes = GPUSTAT_NOT_KNOWN;
    }
    if (activity->idle_allocated == 0 && (sum->is_untied || sum->nodes_read < sum->nodes.count))
        activity->idle_allocated = GPUSTAT_NOT_KNOWN;

    const char *problem = sum->problem;
    if (problem && sum->nodes.count > 1)
        problem = gpustat_print(pool, "%s: %s", sum->problem_node, problem);

    if (sum->nodes_read == 0)
        activity->failure = problem;
    else if (sum->nodes_read < sum->nodes.count && !sum->is_untied)
        activity->trouble = gpustat_print(pool, "%zu of its %zu nodes answered; %s",
                                          sum->nodes_read, sum->nodes.count, problem);
    else
        activity->trouble = problem;
}

static struct gpustat_job_activity *sum_for(struct gpustat_pool *pool, struct gpustat_groups *jobs,
                                            const char *cluster, const struct gpustat_job *job)
{
    const char *key[3] = {cluster, gpustat_job_name(pool, job)};
    bool added = false;

    struct gpustat_job_activity *sum = gpustat_group(pool, jobs, sizeof *sum, key, &added);
    if (added) {
        *sum = (struct gpustat_job_activity){.job = job, .activity = gpustat_no_activity()};
        sum->activity.cluster = cluster;
    }
    return sum;
}

struct gpustat_groups gpustat_job_activities(struct gpustat_pool *pool,
                                             const struct gpustat_probed_nodes *nodes,
                                             const struct gpustat_wanted_jobs *wanted)
{
    struct gpustat_groups jobs = {0};

    for (size_t n = 0; n < nodes->count; n++) {
        const struct gpustat_probed *probed = &nodes->at[n];

        for (size_t i = 0; i < probed->jobs.count; i++) {
            const struct gpustat_job_gpus *job_gpus = &probed->jobs.at[i];
            if (!gpustat_wants_job(wanted, job_gpus->job))
                continue;

            add_job_gpus(pool, probed, job_gpus,
                         sum_for(pool, &jobs, probed->joined->cluster, job_gpus->job));
        }
    }

    for (size_t i = 0; i < jobs.count; i++)
        conclude(pool, jobs.items[i]);
    return jobs;
}

struct gpustat_activity gpustat_unallocated_activity(struct gpustat_pool *pool,
                                                     const struct gpustat_probed *probed)
{
    const struct gpustat_unallocated *unallocated = &probed->unallocated;
    struct gpustat_activity activity = gpustat_no_activity();

    if (unallocated->gpus == (int64_t)unallocated->devices.count)
        activity = activity_on(pool, &probed->host, unallocated->devices);
    activity.gpus = unallocated->gpus;
    activity.cluster = probed->joined->cluster;
    return activity;
}
