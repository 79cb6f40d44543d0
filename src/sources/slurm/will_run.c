#include "will_run.h"

#include "session.h"

#include <errno.h>
#include <inttypes.h>

static void describe_sizes(struct gpustat_pool *pool, const struct gpustat_request *request,
                           job_desc_msg_t *job)
{
    /* As sbatch fills these in for -N and -c, with one task on each node. */
    job->min_nodes = (uint32_t)request->nodes;
    job->max_nodes = (uint32_t)request->nodes;
    job->min_cpus = (uint32_t)request->nodes;
    int64_t cpus =
        gpustat_max(request->cpus, gpustat_min(request->cpus_per_gpu * request->gpus, INT16_MAX));
    if (cpus) {
        job->cpus_per_task = (uint16_t)cpus;
        job->pn_min_cpus = (uint16_t)cpus;
        job->min_cpus = (uint32_t)gpustat_min(cpus * request->nodes, INT32_MAX);
        job->bitflags |= JOB_CPUS_SET;
    }

    if (request->mem_mib || request->all_memory)
        job->pn_min_memory = (uint64_t)request->mem_mib;
    if (request->mem_per_cpu_mib)
        job->pn_min_memory = (uint64_t)request->mem_per_cpu_mib | MEM_PER_CPU;
    if (request->mem_per_gpu_mib)
        job->mem_per_tres =
            (char *)gpustat_print(pool, "gres:gpu:%" PRId64, request->mem_per_gpu_mib);

    if (request->seconds >= GPUSTAT_UNLIMITED)
        job->time_limit = INFINITE;
    else if (request->seconds)
        job->time_limit = (uint32_t)(request->seconds / 60);
}

static void describe_job(struct gpustat_pool *pool, const struct gpustat_submission *submission,
                         job_desc_msg_t *job)
{
    const struct gpustat_request *request = submission->request;

    /* Slurm's fields are not const, but it only reads them. */
    job->name = (char *)"slurm-gpustat";
    job->work_dir = (char *)"/";
    job->user_id = (uint32_t)request->uid;
    job->group_id = (uint32_t)request->gid;
    job->account = (char *)request->account;
    job->qos = (char *)request->qos;
    job->partition = (char *)submission->partition;
    job->features = (char *)submission->constraint;
    job->exc_nodes = (char *)submission->exclude;
    job->reservation = (char *)request->reservation;
    if (request->exclusive)
        job->shared = JOB_SHARED_NONE;

    /* The one spelling that every release takes. */
    job->tres_per_node = (char *)gpustat_print(pool, "gres:%s", submission->gres);

    describe_sizes(pool, request, job);
}

/* Below the controller's own codes are those of sockets and the protocol. */
static bool is_failure_to_talk(int cause)
{
    if (cause == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT ||
        cause == SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT)
        return true;
    return cause < ESLURM_INVALID_PARTITION_NAME && cause != SLURM_ERROR;
}

static int read_refusal(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                        struct gpustat_refusal *refusal, struct gpustat_error *error)
{
    int cause = errno;
    const char *text = slurm->api.slurm_strerror(cause);

    switch (cause) {
    case ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE:
    case ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE:
    case ESLURM_NODE_NOT_AVAIL:
    case ESLURM_NODES_BUSY:
    case ESLURM_RESERVATION_NOT_USABLE:
    case ESLURM_RESERVATION_BUSY:
    case ESLURM_RESERVATION_MAINT:
    case ESLURM_PARTITION_DOWN:
        /* It would queue the job. */
        return 0;
    case ESLURM_ACCESS_DENIED:
    case ESLURM_INVALID_ACCOUNT:
    case ESLURM_INVALID_QOS:
    case ESLURM_JOB_MISSING_REQUIRED_PARTITION_GROUP:
        refusal->is_for_partition = true;
        refusal->why = gpustat_print(pool, "no access: %s", text);
        return 0;
    case ESLURM_USER_ID_MISSING:
        return gpustat_fail(error,
                            "only root may ask the scheduler for another user; add --no-ask");
    default:
        if (is_failure_to_talk(cause)) {
            errno = cause;
            return gpustat_slurm_fail(slurm, "start time", error);
        }
    }

    refusal->why = gpustat_print(pool, "Slurm says: %s", text);
    return 0;
}

int gpustat_ask_will_run(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                         const struct gpustat_submission *submission,
                         struct gpustat_refusal *refusal, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    const struct gpustat_replies *replies = &slurm->replies[submission->cluster];

    job_desc_msg_t job;
    api->slurm_init_job_desc_msg(&job);
    describe_job(pool, submission, &job);

    int result = 0;
    will_run_response_msg_t *reply = NULL;
    *api->working_cluster_rec = replies->remote;
    if (api->slurm_job_will_run2(&job, &reply) == 0 && reply)
        api->slurm_free_will_run_response_msg(reply);
    else
        result = read_refusal(slurm, pool, refusal, error);
    *api->working_cluster_rec = NULL;

    return result;
}
