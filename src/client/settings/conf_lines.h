/* Lines in the syntax of slurm.conf: Key=value pairs, quotes around a value with spaces, # for a
 * comment, \# for the sign itself, and a backslash to go on in the next line. */
#ifndef GPUSTAT_CLIENT_SETTINGS_CONF_LINES_H
#define GPUSTAT_CLIENT_SETTINGS_CONF_LINES_H

#include "util/error.h"

struct gpustat_conf_pair {
    const char *key, *value;
};

struct gpustat_conf_line {
    size_t count; /* 0 for a blank line */
    struct gpustat_conf_pair *pairs;
};

/* Start it zeroed, with `rest` set. */
struct gpustat_conf_reader {
    struct gpustat_span rest;
    size_t lines_read;
    size_t line_number; /* where the last line began */
};

/* Reads one line off reader->rest. After a failure the reader stands at the next. */
int gpustat_read_conf_line(struct gpustat_pool *pool, struct gpustat_conf_reader *reader,
                           struct gpustat_conf_line *line, struct gpustat_error *error);

#endif
