/* The views that there are. */
#include "frontend.h"
#include "util/text.h"

#include <string.h>

/* VIEW(name) stands for the gpustat_name_entry that the view's own file defines. */
/* clang-format off */
#define EACH_VIEW(VIEW) \
    VIEW(summary)       \
    VIEW(free)          \
    VIEW(fit)           \
    VIEW(why)           \
    VIEW(quota)         \
    VIEW(top)           \
    VIEW(status)        \
    VIEW(nodes)         \
    VIEW(jobs)          \
    VIEW(users)         \
    VIEW(queue)         \
    VIEW(live)          \
    VIEW(usage)         \
    VIEW(waste)         \
    VIEW(history)       \
    VIEW(sample)        \
    VIEW(record)        \
    VIEW(snapshot)      \
    VIEW(mine)          \
    VIEW(will_run)      \
    VIEW(allocation)
/* clang-format on */

#define DECLARATION(name) extern const struct gpustat_view_entry gpustat_##name##_entry;
#define ADDRESS(name) &gpustat_##name##_entry,

EACH_VIEW(DECLARATION)
const struct gpustat_view_entry *const gpustat_views[] = {EACH_VIEW(ADDRESS) NULL};

static void refuse_view(const char *name, struct gpustat_error *error)
{
    struct gpustat_pool pool = {0};
    struct gpustat_list names = {0};
    for (size_t i = 0; gpustat_views[i]; i++)
        if (gpustat_views[i]->help)
            gpustat_list_add(&pool, &names, gpustat_views[i]->view->name);

    gpustat_error_set(error, GPUSTAT_USAGE, "no view '%s'%s; the views are: %s", name,
                      gpustat_suggestion(&pool, gpustat_span_of(name), &names),
                      gpustat_list_join(&pool, &names, ", "));
    gpustat_pool_release(&pool);
}

const struct gpustat_view_entry *gpustat_find_view(const char *name, bool only_listed,
                                                   struct gpustat_error *error)
{
    for (size_t i = 0; gpustat_views[i]; i++) {
        const struct gpustat_view_entry *entry = gpustat_views[i];
        if (strcmp(entry->view->name, name) == 0 && (entry->help || !only_listed))
            return entry;
    }

    refuse_view(name, error);
    return NULL;
}

bool gpustat_view_takes(const struct gpustat_view_entry *entry,
                        const struct gpustat_setting *setting)
{
    struct gpustat_span name = gpustat_span_of(setting->name);
    return gpustat_commas_have(entry->takes, name) || gpustat_commas_have("help,version", name);
}

struct gpustat_list gpustat_views_taking(struct gpustat_pool *pool,
                                         const struct gpustat_setting *setting)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; gpustat_views[i]; i++)
        if (gpustat_views[i]->help && gpustat_view_takes(gpustat_views[i], setting))
            gpustat_list_add(pool, &names, gpustat_views[i]->view->name);
    return names;
}

const char *gpustat_default_in(const struct gpustat_view_entry *entry,
                               const struct gpustat_setting *setting)
{
    for (size_t i = 0; entry->defaults && entry->defaults[i]; i++) {
        struct gpustat_span rest = gpustat_span_of(entry->defaults[i]);
        if (gpustat_span_skip(&rest, setting->name) && gpustat_span_skip(&rest, "="))
            return rest.at;
    }
    return setting->fallback;
}
