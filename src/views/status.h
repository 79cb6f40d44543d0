/* The reports that `status` arranges, and ways to look things up in them. */
#ifndef GPUSTAT_VIEWS_STATUS_H
#define GPUSTAT_VIEWS_STATUS_H

#include "common.h"
#include "gpustat/gpustat.h"
#include "sched/fit/fit.h"
#include "view.h"

/* Their order in report->sections. A snapshot without jobs has no queue. Metrics have one more
 * section at the end, on `sample`. */
enum {
    GPUSTAT_SUMMARY_SECTION,
    GPUSTAT_NODES_SECTION,
    GPUSTAT_QUEUE_SECTION,
    GPUSTAT_SECTION_COUNT,
};

/* The page of `status`, from its rows and its sections. */

struct gpustat_places_to_ask {
    struct gpustat_gpu_clusters clusters;
    const struct gpustat_common_access **access; /* of each */
    struct gpustat_fit_rows fits;                /* none unless the format is HTML */
};

/* It comes before the sections, which take the plan from its model. */
int gpustat_find_places_to_ask(struct gpustat_pool *pool, const struct gpustat_inputs *inputs,
                               struct gpustat_places_to_ask *places, struct gpustat_error *error);

void gpustat_chart_status(const struct gpustat_inputs *inputs,
                          const struct gpustat_places_to_ask *places,
                          struct gpustat_report *report);
/* Its first two blocks: what is free, and where to ask for it. */
void gpustat_chart_places(const struct gpustat_places_to_ask *to_ask,
                          struct gpustat_report *report);

#endif
