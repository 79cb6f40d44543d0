#include "charts.h"

#include <math.h>
#include <string.h>

#define GROUP_DIGITS 3

const char *const gpustat_gpu_state_keys[GPUSTAT_SHOWN_STATES] = {
    [GPUSTAT_SHOWN_USED] = "used",         [GPUSTAT_SHOWN_AVAILABLE] = "available",
    [GPUSTAT_SHOWN_STRANDED] = "stranded", [GPUSTAT_SHOWN_RESERVED] = "reserved",
    [GPUSTAT_SHOWN_DOWN] = "down",
};

const char *gpustat_amount_text(struct gpustat_pool *pool, double amount)
{
    /* printf would follow a host program's locale to a decimal comma. */
    double tenths = round(amount * 10);
    if (amount < 100 && fmod(tenths, 10) != 0)
        return gpustat_print(pool, "%.0f.%.0f", floor(tenths / 10), fmod(tenths, 10));

    const char *digits = gpustat_print(pool, "%.0f", amount);
    struct gpustat_buffer text = {0};
    for (size_t left = strlen(digits); left > 0; left--) {
        if (text.length && left % GROUP_DIGITS == 0)
            gpustat_put(&text, ",");
        gpustat_put_bytes(&text, digits++, 1);
    }
    return gpustat_buffer_keep(&text, pool);
}
