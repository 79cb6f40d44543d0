/* Why libslurm stalled or quit, by what it wrote to stderr and what it waits for. */
#include "slurm/libslurm.h"
#include "worker.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Tells a wait for munged from a wait for Slurm. libslurm logs nothing while it waits for munged,
 * but for just that time it takes away the handler of SIGALRM. */

/* A shorter deadline may well fall inside a healthy exchange with munged. */
#define SHORTEST_WAIT 0.5

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

void gpustat_watch_munge(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);

    /* This one shows that the process has got this far. */
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = do_nothing}, NULL);
}

/* The mask of the signals that have a handler, or 0. strtoull is not safe in a signal handler. */
static uint64_t read_caught_signals(const char *status_path)
{
    static const char title[] = "\nSigCgt:\t";
    static const char digits[] = "0123456789abcdef";

    char text[8192];
    int fd = open(status_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[gpustat_max(length, 0)] = '\0';

    const char *at = strstr(text, title);
    if (!at)
        return 0;

    uint64_t mask = 0;
    for (at += strlen(title); *at && strchr(digits, *at); at++)
        mask = mask << 4 | (uint64_t)(strchr(digits, *at) - digits);
    return mask;
}

static bool has_signal(uint64_t mask, int signal_number)
{
    return mask >> (signal_number - 1) & 1;
}

bool gpustat_waits_for_munge(const char *status_path, double waited)
{
    if (waited < SHORTEST_WAIT)
        return false;

    uint64_t caught = read_caught_signals(status_path);
    return has_signal(caught, SIGRTMIN) && !has_signal(caught, SIGALRM);
}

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
    const off_t room = LOG_BYTES - 1;
    off_t start = gpustat_max(0, lseek(log, 0, SEEK_END) - room);

    ssize_t length = pread(log, text, (size_t)room, start);
    text[gpustat_max(length, 0)] = '\0';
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

/* The rest of the first line that has this label. Empty if none has. */
static struct gpustat_span line_after(const char *text, const char *label)
{
    struct gpustat_span line = gpustat_span_of(strstr(text, label));

    gpustat_span_skip(&line, label);
    line.length = strcspn(line.at, "\n");
    return line;
}

void gpustat_log_explain_exit(int log, struct gpustat_error *error)
{
    char text[LOG_BYTES];
    read_log(log, text);
    const char *cause = gpustat_slurm_diagnose(text);

    /* Its first error says what is wrong; the fatal one only that it cannot go on. */
    struct gpustat_span complaint = line_after(text, "error: ");
    if (complaint.length == 0)
        complaint = line_after(text, "fatal: ");

    if (cause)
        gpustat_error_set(error, GPUSTAT_FAILURE, "%s", cause);
    else if (complaint.length)
        gpustat_error_set(error, GPUSTAT_FAILURE,
                          "libslurm gave up (%.*s); check slurm.conf, and that 'sinfo' works",
                          GPUSTAT_SPAN_ARGS(complaint));
    else
        gpustat_error_set(error, GPUSTAT_FAILURE,
                          "the report ended unexpectedly; check that 'sinfo' works");
}
