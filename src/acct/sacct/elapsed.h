/* How long a job ran, as sacct writes it or as a spreadsheet rewrites it. */
#ifndef GPUSTAT_ACCT_SACCT_ELAPSED_H
#define GPUSTAT_ACCT_SACCT_ELAPSED_H

#include "util/text.h"

/* ElapsedRaw: "7200", or with a spreadsheet's formatting, "7,200", "7 200" or "7200.00". */
bool gpustat_read_elapsed_raw(struct gpustat_span text, int64_t *seconds);

/* Elapsed: "[D-]HH:MM:SS". */
bool gpustat_read_elapsed(const char *text, int64_t *seconds);

#endif
