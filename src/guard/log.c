#include "guard.h"

#include "sources/slurm/rate_limit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LOG_BYTES 8192

int gpustat_above_stdio(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int gpustat_log_open(void)
{
    return gpustat_above_stdio(memfd_create("libslurm-stderr", MFD_CLOEXEC));
}

/* Reads the log's end: the latest trouble is the one that matters. */
static void read_log(int log, char text[static LOG_BYTES])
{
    off_t size = lseek(log, 0, SEEK_END);
    ssize_t length = pread(log, text, LOG_BYTES - 1, size < LOG_BYTES ? 0 : size - LOG_BYTES + 1);
    text[length > 0 ? length : 0] = '\0';
}

const char *gpustat_log_cause(int log)
{
    char text[LOG_BYTES];
    read_log(log, text);
    return gpustat_slurm_diagnose(text);
}

const char *gpustat_log_timeout_cause(int log)
{
    char text[LOG_BYTES];
    read_log(log, text);
    const char *cause = gpustat_slurm_diagnose(text);
    if (!cause && strstr(text, GPUSTAT_RATE_LIMIT_SIGN))
        return GPUSTAT_RATE_LIMITED;
    return cause;
}

void gpustat_log_explain_exit(int log, struct gpustat_error *error)
{
    char text[LOG_BYTES];
    read_log(log, text);
    const char *cause = gpustat_slurm_diagnose(text), *first = strstr(text, "error: ");
    if (!first)
        first = strstr(text, "fatal: ");
    if (cause)
        gpustat_error_set(error, GPUSTAT_FAILURE, "%s", cause);
    else if (first)
        gpustat_error_set(error, GPUSTAT_FAILURE,
                          "libslurm gave up (%.*s); check slurm.conf, and that 'sinfo' works",
                          (int)strcspn(first + 7, "\n"), first + 7);
    else
        gpustat_error_set(error, GPUSTAT_FAILURE,
                          "the report ended unexpectedly; check that 'sinfo' works");
}
