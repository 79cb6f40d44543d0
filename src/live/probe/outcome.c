/* Judges a host's answer: how much of it can be trusted, and why anything is missing. */
#include "connection.h"
#include "live/live.h"
#include "util/map.h"
#include "vendor.h"

#include <inttypes.h>
#include <math.h>

/* Drivers give all ones, in 16 or 32 bits, for a sensor that they cannot read. */
#define MOST_PERCENT 100
#define MOST_WATTS 4000

struct gpustat_samples {
    size_t count;
    struct gpustat_sample *at;
};

static void drop_odd_readings(struct gpustat_device *device)
{
    if (device->util_pct > MOST_PERCENT)
        device->util_pct = NAN;
    if (device->power_w > MOST_WATTS)
        device->power_w = NAN;

    if (device->mem_total_mib == 0)
        device->mem_total_mib = device->mem_used_mib = NAN;
    if (device->mem_used_mib > device->mem_total_mib)
        device->mem_used_mib = NAN;
}

static void count_processes(struct gpustat_sample *sample)
{
    /* A process on an unlisted device, as MIG causes, may be on any GPU that seems to have none. */
    bool is_in_doubt = !sample->has_processes;
    if (!sample->has_processes)
        sample->processes.count = 0;

    for (size_t i = 0; i < sample->processes.count; i++) {
        size_t position = sample->processes.at[i].device;
        if (position == GPUSTAT_UNLISTED_DEVICE)
            is_in_doubt = true;
        else if (sample->devices[position].processes != GPUSTAT_NOT_KNOWN)
            sample->devices[position].processes++;
    }

    for (size_t i = 0; is_in_doubt && i < sample->device_count; i++)
        if (sample->devices[i].processes == 0)
            sample->devices[i].processes = GPUSTAT_NOT_KNOWN;
}

static bool has_same_devices(const struct gpustat_sample *a, const struct gpustat_sample *b)
{
    if (a->device_count != b->device_count)
        return false;

    for (size_t i = 0; i < a->device_count; i++)
        if (a->devices[i].index != b->devices[i].index)
            return false;
    return true;
}

/* Makes its odd readings unknown, and counts each device's processes. A sample of other devices
 * than the first's is left out. */
static void add_sample(struct gpustat_pool *pool, struct gpustat_samples *samples,
                       struct gpustat_sample sample)
{
    if (samples->count && !has_same_devices(samples->at, &sample))
        return;

    for (size_t i = 0; i < sample.device_count; i++)
        drop_odd_readings(&sample.devices[i]);
    count_processes(&sample);

    *GPUSTAT_APPEND(pool, samples->at, samples->count) = sample;
}

/* Only every sample together can show that there were none. */
static int64_t most_processes(int64_t a, int64_t b)
{
    int64_t most = gpustat_max(a, b);
    return most > 0 ? most : gpustat_min(a, b);
}

static struct gpustat_device merge_device(const struct gpustat_samples *samples, size_t position)
{
    struct gpustat_device merged = samples->at->devices[position];
    struct gpustat_means means = {0};

    for (size_t i = 0; i < samples->count; i++) {
        const struct gpustat_device *device = &samples->at[i].devices[position];
        gpustat_add_readings(&means, device);
        merged.processes = most_processes(merged.processes, device->processes);
        merged.card = gpustat_max(merged.card, device->card);
    }

    merged.power_w = gpustat_mean_value(means.power_w);
    merged.util_pct = gpustat_mean_value(means.util_pct);
    merged.mem_used_mib = gpustat_mean_value(means.mem_used_mib);
    merged.mem_total_mib = gpustat_mean_value(means.mem_total_mib);
    return merged;
}

static void add_new_processes(struct gpustat_pool *pool, struct gpustat_processes processes,
                              struct gpustat_map *seen, struct gpustat_processes *all)
{
    for (size_t i = 0; i < processes.count; i++) {
        const struct gpustat_process *process = &processes.at[i];
        const int64_t place[] = {process->pid, (int64_t)process->device};
        struct gpustat_span key = {(const char *)place, sizeof place};
        if (gpustat_map_get(seen, key))
            continue;

        gpustat_map_put(pool, seen, key, process);
        gpustat_add_process(pool, all, *process);
    }
}

/* Fills a host that has `evidence` from at least one sample: the means of the readings, the most
 * processes at one time, and every process that was seen. */
static void merge_samples(struct gpustat_pool *pool, const struct gpustat_samples *samples,
                          struct gpustat_host *host)
{
    host->device_count = samples->at->device_count;
    host->devices = samples->at->devices;
    for (size_t i = 0; i < host->device_count; i++)
        host->devices[i] = merge_device(samples, i);

    struct gpustat_map seen = {0};
    host->processes = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct gpustat_sample *sample = &samples->at[i];
        int64_t count = GPUSTAT_NOT_KNOWN;
        if (sample->has_processes)
            count = gpustat_count_processes(pool, sample->processes);

        host->processes = most_processes(host->processes, count);
        add_new_processes(pool, sample->processes, &seen, &host->evidence->processes);

        /* The first trouble stands, since it is likely to be the cause of any other. */
        if (!host->trouble)
            host->trouble = sample->trouble;
    }
}

#define HUNG "timed out: the GPU driver does not answer"
#define CUT_OFF "unreachable: the connection ended early"

static bool is_whole(const struct gpustat_output *output)
{
    return output->has_ended && output->status != GPUSTAT_EXIT_HUNG;
}

/* Why an output is not whole. */
static const char *explain_gap(const struct gpustat_output *output, const char *failure)
{
    if (failure)
        return failure;
    return output->has_ended ? HUNG : CUT_OFF;
}

static struct gpustat_sample read_sample(struct gpustat_pool *pool,
                                         const struct gpustat_answer *answer, const char *failure)
{
    /* A list of GPUs that is cut short would pass for a smaller host. */
    if (!is_whole(&answer->gpus))
        return (struct gpustat_sample){.failure = explain_gap(&answer->gpus, failure)};

    struct gpustat_sample sample = answer->vendor->read(pool, answer);
    const char *cause = NULL;
    if (!is_whole(&answer->processes)) {
        sample.has_processes = false;
        cause = explain_gap(&answer->processes, failure);
    }

    if (!sample.has_processes && !sample.trouble)
        sample.trouble =
            gpustat_quote_complaint(pool, "no list of processes", gpustat_span_of(cause));
    return sample;
}

/* Takes those of the first vendor that lists a device. Returns the first failure, or NULL. */
static const char *read_samples(struct gpustat_pool *pool,
                                const struct gpustat_probe_output *output, const char *failure,
                                struct gpustat_samples *samples)
{
    const struct gpustat_vendor *chosen = NULL;
    const char *first_failure = NULL;

    for (size_t i = 0; i < output->answer_count; i++) {
        const struct gpustat_answer *answer = &output->answers[i];
        if (chosen && answer->vendor != chosen)
            continue;

        struct gpustat_sample sample = read_sample(pool, answer, failure);
        if (sample.device_count == 0) {
            first_failure = first_failure ? first_failure : sample.failure;
            continue;
        }

        if (!chosen)
            first_failure = NULL;
        chosen = answer->vendor;
        add_sample(pool, samples, sample);
    }
    return first_failure;
}

/* An earlier try may have left its results. */
static void clear_host(struct gpustat_pool *pool, struct gpustat_host *host)
{
    host->failure = host->trouble = NULL;
    host->processes = GPUSTAT_NOT_KNOWN;
    host->device_count = 0;
    host->devices = NULL;

    if (!host->evidence)
        host->evidence = gpustat_alloc(pool, 1, sizeof *host->evidence);

    struct gpustat_evidence old = *host->evidence;
    *host->evidence = (struct gpustat_evidence){
        .job = old.job, .gpus = old.gpus, .cluster_nodes = old.cluster_nodes};
}

void gpustat_read_outcome(struct gpustat_pool *pool, struct gpustat_span out, const char *failure,
                          struct gpustat_host *host)
{
    clear_host(pool, host);

    struct gpustat_probe_output output = gpustat_read_probe_output(pool, out, host->evidence);
    struct gpustat_samples samples = {0};
    const char *cause = read_samples(pool, &output, failure, &samples);
    if (failure)
        cause = failure;

    host->logged_in = output.has_begun;
    if (samples.count == 0) {
        host->failure = cause || !host->logged_in ? cause : "no nvidia-smi, and no AMD GPU";
        return;
    }

    merge_samples(pool, &samples, host);
    for (size_t i = 0; i < host->evidence->processes.count; i++)
        gpustat_find_owner(&output, &host->evidence->processes.at[i]);

    if (!host->trouble && (int64_t)samples.count < output.samples)
        host->trouble = gpustat_quote_complaint(
            pool,
            gpustat_print(pool, "only %zu of %" PRId64 " samples", samples.count, output.samples),
            gpustat_span_of(cause));
}
