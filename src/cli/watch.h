#ifndef GPUSTAT_CLI_WATCH_H
#define GPUSTAT_CLI_WATCH_H

#include "output.h"

/* Runs the question again and again, until a signal ends it. */
int cli_watch(struct cli *cli, struct gpustat_error *error);

#endif
