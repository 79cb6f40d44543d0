/* A timer draws the line, as one call to Slurm or one read of a pipe can take long. */
#include "cli.h"
#include "util/files.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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
