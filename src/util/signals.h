/* Signals as something to poll, and as something to keep away. */
#ifndef GPUSTAT_UTIL_SIGNALS_H
#define GPUSTAT_UTIL_SIGNALS_H

#include "error.h"

#include <pthread.h>
#include <stdbool.h>

/* From now on these signals, ended by 0, are blocked and make the returned descriptor readable. */
int gpustat_catch_signals(const int *signals, struct gpustat_error *error);
/* The next signal that has arrived, or 0. */
int gpustat_next_signal(int fd);

/* For around the restoring of a terminal's modes. After Ctrl-Z in a script the shell may have the
 * terminal already, and SIGTTOU would stop the program halfway. */
void gpustat_block_terminal_stop(bool is_blocked);

/* The thread takes none of the host's signals. False if it cannot be started. */
bool gpustat_start_thread(pthread_t *thread, void *(*work)(void *), void *context);

#endif
