/* The cards of a page: bars, and headline figures. */
#include "html.h"

#include <inttypes.h>

static void put_bar_part(struct gpustat_buffer *out, const char *name, int64_t count)
{
    /* The style sheet gives every part a least width, so an empty one must not be there. */
    if (count == 0)
        return;

    gpustat_putf(out, "<i class=\"%s\" style=\"flex:%" PRId64 "\"></i>", name, count);
}

void gpustat_put_html_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar)
{
    /* A screen reader gets the same from the figures beside it. */
    gpustat_put(out, "<div class=\"bar\" aria-hidden=\"true\">");
    put_bar_part(out, "used", bar->used);
    put_bar_part(out, "unavailable", bar->unavailable);
    put_bar_part(out, "available", bar->available);
    gpustat_put(out, "</div>");
}

static void put_bar_and_counts(struct gpustat_buffer *out, const struct gpustat_bar *bar)
{
    gpustat_put_html_bar(out, bar);
    gpustat_putf(out, "<p><b>%" PRId64 " available</b>, ", bar->available);
    gpustat_putf(out, "%" PRId64 " used, ", bar->used);
    gpustat_putf(out, "%" PRId64 " unavailable</p>", bar->unavailable);
}

/* The row's names, such as its partition and type. */
static void put_card_title(struct gpustat_page *page, const struct gpustat_cell *row)
{
    const char *separator = "";

    gpustat_put(page->out, "<h3>");
    for (size_t i = 0; i < page->count; i++) {
        size_t column = page->chosen[i];
        if (!(page->columns[column].flags & GPUSTAT_LABEL) || !row[column].known)
            continue;

        gpustat_put(page->out, separator);
        gpustat_put_readable(gpustat_empty_scratch(page), page, row, column);
        gpustat_put_html_text(page->out, gpustat_buffer_text(&page->scratch));
        separator = " &middot; ";
    }
    gpustat_put(page->out, "</h3>");
}

static void put_card(struct gpustat_page *page, const struct gpustat_cell *row, size_t picture)
{
    gpustat_put(page->out, "<section class=\"card\">");
    put_card_title(page, row);

    if (row[picture].known)
        put_bar_and_counts(page->out, row[picture].bar);
    else
        gpustat_put(page->out, "<p>unknown</p>");

    gpustat_put(page->out, "</section>\n");
}

static void put_cards_by(struct gpustat_page *page, const char *grouping,
                         const struct gpustat_rows *rows, size_t picture)
{
    if (rows->count == 0)
        return;

    gpustat_putf(page->out, "<h2>By %s</h2>\n", grouping);

    gpustat_put(page->out, "<div class=\"cards\">\n");
    for (size_t i = 0; i < rows->count; i++)
        put_card(page, rows->at[i], picture);
    gpustat_put(page->out, "</div>\n");
}

static void put_legend(struct gpustat_buffer *out, const struct gpustat_report *report)
{
    const char *unavailable = "unavailable";
    if (report->unavailable)
        unavailable = gpustat_print(report->pool, "unavailable: %s", report->unavailable);

    gpustat_put(out, "<p class=\"legend\">");
    gpustat_put_html_key(out, "used", "used");
    gpustat_put_html_key(out, "unavailable", unavailable);
    gpustat_put_html_key(out, "available", "available");
    gpustat_put(out, "</p>\n");
}

/* What the rows have and the totals lack, such as "partition"; or NULL. */
static const char *grouping_of_rows(const struct gpustat_report *report)
{
    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &report->view->columns[i];
        if ((column->flags & GPUSTAT_ROWS_ONLY) && gpustat_column_exists(column, report->mode))
            return column->key;
    }
    return NULL;
}

void gpustat_put_html_cards(struct gpustat_page *page, size_t picture)
{
    const struct gpustat_report *report = page->report;

    put_legend(page->out, report);
    if (!gpustat_totals_repeat_rows(page))
        put_cards_by(page, "type", &report->totals, picture);

    const char *grouping = grouping_of_rows(report);
    if (grouping)
        put_cards_by(page, grouping, &report->rows, picture);
}

void gpustat_put_html_tiles(struct gpustat_buffer *out, const struct gpustat_block *block)
{
    if (block->tile_count == 0)
        return;

    gpustat_put(out, "<div class=\"tiles\">\n");
    for (size_t i = 0; i < block->tile_count; i++) {
        gpustat_put(out, "<div class=\"card\">");
        gpustat_put_html_element(out, "p", block->tiles[i].label);
        gpustat_put_html_element(out, "strong", block->tiles[i].value);
        gpustat_put_html_element(out, "p", block->tiles[i].remark);
        gpustat_put(out, "</div>\n");
    }
    gpustat_put(out, "</div>\n");
}
