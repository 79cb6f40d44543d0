#include "database.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define INTERVAL_MS 1

static void switch_on(int socket, int option)
{
    setsockopt(socket, IPPROTO_TCP, option, &(int){1}, sizeof(int));
}

/* The kernel drops TCP_QUICKACK with each request that is sent, in the middle of libslurm's call.
 */
static void *keep_acknowledging(void *context)
{
    const struct gpustat_prompter *prompter = context;
    struct pollfd stop = {.fd = prompter->stop, .events = POLLIN};

    while (poll(&stop, 1, INTERVAL_MS) == 0)
        switch_on(prompter->socket, TCP_QUICKACK);
    return NULL;
}

void gpustat_expect_socket(struct gpustat_prompter *prompter)
{
    *prompter = (struct gpustat_prompter){.stop = eventfd(0, EFD_CLOEXEC)};

    prompter->socket = eventfd(0, EFD_CLOEXEC);
    close(prompter->socket);
}

static bool is_connected_to(int socket, uint16_t port)
{
    /* The port is in the same place for both versions of IP. */
    struct sockaddr_in6 peer = {0};
    socklen_t size = sizeof peer;

    return getpeername(socket, (struct sockaddr *)&peer, &size) == 0 &&
           peer.sin6_family != AF_UNIX && ntohs(peer.sin6_port) == port;
}

void gpustat_start_prompting(struct gpustat_prompter *prompter, uint16_t port)
{
    if (prompter->stop < 0 || !is_connected_to(prompter->socket, port))
        return;
    switch_on(prompter->socket, TCP_NODELAY);

    /* Signals are for the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    prompter->is_running =
        pthread_create(&prompter->thread, NULL, keep_acknowledging, prompter) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void gpustat_stop_prompting(struct gpustat_prompter *prompter)
{
    if (prompter->is_running) {
        eventfd_write(prompter->stop, 1);
        pthread_join(prompter->thread, NULL);
    }
    if (prompter->stop >= 0)
        close(prompter->stop);
}
