/* Tells a wait for munged from a wait for Slurm. libslurm logs nothing while it waits for munged,
 * but for just that time it takes away the handler of SIGALRM. */
#include "worker.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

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
