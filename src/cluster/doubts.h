/* Warnings for where Slurm's records cannot give an exact count. */
#ifndef GPUSTAT_CLUSTER_DOUBTS_H
#define GPUSTAT_CLUSTER_DOUBTS_H

#include "survey.h"

/* Covers the survey's selected nodes, and then its cluster. */
void gpustat_warn_of_doubts(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                            struct gpustat_list *warnings);

#endif
