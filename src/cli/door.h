/* What the command does around the client's work: a deadline for Slurm, at which it exits; hiding
 * libslurm's stderr; stopping probes on Ctrl-C; and showing progress. */
#ifndef GPUSTAT_CLI_DOOR_H
#define GPUSTAT_CLI_DOOR_H

#include "client/worker/guard.h"

extern const struct gpustat_door cli_door;

/* Until this is called there is none: for -i, the worker's parent keeps the deadline and the log.
 */
void cli_set_deadline(double seconds);

/* Has the child of this worker tell its parent whom it asks, and that its probes still run. */
void cli_report_to(const struct gpustat_worker *parent);

#endif
