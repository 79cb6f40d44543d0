/* One line of a history log, read only as far as it is needed. */
#ifndef GPUSTAT_STORE_LOG_LINE_H
#define GPUSTAT_STORE_LOG_LINE_H

#include "log.h"

#include <jansson.h>

/* Start it zeroed, with `text` and `cluster` set, and release `json` with json_decref. */
struct gpustat_log_line {
    struct gpustat_span text;
    json_t *json; /* NULL until the whole line has to be parsed */

    /* The sample's head. */
    struct gpustat_buffer *cluster; /* the caller's, so that one serves every line */
    int64_t time_ms;
    bool is_newer; /* in a later format */
};

/* False unless the line starts as a sample in this release's format. */
bool gpustat_read_line_head(struct gpustat_log_line *line);
/* After the head: adds the sample to the history. False, with nothing added, if it is damaged. */
bool gpustat_count_line(struct gpustat_log_line *line, struct gpustat_history *history);

#endif
