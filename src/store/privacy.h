/* What Slurm keeps from some users, and so a file must not hand to all. */
#ifndef GPUSTAT_PRIVACY_H
#define GPUSTAT_PRIVACY_H

#include "model/cluster/cluster.h"
#include "model/cluster/query.h"

/* The GPUSTAT_PRIVATE flags that cover a snapshot of the state. They go by the cluster's settings,
 * not by what it holds this minute: the next run writes the same file. */
int64_t gpustat_private_kinds(const struct gpustat_state *state);

/* Whether a report on the state shows what not every user may see. `shown` has the GPUSTAT_PRIVATE
 * flags of the kinds of record that it tells of. */
bool gpustat_report_is_private(const struct gpustat_state *state, const struct gpustat_query *query,
                               int64_t shown);

#endif
