#include "database.h"

#include <inttypes.h>

/* slurmdbd goes through all the ids for each record. */
#define IDS_PER_QUERY 1000

static struct gpustat_span key_of(struct gpustat_pool *pool, const slurmdb_job_rec_t *job)
{
    return gpustat_span_of(gpustat_print(pool, "%" PRIu64 " %s", job->db_index, job->cluster));
}

void gpustat_look_again_at(struct gpustat_pool *pool, struct gpustat_second_look *look,
                           const slurmdb_job_rec_t *job)
{
    slurm_selected_step_t *added = GPUSTAT_APPEND(pool, look->jobs, look->job_count);
    if (added)
        *added = gpustat_select_job(job->jobid);
}

static int ask(struct gpustat_database *database, struct gpustat_pool *pool,
               struct gpustat_second_look *look, slurmdb_job_cond_t *condition,
               struct gpustat_error *error)
{
    void **reply = GPUSTAT_APPEND(pool, look->replies, look->reply_count);
    if (!reply)
        return gpustat_no_memory(error);

    gpustat_begin_query(database);
    *reply = database->slurm->api.slurmdb_jobs_get(database->connection, condition);
    if (!*reply)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items jobs = gpustat_items_of(database->slurm, pool, *reply);
    for (size_t i = 0; i < jobs.count; i++)
        gpustat_map_put(pool, &look->records, key_of(pool, jobs.at[i]), jobs.at[i]);
    return 0;
}

int gpustat_look_again(struct gpustat_database *database, struct gpustat_pool *pool,
                       struct gpustat_second_look *look, slurmdb_job_cond_t condition,
                       struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    int result = 0;

    for (size_t first = 0; first < look->job_count && result == 0; first += IDS_PER_QUERY) {
        condition.step_list = api->slurm_list_create(NULL);
        for (size_t i = first; i < look->job_count && i < first + IDS_PER_QUERY; i++)
            api->slurm_list_append(condition.step_list, &look->jobs[i]);

        result = ask(database, pool, look, &condition, error);
        api->slurm_list_destroy(condition.step_list);
    }
    return result;
}

const slurmdb_job_rec_t *gpustat_seen_again(struct gpustat_pool *pool,
                                            const struct gpustat_second_look *look,
                                            const slurmdb_job_rec_t *job)
{
    return look->records.count ? gpustat_map_get(&look->records, key_of(pool, job)) : NULL;
}

void gpustat_end_second_look(const struct gpustat_database *database,
                             const struct gpustat_second_look *look)
{
    for (size_t i = 0; i < look->reply_count; i++)
        if (look->replies[i])
            database->slurm->api.slurm_list_destroy(look->replies[i]);
}
