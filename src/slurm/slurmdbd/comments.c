/* Writes runs' Jobstats summaries into their AdminComments. This is all that we ever change. */
#include "acct/sums.h"
#include "database.h"

#include <errno.h>

/* A job's record ends before its steps have sent their CPU time and memory. */
#define ROUNDS_FOR_STEPS 5
#define MIB ((int64_t)1 << 20)

/* slurmdbd cannot be told to change a comment only if it is empty. But a change locks the row until
 * it is committed, and meanwhile a second connection still reads what was there. */
struct writer {
    struct gpustat_database database, witness;
    struct gpustat_pool *pool;
};

static struct gpustat_run_record describe(const struct writer *writer, const slurmdb_job_rec_t *job,
                                          bool *has_open_step)
{
    const char *tres = job->tres_alloc_str;
    struct gpustat_run_record record = {
        .end = job->end,
        .elapsed = gpustat_elapsed_of(job, job->end),
        .gpus = gpustat_gpus_by_ids(&writer->database.tres, tres),
        .cpus = gpustat_max(0, gpustat_tres_value(tres, GPUSTAT_CPU_TRES_ID)),
        .mem_bytes = gpustat_max(0, gpustat_tres_value(tres, GPUSTAT_MEM_TRES_ID)) * MIB,
    };

    struct gpustat_items steps = gpustat_items_of(writer->database.slurm, writer->pool, job->steps);
    for (size_t i = 0; i < steps.count; i++) {
        const slurmdb_step_rec_t *step = steps.at[i];
        int64_t bytes = gpustat_tres_value(step->stats.tres_usage_in_tot, GPUSTAT_MEM_TRES_ID);

        record.cpu_seconds += (double)step->tot_cpu_sec + (double)step->tot_cpu_usec / 1e6;
        record.used_bytes = gpustat_max(record.used_bytes, bytes);
        *has_open_step |= (step->state & JOB_STATE_BASE) == JOB_RUNNING || !step->end;
    }
    return record;
}

/* Returns whether the one record that meets the condition has no comment, or -1. */
static int is_still_empty(const struct gpustat_database *witness, slurmdb_job_cond_t *condition,
                          struct gpustat_pool *pool, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &witness->slurm->api;

    /* Within one transaction the database would keep showing what it showed first. */
    api->slurmdb_connection_commit(witness->connection, false);
    gpustat_begin_query(witness);
    void *list = api->slurmdb_jobs_get(witness->connection, condition);
    if (!list)
        return gpustat_fail_to_ask(witness, error);

    struct gpustat_items jobs = gpustat_items_of(witness->slurm, pool, list);
    const slurmdb_job_rec_t *job = jobs.count == 1 ? jobs.at[0] : NULL;
    bool is_empty = job && gpustat_span_of(job->admin_comment).length == 0;

    api->slurm_list_destroy(list);
    return is_empty;
}

/* Returns whether it has, or -1. */
static int change(const struct writer *writer, slurmdb_job_cond_t *condition, const char *summary,
                  struct gpustat_error *error)
{
    const struct gpustat_database *database = &writer->database;
    const struct gpustat_slurm_api *api = &database->slurm->api;

    /* slurmdbd puts the comment into SQL as it is. A summary has only base64's characters. */
    slurmdb_job_rec_t values = {.derived_ec = NO_VAL, .admin_comment = (char *)summary};
    gpustat_begin_query(database);
    void *changed = api->slurmdb_job_modify(database->connection, condition, &values);
    if (!changed && errno == ESLURM_ACCESS_DENIED)
        return gpustat_fail(error, "slurmdbd lets only its admins write a job's AdminComment; run "
                                   "sample as root");

    int result = 0;
    if (changed && api->slurm_list_count(changed) == 1)
        result = is_still_empty(&writer->witness, condition, writer->pool, error);
    if (changed)
        api->slurm_list_destroy(changed);

    if (api->slurmdb_connection_commit(database->connection, result == 1) != 0 && result == 1)
        return gpustat_fail_to_ask(database, error);
    return result;
}

/* An id stands for all runs of a requeued job, and for a whole array or heterogeneous job. Beside
 * an id, slurmdbd heeds the times only if a state is given too, and then goes by the end. */
static int write_comment(const struct writer *writer, const slurmdb_job_rec_t *job,
                         const char *summary, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &writer->database.slurm->api;
    slurm_selected_step_t selected = gpustat_select_job(job->jobid);
    if (job->array_job_id && job->array_task_id != NO_VAL) {
        selected.step_id.job_id = job->array_job_id;
        selected.array_task_id = job->array_task_id;
    }

    slurmdb_job_cond_t condition = gpustat_job_condition(&writer->database, job->end, job->end);
    condition.flags |= JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_WHOLE_HETJOB;
    condition.step_list = api->slurm_list_create(NULL);
    condition.state_list = api->slurm_list_create(NULL);
    api->slurm_list_append(condition.step_list, &selected);
    api->slurm_list_append(condition.state_list,
                           (char *)gpustat_print(writer->pool, "%u", job->state));

    int result = change(writer, &condition, summary, error);
    api->slurm_list_destroy(condition.step_list);
    api->slurm_list_destroy(condition.state_list);
    return result;
}

/* Returns whether the run needs nothing more, or -1. */
static int settle(const struct writer *writer, const slurmdb_job_rec_t *job,
                  const struct gpustat_run_sums *run, struct gpustat_error *error)
{
    if (gpustat_span_of(job->admin_comment).length)
        return 1;

    bool has_open_step = false;
    struct gpustat_run_record record = describe(writer, job, &has_open_step);
    if (has_open_step && run->asked < ROUNDS_FOR_STEPS)
        return 0;
    return write_comment(writer, job, gpustat_summarise(writer->pool, run, &record), error);
}

static bool is_among(const struct gpustat_run_sums *run, struct gpustat_run_sums *const *runs,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (runs[i] == run)
            return true;
    return false;
}

/* NULL on failure. */
static void *read_records(const struct writer *writer, struct gpustat_run_sums *const *runs,
                          size_t count)
{
    const struct gpustat_slurm_api *api = &writer->database.slurm->api;
    slurm_selected_step_t *jobs = gpustat_alloc(writer->pool, count, sizeof *jobs);

    slurmdb_job_cond_t condition = gpustat_job_condition(&writer->database, 0, UINT32_MAX);
    condition.flags &= ~(uint32_t)JOBCOND_FLAG_NO_STEP;
    condition.step_list = api->slurm_list_create(NULL);
    for (size_t i = 0; i < count; i++) {
        jobs[i] = gpustat_select_job((uint32_t)runs[i]->id);
        api->slurm_list_append(condition.step_list, &jobs[i]);
    }

    gpustat_begin_query(&writer->database);
    void *list = api->slurmdb_jobs_get(writer->database.connection, &condition);
    api->slurm_list_destroy(condition.step_list);
    return list;
}

static int write_connected(struct writer *writer, const struct gpustat_sums *sums,
                           struct gpustat_run_sums *const *runs, size_t count,
                           struct gpustat_error *error)
{
    struct gpustat_database *database = &writer->database;
    const struct gpustat_slurm_api *api = &database->slurm->api;
    if (gpustat_read_tres_ids(database, error) < 0)
        return -1;

    api->slurm_list_append(database->clusters, (char *)sums->cluster);
    void *list = read_records(writer, runs, count);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    int result = 0;
    struct gpustat_items jobs = gpustat_items_of(database->slurm, writer->pool, list);
    for (size_t i = 0; i < jobs.count && result >= 0; i++) {
        const slurmdb_job_rec_t *job = jobs.at[i];
        struct gpustat_run_sums *run =
            gpustat_sums_of_record(sums, job->jobid, gpustat_start_of(job), job->end);
        if (!gpustat_has_started(job) || !job->end || !is_among(run, runs, count))
            continue;

        result = settle(writer, job, run, error);
        run->is_settled |= result == 1;
    }

    api->slurm_list_destroy(list);
    return result < 0 ? -1 : 0;
}

int gpustat_write_summaries(struct gpustat_slurm *slurm, const struct gpustat_sums *sums,
                            struct gpustat_run_sums *const *runs, size_t count,
                            struct gpustat_error *error)
{
    if (!gpustat_uses_slurmdbd(slurm->api.slurm_conf)) {
        for (size_t i = 0; i < count; i++)
            runs[i]->is_settled = true;
        return 0;
    }

    static const struct gpustat_query everything;
    struct gpustat_pool pool = {0};
    struct gpustat_usage_table table = {.pool = &pool, .query = &everything};
    struct gpustat_database unconnected = {.slurm = slurm, .table = &table};
    struct writer writer = {unconnected, unconnected, &pool};

    int result = gpustat_connect(&writer.database, error);
    if (result == 0) {
        result = gpustat_connect(&writer.witness, error);
        if (result == 0)
            result = write_connected(&writer, sums, runs, count, error);
        gpustat_disconnect(&writer.witness);
    }

    gpustat_disconnect(&writer.database);
    gpustat_pool_release(&pool);
    return result;
}
