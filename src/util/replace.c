/* Replacing a file: the content goes into a draft beside it, which is then renamed. */
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define DRAFT_PREFIX ".slurm-gpustat."
#define DRAFT_TRIES 5

struct draft {
    int folder;
    char name[64]; /* the prefix, a process id, a dot and nanoseconds */
    struct gpustat_span content;
    mode_t mode;
    const struct stat *old; /* whose mode and owner it takes, or NULL */
};

int gpustat_write_all(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, length));

        /* Another program that shares the pipe or terminal may have made it non-blocking. */
        if (written < 0 && errno == EAGAIN) {
            struct pollfd writable = {.fd = fd, .events = POLLOUT};
            poll(&writable, 1, -1);
            continue;
        }
        if (written < 0)
            return -1;

        bytes += written;
        length -= (size_t)written;
    }
    return 0;
}

/* Passes `result` on, with its errno. */
static int close_after(int fd, int result)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return result;
}

static bool is_draft_name(const char *name)
{
    struct gpustat_span rest = gpustat_span_of(name);
    int64_t number = 0;

    if (!gpustat_span_skip(&rest, DRAFT_PREFIX) || !gpustat_span_digits(&rest, &number))
        return false;
    return gpustat_span_skip(&rest, ".") && gpustat_span_number(rest, &number);
}

/* A writer holds a lock on its draft, so one that can be locked was left by a killed run. */
static void remove_if_abandoned(int folder, const char *name)
{
    /* Anyone may have put a link or a pipe under such a name. */
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;

    if (flock(fd, LOCK_SH | LOCK_NB) == 0)
        unlinkat(folder, name, 0);
    close(fd);
}

DIR *gpustat_list_folder(int folder)
{
    /* A folder that is open with O_PATH cannot be listed. */
    int listing = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0)
        return NULL;

    DIR *entries = fdopendir(listing);
    if (!entries)
        close(listing);
    return entries;
}

static void sweep_drafts(int folder)
{
    DIR *entries = gpustat_list_folder(folder);
    if (!entries)
        return;

    const struct dirent *entry = NULL;
    while ((entry = readdir(entries)))
        if (is_draft_name(entry->d_name))
            remove_if_abandoned(folder, entry->d_name);

    closedir(entries);
}

/* Only root can give a file away; others keep the group if they are in it. */
static bool copy_owner(int fd, const struct stat *old)
{
    if (fchown(fd, old->st_uid, old->st_gid) == 0)
        return true;
    return fchown(fd, (uid_t)-1, old->st_gid) == 0;
}

static int fill(int fd, const struct draft *draft)
{
    /* Keeps other runs from sweeping it away. */
    flock(fd, LOCK_EX | LOCK_NB);

    if (gpustat_write_all(fd, draft->content.at, draft->content.length) < 0)
        return -1;

    if (draft->old) {
        /* The owner first, because a change of owner clears the set-id bits. */
        copy_owner(fd, draft->old);
        if (fchmod(fd, draft->old->st_mode & ALLPERMS) < 0)
            return -1;
    }

    return fsync(fd);
}

/* Through /proc, because linking the descriptor itself can need a privilege. */
static int give_name(int fd, const struct draft *draft)
{
    char self[sizeof "/proc/self/fd/-2147483648"];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", fd);

    return linkat(AT_FDCWD, self, draft->folder, draft->name, AT_SYMLINK_FOLLOW);
}

static int write_named_draft(const struct draft *draft)
{
    const int flags = O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC;

    int fd = openat(draft->folder, draft->name, flags, draft->mode);
    if (fd < 0)
        return -1;

    if (fill(fd, draft) < 0)
        return close_after(fd, -1);
    return fd;
}

/* Returns the draft, whole and still open. Where the file system allows, it has no name until it is
 * whole, so that a killed run seldom leaves anything behind. */
static int write_draft(const struct draft *draft)
{
    int fd = openat(draft->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, draft->mode);
    if (fd < 0)
        return write_named_draft(draft);

    if (fill(fd, draft) < 0)
        return close_after(fd, -1);

    if (give_name(fd, draft) < 0) {
        close(fd);
        return write_named_draft(draft);
    }
    return fd;
}

static void choose_name(struct draft *draft)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);

    (void)snprintf(draft->name, sizeof draft->name, DRAFT_PREFIX "%ld.%ld", (long)getpid(),
                   now.tv_nsec);
}

static int replace_by_draft(struct draft *draft, const char *name)
{
    choose_name(draft);

    int fd = write_draft(draft);
    if (fd >= 0 && renameat(draft->folder, draft->name, draft->folder, name) == 0)
        return close_after(fd, 0);

    int cause = errno;
    unlinkat(draft->folder, draft->name, 0);
    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

static int write_to_device(const struct gpustat_target *target, struct gpustat_span content)
{
    /* A named pipe that nobody reads would hold the opening up for ever. */
    int fd = gpustat_open_target(target, O_WRONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return -1;

    struct stat opened;
    if (fstat(fd, &opened) < 0 || fcntl(fd, F_SETFL, 0) < 0)
        return close_after(fd, -1);

    /* The name may have been given to something else since it was looked at. */
    if (opened.st_dev != target->status.st_dev || opened.st_ino != target->status.st_ino) {
        errno = ESTALE;
        return close_after(fd, -1);
    }

    int result = gpustat_write_all(fd, content.at, content.length);
    return close_after(fd, result);
}

/* Returns -1 with errno set. */
static int replace(const struct gpustat_target *target, struct gpustat_span content, mode_t mode,
                   bool keep_access)
{
    /* The file behind /dev/stdout belongs to whoever opened it, and may hold other output. */
    if (target->descriptor >= 0)
        return gpustat_write_all(target->descriptor, content.at, content.length);
    if (target->exists && !S_ISREG(target->status.st_mode))
        return write_to_device(target, content);

    struct draft draft = {.folder = target->folder, .content = content, .mode = mode};
    if (target->exists && keep_access) {
        /* Private until it has the old file's mode, which may be stricter than `mode`. */
        draft.mode = S_IRUSR | S_IWUSR;
        draft.old = &target->status;
    }

    sweep_drafts(target->folder);

    /* Another run may sweep the draft away before it is locked. */
    for (int i = 0; i < DRAFT_TRIES; i++) {
        if (replace_by_draft(&draft, target->name) == 0)
            return 0;
        if (errno != ENOENT)
            break;
    }
    return -1;
}

int gpustat_replace_at(const struct gpustat_target *target, struct gpustat_span content,
                       mode_t mode, bool keep_access, struct gpustat_error *error)
{
    /* Its maker could read the content, or stall this run by never reading. */
    if (target->planted && S_ISFIFO(target->status.st_mode))
        return gpustat_fail(error,
                            "will not write %s: it is a pipe that another user made; remove it, or "
                            "name another file",
                            target->path);

    if (replace(target, content, mode, keep_access) == 0)
        return 0;
    if (errno == ENXIO && S_ISFIFO(target->status.st_mode))
        return gpustat_fail(error, "nothing reads the pipe %s; start its reader first",
                            target->path);
    return gpustat_fail_to_write(target->path, error);
}
