/* Decides whether a table for people shows the totals, and where it says that they are totals. */
#include "output/page.h"
#include "util/map.h"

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
