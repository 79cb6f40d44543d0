/* The insides of a question. A door finds its own settings here, such as --output. */
#ifndef GPUSTAT_CLIENT_QUESTION_H
#define GPUSTAT_CLIENT_QUESTION_H

#include "gpustat/gpustat.h"
#include "views/view.h"

struct gpustat_question {
    struct gpustat_pool pool;
    uint64_t number; /* among its client's */
    const struct gpustat_view_entry *entry;
    struct gpustat_plan plan;
    struct gpustat_style style;
};

/* For a door that will only render the report, in the question's style: what that does not show
 * need not be read. Accepts NULL. */
void gpustat_ask_for_display(struct gpustat_question *question);

#endif
