/* What the command of gpustat_probe_command printed on a host. */
#ifndef GPUSTAT_PROBE_NVIDIA_SMI_H
#define GPUSTAT_PROBE_NVIDIA_SMI_H

#include "gpustat/live.h"

/* The parts of the output, in their order. */
enum gpustat_probe_section {
    GPUSTAT_PROBE_BANNER,
    GPUSTAT_PROBE_GPUS,
    GPUSTAT_PROBE_PROCESSES,
    GPUSTAT_PROBE_END,
};

/* How the two queries went. */
struct gpustat_probe_transcript {
    enum gpustat_probe_section section; /* the last that was reached */

    /* Exit statuses, which are 0 too for a query that did not end. */
    int64_t gpus_status;
    int64_t processes_status;

    /* Borrowed: nvidia-smi's first line that is not data, or one on a lost GPU. */
    struct gpustat_span complaint;

    /* A process is on a device that was not listed, as MIG can cause. */
    bool has_stray_process;
};

/* Gives the host the devices and processes that the output lists, however far it got, and sets its
 * `trouble` if a GPU is lost. */
struct gpustat_probe_transcript gpustat_read_nvidia_smi(struct gpustat_pool *pool,
                                                        struct gpustat_span output,
                                                        struct gpustat_host *host);

#endif
