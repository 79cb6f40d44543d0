/* A survey's counts, kept only for the pairs of partition and type that exist. */
#ifndef GPUSTAT_CLUSTER_TALLY_H
#define GPUSTAT_CLUSTER_TALLY_H

#include "count.h"

struct gpustat_type_counts {
    const struct gpustat_type *type;
    struct gpustat_counts counts;
};

/* One partition's types, in the order of their first nodes. */
struct gpustat_partition_counts {
    size_t count;
    struct gpustat_type_counts **at;
};

struct gpustat_supply {
    struct gpustat_partition_counts *by_partition;
    struct gpustat_counts *by_type; /* each node counted once */
};

int gpustat_count_supply(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                         struct gpustat_supply *supply);

#endif
