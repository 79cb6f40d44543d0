/* A job's own options, as sbatch and srun take them, turned into settings. */
#ifndef GPUSTAT_SETTINGS_JOB_OPTIONS_H
#define GPUSTAT_SETTINGS_JOB_OPTIONS_H

#include "base/error.h"

/* As sbatch's own default, max_script_size. */
#define GPUSTAT_MAX_SCRIPT_BYTES ((size_t)4 << 20)

/* The words of a batch script's #SBATCH lines. Fails if the text is not a script's. `name` is for
 * the message. */
int gpustat_script_words(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                         struct gpustat_list *words, struct gpustat_error *error);

/* "name=value" for each option that is a setting, and "not-judged=..." for all others that may bear
 * on where the job starts. */
struct gpustat_list gpustat_settings_of_job(struct gpustat_pool *pool,
                                            const struct gpustat_list *words);

/* Adds the options that sbatch takes from its environment, after a script's, which they beat. Those
 * that are settings' own `job_variable` are left out. */
void gpustat_add_sbatch_variables(struct gpustat_pool *pool, struct gpustat_list *words);

#endif
