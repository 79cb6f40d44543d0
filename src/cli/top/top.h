#ifndef GPUSTAT_TOP_TOP_H
#define GPUSTAT_TOP_TOP_H

#include "cli/output.h"

/* Runs until the user quits. `settings` are those of the command line. */
int cli_top(struct cli *cli, const char *const *settings, struct gpustat_error *error);

#endif
