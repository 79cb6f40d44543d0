#include "gpustat/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAX_LINKS 40

int gpustat_write_all(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, length));

        /* Another program that shares the pipe or terminal may have made it non-blocking. */
        if (written < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
            continue;
        }
        if (written < 0)
            return -1;

        bytes += written;
        length -= (size_t)written;
    }
    return 0;
}

/* With its final slash. */
static const char *folder_of(struct gpustat_pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? gpustat_copy(pool, path, (size_t)(slash - path) + 1) : "./";
}

/* The descriptor that a path such as /dev/fd/1 names, or -1. */
static int descriptor_of(const char *path)
{
    struct gpustat_span rest = gpustat_span_of(path);
    int64_t fd = 0;
    return (gpustat_span_skip(&rest, "/dev/fd/") || gpustat_span_skip(&rest, "/proc/self/fd/")) &&
                   gpustat_span_number(rest, &fd) && fd <= INT_MAX
               ? (int)fd
               : -1;
}

/* Unlike realpath, this follows a link whose target is not there yet. */
static const char *follow_links(struct gpustat_pool *pool, const char *path)
{
    for (int i = 0; i < MAX_LINKS && descriptor_of(path) < 0; i++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            break;
        path = gpustat_print(pool, "%s%.*s", target[0] == '/' ? "" : folder_of(pool, path),
                             (int)length, target);
    }
    return path;
}

static int close_after(int fd, int result)
{
    int cause = errno;
    if (close(fd) < 0 && result == 0)
        return -1;
    errno = cause;
    return result;
}

static int fill(int fd, struct gpustat_span content, const struct stat *old)
{
    /* Only root can give a file away; others keep the group if they are in it. */
    if (old && fchown(fd, old->st_uid, old->st_gid) < 0 && fchown(fd, (uid_t)-1, old->st_gid) < 0)
        errno = 0;
    if ((old && fchmod(fd, old->st_mode & 07777) < 0) ||
        gpustat_write_all(fd, content.at, content.length) < 0)
        return -1;
    return fsync(fd);
}

/* Leaves the content in a new file named `draft`. Where the file system allows, the file has no
 * name until it is whole, so that a killed run leaves nothing behind. */
static int write_draft(struct gpustat_pool *pool, const char *draft, struct gpustat_span content,
                       mode_t mode, const struct stat *old)
{
    int fd = open(folder_of(pool, draft), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (fd >= 0) {
        if (fill(fd, content, old) < 0)
            return close_after(fd, -1);
        const char *self = gpustat_print(pool, "/proc/self/fd/%d", fd);
        if (close_after(fd, linkat(AT_FDCWD, self, AT_FDCWD, draft, AT_SYMLINK_FOLLOW)) == 0)
            return 0;
    }
    fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return fd < 0 ? -1 : close_after(fd, fill(fd, content, old));
}

static int replace(struct gpustat_pool *pool, const char *path, struct gpustat_span content,
                   mode_t mode, bool *created)
{
    struct stat old;
    /* This also gives the kernel its say on a symlink that someone else planted. */
    *created = stat(path, &old) < 0;
    if (*created && errno != ENOENT)
        return -1;
    const char *target = follow_links(pool, path);
    /* The file behind /dev/stdout belongs to whoever opened it, and may hold other output. */
    if (descriptor_of(target) >= 0)
        return gpustat_write_all(descriptor_of(target), content.at, content.length);
    if (!*created && !S_ISREG(old.st_mode)) {
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        return fd < 0 ? -1 : close_after(fd, gpustat_write_all(fd, content.at, content.length));
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *draft = gpustat_print(pool, "%s.slurm-gpustat.%ld.%ld", folder_of(pool, target),
                                      (long)getpid(), now.tv_nsec);
    if (write_draft(pool, draft, content, *created ? mode : 0600, *created ? NULL : &old) == 0 &&
        rename(draft, target) == 0)
        return 0;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return -1;
}

int gpustat_replace_file(const char *path, struct gpustat_span content, unsigned mode,
                         bool *created, struct gpustat_error *error)
{
    struct gpustat_pool pool = {0};
    int result = replace(&pool, path, content, mode, created), cause = errno;
    gpustat_pool_release(&pool);
    if (result == 0)
        return 0;
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return gpustat_fail(error, "cannot write %s: %s; %s", path, strerror(cause),
                        full ? "nothing was changed, free some space"
                             : "name a file in a folder that you can write to");
}
