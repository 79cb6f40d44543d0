/* Jobs: from Slurm's records to the model's. */
#include "cluster/gres.h"
#include "session.h"
#include "util/units.h"

#include <math.h>
#include <string.h>

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* The number in "gres:gpu:4096" or "gres/gpu:4", or 0. */
static int64_t amount_per_gpu(const char *text)
{
    if (!text)
        return 0;

    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_gres entry;
    return gpustat_gres_next(&rest, &entry) > 0 ? gpustat_min(entry.count, INT32_MAX) : 0;
}

static void convert_memory(const slurm_job_info_t *record, struct gpustat_job *job)
{
    uint64_t mib = record->pn_min_memory & ~MEM_PER_CPU;
    job->mem_per_gpu_mib = amount_per_gpu(record->mem_per_tres);
    if (job->mem_per_gpu_mib || mib > INT32_MAX)
        return;

    if (record->pn_min_memory & MEM_PER_CPU)
        job->mem_per_cpu_mib = (int64_t)mib;
    else
        job->mem_mib = (int64_t)mib;

    /* 0 is all of a node's memory. */
    if (mib == 0 && (record->bitflags & JOB_MEM_SET))
        job->exclusive = 1;
}

/* Whether a list of TRES such as "gres:gpu:2,gres:nic:1" has a GRES other than GPUs. */
static bool has_other_gres(const char *text)
{
    for (const char *at = text; at && (at = strstr(at, "gres")); at++)
        if (at[strlen("gres")] && strncmp(at + strlen("gres:"), "gpu", strlen("gpu")) != 0)
            return true;
    return false;
}

static const char *other_demand_of(const slurm_job_info_t *record)
{
    if (unless_empty(record->licenses))
        return "licences";
    if (unless_empty(record->burst_buffer))
        return "a burst buffer";
    if (record->deadline || (record->time_min && record->time_min < NO_VAL))
        return "a deadline or a least time";
    if (record->contiguous == 1 || record->req_switch || record->tres_per_socket)
        return "a layout";
    if (record->pn_min_tmp_disk && record->pn_min_tmp_disk < NO_VAL)
        return "disk space";
    if (has_other_gres(record->tres_per_node) || has_other_gres(record->tres_per_job))
        return "other GRES";
    return gpustat_job_picks_neighbours(record) ? "a choice of neighbours" : NULL;
}

int64_t gpustat_time_limit_of(uint32_t minutes)
{
    if (minutes == INFINITE)
        return GPUSTAT_UNLIMITED;
    return minutes == NO_VAL ? 0 : (int64_t)minutes * GPUSTAT_MINUTE_SECONDS;
}

static void convert_waiting(const struct gpustat_conversion *conversion,
                            const slurm_job_info_t *record, struct gpustat_job *job)
{
    job->seconds = gpustat_time_limit_of(record->time_limit);
    job->cpus_per_node = record->pn_min_cpus < NO_VAL16 ? record->pn_min_cpus : 0;
    job->cpus_per_gpu = amount_per_gpu(record->cpus_per_tres);
    job->exclusive = gpustat_job_takes_whole_nodes(record);
    job->reservation = unless_empty(record->resv_name);
    job->dependency = unless_empty(record->dependency);
    job->other_demand = other_demand_of(record);
    convert_memory(record, job);

    const char *tasks = unless_empty(record->array_task_str);
    if (tasks && strspn(tasks, "0123456789"))
        job->first_task = gpustat_copy(conversion->pool, tasks, strspn(tasks, "0123456789"));
    if (tasks && !strstr(tasks, "..."))
        job->task_list = tasks;

    job->reason =
        conversion->slurm->api.GPUSTAT_REASON_STRING((enum job_state_reason)record->state_reason);
    job->reason_detail = unless_empty(record->state_desc);
    job->priority = record->priority;
    job->nice = record->nice < NO_VAL ? gpustat_max(0, (int64_t)record->nice - NICE_OFFSET) : 0;

    job->start_time = record->start_time;
    job->planned_nodes = unless_empty(record->sched_nodes);
}

/* The MiB in "cpu=4,mem=62.50G,node=1", or 0. */
static int64_t memory_in(const char *tres)
{
    static const char units[] = "MGTP";
    const char *found = tres ? strstr(tres, ",mem=") : NULL;
    if (!found)
        return 0;

    struct gpustat_span text = gpustat_span_of(found + strlen(",mem="));
    double amount = 0;
    gpustat_span_decimal(&text, &amount);

    const char *unit = text.length ? strchr(units, text.at[0]) : NULL;
    if (unit)
        amount = ldexp(amount, 10 * (int)(unit - units));
    return (int64_t)fmin(amount, INT32_MAX);
}

/* The job must have its nodes. */
static void convert_running(const slurm_job_info_t *record, struct gpustat_job *job)
{
    job->preemptable_time = record->preemptable_time;
    job->seconds = gpustat_time_limit_of(record->time_limit);
    job->start_time = record->start_time;
    job->resize_time = record->resize_time;
    if (job->nodes.count)
        job->mem_mib = memory_in(record->tres_alloc_str) / (int64_t)job->nodes.count;
}

static uint32_t base_state(const slurm_job_info_t *record)
{
    return record->job_state & JOB_STATE_BASE;
}

static bool has_reservation(const slurm_job_info_t *record)
{
    return record->resv_name && *record->resv_name;
}

/* Whether Slurm's reason says that a job waits for something other than room and its turn. */
static bool has_blocking_reason(const slurm_job_info_t *record, const slurm_conf_t *conf)
{
    switch (record->state_reason) {
    case WAIT_NO_REASON:
    case WAIT_PRIORITY:
    case WAIT_RESOURCES:
    case WAIT_NODE_NOT_AVAIL:
    case WAIT_LICENSES:
    case WAIT_CLEANING:
    case WAIT_PROLOG:
    case FAIL_DEFER:
        return false;

    case WAIT_RESERVATION:
        /* Its own has not begun; someone else's only takes room. */
        return has_reservation(record);

    case WAIT_PART_DOWN:
    case WAIT_PART_INACTIVE:
    case WAIT_PART_NODE_LIMIT:
    case WAIT_PART_TIME_LIMIT:
        /* Of several partitions, the reason speaks only of the one that was tried last. */
        return !record->partition || !strchr(record->partition, ',');

    case WAIT_ACCOUNT:
    case WAIT_QOS:
    case FAIL_QOS:
        return true;

    case FAIL_ACCOUNT:
        /* Without slurmdbd, 23.11 and 24.05 can give every job this, and backfill starts it. */
        return gpustat_uses_slurmdbd(conf);

    default:
        /* The name of a limit stays after the limit has let go, but backfill then plans the job. */
        return !record->sched_nodes || !*record->sched_nodes;
    }
}

/* The reason lags a scheduling pass behind, so the job's own fields are asked first. */
static bool is_blocked(const struct gpustat_conversion *conversion, const slurm_job_info_t *record)
{
    /* A read of one job does not ask for the controller's. */
    const slurm_conf_t *conf = conversion->replies->conf;
    if (!conf)
        conf = conversion->slurm->api.slurm_conf;

    bool is_held = record->priority == 0;
    bool is_dependent = record->dependency && *record->dependency;
    bool begins_later = record->eligible_time > conversion->now;

    return is_held || is_dependent || begins_later || has_blocking_reason(record, conf);
}

static int64_t pending_flags(const struct gpustat_conversion *conversion,
                             const slurm_job_info_t *record)
{
    int64_t flags = GPUSTAT_JOB_PENDING;

    if (is_blocked(conversion, record))
        flags |= GPUSTAT_JOB_BLOCKED;
    if (record->state_reason == WAIT_NODE_NOT_AVAIL)
        flags |= GPUSTAT_JOB_LACKS_NODES;
    return flags;
}

static int64_t job_flags(const struct gpustat_conversion *conversion,
                         const slurm_job_info_t *record)
{
    int64_t flags = 0;

    if (base_state(record) == JOB_PENDING)
        flags |= pending_flags(conversion, record);
    if (base_state(record) == JOB_SUSPENDED)
        flags |= GPUSTAT_JOB_SUSPENDED;
    if (record->job_state & JOB_CONFIGURING)
        flags |= GPUSTAT_JOB_CONFIGURING;

    if (gpustat_job_oversubscribes(record))
        flags |= GPUSTAT_JOB_SHARING;
    if (gpustat_job_holds_block(record))
        flags |= GPUSTAT_JOB_HOLDS_BLOCK;
    if (has_reservation(record))
        flags |= GPUSTAT_JOB_IN_RESERVATION;
    return flags;
}

/* Slurm's two highest values mean "not set" and "unlimited". */
static int64_t or_zero32(uint32_t value)
{
    return value >= NO_VAL ? 0 : value;
}

static int64_t or_zero16(uint16_t value)
{
    return value >= NO_VAL16 ? 0 : value;
}

/* The GRES detail has one text for each node, in the order of the node ranges. */
static void convert_allocation(struct gpustat_conversion *conversion,
                               const slurm_job_info_t *record, struct gpustat_job *job)
{
    struct gpustat_node_walk walk = gpustat_walk_nodes(conversion->replies, record->node_inx);

    for (uint32_t position = 0; gpustat_next_node(&walk); position++) {
        int32_t id = conversion->ids[walk.at];
        if (id < 0)
            continue;

        gpustat_ids_add(conversion->pool, &job->nodes, (size_t)id);
        if (position < record->gres_detail_cnt) {
            const char *detail = record->gres_detail_str[position];
            gpustat_list_add(conversion->pool, &job->gres, detail ? detail : "");
        }
    }
}

/* num_nodes is the scheduler's guess, and for a range such as -N1-4 it guesses the most. The
 * requested TRES are worked out for the fewest. */
static int64_t fewest_nodes(const slurm_job_info_t *record)
{
    int64_t nodes = or_zero32(record->num_nodes);
    if (or_zero32(record->max_nodes) == 0)
        return nodes;

    struct gpustat_span rest = gpustat_span_of(record->tres_req_str);
    struct gpustat_span item;
    while (gpustat_span_next(&rest, ',', &item))
        if (gpustat_span_skip(&item, "node="))
            gpustat_span_number(item, &nodes);
    return nodes;
}

/* One record stands for all of an array's waiting tasks. */
static int64_t waiting_tasks(const struct gpustat_slurm_api *api, const slurm_job_info_t *record)
{
    if (!record->array_bitmap)
        return 1;

    /* The text of the task list is cut at 64 bytes; the bitmap is whole. */
    return api->slurm_bit_set_count(record->array_bitmap);
}

static void convert_request(const struct gpustat_conversion *conversion,
                            const slurm_job_info_t *record, struct gpustat_job *job)
{
    job->array_tasks = waiting_tasks(&conversion->slurm->api, record);
    job->node_count = fewest_nodes(record);
    job->tasks = or_zero32(record->num_tasks);
    job->sockets_per_node = or_zero16(record->sockets_per_node);
    job->tasks_per_gpu = or_zero16(record->ntasks_per_tres);

    job->tres = record->tres_req_str;
    job->per_job = record->tres_per_job;
    job->per_node = record->tres_per_node;
    job->per_socket = record->tres_per_socket;
    job->per_task = record->tres_per_task;

    job->features = record->features;
    job->required_nodes = record->req_nodes;
    job->excluded_nodes = record->exc_nodes;
}

static void convert_job(struct gpustat_conversion *conversion, const slurm_job_info_t *record,
                        struct gpustat_job *job)
{
    *job = (struct gpustat_job){
        .user = "",
        .account = record->account,
        .partition = record->partition,
        .flags = job_flags(conversion, record),
        .id = record->job_id,
        .uid = record->user_id,
        .array_id = record->array_job_id,
        .array_task = -1,
        .array_limit = or_zero32(record->array_max_tasks),
        .het_id = record->het_job_id,
        .cpus = or_zero32(record->num_cpus),
        .qos = record->qos,
        .association = record->assoc_id,
        .submit_time = record->submit_time,
        .eligible_time = record->eligible_time,
        .name = record->name,
        .sluid = gpustat_job_sluid(record),
    };

    if (record->array_task_id != NO_VAL)
        job->array_task = record->array_task_id;
    if (record->het_job_id)
        job->het_offset = record->het_job_offset;

    /* A suspended job's clock has stopped, and an unlimited one shows a made-up end. */
    if (base_state(record) == JOB_RUNNING && record->time_limit != INFINITE)
        job->end_time = record->end_time;

    if (base_state(record) == JOB_PENDING) {
        convert_request(conversion, record, job);
        convert_waiting(conversion, record, job);
    } else {
        convert_allocation(conversion, record, job);
        convert_running(record, job);
    }
}

/* Slurm lists finished jobs for a while, and in a federation those that a sibling has taken. */
static bool is_active(const slurm_job_info_t *record)
{
    if (record->job_state & JOB_REVOKED)
        return false;

    uint32_t state = base_state(record);
    return state == JOB_PENDING || state == JOB_RUNNING || state == JOB_SUSPENDED;
}

void gpustat_convert_jobs(struct gpustat_conversion *conversion, bool with_names)
{
    const job_info_msg_t *reply = conversion->replies->jobs;
    struct gpustat_cluster *cluster = conversion->cluster;

    cluster->jobs_time = reply->last_update;
    cluster->jobs = gpustat_alloc(conversion->pool, reply->record_count, sizeof *cluster->jobs);

    for (size_t i = 0; i < reply->record_count; i++) {
        const slurm_job_info_t *record = &reply->job_array[i];
        if (!is_active(record))
            continue;

        struct gpustat_job *job = &cluster->jobs[cluster->job_count++];
        convert_job(conversion, record, job);
        if (with_names)
            job->user = gpustat_user_name(conversion->slurm, record->user_id);
    }
}
