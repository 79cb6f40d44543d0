/* Walks a path as the kernel would, but stops at a symlink that another user made. */
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LINKS 40 /* as in Linux itself */

enum step {
    GO_ON,
    ARRIVED,
    FAILED, /* errno says why */
    FOREIGN_LINK,
};

struct walk {
    struct gpustat_pool pool;
    struct gpustat_target *target;
    const char *rest; /* of the path, from place->folder */
    int links;
};

int gpustat_fail_to_write(const char *path, struct gpustat_error *error)
{
    int cause = errno;

    const char *advice = "name a file in a folder that you can write to";
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        advice = "nothing was changed, free some space";

    return gpustat_fail(error, "cannot write %s: %s; %s", path, strerror(cause), advice);
}

static enum step fail_with(int cause)
{
    errno = cause;
    return FAILED;
}

static bool is_trusted(uid_t owner)
{
    return owner == 0 || owner == geteuid();
}

static bool is_open_to_others(const struct stat *status)
{
    return (status->st_mode & (S_IWGRP | S_IWOTH)) || !is_trusted(status->st_uid);
}

/* Whether another user can add names to the folder. In doubt, they can. */
static bool is_shared(int folder)
{
    struct stat status;
    return fstat(folder, &status) < 0 || is_open_to_others(&status);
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
    if (!gpustat_span_skip(&rest, "/dev/fd/") && !gpustat_span_skip(&rest, "/proc/self/fd/"))
        return -1;

    int64_t fd = 0;
    if (!gpustat_span_number(rest, &fd) || fd > INT_MAX)
        return -1;
    return (int)fd;
}

/* Makes `folder`, the result of an open, the one that the walk goes on from. */
static enum step enter(struct gpustat_target *target, int folder)
{
    if (folder < 0)
        return FAILED;

    close(target->folder);
    target->folder = folder;
    return GO_ON;
}

static bool is_at_end(const struct walk *walk)
{
    return *walk->rest == '\0';
}

/* Takes the next name off the path. False if it is too long. */
static bool take_name(struct walk *walk)
{
    walk->rest += strspn(walk->rest, "/");

    struct gpustat_span name = {.at = walk->rest, .length = strcspn(walk->rest, "/")};
    if (name.length > NAME_MAX)
        return false;
    walk->rest += name.length;

    /* A path that ends in a slash names the folder itself. */
    if (name.length == 0)
        name = gpustat_span_of(".");

    memcpy(walk->target->name, name.at, name.length);
    walk->target->name[name.length] = '\0';
    return true;
}

/* Starts on a path, or on a link's target with the rest of the path behind it. */
static enum step begin(struct walk *walk, const char *path)
{
    walk->rest = path;
    walk->target->descriptor = descriptor_of(path);
    if (walk->target->descriptor >= 0)
        return ARRIVED;

    if (path[0] == '/')
        return enter(walk->target, open("/", O_PATH | O_CLOEXEC));
    return GO_ON;
}

/* For a place whose `status` is that of a symlink. */
static bool is_foreign_link(const struct gpustat_target *target)
{
    if (!is_trusted(target->status.st_uid))
        return true;

    /* A hard link to root's symlink is root's too, whoever made it. */
    return target->status.st_nlink > 1 && is_shared(target->folder);
}

static enum step arrive_through_proc(struct gpustat_target *target)
{
    target->through_proc = true;
    target->exists = true;

    if (fstatat(target->folder, target->name, &target->status, 0) < 0)
        return FAILED;
    return ARRIVED;
}

/* `link` is the link itself, opened with O_PATH: its owner and its target are of one object. */
static enum step follow(struct walk *walk, int link)
{
    struct gpustat_target *target = walk->target;
    if (is_foreign_link(target))
        return FOREIGN_LINK;

    walk->links++;
    if (walk->links > MAX_LINKS)
        return fail_with(ELOOP);

    char text[PATH_MAX];
    ssize_t length = readlinkat(link, "", text, sizeof text);
    if (length < 0)
        return FAILED;
    if (length == 0)
        return fail_with(ELOOP);

    /* Such a link reads "pipe:[5]", which only the kernel can follow. */
    if (is_at_end(walk) && text[0] != '/' && is_in_proc(target->folder))
        return arrive_through_proc(target);

    const char *path = gpustat_print(&walk->pool, "%.*s%s", (int)length, text, walk->rest);

    return begin(walk, path);
}

/* Goes on from a name, open as `fd`, that is the last or is not a folder. */
static enum step examine(struct walk *walk, int fd)
{
    struct gpustat_target *target = walk->target;
    if (fstat(fd, &target->status) < 0)
        return FAILED;

    if (S_ISLNK(target->status.st_mode))
        return follow(walk, fd);
    if (!is_at_end(walk))
        return fail_with(ENOTDIR);

    target->exists = true;
    return ARRIVED;
}

static enum step take_step(struct walk *walk)
{
    const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    struct gpustat_target *target = walk->target;

    if (!take_name(walk))
        return fail_with(ENAMETOOLONG);

    /* O_DIRECTORY makes the automounter mount a folder; O_PATH alone would not. */
    if (!is_at_end(walk)) {
        int folder = openat(target->folder, target->name, flags | O_DIRECTORY);
        if (folder >= 0)
            return enter(target, folder);
    }

    /* The file itself need not exist yet. */
    int fd = openat(target->folder, target->name, flags);
    if (fd < 0 && errno == ENOENT && is_at_end(walk))
        return ARRIVED;
    if (fd < 0)
        return FAILED;

    enum step step = examine(walk, fd);

    int cause = errno;
    close(fd);
    errno = cause;
    return step;
}

static int walk_to_end(struct walk *walk, struct gpustat_error *error)
{
    const struct gpustat_target *target = walk->target;

    enum step step = begin(walk, target->path);
    while (step == GO_ON)
        step = take_step(walk);

    if (step == FAILED)
        return gpustat_fail_to_write(target->path, error);
    if (step == FOREIGN_LINK)
        return gpustat_fail(error,
                            "will not write %s: '%s' is a symlink that another user made; remove "
                            "it, or name the file that you mean",
                            target->path, target->name);
    return 0;
}

int gpustat_find_target(const char *path, struct gpustat_target *target,
                        struct gpustat_error *error)
{
    *target = (struct gpustat_target){.path = path, .folder = open(".", O_PATH | O_CLOEXEC)};

    struct walk walk = {.target = target};
    int result = walk_to_end(&walk, error);
    gpustat_pool_release(&walk.pool);
    if (result < 0) {
        close(target->folder);
        return -1;
    }

    target->shared = is_shared(target->folder);
    target->planted = target->exists && target->shared && !is_trusted(target->status.st_uid);
    return 0;
}

bool gpustat_others_can_replace(const struct gpustat_target *target)
{
    return target->shared || (target->exists && is_open_to_others(&target->status));
}

int gpustat_open_target(const struct gpustat_target *target, int flags, mode_t mode)
{
    flags |= O_CLOEXEC | O_NOCTTY;
    if (!target->through_proc)
        flags |= O_NOFOLLOW;

    return openat(target->folder, target->name, flags, mode);
}
