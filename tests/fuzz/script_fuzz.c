/* A batch script's #SBATCH lines. */
#include "common.h"

#include "sched/sbatch/desc.h"
#include "util/pool.h"

static void read_as(gpustat_release release, const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_job_desc desc = {
        .command = GPUSTAT_SBATCH, .release = release, .script_name = "input"};
    struct gpustat_span text = {gpustat_copy(&pool, (const char *)data, size), size};

    if (gpustat_read_script(&pool, &desc, text, &error) == 0 &&
        gpustat_settle_job(&pool, &desc, &error) == 0) {
        struct gpustat_request request = {0};
        gpustat_describe_request(&pool, &desc, &request);
        gpustat_job_totals(&desc);
        gpustat_find_pitfalls(&pool, &desc);
        gpustat_split_request(&pool, &request, 2);
    }

    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as(2205, data, size);
    read_as(2605, data, size);
    return 0;
}
