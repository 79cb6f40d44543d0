/* Sorts a report's rows by the columns that a user names. */
#include "report.h"

#include <stdlib.h>

struct sort_key {
    size_t column;
    enum gpustat_kind kind;
    bool descending;
};

struct sort_keys {
    size_t count;
    struct sort_key *at;
};

/* qsort is not stable, so each row remembers where it stood. */
struct ranked_row {
    struct gpustat_cell *cells;
    int64_t rank;
};

static int compare_lists(const struct gpustat_list *a, const struct gpustat_list *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        int order = strverscmp(a->items[i], b->items[i]);
        if (order)
            return order;
    }

    return gpustat_order((int64_t)a->count, (int64_t)b->count);
}

static double used_share(const struct gpustat_bar *bar)
{
    int64_t total = bar->used + bar->unavailable + bar->available;

    return (double)bar->used / (double)gpustat_max(1, total);
}

static int compare_reals(double a, double b)
{
    if (a < b)
        return -1;
    if (a > b)
        return 1;
    return 0;
}

/* Both cells are known. */
static int compare_values(enum gpustat_kind kind, const struct gpustat_cell *a,
                          const struct gpustat_cell *b)
{
    switch (kind) {
    case GPUSTAT_TEXT:
        return strverscmp(a->text, b->text);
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

static int compare_cells(const struct sort_key *key, const struct gpustat_cell *a,
                         const struct gpustat_cell *b)
{
    /* Unknown values go last in either direction. */
    if (!a->known || !b->known)
        return gpustat_order(b->known, a->known);

    int order = compare_values(key->kind, a, b);
    return key->descending ? -order : order;
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct ranked_row *a = first;
    const struct ranked_row *b = second;
    const struct sort_keys *keys = context;

    for (size_t i = 0; i < keys->count; i++) {
        const struct sort_key *key = &keys->at[i];
        int order = compare_cells(key, &a->cells[key->column], &b->cells[key->column]);
        if (order)
            return order;
    }

    return gpustat_order(a->rank, b->rank);
}

static bool is_sorted(const struct ranked_row *rows, size_t count, struct sort_keys *keys)
{
    for (size_t i = 1; i < count; i++)
        if (compare_rows(&rows[i - 1], &rows[i], keys) > 0)
            return false;
    return true;
}

static void sort_rows(struct gpustat_pool *pool, struct gpustat_rows *rows, struct sort_keys *keys)
{
    struct ranked_row *ranked = gpustat_alloc(pool, rows->count, sizeof *ranked);

    for (size_t i = 0; i < rows->count; i++)
        ranked[i] = (struct ranked_row){.cells = rows->at[i], .rank = (int64_t)i};

    /* Rows that follow Slurm's nodes are often in order already. */
    if (is_sorted(ranked, rows->count, keys))
        return;

    qsort_r(ranked, rows->count, sizeof *ranked, compare_rows, keys);
    for (size_t i = 0; i < rows->count; i++)
        rows->at[i] = ranked[i].cells;
}

/* `name` may start with "+" or "-", as in the --sort of sinfo and squeue. */
static int add_key(const struct gpustat_report *report, struct sort_keys *keys,
                   struct gpustat_span name, struct gpustat_error *error)
{
    bool descending = false;
    if (!gpustat_span_skip(&name, "+"))
        descending = gpustat_span_skip(&name, "-");

    int column = gpustat_find_column(report->view, report->mode, name, error);
    if (column < 0)
        return -1;

    struct sort_key *added = GPUSTAT_APPEND(report->pool, keys->at, keys->count);

    *added = (struct sort_key){
        .column = (size_t)column,
        .kind = report->view->columns[column].kind,
        .descending = descending,
    };
    return 0;
}

int gpustat_sort(struct gpustat_report *report, const char *keys, struct gpustat_error *error)
{
    struct sort_keys parsed = {0};
    struct gpustat_span rest = gpustat_span_of(keys);
    struct gpustat_span name;

    while (gpustat_span_next(&rest, ',', &name))
        if (add_key(report, &parsed, gpustat_span_trim(name), error) < 0)
            return -1;

    sort_rows(report->pool, &report->rows, &parsed);
    sort_rows(report->pool, &report->totals, &parsed);

    return 0;
}
