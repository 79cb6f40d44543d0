#ifndef GPUSTAT_TOP_PACE_H
#define GPUSTAT_TOP_PACE_H

#include <math.h>

/* The seconds from one read to the next. A screen that is left open must not burden the
 * controller: each minute without a key adds another interval, up to twelve in all. */
static inline double top_pause(double interval, double idle_seconds)
{
    return interval * fmin(1 + floor(idle_seconds / 60), 12);
}

#endif
