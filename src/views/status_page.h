/* The page of `status`, from its rows and its sections. */
#ifndef GPUSTAT_VIEWS_STATUS_PAGE_H
#define GPUSTAT_VIEWS_STATUS_PAGE_H

#include "view.h"

void gpustat_chart_status(const struct gpustat_inputs *inputs, struct gpustat_report *report);

#endif
