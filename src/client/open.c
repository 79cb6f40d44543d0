/* A client that can read every kind of input. */
#include "readers.h"

struct gpustat_client *gpustat_client_open(const struct gpustat_door *frontend,
                                           struct gpustat_error *error)
{
    static const struct gpustat_reader readers[] = {
        {GPUSTAT_NEEDS_SUMS, gpustat_read_sums},
        {GPUSTAT_NEEDS_NODES, gpustat_read_state},
        {GPUSTAT_NEEDS_PAST, gpustat_read_past},
        {GPUSTAT_NEEDS_ONE_JOB, gpustat_read_one_job},
        {GPUSTAT_NEEDS_PROBES, gpustat_read_probes},
        {GPUSTAT_NEEDS_BUDGETS, gpustat_read_budgets},
        {GPUSTAT_NEEDS_ACCOUNTING, gpustat_read_usage},
        {GPUSTAT_NEEDS_LOG, gpustat_read_history},
        {GPUSTAT_NEEDS_ROUND, gpustat_make_round},
        {0},
    };

    return gpustat_make_client(frontend, readers, false, error);
}
