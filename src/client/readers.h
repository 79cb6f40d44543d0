/* The readers: one for each kind of input that a view can need. */
#ifndef GPUSTAT_CLIENT_READERS_H
#define GPUSTAT_CLIENT_READERS_H

#include "client.h"

/* The nodes, and whichever of the needs go with them. */
int gpustat_read_state(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_one_job(struct gpustat_reading *reading, struct gpustat_error *error);
/* As gpustat_read_state, but into `state`, and what the client has read so far stays valid. */
int gpustat_read_state_apart(struct gpustat_reading *reading, struct gpustat_state *state,
                             struct gpustat_error *error);
int gpustat_read_past(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_probes(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_ledger(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_history(struct gpustat_reading *reading, struct gpustat_error *error);

/* A state of one job and its nodes, without partitions. */
int gpustat_read_job(struct gpustat_reading *reading, uint32_t job_id, struct gpustat_error *error);

#endif
