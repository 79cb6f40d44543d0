/* Which hosts to probe, and which jobs to tell of. */
#ifndef GPUSTAT_LIVE_CHOICE_H
#define GPUSTAT_LIVE_CHOICE_H

#include "cluster/lookup.h"
#include "cluster/named_jobs.h"
#include "join.h"

/* How the failure of a host begins, if no connection was made. */
#define GPUSTAT_NOT_TRIED "not tried"

/* A query's -u, -A and -j. */
struct gpustat_job_choice {
    struct gpustat_job_filter filter;
    size_t id_count;
    struct gpustat_job_id *ids;
};

struct gpustat_job_choice gpustat_job_choice_of(struct gpustat_pool *pool,
                                                const struct gpustat_query *query);
bool gpustat_chooses_all_jobs(const struct gpustat_job_choice *choice);
bool gpustat_chooses_job(const struct gpustat_job_choice *choice, const struct gpustat_job *job);

/* Fails, and says why, unless each of the query's job ids stands for a running job with GPUs. If
 * `owner` is not GPUSTAT_NOT_KNOWN, the jobs must be that user's. */
int gpustat_check_live_jobs(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query, int64_t owner,
                            struct gpustat_error *error);

/* Adds the nodes that the surveys have selected. */
void gpustat_add_surveyed_hosts(struct gpustat_pool *pool, const struct gpustat_surveys *surveys,
                                struct gpustat_hosts *hosts);
/* Keeps the hosts that have a chosen job, and fails those that Slurm knows to be out of reach. */
void gpustat_sift_hosts(const struct gpustat_join *join, const struct gpustat_query *query,
                        struct gpustat_hosts *hosts, struct gpustat_list *warnings);
/* Then makes of each host one for each chosen job on it, to be probed inside that job. */
void gpustat_part_hosts_by_job(const struct gpustat_join *join, const struct gpustat_query *query,
                               struct gpustat_hosts *hosts);

#endif
