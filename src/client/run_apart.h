/* A run in the client's worker, for a program that keeps no deadline of its own. libslurm can then
 * neither hold that program up, nor end it, nor write to its stderr. */
#ifndef GPUSTAT_CLIENT_RUN_APART_H
#define GPUSTAT_CLIENT_RUN_APART_H

#include "client.h"
#include "question.h"

bool gpustat_needs_worker(const struct gpustat_client *client,
                          const struct gpustat_question *question);

/* Gives the report as gpustat_pack_report has it. */
int gpustat_run_apart(struct gpustat_client *client, const struct gpustat_question *question,
                      struct gpustat_buffer *packed, struct gpustat_error *error);

#endif
