/* -i. A worker process makes the frames, so that a silent controller cannot freeze the screen. */
#include "cli.h"

#include "sources/slurm/rate_limit.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ENTER_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_SCREEN "\033[0m\033[?25h\033[?1049l"

struct watch {
    struct cli *cli;
    struct gpustat_worker worker;
    struct gpustat_result frame; /* the last good one */
    int64_t frame_time;
    struct gpustat_error trouble; /* why the frame is old, if it is */
    bool on_screen, stop;
};

static int make_frame(void *context, int width, struct gpustat_result *result,
                      struct gpustat_error *error)
{
    struct cli *cli = context;
    cli->in_worker = true;
    cli->style.width = (size_t)width;
    if (cli_produce(cli, result, error) < 0)
        return -1;

    result->least_interval = gpustat_least_interval(cli->origin.slurm);
    if (result->least_interval > cli->interval && !cli->style.in_file)
        gpustat_putf(
            &result->notes,
            "slurm-gpustat: slowed to every %g s by the controller's rate limit (rl_enable)\n",
            result->least_interval);
    return 0;
}

static double interval_of(const struct watch *watch)
{
    return fmax(watch->cli->interval, watch->frame.least_interval);
}

static struct winsize screen_size(const struct watch *watch)
{
    struct winsize size = {0};
    if (watch->on_screen)
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size;
}

static size_t visible_length(struct gpustat_span line)
{
    size_t length = 0;
    bool in_color = false;
    for (size_t i = 0; i < line.length; i++) {
        in_color |= line.at[i] == '\033';
        length += !in_color && (line.at[i] & 0xc0) != 0x80;
        in_color &= line.at[i] != 'm';
    }
    return length;
}

/* Overwrites the screen line by line: clearing it first would flicker. */
static void put_screen(struct gpustat_buffer *out, struct gpustat_span text, struct winsize size)
{
    size_t rows = 0, left_out = 0, width = size.ws_col ? size.ws_col : SIZE_MAX / 2;
    gpustat_put(out, "\033[H");
    for (struct gpustat_span line; gpustat_span_next(&text, '\n', &line);) {
        size_t length = visible_length(line);
        rows += length ? (length + width - 1) / width : 1;
        if (size.ws_row && rows >= size.ws_row) {
            left_out++;
            continue;
        }
        gpustat_put_bytes(out, line.at, line.length);
        /* At the right margin, erasing would take the last character with it. */
        gpustat_put(out, length && length % width == 0 ? "\n" : "\033[K\n");
    }
    if (left_out)
        gpustat_putf(out, "(%zu more lines)", left_out);
    gpustat_put(out, "\033[J");
}

static int draw(const struct watch *watch, struct gpustat_error *error)
{
    struct gpustat_buffer text = {0}, screen = {0};
    gpustat_putf(&text, "Every %g s, %s ", interval_of(watch),
                 watch->trouble.status ? "NOT UPDATED since" : "as of");
    gpustat_put_time(&text, watch->frame_time, GPUSTAT_LOCAL_ZONED);
    gpustat_put(&text, ". Ctrl-C quits.\n");
    if (watch->trouble.status)
        gpustat_put_message(&text, gpustat_error_text(&watch->trouble));
    gpustat_putf(&text, "%s\n%s", gpustat_buffer_text(&watch->frame.notes),
                 gpustat_buffer_text(&watch->frame.out));
    put_screen(&screen, cli_span(&text), screen_size(watch));
    int result = cli_print(cli_span(&screen), error);
    gpustat_buffer_release(&text);
    gpustat_buffer_release(&screen);
    return result;
}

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
    bool spaced = cli->style.format == GPUSTAT_TABLE && !cli->style.in_file;
    return spaced ? cli_print(gpustat_span_of("\n"), error) : 0;
}

static bool signal_waiting(const struct watch *watch, double seconds)
{
    struct pollfd signals = {watch->worker.interrupt, POLLIN, 0};
    return poll(&signals, 1, seconds > 0 ? (int)(seconds * 1000) + 1 : 0) > 0;
}

static int refresh(struct watch *watch, struct gpustat_error *error)
{
    struct gpustat_result frame = {0};
    gpustat_error_clear(&watch->trouble);
    if (gpustat_worker_call(&watch->worker, screen_size(watch).ws_col, watch->cli->timeout, &frame,
                            &watch->trouble) == 0) {
        bool first = !watch->frame_time;
        gpustat_result_release(&watch->frame);
        watch->frame = frame;
        watch->frame_time = time(NULL);
        if (first)
            switch_screen(watch, ENTER_SCREEN);
    } else if (signal_waiting(watch, 0)) {
        gpustat_error_clear(&watch->trouble);
        return 0;
    } else if (!watch->frame_time) {
        /* What fails from the start is more likely a mistake than an outage. */
        gpustat_error_set(error, watch->trouble.status, "%s", gpustat_error_text(&watch->trouble));
        return -1;
    }
    return show(watch, error);
}

static void take_signals(struct watch *watch)
{
    for (int number; (number = cli_next_signal(watch->worker.interrupt));) {
        if (number == SIGTSTP) {
            switch_screen(watch, LEAVE_SCREEN);
            kill(getpid(), SIGSTOP);
            switch_screen(watch, ENTER_SCREEN);
        }
        watch->stop |= number != SIGTSTP && number != SIGWINCH;
    }
}

int cli_watch(struct cli *cli, struct gpustat_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, 0};
    struct watch watch = {
        .cli = cli,
        .worker = {make_frame, cli, GPUSTAT_SERVER(cli->query.clusters.count),
                   .interrupt = cli_catch_signals(signals, error)},
        .on_screen =
            cli->style.format == GPUSTAT_TABLE && !cli->style.in_file && isatty(STDOUT_FILENO),
    };
    int result = watch.worker.interrupt < 0 ? -1 : 0;
    while (result == 0 && !watch.stop) {
        double started = gpustat_monotonic();
        result = refresh(&watch, error);

        double next = started + interval_of(&watch);
        if (result == 0 && signal_waiting(&watch, next - gpustat_monotonic()))
            take_signals(&watch);
    }
    switch_screen(&watch, LEAVE_SCREEN);
    gpustat_worker_stop(&watch.worker);
    gpustat_result_release(&watch.frame);
    gpustat_error_clear(&watch.trouble);
    return result;
}
