/* Reads the runs of a period from slurmdbd, a slice of time per query. */
#include "gpuutil.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A slice is halved or doubled to stay near this many records. */
#define RECORDS_WANTED 10000
#define SHORTEST_SLICE 60
#define FIRST_SLICE 3600
/* With the second of overlap, a day: the commonest MaxQueryTimeRange. */
#define LONGEST_SLICE 86399

struct accounting {
    struct gpustat_slurm *slurm;
    struct gpustat_ledger *ledger;
    void *connection;
    int64_t gpu_id; /* its TRES id, or 0 if it is not tracked */
    struct gpustat_gpuutil util;
    int64_t runs, gpu_runs, runs_of_others;
};

static int fail(const struct accounting *a, struct gpustat_error *error)
{
    if (errno == ESLURM_ACCESS_DENIED)
        return gpustat_fail(error, "slurmdbd denies you its job records; ask an admin to run this");
    if (errno == SLURM_PROTOCOL_AUTHENTICATION_ERROR || errno == ESLURM_AUTH_CRED_INVALID)
        return gpustat_fail(error, "%s", gpustat_auth_advice(a->slurm));
    return gpustat_fail(error, "cannot reach slurmdbd: %s; check it with 'sacctmgr list clusters'",
                        a->slurm->api.slurm_strerror(errno));
}

static void add_type(struct accounting *a, int64_t id, struct gpustat_span type)
{
    struct gpustat_pool *pool = a->ledger->pool;
    struct gpustat_typed_tres *added = GPUSTAT_APPEND(pool, a->util.types, a->util.type_count);
    if (added)
        *added = (struct gpustat_typed_tres){id, gpustat_copy(pool, type.at, type.length)};
}

static int find_tres(struct accounting *a, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &a->slurm->api;
    slurmdb_tres_cond_t condition;
    api->slurmdb_init_tres_cond(&condition, false);
    void *list = api->slurmdb_tres_get(a->connection, &condition);
    if (!list)
        return fail(a, error);
    struct gpustat_items all = gpustat_items_of(a->slurm, a->ledger->pool, list);
    for (size_t i = 0; i < all.count; i++) {
        const slurmdb_tres_rec_t *tres = all.at[i];
        struct gpustat_span name = gpustat_span_of(tres->name);
        if (!gpustat_span_is(gpustat_span_of(tres->type), "gres"))
            continue;
        if (gpustat_span_is(name, "gpu"))
            a->gpu_id = tres->id;
        else if (gpustat_span_is(name, "gpuutil"))
            a->util.id = tres->id;
        else if (gpustat_span_skip(&name, "gpu:"))
            add_type(a, tres->id, name);
    }
    api->slurm_list_destroy(list);
    if (!a->gpu_id && !a->util.type_count)
        return gpustat_fail(error, "this site does not track gres/gpu, so its accounting has no "
                                   "GPU-hours; set AccountingStorageTRES=gres/gpu in slurm.conf");
    return 0;
}

static int64_t gpus_of(const struct accounting *a, const char *tres)
{
    int64_t typed = 0;
    for (size_t i = 0; i < a->util.type_count; i++)
        typed += gpustat_max(0, gpustat_tres_value(tres, a->util.types[i].id));
    return gpustat_max(typed, gpustat_tres_value(tres, a->gpu_id));
}

/* The record that follows a resize can keep the job's first start, with the resize as its submit.
 */
static int64_t start_of(const slurmdb_job_rec_t *job)
{
    return gpustat_max(job->start, job->submit);
}

static void add_run(struct accounting *a, struct gpustat_pool *pool, const slurmdb_job_rec_t *job)
{
    struct gpustat_job id = {
        .id = job->jobid,
        .array_id = job->array_job_id,
        .array_task = job->array_task_id == NO_VAL ? -1 : (int64_t)job->array_task_id,
        .het_id = job->het_job_id,
        .het_offset = job->het_job_offset,
    };
    struct gpustat_run run = {
        .cluster = job->cluster,
        .job = gpustat_job_name(pool, &id),
        .user = job->user ? job->user : gpustat_user_name(a->slurm, job->uid),
        .account = job->account,
        .partition = job->partition,
        .gpus = gpus_of(a, job->tres_alloc_str),
        .start = start_of(job),
        .end = job->end ? job->end : time(NULL),
        .comment = gpustat_span_of(job->admin_comment),
    };
    /* As sacct's Elapsed: without the time spent suspended. */
    run.seconds = gpustat_min(job->elapsed, gpustat_max(0, run.end - run.start));

    a->runs++;
    a->gpu_runs += run.gpus > 0;
    a->runs_of_others += job->uid != geteuid();
    gpustat_gpuutil_add(&a->util, pool, job, &run);
}

/* Returns 1 if slurmdbd wants a shorter one. */
static int read_slice(struct accounting *a, slurmdb_job_cond_t *condition,
                      struct gpustat_error *error)
{
    int64_t from = condition->usage_start, to = condition->usage_end;
    /* Asking from a second earlier catches a run that starts and ends on the border. */
    condition->usage_start = gpustat_max(1, from - 1);
    void *list = a->slurm->api.slurmdb_jobs_get(a->connection, condition);
    if (!list && errno == ESLURM_DB_QUERY_TOO_WIDE && to - from > 1)
        return 1;
    if (!list)
        return fail(a, error);

    struct gpustat_pool pool = {0};
    struct gpustat_items jobs = gpustat_items_of(a->slurm, &pool, list);
    for (size_t i = 0; i < jobs.count; i++) {
        const slurmdb_job_rec_t *job = jobs.at[i];
        /* A run is in every slice that it touches, and counts in the first. */
        int64_t first = gpustat_max(start_of(job), a->ledger->query->since);
        if (job->start && first >= from && first < to)
            add_run(a, &pool, job);
    }
    bool failed = pool.failed || a->ledger->pool->failed;
    gpustat_pool_release(&pool);
    a->slurm->api.slurm_list_destroy(list);
    return failed ? gpustat_no_memory(error) : 0;
}

static int read_slices(struct accounting *a, void *clusters, struct gpustat_error *error)
{
    struct gpustat_ledger *ledger = a->ledger;
    int64_t since = ledger->query->since, until = gpustat_min(ledger->query->until, time(NULL) + 1);
    int64_t longest = LONGEST_SLICE;
    for (int64_t from = since, length = FIRST_SLICE; from < until;) {
        int64_t to = gpustat_min(until, from + length);
        slurmdb_job_cond_t condition = {
            .cluster_list = clusters,
            .db_flags = SLURMDB_JOB_FLAG_NOTSET,
            .flags =
                JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC | (a->util.id ? 0 : JOBCOND_FLAG_NO_STEP),
            .usage_start = from,
            .usage_end = to,
        };
        int64_t before = a->runs;
        int result = read_slice(a, &condition, error);
        if (result < 0)
            return -1;
        if (result > 0) {
            length = longest = (to - from) / 2;
            continue;
        }

        /* Long jobs are in every slice however short, so only new runs count toward its size. */
        if (a->runs - before > RECORDS_WANTED)
            length = gpustat_min(length, gpustat_max(SHORTEST_SLICE, length / 2));
        else if (a->runs - before < RECORDS_WANTED / 2)
            length = gpustat_min(longest, length * 2);
        from = to;
        if (ledger->progress)
            ledger->progress(ledger->context, a->runs,
                             (double)(to - since) / (double)(until - since));
    }
    return 0;
}

/* Checks -M against the database, where a retired cluster still has its records. */
static int choose_clusters(struct accounting *a, void *chosen, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &a->slurm->api;
    struct gpustat_pool *pool = a->ledger->pool;
    struct gpustat_list wanted = a->ledger->query->clusters, known = {0};
    slurmdb_cluster_cond_t condition;
    api->slurmdb_init_cluster_cond(&condition, false);
    void *list = api->slurmdb_clusters_get(a->connection, &condition);
    if (!list)
        return fail(a, error);
    struct gpustat_items records = gpustat_items_of(a->slurm, pool, list);
    uint16_t *versions = gpustat_alloc(pool, records.count, sizeof *versions);
    for (size_t i = 0; versions && i < records.count; i++) {
        const slurmdb_cluster_rec_t *record = records.at[i];
        versions[i] = record->rpc_version;
        gpustat_map_put(pool, &a->util.releases, gpustat_span_of(record->name), &versions[i]);
        gpustat_list_add(pool, &known, gpustat_print(pool, "%s", record->name));
    }
    api->slurm_list_destroy(list);

    if (wanted.count == 0)
        gpustat_list_add(pool, &wanted, api->slurm_conf->cluster_name);
    if (gpustat_list_has(&wanted, "all"))
        wanted = known;
    for (size_t i = 0; i < wanted.count; i++)
        gpustat_list_add_once(pool, &a->ledger->clusters, wanted.items[i]);
    for (size_t i = 0; i < a->ledger->clusters.count; i++)
        api->slurm_list_append(chosen, (char *)a->ledger->clusters.items[i]);
    return gpustat_check_names(pool, "cluster", &wanted, &known, error);
}

/* 1 or 0, or -1 if slurmdbd does not say. Its PrivateData is its own, apart from slurm.conf's. */
static int database_hides_jobs(const struct accounting *a)
{
    void *list = gpustat_database_settings(&a->slurm->api, a->connection);
    struct gpustat_items settings = gpustat_items_of(a->slurm, a->ledger->pool, list);
    int hides = -1;
    for (size_t i = 0; i < settings.count; i++) {
        const struct gpustat_key_pair *setting = settings.at[i];
        if (gpustat_span_is(gpustat_span_of(setting->name), "PrivateData"))
            hides = gpustat_commas_have(setting->value, gpustat_span_of("jobs"));
    }

    if (list)
        a->slurm->api.slurm_list_destroy(list);
    return hides;
}

static void note_privacy(const struct accounting *a, struct gpustat_list *warnings)
{
    struct gpustat_ledger *ledger = a->ledger;
    const slurm_conf_t *conf = a->slurm->api.slurm_conf;
    int hides = database_hides_jobs(a);
    ledger->is_private = hides == 1 || (conf->private_data & PRIVATE_DATA_JOBS);
    if (geteuid() == 0 || geteuid() == conf->slurm_user_id || ledger->query->only_me)
        return;

    if (ledger->is_private)
        gpustat_warn(ledger->pool, warnings, "PrivateData may hide other people's jobs from you");
    else if (hides < 0 && a->runs_of_others == 0)
        gpustat_warn(
            ledger->pool, warnings,
            "slurmdbd showed no job of anyone else; its PrivateData may hide them from you");
}

int gpustat_read_accounting(struct gpustat_slurm *slurm, struct gpustat_ledger *ledger,
                            struct gpustat_list *warnings, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    struct accounting a = {
        .slurm = slurm, .ledger = ledger, .util = {.slurm = slurm, .ledger = ledger}};
    uint16_t flags = 0;
    if (!gpustat_uses_slurmdbd(api->slurm_conf))
        return gpustat_fail(error, "this cluster keeps no accounting in slurmdbd; set that up, or "
                                   "read an export with --from-sacct");
    if (!(a.connection = api->slurmdb_connection_get(&flags)))
        return fail(&a, error);
    void *clusters = api->slurm_list_create(NULL);
    int result = find_tres(&a, error) < 0 || choose_clusters(&a, clusters, error) < 0
                     ? -1
                     : read_slices(&a, clusters, error);
    api->slurm_list_destroy(clusters);

    gpustat_gpuutil_finish(&a.util, warnings);
    if (result == 0)
        note_privacy(&a, warnings);
    api->slurmdb_connection_close(&a.connection);
    if (a.runs && !a.gpu_runs)
        gpustat_warn(
            ledger->pool, warnings,
            "no job of that period has gres/gpu; if there were GPU jobs, this cluster does "
            "not track them, and needs AccountingStorageTRES=gres/gpu");
    return result;
}
