/* Finds out whether jobs of the period were purged. */
#include "rollups.h"
#include "util/units.h"

#include <errno.h>

/* The hours of every time zone begin at a multiple of this. */
#define BIN_SECONDS 900
#define BINS_IN_HOUR (GPUSTAT_HOUR_SECONDS / BIN_SECONDS)

/* How long after its submission a job may still have run. */
#define LONGEST_LIFE ((int64_t)30 * GPUSTAT_DAY_SECONDS)

struct bin {
    int64_t more_gpus; /* than at the end of the bin before */
    int64_t seconds;   /* beyond what those gave; once it is summed up, all */
};

/* The GPU time of one cluster's records, over the period. */
struct gpustat_job_seconds {
    int64_t start;
    size_t count;
    struct bin *bins;
    int64_t first_end; /* of any record */
};

/* NULL for jobs that are named. */
static struct gpustat_job_seconds *job_seconds_of(const struct gpustat_database *database,
                                                  const char *name)
{
    struct gpustat_pool *pool = database->table->pool;
    struct gpustat_recorded_cluster *cluster = gpustat_recorded_cluster(database, name);
    if (!cluster || database->table->query->jobs.count)
        return NULL;
    if (cluster->job_seconds)
        return cluster->job_seconds;

    struct gpustat_job_seconds made = {.start = database->since / BIN_SECONDS * BIN_SECONDS -
                                                GPUSTAT_HOUR_SECONDS,
                                       .first_end = database->until + GPUSTAT_MARGIN_SECONDS};
    made.count =
        (size_t)(gpustat_max(0, database->until - made.start) / BIN_SECONDS + 1 + BINS_IN_HOUR);
    made.bins = gpustat_alloc(pool, made.count, sizeof *made.bins);

    cluster->job_seconds = gpustat_alloc(pool, 1, sizeof made);
    *cluster->job_seconds = made;
    return cluster->job_seconds;
}

static void change_gpus(struct gpustat_job_seconds *sums, int64_t time, int64_t gpus)
{
    int64_t offset = gpustat_max(0, time - sums->start);
    if ((size_t)(offset / BIN_SECONDS) >= sums->count)
        return;

    struct bin *bin = &sums->bins[offset / BIN_SECONDS];
    bin->more_gpus += gpus;
    bin->seconds += gpus * (BIN_SECONDS - offset % BIN_SECONDS);
}

static void add_gpus(struct gpustat_job_seconds *sums, int64_t gpus, int64_t start, int64_t end)
{
    if (sums && gpus > 0 && end > start) {
        change_gpus(sums, start, gpus);
        change_gpus(sums, end, -gpus);
    }
}

void gpustat_count_job_seconds(struct gpustat_database *database, const slurmdb_job_rec_t *job,
                               int64_t gpus, int64_t end)
{
    struct gpustat_job_seconds *sums = job_seconds_of(database, job->cluster);
    if (sums && job->end > 0)
        sums->first_end = gpustat_min(sums->first_end, job->end);

    /* From its own start, as a rollup takes it, even if that repeats the time before a resize. */
    add_gpus(sums, gpus, job->start, end);
}

static void sum_up(struct gpustat_job_seconds *sums)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < sums->count; i++) {
        sums->bins[i].seconds += gpus * BIN_SECONDS;
        gpus += sums->bins[i].more_gpus;
    }
}

/* One cluster, while it is looked at. */
struct search {
    struct gpustat_database *database;
    const struct gpustat_scope *scope;
    const char *cluster;
    struct gpustat_job_seconds *sums;

    int64_t purged_until; /* the end of the last hour that lacks jobs */
    int64_t first_hour;   /* that has a rollup, or 0 */
};

/* Takes a rollup off its hour. */
static void compare(struct search *search, const struct gpustat_rollup *rollup, int64_t until)
{
    const struct gpustat_database *database = search->database;
    int64_t end = rollup->start + GPUSTAT_HOUR_SECONDS;
    if (!search->first_hour || rollup->start < search->first_hour)
        search->first_hour = rollup->start;
    if (end <= database->since || rollup->start >= database->until || end > until)
        return;

    struct bin *bins = &search->sums->bins[(rollup->start - search->sums->start) / BIN_SECONDS];
    bins->seconds -= gpustat_gpus_by_ids(&database->tres, rollup->tres);

    int64_t left = 0;
    for (size_t i = 0; i < BINS_IN_HOUR; i++)
        left += bins[i].seconds;
    if (left < 0)
        search->purged_until = gpustat_max(search->purged_until, end);
}

/* The hours that end after `from`, and by `until`. */
static int search_hours(struct search *search, int64_t from, int64_t until,
                        struct gpustat_error *error)
{
    struct gpustat_database *database = search->database;
    until = gpustat_min(until, database->until + GPUSTAT_MARGIN_SECONDS);
    if (until <= from)
        return 0;

    /* A length far from whole days brings hours, in whatever time zone slurmdbd is. */
    int64_t start = from - GPUSTAT_HOUR_SECONDS + 1;
    int64_t length =
        (until - start) / GPUSTAT_DAY_SECONDS * GPUSTAT_DAY_SECONDS + 3 * GPUSTAT_DAY_SECONDS / 2;

    struct gpustat_pool scratch = {0};
    struct gpustat_rollups hours = {0};
    int result = search->scope->is_everyones
                     ? gpustat_read_cluster_rollups(database, &scratch, search->cluster, start,
                                                    start + length, &hours, error)
                     : gpustat_read_user_rollups(database, &scratch, search->cluster, search->scope,
                                                 start, start + length, &hours, error);
    for (size_t i = 0; result == 0 && i < hours.count; i++)
        compare(search, &hours.at[i], until);

    gpustat_pool_release(&scratch);
    return result;
}

/* Only the hours count that a purge can have touched: it takes the oldest records first. */
static int search_cluster(struct search *search, struct gpustat_error *error)
{
    const struct gpustat_database *database = search->database;

    /* A long job that was purged by its submission shows from the period's start. */
    int64_t least = GPUSTAT_PURGES_BY_SUBMIT ? GPUSTAT_DAY_SECONDS : 0;
    int64_t until = gpustat_max(database->since + least, search->sums->first_end);

    sum_up(search->sums);
    if (search_hours(search, database->since, until, error) < 0)
        return -1;

    int64_t submitted = gpustat_max(database->conf.job_cutoff, search->purged_until);
    if (!GPUSTAT_PURGES_BY_SUBMIT || !submitted)
        return 0;
    return search_hours(search, until, submitted + LONGEST_LIFE, error);
}

/* A rollup also has the idle time of a reservation, which is no sign of a purge. Before
 * PurgeJobAfter it is taken for one all the same, so that it can hide none. */
static int allow_for_reservations(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    slurmdb_reservation_cond_t condition = {
        .cluster_list = database->clusters,
        .time_start = gpustat_max(1, database->since - GPUSTAT_MARGIN_SECONDS),
        .time_end = database->until + GPUSTAT_MARGIN_SECONDS,
    };

    gpustat_begin_query(database);
    void *list = api->slurmdb_reservations_get(database->connection, &condition);
    if (!list)
        return errno == ESLURM_ACCESS_DENIED ? 0 : gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, database->table->pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_reservation_rec_t *record = records.at[i];
        add_gpus(job_seconds_of(database, record->cluster),
                 gpustat_gpus_by_ids(&database->tres, record->tres_str),
                 gpustat_max(record->time_start, database->conf.job_cutoff), record->time_end);
    }
    api->slurm_list_destroy(list);
    return 0;
}

/* The time before which neither jobs nor rollups are left, or 0. A cluster whose records begin well
 * after the cutoffs is only young. */
static int64_t find_void(const struct search *search)
{
    const struct gpustat_database *database = search->database;
    const struct gpustat_dbd_conf *conf = &database->conf;
    int64_t cutoff = gpustat_min(conf->job_cutoff, conf->usage_cutoff);
    if (!search->scope->is_everyones)
        return cutoff;

    int64_t first = search->first_hour ? search->first_hour : search->sums->first_end;
    bool is_young = search->first_hour > conf->usage_cutoff + GPUSTAT_DAY_SECONDS &&
                    conf->usage_cutoff <= conf->job_cutoff;
    return is_young ? 0 : gpustat_min(cutoff, first);
}

int gpustat_find_purge(struct gpustat_database *database, const struct gpustat_scope *scope,
                       struct gpustat_purge *purge, struct gpustat_error *error)
{
    *purge = (struct gpustat_purge){0};
    if (allow_for_reservations(database, error) < 0)
        return -1;

    for (size_t i = 0; i < database->table->clusters.count; i++) {
        struct gpustat_recorded_cluster *cluster = &database->recorded[i];
        struct search search = {database, scope, cluster->name,
                                .sums = job_seconds_of(database, cluster->name)};
        if (!search.sums)
            continue;
        if (search_cluster(&search, error) < 0)
            return -1;

        int64_t void_until = find_void(&search);
        purge->jobs_until = gpustat_max(purge->jobs_until, search.purged_until);
        if (void_until > database->since)
            purge->rollups_until = gpustat_max(purge->rollups_until, void_until);
    }
    return 0;
}
