/* The charts of `usage`, for a ledger whose study has the page's sheets. */
#ifndef GPUSTAT_VIEWS_USAGE_PAGE_H
#define GPUSTAT_VIEWS_USAGE_PAGE_H

#include "acct/usage.h"

void gpustat_chart_usage(struct gpustat_ledger *ledger, struct gpustat_report *report);

#endif
