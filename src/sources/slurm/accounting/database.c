#include "database.h"

#include "model/usage/ledger.h"

#include <errno.h>

void gpustat_begin_query(const struct gpustat_database *database)
{
    const struct gpustat_ledger *ledger = database->ledger;
    if (ledger->progress)
        ledger->progress(ledger->context, database->runs, database->share_read);

    /* libslurm leaves errno as it is when the connection breaks. */
    errno = 0;
}

struct gpustat_recorded_cluster *gpustat_recorded_cluster(const struct gpustat_database *database,
                                                          const char *name)
{
    for (size_t i = 0; i < database->ledger->clusters.count; i++)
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
    if (!database->tres.gpuutil || !gpustat_needs_steps(database->ledger))
        condition.flags |= JOBCOND_FLAG_NO_STEP;
    return condition;
}
