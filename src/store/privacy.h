/* What Slurm keeps from some users, and so a file must not hand to all. save.h acts on it. */
#ifndef GPUSTAT_STORE_PRIVACY_H
#define GPUSTAT_STORE_PRIVACY_H

#include "cluster/cluster.h"
#include "cluster/query.h"

#define GPUSTAT_PRIVATE_SITE (GPUSTAT_PRIVATE_NODES | GPUSTAT_PRIVATE_PARTITIONS)
#define GPUSTAT_PRIVATE_ANY                                                                        \
    (GPUSTAT_PRIVATE_SITE | GPUSTAT_PRIVATE_JOBS | GPUSTAT_PRIVATE_RESERVATIONS |                  \
     GPUSTAT_PRIVATE_LIMITS)

/* Whether PrivateData covers anything in the state of the kinds in `shown`, which are
 * GPUSTAT_PRIVATE flags. */
bool gpustat_holds_private_data(const struct gpustat_state *state, int64_t shown);

/* The same for a report, which can also show a partition that AllowGroups hides from others. */
bool gpustat_report_is_private(const struct gpustat_state *state, const struct gpustat_query *query,
                               int64_t shown);

/* Takes out the jobs and the reservations that PrivateData covers. */
void gpustat_drop_private(struct gpustat_state *state);

/* Whether what is read from this file must be taken for private: a log or an export does not say
 * what PrivateData was, so its mode speaks for it. A pipe has none. */
bool gpustat_is_closed_input(const char *path);

#endif
