#include "schedule.h"

#include "base/time_units.h"
#include "model/plan/schedule.h"

#include <string.h>

/* Slurm's defaults. */
#define BF_INTERVAL 30
#define BF_RESOLUTION 60
#define BF_MAX_JOB_TEST 500

int64_t gpustat_preemption_of(unsigned mode)
{
    if (mode & (PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL))
        return GPUSTAT_PREEMPTION_ENDS;
    return mode & PREEMPT_MODE_SUSPEND ? GPUSTAT_PREEMPTION_SUSPENDS : GPUSTAT_NOT_PREEMPTED;
}

/* From SchedulerParameters. `name` ends in "=". -1 for a value that is not a count. */
static int64_t parameter(const slurm_conf_t *conf, const char *name, int64_t fallback)
{
    const char *found = conf->sched_params ? strcasestr(conf->sched_params, name) : NULL;
    if (!found)
        return fallback;

    struct gpustat_span text = gpustat_span_of(found + strlen(name));
    int64_t value = 0;
    return gpustat_span_digits(&text, &value) ? gpustat_min(value, INT32_MAX) : -1;
}

static bool mentions(const char *setting, const char *word)
{
    return setting && strstr(setting, word);
}

/* With a cap on the jobs of each user or partition, a pass gets further down the queue. */
static int64_t most_tested(const slurm_conf_t *conf)
{
    static const char *const caps[] = {
        "bf_max_job_user=", "bf_max_job_part=", "bf_max_job_assoc=", "bf_max_job_user_part="};

    for (size_t i = 0; i < GPUSTAT_COUNT(caps); i++)
        if (parameter(conf, caps[i], 0) > 0)
            return 0;
    return gpustat_max(0, parameter(conf, "bf_max_job_test=", BF_MAX_JOB_TEST));
}

static void convert_settings(const slurm_conf_t *conf, struct gpustat_schedule *schedule)
{
    /* bf_interval=-1 turns backfill off. */
    int64_t interval = parameter(conf, "bf_interval=", BF_INTERVAL);
    if (mentions(conf->schedtype, "backfill") && interval >= 0) {
        schedule->flags |= GPUSTAT_BACKFILLS;
        schedule->interval = interval;
        schedule->resolution = gpustat_max(1, parameter(conf, "bf_resolution=", BF_RESOLUTION));
        schedule->most_tested = most_tested(conf);
    }
    if (parameter(conf, "bf_window_linear=", 0) > 0)
        schedule->flags |= GPUSTAT_LINEAR_STAGES;

    if (conf->preempt_mode != PREEMPT_MODE_OFF && mentions(conf->preempt_type, "partition_prio"))
        schedule->flags |= GPUSTAT_TIERS_PREEMPT;
    if (conf->preempt_mode != PREEMPT_MODE_OFF && mentions(conf->preempt_type, "qos"))
        schedule->flags |= GPUSTAT_QOS_PREEMPT;

    schedule->overrun = conf->kill_wait + (int64_t)conf->over_time_limit * GPUSTAT_MINUTE_SECONDS;
    if (conf->over_time_limit == INFINITE16)
        schedule->overrun = GPUSTAT_UNLIMITED;
}

static void convert_ended_jobs(struct gpustat_conversion *conversion,
                               struct gpustat_schedule *schedule)
{
    const job_info_msg_t *reply = conversion->replies->jobs;

    for (size_t i = 0; i < reply->record_count; i++) {
        const slurm_job_info_t *record = &reply->job_array[i];
        uint32_t state = record->job_state & JOB_STATE_BASE;
        if (state <= JOB_SUSPENDED ||
            !GPUSTAT_APPEND(conversion->pool, schedule->ended, schedule->ended_count))
            continue;

        schedule->ended[schedule->ended_count - 1] = (struct gpustat_ended_job){
            .id = record->job_id,
            .array_id = record->array_job_id,
            .array_task = record->array_task_id == NO_VAL ? -1 : (int64_t)record->array_task_id,
            .end_time = record->end_time,
            .state = conversion->slurm->api.slurm_job_state_string(state),
            .nodes = record->nodes && *record->nodes ? record->nodes : NULL,
        };
    }
}

void gpustat_convert_schedule(struct gpustat_conversion *conversion)
{
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_schedule *schedule = gpustat_alloc(conversion->pool, 1, sizeof *schedule);
    if (!schedule)
        return;

    cluster->schedule = schedule;
    convert_settings(conversion->replies->conf, schedule);
    if (gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS))
        schedule->flags |= GPUSTAT_PLAN_HIDDEN;

    schedule->last_pass = conversion->replies->jobs->last_backfill;
    convert_ended_jobs(conversion, schedule);
    gpustat_note_claims(conversion->pool, cluster);
}
