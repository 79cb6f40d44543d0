/* A new job in every partition and on every type, the best first. */
#ifndef GPUSTAT_SCHED_FIT_FIT_H
#define GPUSTAT_SCHED_FIT_FIT_H

#include "judge.h"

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
                                            const struct gpustat_survey *survey, bool mixes_types);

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

#endif
