/* Sizes, durations, times and feature expressions. */
#include "common.h"

#include "cluster/gres.h"
#include "util/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_buffer shown = {0};
    const char *text = gpustat_copy(&pool, (const char *)data, size);
    int64_t value = 0, again = 0;
    if (gpustat_parse_size(text, &value))
        REQUIRE(value >= 0);
    if (gpustat_parse_duration(text, &value) && value < (int64_t)1 << 40) {
        gpustat_put_duration(&shown, value);
        REQUIRE(gpustat_parse_duration(gpustat_buffer_text(&shown), &again) && again == value);
    }
    if (gpustat_parse_time(text, 1798000000, &value) && value >= 0 && value < (int64_t)1 << 37)
        REQUIRE(gpustat_parse_time(gpustat_time_text(&pool, value, GPUSTAT_UTC), 0, &again) &&
                again == value);
    REQUIRE(gpustat_constraint_holds(text, "a,b") <= 1);
    gpustat_buffer_release(&shown);
    gpustat_pool_release(&pool);
    return 0;
}
