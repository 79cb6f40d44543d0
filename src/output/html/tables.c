/* A report's rows as a table. */
#include "html.h"

/* With more columns than these, a table's rows wrap on a phone. */
#define MOST_NARROW_COLUMNS 5
/* A longer word may be broken, so that its table fits. */
#define LONGEST_WHOLE_WORD 10

/* The report's own bars are on its cards. */
static bool is_in_table(const struct gpustat_page *page, size_t position)
{
    enum gpustat_kind kind = gpustat_chosen_column(page, position)->kind;

    return kind == GPUSTAT_BAR ? page->is_part : kind != GPUSTAT_SERIES;
}

static const char *class_of(const struct gpustat_column *column)
{
    bool is_kept = column->flags & GPUSTAT_KEPT;

    if (column->kind == GPUSTAT_BAR)
        return "p";
    if (column->flags & GPUSTAT_LABEL)
        return "l";
    if (gpustat_is_number(column->kind))
        return is_kept ? "n k" : "n";
    if ((column->flags & (GPUSTAT_PROSE | GPUSTAT_COMMAND)) || column->kind == GPUSTAT_HOSTS)
        return is_kept ? "w k" : "w";
    return is_kept ? "k" : "t";
}

/* A wide table has its headings once more, for the cells of a wrapped row. They are our own text.
 */
static void open_table(struct gpustat_page *page)
{
    struct gpustat_buffer *labels = gpustat_empty_scratch(page);
    size_t count = 0;

    for (size_t i = 0; i < page->count; i++)
        if (is_in_table(page, i))
            gpustat_putf(labels, "--c%zu:'%s';", ++count, gpustat_chosen_column(page, i)->title);

    /* With a tabindex, a wide table can be scrolled from the keyboard. */
    gpustat_open_focusable(page, "div");
    gpustat_put(page->out, " class=\"scroll\" tabindex=\"0\"><table");
    if (count > MOST_NARROW_COLUMNS && !page->report->view->is_narrow)
        gpustat_putf(page->out, " class=\"wide\" style=\"%s\"", gpustat_buffer_text(labels));
    gpustat_put(page->out, ">\n");
}

static void put_table_head(struct gpustat_page *page)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<thead><tr>");
    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (!is_in_table(page, i))
            continue;

        gpustat_putf(out, "<th scope=\"col\" class=\"%s\" title=\"", class_of(column));
        gpustat_put_html_text(out, column->help);
        gpustat_putf(out, "\">%s</th>", column->title);
    }
    gpustat_put(out, "</tr></thead>\n");
}

static bool has_long_word(struct gpustat_span text)
{
    for (struct gpustat_span word; gpustat_span_next(&text, ' ', &word);)
        if (word.length > LONGEST_WHOLE_WORD)
            return true;
    return false;
}

static void put_cell(struct gpustat_page *page, const struct gpustat_cell *row, size_t position)
{
    const struct gpustat_column *column = gpustat_chosen_column(page, position);
    const struct gpustat_cell *cell = &row[page->chosen[position]];
    struct gpustat_buffer *out = page->out;
    bool is_empty = !gpustat_says_something(column, cell) && !(column->flags & GPUSTAT_KEPT);

    struct gpustat_buffer *text = gpustat_empty_scratch(page);
    if (column->kind != GPUSTAT_BAR)
        gpustat_put_readable(text, page, row, page->chosen[position]);

    gpustat_put(out, "<td class=\"");
    gpustat_put(out, class_of(column));
    gpustat_put(out, has_long_word(gpustat_buffer_span(text)) ? " b" : "");
    gpustat_put(out, is_empty ? " e\">" : "\">");

    if (column->kind != GPUSTAT_BAR)
        gpustat_put_html_text(out, gpustat_buffer_text(text));
    else if (cell->known)
        gpustat_put_html_bar(out, cell->bar);
    gpustat_put(out, "</td>");
}

static void put_rows(struct gpustat_page *page, const struct gpustat_rows *rows, bool are_totals)
{
    struct gpustat_buffer *out = page->out;

    /* A tfoot would be printed on every sheet. */
    gpustat_put(out, are_totals ? "<tbody class=\"total\">\n" : "<tbody>\n");
    for (size_t r = 0; r < rows->count; r++) {
        gpustat_put(out, "<tr>");

        for (size_t i = 0; i < page->count; i++) {
            if (!is_in_table(page, i))
                continue;

            if (!are_totals || !(gpustat_chosen_column(page, i)->flags & GPUSTAT_ROWS_ONLY))
                put_cell(page, rows->at[r], i);
            else if (i == gpustat_total_position(page))
                gpustat_put(out, "<td class=\"l\">Total</td>");
            else
                gpustat_put(out, "<td class=\"e\"></td>");
        }
        gpustat_put(out, "</tr>\n");
    }
    gpustat_put(out, "</tbody>\n");
}

void gpustat_put_html_table(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    if (report->rows.count == 0 && report->totals.count == 0)
        return;

    open_table(page);
    put_table_head(page);
    put_rows(page, &report->rows, false);
    if (gpustat_shows_totals(page))
        put_rows(page, &report->totals, true);
    gpustat_put(page->out, "</table></div>\n");
}
