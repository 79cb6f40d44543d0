#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* So little that a pipe, socket or terminal which polls as writable takes it without blocking. */
#define CHUNK 256
/* What the host may still write to a file, under its limit on file size, after the report. */
#define ROOM_IN_FILE ((rlim_t)64 * 1024)
#define PAUSE_MS 5

/* The signals that a write can raise. Each ends or stops a process by default. */
static const int write_signals[] = {SIGPIPE, SIGXFSZ, SIGTTOU};

bool gpustat_stream_is_inherited(int fd)
{
    int flags = fcntl(fd, F_GETFD);
    return flags >= 0 && !(flags & FD_CLOEXEC);
}

static bool file_has_room(int fd, size_t length)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return true;

    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) < 0)
        return true;

    rlim_t end = (rlim_t)gpustat_max(status.st_size, lseek(fd, 0, SEEK_CUR));
    return limit.rlim_cur == RLIM_INFINITY || end + length + ROOM_IN_FILE <= limit.rlim_cur;
}

/* A caller may read the pipe only once the host has ended. If the report filled it, the host's own
 * next message would block for ever. */
static bool pipe_is_half_full(int fd)
{
    int capacity = fcntl(fd, F_GETPIPE_SZ);
    int unread = 0;

    return capacity > 0 && ioctl(fd, FIONREAD, &unread) == 0 && unread > capacity / 2;
}

static int wait_for_room(const struct gpustat_stream *stream)
{
    for (;;) {
        bool crowded = stream->job_follows && pipe_is_half_full(stream->fd);
        struct pollfd fds[] = {{stream->fd, crowded ? 0 : POLLOUT, 0},
                               {stream->interrupt, POLLIN, 0}};
        if (poll(fds, GPUSTAT_COUNT(fds), PAUSE_MS) < 0)
            return errno;

        if (fds[1].revents)
            return EINTR;
        if (fds[0].revents)
            return 0;
        if (stream->job_follows && gpustat_monotonic() > stream->deadline)
            return ETIMEDOUT;
    }
}

static int write_in_chunks(const struct gpustat_stream *stream, const struct gpustat_buffer *text)
{
    for (size_t done = 0; done < text->length;) {
        int problem = wait_for_room(stream);
        if (problem)
            return problem;

        size_t length = (size_t)gpustat_min((int64_t)(text->length - done), CHUNK);
        ssize_t written = write(stream->fd, text->data + done, length);
        if (written < 0)
            return errno;
        done += (size_t)written;
    }
    return 0;
}

int gpustat_stream_write(const struct gpustat_stream *stream, const struct gpustat_buffer *text)
{
    if (text->length == 0)
        return 0;
    if (!gpustat_stream_is_inherited(stream->fd))
        return EBADF;
    if (stream->job_follows && !file_has_room(stream->fd, text->length))
        return EFBIG;

    /* Ignoring the signals would not do: srun keeps SIGPIPE blocked, a blocked signal stays pending
     * whatever its action, and srun cancels its job on finding it. So they are blocked and taken.
     */
    sigset_t pending_before, ours, mask_before;
    sigpending(&pending_before);
    sigemptyset(&ours);
    for (size_t i = 0; i < GPUSTAT_COUNT(write_signals); i++)
        if (!sigismember(&pending_before, write_signals[i]))
            sigaddset(&ours, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &ours, &mask_before);

    int problem = write_in_chunks(stream, text);

    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    return problem;
}
