/* The nodes that have room for a job now, and the window of each: how long that room lasts. */
#ifndef GPUSTAT_MODEL_OPENINGS_H
#define GPUSTAT_MODEL_OPENINGS_H

#include "board.h"

struct gpustat_opening {
    const struct gpustat_gpu_node *node;
    int64_t gpus;      /* of the choice's type */
    int64_t idle_gpus; /* those of them that need no preemption */

    /* The longest time limit that fits, as far as the records show, and what ends it. */
    int64_t seconds;
    const struct gpustat_claim *claim;
    const struct gpustat_reservation *reservation;

    /* The same, whatever it is that the records do not show. */
    int64_t sure_seconds;
    const char *doubt; /* why that is less */
};

struct gpustat_openings {
    size_t count;
    struct gpustat_opening *at; /* the longest first */
    bool others_wait;           /* jobs ahead keep nodes that have room */
};

/* The request's time limit and number of nodes play no part. Failure shows in the board's pool. */
struct gpustat_openings gpustat_find_openings(const struct gpustat_board *board,
                                              const struct gpustat_choice *choice,
                                              const struct gpustat_rank *rank);

/* The same for one node, with no regard to waiting jobs. Its `gpus` are too few if it has no room.
 * `preemptor` is NULL for a job that can preempt nobody. */
struct gpustat_opening gpustat_find_room(const struct gpustat_board *board,
                                         const struct gpustat_choice *choice,
                                         const struct gpustat_gpu_node *node,
                                         const struct gpustat_rank *preemptor);

/* Orders them by `sure_seconds` instead. */
void gpustat_sort_by_sureness(struct gpustat_openings *openings);

/* What is ahead of a job on one node. */
struct gpustat_contest {
    int64_t jobs;                      /* that wait in its partitions */
    const struct gpustat_claim *first; /* the earliest plan for it, or NULL */
    bool is_floated;                   /* a floating claim covers it */
    const char *doubt;                 /* why the plan for it is not known, or NULL */
};

struct gpustat_contest gpustat_contest_on(const struct gpustat_board *board,
                                          const struct gpustat_node *node,
                                          const struct gpustat_rank *rank);

/* The floating claims that are ahead of the choice's job, as one: its `amount` and `start`. */
struct gpustat_claim gpustat_sum_floating(const struct gpustat_board *board,
                                          const struct gpustat_choice *choice,
                                          const struct gpustat_rank *rank);

#endif
