/* Signals as something to poll. */
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

int cli_catch_signals(const int *signals, struct gpustat_error *error)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *signals; signals++) {
        struct sigaction action;
        /* What nohup asked to be ignored stays so. */
        if (*signals != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&set, *signals);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd >= 0
               ? fd
               : gpustat_fail(error, "cannot open a file: %s; check your limits", strerror(errno));
}

int cli_next_signal(int fd)
{
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void cli_end_by_sigpipe(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(SIGPIPE);

    /* The caller has it blocked. */
    _exit(GPUSTAT_FAILURE);
}
