#include "common.h"

#include "acct/usage.h"
#include "store/sample_dir.h"

/* Whatever is read can be summarised, and comes back the same once it is written. */
static void check(struct gpustat_pool *pool, const struct gpustat_sums *sums)
{
    struct gpustat_jobstats reader = {0};
    for (size_t i = 0; i < sums->count; i++) {
        const struct gpustat_run_record record = {.end = sums->runs[i]->seen};
        const char *summary = gpustat_summarise(pool, sums->runs[i], &record);
        REQUIRE(gpustat_read_jobstats(&reader, gpustat_span_of(summary),
                                      &(struct gpustat_gpu_util){0}) == GPUSTAT_SUMMARY_READ);
    }
    gpustat_jobstats_release(&reader);

    struct gpustat_buffer text = {0};
    struct gpustat_sums again = {0};
    gpustat_put_sums(&text, sums, sums->runs, sums->count);
    REQUIRE(gpustat_parse_sums(pool, gpustat_buffer_span(&text), "f", &again,
                               &(struct gpustat_error){0}) == 0);
    REQUIRE(again.count == sums->count && again.time == sums->time);
    gpustat_buffer_release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_sums sums = {0};

    if (gpustat_parse_sums(&pool, (struct gpustat_span){(const char *)data, size}, "f", &sums,
                           &error) == 0)
        check(&pool, &sums);

    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
    return 0;
}
