/* Taking a report out of the memory that it was built in. */
#ifndef GPUSTAT_OUTPUT_CARRY_H
#define GPUSTAT_OUTPUT_CARRY_H

#include "report.h"

/* Copies its texts into its own pool; those of its rows only `with_rows`. */
void gpustat_own_texts(struct gpustat_report *report, bool with_rows);

/* For a process of the same program at the same addresses, as a fork is. */
void gpustat_pack_report(struct gpustat_report *report, struct gpustat_buffer *out);
/* Keeps report->pool. The report points into `packed`, which must be aligned as by malloc. */
void gpustat_unpack_report(struct gpustat_report *report, struct gpustat_buffer *packed);

#endif
