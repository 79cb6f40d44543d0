/* When a worker process last made progress, for a parent that keeps its deadline. */
#ifndef GPUSTAT_CLI_PULSE_H
#define GPUSTAT_CLI_PULSE_H

#include "base/error.h"

/* Before the worker starts. Until then the others do nothing. */
int cli_share_pulse(struct gpustat_error *error);

void cli_pulse(void);
/* By gpustat_monotonic; 0 if there was none. */
double cli_last_pulse(void);

#endif
