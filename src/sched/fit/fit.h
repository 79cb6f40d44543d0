/* A new job in every partition and on every type, the best first. */
#ifndef GPUSTAT_SCHED_FIT_H
#define GPUSTAT_SCHED_FIT_H

#include "sched/will_run.h"

struct gpustat_fit_row {
    const struct gpustat_place *place;
    const struct gpustat_request *request;
    size_t cluster; /* its position in the state */
    int64_t priority;
    struct gpustat_will_run will_run;
    bool asked; /* the site's submit filters have seen it */
};

struct gpustat_fit_rows {
    size_t count;
    struct gpustat_fit_row *at;

    /* For each of the state's clusters. */
    const struct gpustat_state *state;
    const struct gpustat_sched **scheds;
    struct gpustat_places *places;
};

/* For the query's request. Fails for a name that no cluster has. */
int gpustat_find_fit(struct gpustat_pool *pool, const struct gpustat_state *state,
                     const struct gpustat_query *query, struct gpustat_fit_rows *rows,
                     struct gpustat_list *warnings, struct gpustat_error *error);

/* For another request in the same places. */
struct gpustat_fit_rows gpustat_refit(struct gpustat_pool *pool,
                                      const struct gpustat_fit_rows *rows,
                                      const struct gpustat_request *request);

/* For the same request in the places of another query, which must last. None if it has none. */
struct gpustat_fit_rows gpustat_refit_elsewhere(struct gpustat_pool *pool,
                                                const struct gpustat_fit_rows *rows,
                                                const struct gpustat_query *query);

/* The soonest first; of equals, one that cannot be preempted, and then the higher tier. */
void gpustat_sort_fit_rows(struct gpustat_fit_rows *rows);

/* For comparing: these two come after any time. */
#define GPUSTAT_UNKNOWN_START (INT64_MAX - 1)
#define GPUSTAT_NO_START INT64_MAX

/* 0 if it starts now, or may. */
int64_t gpustat_expected_start(const struct gpustat_fit_row *row);

#endif
