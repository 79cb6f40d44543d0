/* From slurmdbd's job records to runs in the usage table. */
#include "acct/sums.h"
#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "database.h"
#include "events.h"
#include "rollups.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

/* slurmdbd goes through all the ids for each record. */
#define IDS_PER_QUERY 1000

/* Start it zeroed. */
struct gpustat_second_look {
    size_t job_count;
    slurm_selected_step_t *jobs;
    size_t reply_count;
    void **replies;
    struct gpustat_map records; /* by their row in the database */
};

static struct gpustat_span key_of(struct gpustat_pool *pool, const slurmdb_job_rec_t *job)
{
    return gpustat_span_of(gpustat_print(pool, "%" PRIu64 " %s", job->db_index, job->cluster));
}

static void look_again_at(struct gpustat_pool *pool, struct gpustat_second_look *look,
                          const slurmdb_job_rec_t *job)
{
    *GPUSTAT_APPEND(pool, look->jobs, look->job_count) = gpustat_select_job(job->jobid);
}

static int ask(struct gpustat_database *database, struct gpustat_pool *pool,
               struct gpustat_second_look *look, slurmdb_job_cond_t *condition,
               struct gpustat_error *error)
{
    void **reply = GPUSTAT_APPEND(pool, look->replies, look->reply_count);

    gpustat_begin_query(database);
    *reply = database->slurm->api.slurmdb_jobs_get(database->connection, condition);
    if (!*reply)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items jobs = gpustat_items_of(database->slurm, pool, *reply);
    for (size_t i = 0; i < jobs.count; i++)
        gpustat_map_put(pool, &look->records, key_of(pool, jobs.at[i]), jobs.at[i]);
    return 0;
}

/* Makes no call if there are no jobs. */
static int look_again(struct gpustat_database *database, struct gpustat_pool *pool,
                      struct gpustat_second_look *look, slurmdb_job_cond_t condition,
                      struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    int result = 0;

    for (size_t first = 0; first < look->job_count && result == 0; first += IDS_PER_QUERY) {
        condition.step_list = api->slurm_list_create(NULL);
        for (size_t i = first; i < look->job_count && i < first + IDS_PER_QUERY; i++)
            api->slurm_list_append(condition.step_list, &look->jobs[i]);

        result = ask(database, pool, look, &condition, error);
        api->slurm_list_destroy(condition.step_list);
    }
    return result;
}

/* The new record of the same run, or NULL. */
static const slurmdb_job_rec_t *seen_again(struct gpustat_pool *pool,
                                           const struct gpustat_second_look *look,
                                           const slurmdb_job_rec_t *job)
{
    return look->records.count ? gpustat_map_get(&look->records, key_of(pool, job)) : NULL;
}

static void end_second_look(const struct gpustat_database *database,
                            const struct gpustat_second_look *look)
{
    for (size_t i = 0; i < look->reply_count; i++)
        if (look->replies[i])
            database->slurm->api.slurm_list_destroy(look->replies[i]);
}

/* The memory of a record and of a step, unpacked and as they came, apart from long texts. */
#define RECORD_BYTES 1600
#define STEP_BYTES 2400

/* The records of one reply, on their way into the usage table. */
struct batch {
    struct gpustat_database *database;
    struct gpustat_job_reply *reply;
    struct gpustat_pool pool;
    int64_t now;

    struct gpustat_map resizes; /* a job's id and the time at which one of its records ended so */
    struct gpustat_second_look all_steps;
};

static const char *name_of(struct gpustat_pool *pool, const slurmdb_job_rec_t *job)
{
    struct gpustat_job ids = {
        .id = job->jobid,
        .array_id = job->array_job_id,
        .array_task = -1,
        .het_id = job->het_job_id,
        .het_offset = job->het_job_offset,
    };
    if (job->array_task_id != NO_VAL)
        ids.array_task = job->array_task_id;

    return gpustat_job_name(pool, &ids);
}

/* slurmdbd gives no name for a user without an association. */
static const char *user_of(struct gpustat_slurm *slurm, const slurmdb_job_rec_t *job)
{
    if (job->user)
        return job->user;
    return gpustat_user_name(slurm, job->uid);
}

static int64_t end_of(const struct batch *batch, const slurmdb_job_rec_t *job)
{
    return job->end ? job->end : batch->now;
}

/* A record is in every slice that it touches, and belongs to the first. */
static bool belongs_here(const struct batch *batch, const slurmdb_job_rec_t *job)
{
    int64_t first = gpustat_has_started(job) ? gpustat_start_of(job) : job->eligible;

    return (first >= batch->reply->from || batch->reply->is_earliest) && first < batch->reply->to;
}

static bool ran_in_period(const struct batch *batch, const slurmdb_job_rec_t *job)
{
    return gpustat_has_started(job) && gpustat_start_of(job) < batch->database->until &&
           end_of(batch, job) >= batch->database->since;
}

static struct gpustat_span resize_key(const int64_t (*id_and_time)[2])
{
    return (struct gpustat_span){(const char *)*id_and_time, sizeof *id_and_time};
}

/* 0 for the record after a resize, which waited for nothing. */
static int64_t eligible_of(const struct batch *batch, const slurmdb_job_rec_t *job)
{
    const int64_t key[2] = {job->jobid, gpustat_start_of(job)};
    if (job->start < job->submit || gpustat_map_get(&batch->resizes, resize_key(&key)))
        return 0;

    return job->eligible > 0 && job->eligible <= job->start ? job->eligible : job->submit;
}

static int64_t bytes_of(const struct batch *batch, const slurmdb_job_rec_t *job)
{
    const char *texts[] = {job->admin_comment, job->submit_line, job->nodes, job->work_dir};
    int64_t bytes = RECORD_BYTES;

    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        bytes += 2 * (int64_t)gpustat_span_of(texts[i]).length;
    if (job->steps)
        bytes += (int64_t)STEP_BYTES * batch->database->slurm->api.slurm_list_count(job->steps);
    return bytes;
}

/* Notes what the record tells of others, and what it lacks itself. */
static void take_note_of(struct batch *batch, const slurmdb_job_rec_t *job)
{
    struct gpustat_database *database = batch->database;
    const int64_t key[2] = {job->jobid, job->end};
    if (job->state & JOB_RESIZING)
        gpustat_map_put(&batch->pool, &batch->resizes, resize_key(&key), job);
    if (!belongs_here(batch, job))
        return;

    batch->reply->bytes += bytes_of(batch, job);
    int64_t gpus =
        gpustat_has_started(job) ? gpustat_gpus_by_ids(&database->tres, job->tres_alloc_str) : 0;
    gpustat_count_job_seconds(database, job, gpus, end_of(batch, job));
    if (gpus <= 0)
        return;

    if (!database->since)
        database->events_since = gpustat_min(database->events_since, gpustat_start_of(job));

    /* A reply has only the steps that touch the times asked about. */
    const slurmdb_job_cond_t *asked = batch->reply->condition;
    bool sticks_out =
        gpustat_start_of(job) < asked->usage_start || end_of(batch, job) > asked->usage_end;
    if (sticks_out && !(asked->flags & JOBCOND_FLAG_NO_STEP))
        look_again_at(&batch->pool, &batch->all_steps, job);
}

static void read_peaks(struct batch *batch, const slurmdb_job_rec_t *job,
                       struct gpustat_peaks *peaks)
{
    const struct gpustat_tres_ids *tres = &batch->database->tres;
    const slurmdb_job_rec_t *whole = seen_again(&batch->pool, &batch->all_steps, job);
    struct gpustat_items steps =
        gpustat_items_of(batch->database->slurm, &batch->pool, (whole ? whole : job)->steps);

    for (size_t i = 0; i < steps.count; i++) {
        const slurmdb_step_rec_t *step = steps.at[i];
        const char *most = step->stats.tres_usage_in_max;
        gpustat_add_step(peaks, step->stepname, gpustat_tres_value(most, tres->gpuutil),
                         gpustat_tres_value(most, tres->gpumem));
    }
}

static int describe_gpus(struct batch *batch, const slurmdb_job_rec_t *job,
                         struct gpustat_run_details *details, struct gpustat_error *error)
{
    struct gpustat_database *database = batch->database;
    if (!(batch->reply->condition->flags & JOBCOND_FLAG_NO_STEP))
        read_peaks(batch, job, &details->peaks);
    if (!database->table->usage_report)
        return 0;

    struct gpustat_recorded_gpus gpus = {
        .cluster = gpustat_recorded_cluster(database, job->cluster),
        .nodes = gpustat_span_of(job->nodes).at,
        .tres = job->tres_alloc_str,
        .time = gpustat_max(gpustat_start_of(job), database->since),
    };
    return gpustat_find_types(database, &batch->pool, gpus, &details->types, error);
}

/* The rollups have what came before. Returns whether anything is left of the run. */
static bool clip_to_rollups(const struct gpustat_purge *purge, struct gpustat_run *run)
{
    if (!purge->has_rollups || run->start >= purge->jobs_until)
        return true;
    if (run->end <= purge->jobs_until)
        return false;

    run->seconds = run->seconds * (run->end - purge->jobs_until) / (run->end - run->start);
    run->start = purge->jobs_until;
    run->eligible = 0;
    return true;
}

/* What `sample` would write if the run ended now, or its own comment if that has no figures. */
static struct gpustat_span summary_so_far(struct batch *batch, const slurmdb_job_rec_t *job,
                                          const struct gpustat_run *run)
{
    struct gpustat_usage_table *table = batch->database->table;
    const struct gpustat_run_sums *sums = NULL;
    if (gpustat_span_is(gpustat_span_of(table->sums->cluster), job->cluster))
        sums = gpustat_sums_of_record(table->sums, job->jobid, run->start, run->end);
    if (!sums || isnan(gpustat_run_mean(sums, run->end)))
        return run->comment;

    struct gpustat_run_record record = {.end = run->end, .gpus = run->gpus};
    table->has_means_so_far |= !job->end;
    return gpustat_span_of(gpustat_summarise(&batch->pool, sums, &record));
}

static int add_run(struct batch *batch, const slurmdb_job_rec_t *job, struct gpustat_error *error)
{
    struct gpustat_database *database = batch->database;
    struct gpustat_run_details details = {
        .name = job->jobname,
        .state = database->slurm->api.slurm_job_state_string(job->state),
    };
    struct gpustat_run run = {
        .cluster = job->cluster,
        .job = name_of(&batch->pool, job),
        .user = user_of(database->slurm, job),
        .account = job->account,
        .partition = job->partition,
        .gpus = gpustat_has_started(job) ? gpustat_gpus_by_ids(&database->tres, job->tres_alloc_str)
                                         : 0,
        .start = gpustat_start_of(job),
        .end = end_of(batch, job),
        .comment = gpustat_span_of(job->admin_comment),
        .date = gpustat_start_of(job),
        .eligible = eligible_of(batch, job),
        .details = &details,
    };

    run.seconds = gpustat_elapsed_of(job, run.end);
    if (gpustat_counts_suspension(database->table))
        run.seconds = gpustat_max(0, run.end - run.start);
    if (database->table->query->jobs.count)
        details.raw_id = gpustat_print(&batch->pool, "%u", job->jobid);
    if (database->table->sums && (!run.comment.length || !job->end))
        run.comment = summary_so_far(batch, job, &run);

    if (run.gpus > 0 && describe_gpus(batch, job, &details, error) < 0)
        return -1;

    database->runs++;
    database->gpu_runs += run.gpus > 0;
    database->runs_of_others += job->uid != geteuid();
    if (clip_to_rollups(&database->table->purge, &run))
        gpustat_add_run(database->table, &run);
    return 0;
}

int gpustat_add_records(struct gpustat_database *database, struct gpustat_job_reply *reply,
                        struct gpustat_error *error)
{
    struct batch batch = {.database = database, .reply = reply, .now = time(NULL)};
    struct gpustat_items jobs = gpustat_items_of(database->slurm, &batch.pool, reply->list);
    bool are_named = reply->condition->step_list != NULL;

    for (size_t i = 0; i < jobs.count; i++)
        take_note_of(&batch, jobs.at[i]);

    slurmdb_job_cond_t whole = gpustat_job_condition(database, 0, batch.now + 1);
    int result = look_again(database, &batch.pool, &batch.all_steps, whole, error);
    for (size_t i = 0; i < jobs.count && result == 0; i++)
        if ((ran_in_period(&batch, jobs.at[i]) || are_named) && belongs_here(&batch, jobs.at[i]))
            result = add_run(&batch, jobs.at[i], error);

    gpustat_finish_runs(database->table);
    end_second_look(database, &batch.all_steps);
    gpustat_pool_release(&batch.pool);
    return result;
}
