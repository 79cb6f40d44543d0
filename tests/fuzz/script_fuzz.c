/* A batch script's #SBATCH lines. */
#include "common.h"

#include "settings/job_options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_list words = {0};

    if (gpustat_script_words(&pool, (struct gpustat_span){(const char *)data, size}, "input",
                             &words, &error) == 0)
        gpustat_settings_of_job(&pool, &words);

    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
    return 0;
}
