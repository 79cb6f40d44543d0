/* Asks the scheduler when a job would start. */
#include "session.h"

#include "gpustat/hostlist.h"

#include <errno.h>

static void describe_job(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                         job_desc_msg_t *job)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    /* Slurm's fields are not const, but it only reads them. */
    job->name = (char *)"slurm-gpustat";
    job->work_dir = (char *)"/";
    job->user_id = (uint32_t)request->uid;
    job->group_id = (uint32_t)request->gid;
    job->account = (char *)request->account;
    job->qos = (char *)request->qos;
    job->partition = (char *)choice->partition->name;
    job->features = (char *)choice->constraint;
    job->exc_nodes = (char *)choice->exclude;
    /* The one spelling that every release takes. */
    job->tres_per_node = (char *)gpustat_print(pool, "gres:%s", choice->gres);
    job->min_nodes = job->max_nodes = job->min_cpus = (uint32_t)request->nodes;
    if (request->cpus) {
        job->cpus_per_task = job->pn_min_cpus = (uint16_t)request->cpus;
        job->min_cpus = (uint32_t)gpustat_min(request->cpus * request->nodes, INT32_MAX);
        job->bitflags |= JOB_CPUS_SET;
    }
    if (request->mem_mib || request->all_memory)
        job->pn_min_memory = (uint64_t)request->mem_mib;
    if (request->seconds)
        job->time_limit =
            request->seconds >= GPUSTAT_UNLIMITED ? INFINITE : (uint32_t)(request->seconds / 60);
}

static int read_refusal(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                        struct gpustat_answer *answer, struct gpustat_error *error)
{
    int cause = errno;
    const char *text = slurm->api.slurm_strerror(cause);
    switch (cause) {
    case ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE:
    case ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE:
    case ESLURM_NODE_NOT_AVAIL:
    case ESLURM_NODES_BUSY:
    case ESLURM_RESERVATION_BUSY:
    case ESLURM_RESERVATION_MAINT:
    case ESLURM_PARTITION_DOWN:
        answer->kind = GPUSTAT_NO_ESTIMATE;
        break;
    case ESLURM_ACCESS_DENIED:
    case ESLURM_INVALID_ACCOUNT:
    case ESLURM_INVALID_QOS:
    case ESLURM_JOB_MISSING_REQUIRED_PARTITION_GROUP:
        answer->kind = GPUSTAT_PARTITION_REFUSED;
        answer->why = gpustat_print(pool, "no access: %s", text);
        return 0;
    case ESLURM_USER_ID_MISSING:
        return gpustat_fail(error,
                            "only root may ask the scheduler for another user; add --no-ask");
    default:
        /* Below the controller's own codes are those of sockets and the protocol. */
        if ((cause < ESLURM_INVALID_PARTITION_NAME && cause != SLURM_ERROR) ||
            cause == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT) {
            errno = cause;
            return gpustat_slurm_fail(slurm, "start time", error);
        }
        answer->kind = GPUSTAT_REFUSED;
    }
    answer->why = gpustat_print(pool, "Slurm says: %s", text);
    return 0;
}

static int ask(void *context, struct gpustat_pool *pool, const struct gpustat_choice *choice,
               struct gpustat_answer *answer, struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = context;
    const struct gpustat_slurm_api *api = &slurm->api;
    job_desc_msg_t job;
    will_run_response_msg_t *reply = NULL;
    api->slurm_init_job_desc_msg(&job);
    describe_job(pool, choice, &job);
    *api->working_cluster_rec = slurm->replies[choice->cluster].remote;
    int result = 0;
    bool refused = api->slurm_job_will_run2(&job, &reply) != 0 || !reply;
    if (refused && errno == ESLURM_INVALID_QOS && job.qos &&
        !gpustat_uses_slurmdbd(slurm->replies[choice->cluster].conf)) {
        result =
            gpustat_fail(error, "no QOS '%s': this cluster has none; leave --qos out", job.qos);
    } else if (refused) {
        result = read_refusal(slurm, pool, answer, error);
    } else {
        answer->start = reply->start_time;
        struct gpustat_items victims = gpustat_items_of(slurm, pool, reply->preemptee_job_id);
        for (size_t i = 0; i < victims.count; i++)
            gpustat_ids_add(pool, &answer->victims, *(const uint32_t *)victims.at[i]);
        result =
            gpustat_hostlist_expand(pool, gpustat_span_of(reply->node_list), &answer->nodes, error);
        api->slurm_free_will_run_response_msg(reply);
    }
    *api->working_cluster_rec = NULL;
    return result;
}

struct gpustat_scheduler gpustat_slurm_scheduler(struct gpustat_slurm *slurm)
{
    return (struct gpustat_scheduler){slurm, ask, gpustat_slurm_limits};
}
