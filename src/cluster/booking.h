/* When a reservation's hold on a node matters to a job. */
#ifndef GPUSTAT_CLUSTER_BOOKING_H
#define GPUSTAT_CLUSTER_BOOKING_H

#include "count.h"

/* Slurm does not start a job whose time limit runs into a reservation, so one that is yet to begin
 * can be in the way too. Those that have ended are not among a node's bookings. */
static inline bool gpustat_is_in_the_way(const struct gpustat_survey *survey,
                                         const struct gpustat_booking *booking,
                                         const struct gpustat_need *need)
{
    return booking->reservation != need->reservation && booking->reservation->end > need->start &&
           booking->reservation->start <= survey->time + need->seconds;
}

/* Slurm flags a node that an active reservation touches, even for a reader who may not see the
 * reservation. So a flag that no reservation explains is the only sign of a private one. */
static inline bool gpustat_has_hidden_reservation(const struct gpustat_survey *survey,
                                                  const struct gpustat_node *node,
                                                  bool is_explained)
{
    return !is_explained && (node->flags & GPUSTAT_NODE_RESERVED) &&
           gpustat_is_hidden(survey->cluster, GPUSTAT_PRIVATE_RESERVATIONS);
}

#endif
