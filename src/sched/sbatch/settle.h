/* The steps of gpustat_settle_job. */
#ifndef GPUSTAT_SCHED_SBATCH_SETTLE_H
#define GPUSTAT_SCHED_SBATCH_SETTLE_H

#include "desc.h"

struct gpustat_settling {
    struct gpustat_pool *pool;
    struct gpustat_job_desc *desc;
    struct gpustat_given *given; /* these two are the description's */
    struct gpustat_job_size *size;
    struct gpustat_error *error;
    bool has_nodes; /* their count is not merely the default */
};

/* Whichever of the two options was read last. Other options can stand in for both, as --gres and
 * --gpus-per-task do for --ntasks-per-node; it is then the last that gives a size. */
static inline const struct gpustat_given *gpustat_later_of(const struct gpustat_given *given,
                                                           enum gpustat_option_id one,
                                                           enum gpustat_option_id other)
{
    const struct gpustat_given *later = &given[given[one].order > given[other].order ? one : other];
    bool has_either = later->option;

    for (int id = GPUSTAT_FIRST_GPU_OPT; !has_either && id <= GPUSTAT_LAST_SIZE_OPT; id++)
        if (given[id].order > later->order)
            later = &given[id];
    return later;
}

#define gpustat_refuse_pair(settling, one, other, ...)                                             \
    gpustat_refuse_given((settling)->desc, gpustat_later_of((settling)->given, one, other),        \
                         (settling)->error, __VA_ARGS__)

static inline void gpustat_leave_unjudged(const struct gpustat_settling *settling,
                                          enum gpustat_option_id id)
{
    gpustat_list_add_once(
        settling->pool, &settling->desc->unjudged,
        gpustat_given_word(settling->pool, gpustat_later_of(settling->given, id, id)));
}

/* Gives each GPU option its number, and the size its type. */
int gpustat_read_gpus(struct gpustat_settling *settling);

/* Holds those numbers against each other, the nodes and the tasks, each of which they may fix. */
int gpustat_settle_gpus(struct gpustat_settling *settling);

/* Checks --dependency. */
int gpustat_settle_dependency(const struct gpustat_settling *settling);
/* Once the size is settled. */
void gpustat_note_unjudged(const struct gpustat_settling *settling);

#endif
