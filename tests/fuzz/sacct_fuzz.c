#include "common.h"

#include "acct/usage_report.h"

static void fuzz_usage(const char *path, struct gpustat_query query)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_settings settings = {.from_sacct.text = path};
    struct gpustat_ledger ledger = {.pool = &pool, .query = &query};
    struct gpustat_inputs inputs = {.settings = &settings, .query = &query, .ledger = &ledger};
    struct gpustat_report report = {.pool = &pool, .time = 1799000000};

    gpustat_start_study(&ledger, true, report.time);
    if (gpustat_read_sacct(path, &ledger, &report.warnings, &error) == 0) {
        gpustat_finish_study(&ledger);
        REQUIRE(fuzz_view("usage", inputs, &report));
    }

    gpustat_ledger_release(&ledger);
    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
}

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
            REQUIRE(fuzz_view("waste", (struct gpustat_inputs){.query = &query, .ledger = &ledger},
                              &report));
        }
        gpustat_ledger_release(&ledger);
        gpustat_error_clear(&error);
        gpustat_pool_release(&pool);

        query.by = clipped ? GPUSTAT_BY_JOB : GPUSTAT_BY_MONTH;
        fuzz_usage(path, query);
    }
    return 0;
}
