#ifndef GPUSTAT_CLI_HELP_H
#define GPUSTAT_CLI_HELP_H

#include "views/view.h"

/* The help of one view, or for NULL the overview. */
void cli_put_help(struct gpustat_buffer *out, const struct gpustat_view_entry *entry);

#endif
