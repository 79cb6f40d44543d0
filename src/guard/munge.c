/* Tells a wait for munged from a wait for Slurm. libslurm logs nothing while it waits for munged,
 * but for just that time it takes away the handler of SIGALRM. */
#include "guard.h"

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

bool gpustat_waits_for_munge(const char *status_path, double waited)
{
    static const char title[] = "\nSigCgt:\t", digits[] = "0123456789abcdef";
    char text[8192];
    int fd = waited < SHORTEST_WAIT ? -1 : open(status_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *at = strstr(text, title), *digit = NULL;
    if (!at)
        return false;
    uint64_t caught = 0;
    for (at += strlen(title); *at && (digit = strchr(digits, *at)); at++)
        caught = caught << 4 | (uint64_t)(digit - digits);
    return (caught >> (SIGRTMIN - 1) & 1) && !(caught >> (SIGALRM - 1) & 1);
}
