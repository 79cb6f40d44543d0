/* A worker process asks, so that a controller that goes away costs one round and not the wait. */
#include "cli.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

/* The pause grows, since most waits are either very short or long. */
#define FIRST_PAUSE 2.0
#define LONGEST_PAUSE 30.0
#define GROWTH 1.5

struct waiter {
    struct cli *cli;
    struct gpustat_worker worker;
    struct gpustat_result latest;
    bool has_answer, is_cut_off;
};

/* In the worker. */
static int ask(void *context, int unused, struct gpustat_result *result,
               struct gpustat_error *error)
{
    (void)unused;
    return cli_produce(context, result, error);
}

/* Up to a half more, so that those who wait for the same GPUs do not all ask at once. */
static double with_jitter(double seconds)
{
    uint8_t chance = 0;
    if (getrandom(&chance, sizeof chance, 0) < 0)
        return seconds;
    return seconds * (1 + chance / (2.0 * UINT8_MAX));
}

/* What fails from the start is more likely a mistake than an outage. */
static int ask_once(struct waiter *waiter, struct gpustat_error *error)
{
    struct gpustat_result result = {0};
    gpustat_error_clear(error);
    bool failed = gpustat_worker_call(&waiter->worker, 0, waiter->cli->settings->timeout.seconds,
                                      &result, error) < 0;
    if (waiter->worker.interrupted)
        return 0;
    if (failed && !waiter->has_answer)
        return -1;

    if (failed && !waiter->is_cut_off)
        cli_say("Slurm does not answer; still waiting");
    waiter->is_cut_off = failed;
    if (failed)
        return 0;

    /* A warning may say why the wait is in vain. */
    if (!waiter->has_answer && result.status != GPUSTAT_OK && !result.is_final &&
        isatty(STDERR_FILENO)) {
        gpustat_write_all(STDERR_FILENO, result.notes.data, result.notes.length);
        cli_say("waiting until the job would start; Ctrl-C ends that");
    }

    gpustat_result_release(&waiter->latest);
    waiter->latest = result;
    waiter->has_answer = true;
    return 0;
}

/* A signal ends the worker, and then the program as if it had not been caught. */
static void rest(struct waiter *waiter, double seconds)
{
    struct pollfd signals = {.fd = waiter->worker.interrupt, .events = POLLIN};
    if (poll(&signals, 1, (int)(fmax(seconds, 0) * 1000)) <= 0)
        return;

    sigset_t none;
    sigemptyset(&none);
    gpustat_worker_stop(&waiter->worker);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int ask_until_done(struct waiter *waiter, struct gpustat_error *error)
{
    double deadline = gpustat_monotonic() + (double)waiter->cli->settings->wait.number;
    double pause = FIRST_PAUSE;

    for (;;) {
        if (ask_once(waiter, error) < 0)
            return -1;
        rest(waiter, 0);

        if (waiter->has_answer && (waiter->latest.status == GPUSTAT_OK || waiter->latest.is_final))
            return 0;
        if (gpustat_monotonic() >= deadline)
            return waiter->is_cut_off || !waiter->has_answer ? -1 : 0;

        double seconds = with_jitter(fmax(pause, waiter->latest.least_interval));
        rest(waiter, fmin(seconds, deadline - gpustat_monotonic()));
        pause = fmin(pause * GROWTH, LONGEST_PAUSE);
    }
}

int cli_wait(struct cli *cli, struct gpustat_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0};

    struct waiter waiter = {.cli = cli};
    waiter.worker = (struct gpustat_worker){
        .task = ask,
        .context = cli,
        .server = GPUSTAT_SERVER(cli->settings->clusters.list.count),
        .interrupt = gpustat_catch_signals(signals, error),
    };
    if (waiter.worker.interrupt < 0)
        return -1;
    cli_report_to(&waiter.worker);

    int result = ask_until_done(&waiter, error);
    gpustat_worker_stop(&waiter.worker);
    cli->status = waiter.latest.status;
    if (result == 0)
        result = cli_deliver(cli, &waiter.latest, error);

    gpustat_result_release(&waiter.latest);
    return result;
}
