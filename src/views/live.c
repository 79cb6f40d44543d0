/* live: what the GPUs are doing now. */
#include "live.h"

#include "util/text.h"

#define BIT(column) ((uint64_t)1 << (column))

static bool may_be_chosen(const struct gpustat_probed *probed, size_t position,
                          const struct gpustat_wanted_jobs *wanted)
{
    for (size_t i = 0; i < probed->jobs.count; i++) {
        const struct gpustat_job_gpus *job_gpus = &probed->jobs.at[i];
        if (gpustat_wants_job(wanted, job_gpus->job) &&
            gpustat_may_hold(probed, job_gpus, position))
            return true;
    }
    return false;
}

/* With a `wanted`, only the devices that may be those jobs' have a row. Returns the rows' sum. */
static struct gpustat_activity add_devices(struct gpustat_report *report,
                                           const struct gpustat_probed *probed,
                                           const struct gpustat_activity *of_host,
                                           const struct gpustat_wanted_jobs *wanted)
{
    struct gpustat_activity sum = gpustat_no_activity();

    for (size_t i = 0; i < probed->host.device_count; i++) {
        if (wanted && !may_be_chosen(probed, i, wanted))
            continue;

        struct gpustat_activity one = gpustat_device_activity(report->pool, probed, i, of_host);
        struct gpustat_cell *row = gpustat_add_live_row(report, &report->rows, &one);

        const struct gpustat_device *device = &probed->host.devices[i];
        row[LIVE_NODE] = gpustat_text(probed->host.name);
        row[LIVE_GPU] = gpustat_integer(device->index);
        row[LIVE_NAME] = gpustat_text(device->name);
        row[LIVE_UUID] = gpustat_text(device->uuid);
        gpustat_add_activity(&sum, &one);
    }
    return sum;
}

/* Returns their sum. */
static struct gpustat_activity add_nodes(struct gpustat_report *report,
                                         const struct gpustat_probed_nodes *nodes,
                                         const struct gpustat_query *query,
                                         const struct gpustat_wanted_jobs *wanted)
{
    struct gpustat_activity total = gpustat_no_activity();
    bool narrows =
        query->by == GPUSTAT_BY_JOB && !nodes->is_inside && !gpustat_wants_all_jobs(wanted);

    for (size_t i = 0; i < nodes->count; i++) {
        const struct gpustat_probed *probed = &nodes->at[i];
        struct gpustat_activity activity =
            gpustat_host_activity(report->pool, probed, &report->warnings);

        if (activity.failure || !query->per_gpu) {
            struct gpustat_cell *row = gpustat_add_live_row(report, &report->rows, &activity);
            row[LIVE_NODE] = gpustat_text(probed->host.name);
        } else if (narrows) {
            activity = add_devices(report, probed, &activity, wanted);
        } else {
            add_devices(report, probed, &activity, NULL);
        }

        if (!activity.failure)
            gpustat_add_activity(&total, &activity);
    }
    return total;
}

static size_t count_answers(const struct gpustat_probed_nodes *nodes)
{
    size_t answers = 0;
    for (size_t i = 0; i < nodes->count; i++)
        if (!nodes->at[i].host.failure)
            answers++;
    return answers;
}

static void add_total(struct gpustat_report *report, const struct gpustat_probed_nodes *nodes,
                      struct gpustat_activity total)
{
    total.cluster = report->clusters.count == 1 ? report->clusters.items[0] : NULL;
    gpustat_add_live_row(report, &report->totals, &total);

    gpustat_note(report, "%zu of %zu host%s answered; WATTS, UTIL%% and MEM are means per GPU%s",
                 count_answers(nodes), nodes->count, gpustat_plural((int64_t)nodes->count),
                 nodes->is_inside ? " of yours" : "");
    if (total.idle_allocated > 0)
        gpustat_note(report,
                     "IDLE: GPUs that are allocated, run no process and are at 0%% utilisation");
    if (total.unallocated_busy > 0)
        gpustat_note(report, "STRAY: GPUs in use with no allocation; --by job says by whom");
}

/* Inside your own jobs, every GPU is allocated and is yours. */
static uint64_t spare_columns(const struct gpustat_query *query, bool is_inside)
{
    uint64_t spare = query->per_gpu ? BIT(LIVE_GPUS) : 0;
    if (is_inside)
        return spare | BIT(LIVE_ALLOCATED) | BIT(LIVE_USERS) | BIT(LIVE_IDLE_JOBS);
    return query->per_gpu ? spare : BIT(LIVE_JOBS);
}

/* How far a host got that gave no readings. */
enum progress {
    NOT_TRIED,
    NOT_REACHED,
    LOGGED_IN,
};

static enum progress progress_of(const struct gpustat_host *host)
{
    struct gpustat_span failure = gpustat_span_of(host->failure);

    if (host->logged_in)
        return LOGGED_IN;
    return gpustat_span_skip(&failure, GPUSTAT_NOT_TRIED) ? NOT_TRIED : NOT_REACHED;
}

/* The advice is about the furthest that any host got. */
static void warn_of_silence(struct gpustat_report *report, const struct gpustat_probed_nodes *nodes)
{
    static const char *const over_ssh[] = {
        [NOT_TRIED] = "'slurm-gpustat nodes' shows their state",
        [NOT_REACHED] = "check that ssh reaches them without a prompt",
        [LOGGED_IN] = "the login works, so run nvidia-smi or amd-smi there to see what is wrong",
    };
    static const char *const inside[] = {
        [NOT_TRIED] = "'slurm-gpustat jobs --me' shows your jobs' state",
        [NOT_REACHED] = "if you may log in to the nodes, add --ssh",
        [LOGGED_IN] = "to see for yourself: srun --overlap --jobid JOB nvidia-smi, or amd-smi",
    };

    const struct gpustat_host *furthest = &nodes->at[0].host;
    for (size_t i = 1; i < nodes->count; i++)
        if (progress_of(&nodes->at[i].host) > progress_of(furthest))
            furthest = &nodes->at[i].host;

    gpustat_warn(report->pool, &report->warnings, "no host answered (%s: %s); %s", furthest->name,
                 furthest->failure, (nodes->is_inside ? inside : over_ssh)[progress_of(furthest)]);
}

static const char *order_of(unsigned mode)
{
    if (mode == GPUSTAT_MODE_JOB)
        return "cluster,job";
    return mode == GPUSTAT_MODE_PER_GPU ? "node,cluster,gpu" : "node,cluster";
}

static int fill_report(const struct gpustat_state *state, const struct gpustat_query *query,
                       const struct gpustat_hosts *hosts, struct gpustat_report *report,
                       struct gpustat_probed_nodes *nodes, struct gpustat_error *error)
{
    /* The readings are of the present, wherever the jobs came from. */
    gpustat_name_report(&gpustat_live_view, query, report);
    report->from_snapshot = false;

    struct gpustat_join join;
    if (gpustat_join_state(report->pool, state, query, &join, error) < 0)
        return -1;

    struct gpustat_wanted_jobs wanted = gpustat_wanted_jobs_of(report->pool, query);
    *nodes = gpustat_match_probes(&join, hosts);
    if (nodes->count == 0)
        return 0;

    if (report->mode == GPUSTAT_MODE_JOB)
        add_total(report, nodes, gpustat_add_live_jobs(report, nodes, &wanted));
    else
        add_total(report, nodes, add_nodes(report, nodes, query, &wanted));

    report->spare_columns = report->spare_in_page = spare_columns(query, nodes->is_inside);
    return gpustat_sort(report, order_of(report->mode), error);
}

static int check_settings(const struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_query *query = &plan->query;
    const struct gpustat_value *hostfile = &plan->settings.hostfile;
    bool filters_nodes =
        query->partitions.count || query->types.count || query->nodes.count || query->constraint;
    bool filters_jobs = query->users.count || query->accounts.count || query->jobs.count;

    if (hostfile->is_set && (filters_nodes || filters_jobs))
        return gpustat_misuse(error, "--hostfile names the hosts already; leave the filters out");
    if (plan->settings.iterate.is_set && gpustat_span_is(gpustat_span_of(hostfile->text), "-"))
        return gpustat_misuse(error, "-i reads the hostfile each time, so it cannot be stdin");
    return gpustat_check_job_ids(&query->jobs, error);
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &plan->settings;
    struct gpustat_query *query = &plan->query;

    /* The site's SSH= only says how to reach the nodes, not when. */
    bool wants_ssh = settings->over_ssh.is_set || settings->ssh.set_by == GPUSTAT_SET_BY_CALLER;
    bool is_about_own = query->jobs.count || query->only_me;
    if (is_about_own && !wants_ssh && !settings->from.is_set)
        plan->needs |= GPUSTAT_NEEDS_INSIDE;

    /* The cache may lack a job that has just started, whose GPUs would then seem unallocated. */
    plan->needs |= GPUSTAT_NEEDS_FRESH;
    if (!settings->from.is_set && (query->jobs.count || (plan->needs & GPUSTAT_NEEDS_INSIDE)))
        query->all = true;
    return check_settings(plan, error);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    if (inputs->settings->from.is_set)
        gpustat_note(report, "Jobs are as of %s",
                     gpustat_time_text(report->pool, inputs->state->time, GPUSTAT_LOCAL));

    struct gpustat_probed_nodes nodes = {0};
    if (fill_report(inputs->state, inputs->query, inputs->hosts, report, &nodes, error) < 0)
        return -1;

    if (nodes.count && count_answers(&nodes) == 0) {
        warn_of_silence(report, &nodes);
        report->status = GPUSTAT_FAILURE;
    }
    return 0;
}

const struct gpustat_view_entry gpustat_live_entry = {
    .view = &gpustat_live_view,
    .help = "what the GPUs do now: yours with --me or -j JOB, all over ssh",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS
        GPUSTAT_NODE_FILTERS GPUSTAT_JOB_FILTERS
    "jobs,by,hostfile,per-gpu,samples,ssh,over-ssh,fanout,host-timeout,iterate",
    .by = "node,job",
    .needs = GPUSTAT_NEEDS_PROBES,
    .refine = refine,
    .build = build,
};
