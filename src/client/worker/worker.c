/* A child process that does the calls to Slurm, and can be killed. */
#include "worker.h"

#include "slurm/libslurm.h"
#include "util/files.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ENDING_SECONDS 3
#define LONGEST_PAUSE_IN_ANSWER 0.5

/* After a failure, `out` is the error's text. */
struct header {
    size_t status, out_length, notes_length, is_private, report_status, is_final;
    double least_interval;
};

void gpustat_result_release(struct gpustat_result *result)
{
    gpustat_buffer_release(&result->out);
    gpustat_buffer_release(&result->notes);
}

/* Runs before the exit handlers that the child inherited, which belong to the parent. */
static void leave_at_once(void)
{
    _exit(1);
}

static void leave_on_unwind(void *unused)
{
    (void)unused;
    leave_at_once();
}

static int run_task(const struct gpustat_worker *worker, int argument,
                    struct gpustat_result *result, struct gpustat_error *error)
{
    GPUSTAT_BOUNDARY(error, -1);
    return worker->task(worker->context, argument, result, error);
}

static bool answer(const struct gpustat_worker *worker, int socket, int argument)
{
    struct gpustat_result result = {0};
    struct gpustat_error error = {0};

    bool has_failed = run_task(worker, argument, &result, &error) < 0;
    if (has_failed) {
        const char *cause = gpustat_log_cause(worker->log);
        gpustat_result_release(&result);
        gpustat_put(&result.out, cause ? cause : gpustat_error_text(&error));
    }

    struct header header = {
        .status = has_failed ? error.status : GPUSTAT_OK,
        .out_length = result.out.length,
        .notes_length = result.notes.length,
        .is_private = result.is_private,
        .report_status = result.status,
        .is_final = result.is_final,
        .least_interval = result.least_interval,
    };
    bool sent = gpustat_write_all(socket, (const char *)&header, sizeof header) == 0 &&
                gpustat_write_all(socket, result.out.data, result.out.length) == 0 &&
                gpustat_write_all(socket, result.notes.data, result.notes.length) == 0;

    gpustat_result_release(&result);
    gpustat_error_clear(&error);

    /* The next failure must not be explained by this call's log. */
    return sent && ftruncate(worker->log, 0) == 0 && lseek(worker->log, 0, SEEK_SET) == 0;
}

static _Noreturn void serve(struct gpustat_worker *worker, int socket)
{
    /* The boundaries further out are the parent's. */
    GPUSTAT_ON_UNWIND(leave_on_unwind, NULL);

    worker->socket = socket;
    gpustat_watch_munge();
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    /* Nothing that libslurm prints or does on its way out may reach the parent's user. */
    if (atexit(leave_at_once) != 0)
        _exit(1);
    if (dup2(worker->log, STDOUT_FILENO) < 0 || dup2(worker->log, STDERR_FILENO) < 0)
        _exit(1);

    int argument = 0;
    while (read(socket, &argument, sizeof argument) == sizeof argument)
        if (!answer(worker, socket, argument))
            break;
    _exit(0);
}

static int start(struct gpustat_worker *worker, struct gpustat_error *error)
{
    int pair[2] = {-1, -1};
    worker->log = gpustat_log_open();
    worker->heartbeat = mmap(NULL, sizeof *worker->heartbeat, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool ready = worker->log >= 0 && worker->heartbeat != MAP_FAILED &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0;

    /* The parent's signal handlers must not run in the child, which the parent alone stops. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    pid_t pid = ready ? fork() : -1;
    int cause = errno;
    if (pid == 0) {
        close(pair[0]);
        serve(worker, gpustat_above_stdio(pair[1]));
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    close(pair[1]);
    if (pid < 0) {
        close(pair[0]);
        close(worker->log);
        if (worker->heartbeat != MAP_FAILED)
            munmap(worker->heartbeat, sizeof *worker->heartbeat);
        return gpustat_fail(error, "cannot start a process: %s; check your limits",
                            strerror(cause));
    }

    worker->pid = pid;
    worker->socket = pair[0];
    return 0;
}

/* Returns 0 once the socket is readable, EAGAIN if that takes longer than `seconds`, or why the
 * call is over. */
static int await(const struct gpustat_worker *worker, double seconds)
{
    double left = worker->heartbeat->deadline - gpustat_monotonic();
    int interrupt = worker->interrupt ? worker->interrupt : -1;
    struct pollfd fds[] = {{worker->socket, POLLIN, 0}, {interrupt, POLLIN, 0}};

    /* From 26.05 on, srun and salloc take Ctrl-C in a handler. */
    int ready = poll(fds, 2, left > 0 ? (int)(fmin(left, seconds) * 1000) + 1 : 0);
    if ((ready < 0 && worker->interrupt) || fds[1].revents)
        return EINTR;

    /* An answer that is there is not late, as when the caller was suspended meanwhile. */
    if (ready > 0)
        return 0;
    return left > 0 ? EAGAIN : ETIMEDOUT;
}

bool gpustat_worker_is_done(const struct gpustat_worker *worker, double seconds)
{
    return await(worker, seconds) != EAGAIN;
}

/* This and the next two return 0 or an errno value. */
static int receive(const struct gpustat_worker *worker, char *bytes, size_t length)
{
    while (length) {
        int problem = await(worker, worker->seconds);
        if (problem == EAGAIN)
            continue;
        if (problem)
            return problem;

        ssize_t got = TEMP_FAILURE_RETRY(read(worker->socket, bytes, length));
        if (got <= 0)
            return EPIPE;
        worker->heartbeat->deadline =
            fmax(worker->heartbeat->deadline, gpustat_monotonic() + LONGEST_PAUSE_IN_ANSWER);
        bytes += got;
        length -= (size_t)got;
    }
    return 0;
}

static int receive_text(const struct gpustat_worker *worker, struct gpustat_buffer *text,
                        size_t length)
{
    gpustat_buffer_reserve(text, length);

    int problem = receive(worker, text->data + text->length, length);
    if (!problem)
        text->length += length;
    text->data[text->length] = '\0';
    return problem;
}

static int receive_answer(const struct gpustat_worker *worker, struct header *header,
                          struct gpustat_result *result)
{
    int problem = receive(worker, (char *)header, sizeof *header);
    if (!problem)
        problem = receive_text(worker, &result->out, header->out_length);
    if (!problem)
        problem = receive_text(worker, &result->notes, header->notes_length);
    return problem;
}

static void explain_timeout(const struct gpustat_worker *worker, double seconds,
                            struct gpustat_error *error)
{
    const char *cause = gpustat_log_timeout_cause(worker->log);
    char status_path[64];
    (void)snprintf(status_path, sizeof status_path, "/proc/%ld/status", (long)worker->pid);

    if (cause)
        gpustat_error_set(error, GPUSTAT_FAILURE, "%s", cause);
    else if (gpustat_waits_for_munge(status_path, seconds))
        gpustat_error_set(error, GPUSTAT_FAILURE, GPUSTAT_NO_MUNGE);
    else
        gpustat_error_set(error, GPUSTAT_FAILURE, GPUSTAT_TIMEOUT_MESSAGE,
                          worker->heartbeat->server, seconds);
}

int gpustat_worker_ask(struct gpustat_worker *worker, int argument, double seconds,
                       struct gpustat_error *error)
{
    if (!worker->pid && start(worker, error) < 0)
        return -1;

    /* A child that has died shows when its answer is read. */
    worker->seconds = seconds;
    worker->asked_at = gpustat_monotonic();
    worker->heartbeat->deadline = worker->asked_at + seconds;
    worker->heartbeat->server = worker->server;
    send(worker->socket, &argument, sizeof argument, MSG_NOSIGNAL);
    return 0;
}

int gpustat_worker_call(struct gpustat_worker *worker, int argument, double seconds,
                        struct gpustat_result *result, struct gpustat_error *error)
{
    if (gpustat_worker_ask(worker, argument, seconds, error) < 0)
        return -1;
    return gpustat_worker_collect(worker, result, error);
}

int gpustat_worker_collect(struct gpustat_worker *worker, struct gpustat_result *result,
                           struct gpustat_error *error)
{
    struct header header = {0};
    int problem = receive_answer(worker, &header, result);
    result->is_private = header.is_private;
    result->status = (enum gpustat_status)header.report_status;
    result->is_final = header.is_final;
    result->least_interval = header.least_interval;
    worker->interrupted = problem == EINTR;
    if (!problem && header.status == GPUSTAT_OK)
        return 0;

    if (!problem)
        gpustat_error_set(error, (enum gpustat_status)header.status, "%s",
                          gpustat_buffer_text(&result->out));
    else if (problem == ETIMEDOUT)
        explain_timeout(worker, worker->seconds, error);
    else
        gpustat_log_explain_exit(worker->log, error);

    gpustat_result_release(result);
    gpustat_worker_stop(worker);
    return -1;
}

bool gpustat_worker_is_alive(const struct gpustat_worker *worker)
{
    return worker->pid && poll(&(struct pollfd){worker->socket, POLLIN, 0}, 1, 0) <= 0;
}

/* Whatever it is at, its next use of the socket ends it. */
static void let_worker_end(const struct gpustat_worker *worker)
{
    shutdown(worker->socket, SHUT_RDWR);
    kill(worker->pid, SIGTERM);

    siginfo_t info = {0};
    double deadline = gpustat_monotonic() + ENDING_SECONDS;
    while (waitid(P_PID, (id_t)worker->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid == 0 && gpustat_monotonic() < deadline)
        usleep(2000);
}

void gpustat_worker_stop(struct gpustat_worker *worker)
{
    if (!worker->pid)
        return;
    if (worker->has_children)
        let_worker_end(worker);
    kill(worker->pid, SIGKILL);

    /* A child stuck on a dead file server cannot die yet, and must not hold its parent up. */
    for (int i = 0; i < 1000 && waitpid(worker->pid, NULL, WNOHANG) == 0; i++)
        usleep(i < 20 ? 100 : 500);

    close(worker->socket);
    close(worker->log);
    munmap(worker->heartbeat, sizeof *worker->heartbeat);
    worker->pid = 0;
}
