/* What slurmdbd hides, and what it purges. */
#include "database.h"
#include "util/pool.h"

#include <time.h>

/* From "13 days" or "12 months*". slurmdbd counts back from the start of the hour, day or month. */
static int64_t cutoff_of(const char *age)
{
    struct gpustat_span text = gpustat_span_of(age);
    int64_t units = 0;
    if (!gpustat_span_digits(&text, &units))
        return 0;

    struct tm cutoff = {0};
    localtime_r(&(time_t){time(NULL)}, &cutoff);
    cutoff = (struct tm){.tm_year = cutoff.tm_year,
                         .tm_mon = cutoff.tm_mon,
                         .tm_mday = cutoff.tm_mday,
                         .tm_hour = cutoff.tm_hour,
                         .tm_isdst = -1};

    if (gpustat_span_skip(&text, " hour")) {
        cutoff.tm_hour -= (int)units;
    } else if (gpustat_span_skip(&text, " day")) {
        cutoff.tm_hour = 0;
        cutoff.tm_mday -= (int)units;
    } else {
        cutoff.tm_hour = 0;
        cutoff.tm_mday = 1;
        cutoff.tm_mon -= (int)units;
    }
    return gpustat_max(0, mktime(&cutoff));
}

static void take_setting(struct gpustat_database *database, const struct gpustat_key_pair *setting)
{
    struct gpustat_dbd_conf *conf = &database->conf;
    struct gpustat_span name = gpustat_span_of(setting->name);

    if (gpustat_span_is(name, "PrivateData") && GPUSTAT_SLURMDBD_TELLS_PRIVACY)
        conf->private_data =
            gpustat_copy_of(database->table->pool, gpustat_span_of(setting->value).at);
    if (gpustat_span_is(name, "PurgeJobAfter"))
        conf->job_cutoff = cutoff_of(setting->value);
    if (gpustat_span_is(name, "PurgeEventAfter"))
        conf->event_cutoff = cutoff_of(setting->value);
    if (gpustat_span_is(name, "PurgeUsageAfter"))
        conf->usage_cutoff = cutoff_of(setting->value);
}

static void note_privacy(const struct gpustat_database *database)
{
    static const char *kinds[] = {"jobs", "usage", "users", "accounts", "events"};
    const unsigned covered = PRIVATE_DATA_JOBS | PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS |
                             PRIVATE_DATA_ACCOUNTS | PRIVATE_DATA_EVENTS;
    const slurm_conf_t *conf = database->slurm->api.slurm_conf;
    const char *own = database->conf.private_data;

    /* A type that is inferred tells of the nodes. */
    bool by_slurm_conf = conf->private_data & (covered | PRIVATE_DATA_NODES);
    database->table->is_private =
        by_slurm_conf || !own ||
        gpustat_commas_have_any(own, &(struct gpustat_list){GPUSTAT_COUNT(kinds), kinds});

    bool is_admin = gpustat_is_admin(conf);
    database->table->hides_jobs = !is_admin && ((conf->private_data & PRIVATE_DATA_JOBS) ||
                                                gpustat_commas_have(own, gpustat_span_of("jobs")));
}

int gpustat_read_dbd_conf(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm *slurm = database->slurm;

    gpustat_begin_query(database);
    void *list = gpustat_database_settings(&slurm->api, database->connection);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items settings = gpustat_items_of(slurm, database->table->pool, list);
    for (size_t i = 0; i < settings.count; i++)
        take_setting(database, settings.at[i]);
    slurm->api.slurm_list_destroy(list);

    note_privacy(database);
    return 0;
}

bool gpustat_may_hide_jobs(const struct gpustat_database *database)
{
    bool is_admin = gpustat_is_admin(database->slurm->api.slurm_conf);
    bool is_untold = !is_admin && !database->conf.private_data;

    return database->table->hides_jobs || (is_untold && database->runs_of_others == 0);
}
