/* The TRES in slurmdbd's job records, which name them by ids that differ from site to site. */
#ifndef GPUSTAT_SLURM_SLURMDBD_TRES_H
#define GPUSTAT_SLURM_SLURMDBD_TRES_H

#include "acct/run.h"
#include "slurm/session.h"

/* gres/gpu:TYPE */
struct gpustat_typed_tres {
    int64_t id;
    const char *type;
};

/* Start it zeroed. An id is 0 if the site does not track it. */
struct gpustat_tres_ids {
    int64_t gpu;
    int64_t gpuutil, gpumem;
    size_t type_count;
    struct gpustat_typed_tres *types;
};

/* Keeps the id of one of slurmdbd's TRES, if it is about GPUs. */
void gpustat_note_tres_id(struct gpustat_pool *pool, struct gpustat_tres_ids *ids,
                          const slurmdb_tres_rec_t *tres);

/* From "1=2,1001=6". -1 if the id is absent or its value is Slurm's "none". */
int64_t gpustat_tres_value(const char *text, int64_t id);
/* The GPUs of all types in such a text. */
int64_t gpustat_gpus_by_ids(const struct gpustat_tres_ids *ids, const char *text);
/* Those that it names by type. */
struct gpustat_gpu_mix gpustat_types_by_ids(struct gpustat_pool *pool,
                                            const struct gpustat_tres_ids *ids, const char *text);

#endif
