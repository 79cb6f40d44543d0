/* What the command does around the client's work: a deadline for Slurm, hiding libslurm's stderr,
 * stopping probes on Ctrl-C, and showing progress. */
#include "cli.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A timer draws the line, as one call to Slurm or one read of a pipe can take long. */

#define DRAW_SIGNAL (SIGRTMIN + 1)
#define DELAY_SECONDS 2
#define INTERVAL_NANOSECONDS 200000000

/* For the signal handler, which gets no argument. */
static struct {
    bool is_running;
    timer_t timer;
    volatile sig_atomic_t was_drawn;
    char line[128];
} progress;

static void draw(int signal_number)
{
    (void)signal_number;
    int saved = errno;

    gpustat_write_all(cli_stderr(), progress.line, strlen(progress.line));
    progress.was_drawn = true;
    errno = saved;
}

static void start(void)
{
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = DRAW_SIGNAL};
    struct itimerspec when = {.it_value.tv_sec = DELAY_SECONDS,
                              .it_interval.tv_nsec = INTERVAL_NANOSECONDS};

    sigaction(DRAW_SIGNAL, &(struct sigaction){.sa_handler = draw, .sa_flags = SA_RESTART}, NULL);
    progress.is_running = timer_create(CLOCK_MONOTONIC, &expiry, &progress.timer) == 0;
    if (progress.is_running)
        timer_settime(progress.timer, 0, &when, NULL);
}

static void stop(void)
{
    if (progress.is_running)
        timer_delete(progress.timer);
    progress.is_running = false;

    /* This drops a signal that is still on its way. */
    sigaction(DRAW_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    if (progress.was_drawn)
        draw(0);
    progress.was_drawn = false;
}

void cli_progress(const char *text)
{
    if (!isatty(cli_stderr()))
        return;

    sigset_t drawing;
    sigemptyset(&drawing);
    sigaddset(&drawing, DRAW_SIGNAL);
    sigprocmask(SIG_BLOCK, &drawing, NULL);

    (void)snprintf(progress.line, sizeof progress.line, "\r%.100s\033[K", text ? text : "");
    if (!text)
        stop();
    else if (!progress.is_running)
        start();

    sigprocmask(SIG_UNBLOCK, &drawing, NULL);
}

/* Not SIGALRM, whose handler libslurm takes away while it talks to munged. */
#define DEADLINE_SIGNAL SIGRTMIN

/* Probes report progress more often than this. */
#define HEARTBEAT_SECONDS 1

/* For the signal and exit handlers, which get no argument. */
static struct {
    double seconds;
    bool is_running;
    timer_t timer;
    int log; /* libslurm's stderr */
    char message[256];
} deadline;

static struct {
    int interrupt;
    sigset_t mask_before;
} probes;

static const struct gpustat_worker *worker;

void cli_report_to(const struct gpustat_worker *parent)
{
    worker = parent;
}

void cli_set_deadline(double seconds)
{
    deadline.seconds = seconds;
}

static void write_to_user(const char *text)
{
    gpustat_write_all(cli_stderr(), text, strlen(text));
}

static void on_deadline(int signal_number)
{
    (void)signal_number;

    const char *cause = gpustat_log_timeout_cause(deadline.log);
    if (gpustat_waits_for_munge("/proc/self/status", deadline.seconds))
        cause = GPUSTAT_NO_MUNGE;

    if (isatty(cli_stderr()))
        write_to_user("\r\033[K");
    write_to_user("slurm-gpustat: ");
    write_to_user(cause ? cause : deadline.message);
    write_to_user("\n");
    _exit(GPUSTAT_FAILURE);
}

/* libslurm calls exit when it dislikes its configuration. */
static void on_exit_in_libslurm(void)
{
    if (!deadline.is_running)
        return;

    struct gpustat_error error = {0};
    gpustat_log_explain_exit(deadline.log, &error);
    cli_say(gpustat_error_text(&error));
    _exit(GPUSTAT_FAILURE);
}

static void restart_timer(void)
{
    struct itimerspec when = {0};
    when.it_value.tv_sec = (time_t)deadline.seconds;
    when.it_value.tv_nsec = (long)(fmod(deadline.seconds, 1) * 1e9);

    timer_settime(deadline.timer, 0, &when, NULL);
}

static void handle_deadline(void)
{
    /* Whoever started the program may have left the signal blocked. */
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, DEADLINE_SIGNAL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);

    gpustat_watch_munge();
    sigaction(DEADLINE_SIGNAL, &(struct sigaction){.sa_handler = on_deadline}, NULL);
}

static int before_slurm(void *context, const char *server, struct gpustat_error *error)
{
    (void)context;
    if (worker)
        worker->heartbeat->server = server;
    if (deadline.seconds == 0)
        return 0;

    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = DEADLINE_SIGNAL};
    deadline.log = gpustat_log_open();
    bool is_ready = deadline.log >= 0 && atexit(on_exit_in_libslurm) == 0 &&
                    timer_create(CLOCK_MONOTONIC, &expiry, &deadline.timer) == 0 &&
                    cli_divert_stderr(deadline.log) == 0;
    if (!is_ready)
        return gpustat_fail(error, "cannot open a file or a timer: %s; check your limits",
                            strerror(errno));

    (void)snprintf(deadline.message, sizeof deadline.message,
                   GPUSTAT_TIMEOUT_MESSAGE " with --timeout", server, deadline.seconds);
    deadline.is_running = true;
    handle_deadline();
    restart_timer();
    return 0;
}

static void after_slurm(void *context, struct gpustat_error *failure)
{
    (void)context;
    if (!deadline.is_running)
        return;
    timer_delete(deadline.timer);
    deadline.is_running = false;

    /* libslurm tells some causes only on stderr. */
    const char *cause = failure ? gpustat_log_cause(deadline.log) : NULL;
    if (cause)
        gpustat_error_set(failure, GPUSTAT_FAILURE, "%s", cause);

    cli_restore_stderr();
    close(deadline.log);
}

static int before_probes(void *context, struct gpustat_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0};
    (void)context;

    sigprocmask(SIG_BLOCK, NULL, &probes.mask_before);
    probes.interrupt = gpustat_catch_signals(signals, error);
    return probes.interrupt;
}

static void after_probes(void *context)
{
    (void)context;
    close(probes.interrupt);

    /* The children are gone, so a signal that is waiting may now end the program. */
    sigprocmask(SIG_SETMASK, &probes.mask_before, NULL);
}

static void show_progress(void *context, const char *text)
{
    (void)context;

    /* A year of accounting takes as long as it takes: the deadline is for each query. */
    if (deadline.is_running)
        restart_timer();

    /* Probes have deadlines of their own. */
    if (worker)
        worker->heartbeat->deadline =
            gpustat_monotonic() + fmax(worker->seconds, HEARTBEAT_SECONDS);
    cli_progress(text);
}

const struct gpustat_door cli_frontend = {
    .captures_stderr = true,
    .before_slurm = before_slurm,
    .after_slurm = after_slurm,
    .before_probes = before_probes,
    .after_probes = after_probes,
    .progress = show_progress,
};
