/* Jobs: from Slurm's records to the model's. */
#include "session.h"

#include <string.h>

/* The reason lags a scheduling pass behind, so the job's own fields are asked first. */
static bool is_blocked(const slurm_job_info_t *job, int64_t now)
{
    if (job->priority == 0 || (job->dependency && *job->dependency) || job->eligible_time > now)
        return true;
    switch (job->state_reason) {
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
        return job->resv_name && *job->resv_name;
    case WAIT_PART_DOWN:
    case WAIT_PART_INACTIVE:
    case WAIT_PART_NODE_LIMIT:
    case WAIT_PART_TIME_LIMIT:
        /* Of several partitions, the reason speaks only of the one that was tried last. */
        return !job->partition || !strchr(job->partition, ',');
    default:
        return true;
    }
}

static int64_t job_flags(const slurm_job_info_t *job, int64_t now)
{
    uint32_t base = job->job_state & JOB_STATE_BASE;
    int64_t flags = 0;
    if (base == JOB_PENDING)
        flags |= GPUSTAT_JOB_PENDING | (is_blocked(job, now) ? GPUSTAT_JOB_BLOCKED : 0);
    if (base == JOB_PENDING && job->state_reason == WAIT_NODE_NOT_AVAIL)
        flags |= GPUSTAT_JOB_LACKS_NODES;
    if (base == JOB_SUSPENDED)
        flags |= GPUSTAT_JOB_SUSPENDED;
    if (job->job_state & JOB_CONFIGURING)
        flags |= GPUSTAT_JOB_CONFIGURING;
    if (gpustat_job_oversubscribes(job))
        flags |= GPUSTAT_JOB_SHARING;
    if (gpustat_job_holds_block(job))
        flags |= GPUSTAT_JOB_HOLDS_BLOCK;
    if (job->resv_name && *job->resv_name)
        flags |= GPUSTAT_JOB_IN_RESERVATION;
    return flags;
}

static int64_t or_zero32(uint32_t value)
{
    return value >= NO_VAL ? 0 : value;
}

static int64_t or_zero16(uint16_t value)
{
    return value >= NO_VAL16 ? 0 : value;
}

/* The GRES detail has one text for each node, in the order of the node ranges. */
static void convert_allocation(struct gpustat_conversion *c, const slurm_job_info_t *record,
                               struct gpustat_job *job)
{
    struct gpustat_node_walk walk = gpustat_walk_nodes(c->replies, record->node_inx);
    for (uint32_t position = 0; gpustat_next_node(&walk); position++) {
        if (c->ids[walk.at] < 0)
            continue;
        gpustat_ids_add(c->pool, &job->nodes, (size_t)c->ids[walk.at]);
        if (position < record->gres_detail_cnt) {
            const char *detail = record->gres_detail_str[position];
            gpustat_list_add(c->pool, &job->gres, detail ? detail : "");
        }
    }
}

/* num_nodes is the scheduler's guess, and for a range such as -N1-4 it guesses the most. */
static int64_t fewest_nodes(const slurm_job_info_t *record)
{
    int64_t nodes = or_zero32(record->num_nodes);
    for (struct gpustat_span rest = gpustat_span_of(record->tres_req_str), item;
         or_zero32(record->max_nodes) && gpustat_span_next(&rest, ',', &item);)
        if (gpustat_span_skip(&item, "node="))
            gpustat_span_number(item, &nodes);
    return nodes;
}

static void convert_request(struct gpustat_conversion *c, const slurm_job_info_t *record,
                            struct gpustat_job *job)
{
    /* The text of the task list is cut at 64 bytes; the bitmap is whole. */
    job->array_tasks =
        record->array_bitmap ? c->slurm->api.slurm_bit_set_count(record->array_bitmap) : 1;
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

void gpustat_convert_jobs(struct gpustat_conversion *c, bool with_names)
{
    const job_info_msg_t *reply = c->replies->jobs;
    struct gpustat_cluster *cluster = c->cluster;
    cluster->jobs = gpustat_alloc(c->pool, reply->record_count, sizeof *cluster->jobs);
    for (size_t i = 0; !c->pool->failed && i < reply->record_count; i++) {
        const slurm_job_info_t *record = &reply->job_array[i];
        uint32_t base = record->job_state & JOB_STATE_BASE;
        if ((base != JOB_PENDING && base != JOB_RUNNING && base != JOB_SUSPENDED) ||
            (record->job_state & JOB_REVOKED))
            continue;
        struct gpustat_job *job = &cluster->jobs[cluster->job_count++];
        *job = (struct gpustat_job){
            .user = with_names ? gpustat_user_name(c->slurm, record->user_id) : "",
            .account = record->account,
            .partition = record->partition,
            .flags = job_flags(record, c->now),
            .id = record->job_id,
            .uid = record->user_id,
            .array_id = record->array_job_id,
            .array_task = record->array_task_id == NO_VAL ? -1 : (int64_t)record->array_task_id,
            .array_limit = or_zero32(record->array_max_tasks),
            .het_id = record->het_job_id,
            .het_offset = record->het_job_id ? record->het_job_offset : 0,
            .cpus = or_zero32(record->num_cpus),
            .qos = record->qos,
            .association = record->assoc_id,
        };
        /* A suspended job's clock has stopped, and an unlimited one shows a made-up end. */
        if (base == JOB_RUNNING && record->time_limit != INFINITE)
            job->end_time = record->end_time;
        if (base == JOB_PENDING)
            convert_request(c, record, job);
        else
            convert_allocation(c, record, job);
    }
}
