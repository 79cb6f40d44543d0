/* Which runs a query is about. */
#ifndef GPUSTAT_ACCT_RUN_FILTER_H
#define GPUSTAT_ACCT_RUN_FILTER_H

#include "run.h"

/* The share of the run that lies in the period, or -1 if it lies outside. */
double gpustat_share_inside(const struct gpustat_query *query, const struct gpustat_run *run);

/* Whether the run passes the query's filters on names. The ledger learns these either way, so that
 * a filter that matches nothing can be told what there is. */
bool gpustat_passes_filters(struct gpustat_ledger *ledger, const struct gpustat_run *run);

#endif
