#include "live/job_gpus.h"
#include "readers.h"

static bool has_unallocated(const struct gpustat_probed_nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->at[i].unallocated.gpus > 0)
            return true;
    return false;
}

/* NULL if Slurm does not answer. */
static const struct gpustat_state *read_again(struct gpustat_reading *reading)
{
    struct gpustat_state *state = gpustat_alloc(reading->pool, 1, sizeof *state);
    struct gpustat_error problem = {0};

    if (state && gpustat_read_state_apart(reading, state, &problem) < 0) {
        gpustat_warn(reading->pool, &reading->report->warnings,
                     "GPUs in use with no allocation are not shown: %s",
                     gpustat_error_text(&problem));
        state = NULL;
    }
    gpustat_error_clear(&problem);
    return state;
}

int gpustat_confirm_unallocated(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                                struct gpustat_error *error)
{
    struct gpustat_join before, after;
    if (gpustat_join_state(reading->pool, reading->inputs.state, &reading->query, &before, error) <
        0)
        return -1;

    struct gpustat_probed_nodes nodes = gpustat_match_probes(&before, hosts);
    if (!has_unallocated(&nodes))
        return 0;
    if (gpustat_join_state(reading->pool, read_again(reading), &reading->query, &after, error) < 0)
        return -1;

    for (size_t i = 0; i < nodes.count; i++) {
        const struct gpustat_probed *probed = &nodes.at[i];
        if (probed->unallocated.gpus <= 0)
            continue;

        const struct gpustat_joined_node *now = gpustat_joined(&after, &probed->host);
        probed->host.evidence->has_new_job = !now || gpustat_has_gained_a_job(probed->joined, now);
    }
    return 0;
}
