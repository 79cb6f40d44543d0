/* A new job in every partition and on every type, the best first. */
#ifndef GPUSTAT_SCHED_FIT_FIT_H
#define GPUSTAT_SCHED_FIT_FIT_H

#include "cluster/cluster.h"
#include "sched/forecast/forecast.h"
#include "sched/sbatch/desc.h"
#include "sched/will_run.h"

/* The rows: judging, forecasting and sorting them. */

struct gpustat_fit_row {
    const struct gpustat_place *place;
    const struct gpustat_request *request;
    size_t cluster; /* its position in the state */
    int64_t priority, time_limit;
    struct gpustat_will_run will_run;
    const struct gpustat_forecast *forecast; /* NULL until it is asked for */
    bool goes_by_finish;                     /* among its rows */
    enum gpustat_start without_hold;         /* but for --hold, --begin and --dependency */
    bool is_held;                            /* by one of those */
    bool is_uneven; /* its nodes would have different shares, which the model cannot follow */
    const char *passed_partitions; /* a list that the submit filters took, or NULL */
    bool asked;                    /* the site's submit filters have seen it */
};

/* What keeps a job back wherever it is. */
struct gpustat_hold {
    enum gpustat_start start;
    const char *why; /* NULL if nothing does */
};

struct gpustat_hold gpustat_find_hold(struct gpustat_pool *pool, const struct gpustat_state *state,
                                      const struct gpustat_cluster *cluster,
                                      const struct gpustat_request *request);

/* The row has its place and its request. Its nodes hold until the next call. */
void gpustat_judge_row(const struct gpustat_sched *sched, struct gpustat_hold hold,
                       struct gpustat_fit_row *row);

struct gpustat_fit_rows {
    size_t count;
    struct gpustat_fit_row *at;

    /* For each of the state's clusters. */
    const struct gpustat_state *state;
    const struct gpustat_sched **scheds;
    struct gpustat_places *places;

    bool mixes_types;        /* its places do */
    bool were_asked;         /* some rows went to the site's submit filters */
    const char *own_refusal; /* of the script without our options, or NULL */
};

/* One for each selected partition and type, or with `mixes_types` for each partition. */
struct gpustat_places gpustat_places_of_fit(struct gpustat_pool *pool,
                                            const struct gpustat_gpu_nodes *gpu_nodes,
                                            bool mixes_types);

/* For another request in the same places. */
struct gpustat_fit_rows gpustat_refit(struct gpustat_pool *pool,
                                      const struct gpustat_fit_rows *rows,
                                      const struct gpustat_request *request);

/* For the same request in the places of another query, which must last. None if it has none. */
struct gpustat_fit_rows gpustat_refit_elsewhere(struct gpustat_pool *pool,
                                                const struct gpustat_fit_rows *rows,
                                                const struct gpustat_query *query);

/* For a row of an array that starts now: whether all of its tasks do. */
bool gpustat_all_start_now(const struct gpustat_fit_rows *rows, const struct gpustat_fit_row *row);

/* Gives each row of these its forecast, as far as the work goes, and sorts them again. With no work
 * they get only what takes none. Returns the work that is left. */
int64_t gpustat_forecast_fits(struct gpustat_fit_rows *fits, size_t count, int64_t work);

/* The likely soonest first, or for an array the soonest done; of equals, one that cannot be
 * preempted, and then the higher tier. */
void gpustat_sort_fit_rows(struct gpustat_fit_rows *rows);

/* For comparing: these two come after any time. */
#define GPUSTAT_UNKNOWN_START (INT64_MAX - 1)
#define GPUSTAT_NO_START INT64_MAX

/* If every job runs to its limit. 0 if it starts now, or may. */
int64_t gpustat_expected_start(const struct gpustat_fit_row *row);

/* In seconds from now; GPUSTAT_UNKNOWN_START if there is no forecast. */
int64_t gpustat_likely_wait(const struct gpustat_fit_row *row);
/* The same for the end of an array's last task. */
int64_t gpustat_likely_finish(const struct gpustat_fit_row *row);

/* A common job, for a page that is for nobody in particular. */

enum {
    GPUSTAT_COMMON_SECONDS = 4 * GPUSTAT_HOUR_SECONDS,
    GPUSTAT_COMMON_MEM_MIB = 8192, /* where the partition has no default */
};

/* What a partition asks of a user who has only what nearly all have. */
struct gpustat_common_access {
    bool is_for_anyone; /* it is up, and its lists let such a user in */
    const char *qos;    /* one that would do, where it has a list of them; or NULL */
};

/* One for each of the cluster's partitions. */
const struct gpustat_common_access *
gpustat_find_common_access(struct gpustat_pool *pool, const struct gpustat_cluster *cluster);

/* A job of one GPU by a typical user of each place, with its forecast; the best first. Only so many
 * places get a row, those for anyone before the others. `access` has each cluster's. */
struct gpustat_fit_rows
gpustat_forecast_common_jobs(struct gpustat_pool *pool, const struct gpustat_state *state,
                             const struct gpustat_gpu_clusters *clusters,
                             const struct gpustat_common_access *const *access, size_t most_places);

/* From a query to its rows. */

/* For the query's request, which gets the amounts that it was judged with. Fails for what
 * slurmctld would refuse anywhere, such as a name that no cluster has. */
int gpustat_find_fit(struct gpustat_pool *pool, const struct gpustat_state *state,
                     struct gpustat_query *query, struct gpustat_fit_rows *rows,
                     struct gpustat_list *warnings, struct gpustat_error *error);

/* The second half of that: finds the places, and judges the request in them. */
void gpustat_judge_fit(struct gpustat_pool *pool, struct gpustat_fit_rows *rows,
                       struct gpustat_request *request);

/* What slurmctld would refuse in a job, wherever it is to run. */

/* A name need only exist in one of the clusters. */
int gpustat_check_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                      const struct gpustat_query *query, struct gpustat_error *error);

/* A feature that no node has is a wrong name, as it is to sbatch, and not a lack of room. */
int gpustat_check_features(struct gpustat_pool *pool, const struct gpustat_state *state,
                           const char *constraint, struct gpustat_error *error);

/* For a job that is left with no node. Fails if it is a script that has done that to itself. */
int gpustat_refuse_placeless(const struct gpustat_query *query, struct gpustat_error *error);

/* For an error about a name that does not exist: adds where the job's script or variables give it.
 * `desc` may be NULL. Returns -1. */
int gpustat_blame_option(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                         struct gpustat_error *error);

/* Whether a new job's --dependency is met. */

/* Fails for a job that slurmctld must know and does not. The state has one cluster. */
int gpustat_check_dependencies(struct gpustat_pool *pool, const struct gpustat_state *state,
                               const struct gpustat_job_desc *desc, struct gpustat_error *error);

/* Changes to a request that would have it start sooner. */

struct gpustat_change {
    const char *what;                  /* such as "a shorter time limit" */
    const struct gpustat_fit_row *row; /* the best one after the change */
};

struct gpustat_changes {
    size_t count;
    struct gpustat_change *at;
};

/* At most one change of each kind. `rows` are the query's, and have their forecasts; there must be
 * one. */
struct gpustat_changes gpustat_find_sooner(struct gpustat_pool *pool,
                                           const struct gpustat_query *query,
                                           const struct gpustat_fit_rows *rows, int64_t work);

/* Slurm starts a job in the first of its partitions that has room, so advice lists all that would
 * do. */

/* The row's partition, and after it those in which the job would be the same, as a comma list. */
const char *gpustat_like_partitions(struct gpustat_pool *pool, const struct gpustat_fit_rows *rows,
                                    const struct gpustat_fit_row *row);
/* That list, as far as the site's submit filters are known to take it. */
const char *gpustat_partitions_to_offer(struct gpustat_pool *pool,
                                        const struct gpustat_fit_rows *rows,
                                        const struct gpustat_fit_row *row);

#endif
