#include "database.h"

#include "acct/usage_table.h"

#include <errno.h>

int gpustat_connect(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;

    database->clusters = api->slurm_list_create(NULL);
    gpustat_expect_socket(&database->prompter);

    /* With slurmdbd down this still succeeds, and the first query fails. */
    uint16_t connection_flags = 0;
    database->connection = api->slurmdb_connection_get(&connection_flags);
    if (!database->connection)
        return gpustat_fail_to_ask(database, error);

    gpustat_start_prompting(&database->prompter, api->slurm_conf->accounting_storage_port);
    return 0;
}

void gpustat_disconnect(struct gpustat_database *database)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;

    gpustat_stop_prompting(&database->prompter);
    if (database->connection)
        api->slurmdb_connection_close(&database->connection);

    api->slurm_list_destroy(database->clusters);
    if (database->users)
        api->slurm_list_destroy(database->users);
}

int gpustat_read_tres_ids(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->table->pool;

    slurmdb_tres_cond_t condition;
    api->slurmdb_init_tres_cond(&condition, false);
    gpustat_begin_query(database);
    void *list = api->slurmdb_tres_get(database->connection, &condition);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++)
        gpustat_note_tres_id(pool, &database->tres, records.at[i]);
    api->slurm_list_destroy(list);
    return 0;
}

void gpustat_begin_query(const struct gpustat_database *database)
{
    const struct gpustat_usage_table *table = database->table;
    if (table->progress)
        table->progress(table->context, database->runs, database->share_read);

    /* libslurm leaves errno as it is when the connection breaks. */
    errno = 0;
}

struct gpustat_recorded_cluster *gpustat_recorded_cluster(const struct gpustat_database *database,
                                                          const char *name)
{
    for (size_t i = 0; i < database->table->clusters.count; i++)
        if (gpustat_span_is(gpustat_span_of(name), database->recorded[i].name))
            return &database->recorded[i];
    return NULL;
}

int gpustat_fail_to_ask(const struct gpustat_database *database, struct gpustat_error *error)
{
    if (errno == ESLURM_ACCESS_DENIED)
        return gpustat_fail(error, "slurmdbd denies you its job records; ask an admin to run this");

    if (errno == SLURM_PROTOCOL_AUTHENTICATION_ERROR || errno == ESLURM_AUTH_CRED_INVALID)
        return gpustat_fail(error, "%s", gpustat_auth_advice(database->slurm));

    return gpustat_fail(error, "cannot reach slurmdbd: %s; check it with 'sacctmgr list clusters'",
                        errno > 0 ? database->slurm->api.slurm_strerror(errno)
                                  : "the connection was lost");
}

slurmdb_job_cond_t gpustat_job_condition(const struct gpustat_database *database, int64_t from,
                                         int64_t to)
{
    slurmdb_job_cond_t condition = {
        .cluster_list = database->clusters,
        .userid_list = database->users,
        /* Left at 0, this would be a filter too. */
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        /* Also the earlier runs of requeued jobs, and with times that are not clipped. */
        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC,
        /* 0 would mean midnight. */
        .usage_start = gpustat_max(1, from),
        .usage_end = to,
    };

    /* slurmdbd makes one more query for the steps of each job. */
    if (!database->tres.gpuutil || !gpustat_needs_steps(database->table))
        condition.flags |= JOBCOND_FLAG_NO_STEP;
    return condition;
}
