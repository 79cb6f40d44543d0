/* Whether Slurm, with the site's submit filters, would accept a job. */
#include "libslurm.h"
#include "session.h"
#include "util/pool.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* Slurm's fields are not const, but it only reads them. */
static char *text_of(const struct gpustat_job_desc *desc, enum gpustat_option_id id)
{
    return (char *)gpustat_given_text(desc, id);
}

/* Adds the option's items to a list such as "gres/gpu:a100:2,gres/shard:1". */
static void add_gres(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                     enum gpustat_option_id id, char **list)
{
    const struct gpustat_given *given = &desc->given[id];
    struct gpustat_span rest = gpustat_span_of(given->text);

    if (given->option && given->option->argument != GPUSTAT_TEXT_ARGUMENT)
        rest = gpustat_span_of(gpustat_print(pool, "%" PRId64, given->number));

    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);)
        if (item.length && !gpustat_span_is_nocase(item, "none"))
            *list = (char *)gpustat_print(
                pool, "%s%sgres%c%s%.*s", *list ? *list : "", *list ? "," : "",
                desc->release >= 2311 ? '/' : ':',
                id == GPUSTAT_OPT_GRES ? "" : "gpu:", GPUSTAT_SPAN_ARGS(item));
}

static void fill_gres(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                      job_desc_msg_t *job)
{
    job->tres_per_task = text_of(desc, GPUSTAT_OPT_TRES_PER_TASK);

    add_gres(pool, desc, GPUSTAT_OPT_GPUS, &job->tres_per_job);
    add_gres(pool, desc, GPUSTAT_OPT_GPUS_PER_NODE, &job->tres_per_node);
    add_gres(pool, desc, GPUSTAT_OPT_GRES, &job->tres_per_node);
    add_gres(pool, desc, GPUSTAT_OPT_GPUS_PER_SOCKET, &job->tres_per_socket);
    add_gres(pool, desc, GPUSTAT_OPT_GPUS_PER_TASK, &job->tres_per_task);
    add_gres(pool, desc, GPUSTAT_OPT_CPUS_PER_GPU, &job->cpus_per_tres);
    add_gres(pool, desc, GPUSTAT_OPT_MEM_PER_GPU, &job->mem_per_tres);
}

static void set_count(uint16_t *field, int64_t count)
{
    if (count)
        *field = (uint16_t)gpustat_min(count, INT16_MAX);
}

static void fill_tasks(const struct gpustat_job_desc *desc, job_desc_msg_t *job)
{
    const struct gpustat_job_size *size = &desc->size;
    const struct gpustat_given *given = desc->given;
    int64_t tasks =
        given[GPUSTAT_OPT_OVERCOMMIT].option ? size->min_nodes : gpustat_tasks_in_all(size);

    if (given[GPUSTAT_OPT_NODES].option || size->min_nodes > 1) {
        job->min_nodes = (uint32_t)size->min_nodes;
        job->max_nodes = (uint32_t)size->max_nodes;
    }
    if (size->tasks) {
        job->num_tasks = (uint32_t)gpustat_min(size->tasks, INT32_MAX);
        job->bitflags |= JOB_NTASKS_SET;
    }
    if (size->cpus_per_task)
        job->bitflags |= JOB_CPUS_SET;
    if (given[GPUSTAT_OPT_OVERCOMMIT].option)
        job->overcommit = 1;

    job->min_cpus = (uint32_t)gpustat_min(tasks * gpustat_max(size->cpus_per_task, 1), INT32_MAX);
    set_count(&job->cpus_per_task, size->cpus_per_task);
    set_count(&job->pn_min_cpus,
              gpustat_max(size->cpus_per_task, given[GPUSTAT_OPT_MINCPUS].number));
    set_count(&job->ntasks_per_node, given[GPUSTAT_OPT_NTASKS_PER_NODE].number);
    set_count(&job->ntasks_per_tres, given[GPUSTAT_OPT_NTASKS_PER_GPU].number);
    set_count(&job->ntasks_per_socket, given[GPUSTAT_OPT_NTASKS_PER_SOCKET].number);
    set_count(&job->ntasks_per_core, given[GPUSTAT_OPT_NTASKS_PER_CORE].number);
    set_count(&job->sockets_per_node, size->sockets_per_node);
    set_count(&job->cores_per_socket, size->cores_per_socket);
    set_count(&job->threads_per_core, size->threads_per_core);
}

static void set_minutes(uint32_t *field, int64_t seconds)
{
    if (seconds)
        *field =
            seconds >= GPUSTAT_UNLIMITED ? INFINITE : (uint32_t)(seconds / GPUSTAT_MINUTE_SECONDS);
}

/* Fills an initialised message with what submit filters look at, borrowing from the description.
 * It leaves out --spread-job, with which some jobs crash the slurmctld of 24.11. */
static void fill_job_message(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                             job_desc_msg_t *job)
{
    static char *environment[] = {(char *)"SLURM_GET_USER_ENV=0", NULL};
    const struct gpustat_given *given = desc->given;

    job->name = (char *)gpustat_name_of_job(desc);
    job->script = (char *)desc->script;
    job->environment = environment;
    job->env_size = 1;
    job->work_dir = (char *)"/";

    job->account = text_of(desc, GPUSTAT_OPT_ACCOUNT);
    job->array_inx = desc->script ? text_of(desc, GPUSTAT_OPT_ARRAY) : NULL;
    job->comment = text_of(desc, GPUSTAT_OPT_COMMENT);
    job->exc_nodes = text_of(desc, GPUSTAT_OPT_EXCLUDE);
    job->features = text_of(desc, GPUSTAT_OPT_CONSTRAINT);
    job->licenses = text_of(desc, GPUSTAT_OPT_LICENSES);
    job->mail_user = text_of(desc, GPUSTAT_OPT_MAIL_USER);
    job->partition = text_of(desc, GPUSTAT_OPT_PARTITION);
    job->qos = text_of(desc, GPUSTAT_OPT_QOS);
    job->req_nodes = text_of(desc, GPUSTAT_OPT_NODELIST);
    job->reservation = text_of(desc, GPUSTAT_OPT_RESERVATION);
    job->std_err = text_of(desc, GPUSTAT_OPT_ERROR);
    job->std_out = text_of(desc, GPUSTAT_OPT_OUTPUT);
    job->wckey = text_of(desc, GPUSTAT_OPT_WCKEY);

    if (given[GPUSTAT_OPT_EXCLUSIVE].option)
        job->shared = given[GPUSTAT_OPT_EXCLUSIVE].text ? JOB_SHARED_USER : JOB_SHARED_NONE;
    if (given[GPUSTAT_OPT_MEM].option)
        job->pn_min_memory = (uint64_t)given[GPUSTAT_OPT_MEM].number;
    if (given[GPUSTAT_OPT_MEM_PER_CPU].option)
        job->pn_min_memory = (uint64_t)given[GPUSTAT_OPT_MEM_PER_CPU].number | MEM_PER_CPU;

    set_minutes(&job->time_limit, given[GPUSTAT_OPT_TIME].number);
    set_minutes(&job->time_min, given[GPUSTAT_OPT_TIME_MIN].number);
    fill_gres(pool, desc, job);
    fill_tasks(desc, job);
}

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
    fill_job_message(pool, submission->desc, &job);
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
