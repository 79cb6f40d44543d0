/* The user's stdout and stderr. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int users_stderr = STDERR_FILENO;

/* A closed standard descriptor would be handed out for a socket, and get the report. These
 * stand-ins are opened the wrong way round, so that using one still fails. */
void cli_plug_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        int direction = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", direction) < 0)
            _exit(GPUSTAT_FAILURE);
    }
}

int cli_divert_stderr(int log)
{
    int kept = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (kept < 0 || dup2(log, STDERR_FILENO) < 0)
        return -1;

    users_stderr = kept;
    return 0;
}

void cli_restore_stderr(void)
{
    dup2(users_stderr, STDERR_FILENO);
    close(users_stderr);
    users_stderr = STDERR_FILENO;
}

int cli_stderr(void)
{
    return users_stderr;
}

static void say_and_exit(void *unused)
{
    static const char line[] = "slurm-gpustat: out of memory\n";
    (void)unused;

    gpustat_write_all(users_stderr, line, sizeof line - 1);
    _exit(GPUSTAT_FAILURE);
}

void cli_say(const char *text)
{
    GPUSTAT_ON_UNWIND(say_and_exit, NULL);

    struct gpustat_buffer line = {0};
    gpustat_put_message(&line, text);

    gpustat_write_all(users_stderr, line.data, line.length);
    gpustat_buffer_release(&line);
}

void cli_end_by_sigpipe(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(SIGPIPE);

    /* The caller has it blocked. */
    _exit(GPUSTAT_FAILURE);
}

int cli_print(struct gpustat_span text, struct gpustat_error *error)
{
    if (gpustat_write_all(STDOUT_FILENO, text.at, text.length) == 0)
        return 0;

    if (errno == EPIPE)
        cli_end_by_sigpipe();
    return gpustat_fail(
        error, "cannot write to standard output: %s; check where it goes, and the space there",
        strerror(errno));
}
