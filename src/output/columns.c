/* Finds the column that a user or a program names. */
#include "report.h"
#include "util/text.h"

#include <string.h>

bool gpustat_column_exists(const struct gpustat_column *column, unsigned mode)
{
    return column->modes == 0 || (column->modes & mode);
}

/* The column's position, or -1. A key wins over another column's title. */
static int position_of(const struct gpustat_view *view, unsigned mode, struct gpustat_span name)
{
    int by_title = -1;

    for (size_t i = 0; i < view->column_count; i++) {
        const struct gpustat_column *column = &view->columns[i];
        if (!gpustat_column_exists(column, mode))
            continue;

        if (gpustat_span_is_nocase(name, column->key))
            return (int)i;
        if (by_title < 0 && gpustat_span_is_nocase(name, column->title))
            by_title = (int)i;
    }
    return by_title;
}

static int fail_to_find(const struct gpustat_view *view, unsigned mode, struct gpustat_span name,
                        struct gpustat_error *error)
{
    struct gpustat_pool pool = {0};
    struct gpustat_list keys = {0};

    for (size_t i = 0; i < view->column_count; i++)
        if (gpustat_column_exists(&view->columns[i], mode))
            gpustat_list_add(&pool, &keys, view->columns[i].key);

    const char *suggestion = gpustat_suggestion(&pool, name, &keys);
    const char *choices = gpustat_list_join(&pool, &keys, ", ");
    gpustat_error_set(error, GPUSTAT_USAGE, "no column '%.*s' in %s%s; the columns are: %s",
                      GPUSTAT_SPAN_ARGS(name), view->name, suggestion, choices);

    gpustat_pool_release(&pool);
    return -1;
}

int gpustat_find_column(const struct gpustat_view *view, unsigned mode, struct gpustat_span name,
                        struct gpustat_error *error)
{
    int position = position_of(view, mode, name);
    if (position < 0)
        return fail_to_find(view, mode, name, error);

    return position;
}

struct gpustat_cell gpustat_report_cell(const struct gpustat_report *report,
                                        const struct gpustat_cell *row, const char *key)
{
    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &report->view->columns[i];
        if (strcmp(column->key, key) == 0 && gpustat_column_exists(column, report->mode))
            return row[i];
    }
    return (struct gpustat_cell){0};
}
