/* Every partition and type that a job could be placed in, judged from the records and ranked. */
#ifndef GPUSTAT_MODEL_PLACEMENT_H
#define GPUSTAT_MODEL_PLACEMENT_H

#include "gpustat/demand.h"
#include "gpustat/fit.h"

struct gpustat_placement {
    struct gpustat_choice choice;
    struct gpustat_line_ahead line;
    const char *options; /* for srun or sbatch */
    bool settled;        /* asking the scheduler could add nothing */
};

struct gpustat_placements {
    size_t count;
    struct gpustat_placement *at;
};

/* Judges the query's request from nodes, partitions, reservations and the queue. Without
 * `for_limits` it saves the work that only gpustat_hold_to_limits needs. */
int gpustat_find_placements(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query, bool for_limits,
                            struct gpustat_placements *placements, struct gpustat_list *warnings,
                            struct gpustat_error *error);

void gpustat_hold_to_limits(struct gpustat_pool *pool, struct gpustat_placement *placement,
                            const struct gpustat_limits *limits, struct gpustat_list *warnings);

/* Where there is room but other jobs wait, turns `now` into `backfill_possible`. */
void gpustat_mind_the_queue(struct gpustat_pool *pool, struct gpustat_placement *placement);

/* Best first. */
void gpustat_rank_placements(struct gpustat_placements *placements);

#endif
