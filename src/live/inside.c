/* A job's own devices, among those that a probe inside it has seen. With device cgroups it sees no
 * others. Without, it sees them all, and the step's environment tells which are meant. */
#include "job_gpus.h"

#include <inttypes.h>

#define SHARED "its GPU is shared, so the readings in --per-gpu are not this job's alone"

/* By the driver's index or by UUID. */
static bool is_named(const struct gpustat_device *device, struct gpustat_span name)
{
    int64_t index = 0;
    if (gpustat_span_number(name, &index))
        return device->index == index;
    return device->uuid && gpustat_span_is(name, device->uuid);
}

static struct gpustat_ids find_named(struct gpustat_pool *pool, const struct gpustat_host *host,
                                     const char *names)
{
    struct gpustat_ids found = {0};
    struct gpustat_span rest = gpustat_span_of(names);

    for (struct gpustat_span name; gpustat_span_next(&rest, ',', &name);)
        for (size_t i = 0; i < host->device_count; i++)
            if (is_named(&host->devices[i], name) && !gpustat_has_device(found, i))
                gpustat_ids_add(pool, &found, i);
    return found;
}

static struct gpustat_ids find_own(struct gpustat_pool *pool, const struct gpustat_host *host,
                                   int64_t held, int64_t on_node)
{
    const struct gpustat_evidence *evidence = host->evidence;
    int64_t seen = (int64_t)host->device_count;

    /* After a GPU is lost, the count may agree by chance. */
    if (seen == held && (!host->trouble || held == on_node)) {
        struct gpustat_ids all = {0};
        for (size_t i = 0; i < host->device_count; i++)
            gpustat_ids_add(pool, &all, i);
        return all;
    }

    /* Flags=no_gpu_env leaves only Slurm's own indices, which count all of the node's GPUs. */
    if (!evidence->visible_devices && seen == on_node)
        return find_named(pool, host, evidence->slurm_indices);
    return find_named(pool, host, evidence->visible_devices);
}

static bool has_slices(const struct gpustat_host *host, struct gpustat_ids own)
{
    for (size_t i = 0; i < own.count; i++)
        if (host->devices[own.at[i]].mig)
            return true;

    struct gpustat_span names = gpustat_span_of(host->evidence->visible_devices);
    return gpustat_span_skip(&names, "MIG-");
}

/* The position that the device has, or gets, among the node's. Jobs with shares may have one in
 * common. */
static size_t add_device(struct gpustat_pool *pool, struct gpustat_host *node,
                         struct gpustat_device device, bool is_share)
{
    for (size_t i = 0; is_share && device.uuid && i < node->device_count; i++)
        if (gpustat_span_is(gpustat_span_of(node->devices[i].uuid), device.uuid))
            return i;

    *GPUSTAT_APPEND(pool, node->devices, node->device_count) = device;
    return node->device_count - 1;
}

static void add_processes(struct gpustat_pool *pool, const struct gpustat_host *host, size_t from,
                          struct gpustat_processes *kept, size_t to)
{
    struct gpustat_processes all = host->evidence->processes;

    for (size_t i = 0; i < all.count; i++) {
        struct gpustat_process process = all.at[i];
        process.device = to;
        if (all.at[i].device == from)
            gpustat_add_process(pool, kept, process);
    }
}

/* Inside a cgroup every job's devices count from 0, so they get Slurm's indices. */
static void add_devices(struct gpustat_pool *pool, const struct gpustat_host *host,
                        struct gpustat_ids own, struct gpustat_host *node,
                        struct gpustat_job_gpus *job_gpus)
{
    struct gpustat_span indices = gpustat_span_of(host->evidence->slurm_indices);
    bool is_whole = (int64_t)own.count == job_gpus->gpus;

    for (size_t i = 0; i < own.count; i++) {
        struct gpustat_device device = gpustat_device_among(host, own, own.at[i]);
        struct gpustat_span index;
        if (is_whole && gpustat_span_next(&indices, ',', &index))
            gpustat_span_number(index, &device.index);

        size_t position = add_device(pool, node, device, job_gpus->is_share);
        if (position == GPUSTAT_UNLISTED_DEVICE)
            return;

        gpustat_ids_add(pool, &job_gpus->devices, position);
        add_processes(pool, host, own.at[i], &node->evidence->processes, position);
    }
}

static struct gpustat_job_gpus take_job_gpus(struct gpustat_pool *pool,
                                             const struct gpustat_host *host, int64_t on_node,
                                             struct gpustat_host *node)
{
    struct gpustat_job_gpus job_gpus = {
        .job = host->evidence->job,
        .gpus = gpustat_max(host->evidence->gpus, 1),
        .is_share = host->evidence->gpus == 0,
        .failure = host->failure,
    };
    if (host->failure)
        return job_gpus;

    struct gpustat_ids own = find_own(pool, host, job_gpus.gpus, on_node);
    int64_t found = (int64_t)own.count;
    if (has_slices(host, own))
        job_gpus.failure = "a slice of a GPU has no readings of its own";
    else if (found == 0 || (found > job_gpus.gpus && !job_gpus.is_share))
        job_gpus.failure = "the step's CUDA_VISIBLE_DEVICES does not tell which GPUs are the job's";
    if (job_gpus.failure)
        return job_gpus;

    add_devices(pool, host, own, node, &job_gpus);
    job_gpus.is_tied = !job_gpus.is_share;
    job_gpus.trouble = job_gpus.is_share ? SHARED : host->trouble;
    if (!job_gpus.trouble && found < job_gpus.gpus)
        job_gpus.trouble = gpustat_print(
            pool, "only %" PRId64 " of its %" PRId64 " GPUs are in sight", found, job_gpus.gpus);
    return job_gpus;
}

/* The node's row has the first of its jobs' problems. */
static void sum_up(struct gpustat_pool *pool, struct gpustat_probed *probed)
{
    struct gpustat_host *node = &probed->host;
    const char *problem = NULL;

    for (size_t i = 0; !problem && i < probed->jobs.count; i++) {
        const struct gpustat_job_gpus *job_gpus = &probed->jobs.at[i];
        problem = job_gpus->failure ? job_gpus->failure : job_gpus->trouble;
        if (problem && probed->jobs.count > 1)
            problem =
                gpustat_print(pool, "job %s: %s", gpustat_job_name(pool, job_gpus->job), problem);
    }

    node->processes = GPUSTAT_NOT_KNOWN;
    if (node->device_count == 0) {
        node->failure = problem;
        return;
    }

    node->trouble = problem;
    for (size_t i = 0; i < node->device_count; i++)
        if (node->devices[i].processes == GPUSTAT_NOT_KNOWN)
            return;
    node->processes = gpustat_count_processes(pool, node->evidence->processes);
}

/* For the probes that ran inside jobs on one node. The result is of a node that has those jobs and
 * their devices, and no others. */
static struct gpustat_probed keep_own_devices(struct gpustat_pool *pool, struct gpustat_hosts hosts,
                                              const struct gpustat_joined_node *joined)
{
    struct gpustat_joined_node *own = gpustat_alloc(pool, 1, sizeof *own);
    struct gpustat_probed probed = {
        .host = {.name = hosts.at->name,
                 .cluster = hosts.at->cluster,
                 .evidence = gpustat_alloc(pool, 1, sizeof(struct gpustat_evidence))},
        .joined = own,
        .jobs = {hosts.count, gpustat_alloc(pool, hosts.count, sizeof(struct gpustat_job_gpus))},
        .unallocated.gpus = GPUSTAT_NOT_KNOWN,
    };

    int64_t unread = 0;
    for (size_t i = 0; i < hosts.count; i++) {
        struct gpustat_job_gpus job_gpus =
            take_job_gpus(pool, &hosts.at[i], joined->total, &probed.host);
        probed.jobs.at[i] = job_gpus;
        probed.host.logged_in |= hosts.at[i].logged_in;
        unread += gpustat_max(0, job_gpus.gpus - (int64_t)job_gpus.devices.count);
    }

    int64_t held = (int64_t)probed.host.device_count + unread;
    *own = (struct gpustat_joined_node){
        .cluster = joined->cluster, .node = joined->node, .total = held, .allocated = held};

    sum_up(pool, &probed);
    gpustat_count_idle(&probed);
    return probed;
}

/* From the hosts' answers to nodes whose devices have owners. */

struct gpustat_probed_nodes gpustat_match_probes(const struct gpustat_join *join,
                                                 const struct gpustat_hosts *hosts)
{
    struct gpustat_probed_nodes nodes = {0};

    for (size_t next = 0; next < hosts->count;) {
        struct gpustat_probed *probed = GPUSTAT_APPEND(join->pool, nodes.at, nodes.count);

        struct gpustat_hosts run = {1, &hosts->at[next++]};
        const struct gpustat_joined_node *joined = gpustat_joined(join, run.at);
        if (!joined || !gpustat_probed_job(run.at)) {
            *probed = gpustat_tie_devices(join->pool, run.at, joined);
            continue;
        }

        for (; next < hosts->count && gpustat_joined(join, &hosts->at[next]) == joined; next++)
            run.count++;
        *probed = keep_own_devices(join->pool, run, joined);
        nodes.is_inside = true;
    }
    return nodes;
}
