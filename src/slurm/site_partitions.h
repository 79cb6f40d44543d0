/* Partitions: from Slurm's records to the model's. */
#ifndef GPUSTAT_SLURM_SITE_PARTITIONS_H
#define GPUSTAT_SLURM_SITE_PARTITIONS_H

#include "session.h"

/* After the nodes. */
void gpustat_convert_partitions(struct gpustat_conversion *conversion);

#endif
