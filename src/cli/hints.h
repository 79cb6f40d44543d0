/* What a wrong option was probably meant to be. */
#ifndef GPUSTAT_CLI_HINTS_H
#define GPUSTAT_CLI_HINTS_H

#include "util/error.h"

/* `word` starts with two dashes. Returns -1. */
int cli_refuse_long_option(struct gpustat_pool *pool, const char *word,
                           struct gpustat_error *error);

/* "-partition gpu" reads as "-p artition" and a stray word. If there is such an option, the error
 * is reworded to say what really went wrong. */
void cli_blame_lone_dash(int argc, char **argv, struct gpustat_error *error);

#endif
