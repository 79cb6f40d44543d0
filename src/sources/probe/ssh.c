/* A sliding window of ssh processes under one poll loop. */
#include "ssh.h"

#include "connection.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

/* What the window leaves to the rest of the program, of the limit on open files. */
#define SPARE_DESCRIPTORS 24

/* How often to look for an ssh that has exited while something else holds its pipes open. */
#define EXIT_CHECK_SECONDS 0.25

struct slot {
    struct gpustat_connection connection;
    double deadline;
};

struct queue {
    size_t count;
    struct gpustat_host **at;
    size_t started;
};

struct window {
    struct gpustat_pool *pool;
    const struct gpustat_ssh *ssh;
    struct gpustat_ssh_command command;

    struct slot *slots;
    size_t size;
    size_t running;

    struct pollfd *polled; /* the streams of each slot, then the interrupt */
    size_t polled_count;

    struct queue turned_away; /* in this round */

    struct gpustat_host_counter counter;
    size_t hosts_done;
    size_t host_count;
};

static bool is_free(const struct slot *slot)
{
    return slot->connection.host == NULL;
}

static struct pollfd *interrupt_of(const struct window *window)
{
    return &window->polled[window->polled_count - 1];
}

static void enqueue(struct gpustat_pool *pool, struct queue *queue, struct gpustat_host *host)
{
    struct gpustat_host **last = GPUSTAT_APPEND(pool, queue->at, queue->count);
    if (last)
        *last = host;
}

static bool has_waiting_hosts(const struct queue *queue)
{
    return queue->started < queue->count;
}

/* Returns 0 or an errno value. */
static int start_next_host(struct window *window, struct slot *slot, struct queue *queue)
{
    struct gpustat_host *host = queue->at[queue->started];

    int problem = gpustat_connection_open(window->pool, &slot->connection, &window->command, host);
    if (problem)
        return problem;

    slot->deadline = gpustat_monotonic() + window->ssh->timeout;
    queue->started++;
    window->running++;

    return 0;
}

static int fill_slots(struct window *window, struct queue *queue, size_t at_once,
                      struct gpustat_error *error)
{
    for (size_t i = 0; i < window->size; i++) {
        if (!has_waiting_hosts(queue) || window->running >= at_once)
            break;
        if (!is_free(&window->slots[i]))
            continue;

        int problem = start_next_host(window, &window->slots[i], queue);

        /* Out of processes or files, it goes on with the connections that it has. */
        bool is_shortage = problem == EAGAIN || problem == EMFILE;
        if (is_shortage && window->running)
            break;

        if (problem)
            return gpustat_fail(error, "cannot run %s: %s; install ssh, or name one with --ssh",
                                window->command.words.items[0], strerror(problem));
    }

    return 0;
}

/* `failure` is why the connection is cut off, or NULL if it has ended by itself. */
static void finish(struct window *window, struct slot *slot, const char *failure)
{
    struct gpustat_host *host = slot->connection.host;
    bool turned_away = gpustat_connection_close(window->pool, &slot->connection, failure);

    window->running--;
    if (turned_away)
        enqueue(window->pool, &window->turned_away, host);
    else
        window->hosts_done++;
}

static void attend(struct window *window, struct slot *slot, double now)
{
    double timeout = window->ssh->timeout;
    bool within_limit = gpustat_connection_receive(&slot->connection);

    if (!within_limit)
        finish(window, slot, "endless output: stopped after 1 MiB");
    else if (gpustat_connection_has_ended(&slot->connection))
        finish(window, slot, NULL);
    else if (now >= slot->deadline)
        finish(window, slot, gpustat_print(window->pool, "timed out after %g s", timeout));
}

/* Until the nearest deadline, or the next look for an ssh that has exited. */
static int milliseconds_to_wait(const struct window *window)
{
    double now = gpustat_monotonic();
    double wake = now + EXIT_CHECK_SECONDS;

    for (size_t i = 0; i < window->size; i++) {
        const struct slot *slot = &window->slots[i];
        if (!is_free(slot) && slot->deadline < wake)
            wake = slot->deadline;
    }

    if (wake <= now)
        return 0;

    /* Rounded up, so as not to wake just before the deadline. */
    return (int)((wake - now) * 1000) + 1;
}

/* Returns false when interrupted. */
static bool wait_for_output(struct window *window)
{
    if (poll(window->polled, window->polled_count, milliseconds_to_wait(window)) < 0)
        return errno == EINTR;

    double now = gpustat_monotonic();
    for (size_t i = 0; i < window->size; i++)
        if (!is_free(&window->slots[i]))
            attend(window, &window->slots[i], now);

    return interrupt_of(window)->revents == 0;
}

static void report_progress(const struct window *window)
{
    const struct gpustat_host_counter *counter = &window->counter;

    if (window->ssh->progress)
        window->ssh->progress(window->hosts_done, window->host_count);
    if (counter->count)
        counter->count(counter->context, window->hosts_done, window->host_count);
}

/* Tries each host of the queue once. */
static int run_round(struct window *window, struct queue *queue, size_t at_once,
                     struct gpustat_error *error)
{
    window->turned_away = (struct queue){0};

    while (has_waiting_hosts(queue) || window->running) {
        if (fill_slots(window, queue, at_once, error) < 0)
            return -1;
        if (!wait_for_output(window))
            return gpustat_fail(error, "interrupted");

        report_progress(window);
    }

    return 0;
}

/* Hosts that were turned away are tried again, fewer at a time, for as long as that helps. */
static int retry_turned_away(struct window *window, struct gpustat_error *error)
{
    static const size_t at_once[] = {8, 3, 1, 1};

    for (size_t round = 0; round < GPUSTAT_COUNT(at_once); round++) {
        struct queue queue = window->turned_away;
        if (run_round(window, &queue, at_once[round], error) < 0)
            return -1;

        bool has_helped = window->turned_away.count < queue.count;
        if (!has_helped)
            break;
    }

    return 0;
}

static int probe_all(struct window *window, struct gpustat_hosts *hosts,
                     struct gpustat_error *error)
{
    struct queue queue = {0};
    for (size_t i = 0; i < hosts->count; i++)
        if (!hosts->at[i].failure)
            enqueue(window->pool, &queue, &hosts->at[i]);

    window->host_count = hosts->count;
    window->hosts_done = hosts->count - queue.count;

    if (run_round(window, &queue, window->size, error) < 0)
        return -1;

    return retry_turned_away(window, error);
}

/* The fanout, or as many connections as the limit on open files allows. */
static size_t window_size(size_t fanout)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0)
        return fanout;
    if (files.rlim_cur >= fanout * GPUSTAT_SSH_STREAMS + SPARE_DESCRIPTORS)
        return fanout;

    int64_t usable = (int64_t)files.rlim_cur - SPARE_DESCRIPTORS;
    return (size_t)gpustat_max(1, usable / GPUSTAT_SSH_STREAMS);
}

static int make_slots(struct window *window, struct gpustat_error *error)
{
    window->size = window_size(window->ssh->fanout);
    window->polled_count = window->size * GPUSTAT_SSH_STREAMS + 1;

    window->slots = gpustat_alloc(window->pool, window->size, sizeof *window->slots);
    window->polled = gpustat_alloc(window->pool, window->polled_count, sizeof *window->polled);
    if (window->pool->failed)
        return gpustat_no_memory(error);

    for (size_t i = 0; i < window->size; i++) {
        struct pollfd *streams = &window->polled[i * GPUSTAT_SSH_STREAMS];
        gpustat_connection_init(&window->slots[i].connection, streams);
    }
    *interrupt_of(window) = (struct pollfd){.fd = window->ssh->interrupt, .events = POLLIN};

    return 0;
}

int gpustat_probe_and_count(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                            struct gpustat_host_counter counter, struct gpustat_hosts *hosts,
                            struct gpustat_error *error)
{
    struct window window = {.pool = pool, .ssh = ssh, .counter = counter};

    if (gpustat_ssh_command_build(pool, ssh, &window.command, error) < 0)
        return -1;
    if (make_slots(&window, error) < 0)
        return -1;

    int result = probe_all(&window, hosts, error);

    /* No child may outlive a run that has failed. */
    for (size_t i = 0; i < window.size; i++)
        if (!is_free(&window.slots[i]))
            finish(&window, &window.slots[i], "interrupted");

    return result;
}

int gpustat_probe_hosts(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                        struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    struct gpustat_host_counter no_counter = {0};

    return gpustat_probe_and_count(pool, ssh, no_counter, hosts, error);
}
