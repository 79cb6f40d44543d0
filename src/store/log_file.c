#include "log_file.h"

#include "gpustat/files.h"
#include "gpustat/history.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHUNK 65536

int gpustat_fail_to_read_log(const struct gpustat_log_file *file, struct gpustat_error *error)
{
    return gpustat_fail(error, "cannot read the log %s: %s; check the file", file->name,
                        strerror(errno));
}

/* It stops where the reader would give up, so that an endless stream cannot fill the disk. */
static int copy_bytes(int from, int to)
{
    char chunk[CHUNK];
    bool first = true, gzipped = false;
    for (size_t barren = 0; barren <= GPUSTAT_MAX_BYTES_BETWEEN_SAMPLES + CHUNK; first = false) {
        ssize_t got = read(from, chunk, sizeof chunk);
        if (got <= 0)
            return (int)got;
        if (gpustat_write_all(to, chunk, (size_t)got) < 0)
            return -1;

        gzipped |= first && chunk[0] == '\x1f';
        bool has_sample =
            memmem(chunk, (size_t)got, GPUSTAT_HISTORY_MARK, strlen(GPUSTAT_HISTORY_MARK));
        barren = gzipped || has_sample ? 0 : barren + (size_t)got;
    }
    return 0;
}

static int copy_as_utf8(int from, int to)
{
    struct gpustat_text_reader reader = {.fd = from};
    struct gpustat_buffer text = {0};
    int result = lseek(from, 0, SEEK_SET) == 0 ? 1 : -1;
    while (result > 0) {
        result = gpustat_read_text(&reader, &text);
        if (gpustat_write_all(to, text.data, text.length) < 0)
            result = -1;
        gpustat_buffer_truncate(&text, 0);
    }

    gpustat_buffer_release(&text);
    gpustat_buffer_release(&reader.raw);
    return result;
}

/* Makes `fd` that of a temporary file. */
static int swap_for_copy(int fd, int (*copy)(int from, int to))
{
    FILE *temporary = tmpfile();
    if (!temporary)
        return -1;

    bool done = copy(fd, fileno(temporary)) == 0 && dup2(fileno(temporary), fd) >= 0;
    int cause = errno;
    (void)fclose(temporary);
    errno = cause;
    return done ? 0 : -1;
}

static bool is_utf16(int fd)
{
    char start[2];
    return pread(fd, start, 2, 0) == 2 &&
           (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2));
}

static bool descriptors_run_short(int fd)
{
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && (rlim_t)fd > files.rlim_cur / 2;
}

int gpustat_open_log_file(const char *path, struct gpustat_log_file *file,
                          struct gpustat_error *error)
{
    *file = (struct gpustat_log_file){.path = path, .name = gpustat_input_name(path)};
    file->fd = gpustat_open_input(path, "log", error);
    if (file->fd < 0)
        return -1;

    struct stat status;
    bool is_pipe = lseek(file->fd, 0, SEEK_CUR) < 0;
    if (is_pipe && swap_for_copy(file->fd, copy_bytes) < 0)
        return gpustat_fail_to_read_log(file, error);
    if (is_utf16(file->fd))
        return swap_for_copy(file->fd, copy_as_utf8) < 0 ? gpustat_fail_to_read_log(file, error)
                                                         : 0;

    /* A log stays open if it can, so that logrotate cannot swap it between the readings. */
    if (!is_pipe && strcmp(path, "-") != 0 && descriptors_run_short(file->fd) &&
        fstat(file->fd, &status) == 0) {
        close(file->fd);
        *file = (struct gpustat_log_file){path, path, -1, status.st_dev, status.st_ino};
    }
    return 0;
}

int gpustat_rewind_log_file(const struct gpustat_log_file *file, struct gpustat_error *error)
{
    if (file->fd >= 0) {
        int fd = lseek(file->fd, 0, SEEK_SET) == 0 ? dup(file->fd) : -1;
        return fd < 0 ? gpustat_fail_to_read_log(file, error) : fd;
    }

    struct stat status;
    int fd = gpustat_open_input(file->path, "log", error);
    if (fd < 0 ||
        (fstat(fd, &status) == 0 && status.st_dev == file->device && status.st_ino == file->inode))
        return fd;

    close(fd);
    return gpustat_fail(error, "the log %s was rotated while it was read; run this again",
                        file->name);
}
