/* A sliding window of ssh or srun processes under one poll loop. */
#include "connection.h"
#include "transport.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

/* What the window leaves to the rest of the program, of the limit on open files. */
#define SPARE_DESCRIPTORS 24

/* How often to look for an ssh that has exited while something else holds its pipes open. */
#define EXIT_CHECK_SECONDS 0.25

/* How long a transport gets to end its script, before it is killed. */
#define STOP_SECONDS 2

struct slot {
    struct gpustat_connection connection;
    double deadline;
    double last_deadline; /* however much it prints */
    const char *failure;  /* why it has been told to stop, or NULL */
};

struct queue {
    size_t count;
    struct gpustat_host **at;
    size_t started;
    bool is_retry;
};

struct window {
    struct gpustat_pool *pool;
    const struct gpustat_transport *transport;
    const struct gpustat_probing *probing;

    struct slot *slots;
    size_t size;
    size_t running;

    struct pollfd *polled; /* the streams of each slot, then the interrupt */
    size_t polled_count;

    struct queue turned_away; /* in this round */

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
    *GPUSTAT_APPEND(pool, queue->at, queue->count) = host;
}

static bool has_waiting_hosts(const struct queue *queue)
{
    return queue->started < queue->count;
}

static double time_for_a_sample(const struct window *window)
{
    return window->probing->timeout + window->transport->launch_seconds;
}

/* Returns 0 or an errno value. */
static int start_next_host(struct window *window, struct slot *slot, struct queue *queue)
{
    struct gpustat_host *host = queue->at[queue->started];

    int problem = gpustat_connection_open(&slot->connection, host, queue->is_retry);
    if (problem)
        return problem;

    double further =
        (window->probing->samples - 1) * (window->probing->timeout + GPUSTAT_SAMPLE_SECONDS);
    slot->deadline = gpustat_monotonic() + time_for_a_sample(window);
    slot->last_deadline = slot->deadline + further;
    slot->failure = NULL;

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
            return gpustat_fail(error, "cannot run %s: %s; %s", window->transport->words.items[0],
                                strerror(problem), window->transport->advice);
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

/* srun drops a signal that comes before its task has started. */
static void ask_to_stop(const struct window *window, const struct slot *slot)
{
    if (slot->connection.text[GPUSTAT_OUT].length)
        kill(slot->connection.pid, window->transport->stop_signal);
}

static void cut_off(struct window *window, struct slot *slot, const char *failure)
{
    if (!window->transport->stop_signal) {
        finish(window, slot, failure);
        return;
    }

    ask_to_stop(window, slot);
    slot->failure = failure;
    slot->deadline = slot->last_deadline = gpustat_monotonic() + STOP_SECONDS;
}

static void attend(struct window *window, struct slot *slot, double now)
{
    /* A host that answers gets the time for its next sample. */
    bool has_answered = slot->connection.streams[GPUSTAT_OUT].revents != 0;
    if (has_answered)
        slot->deadline =
            fmin(slot->last_deadline, now + time_for_a_sample(window) + GPUSTAT_SAMPLE_SECONDS);

    bool within_limit = gpustat_connection_receive(&slot->connection);
    bool has_ended = gpustat_connection_has_ended(&slot->connection);
    bool is_late = now >= slot->deadline;

    if (has_ended || (slot->failure && (is_late || !within_limit)))
        finish(window, slot, slot->failure);
    else if (slot->failure && has_answered)
        ask_to_stop(window, slot);
    else if (!within_limit)
        cut_off(window, slot, "endless output: stopped after 1 MiB");
    else if (is_late)
        cut_off(window, slot,
                gpustat_print(window->pool, "timed out after %g s", window->probing->timeout));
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

/* Tries each host of the queue once. */
static int run_round(struct window *window, struct queue *queue, size_t at_once,
                     struct gpustat_error *error)
{
    window->turned_away = (struct queue){.is_retry = true};

    while (has_waiting_hosts(queue) || window->running) {
        if (fill_slots(window, queue, at_once, error) < 0)
            return -1;
        if (!wait_for_output(window))
            return gpustat_fail(error, "interrupted");

        window->probing->progress(window->probing->context, window->hosts_done, window->host_count);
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
    if (files.rlim_cur >= fanout * GPUSTAT_STREAMS + SPARE_DESCRIPTORS)
        return fanout;

    int64_t usable = (int64_t)files.rlim_cur - SPARE_DESCRIPTORS;
    return (size_t)gpustat_max(1, usable / GPUSTAT_STREAMS);
}

static void make_slots(struct window *window)
{
    window->size = window_size(window->probing->fanout);
    window->polled_count = window->size * GPUSTAT_STREAMS + 1;

    window->slots = gpustat_alloc(window->pool, window->size, sizeof *window->slots);
    window->polled = gpustat_alloc(window->pool, window->polled_count, sizeof *window->polled);

    for (size_t i = 0; i < window->size; i++) {
        struct pollfd *streams = &window->polled[i * GPUSTAT_STREAMS];
        gpustat_connection_init(&window->slots[i].connection, window->transport, streams);
    }
    *interrupt_of(window) = (struct pollfd){.fd = window->probing->interrupt, .events = POLLIN};
}

/* No child may outlive a run that has failed. */
static void stop_all(struct window *window)
{
    static const char failure[] = "interrupted";
    interrupt_of(window)->fd = -1;

    for (size_t i = 0; i < window->size; i++)
        if (!is_free(&window->slots[i]))
            cut_off(window, &window->slots[i], failure);

    while (window->running && wait_for_output(window))
        continue;

    for (size_t i = 0; i < window->size; i++)
        if (!is_free(&window->slots[i]))
            finish(window, &window->slots[i], failure);
}

static void kill_all(void *context)
{
    struct window *window = context;

    for (size_t i = 0; i < window->size; i++)
        if (!is_free(&window->slots[i]))
            gpustat_connection_kill(&window->slots[i].connection);
}

int gpustat_run_probes(struct gpustat_pool *pool, const struct gpustat_transport *transport,
                       const struct gpustat_probing *probing, struct gpustat_hosts *hosts,
                       struct gpustat_error *error)
{
    struct window window = {.pool = pool, .transport = transport, .probing = probing};
    make_slots(&window);

    GPUSTAT_ON_UNWIND(kill_all, &window);

    int result = probe_all(&window, hosts, error);
    stop_all(&window);
    return result;
}
