/* What a finished job's GPUs were, as far as that bears on whether Slurm could measure them. */
#ifndef GPUSTAT_SLURM_GPUUTIL_HARDWARE_H
#define GPUSTAT_SLURM_GPUUTIL_HARDWARE_H

#include "job_tres.h"

/* GPUs that Slurm can measure either all or not at all: those of a type, or of an untyped node. */
struct gpustat_gpu_kind {
    const char *name;
    bool was_read; /* above 0, by a job that had no other kind */
    bool named_in_warning;
};

struct gpustat_job_hardware {
    size_t kind_count;
    struct gpustat_gpu_kind **kinds;
    /* Each of these also where it only may be so. */
    bool has_mig;
    bool only_last_gpu_recorded;
};

/* Start it zeroed, with the first three members set. */
struct gpustat_hardware_finder {
    struct gpustat_slurm *slurm;
    struct gpustat_pool *pool;
    const struct gpustat_tres_ids *tres;

    struct gpustat_map protocols; /* a cluster's name -> its uint16_t protocol version */
    struct gpustat_groups kinds;  /* by cluster and name */
    bool asked_for_nodes;
    node_info_msg_t *node_reply;
    struct gpustat_map nodes; /* a name -> its node_info_t */
};

/* Before the first job: remembers which release a cluster runs. */
void gpustat_note_cluster_release(struct gpustat_hardware_finder *finder,
                                  const slurmdb_cluster_rec_t *cluster);
/* The array of kinds is in `scratch`; the kinds themselves are shared between jobs. */
struct gpustat_job_hardware gpustat_find_hardware(struct gpustat_hardware_finder *finder,
                                                  struct gpustat_pool *scratch,
                                                  const slurmdb_job_rec_t *job, int64_t gpus);
void gpustat_hardware_finder_release(struct gpustat_hardware_finder *finder);

#endif
