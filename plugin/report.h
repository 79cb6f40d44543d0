/* The plugin's two messages. Each is made in a child process under a deadline, so that no failure,
 * crash or wait in it can reach the job. */
#ifndef GPUSTAT_PLUGIN_REPORT_H
#define GPUSTAT_PLUGIN_REPORT_H

#include <stdbool.h>
#include <stdint.h>

/* The arguments on the plugin's line in plugstack.conf. */
struct gpustat_settings {
    const char *cache;
    int64_t max_age;
    double timeout;
    const char *bad_argument;
};

struct gpustat_settings gpustat_read_settings(int count, char **arguments);

/* Writes the summary to `fd`, or one warning to stderr. Returns whether it was the summary. */
bool gpustat_print_summary(const struct gpustat_settings *settings, const char *partitions,
                           const char *clusters, int fd);
/* Writes to stderr which GPUs the job got. */
void gpustat_print_allocation(const struct gpustat_settings *settings, uint32_t job_id);

#endif
