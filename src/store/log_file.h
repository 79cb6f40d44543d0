/* A history log as something that can be read twice from its start. */
#ifndef GPUSTAT_STORE_LOG_FILE_H
#define GPUSTAT_STORE_LOG_FILE_H

#include "log.h"
#include "util/error.h"

#include <sys/stat.h>

/* After this much without a sample, a file is taken for something else. */
#define GPUSTAT_MAX_BYTES_BETWEEN_SAMPLES ((size_t)64 << 20)

/* What a log may start with, once logrotate or an editor has been at it. */
#define GPUSTAT_GZIP_FIRST_BYTE '\x1f'
#define GPUSTAT_LOG_BOM "\xef\xbb\xbf"

struct gpustat_log_file {
    const char *path;
    const char *name; /* for messages */
    int fd;           /* -1 if it is opened anew for each reading */

    /* Without `fd`: which file the path must still lead to. */
    dev_t device;
    ino_t inode;
};

/* The caller closes file->fd unless it is -1, also after a failure. */
int gpustat_open_log_file(const char *path, struct gpustat_log_file *file,
                          struct gpustat_error *error);
/* A new descriptor, at the start. */
int gpustat_rewind_log_file(const struct gpustat_log_file *file, struct gpustat_error *error);
/* Sets the error from errno, and returns -1. */
int gpustat_fail_to_read_log(const struct gpustat_log_file *file, struct gpustat_error *error);

/* One line of a history log, read only as far as it is needed. */

/* Start it zeroed. One serves every line, each with its own `text`. */
struct gpustat_log_line {
    struct gpustat_span text;

    /* The sample's head. */
    struct gpustat_buffer cluster;
    int64_t time_ms;
    bool is_newer; /* in a later format */

    struct gpustat_buffer rows, names; /* room for its rows, and for their texts */
};

void gpustat_release_line(struct gpustat_log_line *line);

/* False unless the line starts as a sample in this release's format. */
bool gpustat_read_line_head(struct gpustat_log_line *line);
/* After the head: adds the sample to the history. False, with nothing added, if it is damaged. */
bool gpustat_count_line(struct gpustat_log_line *line, struct gpustat_history *history);

#endif
