/* The life of one ssh or srun process: its pipes, its output and its end. */
#include "connection.h"

#include "util/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES 16384

void gpustat_connection_init(struct gpustat_connection *connection,
                             const struct gpustat_transport *transport, struct pollfd *streams)
{
    *connection = (struct gpustat_connection){.transport = transport, .streams = streams};

    /* poll passes over a negative descriptor. */
    for (size_t i = 0; i < GPUSTAT_STREAMS; i++)
        streams[i] = (struct pollfd){.fd = -1};
}

/* Makes a pipe, and returns the end to write to, or -1 with errno set. */
static int open_stream(struct pollfd *stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;

    *stream = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return ends[1];
}

static bool is_open(const struct pollfd *stream)
{
    return stream->fd >= 0;
}

static void close_stream(struct pollfd *stream)
{
    if (is_open(stream))
        close(stream->fd);

    stream->fd = -1;
}

static void close_streams(struct gpustat_connection *connection)
{
    for (size_t i = 0; i < GPUSTAT_STREAMS; i++)
        close_stream(&connection->streams[i]);
}

/* Returns 0 or an errno value. A failure may leave streams open. */
static int start(struct gpustat_connection *connection, const struct gpustat_list *command)
{
    int out = open_stream(&connection->streams[GPUSTAT_OUT]);
    if (out < 0)
        return errno;

    int err = open_stream(&connection->streams[GPUSTAT_ERR]);
    if (err < 0) {
        int problem = errno;
        close(out);
        return problem;
    }

    int problem = gpustat_spawn(&connection->pid, command->items,
                                connection->transport->environment.items, (int[]){-1, out, err});

    close(out);
    close(err);
    return problem;
}

int gpustat_connection_open(struct gpustat_connection *connection, struct gpustat_host *host,
                            bool is_retry)
{
    const struct gpustat_transport *transport = connection->transport;
    struct gpustat_pool scratch = {0};
    struct gpustat_list command = {0};

    for (size_t i = 0; i < transport->words.count; i++)
        gpustat_list_add(&scratch, &command, transport->words.items[i]);
    transport->address(&scratch, transport, host, is_retry, &command);
    gpustat_list_add(&scratch, &command, NULL);

    int problem = start(connection, &command);
    gpustat_pool_release(&scratch);
    if (problem) {
        close_streams(connection);
        return problem;
    }

    connection->host = host;
    connection->is_retry = is_retry;
    return 0;
}

static void read_stream(struct pollfd *stream, struct gpustat_buffer *text)
{
    char bytes[READ_BYTES];
    ssize_t length = read(stream->fd, bytes, sizeof bytes);

    if (length > 0)
        gpustat_put_bytes(text, bytes, (size_t)length);
    else
        close_stream(stream);
}

bool gpustat_connection_receive(struct gpustat_connection *connection)
{
    size_t received = 0;

    for (size_t i = 0; i < GPUSTAT_STREAMS; i++) {
        if (connection->streams[i].revents)
            read_stream(&connection->streams[i], &connection->text[i]);

        received += connection->text[i].length;
    }

    return received <= GPUSTAT_MAX_HOST_OUTPUT;
}

/* The process is not reaped, so that its number cannot go to another before its group is killed. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0)
        return false;

    return info.si_pid != 0;
}

static bool is_drained(struct pollfd *stream)
{
    return poll(stream, 1, 0) == 0;
}

bool gpustat_connection_has_ended(struct gpustat_connection *connection)
{
    struct pollfd *out = &connection->streams[GPUSTAT_OUT];
    struct pollfd *err = &connection->streams[GPUSTAT_ERR];

    if (is_open(out))
        return false;
    if (!is_open(err))
        return true;

    /* A ControlPersist master keeps stderr open after its ssh has gone. */
    return has_exited(connection->pid) && is_drained(err);
}

/* Terminated. */
static struct gpustat_span text_of(const struct gpustat_buffer *buffer)
{
    return (struct gpustat_span){.at = gpustat_buffer_text(buffer), .length = buffer->length};
}

void gpustat_connection_kill(struct gpustat_connection *connection)
{
    kill(-connection->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(connection->pid, NULL, 0));
    close_streams(connection);
    connection->host = NULL;
}

bool gpustat_connection_close(struct gpustat_pool *pool, struct gpustat_connection *connection,
                              const char *failure)
{
    struct gpustat_host *host = connection->host;
    gpustat_connection_kill(connection);

    struct gpustat_span out = text_of(&connection->text[GPUSTAT_OUT]);
    struct gpustat_span err = text_of(&connection->text[GPUSTAT_ERR]);

    gpustat_read_outcome(pool, out, failure, host);
    bool is_unexplained = !host->logged_in && !host->failure;
    if (is_unexplained)
        host->failure = connection->transport->explain(pool, out, err);
    bool deserves_retry =
        is_unexplained && connection->transport->deserves_retry(err, connection->is_retry);

    for (size_t i = 0; i < GPUSTAT_STREAMS; i++)
        gpustat_buffer_release(&connection->text[i]);

    return deserves_retry;
}
