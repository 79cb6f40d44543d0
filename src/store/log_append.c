/* Adds samples to a history log, whole or not at all, beside other writers. */
#include "log.h"
#include "log_file.h"
#include "util/files.h"
#include "util/json.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A line of the history log. Rows are arrays rather than objects: a year is 100,000 lines. */

static void put_row(struct gpustat_buffer *out, const struct gpustat_sample_row *row, size_t counts)
{
    gpustat_put(out, "[");
    if (row->name) {
        gpustat_put_json(out, gpustat_json_text(row->name), 0);
        gpustat_put(out, ",");
    }

    gpustat_put_json(out, gpustat_json_text(row->type), 0);
    gpustat_put(out, row->inferred ? ",true" : ",false");
    for (size_t i = 0; i < counts; i++)
        gpustat_putf(out, ",%" PRId64, row->counts[i]);
    gpustat_put(out, "]");
}

static void put_rows(struct gpustat_buffer *out, const char *key,
                     const struct gpustat_sample_rows *rows, size_t counts)
{
    gpustat_putf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < rows->count; i++) {
        if (i > 0)
            gpustat_put(out, ",");
        put_row(out, &rows->at[i], counts);
    }
    gpustat_put(out, "]");
}

void gpustat_put_sample(struct gpustat_buffer *out, const struct gpustat_sample *sample)
{
    /* The reader has a quick way through a line that starts exactly like this, and ends in rows. */
    gpustat_putf(out, "{\"" GPUSTAT_HISTORY_MARK "\":%d,\"time\":", GPUSTAT_HISTORY_VERSION);
    gpustat_put_json(out, gpustat_json_time(sample->time_ms / 1000), 0);
    gpustat_putf(out, ",\"ms\":%d,\"cluster\":", (int)(sample->time_ms % 1000));
    gpustat_put_json(out, gpustat_json_text(sample->cluster), 0);

    put_rows(out, "partitions", &sample->partitions, 3);
    put_rows(out, "totals", &sample->totals, 3);
    if (sample->is_private) {
        gpustat_put(out, ",\"private\":true");
        put_rows(out, "visible", &sample->visible, 3);
    }
    if (sample->is_demand_private)
        gpustat_put(out, ",\"private_demand\":true");
    if (sample->knows_demand) {
        put_rows(out, "demand", &sample->demand, 2);
        put_rows(out, "total_demand", &sample->total_demand, 2);
    }
    put_rows(out, "users", &sample->users, 1);
    gpustat_put(out, "}\n");
}

/* Ten seconds in all. */
#define LOCK_TRIES 1000
#define LOCK_PAUSE_US 10000

#define HEAD_BYTES 4096
#define QUOTED_MARK "\"" GPUSTAT_HISTORY_MARK
#define SAMPLE_START "{" QUOTED_MARK

/* False if another program keeps the lock. Where there are no locks, as on some network file
 * systems, O_APPEND still keeps lines apart. */
static bool wait_for_lock(int fd)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(LOCK_PAUSE_US);
    }
    return false;
}

/* Whether the text is nothing, or a sample that was torn before the end of its mark. A crash may
 * have left NULs after it, and an editor may have added a BOM. */
static bool is_torn_start(struct gpustat_span text)
{
    while (text.length && text.at[text.length - 1] == '\0')
        text.length--;
    gpustat_span_skip(&text, GPUSTAT_LOG_BOM);
    text = gpustat_span_trim(text);

    return text.length <= strlen(SAMPLE_START) && memcmp(text.at, SAMPLE_START, text.length) == 0;
}

/* A mistyped name must not add a line to some other file. */
static bool looks_like_log(int fd)
{
    char bytes[HEAD_BYTES];
    ssize_t length = pread(fd, bytes, sizeof bytes, 0);
    if (length < 0)
        return false;
    if (length > 0 && bytes[0] == GPUSTAT_GZIP_FIRST_BYTE)
        return false;

    struct gpustat_span head = {bytes, (size_t)length};
    return memmem(head.at, head.length, QUOTED_MARK, strlen(QUOTED_MARK)) || is_torn_start(head);
}

static bool ends_in_torn_line(int fd, off_t size)
{
    char last = '\n';
    return size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
}

/* Returns 0, or the errno of the failure. */
static int write_and_sync(int fd, const struct gpustat_buffer *text)
{
    if (gpustat_write_all(fd, text->data, text->length) < 0)
        return errno;
    if (fsync(fd) < 0)
        return errno;
    return 0;
}

/* On failure, cuts the log back to `size` and returns -1 with errno set. */
static int append(int fd, off_t size, struct gpustat_span lines)
{
    /* A torn line is closed, or it would spoil this one. */
    struct gpustat_buffer text = {0};
    if (ends_in_torn_line(fd, size))
        gpustat_put(&text, "\n");
    gpustat_put_bytes(&text, lines.at, lines.length);

    int cause = write_and_sync(fd, &text);
    gpustat_buffer_release(&text);
    if (cause == 0)
        return 0;

    if (ftruncate(fd, size) == 0)
        errno = cause;
    return -1;
}

/* In a folder that others can write to, their file would show them the samples, and a second name
 * could lead to any file of this user's. */
static bool is_planted(const struct gpustat_target *target, int fd)
{
    if (!target->shared)
        return false;

    struct stat status;
    if (fstat(fd, &status) < 0)
        return true;

    bool is_anothers = status.st_uid != 0 && status.st_uid != geteuid();
    return is_anothers || status.st_nlink > 1;
}

static int open_log_at(const char *path, const struct gpustat_target *target,
                       struct gpustat_error *error)
{
    /* O_NONBLOCK, so that a pipe or a device cannot hold this up before it is refused. */
    const int flags = O_RDWR | O_APPEND | O_NONBLOCK;
    bool is_own_descriptor = target->descriptor >= 0;

    int fd;
    if (is_own_descriptor)
        fd = open(path, flags | O_CLOEXEC);
    else
        fd = gpustat_open_target(target, flags | O_CREAT, GPUSTAT_CLOSED_MODE);
    if (fd < 0)
        return gpustat_fail(error, "cannot open the log %s: %s; check its folder and permissions",
                            path, strerror(errno));

    if (!is_own_descriptor && is_planted(target, fd)) {
        close(fd);
        return gpustat_fail(error,
                            "will not write %s: another user may have put it there; keep the log "
                            "in a folder that only you can write to",
                            path);
    }
    return fd;
}

/* Returns -1 with errno set. */
static int set_access(int fd, const struct stat *status, struct gpustat_secrecy secrecy,
                      bool *closed)
{
    /* A log names users, and so starts closed whatever PrivateData is. */
    bool is_open = status->st_mode & (S_IRWXG | S_IRWXO);
    secrecy.is_private |= !is_open && secrecy.is_shared;

    enum gpustat_access access = gpustat_access_for(secrecy, status);
    if (access == GPUSTAT_OPEN) {
        mode_t mask = umask(S_IRWXG | S_IRWXO);
        umask(mask);
        return fchmod(fd, GPUSTAT_OPEN_MODE & ~mask);
    }

    *closed = access == GPUSTAT_CLOSE && (is_open || status->st_uid != geteuid());
    if (*closed && fchown(fd, geteuid(), (gid_t)-1) < 0)
        return -1;
    return *closed ? fchmod(fd, GPUSTAT_CLOSED_MODE) : 0;
}

/* The lock lasts until `fd` is closed. */
static int lock_and_append(int fd, const char *path, struct gpustat_span lines,
                           struct gpustat_secrecy secrecy, bool *closed,
                           struct gpustat_error *error)
{
    if (!wait_for_lock(fd))
        return gpustat_fail(error, "another program keeps the log %s locked; find it with fuser",
                            path);

    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (!is_file || !looks_like_log(fd))
        return gpustat_fail(error, "%s is not an uncompressed history log; name another file",
                            path);

    /* Only its owner can open a log, and another writer's sample is no worse for that. */
    if (set_access(fd, &status, secrecy, closed) < 0 && *closed)
        return gpustat_fail(
            error, "cannot close the log %s to others: %s; run this as its owner, or add --share",
            path, strerror(errno));

    if (append(fd, status.st_size, lines) < 0)
        return gpustat_fail(error,
                            "cannot write to the log %s: %s; its earlier samples are safe, free "
                            "some space",
                            path, strerror(errno));
    return 0;
}

int gpustat_append_to_log(const char *path, struct gpustat_span lines,
                          struct gpustat_secrecy secrecy, bool *closed, struct gpustat_error *error)
{
    struct gpustat_target target;
    if (gpustat_find_target(path, &target, error) < 0)
        return -1;

    int fd = open_log_at(path, &target, error);
    close(target.folder);
    if (fd < 0)
        return -1;

    GPUSTAT_ON_UNWIND(gpustat_close_fd, &fd);
    int result = lock_and_append(fd, path, lines, secrecy, closed, error);
    close(fd);
    return result;
}
