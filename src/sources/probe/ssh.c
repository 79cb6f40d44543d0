/* A sliding window of ssh processes under one poll loop. */
#include "ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 24
/* How often to look for an ssh that has exited while something else holds its pipes open. */
#define EXIT_CHECK_SECONDS 0.25

struct connection {
    struct gpustat_host *host; /* NULL while the slot is free */
    pid_t pid;
    double deadline;
    struct pollfd *fds; /* stdout and stderr */
    struct gpustat_buffer text[2];
};

struct queue {
    size_t count;
    struct gpustat_host **at;
};

struct window {
    struct gpustat_pool *pool;
    const struct gpustat_ssh *ssh;
    struct gpustat_list words, environment;
    size_t size, running, done, all;
    struct connection *connections;
    struct pollfd *fds; /* two for each connection, then the interrupt */
    struct queue turned_away;
    struct gpustat_host_counter counter;
};

static bool split_command(struct gpustat_pool *pool, const char *at, struct gpustat_list *words)
{
    char quote = 0;
    while (*(at += strspn(at, " \t"))) {
        struct gpustat_buffer word = {0};
        for (; *at && (quote || (*at != ' ' && *at != '\t')); at++) {
            if (quote ? *at == quote : *at == '\'' || *at == '"') {
                quote = (char)(quote ? 0 : *at);
                continue;
            }
            at += *at == '\\' && quote != '\'' && at[1];
            gpustat_put_bytes(&word, at, 1);
        }
        gpustat_list_add(pool, words, gpustat_buffer_keep(&word, pool));
    }
    return !quote && words->count;
}

/* The last three words are the host, the command and the terminator. */
static void finish_command(struct window *w)
{
    const char *more[] = {"-T",
                          "-x",
                          "-o",
                          "BatchMode=yes",
                          "--",
                          "",
                          gpustat_probe_command(w->pool, w->ssh->timeout),
                          NULL};
    for (size_t i = 0; i < GPUSTAT_COUNT(more); i++)
        gpustat_list_add(w->pool, &w->words, more[i]);
    /* The first value of a variable is the one that counts. */
    gpustat_list_add(w->pool, &w->environment, "SSH_ASKPASS_REQUIRE=never");
    for (char **variable = environ; *variable; variable++)
        gpustat_list_add(w->pool, &w->environment, *variable);
    gpustat_list_add(w->pool, &w->environment, NULL);
}

/* In a session of its own, ssh has no terminal to prompt on, and dies with all that it started. */
static int spawn(struct window *w, pid_t *pid, int out, int err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int problem = posix_spawnp(pid, w->words.items[0], &actions, &attributes,
                               (char *const *)w->words.items, (char *const *)w->environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static void close_stream(struct pollfd *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}

static void enqueue(struct gpustat_pool *pool, struct queue *queue, struct gpustat_host *host)
{
    struct gpustat_host **slot = GPUSTAT_APPEND(pool, queue->at, queue->count);
    if (slot)
        *slot = host;
}

static const char *destination_of(struct gpustat_pool *pool, const struct gpustat_host *host)
{
    const char *scheme = host->port ? "ssh://" : "";
    if (host->user)
        return gpustat_print(pool, "%s%s@%s", scheme, host->user, host->name);
    return gpustat_print(pool, "%s%s", scheme, host->name);
}

/* Returns 0 or an errno value. */
static int connect_to(struct window *w, struct connection *c, struct gpustat_host *host)
{
    int out[2] = {-1, -1}, err[2] = {-1, -1};
    w->words.items[w->words.count - 3] = destination_of(w->pool, host);
    int problem = pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0
                      ? errno
                      : spawn(w, &c->pid, out[1], err[1]);
    close(out[1]);
    close(err[1]);
    c->fds[0] = (struct pollfd){out[0], POLLIN, 0};
    c->fds[1] = (struct pollfd){err[0], POLLIN, 0};
    if (problem) {
        close_stream(&c->fds[0]);
        close_stream(&c->fds[1]);
        return problem;
    }
    c->host = host;
    c->deadline = gpustat_monotonic() + w->ssh->timeout;
    w->running++;
    return 0;
}

/* Beyond MaxStartups, by default 10, an sshd drops connections that have not logged in yet. A jump
 * host gets those of all hosts at once. */
static bool was_turned_away(const char *err)
{
    static const char *const signs[] = {"_exchange_identification", "Connection closed by",
                                        "Connection reset by"};
    static const char *const real_causes[] = {"open failed",         "denied",
                                              "Connection refused",  "resolve",
                                              "verification failed", "timed out"};
    for (size_t i = 0; i < GPUSTAT_COUNT(real_causes); i++)
        if (strstr(err, real_causes[i]))
            return false;

    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++)
        if (strstr(err, signs[i]))
            return true;
    return false;
}

static void finish(struct window *w, struct connection *c, const char *failure)
{
    kill(-c->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(c->pid, NULL, 0));
    struct gpustat_span text[2];
    for (size_t i = 0; i < 2; i++)
        text[i] = (struct gpustat_span){gpustat_buffer_text(&c->text[i]), c->text[i].length};
    c->host->failure = NULL;
    gpustat_read_probe(w->pool, text[0], text[1], failure, c->host);
    if (!failure && !c->host->logged_in && was_turned_away(text[1].at))
        enqueue(w->pool, &w->turned_away, c->host);
    else
        w->done++;

    for (size_t i = 0; i < 2; i++) {
        close_stream(&c->fds[i]);
        gpustat_buffer_release(&c->text[i]);
    }
    c->host = NULL;
    w->running--;
}

static bool has_exited(const struct connection *c)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)c->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

static void attend(struct window *w, struct connection *c, double now)
{
    for (size_t i = 0; i < 2; i++) {
        char bytes[16384];
        ssize_t got = c->fds[i].revents ? read(c->fds[i].fd, bytes, sizeof bytes) : 0;
        if (got > 0)
            gpustat_put_bytes(&c->text[i], bytes, (size_t)got);
        else if (c->fds[i].revents)
            close_stream(&c->fds[i]);
    }
    if (c->text[0].length + c->text[1].length > GPUSTAT_MAX_HOST_OUTPUT)
        finish(w, c, "endless output: stopped after 1 MiB");
    /* A ControlPersist master keeps stderr open after its ssh has gone. */
    else if (c->fds[0].fd < 0 &&
             (c->fds[1].fd < 0 || (has_exited(c) && poll(&c->fds[1], 1, 0) == 0)))
        finish(w, c, NULL);
    else if (now >= c->deadline)
        finish(w, c, gpustat_print(w->pool, "timed out after %g s", w->ssh->timeout));
}

/* Returns false when interrupted. */
static bool wait_for_output(struct window *w)
{
    double now = gpustat_monotonic(), wake = now + EXIT_CHECK_SECONDS;
    for (size_t i = 0; i < w->size; i++)
        if (w->connections[i].host && w->connections[i].deadline < wake)
            wake = w->connections[i].deadline;
    if (poll(w->fds, 2 * w->size + 1, wake > now ? (int)((wake - now) * 1000) + 1 : 0) < 0)
        return errno == EINTR;
    now = gpustat_monotonic();
    for (size_t i = 0; i < w->size; i++)
        if (w->connections[i].host)
            attend(w, &w->connections[i], now);
    return !w->fds[2 * w->size].revents;
}

static int run_round(struct window *w, struct queue queue, size_t at_once,
                     struct gpustat_error *error)
{
    for (size_t next = 0; next < queue.count || w->running;) {
        for (size_t i = 0; i < w->size && next < queue.count && w->running < at_once; i++) {
            if (w->connections[i].host)
                continue;
            int problem = connect_to(w, &w->connections[i], queue.at[next]);

            /* Out of processes or files, it goes on with the connections that it has. */
            if (problem && w->running && (problem == EAGAIN || problem == EMFILE))
                break;
            if (problem)
                return gpustat_fail(error, "cannot run %s: %s; install ssh, or name one with --ssh",
                                    w->words.items[0], strerror(problem));
            next++;
        }

        if (!wait_for_output(w))
            return gpustat_fail(error, "interrupted");
        if (w->ssh->progress)
            w->ssh->progress(w->done, w->all);
        if (w->counter.count)
            w->counter.count(w->counter.context, w->done, w->all);
    }
    return 0;
}

/* Hosts that were turned away are tried again, fewer at a time, for as long as that helps. */
static int run(struct window *w, struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    const size_t widths[] = {w->size, 8, 3, 1, 1};
    struct queue queue = {0};
    for (size_t i = 0; i < hosts->count; i++)
        if (!hosts->at[i].failure)
            enqueue(w->pool, &queue, &hosts->at[i]);
    w->all = hosts->count;
    w->done = hosts->count - queue.count;

    for (size_t round = 0; round < GPUSTAT_COUNT(widths) && queue.count; round++) {
        w->turned_away = (struct queue){0};
        if (run_round(w, queue, widths[round], error) < 0)
            return -1;
        if (round > 0 && w->turned_away.count == queue.count)
            break;
        queue = w->turned_away;
    }
    return 0;
}

int gpustat_probe_and_count(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                            struct gpustat_host_counter counter, struct gpustat_hosts *hosts,
                            struct gpustat_error *error)
{
    struct window w = {.pool = pool, .ssh = ssh, .size = ssh->fanout, .counter = counter};
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < 2 * w.size + SPARE_DESCRIPTORS)
        w.size = (size_t)gpustat_max(1, ((int64_t)files.rlim_cur - SPARE_DESCRIPTORS) / 2);
    if (!split_command(pool, ssh->command, &w.words))
        return gpustat_misuse(error, "bad --ssh '%s'; give a command, with its quotes closed",
                              ssh->command);
    finish_command(&w);
    w.connections = gpustat_alloc(pool, w.size, sizeof *w.connections);
    w.fds = gpustat_alloc(pool, 2 * w.size + 1, sizeof *w.fds);
    if (pool->failed)
        return gpustat_no_memory(error);
    for (size_t i = 0; i < w.size; i++) {
        w.connections[i].fds = &w.fds[2 * i];
        w.fds[2 * i].fd = w.fds[2 * i + 1].fd = -1;
    }
    w.fds[2 * w.size] = (struct pollfd){ssh->interrupt, POLLIN, 0};

    int result = run(&w, hosts, error);
    for (size_t i = 0; i < w.size; i++)
        if (w.connections[i].host)
            finish(&w, &w.connections[i], "interrupted");
    return result;
}

int gpustat_probe_hosts(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                        struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    return gpustat_probe_and_count(pool, ssh, (struct gpustat_host_counter){0}, hosts, error);
}
