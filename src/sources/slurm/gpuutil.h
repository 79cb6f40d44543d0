/* What Slurm's gres/gpuutil proves. Slurm writes 0 both for an idle GPU and for one that it could
 * not measure, so a zero counts only when every known way to the second is ruled out. */
#ifndef GPUSTAT_SLURM_GPUUTIL_H
#define GPUSTAT_SLURM_GPUUTIL_H

#include "gpuutil_hardware.h"

#include "gpustat/waste.h"

/* Why a zero proves nothing. */
enum gpustat_doubt {
    GPUSTAT_NO_DOUBT,
    GPUSTAT_DOUBT_MIG,
    GPUSTAT_DOUBT_UNSAMPLED,
    GPUSTAT_DOUBT_LAST_GPU,
    GPUSTAT_DOUBT_NEVER_READ,
    GPUSTAT_DOUBT_COUNT,
};

struct gpustat_gpuutil {
    struct gpustat_slurm *slurm;
    struct gpustat_ledger *ledger;
    const struct gpustat_tres_ids *tres;
    struct gpustat_hardware_finder hardware;

    struct gpustat_groups zeros;          /* that wait for a reading above 0 on their kinds */
    int64_t doubted[GPUSTAT_DOUBT_COUNT]; /* runs */
};

/* Borrows all three. `tres` need not be filled in before the first run. */
struct gpustat_gpuutil gpustat_gpuutil_start(struct gpustat_slurm *slurm,
                                             struct gpustat_ledger *ledger,
                                             const struct gpustat_tres_ids *tres);
/* Adds the run to the ledger, with what the job's steps show. */
void gpustat_gpuutil_add(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                         const slurmdb_job_rec_t *job, struct gpustat_run *run);
/* After the last run: settles the zeros, warns of each cause of doubt, and frees the nodes. */
void gpustat_gpuutil_finish(struct gpustat_gpuutil *util, struct gpustat_list *warnings);

#endif
