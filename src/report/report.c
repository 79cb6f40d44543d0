#include "gpustat/report.h"

#include "base/suggest.h"

#include <math.h>
#include <stdlib.h>

struct gpustat_cell *gpustat_add_row(struct gpustat_report *report, struct gpustat_rows *rows)
{
    struct gpustat_cell *row = gpustat_alloc(report->pool, report->view->column_count, sizeof *row);
    struct gpustat_cell **added = row ? GPUSTAT_APPEND(report->pool, rows->at, rows->count) : NULL;
    return added ? *added = row : NULL;
}

void gpustat_note(struct gpustat_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    gpustat_list_add_once(report->pool, &report->notes,
                          gpustat_vprint(report->pool, format, arguments));
    va_end(arguments);
}

struct gpustat_cell gpustat_real(double value, int decimals)
{
    double scale = 1;
    while (decimals-- > 0)
        scale *= 10;
    return (struct gpustat_cell){.known = isfinite(value), .real = round(value * scale) / scale};
}

struct gpustat_cell gpustat_list_cell(struct gpustat_report *report, struct gpustat_list list)
{
    struct gpustat_list *copy = gpustat_alloc(report->pool, 1, sizeof *copy);
    if (copy)
        *copy = list;
    return (struct gpustat_cell){.known = copy != NULL, .list = copy};
}

bool gpustat_column_exists(const struct gpustat_column *column, unsigned mode)
{
    return column->modes == 0 || (column->modes & mode);
}

int gpustat_find_column(const struct gpustat_view *view, unsigned mode, struct gpustat_span name,
                        struct gpustat_error *error)
{
    for (int by_title = 0; by_title < 2; by_title++)
        for (size_t i = 0; i < view->column_count; i++) {
            const struct gpustat_column *column = &view->columns[i];
            if (gpustat_column_exists(column, mode) &&
                gpustat_span_is_nocase(name, by_title ? column->title : column->key))
                return (int)i;
        }

    struct gpustat_pool pool = {0};
    struct gpustat_list keys = {0};
    for (size_t i = 0; i < view->column_count; i++)
        if (gpustat_column_exists(&view->columns[i], mode))
            gpustat_list_add(&pool, &keys, view->columns[i].key);
    gpustat_error_set(error, GPUSTAT_USAGE, "no column '%.*s' in %s%s; the columns are: %s",
                      GPUSTAT_SPAN_ARGS(name), view->name, gpustat_suggestion(&pool, name, &keys),
                      gpustat_list_join(&pool, &keys, ", "));
    gpustat_pool_release(&pool);
    return -1;
}

static int compare_lists(const struct gpustat_list *a, const struct gpustat_list *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        int order = gpustat_natural_compare(a->items[i], b->items[i]);
        if (order)
            return order;
    }
    return gpustat_order((int64_t)a->count, (int64_t)b->count);
}

static double used_share(const struct gpustat_bar *bar)
{
    return (double)bar->used /
           (double)gpustat_max(1, bar->used + bar->unavailable + bar->available);
}

static int compare_reals(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_cells(enum gpustat_kind kind, const struct gpustat_cell *a,
                         const struct gpustat_cell *b)
{
    switch (kind) {
    case GPUSTAT_TEXT:
        return gpustat_natural_compare(a->text, b->text);
    case GPUSTAT_REAL:
        return compare_reals(a->real, b->real);
    case GPUSTAT_LIST:
    case GPUSTAT_HOSTS:
        return compare_lists(a->list, b->list);
    case GPUSTAT_BAR:
        return compare_reals(used_share(a->bar), used_share(b->bar));
    case GPUSTAT_SERIES:
        return compare_reals(a->series->ceiling, b->series->ceiling);
    default:
        return gpustat_order(a->integer, b->integer);
    }
}

struct sort_key {
    size_t column;
    enum gpustat_kind kind;
    bool descending;
};

struct sort_keys {
    size_t count;
    struct sort_key *at;
};

struct ranked {
    struct gpustat_cell *row;
    int64_t rank;
};

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct ranked *a = first, *b = second;
    const struct sort_keys *keys = context;
    for (size_t i = 0; i < keys->count; i++) {
        const struct sort_key *key = &keys->at[i];
        const struct gpustat_cell *x = &a->row[key->column], *y = &b->row[key->column];
        if (x->known != y->known)
            return x->known ? -1 : 1;
        int order = x->known ? compare_cells(key->kind, x, y) : 0;
        if (order)
            return key->descending ? -order : order;
    }
    return gpustat_order(a->rank, b->rank);
}

static void sort_rows(struct gpustat_pool *pool, struct gpustat_rows *rows, struct sort_keys *keys)
{
    struct ranked *ranked = gpustat_alloc(pool, rows->count, sizeof *ranked);
    if (!ranked)
        return;
    bool sorted = true;
    for (size_t i = 0; i < rows->count; i++) {
        ranked[i] = (struct ranked){rows->at[i], (int64_t)i};
        sorted = sorted && (i == 0 || compare_rows(&ranked[i - 1], &ranked[i], keys) < 0);
    }
    if (sorted)
        return;
    qsort_r(ranked, rows->count, sizeof *ranked, compare_rows, keys);
    for (size_t i = 0; i < rows->count; i++)
        rows->at[i] = ranked[i].row;
}

int gpustat_sort(struct gpustat_report *report, const char *keys, struct gpustat_error *error)
{
    struct sort_keys parsed = {0};
    for (struct gpustat_span rest = gpustat_span_of(keys), name;
         gpustat_span_next(&rest, ',', &name);) {
        name = gpustat_span_trim(name);
        bool descending = !gpustat_span_skip(&name, "+") && gpustat_span_skip(&name, "-");
        int column = gpustat_find_column(report->view, report->mode, name, error);
        if (column < 0)
            return -1;
        struct sort_key *added = GPUSTAT_APPEND(report->pool, parsed.at, parsed.count);
        if (!added)
            return gpustat_no_memory(error);
        *added = (struct sort_key){(size_t)column, report->view->columns[column].kind, descending};
    }
    sort_rows(report->pool, &report->rows, &parsed);
    sort_rows(report->pool, &report->totals, &parsed);
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}
