/* Says under a table what its rows do not: shared values, the legend, notes and the data's age. */
#include "output/format.h"
#include "table.h"
#include "util/units.h"

#define PROSE_INDENT 2

static void put_sentence(const struct gpustat_page *page, const struct gpustat_grid *grid,
                         const char *prefix, const char *text)
{
    struct gpustat_buffer sentence = {0};
    gpustat_put(&sentence, prefix);
    gpustat_put_safe(&sentence, text, gpustat_grid_escape(grid));

    gpustat_put_wrapped(page->out, gpustat_buffer_text(&sentence), 0, page->style->width);
    gpustat_buffer_release(&sentence);
}

static void put_sentences(const struct gpustat_page *page, const struct gpustat_grid *grid,
                          const char *prefix, const struct gpustat_list *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        put_sentence(page, grid, prefix, texts->items[i]);
}

void gpustat_put_prose(const struct gpustat_page *page, const struct gpustat_grid *grid,
                       const struct gpustat_prose *prose)
{
    for (size_t i = 0; i < prose->count; i++) {
        const struct gpustat_line *line = &prose->at[i];
        size_t indent = line->is_indented ? PROSE_INDENT : 0;
        struct gpustat_buffer safe = {0};
        gpustat_put_safe(&safe, line->text, gpustat_grid_escape(grid));

        if (safe.length == 0)
            gpustat_put(page->out, "\n");
        else if (line->is_command)
            gpustat_put_command(page->out, gpustat_buffer_text(&safe), indent, page->style->width);
        else
            gpustat_put_wrapped(page->out, gpustat_buffer_text(&safe), indent, page->style->width);
        gpustat_buffer_release(&safe);
    }
}

/* The columns that left the table for being the same in every row. */
static void put_constants(struct gpustat_page *page, const struct gpustat_grid *grid)
{
    struct gpustat_buffer *values = gpustat_empty_scratch(page);

    for (size_t i = 0; i < grid->column_count; i++) {
        const struct gpustat_grid_column *column = &grid->columns[i];
        if (column->place != GPUSTAT_IN_FOOTER)
            continue;

        gpustat_add_titled(values, grid, column, column->first_known);
        if (column->is_partly_unknown)
            gpustat_put(values, " (where known)");
    }

    if (values->length)
        put_sentence(page, grid, "In every row: ", gpustat_buffer_text(values));
}

/* Where and when the data is from. */
static const char *describe_origin(const struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer text = {0};

    if (report->clusters.count) {
        const char *clusters = gpustat_list_join(report->pool, &report->clusters, ", ");
        gpustat_putf(&text, "Cluster %s as of ", clusters);
    } else {
        gpustat_put(&text, "As of ");
    }
    gpustat_put_time(&text, report->time, GPUSTAT_LOCAL_ZONED);

    /* An age in a file would be wrong by the time it is read. */
    if (report->from_snapshot && !page->style->in_file) {
        gpustat_put(&text, " (a snapshot, ");
        gpustat_put_age(&text, page->style->now - report->time);
        gpustat_put(&text, " old)");
    }

    return gpustat_buffer_keep(&text, report->pool);
}

void gpustat_put_footer(struct gpustat_page *page, const struct gpustat_grid *grid, bool has_bars)
{
    const struct gpustat_report *report = page->report;
    const struct gpustat_style *style = page->style;

    put_constants(page, grid);

    if (has_bars)
        gpustat_put_legend(page->out, report->unavailable, grid->utf8, style->color);
    else if (report->unavailable)
        put_sentence(page, grid, "Unavailable: ", report->unavailable);

    if (report->spare_note)
        put_sentence(page, grid, "", report->spare_note);
    put_sentences(page, grid, "", &report->notes);
    gpustat_put_prose(page, grid, &report->close);

    /* Whoever reads a file does not see the stderr of the run that wrote it. */
    if (style->in_file)
        put_sentences(page, grid, "Warning: ", &report->warnings);

    if (style->in_file || report->from_snapshot)
        put_sentence(page, grid, "", describe_origin(page));
}
