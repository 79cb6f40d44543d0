/* Reading and replacing whole files. */
#ifndef GPUSTAT_UTIL_FILES_H
#define GPUSTAT_UTIL_FILES_H

#include "error.h"

/* Returns -1 with errno set. */
int gpustat_write_all(int fd, const char *bytes, size_t length);

/* Opens a file for reading; "-" is a copy of stdin. `what` is its kind, for messages. */
int gpustat_open_input(const char *path, const char *what, struct gpustat_error *error);
/* "standard input" for "-". */
const char *gpustat_input_name(const char *path);

/* The program that unpacks a file that starts with these bytes, or NULL. */
const char *gpustat_packer_of(struct gpustat_span start);

/* Reads text as editors save it: without its BOM, and as UTF-8 if it was UTF-16. */
struct gpustat_text_reader {
    int fd;
    bool started, ended, utf16, big_endian;
    int64_t bytes_read;
    struct gpustat_buffer raw; /* read but not yet decoded */
};
/* Appends more text to `out`. Returns 1, 0 at the end, or -1 with errno set. The caller releases
 * reader->raw and closes the file. */
int gpustat_read_text(struct gpustat_text_reader *reader, struct gpustat_buffer *out);
/* All of a file that way, refusing more than `limit` bytes. */
int gpustat_read_file(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                      struct gpustat_error *error);
/* The same, byte for byte. */
int gpustat_read_bytes(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                       struct gpustat_error *error);

#endif
