/* What Slurm keeps from some users, and so a file must not hand to all. */
#ifndef GPUSTAT_PRIVACY_H
#define GPUSTAT_PRIVACY_H

#include "gpustat/cluster.h"

/* The GPUSTAT_PRIVATE flags that cover a snapshot of the state. They go by the cluster's settings,
 * not by what it holds this minute: the next run writes the same file. */
int64_t gpustat_private_kinds(const struct gpustat_state *state);

/* Whether AllowGroups keeps some users from seeing the partition. */
bool gpustat_is_for_groups(const struct gpustat_partition *partition);
/* The ids of those groups, as a comma list. Empty if this machine knows none of them. */
const char *gpustat_allowed_gids(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition);

/* Marks as hidden the partitions that AllowGroups hides from this user, as sinfo does. */
void gpustat_hide_from_outsiders(struct gpustat_pool *pool, struct gpustat_state *state);
/* Whether a snapshot left out a partition that AllowGroups lets this user see. */
bool gpustat_lacks_own_partitions(struct gpustat_pool *pool, const struct gpustat_state *state);

#endif
