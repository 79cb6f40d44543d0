/* What the script printed on a host, parted at its markers. */
#ifndef GPUSTAT_LIVE_PROBE_TRANSCRIPT_H
#define GPUSTAT_LIVE_PROBE_TRANSCRIPT_H

#include "util/map.h"
#include "vendor.h"

struct gpustat_transcript {
    bool has_begun;
    int64_t samples; /* that were to be taken */

    size_t answer_count;
    struct gpustat_answer *answers; /* they borrow from the output */

    struct gpustat_map owners;
};

/* Also tells `evidence` of the probe's step and cgroup. */
struct gpustat_transcript gpustat_read_transcript(struct gpustat_pool *pool,
                                                  struct gpustat_span output,
                                                  struct gpustat_evidence *evidence);

/* Gives the process its user and cgroup, if the transcript has them. */
void gpustat_find_owner(const struct gpustat_transcript *transcript,
                        struct gpustat_process *process);

#endif
