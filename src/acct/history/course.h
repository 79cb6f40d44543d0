/* A track over the period, in equal steps. */
#ifndef GPUSTAT_ACCT_HISTORY_COURSE_H
#define GPUSTAT_ACCT_HISTORY_COURSE_H

#include "history.h"

#define GPUSTAT_COURSE_LENGTH 144

/* The time that samples cover, and sums weighted by it. */
struct gpustat_stretch {
    double weight, used, unavailable, total;
};

struct gpustat_course {
    struct gpustat_stretch steps[GPUSTAT_COURSE_LENGTH];
};

/* Adds these values of the history's current sample. Makes the course if it is NULL. */
void gpustat_add_to_course(const struct gpustat_history *history, struct gpustat_course **course,
                           struct gpustat_stretch values);

#endif
