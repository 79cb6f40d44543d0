#include "common.h"

#include "acct/usage_report.h"

static void fuzz_usage(const char *path, struct gpustat_query query)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_settings settings = {.from_sacct.text = path};
    struct gpustat_usage_table table = {.pool = &pool, .query = &query};
    struct gpustat_inputs inputs = {.settings = &settings, .query = &query, .table = &table};
    struct gpustat_report report = {.pool = &pool, .time = 1799000000};

    gpustat_start_usage_report(&table, true, report.time);
    if (gpustat_read_sacct(path, &table, &report.warnings, &error) == 0) {
        gpustat_finish_usage_report(&table);
        REQUIRE(fuzz_view("usage", inputs, &report));
    }

    gpustat_release_usage(&table);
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
        struct gpustat_usage_table table = {.pool = &pool, .query = &query};
        struct gpustat_report report = {.pool = &pool};
        if (gpustat_read_sacct(path, &table, &report.warnings, &error) == 0) {
            const struct gpustat_usage_row *total = &table.total;
            REQUIRE(total->zero_seconds >= 0 && total->zero_seconds <= total->measured_seconds &&
                    total->measured_seconds <= total->seconds);
            REQUIRE(fuzz_view("waste", (struct gpustat_inputs){.query = &query, .table = &table},
                              &report));
        }
        gpustat_release_usage(&table);
        gpustat_error_clear(&error);
        gpustat_pool_release(&pool);

        query.by = clipped ? GPUSTAT_BY_JOB : GPUSTAT_BY_MONTH;
        fuzz_usage(path, query);
    }
    return 0;
}
