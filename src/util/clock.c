/* Tells the time: as text, and for deadlines. */
#include "units.h"

#include <time.h>

#define MAX_TEXT_LENGTH 96

/* A time that struct tm cannot hold comes out as nothing. */
void gpustat_put_time(struct gpustat_buffer *out, int64_t time, enum gpustat_clock clock)
{
    const time_t seconds = time;
    struct tm tm = {0};
    char text[MAX_TEXT_LENGTH];
    size_t length = 0;

    if (clock == GPUSTAT_UTC && gmtime_r(&seconds, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &tm);
    else if (clock == GPUSTAT_LOCAL && localtime_r(&seconds, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M", &tm);
    else if (localtime_r(&seconds, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %Z", &tm);

    gpustat_put_bytes(out, text, length);
}

const char *gpustat_time_text(struct gpustat_pool *pool, int64_t time, enum gpustat_clock clock)
{
    struct gpustat_buffer text = {0};

    gpustat_put_time(&text, time, clock);
    return gpustat_buffer_keep(&text, pool);
}

double gpustat_monotonic(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
