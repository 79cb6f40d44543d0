/* Which form of a view a query asks for. */
#include "gpustat/views.h"

unsigned gpustat_mode(const struct gpustat_query *query)
{
    if (query->who)
        return GPUSTAT_MODE_WHO;
    if (query->per_gpu)
        return GPUSTAT_MODE_PER_GPU;
    if (query->by >= GPUSTAT_BY_TYPE)
        return (unsigned)GPUSTAT_MODE_TYPE << (query->by - GPUSTAT_BY_TYPE);
    return 1U << query->by;
}
