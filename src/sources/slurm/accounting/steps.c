/* Reads a job's steps for their peaks, and for whether Slurm had the time to sample them. */
#include "steps.h"

#include "model/usage/peaks.h"

#include <string.h>
#include <strings.h>

#define TASK_KEY "task="

static void skip_task_key(struct gpustat_span *item)
{
    size_t length = strlen(TASK_KEY);

    if (item->length > length && strncasecmp(item->at, TASK_KEY, length) == 0) {
        item->at += length;
        item->length -= length;
    }
}

/* From "30" or "energy=10,task=30". */
static int64_t task_interval(struct gpustat_span frequencies, int64_t otherwise)
{
    struct gpustat_span item;

    while (gpustat_span_next(&frequencies, ',', &item)) {
        int64_t seconds = 0;
        skip_task_key(&item);
        if (gpustat_span_digits(&item, &seconds))
            return seconds;
    }
    return otherwise;
}

/* The database keeps a job's own --acctg-freq only in its command line, perhaps abbreviated. */
static int64_t interval_asked(const char *command_line, int64_t otherwise)
{
    if (!command_line)
        return otherwise;

    const char *found = strstr(command_line, " --acctg");
    if (!found)
        return otherwise;

    const char *option = found + 1;
    const char *option_end = option + strcspn(option, "= ");
    const char *value = option_end + strspn(option_end, "= '\"");
    return task_interval((struct gpustat_span){value, strcspn(value, " ")}, otherwise);
}

static int64_t interval_of_job(const slurm_conf_t *conf, const slurmdb_job_rec_t *job)
{
    struct gpustat_span frequencies = gpustat_span_of(conf->job_acct_gather_freq);
    int64_t site_interval = task_interval(frequencies, GPUSTAT_DEFAULT_SAMPLING_SECONDS);

    return interval_asked(job->submit_line, site_interval);
}

/* Slurm samples as a step starts and then once an interval; 0 switches that off. */
static bool was_sampled(const slurmdb_step_rec_t *step, int64_t job_interval)
{
    int64_t interval = interval_asked(step->submit_line, job_interval);
    return interval != 0 && step->elapsed > interval;
}

struct gpustat_peaks gpustat_read_steps(const struct gpustat_database *database,
                                        struct gpustat_pool *scratch, const slurmdb_job_rec_t *job)
{
    struct gpustat_items steps = gpustat_items_of(database->slurm, scratch, job->steps);
    int64_t job_interval = interval_of_job(database->slurm->api.slurm_conf, job);
    struct gpustat_peaks peaks = {0};

    for (size_t i = 0; i < steps.count; i++) {
        const slurmdb_step_rec_t *step = steps.at[i];
        const char *most = step->stats.tres_usage_in_max;
        if (gpustat_is_probe_step(step->stepname))
            continue;

        gpustat_add_step(&peaks, (struct gpustat_step){
                                     .util_pct = gpustat_tres_value(most, database->tres.gpuutil),
                                     .mem_bytes = gpustat_tres_value(most, database->tres.gpumem),
                                     .is_extern = step->step_id.step_id == SLURM_EXTERN_CONT,
                                     .was_sampled = was_sampled(step, job_interval),
                                 });
    }
    return peaks;
}
