/* The queries for the jobs: those that are named, or a period's. */
#include "acct/usage_report.h"
#include "cluster/lookup.h"
#include "database.h"
#include "util/units.h"

#include <errno.h>
#include <math.h>
#include <time.h>

/* Every query costs a scan of the table, so a slice is as long as these allow. */
#define BYTES_WANTED (96.0 * 1024 * 1024)
#define BYTES_WANTED_BY_JOB (64.0 * 1024 * 1024) /* whose runs are kept too */
#define SECONDS_WANTED 10.0
#define MOST_GROWTH 4.0

#define SHORTEST_SLICE_SECONDS 60
/* With the second of overlap, a day: the commonest MaxQueryTimeRange. */
#define FIRST_SLICE_SECONDS 86399
/* A quiet time says little about the months before it. */
#define LONGEST_SLICE_SECONDS ((int64_t)48 * FIRST_SLICE_SECONDS)

enum outcome {
    FAILED,
    READ,
    TOO_LARGE, /* for MaxQueryTimeRange, or for one message */
};

static enum outcome query(struct gpustat_database *database, slurmdb_job_cond_t *condition,
                          struct gpustat_job_reply *reply, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;

    reply->condition = condition;
    gpustat_begin_query(database);
    reply->list = api->slurmdb_jobs_get(database->connection, condition);
    if (!reply->list) {
        bool can_be_less = !condition->step_list && reply->to - reply->from > 1;
        if (can_be_less && (errno == ESLURM_DB_QUERY_TOO_WIDE || errno == ESLURM_RESULT_TOO_LARGE))
            return TOO_LARGE;

        gpustat_fail_to_ask(database, error);
        return FAILED;
    }

    int result = gpustat_add_records(database, reply, error);
    api->slurm_list_destroy(reply->list);
    return result < 0 ? FAILED : READ;
}

/* Long jobs are in every slice however short, so only those that belong to it count here. */
static int64_t next_length(const struct gpustat_usage_table *table,
                           const struct gpustat_job_reply *reply, double seconds_taken)
{
    double bytes_wanted = table->shelving ? BYTES_WANTED_BY_JOB : BYTES_WANTED;
    double load = fmax((double)reply->bytes / bytes_wanted, 1 / MOST_GROWTH);

    /* A database that is slow to scan is no quicker for shorter slices. */
    load = fmax(load, fmin(seconds_taken / SECONDS_WANTED, 1));
    return gpustat_max(SHORTEST_SLICE_SECONDS, (int64_t)((double)(reply->to - reply->from) / load));
}

/* From the end backward. Clusters grow, and records are purged, so a slice that is sized by a later
 * one is seldom too full. */
static int query_period(struct gpustat_database *database, struct gpustat_error *error)
{
    int64_t since = gpustat_max(1, database->since - GPUSTAT_MARGIN_SECONDS);
    int64_t until = gpustat_min(database->until + GPUSTAT_MARGIN_SECONDS, time(NULL) + 1);
    int64_t length = FIRST_SLICE_SECONDS;
    int64_t longest = LONGEST_SLICE_SECONDS;

    for (int64_t to = until; to > since;) {
        struct gpustat_job_reply reply = {.from = gpustat_max(since, to - length), .to = to};
        reply.is_earliest = reply.from == since;
        double began = gpustat_monotonic();

        /* Asking from a second earlier catches a run that starts and ends on the border. */
        slurmdb_job_cond_t condition = gpustat_job_condition(database, reply.from - 1, to);
        enum outcome outcome = query(database, &condition, &reply, error);
        if (outcome == FAILED)
            return -1;
        if (outcome == TOO_LARGE) {
            longest = (to - reply.from) / 2;
            length = longest;
            continue;
        }

        to = reply.from;
        length =
            gpustat_min(longest, next_length(database->table, &reply, gpustat_monotonic() - began));
        database->share_read = (double)(until - to) / (double)(until - since);
    }
    return 0;
}

static int query_named(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    const struct gpustat_list *names = &database->table->query->jobs;
    slurm_selected_step_t *jobs = gpustat_alloc(database->table->pool, names->count, sizeof *jobs);

    /* The usage table picks a task or a component out of its whole job. */
    struct gpustat_job_reply reply = {.to = GPUSTAT_UNLIMITED, .is_earliest = true};
    slurmdb_job_cond_t condition = gpustat_job_condition(database, 0, time(NULL) + 1);
    condition.step_list = api->slurm_list_create(NULL);
    for (size_t i = 0; i < names->count; i++) {
        struct gpustat_job_id id;
        gpustat_parse_job_id(names->items[i], &id);
        jobs[i] = gpustat_select_job((uint32_t)id.id);
        api->slurm_list_append(condition.step_list, &jobs[i]);
    }

    enum outcome outcome = query(database, &condition, &reply, error);
    api->slurm_list_destroy(condition.step_list);
    return outcome == READ ? 0 : -1;
}

int gpustat_query_jobs(struct gpustat_database *database, struct gpustat_error *error)
{
    if (database->table->usage_report && database->table->query->jobs.count)
        return query_named(database, error);
    return query_period(database, error);
}
