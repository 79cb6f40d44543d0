/* The command line of ssh, and starting it for one host. */
#ifndef GPUSTAT_PROBE_SSH_COMMAND_H
#define GPUSTAT_PROBE_SSH_COMMAND_H

#include "gpustat/live.h"

#include <sys/types.h>

/* Built once, for all hosts. Both lists end in NULL. */
struct gpustat_ssh_command {
    struct gpustat_list words;
    struct gpustat_list environment;
    size_t destination; /* the index of the word that names the host */
};

/* Fails if the user's command is empty or leaves a quote open. The caller checks pool->failed. */
int gpustat_ssh_command_build(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                              struct gpustat_ssh_command *command, struct gpustat_error *error);

/* Names the host that the next ssh goes to. */
void gpustat_ssh_command_set_host(struct gpustat_pool *pool, struct gpustat_ssh_command *command,
                                  const struct gpustat_host *host);

/* Starts ssh as the leader of a process group, with `out` and `err` for its stdout and stderr.
 * Returns 0 or an errno value. */
int gpustat_ssh_command_spawn(const struct gpustat_ssh_command *command, int out, int err,
                              pid_t *pid);

#endif
