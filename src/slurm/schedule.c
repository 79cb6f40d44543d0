/* The scheduler's settings, and the jobs that have just ended. */
#include "cluster/schedule.h"
#include "cluster/lookup.h"
#include "session.h"
#include "util/units.h"

#include <math.h>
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
    return gpustat_span_digits(&text, &value) ? gpustat_min(value, UINT32_MAX) : -1;
}

static bool mentions(const char *setting, const char *word)
{
    return setting && strcasestr(setting, word);
}

static void convert_parameters(const slurm_conf_t *conf, struct gpustat_schedule *schedule)
{
    /* bf_interval=-1 turns backfill off. */
    int64_t interval = parameter(conf, "bf_interval=", BF_INTERVAL);
    if (mentions(conf->schedtype, "backfill") && interval >= 0) {
        schedule->flags |= GPUSTAT_BACKFILLS;
        schedule->interval = interval;
    }

#define COUNT(name, fallback) gpustat_max(0, parameter(conf, name "=", fallback))
#define READ(name) schedule->name = COUNT(#name, 0)
    schedule->resolution = gpustat_max(1, COUNT("bf_resolution", BF_RESOLUTION));
    schedule->most_tested = COUNT("bf_max_job_test", BF_MAX_JOB_TEST);
    schedule->bf_node_space_size = COUNT("bf_node_space_size", schedule->most_tested);
    READ(max_array_tasks);
    READ(bf_window);
    READ(bf_window_linear);
    READ(bf_max_job_array_resv);
    READ(bf_max_job_user);
    READ(bf_max_job_part);
    READ(bf_max_job_assoc);
    READ(bf_max_job_user_part);
    READ(bf_min_age_reserve);
    READ(bf_min_prio_reserve);
    READ(bf_job_part_count_reserve);
#undef READ
#undef COUNT

    schedule->bf_one_resv_per_job = mentions(conf->sched_params, "bf_one_resv_per_job");
    schedule->assoc_limit_stop = mentions(conf->sched_params, "assoc_limit_stop");
}

static void convert_settings(const slurm_conf_t *conf, struct gpustat_schedule *schedule)
{
    if (conf->preempt_mode != PREEMPT_MODE_OFF && mentions(conf->preempt_type, "partition_prio"))
        schedule->flags |= GPUSTAT_TIERS_PREEMPT;
    if (conf->preempt_mode != PREEMPT_MODE_OFF && mentions(conf->preempt_type, "qos"))
        schedule->flags |= GPUSTAT_QOS_PREEMPT;

    schedule->overrun = conf->kill_wait + (int64_t)conf->over_time_limit * GPUSTAT_MINUTE_SECONDS;
    if (conf->over_time_limit == INFINITE16)
        schedule->overrun = GPUSTAT_UNLIMITED;

    schedule->has_submit_filter = conf->job_submit_plugins && *conf->job_submit_plugins;
    schedule->plugstack = conf->plugstack;
    schedule->enforces_all_partitions = conf->enforce_part_limits == PARTITION_ENFORCE_ALL;

    /* MaxArraySize=0 allows no array. That is closest to one with only index 0. */
    schedule->max_array_size = gpustat_max(conf->max_array_sz, 1);
}

bool gpustat_is_multifactor(const slurm_conf_t *conf)
{
    return mentions(conf->priority_type, "multifactor");
}

int64_t gpustat_priority_part(uint32_t weight, double factor)
{
    return (int64_t)fmin(weight * factor * GPUSTAT_MILLION, (double)GPUSTAT_UNLIMITED);
}

static void convert_priority(struct gpustat_conversion *conversion,
                             struct gpustat_schedule *schedule)
{
    const struct gpustat_replies *replies = conversion->replies;
    const slurm_conf_t *conf = replies->conf;

    schedule->priority_type =
        gpustat_is_multifactor(conf) ? GPUSTAT_PRIORITY_MULTIFACTOR : GPUSTAT_PRIORITY_BASIC;
    schedule->weight_job_size = conf->priority_weight_js;
    schedule->weight_age = conf->priority_weight_age;
    schedule->max_age = conf->priority_max_age;
    schedule->weight_fair_share = conf->priority_weight_fs;
    schedule->decay_half_life = conf->priority_decay_hl;
    schedule->is_fair_tree = (conf->priority_flags & PRIORITY_FLAGS_FAIR_TREE) != 0;
    schedule->weight_tres = conf->priority_weight_tres;
    schedule->favor_small = conf->priority_favor_small == 1;
    schedule->small_relative_to_time = (conf->priority_flags & PRIORITY_FLAGS_SIZE_RELATIVE) != 0;
    schedule->no_normal_tres = (conf->priority_flags & PRIORITY_FLAGS_NO_NORMAL_TRES) != 0;

    /* Nodes that are hidden count too. A place that no node has taken has no CPUs. */
    for (size_t i = 0; i < replies->nodes->record_count; i++) {
        schedule->cluster_nodes += replies->nodes->node_array[i].cpus > 0;
        schedule->cluster_cpus += replies->nodes->node_array[i].cpus_efctv;
    }

    const partition_info_t *partitions = replies->partitions->partition_array;
    double top = 1;
    for (size_t p = 0; p < replies->partitions->record_count; p++)
        if (!(conf->priority_flags & PRIORITY_FLAGS_NO_NORMAL_PART))
            top = fmax(top, partitions[p].priority_job_factor);
    for (size_t p = 0; p < replies->partitions->record_count; p++)
        conversion->cluster->partitions[p].priority_part = gpustat_priority_part(
            conf->priority_weight_part, partitions[p].priority_job_factor / top);
}

static void mark_top_tiers(struct gpustat_cluster *cluster)
{
    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];

        for (size_t i = 0; i < partition->nodes.count; i++) {
            struct gpustat_node *node = &cluster->nodes[partition->nodes.at[i]];
            node->top_tier = gpustat_max(node->top_tier, partition->priority_tier);
        }
    }
}

/* Only what came after backfill's last pass, or a moment ago, is of use. */
static void mark_changed_nodes(struct gpustat_conversion *conversion, int64_t last_pass)
{
    const job_info_msg_t *reply = conversion->replies->jobs;
    struct gpustat_cluster *cluster = conversion->cluster;
    int64_t since = gpustat_min(last_pass, conversion->now - GPUSTAT_MINUTE_SECONDS);
    struct gpustat_map by_name = {0};

    for (size_t i = 0; last_pass && i < reply->record_count; i++) {
        const slurm_job_info_t *record = &reply->job_array[i];
        uint32_t state = record->job_state & JOB_STATE_BASE;
        int64_t time = state > JOB_SUSPENDED ? record->end_time : record->start_time;
        if (state == JOB_PENDING || time < since)
            continue;

        if (by_name.count == 0)
            by_name = gpustat_index_nodes(conversion->pool, cluster);

        /* A job that was cancelled while it waited still shows its plan. */
        const char *hosts = record->nodes && *record->nodes ? record->nodes : record->sched_nodes;
        struct gpustat_ids ids = gpustat_ids_of_hosts(conversion->pool, cluster, &by_name, hosts);
        for (size_t n = 0; n < ids.count; n++) {
            struct gpustat_node *node = &cluster->nodes[ids.at[n]];
            node->changed_time = gpustat_max(node->changed_time, time);
        }
    }
}

static void convert_ended_jobs(struct gpustat_conversion *conversion,
                               struct gpustat_schedule *schedule)
{
    const job_info_msg_t *reply = conversion->replies->jobs;

    for (size_t i = 0; i < reply->record_count; i++) {
        const slurm_job_info_t *record = &reply->job_array[i];
        uint32_t state = record->job_state & JOB_STATE_BASE;
        if (state <= JOB_SUSPENDED)
            continue;

        *GPUSTAT_APPEND(conversion->pool, schedule->ended, schedule->ended_count) =
            (struct gpustat_ended_job){
                .id = record->job_id,
                .array_id = record->array_job_id,
                .array_task = record->array_task_id == NO_VAL ? -1 : (int64_t)record->array_task_id,
                .end_time = record->end_time,
                .state = conversion->slurm->api.slurm_job_state_string(state),
            };
    }
}

void gpustat_convert_schedule(struct gpustat_conversion *conversion)
{
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_schedule *schedule = gpustat_alloc(conversion->pool, 1, sizeof *schedule);

    cluster->schedule = schedule;
    convert_parameters(conversion->replies->conf, schedule);
    convert_settings(conversion->replies->conf, schedule);
    convert_priority(conversion, schedule);
    if (gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS))
        schedule->flags |= GPUSTAT_PLAN_HIDDEN;

    schedule->last_pass = conversion->replies->jobs->last_backfill;
    convert_ended_jobs(conversion, schedule);
    mark_changed_nodes(conversion, schedule->last_pass);
    if (schedule->flags & GPUSTAT_TIERS_PREEMPT)
        mark_top_tiers(cluster);
}
