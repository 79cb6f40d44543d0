/* Opens logs for two readings. A pipe or a UTF-16 file is read from a temporary copy. */
#include "log_file.h"

#include "log.h"
#include "util/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHUNK_BYTES 65536

int gpustat_fail_to_read_log(const struct gpustat_log_file *file, struct gpustat_error *error)
{
    return gpustat_fail(error, "cannot read the log %s: %s; check the file", file->name,
                        gpustat_why_unread());
}

static bool has_sample(const char *bytes, size_t length)
{
    return memmem(bytes, length, GPUSTAT_HISTORY_MARK, strlen(GPUSTAT_HISTORY_MARK)) != NULL;
}

/* It stops where the reader would give up, so that an endless stream cannot fill the disk. */
static int copy_bytes(int from, int to)
{
    char chunk[CHUNK_BYTES];
    bool is_first = true;
    bool is_gzipped = false;
    size_t since_sample = 0;

    while (since_sample <= GPUSTAT_MAX_BYTES_BETWEEN_SAMPLES + CHUNK_BYTES) {
        ssize_t got = read(from, chunk, sizeof chunk);
        if (got <= 0)
            return (int)got;
        if (gpustat_write_all(to, chunk, (size_t)got) < 0)
            return -1;

        if (is_first)
            is_gzipped = chunk[0] == GPUSTAT_GZIP_FIRST_BYTE;
        is_first = false;

        /* Samples cannot be seen through gzip. */
        if (is_gzipped || has_sample(chunk, (size_t)got))
            since_sample = 0;
        else
            since_sample += (size_t)got;
    }
    return 0;
}

static int copy_as_utf8(int from, int to)
{
    if (lseek(from, 0, SEEK_SET) != 0)
        return -1;

    struct gpustat_text_reader reader = {.fd = from};
    struct gpustat_buffer text = {0};
    int result;
    do {
        gpustat_buffer_truncate(&text, 0);
        result = gpustat_read_text(&reader, &text);
        if (gpustat_write_all(to, text.data, text.length) < 0)
            result = -1;
    } while (result > 0);

    gpustat_buffer_release(&text);
    gpustat_release_reader(&reader);
    return result;
}

/* Makes `fd` that of a temporary file, filled by `copy`. Returns -1 with errno set. */
static int swap_for_copy(int fd, int (*copy)(int from, int to))
{
    FILE *temporary = tmpfile();
    if (!temporary)
        return -1;

    int result = copy(fd, fileno(temporary));
    if (result == 0 && dup2(fileno(temporary), fd) < 0)
        result = -1;

    int cause = errno;
    (void)fclose(temporary);
    errno = cause;
    return result;
}

static bool is_utf16(int fd)
{
    char bom[2] = "";
    return pread(fd, bom, sizeof bom, 0) > 0 &&
           gpustat_has_utf16_bom((struct gpustat_span){bom, sizeof bom});
}

static bool descriptors_run_short(int fd)
{
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && (rlim_t)fd > files.rlim_cur / 2;
}

/* Gives up the descriptor, and remembers which file it was. */
static void close_until_read(struct gpustat_log_file *file)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0)
        return;

    close(file->fd);
    file->fd = -1;
    file->device = status.st_dev;
    file->inode = status.st_ino;
}

int gpustat_open_log_file(const char *path, struct gpustat_log_file *file,
                          struct gpustat_error *error)
{
    *file = (struct gpustat_log_file){.path = path, .name = gpustat_input_name(path)};
    file->fd = gpustat_open_input(path, "log", error);
    if (file->fd < 0)
        return -1;

    bool is_pipe = lseek(file->fd, 0, SEEK_CUR) < 0;
    if (is_pipe && swap_for_copy(file->fd, copy_bytes) < 0)
        return gpustat_fail_to_read_log(file, error);

    bool needs_decoding = is_utf16(file->fd);
    if (needs_decoding && swap_for_copy(file->fd, copy_as_utf8) < 0)
        return gpustat_fail_to_read_log(file, error);

    /* A log stays open if it can, so that logrotate cannot swap it between the readings. */
    bool can_reopen = !is_pipe && !needs_decoding && strcmp(path, "-") != 0;
    if (can_reopen && descriptors_run_short(file->fd))
        close_until_read(file);
    return 0;
}

static bool is_same_file(const struct gpustat_log_file *file, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_dev == file->device && status.st_ino == file->inode;
}

static int reopen(const struct gpustat_log_file *file, struct gpustat_error *error)
{
    int fd = gpustat_open_input(file->path, "log", error);
    if (fd < 0)
        return -1;

    if (!is_same_file(file, fd)) {
        close(fd);
        return gpustat_fail(error, "the log %s was rotated while it was read; run this again",
                            file->name);
    }
    return fd;
}

int gpustat_rewind_log_file(const struct gpustat_log_file *file, struct gpustat_error *error)
{
    if (file->fd < 0)
        return reopen(file, error);

    if (lseek(file->fd, 0, SEEK_SET) != 0)
        return gpustat_fail_to_read_log(file, error);

    int fd = dup(file->fd);
    if (fd < 0)
        return gpustat_fail_to_read_log(file, error);
    return fd;
}
