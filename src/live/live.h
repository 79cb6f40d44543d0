/* What the GPUs are doing now, from a probe on their nodes. */
#ifndef GPUSTAT_LIVE_LIVE_H
#define GPUSTAT_LIVE_LIVE_H

#include "cluster/cluster.h"
#include "cluster/query.h"
#include "util/error.h"

#define GPUSTAT_MAX_HOSTFILE_BYTES ((size_t)16 << 20)
#define GPUSTAT_MAX_HOST_OUTPUT ((size_t)1 << 20)

/* An unknown reading is NAN, and an unknown count -1. */
struct gpustat_device {
    int64_t index, processes;
    const char *uuid, *name;
    double power_w, util_pct, mem_used_mib, mem_total_mib;
    bool mig;     /* it is cut into slices, which Slurm counts in its place */
    int64_t card; /* 0, or a number that it has in common with the other die of its card */
};

struct gpustat_host {
    const char *name, *user; /* `user` may be NULL */
    const char *cluster;     /* NULL unless Slurm chose the host */
    const char *failure;     /* why it gave no readings, or NULL */
    const char *trouble;     /* why its readings are not whole, or NULL */
    int64_t processes;
    size_t device_count;
    struct gpustat_device *devices;
    int64_t port;                      /* if not 0, `name` ends in it, as "gpu1:2201" */
    bool logged_in;                    /* the query ran there, whatever came of it */
    struct gpustat_evidence *evidence; /* the library's own; may be NULL */
};

struct gpustat_hosts {
    size_t count;
    struct gpustat_host *at;
};

/* Adds a host, which fails at once if its name or user could be taken for anything else. */
struct gpustat_host *gpustat_add_host(struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                                      const char *name, const char *user);
/* `name` is the file's, for messages. */
int gpustat_parse_hostfile(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_hosts *hosts, struct gpustat_error *error);

#endif
