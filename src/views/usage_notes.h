/* What `usage` says beside its rows. `export` is the file that was read, or NULL. */
#ifndef GPUSTAT_VIEWS_USAGE_NOTES_H
#define GPUSTAT_VIEWS_USAGE_NOTES_H

#include "acct/usage.h"

/* Fails if the source has none of the jobs that the query names. */
int gpustat_check_named_jobs(const struct gpustat_ledger *ledger, const char *export,
                             struct gpustat_error *error);

/* Why some figures are unknown, and what the others mean. */
void gpustat_explain_usage(struct gpustat_ledger *ledger, const char *export,
                           struct gpustat_report *report);

#endif
