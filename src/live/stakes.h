/* A probed node, and what each job has of it. */
#ifndef GPUSTAT_LIVE_STAKES_H
#define GPUSTAT_LIVE_STAKES_H

#include "cluster/gpu_memory.h"
#include "evidence.h"
#include "join.h"

struct gpustat_stake {
    const struct gpustat_job *job;
    int64_t gpus; /* by Slurm's records; shares count as one */
    bool is_share;

    struct gpustat_ids devices; /* those of the host's that are its own for certain */
    bool is_tied; /* their readings are the job's, and it has no other that was read */
    int64_t idle; /* at the least; or GPUSTAT_NOT_KNOWN */
    const char *failure, *trouble; /* as for a host */
};

struct gpustat_stakes {
    size_t count;
    struct gpustat_stake *at;
};

/* GPUs in use with no allocation. */
struct gpustat_strays {
    int64_t gpus;               /* at the least; or GPUSTAT_NOT_KNOWN */
    struct gpustat_ids devices; /* those of them that can be named */
    struct gpustat_processes processes;
};

struct gpustat_probed {
    struct gpustat_host host;                 /* it has `evidence` */
    const struct gpustat_joined_node *joined; /* may be NULL */
    struct gpustat_stakes stakes;
    struct gpustat_strays strays;
};

/* With no devices yet. `joined` may be NULL. */
struct gpustat_stakes gpustat_stakes_on(struct gpustat_pool *pool,
                                        const struct gpustat_joined_node *joined);

bool gpustat_has_device(struct gpustat_ids devices, size_t position);
/* Whether any job has it for certain. */
bool gpustat_is_claimed(const struct gpustat_probed *probed, size_t position);
bool gpustat_may_hold(const struct gpustat_probed *probed, const struct gpustat_stake *stake,
                      size_t position);
/* Whether the devices that are not claimed are certainly not allocated. */
bool gpustat_is_rest_free(const struct gpustat_probed *probed);
/* Whether Slurm counts slices of some card, or its counts could not be read. */
bool gpustat_counts_differ(const struct gpustat_probed *probed);

/* The device as one of `devices`. Without the card's other die among them, its power is unknown. */
struct gpustat_device gpustat_device_among(const struct gpustat_host *host,
                                           struct gpustat_ids devices, size_t position);

enum gpustat_use {
    GPUSTAT_IDLE,
    GPUSTAT_BUSY,
    GPUSTAT_IN_DOUBT,
};
enum gpustat_use gpustat_use_of(const struct gpustat_device *device);

/* Sets each stake's `idle`, once their devices are known. */
void gpustat_count_idle(struct gpustat_probed *probed);

#endif
