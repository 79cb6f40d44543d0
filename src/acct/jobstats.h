/* The Jobstats summary in a job's AdminComment: "JS1:" and then base64(gzip(JSON)). */
#ifndef GPUSTAT_ACCT_JOBSTATS_H
#define GPUSTAT_ACCT_JOBSTATS_H

#include "util/text.h"

#define GPUSTAT_MAX_SUMMARY_BYTES ((size_t)4 << 20) /* inflated */
#define GPUSTAT_MAX_SUMMARY_DEPTH 32

/* How many of a job's GPUs were measured at zero, and above it. */
struct gpustat_usage {
    int64_t zero, busy;
    int64_t low;                /* those of `busy` that are under the reader's `below_pct` */
    int64_t memories;           /* GPUs whose used memory was read */
    double percent_sum;         /* of their means */
    int64_t peak_mib, card_mib; /* the most memory that one GPU used, and that one has; or 0 */
};

enum gpustat_summary_kind {
    GPUSTAT_NO_SUMMARY,
    GPUSTAT_SUMMARY_READ, /* also "JS1:Short" and "JS1:None", which measure nothing */
    GPUSTAT_SUMMARY_DAMAGED,
};

/* Buffers and zlib's state, kept from one job to the next. Start it zeroed. */
struct gpustat_jobstats {
    struct z_stream_s *stream;
    struct gpustat_buffer packed, json;
    int64_t below_pct;
};

enum gpustat_summary_kind gpustat_read_jobstats(struct gpustat_jobstats *reader,
                                                struct gpustat_span comment,
                                                struct gpustat_usage *usage);
void gpustat_jobstats_release(struct gpustat_jobstats *reader);

/* False for text that is not valid. */
bool gpustat_decode_base64(struct gpustat_span text, struct gpustat_buffer *out);

#endif
