/* What Slurm's gres/gpuutil proves. Slurm writes 0 both for an idle GPU and for one that it could
 * not measure, so a zero counts only when every known way to the second is ruled out. */
#ifndef GPUSTAT_SLURM_GPUUTIL_H
#define GPUSTAT_SLURM_GPUUTIL_H

#include "session.h"

#include "gpustat/waste.h"

enum gpustat_doubt {
    GPUSTAT_NO_DOUBT,
    GPUSTAT_DOUBT_MIG,
    GPUSTAT_DOUBT_UNSAMPLED,
    GPUSTAT_DOUBT_LAST_GPU,
    GPUSTAT_DOUBT_NEVER_READ,
    GPUSTAT_DOUBT_COUNT,
};

struct gpustat_typed_tres {
    int64_t id;
    const char *type;
};

/* Set the members down to `releases`, and zero the rest. */
struct gpustat_gpuutil {
    struct gpustat_slurm *slurm;
    struct gpustat_ledger *ledger;
    int64_t id; /* TRES ids differ from site to site; 0 if it is not tracked */
    size_t type_count;
    struct gpustat_typed_tres *types;
    struct gpustat_map releases; /* a cluster's name -> its uint16_t protocol version */

    bool asked_for_nodes;
    node_info_msg_t *node_reply;
    struct gpustat_map nodes;    /* a name -> its node_info_t */
    struct gpustat_groups kinds; /* of GPU, by cluster and name */
    struct gpustat_groups zeros; /* that wait for a reading above 0 on their kinds */
    int64_t doubted[GPUSTAT_DOUBT_COUNT];
};

/* From "1=2,1001=6". -1 if the id is absent or its value is Slurm's "none". */
int64_t gpustat_tres_value(const char *text, int64_t id);

/* Adds the run to the ledger, with what the job's steps show. */
void gpustat_gpuutil_add(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                         const slurmdb_job_rec_t *job, struct gpustat_run *run);
/* After the last run: settles the zeros, warns of each cause of doubt, and frees the nodes. */
void gpustat_gpuutil_finish(struct gpustat_gpuutil *util, struct gpustat_list *warnings);

#endif
