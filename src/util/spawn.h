/* Starting another program, with no shell. */
#ifndef GPUSTAT_UTIL_SPAWN_H
#define GPUSTAT_UTIL_SPAWN_H

#include <sys/types.h>

/* `streams` become its stdin, stdout and stderr; -1 is /dev/null. In a session of its own it has no
 * terminal to prompt on, and kill(-pid) ends all that it started. Returns 0 or an errno value. */
int gpustat_spawn(pid_t *pid, const char *const *words, const char *const *environment,
                  const int streams[3]);

#endif
