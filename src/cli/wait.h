#ifndef GPUSTAT_CLI_WAIT_H
#define GPUSTAT_CLI_WAIT_H

#include "output.h"

/* --wait: asks again until the report's status is 0 or the time is up, and delivers the last. */
int cli_wait(struct cli *cli, struct gpustat_error *error);

#endif
