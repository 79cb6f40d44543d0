#ifndef GPUSTAT_STORE_LOG_WRITE_H
#define GPUSTAT_STORE_LOG_WRITE_H

#include "acct/history/sample.h"

/* Appends the sample as one line of a history log. Failure shows in out->failed. */
void gpustat_put_sample(struct gpustat_buffer *out, const struct gpustat_sample *sample);

#endif
