#include "common.h"

#include "store/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    for (int by_user = 0; by_user < 2; by_user++) {
        struct gpustat_pool pool = {0};
        struct gpustat_error error = {0};
        struct gpustat_query query = {.by = by_user ? GPUSTAT_BY_USER : GPUSTAT_BY_PARTITION,
                                      .by_model = by_user};
        struct gpustat_history history = {.pool = &pool, .query = &query};
        struct gpustat_report report = {.pool = &pool};
        if (gpustat_read_logs(&(struct gpustat_list){1, &path}, 0, &history, &report.warnings,
                              &error) == 0)
            REQUIRE(fuzz_view("history", (struct gpustat_inputs){.history = &history}, &report));
        gpustat_history_finish(&history);
        gpustat_error_clear(&error);
        gpustat_pool_release(&pool);
    }
    return 0;
}
