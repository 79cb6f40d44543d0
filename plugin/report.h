/* The plugin's two messages. Each is made in a child process under a deadline, so that no failure,
 * crash or wait in it can reach the job. */
#ifndef GPUSTAT_PLUGIN_REPORT_H
#define GPUSTAT_PLUGIN_REPORT_H

#include "arguments.h"

/* Writes the summary to `fd`, or one warning to stderr. Returns whether it was the summary. With
 * `job_options`, a line on that job follows if it can be judged in time. */
bool gpustat_print_summary(struct gpustat_plugstack plugstack, const char *partitions,
                           const char *clusters, const struct gpustat_list *job_options, int fd);
/* Writes to stderr which GPUs the job got. */
void gpustat_print_allocation(struct gpustat_plugstack plugstack, uint32_t job_id);

#endif
