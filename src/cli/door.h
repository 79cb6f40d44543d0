/* What the command does around the client's work: a deadline for Slurm, at which it exits; hiding
 * libslurm's stderr; stopping probes on Ctrl-C; and showing progress. */
#ifndef GPUSTAT_CLI_DOOR_H
#define GPUSTAT_CLI_DOOR_H

#include "gpustat/gpustat.h"

extern const struct gpustat_door cli_door;

/* Until this is called there is none: for -i, the worker's parent keeps the deadline and the log.
 */
void cli_set_deadline(double seconds);

#endif
