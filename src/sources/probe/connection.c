/* The life of one ssh process: its pipes, its output and its end. */
#include "connection.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES 16384

void gpustat_connection_init(struct gpustat_connection *connection, struct pollfd *streams)
{
    *connection = (struct gpustat_connection){.streams = streams};

    /* poll passes over a negative descriptor. */
    for (size_t i = 0; i < GPUSTAT_SSH_STREAMS; i++)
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
    for (size_t i = 0; i < GPUSTAT_SSH_STREAMS; i++)
        close_stream(&connection->streams[i]);
}

/* Returns 0 or an errno value. A failure may leave streams open. */
static int start_ssh(struct gpustat_connection *connection,
                     const struct gpustat_ssh_command *command)
{
    int out = open_stream(&connection->streams[GPUSTAT_SSH_OUT]);
    if (out < 0)
        return errno;

    int err = open_stream(&connection->streams[GPUSTAT_SSH_ERR]);
    if (err < 0) {
        int problem = errno;
        close(out);
        return problem;
    }

    int problem = gpustat_ssh_command_spawn(command, out, err, &connection->pid);

    close(out);
    close(err);
    return problem;
}

int gpustat_connection_open(struct gpustat_pool *pool, struct gpustat_connection *connection,
                            struct gpustat_ssh_command *command, struct gpustat_host *host)
{
    gpustat_ssh_command_set_host(pool, command, host);

    int problem = start_ssh(connection, command);
    if (problem) {
        close_streams(connection);
        return problem;
    }

    connection->host = host;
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

    for (size_t i = 0; i < GPUSTAT_SSH_STREAMS; i++) {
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
    struct pollfd *out = &connection->streams[GPUSTAT_SSH_OUT];
    struct pollfd *err = &connection->streams[GPUSTAT_SSH_ERR];

    if (is_open(out))
        return false;
    if (!is_open(err))
        return true;

    /* A ControlPersist master keeps stderr open after its ssh has gone. */
    return has_exited(connection->pid) && is_drained(err);
}

/* Beyond MaxStartups, by default 10, an sshd drops connections that have not logged in yet. A jump
 * host gets those of all hosts at once. */
static bool was_turned_away(const char *err)
{
    static const char *const signs[] = {
        "_exchange_identification",
        "Connection closed by",
        "Connection reset by",
    };

    /* These may come with the same signs, but another try would not help. */
    static const char *const lasting_causes[] = {
        "open failed",         "denied",    "Connection refused", "resolve",
        "verification failed", "timed out",
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(lasting_causes); i++)
        if (strstr(err, lasting_causes[i]))
            return false;

    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++)
        if (strstr(err, signs[i]))
            return true;

    return false;
}

/* Terminated. */
static struct gpustat_span text_of(const struct gpustat_buffer *buffer)
{
    return (struct gpustat_span){.at = gpustat_buffer_text(buffer), .length = buffer->length};
}

bool gpustat_connection_close(struct gpustat_pool *pool, struct gpustat_connection *connection,
                              const char *failure)
{
    kill(-connection->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(connection->pid, NULL, 0));
    close_streams(connection);

    struct gpustat_host *host = connection->host;
    struct gpustat_span out = text_of(&connection->text[GPUSTAT_SSH_OUT]);
    struct gpustat_span err = text_of(&connection->text[GPUSTAT_SSH_ERR]);

    /* An earlier try may have left its failure. */
    host->failure = NULL;
    gpustat_read_probe(pool, out, err, failure, host);
    bool turned_away = !failure && !host->logged_in && was_turned_away(err.at);

    for (size_t i = 0; i < GPUSTAT_SSH_STREAMS; i++)
        gpustat_buffer_release(&connection->text[i]);
    connection->host = NULL;

    return turned_away;
}
