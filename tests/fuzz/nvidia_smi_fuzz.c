/* The input is a host's stdout, and its stderr too. */
#include "common.h"

#include "gpustat/live.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_host host = {.name = "n"};
    struct gpustat_span text = {(const char *)data, size};
    gpustat_read_probe(&pool, text, text, NULL, &host);
    REQUIRE((host.failure != NULL) == (host.device_count == 0));
    struct gpustat_report report = {.pool = &pool};
    struct gpustat_query query = {.per_gpu = size % 2};
    REQUIRE(gpustat_live(NULL, &query, &(struct gpustat_hosts){1, &host}, &report, &error) == 0);
    fuzz_render(&report);
    gpustat_pool_release(&pool);
    return 0;
}
