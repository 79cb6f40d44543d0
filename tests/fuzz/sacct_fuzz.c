#include "common.h"

#include "gpustat/waste.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    for (int clipped = 0; clipped < 2; clipped++) {
        struct gpustat_pool pool = {0};
        struct gpustat_error error = {0};
        struct gpustat_query query = {.by = clipped ? GPUSTAT_BY_JOB : GPUSTAT_BY_USER,
                                      .since = clipped ? 1798000000 : 0};
        struct gpustat_ledger ledger = {.pool = &pool, .query = &query};
        struct gpustat_report report = {.pool = &pool};
        if (gpustat_read_sacct(path, &ledger, &report.warnings, &error) == 0) {
            const struct gpustat_bill *total = &ledger.total;
            REQUIRE(total->zero_seconds >= 0 && total->zero_seconds <= total->measured_seconds &&
                    total->measured_seconds <= total->seconds);
            REQUIRE(gpustat_waste(&ledger, NULL, &report, &error) == 0);
            fuzz_render(&report);
        }
        gpustat_ledger_release(&ledger);
        gpustat_error_clear(&error);
        gpustat_pool_release(&pool);
    }
    return 0;
}
