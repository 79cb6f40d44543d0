#include "output/html/html.h"

/* The attribute that aligns numbers to the right or lets long texts wrap, or "". */
static const char *alignment_of(const struct gpustat_column *column)
{
    if (gpustat_is_number(column->kind))
        return " class=\"n\"";
    if ((column->flags & GPUSTAT_PROSE) || column->kind == GPUSTAT_HOSTS)
        return " class=\"w\"";
    return "";
}

static void put_table_head(struct gpustat_page *page)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<thead><tr>");
    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (gpustat_is_picture(column->kind))
            continue;

        gpustat_putf(out, "<th scope=\"col\"%s title=\"", alignment_of(column));
        gpustat_put_html_text(out, column->help);
        gpustat_putf(out, "\">%s</th>", column->title);
    }
    gpustat_put(out, "</tr></thead>\n");
}

static void put_row(struct gpustat_page *page, const struct gpustat_cell *row, bool is_total)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<tr>");
    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (gpustat_is_picture(column->kind))
            continue;

        gpustat_put(out, "<td");
        gpustat_put(out, alignment_of(column));
        gpustat_put(out, ">");

        bool has_value = !is_total || !(column->flags & GPUSTAT_ROWS_ONLY);
        if (has_value)
            gpustat_put_html_cell(page, row, page->chosen[i]);
        else if (i == gpustat_total_position(page))
            gpustat_put(out, "Total");

        gpustat_put(out, "</td>");
    }
    gpustat_put(out, "</tr>\n");
}

void gpustat_put_html_table(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;

    /* With a tabindex, a wide table can be scrolled from the keyboard. */
    gpustat_put(out, "<div class=\"scroll\" tabindex=\"0\"><table>\n");
    put_table_head(page);

    gpustat_put(out, "<tbody>\n");
    for (size_t i = 0; i < report->rows.count; i++)
        put_row(page, report->rows.at[i], false);
    gpustat_put(out, "</tbody>\n");

    if (gpustat_shows_totals(page)) {
        gpustat_put(out, "<tfoot>\n");
        for (size_t i = 0; i < report->totals.count; i++)
            put_row(page, report->totals.at[i], true);
        gpustat_put(out, "</tfoot>\n");
    }

    gpustat_put(out, "</table></div>\n");
}

void gpustat_put_html_paragraphs(struct gpustat_buffer *out, const char *opening_tag,
                                 const struct gpustat_list *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        gpustat_put(out, opening_tag);
        gpustat_put_html_text(out, texts->items[i]);
        gpustat_put(out, "</p>\n");
    }
}
