/* -i. A worker process makes the frames, so that a silent controller cannot freeze the screen. */
#include "cli.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Start it zeroed. */
struct cli_keyboard {
    bool is_taken;
    struct termios before;
};

/* Does nothing unless stdin is a terminal that this program has in the foreground. */
static void cli_take_keyboard(struct cli_keyboard *keyboard)
{
    if (tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &keyboard->before) < 0)
        return;

    struct termios single = keyboard->before;
    single.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    single.c_cc[VMIN] = 1;
    keyboard->is_taken = tcsetattr(STDIN_FILENO, TCSANOW, &single) == 0;
}

static void release_keyboard(struct cli_keyboard *keyboard)
{
    if (!keyboard->is_taken)
        return;

    gpustat_block_terminal_stop(true);
    tcsetattr(STDIN_FILENO, TCSANOW, &keyboard->before);
    gpustat_block_terminal_stop(false);
    keyboard->is_taken = false;
}

/* Once stdin is readable: whether q was among the keys, or the terminal has gone. */
static bool read_quit(void)
{
    char keys[64];
    ssize_t got = read(STDIN_FILENO, keys, sizeof keys);

    return got <= 0 || memchr(keys, 'q', (size_t)got) || memchr(keys, 'Q', (size_t)got);
}

#define CURSOR_HOME "\033[H"
#define ERASE_REST_OF_LINE "\033[K"
#define ERASE_REST_OF_SCREEN "\033[J"

/* Without colour codes, and with a UTF-8 character as one. */
static size_t visible_length(struct gpustat_span line)
{
    size_t length = 0;
    bool in_color = false;

    for (size_t i = 0; i < line.length; i++) {
        bool continues_character = (line.at[i] & 0xc0) == 0x80;

        if (line.at[i] == '\033')
            in_color = true;
        else if (in_color)
            in_color = line.at[i] != 'm';
        else if (!continues_character)
            length++;
    }
    return length;
}

/* Appends what replaces the screen with as much of the text as fits. A size of 0 is no limit. It
 * overwrites the screen line by line: clearing it first would flicker. */
static void put_screen(struct gpustat_buffer *out, struct gpustat_span text, struct winsize size)
{
    size_t width = size.ws_col ? size.ws_col : SIZE_MAX / 2;
    size_t rows = 0;
    size_t left_out = 0;
    gpustat_put(out, CURSOR_HOME);

    for (struct gpustat_span line; gpustat_span_next(&text, '\n', &line);) {
        size_t length = visible_length(line);
        rows += length ? (length + width - 1) / width : 1;
        if (size.ws_row && rows >= size.ws_row) {
            left_out++;
            continue;
        }

        /* At the right margin, erasing would take the last character with it. */
        gpustat_put_bytes(out, line.at, line.length);
        if (length == 0 || length % width != 0)
            gpustat_put(out, ERASE_REST_OF_LINE);
        gpustat_put(out, "\n");
    }

    if (left_out)
        gpustat_putf(out, "(%zu more lines)", left_out);
    gpustat_put(out, ERASE_REST_OF_SCREEN);
}

struct watch {
    struct cli *cli;
    struct gpustat_worker worker;
    struct gpustat_result frame;  /* the last good one */
    int64_t frame_time;           /* 0 before the first */
    struct gpustat_error trouble; /* why the frame is old, if it is */
    struct cli_keyboard keyboard;
    bool on_screen, stop;
};

/* In the worker. */
static int make_frame(void *context, int width, struct gpustat_result *result,
                      struct gpustat_error *error)
{
    struct cli *cli = context;
    cli->style.width = (size_t)width;
    if (cli_produce(cli, result, error) < 0)
        return -1;

    if (result->least_interval > cli->settings->iterate.seconds && !cli->style.in_file)
        gpustat_putf(
            &result->notes,
            "slurm-gpustat: slowed to every %g s by the controller's rate limit (rl_enable)\n",
            result->least_interval);
    return 0;
}

static double interval_of(const struct watch *watch)
{
    return fmax(watch->cli->settings->iterate.seconds, watch->frame.least_interval);
}

static struct winsize screen_size(const struct watch *watch)
{
    struct winsize size = {0};
    if (watch->on_screen)
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size;
}

static void put_heading(struct gpustat_buffer *out, const struct watch *watch)
{
    bool is_old = watch->trouble.status != GPUSTAT_OK;

    gpustat_putf(out, "Every %g s, %s ", interval_of(watch),
                 is_old ? "NOT UPDATED since" : "as of");
    gpustat_put_time(out, watch->frame_time, GPUSTAT_LOCAL_ZONED);
    gpustat_put(out, watch->keyboard.is_taken ? ". q quits.\n" : ". Ctrl-C quits.\n");

    if (is_old)
        gpustat_put_message(out, gpustat_error_text(&watch->trouble));
}

static int draw(const struct watch *watch, struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};
    put_heading(&text, watch);
    gpustat_putf(&text, "%s\n%s", gpustat_buffer_text(&watch->frame.notes),
                 gpustat_buffer_text(&watch->frame.out));

    struct gpustat_buffer screen = {0};
    put_screen(&screen, gpustat_buffer_span(&text), screen_size(watch));
    int result = cli_print(gpustat_buffer_span(&screen), error);

    gpustat_buffer_release(&text);
    gpustat_buffer_release(&screen);
    return result;
}

/* The screen is entered only with the first frame, so that an early error stays in view. */
static void switch_screen(const struct watch *watch, const char *sequence)
{
    struct gpustat_error ignored = {0};

    if (watch->on_screen && watch->frame_time)
        cli_print(gpustat_span_of(sequence), &ignored);
    gpustat_error_clear(&ignored);
}

static int show(const struct watch *watch, struct gpustat_error *error)
{
    const struct cli *cli = watch->cli;
    if (watch->on_screen)
        return draw(watch, error);

    if (watch->trouble.status) {
        cli_say(gpustat_error_text(&watch->trouble));
        return 0;
    }

    if (cli_deliver(cli, &watch->frame, error) < 0)
        return -1;
    if (cli->style.format == GPUSTAT_TABLE && !cli->style.in_file)
        return cli_print(gpustat_span_of("\n"), error);
    return 0;
}

/* Until the deadline, a signal, q, or the worker's answer if `socket` is not -1. Returns whether a
 * signal is waiting. */
static bool wait_until(struct watch *watch, double deadline, int socket)
{
    struct pollfd fds[] = {
        {.fd = watch->worker.interrupt, .events = POLLIN},
        {.fd = watch->keyboard.is_taken ? STDIN_FILENO : -1, .events = POLLIN},
        {.fd = socket, .events = POLLIN},
    };

    for (;;) {
        double seconds = deadline - gpustat_monotonic();
        int ready = poll(fds, GPUSTAT_COUNT(fds), seconds > 0 ? (int)(seconds * 1000) + 1 : 0);
        if (ready > 0 && fds[1].revents && read_quit())
            watch->stop = true;
        if (ready <= 0 || watch->stop || fds[0].revents || fds[2].revents)
            return ready > 0 && fds[0].revents;
    }
}

/* The worker moves its deadline on for as long as probes run. */
static void wait_for_frame(struct watch *watch)
{
    const struct gpustat_worker *worker = &watch->worker;

    while (!wait_until(watch, worker->heartbeat->deadline, worker->socket) && !watch->stop &&
           !gpustat_worker_is_done(worker, 0))
        continue;
}

static void keep_frame(struct watch *watch, struct gpustat_result frame)
{
    bool is_first = watch->frame_time == 0;

    gpustat_result_release(&watch->frame);
    watch->frame = frame;
    watch->frame_time = time(NULL);

    if (is_first)
        switch_screen(watch, CLI_ENTER_SCREEN);
}

static int refresh(struct watch *watch, struct gpustat_error *error)
{
    double timeout = watch->cli->settings->timeout.seconds;
    struct gpustat_result frame = {0};
    gpustat_error_clear(&watch->trouble);

    struct gpustat_worker *worker = &watch->worker;
    if (gpustat_worker_ask(worker, screen_size(watch).ws_col, timeout, error) < 0)
        return -1;
    wait_for_frame(watch);
    if (watch->stop)
        return 0;

    if (gpustat_worker_collect(worker, &frame, &watch->trouble) == 0) {
        keep_frame(watch, frame);
    } else if (worker->interrupted) {
        gpustat_error_clear(&watch->trouble);
        return 0;
    } else if (watch->frame_time == 0) {
        /* What fails from the start is more likely a mistake than an outage. */
        gpustat_error_set(error, watch->trouble.status, "%s", gpustat_error_text(&watch->trouble));
        return -1;
    }
    return show(watch, error);
}

static void take_keyboard(struct watch *watch)
{
    if (watch->on_screen)
        cli_take_keyboard(&watch->keyboard);
}

/* A resize only cuts the wait short. */
static void take_signals(struct watch *watch)
{
    for (int number; (number = gpustat_next_signal(watch->worker.interrupt));) {
        if (number == SIGTSTP) {
            switch_screen(watch, CLI_LEAVE_SCREEN);
            release_keyboard(&watch->keyboard);
            kill(getpid(), SIGSTOP);
            take_keyboard(watch);
            switch_screen(watch, CLI_ENTER_SCREEN);
        } else if (number != SIGWINCH) {
            watch->stop = true;
        }
    }
}

static void end_watch(void *context)
{
    struct watch *watch = context;

    switch_screen(watch, CLI_LEAVE_SCREEN);
    release_keyboard(&watch->keyboard);
    gpustat_worker_stop(&watch->worker);
    gpustat_result_release(&watch->frame);
    gpustat_error_clear(&watch->trouble);
}

int cli_watch(struct cli *cli, struct gpustat_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, 0};

    struct watch watch = {
        .cli = cli,
        .on_screen =
            cli->style.format == GPUSTAT_TABLE && !cli->style.in_file && isatty(STDOUT_FILENO),
    };
    watch.worker = (struct gpustat_worker){
        .task = make_frame,
        .context = cli,
        .server = GPUSTAT_SERVER(cli->settings->clusters.list.count),
        .interrupt = gpustat_catch_signals(signals, error),
        .has_children = cli->question->plan.needs & GPUSTAT_NEEDS_PROBES,
    };
    if (watch.worker.interrupt < 0)
        return -1;
    cli_report_to(&watch.worker);

    take_keyboard(&watch);
    GPUSTAT_ON_UNWIND(end_watch, &watch);

    int result = 0;
    while (result == 0 && !watch.stop) {
        double started = gpustat_monotonic();
        result = refresh(&watch, error);

        double next = started + interval_of(&watch);
        if (result == 0 && !watch.stop && wait_until(&watch, next, -1))
            take_signals(&watch);
    }

    end_watch(&watch);
    return result;
}
