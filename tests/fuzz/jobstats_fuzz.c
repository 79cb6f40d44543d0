/* The input is tried as a whole comment, and as the JSON inside one. */
#include "common.h"

#include "acct/jobstats/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_span text = {(const char *)data, size};
    struct gpustat_jobstats reader = {0};
    struct gpustat_gpu_util usage;
    if (gpustat_read_jobstats(&reader, text, &usage) != GPUSTAT_SUMMARY_READ)
        REQUIRE(usage.zero == 0 && usage.busy == 0);
    gpustat_jobstats_release(&reader);
    if (gpustat_scan_summary(text, 0, &usage))
        REQUIRE(usage.zero + usage.busy <= (int64_t)size);
    return 0;
}
