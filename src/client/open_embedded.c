/* A client for a plugin. In a file of its own, it keeps the other readers, and with them ssh and
 * zlib, from being linked into everyone's srun. */
#include "readers.h"

struct gpustat_client *gpustat_client_open_embedded(const struct gpustat_door *frontend,
                                                    struct gpustat_error *error)
{
    static const struct gpustat_reader readers[] = {
        {GPUSTAT_NEEDS_NODES, gpustat_read_state},
        {GPUSTAT_NEEDS_ONE_JOB, gpustat_read_one_job},
        {0},
    };

    return gpustat_make_client(frontend, readers, true, error);
}
