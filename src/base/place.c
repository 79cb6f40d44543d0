#include "place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LINKS 40

enum step {
    GO_ON,
    ARRIVED,
    FAILED, /* errno says why */
    FOREIGN_LINK,
};

struct walk {
    struct gpustat_pool pool;
    struct gpustat_place *place;
    const char *rest; /* of the path, from place->folder */
    int links;
};

int gpustat_fail_to_write(const char *path, struct gpustat_error *error)
{
    int cause = errno;
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return gpustat_fail(error, "cannot write %s: %s; %s", path, strerror(cause),
                        full ? "nothing was changed, free some space"
                             : "name a file in a folder that you can write to");
}

static bool is_trusted(uid_t owner)
{
    return owner == 0 || owner == geteuid();
}

static bool is_shared(int folder)
{
    struct stat status;
    return fstat(folder, &status) < 0 || !is_trusted(status.st_uid) ||
           (status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_in_proc(int folder)
{
    struct statfs system;
    return fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* The descriptor that a path such as /dev/fd/1 names, or -1. */
static int descriptor_of(const char *path)
{
    struct gpustat_span rest = gpustat_span_of(path);
    int64_t fd = 0;
    if (!gpustat_span_skip(&rest, "/dev/fd/") && !gpustat_span_skip(&rest, "/proc/self/fd/"))
        return -1;
    return gpustat_span_number(rest, &fd) && fd <= INT_MAX ? (int)fd : -1;
}

static enum step enter(struct gpustat_place *place, int folder)
{
    if (folder < 0)
        return FAILED;

    close(place->folder);
    place->folder = folder;
    return GO_ON;
}

/* Takes the next name off the path. A path that ends in a slash ends in the name ".". */
static bool take_name(struct walk *walk)
{
    walk->rest += strspn(walk->rest, "/");
    size_t length = strcspn(walk->rest, "/");
    if (length > NAME_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }

    size_t kept = length ? length : 1;
    memcpy(walk->place->name, length ? walk->rest : ".", kept);
    walk->place->name[kept] = '\0';
    walk->rest += length;
    return true;
}

/* Starts on a path, or on a link's target with the rest of the path behind it. */
static enum step begin(struct walk *walk, const char *path)
{
    walk->rest = path;
    walk->place->descriptor = descriptor_of(path);
    if (walk->place->descriptor >= 0)
        return ARRIVED;
    if (path[0] == '/')
        return enter(walk->place, open("/", O_PATH | O_CLOEXEC));
    return GO_ON;
}

/* `link` is the link itself, opened with O_PATH: its owner and its target are of one object. */
static enum step follow(struct walk *walk, int link)
{
    struct gpustat_place *place = walk->place;
    /* A hard link to root's symlink is root's too, whoever made it. */
    bool may_be_copied = place->status.st_nlink > 1 && is_shared(place->folder);
    if (!is_trusted(place->status.st_uid) || may_be_copied)
        return FOREIGN_LINK;

    char target[PATH_MAX];
    errno = ELOOP;
    ssize_t length = ++walk->links > MAX_LINKS ? -1 : readlinkat(link, "", target, sizeof target);
    if (length <= 0)
        return FAILED;

    /* Such a target is "pipe:[5]", which only the kernel can follow. */
    if (!*walk->rest && target[0] != '/' && is_in_proc(place->folder)) {
        place->through_proc = place->exists = true;
        return fstatat(place->folder, place->name, &place->status, 0) == 0 ? ARRIVED : FAILED;
    }

    const char *path = gpustat_print(&walk->pool, "%.*s%s", (int)length, target, walk->rest);
    errno = ENOMEM;
    return walk->pool.failed ? FAILED : begin(walk, path);
}

static enum step take_step(struct walk *walk)
{
    struct gpustat_place *place = walk->place;
    if (!take_name(walk))
        return FAILED;

    /* O_DIRECTORY makes the automounter mount a folder; O_PATH alone would not. */
    bool last = !*walk->rest;
    int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    int folder = last ? -1 : openat(place->folder, place->name, flags | O_DIRECTORY);
    if (folder >= 0)
        return enter(place, folder);

    int fd = openat(place->folder, place->name, flags);
    if (fd < 0)
        return last && errno == ENOENT ? ARRIVED : FAILED;

    enum step step = FAILED;
    if (fstat(fd, &place->status) < 0) {
        step = FAILED;
    } else if (S_ISLNK(place->status.st_mode)) {
        step = follow(walk, fd);
    } else if (last) {
        place->exists = true;
        step = ARRIVED;
    } else {
        errno = ENOTDIR;
    }

    int cause = errno;
    close(fd);
    errno = cause;
    return step;
}

int gpustat_find_place(const char *path, struct gpustat_place *place, struct gpustat_error *error)
{
    *place = (struct gpustat_place){.path = path, .folder = open(".", O_PATH | O_CLOEXEC)};
    struct walk walk = {.place = place};
    enum step step = begin(&walk, path);
    while (step == GO_ON)
        step = take_step(&walk);

    int result = 0;
    if (step == FAILED)
        result = gpustat_fail_to_write(path, error);
    if (step == FOREIGN_LINK)
        result = gpustat_fail(error,
                              "will not write %s: '%s' is a symlink that another user made; remove "
                              "it, or name the file that you mean",
                              path, place->name);
    gpustat_pool_release(&walk.pool);
    if (result < 0) {
        close(place->folder);
        return -1;
    }

    place->shared = is_shared(place->folder);
    place->planted = place->exists && place->shared && !is_trusted(place->status.st_uid);
    return 0;
}

int gpustat_open_place(const struct gpustat_place *place, int flags, mode_t mode)
{
    flags |= O_CLOEXEC | O_NOCTTY | (place->through_proc ? 0 : O_NOFOLLOW);
    return openat(place->folder, place->name, flags, mode);
}
