/* Reservations: from Slurm's records to the model's. */
#ifndef GPUSTAT_SLURM_SITE_RESERVATIONS_H
#define GPUSTAT_SLURM_SITE_RESERVATIONS_H

#include "session.h"

/* After the nodes. */
void gpustat_convert_reservations(struct gpustat_conversion *conversion);

#endif
