/* Enters rollups into the usage table in place of the jobs that were purged. */
#include "acct/usage_report.h"
#include "events.h"
#include "rollups.h"
#include "util/units.h"

#include <inttypes.h>
#include <time.h>

/* Less than any month, since one sum for a month would make no chart. */
#define MOST_DAYS_AT_ONCE 16

/* The rollups of one cluster between two times, which lie in one month. */
struct stretch {
    struct gpustat_database *database;
    const struct gpustat_scope *scope;
    struct gpustat_recorded_cluster *cluster;
    struct gpustat_pool pool;
    int64_t from, to;
    bool has_ownerless;
};

static int64_t midnight_after(int64_t time, int days)
{
    struct tm day = {0};
    localtime_r(&(time_t){time}, &day);

    day = (struct tm){.tm_year = day.tm_year,
                      .tm_mon = day.tm_mon,
                      .tm_mday = day.tm_mday + days,
                      .tm_isdst = -1};
    return mktime(&day);
}

/* Whole days are asked for apart from the hours around them, which spares most of the rows. An hour
 * that the period cuts stands alone, so that it gets its share. */
static int64_t end_of_stretch(const struct gpustat_usage_table *table, int64_t from, int64_t until)
{
    const int64_t borders[] = {gpustat_read_since(table), table->query->since, table->query->until};
    struct gpustat_month month = {0};
    gpustat_find_month(&month, from);

    int64_t to = midnight_after(from, from == midnight_after(from, 0) ? MOST_DAYS_AT_ONCE : 1);
    to = gpustat_min(gpustat_min(to, month.end), until);
    for (size_t i = 0; i < GPUSTAT_COUNT(borders); i++)
        if (borders[i] > from)
            to = gpustat_min(to, borders[i]);
    if (midnight_after(to, 0) > from)
        to = midnight_after(to, 0);

    /* The hours are slurmdbd's, whose time zone need not be this one. */
    return from + gpustat_max(1, (to - from) / GPUSTAT_HOUR_SECONDS) * GPUSTAT_HOUR_SECONDS;
}

static void enter_type(const struct stretch *stretch, struct gpustat_run run,
                       struct gpustat_typed_gpus part)
{
    struct gpustat_usage_table *table = stretch->database->table;
    if (part.gpus <= 0)
        return;

    run.seconds = part.gpus;
    part.gpus = 1;
    run.details = &(struct gpustat_run_details){.types = {part.type != NULL, &part}};
    gpustat_add_run(table, &run);

    /* The types that are inferred for the capacity then lack these hours. */
    if (gpustat_is_unknown_type(part.type))
        gpustat_add_node_event(table,
                               (struct gpustat_node_event){run.cluster, .start = run.start,
                                                           .end = run.end, .is_vague = true});
}

static int enter(struct stretch *stretch, const struct gpustat_rollup *rollup,
                 struct gpustat_error *error)
{
    struct gpustat_database *database = stretch->database;
    struct gpustat_run run = {
        .cluster = stretch->cluster->name,
        .user = rollup->user,
        .account = rollup->account,
        .gpus = 1,
        .start = rollup->start,
        .end = rollup->user ? gpustat_min(rollup->start + GPUSTAT_DAY_SECONDS, stretch->to)
                            : stretch->to,
        .is_rollup = true,
    };

    struct gpustat_gpu_mix types;
    struct gpustat_recorded_gpus gpus = {stretch->cluster, NULL, rollup->tres,
                                         gpustat_max(rollup->start, database->events_since)};
    if (gpustat_find_types(database, &stretch->pool, gpus, &types, error) < 0)
        return -1;

    for (size_t i = 0; i < types.count; i++)
        enter_type(stretch, run, types.at[i]);
    enter_type(
        stretch, run,
        (struct gpustat_typed_gpus){.gpus = gpustat_gpus_by_ids(&database->tres, rollup->tres) -
                                            gpustat_gpus_in(&types, NULL)});
    return 0;
}

static int64_t sum_of(const struct gpustat_rollups *rollups, int64_t id)
{
    int64_t seconds = 0;

    for (size_t i = 0; i < rollups->count; i++)
        seconds += gpustat_max(0, gpustat_tres_value(rollups->at[i].tres, id));
    return seconds;
}

/* Adds what the cluster has beyond its users: the time of jobs without an association, or of users
 * whom PrivateData hides. */
static int add_ownerless(struct stretch *stretch, struct gpustat_rollups *owned,
                         struct gpustat_error *error)
{
    const struct gpustat_tres_ids *ids = &stretch->database->tres;
    struct gpustat_rollups all = {0};
    if (gpustat_read_cluster_rollups(stretch->database, &stretch->pool, stretch->cluster->name,
                                     stretch->from, stretch->to, &all, error) < 0)
        return -1;

    struct gpustat_buffer text = {0};
    for (size_t i = 0; i <= ids->type_count; i++) {
        int64_t id = i < ids->type_count ? ids->types[i].id : ids->gpu;
        gpustat_putf(&text, "%" PRId64 "=%" PRId64 ",", id,
                     gpustat_max(0, sum_of(&all, id) - sum_of(owned, id)));
    }

    struct gpustat_rollup rest = {.start = stretch->from,
                                  .tres = gpustat_buffer_keep(&text, &stretch->pool)};
    if (gpustat_gpus_by_ids(ids, rest.tres) > 0 &&
        GPUSTAT_APPEND(&stretch->pool, owned->at, owned->count)) {
        owned->at[owned->count - 1] = rest;
        stretch->has_ownerless = true;
    }
    return 0;
}

static int enter_stretch(struct stretch *stretch, struct gpustat_error *error)
{
    struct gpustat_rollups rollups = {0};
    int result =
        gpustat_read_user_rollups(stretch->database, &stretch->pool, stretch->cluster->name,
                                  stretch->scope, stretch->from, stretch->to, &rollups, error);
    if (result == 0 && stretch->scope->is_everyones)
        result = add_ownerless(stretch, &rollups, error);

    for (size_t i = 0; result == 0 && i < rollups.count; i++)
        result = enter(stretch, &rollups.at[i], error);

    gpustat_pool_release(&stretch->pool);
    return result;
}

int gpustat_enter_rollups(struct gpustat_database *database, const struct gpustat_scope *scope,
                          struct gpustat_list *warnings, struct gpustat_error *error)
{
    struct gpustat_usage_table *table = database->table;
    const struct gpustat_query *query = table->query;
    struct stretch stretch = {.database = database, .scope = scope};

    /* From the start of the hour that the period begins in. */
    int64_t until = table->purge.jobs_until;
    int64_t since = until - (until - database->since + GPUSTAT_HOUR_SECONDS - 1) /
                                GPUSTAT_HOUR_SECONDS * GPUSTAT_HOUR_SECONDS;

    for (size_t i = 0; i < table->clusters.count; i++) {
        stretch.cluster = &database->recorded[i];
        for (stretch.from = since; stretch.from < until; stretch.from = stretch.to) {
            stretch.to = end_of_stretch(table, stretch.from, until);
            if (enter_stretch(&stretch, error) < 0)
                return -1;
        }
    }

    bool tells_owners = (query->by & (GPUSTAT_BY_USER | GPUSTAT_BY_ACCOUNT)) ||
                        query->users.count || query->accounts.count;
    if (stretch.has_ownerless && tells_owners)
        gpustat_warn(table->pool, warnings,
                     "some hours of purged jobs have no association that you may see, and so no "
                     "user or account");
    return 0;
}
