/* A program that takes the probe's script to a host: ssh or srun. */
#ifndef GPUSTAT_LIVE_PROBE_TRANSPORT_H
#define GPUSTAT_LIVE_PROBE_TRANSPORT_H

#include "live/live.h"

struct gpustat_transport {
    struct gpustat_list words; /* those that all hosts have in common */
    const char *script;
    struct gpustat_list environment; /* ended by NULL */
    const char *advice;              /* if the program cannot be run */
    bool names_clusters;

    /* The signal that has it end the script in good order, or 0 if it is simply killed. */
    int stop_signal;
    double launch_seconds; /* it gets these on top of a host's time */

    /* Adds the words for one host, and the script. */
    void (*address)(struct gpustat_pool *pool, const struct gpustat_transport *transport,
                    const struct gpustat_host *host, bool is_retry, struct gpustat_list *words);

    /* These two are for a script that never ran. */
    const char *(*explain)(struct gpustat_pool *pool, struct gpustat_span out,
                           struct gpustat_span err);
    bool (*deserves_retry)(struct gpustat_span err, bool is_retry);
};

/* Fails if the user's command is empty or leaves a quote open. */
int gpustat_ssh_transport(struct gpustat_pool *pool, const char *command, double timeout,
                          int samples, struct gpustat_transport *transport,
                          struct gpustat_error *error);

/* For hosts that each have a job to be probed in. With `names_clusters`, those need not be this
 * cluster's. */
struct gpustat_transport gpustat_srun_transport(struct gpustat_pool *pool, double timeout,
                                                int samples, bool names_clusters);

/* Probing many hosts, some at a time. */

struct gpustat_probing {
    size_t fanout;
    double timeout; /* for each sample of each host */
    int samples;
    int interrupt; /* a descriptor that ends the run when it becomes readable, or -1 */

    void (*progress)(const void *context, size_t done, size_t all);
    const void *context;
};

/* Probes each host that has not failed already. No child is left when it returns. */
int gpustat_run_probes(struct gpustat_pool *pool, const struct gpustat_transport *transport,
                       const struct gpustat_probing *probing, struct gpustat_hosts *hosts,
                       struct gpustat_error *error);

#endif
