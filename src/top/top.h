/* The command's interactive screen. */
#ifndef GPUSTAT_TOP_TOP_H
#define GPUSTAT_TOP_TOP_H

#include "client/frontend.h"

/* Runs until its user quits. `words` are the `settings` as they were given, for the views of the
 * tabs. `worker` is zeroed, and will do the reading. */
int top_run(struct gpustat_client *client, const struct gpustat_settings *settings,
            const char *const *words, bool with_color, struct gpustat_worker *worker,
            struct gpustat_error *error);

#endif
