/* Partitions that AllowGroups hides from everyone outside some groups. */
#ifndef GPUSTAT_STORE_GROUPS_H
#define GPUSTAT_STORE_GROUPS_H

#include "cluster/cluster.h"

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
