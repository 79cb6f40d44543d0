/* Before 24.05, Slurm sends a message's length and its body apart, and the body waits for TCP to
 * acknowledge the length. That costs a call to slurmdbd 40 ms each way, where the work takes 1 ms.
 * This has our side send, and acknowledge, at once. If it cannot, the calls are only slower. */
#ifndef GPUSTAT_SLURM_SLURMDBD_PROMPTER_H
#define GPUSTAT_SLURM_SLURMDBD_PROMPTER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct gpustat_prompter {
    int socket;
    int stop; /* an eventfd */
    bool is_running;
    pthread_t thread;
};

/* Right before connecting: libslurm does not tell its socket, which will be the next descriptor. */
void gpustat_expect_socket(struct gpustat_prompter *prompter);
/* Does nothing unless that descriptor is connected to the port. */
void gpustat_start_prompting(struct gpustat_prompter *prompter, uint16_t port);
void gpustat_stop_prompting(struct gpustat_prompter *prompter);

#endif
