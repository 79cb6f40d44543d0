/* Reads a period from slurmdbd: what the site tracks, the runs, and who may see them. */
#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "database.h"
#include "rollups.h"

#include <time.h>
#include <unistd.h>

static int find_tres(struct gpustat_database *database, struct gpustat_error *error)
{
    if (gpustat_read_tres_ids(database, error) < 0)
        return -1;

    if (!database->tres.gpu && database->tres.type_count == 0)
        return gpustat_fail(error, "this site does not track gres/gpu, so its accounting has no "
                                   "GPU-hours; set AccountingStorageTRES=gres/gpu in slurm.conf");
    return 0;
}

/* Lists the clusters in the database, where a retired one still has its records. */
static int list_clusters(struct gpustat_database *database, struct gpustat_list *names,
                         struct gpustat_list *registered, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->table->pool;

    slurmdb_cluster_cond_t condition;
    api->slurmdb_init_cluster_cond(&condition, false);
    gpustat_begin_query(database);
    void *list = api->slurmdb_clusters_get(database->connection, &condition);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_cluster_rec_t *record = records.at[i];
        const char *name = gpustat_print(pool, "%s", record->name);
        gpustat_list_add(pool, names, name);
        if (record->control_port)
            gpustat_list_add(pool, registered, name);
    }

    api->slurm_list_destroy(list);
    return 0;
}

/* Those of -M, or the local one: slurmdbd would take an empty list for all of them. */
static int choose_clusters(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_usage_table *table = database->table;

    struct gpustat_list known = {0};
    struct gpustat_list registered = {0};
    if (list_clusters(database, &known, &registered, error) < 0)
        return -1;

    struct gpustat_list wanted = table->query->clusters;
    if (wanted.count == 0)
        gpustat_list_add(table->pool, &wanted, api->slurm_conf->cluster_name);
    if (gpustat_list_has(&wanted, "all"))
        wanted = known;

    for (size_t i = 0; i < wanted.count; i++)
        gpustat_list_add_once(table->pool, &table->clusters, wanted.items[i]);

    database->recorded =
        gpustat_alloc(table->pool, table->clusters.count, sizeof *database->recorded);

    for (size_t i = 0; i < table->clusters.count; i++) {
        const char *name = table->clusters.items[i];
        api->slurm_list_append(database->clusters, (char *)name);
        database->recorded[i] = (struct gpustat_recorded_cluster){
            name, .is_registered = gpustat_list_has(&registered, name)};
    }

    return gpustat_check_names(table->pool, "cluster", &wanted, &known, error);
}

/* Of one's own jobs, slurmdbd need send no others. A filter on partitions is checked against all
 * jobs. */
static void choose_users(struct gpustat_database *database)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    const struct gpustat_usage_table *table = database->table;
    bool compares = table->usage_report && table->usage_report->chart_tables[GPUSTAT_EARLIER_TABLE];
    if (!table->query->only_me || table->query->partitions.count || compares)
        return;

    database->users = api->slurm_list_create(NULL);
    api->slurm_list_append(database->users, (char *)gpustat_print(table->pool, "%u", getuid()));
}

/* A rollup knows no partition and no job. Where they can stand in, the jobs are read again from
 * their end on. */
static int make_up_for_purge(struct gpustat_database *database, struct gpustat_list *warnings,
                             struct gpustat_error *error)
{
    struct gpustat_usage_table *table = database->table;
    struct gpustat_scope scope;
    struct gpustat_purge purge;
    if (gpustat_find_scope(database, &scope, error) < 0 ||
        gpustat_find_purge(database, &scope, &purge, error) < 0)
        return -1;

    purge.has_rollups = purge.jobs_until && !(table->query->by & GPUSTAT_BY_JOB) &&
                        table->query->partitions.count == 0;
    gpustat_note_purge(table, purge);
    if (!purge.has_rollups)
        return 0;
    if (gpustat_enter_rollups(database, &scope, warnings, error) < 0)
        return -1;

    gpustat_finish_runs(table);
    database->since = purge.jobs_until;
    database->runs = 0;
    return gpustat_query_jobs(database, error);
}

static int read_period(struct gpustat_database *database, struct gpustat_list *warnings,
                       struct gpustat_error *error)
{
    const struct gpustat_usage_table *table = database->table;
    bool are_named = table->query->jobs.count > 0;
    database->since = are_named ? 0 : gpustat_read_since(table);
    database->until = gpustat_min(are_named ? INT64_MAX : table->query->until, time(NULL) + 1);
    database->events_since = are_named ? database->until : database->since;

    if (find_tres(database, error) < 0 || choose_clusters(database, error) < 0 ||
        gpustat_read_dbd_conf(database, error) < 0)
        return -1;
    if (gpustat_needs_account_tree(table) && gpustat_read_account_tree(database, error) < 0)
        return -1;
    if (gpustat_needs_capacity(table) && gpustat_read_capacity(database, warnings, error) < 0)
        return -1;

    choose_users(database);
    if (gpustat_query_jobs(database, error) < 0)
        return -1;
    if (!are_named && make_up_for_purge(database, warnings, error) < 0)
        return -1;
    return table->usage_report ? gpustat_read_offer(database, error) : 0;
}

/* Under PrivateData, slurmdbd leaves out other people's jobs without a word. */
static void warn_of_privacy(const struct gpustat_database *database, struct gpustat_list *warnings)
{
    struct gpustat_usage_table *table = database->table;
    bool is_admin = gpustat_is_admin(database->slurm->api.slurm_conf);
    if (is_admin || table->query->only_me)
        return;

    /* PrivateData=users shows only the accounts above one's own. */
    const char *unknown_account =
        table->usage_report ? table->usage_report->accounts.unknown_account : NULL;
    if (unknown_account)
        gpustat_warn(
            table->pool, warnings,
            "slurmdbd does not show you where account %s is in the tree, so an account may "
            "lack some of those below it",
            unknown_account);

    bool has_all_named = table->query->jobs.count && table->usage_report &&
                         table->usage_report->named_jobs_seen.count == table->query->jobs.count;
    if (table->hides_jobs)
        gpustat_warn(table->pool, warnings, "PrivateData may hide other people's jobs from you");
    else if (!has_all_named && gpustat_may_hide_jobs(database))
        gpustat_warn(
            table->pool, warnings,
            "slurmdbd showed no job of anyone else; its PrivateData may hide them from you");
}

static int read_connected(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error)
{
    struct gpustat_usage_table *table = database->table;

    int result = read_period(database, warnings, error);
    if (result == 0)
        warn_of_privacy(database, warnings);

    bool saw_everyones = !database->users && table->query->jobs.count == 0;
    if (saw_everyones && database->runs && !database->gpu_runs && !table->purge.jobs_until)
        gpustat_warn(table->pool, warnings,
                     "no job of that period has gres/gpu; if there were GPU jobs, this cluster "
                     "does not track them, and needs AccountingStorageTRES=gres/gpu");
    return result;
}

int gpustat_read_accounting(struct gpustat_slurm *slurm, struct gpustat_usage_table *table,
                            struct gpustat_list *warnings, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    if (!gpustat_uses_slurmdbd(api->slurm_conf))
        return gpustat_fail(error, "this cluster keeps no accounting in slurmdbd; set that up, or "
                                   "read an export with --from-sacct");

    if (gpustat_turn_to_slurmdbd(slurm, error) < 0)
        return -1;

    struct gpustat_database database = {.slurm = slurm, .table = table};
    GPUSTAT_ON_UNWIND(gpustat_disconnect, &database);

    int result = gpustat_connect(&database, error);
    if (result == 0)
        result = read_connected(&database, warnings, error);

    gpustat_disconnect(&database);
    return result;
}
