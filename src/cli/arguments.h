/* Splits the command line into a view and its settings. */
#ifndef GPUSTAT_CLI_ARGUMENTS_H
#define GPUSTAT_CLI_ARGUMENTS_H

#include "views/view.h"

struct cli_arguments {
    const struct gpustat_view_entry *view; /* NULL if none is named */
    struct gpustat_list settings;          /* "name=value" or "name", ended by NULL */
    bool wants_help, wants_version;
};

int cli_split_arguments(struct gpustat_pool *pool, int argc, char **argv,
                        struct cli_arguments *arguments, struct gpustat_error *error);

#endif
