/* The views that there are. */
#ifndef GPUSTAT_CLIENT_REGISTRY_H
#define GPUSTAT_CLIENT_REGISTRY_H

#include "views/view.h"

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
