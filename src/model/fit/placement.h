/* Every partition and type that a job could be placed in, judged from the records and ranked. */
#ifndef GPUSTAT_MODEL_PLACEMENT_H
#define GPUSTAT_MODEL_PLACEMENT_H

#include "model/plan/forecast.h"
#include "model/plan/outlook.h"
#include "model/queue/demand.h"
#include "model/queue/line_ahead.h"

struct gpustat_placement {
    struct gpustat_choice choice;
    struct gpustat_line_ahead line;
    const char *options; /* for srun or sbatch */
    bool settled;        /* asking the scheduler could add nothing */

    /* What becomes of the job if it is submitted normally. gpustat_hold_to_limits sets these. */
    const struct gpustat_board *board;
    struct gpustat_outlook outlook;
    struct gpustat_forecast forecast;
};

struct gpustat_placements {
    size_t count;
    struct gpustat_placement *at;
};

/* Judges the query's request from nodes, partitions, reservations and the queue. Each placement
 * must then be held to its limits, and concluded. */
int gpustat_find_placements(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query,
                            struct gpustat_placements *placements, struct gpustat_list *warnings,
                            struct gpustat_error *error);

void gpustat_hold_to_limits(struct gpustat_pool *pool, struct gpustat_placement *placement,
                            const struct gpustat_limits *limits, struct gpustat_list *warnings);

/* Where there is room but other jobs wait, turns `now` into `backfill_possible`. */
void gpustat_mind_the_queue(struct gpustat_pool *pool, struct gpustat_placement *placement);

/* For comparing: these two come after any time. */
#define GPUSTAT_UNKNOWN_START (INT64_MAX - 1)
#define GPUSTAT_NO_START INT64_MAX
int64_t gpustat_expected_start(const struct gpustat_placement *placement);

/* The soonest first; of equals, one that cannot be preempted, and then the higher tier. */
void gpustat_rank_placements(struct gpustat_placements *placements);

#endif
