/* From the hosts' answers to nodes whose devices have owners. */
#include "job_gpus.h"

struct gpustat_probed_nodes gpustat_match_probes(const struct gpustat_join *join,
                                                 const struct gpustat_hosts *hosts)
{
    struct gpustat_probed_nodes nodes = {0};

    for (size_t next = 0; next < hosts->count;) {
        struct gpustat_probed *probed = GPUSTAT_APPEND(join->pool, nodes.at, nodes.count);
        if (!probed)
            break;

        struct gpustat_hosts run = {1, &hosts->at[next++]};
        const struct gpustat_joined_node *joined = gpustat_joined(join, run.at);
        if (!joined || !gpustat_probed_job(run.at)) {
            *probed = gpustat_tie_devices(join->pool, run.at, joined);
            continue;
        }

        for (; next < hosts->count && gpustat_joined(join, &hosts->at[next]) == joined; next++)
            run.count++;
        *probed = gpustat_keep_own_devices(join->pool, run, joined);
        nodes.is_inside = true;
    }
    return nodes;
}
