/* Judges a host's answer: how much of it can be trusted, and why anything is missing. */
#include "connection.h"
#include "vendor.h"

#include <inttypes.h>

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
        gpustat_add_sample(pool, samples, sample);
    }
    return first_failure;
}

/* An earlier try may have left its results. False when memory runs out. */
static bool clear_host(struct gpustat_pool *pool, struct gpustat_host *host)
{
    host->failure = host->trouble = NULL;
    host->processes = GPUSTAT_NOT_KNOWN;
    host->device_count = 0;
    host->devices = NULL;

    if (!host->evidence)
        host->evidence = gpustat_alloc(pool, 1, sizeof *host->evidence);
    if (!host->evidence)
        return false;

    struct gpustat_evidence old = *host->evidence;
    *host->evidence = (struct gpustat_evidence){
        .job = old.job, .gpus = old.gpus, .cluster_nodes = old.cluster_nodes};
    return true;
}

void gpustat_read_outcome(struct gpustat_pool *pool, struct gpustat_span out, const char *failure,
                          struct gpustat_host *host)
{
    if (!clear_host(pool, host)) {
        host->failure = "out of memory";
        return;
    }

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

    gpustat_merge_samples(pool, &samples, host);
    for (size_t i = 0; i < host->evidence->processes.count; i++)
        gpustat_find_owner(&output, &host->evidence->processes.at[i]);

    if (!host->trouble && (int64_t)samples.count < output.samples)
        host->trouble = gpustat_quote_complaint(
            pool,
            gpustat_print(pool, "only %zu of %" PRId64 " samples", samples.count, output.samples),
            gpustat_span_of(cause));
}
