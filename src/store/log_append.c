#include "base/place.h"
#include "gpustat/files.h"
#include "gpustat/history.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_TRIES 1000
#define LOCK_PAUSE_US 10000

/* Without locks, as on some network file systems, O_APPEND still keeps lines apart. */
static int lock(int fd)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return 0;
        usleep(LOCK_PAUSE_US);
    }
    return -1;
}

/* A mistyped name must not add a line to some other file. The first line may be torn, or NULs
 * after a crash, and an editor may have added a BOM. */
static bool looks_like_log(int fd)
{
    static const char start[] = "{\"" GPUSTAT_HISTORY_MARK;
    char head[4096];
    ssize_t length = pread(fd, head, sizeof head, 0);
    if (length < 0 || (length && head[0] == '\x1f'))
        return false;
    struct gpustat_span text = {head, (size_t)length};
    if (memmem(text.at, text.length, start + 1, strlen(start + 1)))
        return true;
    while (text.length && text.at[text.length - 1] == '\0')
        text.length--;
    gpustat_span_skip(&text, "\xef\xbb\xbf");
    text = gpustat_span_trim(text);
    return text.length < sizeof start && memcmp(text.at, start, text.length) == 0;
}

static int append(int fd, off_t size, struct gpustat_span lines)
{
    char last = '\n';
    struct gpustat_buffer text = {0};
    /* A torn line is closed, or it would spoil this one. */
    if (size && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        gpustat_put(&text, "\n");
    gpustat_put_bytes(&text, lines.at, lines.length);
    errno = ENOMEM;
    bool done =
        !text.failed && gpustat_write_all(fd, text.data, text.length) == 0 && fsync(fd) == 0;
    int cause = errno;
    gpustat_buffer_release(&text);
    if (!done && ftruncate(fd, size) < 0)
        return -1;
    errno = cause;
    return done ? 0 : -1;
}

/* In a folder that others can write to, their file would show them the samples, and a second name
 * could lead to any file of this user's. */
static bool is_planted(const struct gpustat_place *place, int fd)
{
    struct stat status;
    if (!place->shared || fstat(fd, &status) < 0)
        return place->shared;
    return status.st_nlink > 1 || (status.st_uid != 0 && status.st_uid != geteuid());
}

static int open_log(const char *path, struct gpustat_error *error)
{
    struct gpustat_place place;
    if (gpustat_find_place(path, &place, error) < 0)
        return -1;

    int fd = place.descriptor >= 0
                 ? open(path, O_RDWR | O_APPEND | O_NONBLOCK | O_CLOEXEC)
                 : gpustat_open_place(&place, O_RDWR | O_APPEND | O_NONBLOCK | O_CREAT, 0600);
    if (fd < 0) {
        gpustat_error_set(error, GPUSTAT_FAILURE,
                          "cannot open the log %s: %s; check its folder and permissions", path,
                          strerror(errno));
    } else if (place.descriptor < 0 && is_planted(&place, fd)) {
        gpustat_error_set(error, GPUSTAT_FAILURE,
                          "will not write %s: another user may have put it there; keep the log in "
                          "a folder that only you can write to",
                          path);
        close(fd);
        fd = -1;
    }
    close(place.folder);
    return fd;
}

int gpustat_append_to_log(const char *path, struct gpustat_span lines, struct gpustat_error *error)
{
    int fd = open_log(path, error), result = 0;
    if (fd < 0)
        return -1;

    struct stat status;
    if (lock(fd) < 0)
        result = gpustat_fail(error, "another program keeps the log %s locked; find it with fuser",
                              path);
    else if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !looks_like_log(fd))
        result =
            gpustat_fail(error, "%s is not an uncompressed history log; name another file", path);
    else if (append(fd, status.st_size, lines) < 0)
        result = gpustat_fail(error,
                              "cannot write to the log %s: %s; its earlier samples are safe, free "
                              "some space",
                              path, strerror(errno));
    close(fd);
    return result;
}
