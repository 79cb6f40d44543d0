/* Chooses a page's columns, and whether it shows the totals. */
#include "page.h"

#include "util/map.h"

#include <limits.h>

/* They get a choice of columns, and pictures; programs get all the data. */
static bool is_for_people(const struct gpustat_page *page)
{
    return page->style->format == GPUSTAT_TABLE || page->style->format == GPUSTAT_HTML;
}

static bool any_says_something(const struct gpustat_page *page, const struct gpustat_rows *rows,
                               size_t column)
{
    for (size_t i = 0; i < rows->count; i++)
        if (gpustat_says_something(&page->columns[column], &rows->at[i][column]))
            return true;
    return false;
}

static bool is_shown_by_default(const struct gpustat_page *page, size_t index)
{
    const struct gpustat_report *report = page->report;
    const struct gpustat_column *column = &page->columns[index];

    if (!gpustat_column_exists(column, report->mode))
        return false;
    if (!is_for_people(page))
        return column->kind != GPUSTAT_BAR;

    uint64_t spare =
        page->style->format == GPUSTAT_HTML ? report->spare_in_page : report->spare_columns;
    if (index < sizeof spare * CHAR_BIT && (spare >> index & 1))
        return false;

    if (column->flags & GPUSTAT_SHOWN)
        return true;
    if ((column->flags & GPUSTAT_IF_SEVERAL) && report->clusters.count > 1)
        return true;
    if (!(column->flags & GPUSTAT_IF_ANY))
        return false;

    return any_says_something(page, &report->rows, index) ||
           any_says_something(page, &report->totals, index);
}

static bool is_chosen(const struct gpustat_page *page, size_t index)
{
    for (size_t i = 0; i < page->count; i++)
        if (page->chosen[i] == index)
            return true;
    return false;
}

static void choose_first_columns(struct gpustat_page *page)
{
    struct gpustat_span rest = gpustat_span_of(page->report->by_list);

    for (struct gpustat_span key; gpustat_span_next(&rest, ',', &key);)
        for (size_t i = 0; i < page->report->view->column_count; i++)
            if (gpustat_span_is(gpustat_span_trim(key), page->columns[i].key) &&
                is_shown_by_default(page, i) && !is_chosen(page, i))
                page->chosen[page->count++] = i;
}

/* For people, sentences come after the short values. */
static void choose_default_columns(struct gpustat_page *page)
{
    unsigned late = is_for_people(page) ? GPUSTAT_PROSE : 0;
    if (is_for_people(page))
        choose_first_columns(page);

    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < page->report->view->column_count; i++)
            if (((page->columns[i].flags & late) != 0) == round && is_shown_by_default(page, i) &&
                !is_chosen(page, i))
                page->chosen[page->count++] = i;
}

static int choose_by_name(struct gpustat_page *page, struct gpustat_span name,
                          struct gpustat_error *error)
{
    int index = gpustat_find_column(page->report->view, page->report->mode, name, error);
    if (index < 0)
        return -1;

    const struct gpustat_column *column = &page->columns[index];
    if (column->kind == GPUSTAT_BAR && !is_for_people(page))
        return gpustat_misuse(error, "column '%s' is a picture; use --format table or html",
                              column->key);

    /* This also keeps `chosen` within its size. */
    if (is_chosen(page, (size_t)index))
        return gpustat_misuse(error, "column '%s' is named twice; name it once", column->key);

    page->chosen[page->count++] = (size_t)index;
    return 0;
}

int gpustat_choose_columns(struct gpustat_page *page, struct gpustat_error *error)
{
    const struct gpustat_report *report = page->report;

    page->chosen = gpustat_alloc(report->pool, report->view->column_count, sizeof *page->chosen);

    if (!page->style->columns) {
        choose_default_columns(page);
        return 0;
    }

    struct gpustat_span rest = gpustat_span_of(page->style->columns);
    struct gpustat_span name;
    while (gpustat_span_next(&rest, ',', &name))
        if (choose_by_name(page, gpustat_span_trim(name), error) < 0)
            return -1;
    return 0;
}

void gpustat_write_part(const struct gpustat_page *whole, const struct gpustat_report *report,
                        void (*write)(struct gpustat_page *page))
{
    struct gpustat_style style = *whole->style;
    style.columns = NULL;

    struct gpustat_error error = {0};
    struct gpustat_page page = {.report = report,
                                .style = &style,
                                .columns = report->view->columns,
                                .out = whole->out,
                                .is_part = true,
                                .ids = whole->ids};
    if (gpustat_choose_columns(&page, &error) == 0)
        write(&page);

    gpustat_error_clear(&error);
    gpustat_buffer_release(&page.scratch);
}

size_t gpustat_total_position(const struct gpustat_page *page)
{
    /* A script would take a total for one more row. */
    if (page->style->no_header)
        return page->count;

    for (size_t i = 0; i < page->count; i++)
        if (gpustat_chosen_column(page, i)->flags & GPUSTAT_ROWS_ONLY)
            return i;
    return page->count;
}

/* The values that a row has in common with a total, as one text in page->scratch. */
static const char *summed_values(struct gpustat_page *page, const struct gpustat_cell *row)
{
    struct gpustat_buffer *text = gpustat_empty_scratch(page);

    for (size_t i = 0; i < page->report->view->column_count; i++) {
        if (page->columns[i].flags & GPUSTAT_ROWS_ONLY)
            continue;

        gpustat_put_exact(text, page->columns[i].kind, &row[i]);
        gpustat_put(text, "\n");
    }

    return gpustat_buffer_text(text);
}

bool gpustat_totals_repeat_rows(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    if (report->totals.count != report->rows.count)
        return false;

    struct gpustat_map rows = {0};
    for (size_t i = 0; i < report->rows.count; i++)
        gpustat_set_add(report->pool, &rows, summed_values(page, report->rows.at[i]));

    for (size_t i = 0; i < report->totals.count; i++)
        if (!gpustat_set_has(&rows, summed_values(page, report->totals.at[i])))
            return false;
    return true;
}

bool gpustat_shows_totals(struct gpustat_page *page)
{
    if (page->report->totals.count == 0)
        return false;
    if (gpustat_total_position(page) == page->count)
        return false;

    return !gpustat_totals_repeat_rows(page);
}
