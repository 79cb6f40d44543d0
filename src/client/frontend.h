/* All that the command, `top` and the plugin see beside gpustat.h. */
#ifndef GPUSTAT_CLIENT_FRONTEND_H
#define GPUSTAT_CLIENT_FRONTEND_H

#include "gpustat/gpustat.h"

#include "output/format.h"     /* the text of cells and messages */
#include "sched/sbatch/desc.h" /* srun's options */
#include "settings/table.h"    /* their own settings */
#include "store/save.h"        /* --output */
#include "util/files.h"
#include "util/signals.h"
#include "util/units.h"
#include "views/view.h"    /* the help */
#include "worker/worker.h" /* deadlines */

/* A front end finds its own settings here, such as --output. */
struct gpustat_question {
    struct gpustat_pool pool;
    uint64_t number; /* among its client's */
    const struct gpustat_view_entry *entry;
    struct gpustat_read_plan plan;
    struct gpustat_style style;
    bool is_for_display;
};

/* For a front end that will only render the report, in the question's style and before the client's
 * next run: what that does not show need not be read, and no row copied. Accepts NULL. */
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
