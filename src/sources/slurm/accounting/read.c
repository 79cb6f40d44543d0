/* Reads a period from slurmdbd: what the site tracks, the runs, and who may see them. */
#include "hardware.h"
#include "model/usage/peaks.h"
#include "model/usage/study.h"
#include "prompter.h"
#include "queries.h"
#include "site.h"

#include <unistd.h>

enum job_privacy {
    PRIVACY_UNTOLD,
    JOBS_OPEN,
    JOBS_PRIVATE,
};

static int find_tres(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->ledger->pool;

    slurmdb_tres_cond_t condition;
    api->slurmdb_init_tres_cond(&condition, false);
    void *list = api->slurmdb_tres_get(database->connection, &condition);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++)
        gpustat_note_tres_id(pool, &database->tres, records.at[i]);
    api->slurm_list_destroy(list);

    if (!database->tres.gpu && database->tres.type_count == 0)
        return gpustat_fail(error, "this site does not track gres/gpu, so its accounting has no "
                                   "GPU-hours; set AccountingStorageTRES=gres/gpu in slurm.conf");
    return 0;
}

/* Lists the clusters in the database, where a retired one still has its records. */
static int list_clusters(struct gpustat_database *database, struct gpustat_list *names,
                         struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->ledger->pool;

    slurmdb_cluster_cond_t condition;
    api->slurmdb_init_cluster_cond(&condition, false);
    void *list = api->slurmdb_clusters_get(database->connection, &condition);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_cluster_rec_t *record = records.at[i];
        gpustat_note_cluster_release(database, record);
        gpustat_list_add(pool, names, gpustat_print(pool, "%s", record->name));
    }

    api->slurm_list_destroy(list);
    return 0;
}

/* Those of -M, or the local one: slurmdbd would take an empty list for all of them. */
static int choose_clusters(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_ledger *ledger = database->ledger;

    struct gpustat_list known = {0};
    if (list_clusters(database, &known, error) < 0)
        return -1;

    struct gpustat_list wanted = ledger->query->clusters;
    if (wanted.count == 0)
        gpustat_list_add(ledger->pool, &wanted, api->slurm_conf->cluster_name);
    if (gpustat_list_has(&wanted, "all"))
        wanted = known;

    for (size_t i = 0; i < wanted.count; i++)
        gpustat_list_add_once(ledger->pool, &ledger->clusters, wanted.items[i]);
    for (size_t i = 0; i < ledger->clusters.count; i++)
        api->slurm_list_append(database->clusters, (char *)ledger->clusters.items[i]);

    return gpustat_check_names(ledger->pool, "cluster", &wanted, &known, error);
}

/* Of one's own jobs, slurmdbd need send no others. A filter on partitions is checked against all
 * jobs, and `waste` learns from all what Slurm can measure. */
static void choose_users(struct gpustat_database *database)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    const struct gpustat_ledger *ledger = database->ledger;
    if (!ledger->study || !ledger->query->only_me || ledger->query->partitions.count ||
        ledger->study->sheets[GPUSTAT_EARLIER_SHEET])
        return;

    database->users = api->slurm_list_create(NULL);
    api->slurm_list_append(database->users, (char *)gpustat_print(ledger->pool, "%u", getuid()));
}

static int read_period(struct gpustat_database *database, struct gpustat_list *warnings,
                       struct gpustat_error *error)
{
    const struct gpustat_ledger *ledger = database->ledger;
    if (find_tres(database, error) < 0 || choose_clusters(database, error) < 0)
        return -1;

    if (gpustat_needs_account_tree(ledger) && gpustat_read_account_tree(database, error) < 0)
        return -1;
    if (gpustat_needs_capacity(ledger) && gpustat_read_capacity(database, warnings, error) < 0)
        return -1;
    if (ledger->study && ledger->query->by == GPUSTAT_BY_JOB)
        gpustat_note_offer(database);

    choose_users(database);
    gpustat_tell_share_read(database);
    return gpustat_query_jobs(database, error);
}

/* slurmdbd's PrivateData is its own, apart from slurm.conf's. */
static enum job_privacy database_privacy(const struct gpustat_database *database)
{
    const struct gpustat_slurm *slurm = database->slurm;
    void *list = gpustat_database_settings(&slurm->api, database->connection);
    if (!list)
        return PRIVACY_UNTOLD;

    enum job_privacy privacy = PRIVACY_UNTOLD;
    struct gpustat_items settings = gpustat_items_of(slurm, database->ledger->pool, list);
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
static void note_privacy(const struct gpustat_database *database, struct gpustat_list *warnings)
{
    struct gpustat_ledger *ledger = database->ledger;
    const slurm_conf_t *conf = database->slurm->api.slurm_conf;

    enum job_privacy privacy = database_privacy(database);
    ledger->is_private = privacy == JOBS_PRIVATE || (conf->private_data & PRIVATE_DATA_JOBS);

    bool is_admin = geteuid() == 0 || geteuid() == conf->slurm_user_id;
    if (is_admin || ledger->query->only_me)
        return;

    /* PrivateData=users shows only the accounts above one's own. */
    const char *stranger = ledger->study ? ledger->study->accounts.stranger : NULL;
    if (stranger)
        gpustat_warn(
            ledger->pool, warnings,
            "slurmdbd does not show you where account %s is in the tree, so an account may "
            "lack some of those below it",
            stranger);

    if (ledger->is_private)
        gpustat_warn(ledger->pool, warnings, "PrivateData may hide other people's jobs from you");
    else if (privacy == PRIVACY_UNTOLD && database->runs_of_others == 0)
        gpustat_warn(
            ledger->pool, warnings,
            "slurmdbd showed no job of anyone else; its PrivateData may hide them from you");
}

static int read_connected(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_ledger *ledger = database->ledger;

    database->clusters = api->slurm_list_create(NULL);
    int result = read_period(database, warnings, error);
    api->slurm_list_destroy(database->clusters);
    if (database->users)
        api->slurm_list_destroy(database->users);
    api->slurm_free_node_info_msg(database->node_reply);

    gpustat_settle_zeros(ledger, warnings);
    if (result == 0)
        note_privacy(database, warnings);

    bool saw_everyones = !database->users && ledger->query->jobs.count == 0;
    if (saw_everyones && database->runs && !database->gpu_runs)
        gpustat_warn(ledger->pool, warnings,
                     "no job of that period has gres/gpu; if there were GPU jobs, this cluster "
                     "does not track them, and needs AccountingStorageTRES=gres/gpu");
    return result;
}

int gpustat_read_accounting(struct gpustat_slurm *slurm, struct gpustat_ledger *ledger,
                            struct gpustat_list *warnings, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    if (!gpustat_uses_slurmdbd(api->slurm_conf))
        return gpustat_fail(error, "this cluster keeps no accounting in slurmdbd; set that up, or "
                                   "read an export with --from-sacct");

    struct gpustat_database database = {.slurm = slurm, .ledger = ledger};
    struct gpustat_prompter prompter;
    gpustat_expect_socket(&prompter);

    /* With slurmdbd down this still succeeds, and the first query fails. */
    uint16_t connection_flags = 0;
    database.connection = api->slurmdb_connection_get(&connection_flags);
    int result = database.connection ? 0 : gpustat_fail_to_ask(&database, error);

    if (result == 0) {
        gpustat_start_prompting(&prompter, api->slurm_conf->accounting_storage_port);
        result = read_connected(&database, warnings, error);
    }

    gpustat_stop_prompting(&prompter);
    if (database.connection)
        api->slurmdb_connection_close(&database.connection);
    return result;
}
