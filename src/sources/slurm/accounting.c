/* Reads the runs of a period from slurmdbd, a slice of time per query. */
#include "gpuutil.h"
#include "job_tres.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

/* A slice is halved or doubled to stay near this many records. */
#define RECORDS_WANTED 10000
#define SHORTEST_SLICE_SECONDS 60
#define FIRST_SLICE_SECONDS 3600
/* With the second of overlap, a day: the commonest MaxQueryTimeRange. */
#define LONGEST_SLICE_SECONDS 86399

struct accounting {
    struct gpustat_slurm *slurm;
    struct gpustat_ledger *ledger;
    void *connection;
    void *clusters; /* a list of Slurm's, with the names to ask about */
    struct gpustat_tres_ids tres;
    struct gpustat_gpuutil util;

    /* Read so far, whatever the filters. */
    int64_t runs;
    int64_t gpu_runs;
    int64_t runs_of_others;
};

enum slice_result {
    SLICE_FAILED,
    SLICE_READ,
    SLICE_TOO_LONG, /* for MaxQueryTimeRange */
};

enum job_privacy {
    PRIVACY_UNTOLD,
    JOBS_OPEN,
    JOBS_PRIVATE,
};

/* Sets the error from errno after a failed call to slurmdbd, and returns -1. */
static int fail_to_ask(const struct accounting *accounting, struct gpustat_error *error)
{
    if (errno == ESLURM_ACCESS_DENIED)
        return gpustat_fail(error, "slurmdbd denies you its job records; ask an admin to run this");

    if (errno == SLURM_PROTOCOL_AUTHENTICATION_ERROR || errno == ESLURM_AUTH_CRED_INVALID)
        return gpustat_fail(error, "%s", gpustat_auth_advice(accounting->slurm));

    return gpustat_fail(error, "cannot reach slurmdbd: %s; check it with 'sacctmgr list clusters'",
                        accounting->slurm->api.slurm_strerror(errno));
}

static int find_tres(struct accounting *accounting, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &accounting->slurm->api;
    struct gpustat_pool *pool = accounting->ledger->pool;

    slurmdb_tres_cond_t condition;
    api->slurmdb_init_tres_cond(&condition, false);
    void *list = api->slurmdb_tres_get(accounting->connection, &condition);
    if (!list)
        return fail_to_ask(accounting, error);

    struct gpustat_items records = gpustat_items_of(accounting->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++)
        gpustat_note_tres_id(pool, &accounting->tres, records.at[i]);
    api->slurm_list_destroy(list);

    if (!accounting->tres.gpu && accounting->tres.type_count == 0)
        return gpustat_fail(error, "this site does not track gres/gpu, so its accounting has no "
                                   "GPU-hours; set AccountingStorageTRES=gres/gpu in slurm.conf");
    return 0;
}

/* Lists the clusters in the database, where a retired one still has its records. */
static int list_clusters(struct accounting *accounting, struct gpustat_list *names,
                         struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &accounting->slurm->api;
    struct gpustat_pool *pool = accounting->ledger->pool;

    slurmdb_cluster_cond_t condition;
    api->slurmdb_init_cluster_cond(&condition, false);
    void *list = api->slurmdb_clusters_get(accounting->connection, &condition);
    if (!list)
        return fail_to_ask(accounting, error);

    struct gpustat_items records = gpustat_items_of(accounting->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_cluster_rec_t *record = records.at[i];
        gpustat_note_cluster_release(&accounting->util.hardware, record);
        gpustat_list_add(pool, names, gpustat_print(pool, "%s", record->name));
    }

    api->slurm_list_destroy(list);
    return 0;
}

/* Those of -M, or the local one: slurmdbd would take an empty list for all of them. */
static int choose_clusters(struct accounting *accounting, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &accounting->slurm->api;
    struct gpustat_ledger *ledger = accounting->ledger;

    struct gpustat_list known = {0};
    if (list_clusters(accounting, &known, error) < 0)
        return -1;

    struct gpustat_list wanted = ledger->query->clusters;
    if (wanted.count == 0)
        gpustat_list_add(ledger->pool, &wanted, api->slurm_conf->cluster_name);
    if (gpustat_list_has(&wanted, "all"))
        wanted = known;

    for (size_t i = 0; i < wanted.count; i++)
        gpustat_list_add_once(ledger->pool, &ledger->clusters, wanted.items[i]);
    for (size_t i = 0; i < ledger->clusters.count; i++)
        api->slurm_list_append(accounting->clusters, (char *)ledger->clusters.items[i]);

    return gpustat_check_names(ledger->pool, "cluster", &wanted, &known, error);
}

/* The record after a resize can keep the job's first start, with the resize as its submit. */
static int64_t start_of(const slurmdb_job_rec_t *job)
{
    return gpustat_max(job->start, job->submit);
}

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

static void add_run(struct accounting *accounting, struct gpustat_pool *scratch,
                    const slurmdb_job_rec_t *job)
{
    struct gpustat_run run = {
        .cluster = job->cluster,
        .job = name_of(scratch, job),
        .user = user_of(accounting->slurm, job),
        .account = job->account,
        .partition = job->partition,
        .gpus = gpustat_gpus_by_ids(&accounting->tres, job->tres_alloc_str),
        .start = start_of(job),
        .end = job->end ? job->end : time(NULL),
        .comment = gpustat_span_of(job->admin_comment),
    };

    /* As sacct's Elapsed: without the time spent suspended. */
    run.seconds = gpustat_min(job->elapsed, gpustat_max(0, run.end - run.start));

    accounting->runs++;
    if (run.gpus > 0)
        accounting->gpu_runs++;
    if (job->uid != geteuid())
        accounting->runs_of_others++;

    gpustat_gpuutil_add(&accounting->util, scratch, job, &run);
}

/* Adds the runs in one of Slurm's lists that belong to the slice. */
static int add_runs(struct accounting *accounting, void *list, int64_t from, int64_t to,
                    struct gpustat_error *error)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_items jobs = gpustat_items_of(accounting->slurm, &scratch, list);

    for (size_t i = 0; i < jobs.count; i++) {
        const slurmdb_job_rec_t *job = jobs.at[i];
        if (!job->start)
            continue;

        /* A run is in every slice that it touches, and counts in the first. */
        int64_t first = gpustat_max(start_of(job), accounting->ledger->query->since);
        if (first >= from && first < to)
            add_run(accounting, &scratch, job);
    }

    bool failed = scratch.failed || accounting->ledger->pool->failed;
    gpustat_pool_release(&scratch);
    if (failed)
        return gpustat_no_memory(error);
    return 0;
}

static slurmdb_job_cond_t condition_for(const struct accounting *accounting, int64_t from,
                                        int64_t to)
{
    slurmdb_job_cond_t condition = {
        .cluster_list = accounting->clusters,
        /* Left at 0, this would be a filter too. */
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        /* Also the earlier runs of requeued jobs, and with times that are not clipped. */
        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC,
        /* Asking from a second earlier catches a run that starts and ends on the border. */
        .usage_start = gpustat_max(1, from - 1),
        .usage_end = to,
    };

    /* Steps are read only for their gres/gpuutil. */
    if (!accounting->tres.gpuutil)
        condition.flags |= JOBCOND_FLAG_NO_STEP;
    return condition;
}

static enum slice_result read_slice(struct accounting *accounting, int64_t from, int64_t to,
                                    struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &accounting->slurm->api;

    slurmdb_job_cond_t condition = condition_for(accounting, from, to);
    void *list = api->slurmdb_jobs_get(accounting->connection, &condition);
    if (!list) {
        if (errno == ESLURM_DB_QUERY_TOO_WIDE && to - from > 1)
            return SLICE_TOO_LONG;

        fail_to_ask(accounting, error);
        return SLICE_FAILED;
    }

    int result = add_runs(accounting, list, from, to, error);
    api->slurm_list_destroy(list);
    return result < 0 ? SLICE_FAILED : SLICE_READ;
}

/* Long jobs are in every slice however short, so only new runs count toward its size. */
static int64_t next_slice_length(int64_t length, int64_t longest, int64_t new_runs)
{
    if (new_runs > RECORDS_WANTED && length > SHORTEST_SLICE_SECONDS)
        return gpustat_max(SHORTEST_SLICE_SECONDS, length / 2);
    if (new_runs < RECORDS_WANTED / 2)
        return gpustat_min(longest, length * 2);
    return length;
}

static int read_slices(struct accounting *accounting, struct gpustat_error *error)
{
    struct gpustat_ledger *ledger = accounting->ledger;
    int64_t since = ledger->query->since;
    int64_t until = gpustat_min(ledger->query->until, time(NULL) + 1);

    int64_t from = since;
    int64_t length = FIRST_SLICE_SECONDS;
    int64_t longest = LONGEST_SLICE_SECONDS;

    while (from < until) {
        int64_t to = gpustat_min(until, from + length);
        int64_t runs_before = accounting->runs;

        enum slice_result result = read_slice(accounting, from, to, error);
        if (result == SLICE_FAILED)
            return -1;
        if (result == SLICE_TOO_LONG) {
            longest = (to - from) / 2;
            length = longest;
            continue;
        }

        from = to;
        length = next_slice_length(length, longest, accounting->runs - runs_before);

        double share_done = (double)(to - since) / (double)(until - since);
        if (ledger->progress)
            ledger->progress(ledger->context, accounting->runs, share_done);
    }
    return 0;
}

static int read_period(struct accounting *accounting, struct gpustat_error *error)
{
    if (find_tres(accounting, error) < 0)
        return -1;
    if (choose_clusters(accounting, error) < 0)
        return -1;

    return read_slices(accounting, error);
}

/* slurmdbd's PrivateData is its own, apart from slurm.conf's. */
static enum job_privacy database_privacy(const struct accounting *accounting)
{
    const struct gpustat_slurm *slurm = accounting->slurm;
    void *list = gpustat_database_settings(&slurm->api, accounting->connection);
    if (!list)
        return PRIVACY_UNTOLD;

    enum job_privacy privacy = PRIVACY_UNTOLD;
    struct gpustat_items settings = gpustat_items_of(slurm, accounting->ledger->pool, list);
    for (size_t i = 0; i < settings.count; i++) {
        const struct gpustat_key_pair *setting = settings.at[i];
        if (!gpustat_span_is(gpustat_span_of(setting->name), "PrivateData"))
            continue;

        bool covers_jobs = gpustat_commas_have(setting->value, gpustat_span_of("jobs"));
        privacy = covers_jobs ? JOBS_PRIVATE : JOBS_OPEN;
    }

    slurm->api.slurm_list_destroy(list);
    return privacy;
}

/* Under PrivateData, slurmdbd leaves out other people's jobs without a word. */
static void note_privacy(const struct accounting *accounting, struct gpustat_list *warnings)
{
    struct gpustat_ledger *ledger = accounting->ledger;
    const slurm_conf_t *conf = accounting->slurm->api.slurm_conf;

    enum job_privacy privacy = database_privacy(accounting);
    ledger->is_private = privacy == JOBS_PRIVATE || (conf->private_data & PRIVATE_DATA_JOBS);

    bool is_admin = geteuid() == 0 || geteuid() == conf->slurm_user_id;
    if (is_admin || ledger->query->only_me)
        return;

    if (ledger->is_private)
        gpustat_warn(ledger->pool, warnings, "PrivateData may hide other people's jobs from you");
    else if (privacy == PRIVACY_UNTOLD && accounting->runs_of_others == 0)
        gpustat_warn(
            ledger->pool, warnings,
            "slurmdbd showed no job of anyone else; its PrivateData may hide them from you");
}

int gpustat_read_accounting(struct gpustat_slurm *slurm, struct gpustat_ledger *ledger,
                            struct gpustat_list *warnings, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    if (!gpustat_uses_slurmdbd(api->slurm_conf))
        return gpustat_fail(error, "this cluster keeps no accounting in slurmdbd; set that up, or "
                                   "read an export with --from-sacct");

    struct accounting accounting = {.slurm = slurm, .ledger = ledger};
    accounting.util = gpustat_gpuutil_start(slurm, ledger, &accounting.tres);

    /* With slurmdbd down this still succeeds, and the first query fails. */
    uint16_t connection_flags = 0;
    accounting.connection = api->slurmdb_connection_get(&connection_flags);
    if (!accounting.connection)
        return fail_to_ask(&accounting, error);

    accounting.clusters = api->slurm_list_create(NULL);
    int result = read_period(&accounting, error);
    api->slurm_list_destroy(accounting.clusters);

    gpustat_gpuutil_finish(&accounting.util, warnings);
    if (result == 0)
        note_privacy(&accounting, warnings);
    api->slurmdb_connection_close(&accounting.connection);

    if (accounting.runs && !accounting.gpu_runs)
        gpustat_warn(ledger->pool, warnings,
                     "no job of that period has gres/gpu; if there were GPU jobs, this cluster "
                     "does not track them, and needs AccountingStorageTRES=gres/gpu");
    return result;
}
