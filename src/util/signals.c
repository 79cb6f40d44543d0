#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* What nohup asked to be ignored stays so. */
static bool is_under_nohup(void)
{
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) < 0 || action.sa_handler == SIG_IGN;
}

int gpustat_catch_signals(const int *signals, struct gpustat_error *error)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *signals; signals++)
        if (*signals != SIGHUP || !is_under_nohup())
            sigaddset(&set, *signals);

    sigprocmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return gpustat_fail(error, "cannot open a file: %s; check your limits", strerror(errno));
    return fd;
}

int gpustat_next_signal(int fd)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return 0;
    return (int)info.ssi_signo;
}

void gpustat_block_terminal_stop(bool is_blocked)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    sigprocmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &stop, NULL);
}

bool gpustat_start_thread(pthread_t *thread, void *(*work)(void *), void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);

    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_running = pthread_create(thread, NULL, work, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_running;
}
