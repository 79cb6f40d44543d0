#include "sampling.h"

#include <math.h>

#define NOT_RUNNING (GPUSTAT_JOB_SUSPENDED | GPUSTAT_JOB_CONFIGURING)

/* A resize ends a job's record in slurmdbd, and begins another. */
static int64_t start_of(const struct gpustat_job *job)
{
    return gpustat_max(job->start_time, job->resize_time);
}

static struct gpustat_run_sums *sums_of(const struct gpustat_sums *sums,
                                        const struct gpustat_job *job)
{
    return gpustat_sums_of_record(sums, job->id, start_of(job), start_of(job));
}

/* Returns whether the job runs. */
static bool open_sums(struct gpustat_pool *pool, struct gpustat_sums *sums, const char *node,
                      const struct gpustat_job_gpus *job_gpus)
{
    /* A shared GPU's readings are nobody's own, and a job's start moves until it is configured. */
    const struct gpustat_job *job = job_gpus->job;
    if (job_gpus->is_share || (job->flags & GPUSTAT_JOB_CONFIGURING))
        return false;

    struct gpustat_run_sums *run = sums_of(sums, job);
    if (!run)
        run =
            gpustat_add_run_sums(pool, sums,
                                 (struct gpustat_run_sums){
                                     .id = job->id, .start = start_of(job), .seen = start_of(job)});
    if (!gpustat_sums_on(run, node))
        *GPUSTAT_APPEND(pool, run->nodes, run->node_count) =
            (struct gpustat_node_sums){.name = node, .gpus = job_gpus->gpus};

    run->uid = job->uid;
    run->round.was_running = !(job->flags & NOT_RUNNING);
    return run->round.was_running;
}

struct gpustat_hosts gpustat_begin_round(struct gpustat_pool *pool, struct gpustat_sums *sums,
                                         const struct gpustat_join *join,
                                         const struct gpustat_hosts *hosts)
{
    struct gpustat_hosts kept = {0};

    for (size_t h = 0; h < hosts->count; h++) {
        struct gpustat_node_jobs jobs =
            gpustat_jobs_on(join->pool, gpustat_joined(join, &hosts->at[h]));
        struct gpustat_host host = hosts->at[h];
        host.name = gpustat_copy_of(pool, host.name);
        host.failure = gpustat_copy_if_any(pool, host.failure);
        host.cluster = NULL;

        bool has_run = false;
        for (size_t i = 0; i < jobs.count; i++)
            has_run |= open_sums(pool, sums, host.name, &jobs.at[i]);
        if (has_run)
            *GPUSTAT_APPEND(pool, kept.at, kept.count) = host;
    }
    return kept;
}

/* Which devices are a run's. `live` can tell that while its processes are on them. A run that has
 * none for now keeps those that it had, and the rest matter only if one of them may be at work. */

struct claim {
    const struct gpustat_job_gpus *job_gpus;
    struct gpustat_run_sums *run;   /* NULL if it gets no sample */
    struct gpustat_node_sums *sums; /* likewise */
    struct gpustat_ids devices;     /* its own for certain */
};

/* Whether each GPU that Slurm counts is a device in sight, and is one job's at most. */
static bool is_plain_node(const struct gpustat_probed *probed)
{
    int64_t held = 0;
    for (size_t i = 0; i < probed->jobs.count; i++)
        held += probed->jobs.at[i].is_share ? 0 : probed->jobs.at[i].gpus;

    return !gpustat_counts_differ(probed) && held <= probed->joined->total &&
           (int64_t)probed->host.device_count >= probed->joined->total;
}

/* NULL if it has not had the device. */
static struct gpustat_gpu_sums *sums_of_device(const struct gpustat_node_sums *sums,
                                               const struct gpustat_device *device)
{
    for (int64_t i = 0; sums->each && i < sums->gpus; i++)
        if (sums->each[i].index == device->index)
            return &sums->each[i];
    return NULL;
}

static void claim_earlier_devices(struct gpustat_pool *pool, const struct gpustat_probed *probed,
                                  struct claim *claim)
{
    const struct gpustat_host *host = &probed->host;

    for (size_t i = 0; i < host->device_count; i++) {
        const struct gpustat_gpu_sums *gpu = sums_of_device(claim->sums, &host->devices[i]);
        if (gpu && gpu->is_certain && (int64_t)claim->devices.count < claim->sums->gpus &&
            !gpustat_is_owned(probed, i) &&
            !gpustat_presence_on(host, i, claim->job_gpus->job).other)
            gpustat_ids_add(pool, &claim->devices, i);
    }
}

static bool is_claimed(const struct gpustat_probed *probed, const struct claim *claims,
                       size_t position)
{
    for (size_t i = 0; i < probed->jobs.count; i++)
        if (gpustat_has_device(claims[i].devices, position))
            return true;
    return false;
}

static struct gpustat_ids copy_ids(struct gpustat_pool *pool, struct gpustat_ids ids)
{
    struct gpustat_ids copy = {0};
    for (size_t i = 0; i < ids.count; i++)
        gpustat_ids_add(pool, &copy, ids.at[i]);
    return copy;
}

/* None unless they are all idle. */
static struct gpustat_ids find_unclaimed(struct gpustat_pool *pool,
                                         const struct gpustat_probed *probed,
                                         const struct claim *claims)
{
    struct gpustat_ids unclaimed = {0};

    for (size_t i = 0; i < probed->host.device_count; i++) {
        if (is_claimed(probed, claims, i))
            continue;
        if (gpustat_use_of(&probed->host.devices[i]) != GPUSTAT_IDLE)
            return (struct gpustat_ids){0};
        gpustat_ids_add(pool, &unclaimed, i);
    }
    return unclaimed;
}

/* Whether the devices' readings are whole, and all that the job does here, and its own alone. */
static bool are_clear(const struct gpustat_host *host, struct gpustat_ids devices,
                      const struct gpustat_job *job)
{
    for (size_t i = 0; i < host->device_count; i++) {
        const struct gpustat_device *device = &host->devices[i];
        struct gpustat_presence presence = gpustat_presence_on(host, i, job);
        bool lacks_reading =
            isnan(device->util_pct) || isnan(device->mem_used_mib) || isnan(device->mem_total_mib);

        if (gpustat_has_device(devices, i) ? presence.other || lacks_reading : presence.own)
            return false;
    }
    return true;
}

/* Adding a reading. */

/* A device that is new to the run takes over the sums of one that is no longer among them. */
static struct gpustat_gpu_sums *find_spare(const struct gpustat_node_sums *sums,
                                           const struct gpustat_host *host,
                                           struct gpustat_ids devices)
{
    struct gpustat_gpu_sums *gpu = sums->each;

    for (; gpu < &sums->each[sums->gpus - 1]; gpu++) {
        bool is_taken = false;
        for (size_t i = 0; i < devices.count; i++)
            is_taken |= host->devices[devices.at[i]].index == gpu->index;
        if (!is_taken)
            break;
    }
    return gpu;
}

static void add_sample(struct gpustat_pool *pool, const struct gpustat_host *host,
                       const struct claim *claim, struct gpustat_ids devices)
{
    struct gpustat_node_sums *sums = claim->sums;
    if (!sums->each) {
        sums->each = gpustat_alloc(pool, devices.count, sizeof *sums->each);
        for (size_t i = 0; i < devices.count; i++)
            sums->each[i].index = host->devices[devices.at[i]].index;
    }

    for (size_t i = 0; i < devices.count; i++) {
        const struct gpustat_device *device = &host->devices[devices.at[i]];
        struct gpustat_gpu_sums *gpu = sums_of_device(sums, device);
        if (!gpu)
            gpu = find_spare(sums, host, devices);

        gpu->index = device->index;
        gpu->is_certain = i < claim->devices.count;
        gpu->util_sum += (int64_t)ceil(device->util_pct);
        gpu->peak_mib = gpustat_max(gpu->peak_mib, llround(device->mem_used_mib));
        gpu->card_mib = (int64_t)ceil(device->mem_total_mib);

        sums->last_util_sum += (int64_t)ceil(device->util_pct);
        sums->last_idle += gpustat_use_of(device) == GPUSTAT_IDLE;
        claim->run->round.is_busy |= gpustat_use_of(device) == GPUSTAT_BUSY;
    }

    sums->samples++;
    sums->was_read = true;
}

static struct claim make_claim(struct gpustat_pool *pool, const struct gpustat_sums *sums,
                               const struct gpustat_probed *probed, size_t position)
{
    const struct gpustat_job_gpus *job_gpus = &probed->jobs.at[position];
    struct claim claim = {.job_gpus = job_gpus, .devices = copy_ids(pool, job_gpus->devices)};

    claim.run = sums_of(sums, job_gpus->job);
    if (claim.run && claim.run->round.was_running)
        claim.sums = gpustat_sums_on(claim.run, probed->host.name);
    return claim;
}

static void add_node(struct gpustat_pool *pool, const struct gpustat_sums *sums,
                     const struct gpustat_probed *probed)
{
    struct claim *claims = gpustat_alloc(pool, probed->jobs.count, sizeof *claims);
    for (size_t i = 0; i < probed->jobs.count; i++)
        claims[i] = make_claim(pool, sums, probed, i);

    struct gpustat_ids idle = {0};
    if (is_plain_node(probed)) {
        for (size_t i = 0; i < probed->jobs.count; i++)
            if (claims[i].sums)
                claim_earlier_devices(pool, probed, &claims[i]);
        idle = find_unclaimed(pool, probed, claims);
    }

    for (const struct claim *claim = claims; claim < &claims[probed->jobs.count]; claim++) {
        if (!claim->sums)
            continue;

        struct gpustat_ids devices = copy_ids(pool, claim->devices);
        for (size_t i = 0; i < idle.count && (int64_t)devices.count < claim->sums->gpus; i++)
            gpustat_ids_add(pool, &devices, idle.at[i]);

        if ((int64_t)devices.count == claim->sums->gpus &&
            are_clear(&probed->host, devices, claim->job_gpus->job))
            add_sample(pool, &probed->host, claim, devices);
        else
            claim->sums->unclear++;
    }
}

/* What a round means for a run as a whole. */

static void find_job(const struct gpustat_join *join, struct gpustat_run_sums *run)
{
    for (size_t n = 0; n < run->node_count; n++) {
        struct gpustat_node_sums *sums = &run->nodes[n];
        const struct gpustat_joined_node *joined =
            gpustat_joined(join, &(struct gpustat_host){.name = sums->name});
        sums->was_read = sums->last_util_sum = sums->last_idle = 0;

        for (const struct gpustat_gres_alloc *held = joined ? joined->gres_allocs : NULL; held;
             held = held->next_on_node) {
            if (held->job->id != run->id || start_of(held->job) != run->start)
                continue;
            run->round.job = held->job;
            gpustat_list_add_once(join->pool, &run->round.types, held->node_gres->type->name);
        }
    }

    if (!run->round.job || (run->round.job->flags & NOT_RUNNING))
        run->round.was_running = false;
}

static enum gpustat_run_state state_of(const struct gpustat_run_sums *run)
{
    if (!run->round.job)
        return GPUSTAT_RUN_GONE;
    if (run->round.is_busy)
        return GPUSTAT_RUN_BUSY;

    for (size_t n = 0; n < run->node_count; n++)
        if (run->nodes[n].last_idle < run->nodes[n].gpus)
            return GPUSTAT_RUN_UNKNOWN;
    return GPUSTAT_RUN_IDLE;
}

static void advance(struct gpustat_run_sums *run, int64_t now)
{
    enum gpustat_run_state state = state_of(run);
    int64_t step = now - run->seen;
    bool is_unbroken = step >= 0 && step <= GPUSTAT_GAP_SECONDS;

    bool stays_idle = state == GPUSTAT_RUN_IDLE && run->state == GPUSTAT_RUN_IDLE && is_unbroken;
    run->idle_s = stays_idle ? run->idle_s + step : 0;
    run->state = state;
    if (state == GPUSTAT_RUN_BUSY)
        run->notified = false;
    if (state == GPUSTAT_RUN_GONE)
        return;

    run->rounds += run->round.was_running;
    run->gap_s += step > GPUSTAT_GAP_SECONDS ? step : 0;
    run->seen = now;
}

void gpustat_end_round(struct gpustat_sums *sums, const struct gpustat_join *join,
                       const struct gpustat_hosts *hosts, int64_t now)
{
    sums->time = now;
    sums->hosts = (int64_t)hosts->count;
    sums->silent_hosts = 0;
    for (size_t i = 0; i < sums->count; i++)
        find_job(join, sums->runs[i]);

    struct gpustat_probed_nodes nodes = gpustat_match_probes(join, hosts);
    for (size_t i = 0; i < nodes.count; i++) {
        if (nodes.at[i].host.failure)
            sums->silent_hosts++;
        else if (nodes.at[i].joined)
            add_node(join->pool, sums, &nodes.at[i]);
    }

    for (size_t i = 0; i < sums->count; i++)
        advance(sums->runs[i], now);
}
