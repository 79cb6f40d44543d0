/* The loop of `top`. A worker process does all reading, so that no key waits for Slurm. */
#include "top.h"

#include "fetch.h"
#include "layout.h"
#include "state.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A read that takes longer marks the data as old. */
#define PATIENCE_SECONDS 3.0
/* So that ages on the screen move on. */
#define TICK_SECONDS 1.0

struct top {
    struct top_state state;
    struct top_source source;
    struct gpustat_worker *worker;
    const struct gpustat_settings *settings;
    int signals, fatal_signal;
    bool has_read;

    /* By gpustat_monotonic. */
    double last_key;
    double read_at[TOP_TAB_COUNT]; /* 0 if it never was */
    double least_interval;
    bool is_reading;
    enum top_tab tab_read;
};

static enum top_tab open_tab(const struct top *top)
{
    return top_page_of(&top->state)->tab;
}

static double next_read(const struct top *top)
{
    double last = top->read_at[open_tab(top)];
    double pause = top_pause(top->settings->iterate.seconds, gpustat_monotonic() - top->last_key);

    return last == 0 ? 0 : last + fmax(pause, top->least_interval);
}

static int start_reading(struct top *top, struct gpustat_error *error)
{
    top->tab_read = open_tab(top);
    top->is_reading = true;
    return gpustat_worker_ask(top->worker, (int)top->tab_read, top->settings->timeout.seconds,
                              error);
}

static int finish_reading(struct top *top, struct gpustat_error *error)
{
    struct top_tab_state *tab = &top->state.tabs[top->tab_read];
    struct gpustat_result result = {0};
    gpustat_error_clear(&tab->trouble);

    int outcome = gpustat_worker_collect(top->worker, &result, &tab->trouble);
    top->is_reading = false;
    top->read_at[top->tab_read] = gpustat_monotonic();

    /* What fails from the start is more likely a mistake than an outage. */
    if (outcome < 0 && !top->has_read) {
        gpustat_error_set(error, tab->trouble.status, "%s", gpustat_error_text(&tab->trouble));
        return -1;
    }
    if (outcome < 0)
        return 0;

    top->has_read = true;
    top->least_interval = result.least_interval;
    gpustat_buffer_release(&result.notes);
    top_unpack(&tab->table, result.out);

    if (top->tab_read == open_tab(top))
        top_sort_rows(&top->state);
    return 0;
}

static void take_signals(struct top *top)
{
    for (int number; (number = gpustat_next_signal(top->signals));) {
        if (number == SIGTSTP) {
            top_leave_terminal();
            kill(getpid(), SIGSTOP);
        }

        if (number == SIGTSTP || number == SIGWINCH || number == SIGCONT) {
            top_fit_terminal(&top->state.width, &top->state.height);
            continue;
        }
        top->state.quits = true;
        top->fatal_signal = number == SIGINT ? 0 : number;
    }
}

static void draw(struct top *top)
{
    double asked_at = top->worker->asked_at;
    top->state.is_kept_waiting =
        top->is_reading && gpustat_monotonic() - asked_at > PATIENCE_SECONDS;

    struct top_canvas canvas = top_lay_out(&top->state, time(NULL));
    top_draw(&canvas);
    gpustat_pool_release(&canvas.pool);
}

static void take_keys(struct top *top, short events)
{
    if (events & (POLLHUP | POLLERR | POLLNVAL))
        top->state.quits = true;

    for (struct top_key key; !top->state.quits && top_read_key(&key);) {
        top->last_key = gpustat_monotonic();
        top_press(&top->state, key);
    }
}

static int take_a_turn(struct top *top, struct gpustat_error *error)
{
    draw(top);
    if (!top->is_reading && next_read(top) <= gpustat_monotonic() && start_reading(top, error) < 0)
        return -1;

    struct pollfd fds[] = {
        {.fd = top->signals, .events = POLLIN},
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = top->is_reading ? top->worker->socket : -1, .events = POLLIN},
    };
    double deadline = top->worker->asked_at + top->worker->seconds;
    double wake = top->is_reading ? deadline : next_read(top);
    double seconds = fmax(0, fmin(wake - gpustat_monotonic(), TICK_SECONDS));
    poll(fds, GPUSTAT_COUNT(fds), (int)ceil(seconds * 1000));

    /* Keys come first, and are drawn before new data is taken in. */
    if (fds[0].revents)
        take_signals(top);
    if (fds[1].revents) {
        take_keys(top, fds[1].revents);
        draw(top);
    }

    bool has_outcome = fds[2].revents || gpustat_monotonic() >= deadline;
    return top->is_reading && has_outcome && !top->state.quits ? finish_reading(top, error) : 0;
}

static int check_terminal(const struct gpustat_settings *settings, struct gpustat_error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return gpustat_misuse(
            error, "top needs a terminal; for a file or a pipe, try 'slurm-gpustat status'");
    if (settings->from.is_set && strcmp(settings->from.text, "-") == 0)
        return gpustat_misuse(error, "top reads keys from standard input; give --from a file");
    return 0;
}

/* So that whoever sent it sees that it worked. */
static void die_by(int signal_number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_number);

    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    (void)raise(signal_number);
}

static void close_terminal(void *unused)
{
    (void)unused;
    top_close_terminal();
}

static int run(struct top *top, bool with_color, struct gpustat_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH, 0};

    top->signals = gpustat_catch_signals(signals, error);
    if (top->signals < 0 || top_open_terminal(with_color, error) < 0)
        return -1;
    GPUSTAT_ON_UNWIND(close_terminal, NULL);
    top_fit_terminal(&top->state.width, &top->state.height);

    int result = 0;
    while (result == 0 && !top->state.quits)
        result = take_a_turn(top, error);

    top_close_terminal();
    return result;
}

int top_run(struct gpustat_client *client, const struct gpustat_settings *settings,
            const char *const *words, bool with_color, struct gpustat_worker *worker,
            struct gpustat_error *error)
{
    if (check_terminal(settings, error) < 0)
        return -1;

    (void)setlocale(LC_CTYPE, "");
    struct top top = {.settings = settings, .worker = worker, .last_key = gpustat_monotonic()};
    top_start(&top.state);
    top.state.utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;

    top.source = (struct top_source){
        .client = client,
        .settings = words,
        .names_user = settings->user.is_set || settings->me.is_set,
        .escape = top.state.utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY,
    };
    *worker = (struct gpustat_worker){
        .task = top_fetch,
        .context = &top.source,
        .server = GPUSTAT_SERVER(settings->clusters.list.count),
    };

    int result = run(&top, with_color, error);
    gpustat_worker_stop(worker);
    top_release(&top.state);
    if (top.fatal_signal)
        die_by(top.fatal_signal);
    return result;
}
