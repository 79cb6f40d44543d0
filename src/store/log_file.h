/* A history log as something that can be read twice from its start. */
#ifndef GPUSTAT_STORE_LOG_FILE_H
#define GPUSTAT_STORE_LOG_FILE_H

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

#endif
