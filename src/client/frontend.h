/* The insides of a question. A door finds its own settings here, such as --output. */
#ifndef GPUSTAT_CLIENT_FRONTEND_H
#define GPUSTAT_CLIENT_FRONTEND_H

#include "gpustat/gpustat.h"
#include "views/view.h"

struct gpustat_question {
    struct gpustat_pool pool;
    uint64_t number; /* among its client's */
    const struct gpustat_view_entry *entry;
    struct gpustat_read_plan plan;
    struct gpustat_style style;
};

/* For a door that will only render the report, in the question's style: what that does not show
 * need not be read. Accepts NULL. */
void gpustat_ask_for_display(struct gpustat_question *question);

/* The views that there are. */

/* In the order of --help. The first is the default, and NULL ends them. */
extern const struct gpustat_view_entry *const gpustat_views[];

/* Fails, listing the views, unless there is one of that name. */
const struct gpustat_view_entry *gpustat_find_view(const char *name, bool only_listed,
                                                   struct gpustat_error *error);

bool gpustat_view_takes(const struct gpustat_view_entry *entry,
                        const struct gpustat_setting *setting);
/* The names of the listed views that take it. */
struct gpustat_list gpustat_views_taking(struct gpustat_pool *pool,
                                         const struct gpustat_setting *setting);

/* The text of a setting's default in this view, or NULL. */
const char *gpustat_default_in(const struct gpustat_view_entry *entry,
                               const struct gpustat_setting *setting);

#endif
