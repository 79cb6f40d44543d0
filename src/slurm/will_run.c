#include "libslurm.h"
#include "session.h"
#include "util/pool.h"
#include "util/text.h"

#include <errno.h>
#include <unistd.h>

#define MAX_MESSAGE 1024

/* libslurm hands a filter's message to nobody: it prints each line as an error. NULL if it has
 * printed none since `start`. */
static const char *read_message(struct gpustat_pool *pool, off_t start)
{
    char log[MAX_MESSAGE];
    struct gpustat_span rest = {
        log, (size_t)gpustat_max(pread(STDERR_FILENO, log, sizeof log, start), 0)};
    struct gpustat_list lines = {0};

    for (struct gpustat_span line; gpustat_span_next(&rest, '\n', &line);) {
        const char *label = memmem(line.at, line.length, "error: ", strlen("error: "));
        if (label)
            gpustat_span_advance(&line, (size_t)(label - line.at) + strlen("error: "));

        line = gpustat_span_trim(line);
        if (line.length)
            gpustat_list_add(pool, &lines, gpustat_copy(pool, line.at, line.length));
    }
    return lines.count ? gpustat_list_join(pool, &lines, " ") : NULL;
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
    gpustat_fill_job_message(pool, submission->desc, &job);
    job.user_id = (uint32_t)submission->uid;
    job.group_id = (uint32_t)submission->gid;

    int result = 0;
    off_t logged = submission->can_read_stderr ? lseek(STDERR_FILENO, 0, SEEK_END) : -1;
    will_run_response_msg_t *reply = NULL;
    *api->working_cluster_rec = replies->remote;
    if (api->slurm_job_will_run2(&job, &reply) == 0 && reply)
        api->slurm_free_will_run_response_msg(reply);
    else
        result = read_refusal(slurm, pool, refusal, error);
    *api->working_cluster_rec = NULL;

    const char *message = refusal->why && logged >= 0 ? read_message(pool, logged) : NULL;
    if (message)
        refusal->why = gpustat_print(pool, "the site's submit filter says: %s", message);
    return result;
}
