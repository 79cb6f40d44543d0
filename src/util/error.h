/* Failures and warnings. The core returns them; only the CLI and the plugin print them. */
#ifndef GPUSTAT_UTIL_ERROR_H
#define GPUSTAT_UTIL_ERROR_H

#include "text.h"
#include "unwind.h"

/* Each sets the error and has the value -1, for use in a return statement. */
#define gpustat_fail(error, ...) (gpustat_error_set(error, GPUSTAT_FAILURE, __VA_ARGS__), -1)
#define gpustat_misuse(error, ...) (gpustat_error_set(error, GPUSTAT_USAGE, __VA_ARGS__), -1)

/* Fails, listing what there is, unless each wanted name is known. `what` is such as "partition". */
int gpustat_check_names(struct gpustat_pool *pool, const char *what,
                        const struct gpustat_list *wanted, struct gpustat_list *known,
                        struct gpustat_error *error);

/* Adds a warning unless the list has it already. Past 50, one line stands for the rest. */
void gpustat_warn(struct gpustat_pool *pool, struct gpustat_list *warnings, const char *format, ...)
    GPUSTAT_PRINTF(3, 4);

#endif
