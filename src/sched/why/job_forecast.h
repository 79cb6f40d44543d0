/* The forecast for jobs that wait, and the chains of jobs that they depend on. */
#ifndef GPUSTAT_SCHED_WHY_JOB_FORECAST_H
#define GPUSTAT_SCHED_WHY_JOB_FORECAST_H

#include "pending_reason.h"
#include "sched/forecast/forecast.h"

void gpustat_forecast_pending(const struct gpustat_sched *sched,
                              const struct gpustat_pending_reasons *reasons, int64_t work);

#endif
