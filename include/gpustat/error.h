/* Failures and warnings. The core returns them; only the CLI and the plugin print them. */
#ifndef GPUSTAT_ERROR_H
#define GPUSTAT_ERROR_H

#include "gpustat/text.h"

/* These values are the program's exit statuses. */
enum gpustat_status {
    GPUSTAT_OK = 0,
    GPUSTAT_FAILURE = 1,
    GPUSTAT_USAGE = 2,
    GPUSTAT_NO_ROOM = 3,
};

/* Start it zeroed and release it with gpustat_error_clear. */
struct gpustat_error {
    enum gpustat_status status;
    char *text;
};

/* Records "cause; what to do". The arguments may point into the error's present text. */
void gpustat_error_set(struct gpustat_error *error, enum gpustat_status status, const char *format,
                       ...) GPUSTAT_PRINTF(3, 4);
/* Borrowed, never NULL. */
const char *gpustat_error_text(const struct gpustat_error *error);
void gpustat_error_clear(struct gpustat_error *error);

/* Each sets the error and has the value -1, for use in a return statement. */
#define gpustat_fail(error, ...) (gpustat_error_set(error, GPUSTAT_FAILURE, __VA_ARGS__), -1)
#define gpustat_misuse(error, ...) (gpustat_error_set(error, GPUSTAT_USAGE, __VA_ARGS__), -1)
#define gpustat_no_memory(error) gpustat_fail(error, "out of memory")

/* Fails, listing what there is, unless each wanted name is known. `what` is such as "partition". */
int gpustat_check_names(struct gpustat_pool *pool, const char *what,
                        const struct gpustat_list *wanted, struct gpustat_list *known,
                        struct gpustat_error *error);

/* Adds a warning unless the list has it already. Past 50, one line stands for the rest. */
void gpustat_warn(struct gpustat_pool *pool, struct gpustat_list *warnings, const char *format, ...)
    GPUSTAT_PRINTF(3, 4);

#endif
