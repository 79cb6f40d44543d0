/* How fair share moves as jobs run. */
#ifndef GPUSTAT_SCHED_FORECAST_FAIR_SHARE_H
#define GPUSTAT_SCHED_FORECAST_FAIR_SHARE_H

#include "sched/sched.h"

/* The associations that have jobs, and the accounts above them. Start it zeroed, with `sched` set.
 */
struct gpustat_fair_share {
    const struct gpustat_sched *sched;
    struct gpustat_share_node **by_position; /* in the policy */
    size_t count, user_count;
    struct gpustat_share_node **nodes, **users;
};

/* Follows the job's association from now on, if its fair share counts and is known. */
void gpustat_follow_share(struct gpustat_fair_share *shares,
                          const struct gpustat_candidate *candidate);

/* Goes back to the present. */
void gpustat_reset_shares(struct gpustat_fair_share *shares);

/* Bills a job from this time on; or with a `sign` of -1, no longer. */
void gpustat_bill_share(struct gpustat_fair_share *shares,
                        const struct gpustat_candidate *candidate, int sign, int64_t time);

/* Works the factors out again. */
void gpustat_update_shares(struct gpustat_fair_share *shares, int64_t time);

/* What that has added to the priority of a job since the present, and at the last update. */
struct gpustat_share_gain {
    int64_t in_all, latest;
};

struct gpustat_share_gain gpustat_share_gain(const struct gpustat_fair_share *shares,
                                             const struct gpustat_candidate *candidate);

#endif
