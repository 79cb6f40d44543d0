/* How other records refer to the nodes that gpustat_convert_nodes kept. */
#ifndef GPUSTAT_SLURM_SITE_NODES_H
#define GPUSTAT_SLURM_SITE_NODES_H

#include "session.h"

/* The positions in the cluster of a node_inx's nodes. Those that Slurm blanked are counted instead,
 * once each, in the cluster's nameless_nodes. */
struct gpustat_ids gpustat_convert_node_ranges(struct gpustat_conversion *conversion,
                                               const int32_t *node_inx);

#endif
