/* The jobs that ended in the last week, for the forecast. slurmdbd cannot be asked for a number of
 * jobs, so the week is read backward in slices, each sized by those before it. */
#include "cluster/gres.h"
#include "cluster/lookup.h"
#include "database.h"
#include "slurm/libslurm.h"
#include "slurm/session.h"
#include "util/pool.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_SLICE = 15 * GPUSTAT_MINUTE_SECONDS,
    /* A day is the commonest MaxQueryTimeRange. */
    LONGEST_SLICE = GPUSTAT_DAY_SECONDS,
    MOST_GROWTH = 4,
};

struct reader {
    struct gpustat_database database;
    struct gpustat_pool *pool;
    const struct gpustat_cluster *cluster;
    struct gpustat_past *past;
    struct gpustat_map nodes, qos_names;
};

static int read_qos_names(struct reader *reader, struct gpustat_error *error)
{
    struct gpustat_database *database = &reader->database;

    gpustat_begin_query(database);
    void *list = database->slurm->api.slurmdb_qos_get(database->connection, NULL);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, reader->pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_qos_rec_t *record = records.at[i];
        gpustat_map_put(reader->pool, &reader->qos_names,
                        gpustat_number_key(&(int64_t){record->id}),
                        gpustat_copy_of(reader->pool, gpustat_span_of(record->name).at));
    }
    database->slurm->api.slurm_list_destroy(list);
    return 0;
}

/* The first that a node has. False if it has none. */
static bool find_gpus(const struct gpustat_node *node, struct gpustat_gres *entry)
{
    struct gpustat_span rest = gpustat_span_of(node->gres);

    while (gpustat_gres_next(&rest, entry) > 0)
        if (entry->kind == GPUSTAT_GRES_GPU)
            return true;
    return false;
}

/* Most sites do not track types, so a job is taken to have asked for that of its first node. */
static const char *gpus_of(struct reader *reader, const slurmdb_job_rec_t *record)
{
    int64_t gpus = gpustat_gpus_by_ids(&reader->database.tres, record->tres_alloc_str);
    if (gpus <= 0)
        return NULL;

    struct gpustat_ids ids =
        gpustat_ids_of_hosts(reader->pool, reader->cluster, &reader->nodes, record->nodes);
    struct gpustat_gres entry = {0};
    if (ids.count && find_gpus(&reader->cluster->nodes[ids.at[0]], &entry) && entry.type.length)
        return gpustat_print(reader->pool, "gres/gpu:%.*s:%" PRId64, GPUSTAT_SPAN_ARGS(entry.type),
                             gpus);
    return gpustat_print(reader->pool, "gres/gpu:%" PRId64, gpus);
}

static void add_job(struct reader *reader, const slurmdb_job_rec_t *record)
{
    struct gpustat_pool *pool = reader->pool;
    struct gpustat_past *past = reader->past;
    const char *tres = record->tres_alloc_str;
    int64_t nodes = gpustat_tres_value(tres, GPUSTAT_NODE_TRES_ID);

    if (!gpustat_has_started(record) || nodes <= 0 || record->end < record->start)
        return;

    reader->database.runs_of_others += record->uid != geteuid();
    *GPUSTAT_APPEND(pool, past->jobs, past->job_count) = (struct gpustat_job){
        .user = gpustat_user_name(reader->database.slurm, record->uid),
        .uid = record->uid,
        .account = gpustat_copy_if_any(pool, record->account),
        .association = record->associd,
        .partition = gpustat_copy_if_any(pool, record->partition),
        .qos = gpustat_map_get(&reader->qos_names, gpustat_number_key(&(int64_t){record->qosid})),
        .node_count = nodes,
        .cpus = gpustat_max(gpustat_tres_value(tres, GPUSTAT_CPU_TRES_ID), 0),
        .mem_mib = gpustat_max(gpustat_tres_value(tres, GPUSTAT_MEM_TRES_ID), 0) / nodes,
        .per_job = gpus_of(reader, record),
        .seconds = gpustat_time_limit_of(record->timelimit),
        .priority = record->priority,
        .submit_time = record->submit,
        .eligible_time = gpustat_min(gpustat_max(record->eligible, record->submit), record->start),
        .start_time = record->start,
        .end_time = record->end,
    };
}

static int compare_ends(const void *a, const void *b)
{
    const slurmdb_job_rec_t *first = *(void *const *)a;
    const slurmdb_job_rec_t *second = *(void *const *)b;

    return first->end != second->end ? gpustat_order(second->end, first->end)
                                     : gpustat_order(second->jobid, first->jobid);
}

/* Adds the jobs that ended in so many seconds before the past begins. */
static int read_slice(struct reader *reader, slurmdb_job_cond_t *condition, int64_t seconds,
                      struct gpustat_error *error)
{
    struct gpustat_database *database = &reader->database;
    struct gpustat_past *past = reader->past;

    condition->usage_start = past->since - seconds;
    condition->usage_end = past->since - 1;
    gpustat_begin_query(database);
    void *list = database->slurm->api.slurmdb_jobs_get(database->connection, condition);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, reader->pool, list);
    if (records.count)
        qsort((void *)records.at, records.count, sizeof(void *), compare_ends);

    past->since -= seconds;
    for (size_t i = 0; i < records.count && past->job_count < GPUSTAT_MOST_PAST_JOBS; i++)
        add_job(reader, records.at[i]);
    if (past->job_count == GPUSTAT_MOST_PAST_JOBS)
        past->since = past->jobs[past->job_count - 1].end_time;

    database->slurm->api.slurm_list_destroy(list);
    return 0;
}

/* 0 once there is enough. */
static int64_t next_slice(const struct gpustat_past *past)
{
    int64_t covered = past->until - past->since;
    int64_t lacking = GPUSTAT_MOST_PAST_JOBS - (int64_t)past->job_count;
    int64_t most = gpustat_min(GPUSTAT_WEEK_SECONDS - covered, LONGEST_SLICE);

    if (past->job_count)
        most = gpustat_min(
            most, gpustat_max(covered * lacking / (int64_t)past->job_count, covered / MOST_GROWTH));
    return lacking ? gpustat_min(most, gpustat_max(MOST_GROWTH * covered, FIRST_SLICE)) : 0;
}

static bool has_gpus(const struct gpustat_cluster *cluster,
                     const struct gpustat_partition *partition)
{
    for (size_t i = 0; i < partition->nodes.count; i++)
        if (find_gpus(&cluster->nodes[partition->nodes.at[i]], &(struct gpustat_gres){0}))
            return true;
    return false;
}

static int read_slices(struct reader *reader, double deadline, struct gpustat_error *error)
{
    /* A run that was preempted, or lost its node, does not tell how long it would have taken. */
    static const int states[] = {JOB_COMPLETE, JOB_CANCELLED, JOB_FAILED, JOB_TIMEOUT, JOB_OOM};
    const struct gpustat_slurm_api *api = &reader->database.slurm->api;
    const struct gpustat_cluster *cluster = reader->cluster;

    /* With these states, slurmdbd goes by a job's end, and so sends each job once. */
    slurmdb_job_cond_t condition = gpustat_job_condition(&reader->database, 0, 0);
    condition.flags |= JOBCOND_FLAG_NO_STEP;
    condition.state_list = api->slurm_list_create(NULL);
    for (size_t i = 0; i < GPUSTAT_COUNT(states); i++)
        api->slurm_list_append(condition.state_list,
                               (char *)gpustat_print(reader->pool, "%d", states[i]));

    condition.partition_list = api->slurm_list_create(NULL);
    for (size_t p = 0; p < cluster->partition_count; p++)
        if (has_gpus(cluster, &cluster->partitions[p]))
            api->slurm_list_append(condition.partition_list, (char *)cluster->partitions[p].name);

    int result = 0;
    while (result == 0 && next_slice(reader->past) > 0 && gpustat_monotonic() < deadline)
        result = read_slice(reader, &condition, next_slice(reader->past), error);

    api->slurm_list_destroy(condition.state_list);
    api->slurm_list_destroy(condition.partition_list);

    /* What came before a slice was refused as too wide, or too large, is still of use. */
    return reader->past->job_count ? 0 : result;
}

static int read_connected(struct reader *reader, double deadline, struct gpustat_error *error)
{
    struct gpustat_database *database = &reader->database;
    if (gpustat_read_tres_ids(database, error) < 0 || gpustat_read_dbd_conf(database, error) < 0 ||
        read_qos_names(reader, error) < 0)
        return -1;

    const char *private_data = database->conf.private_data;
    if (!private_data || gpustat_commas_have(private_data, gpustat_span_of("jobs")))
        reader->past->flags |= GPUSTAT_PAST_PRIVATE;

    database->slurm->api.slurm_list_append(database->clusters, (char *)reader->cluster->name);
    int result = read_slices(reader, deadline, error);

    /* The slurmdbd of 26.05 does not tell whether it hides jobs, so its reply must show it. */
    if (database->table->hides_jobs || (reader->past->job_count && gpustat_may_hide_jobs(database)))
        reader->past->flags |= GPUSTAT_PAST_OWN;
    return result;
}

int gpustat_read_past_jobs(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                           const struct gpustat_cluster *cluster, double seconds,
                           struct gpustat_past *past, struct gpustat_error *error)
{
    double deadline = gpustat_monotonic() + seconds;
    static const struct gpustat_query everything;
    struct gpustat_usage_table table = {.pool = pool, .query = &everything};
    struct reader reader = {.database = {.slurm = slurm, .table = &table},
                            .pool = pool,
                            .cluster = cluster,
                            .past = past,
                            .nodes = gpustat_index_nodes(pool, cluster)};

    *past = (struct gpustat_past){.until = time(NULL) + 1};
    past->since = past->until;

    GPUSTAT_ON_UNWIND(gpustat_disconnect, &reader.database);
    int result = gpustat_connect(&reader.database, error);
    if (result == 0)
        result = read_connected(&reader, deadline, error);

    gpustat_disconnect(&reader.database);
    return result;
}
