/* The history log, one sample a line. docs/files.md has the format. */
#ifndef GPUSTAT_STORE_LOG_H
#define GPUSTAT_STORE_LOG_H

#include "acct/history/history.h"
#include "save.h"

#define GPUSTAT_HISTORY_MARK "slurm_gpustat_history"
#define GPUSTAT_HISTORY_VERSION 1
#define GPUSTAT_MAX_SAMPLE_BYTES ((size_t)8 << 20)

/* Adds the lines to the log whole or not at all. Sets *closed if others could read it until now. */
int gpustat_append_to_log(const char *path, struct gpustat_span lines,
                          struct gpustat_secrecy secrecy, bool *closed,
                          struct gpustat_error *error);

/* Reads logs, gzipped or not, into the history. Damaged lines give a warning. */
int gpustat_read_logs(const struct gpustat_list *paths, int64_t now,
                      struct gpustat_history *history, struct gpustat_list *warnings,
                      struct gpustat_error *error);

/* Appends the sample as one line of a history log. */
void gpustat_put_sample(struct gpustat_buffer *out, const struct gpustat_sample *sample);

#endif
