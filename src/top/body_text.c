/* Pages of wrapped text: a row's details, the help, and why there are no rows. */
#include "layout.h"

#include <string.h>

static const char *const help[] = {
    "Tab, Shift-Tab, 1-6   another tab",
    "arrows, j, k, wheel   move; in a list, left and right scroll sideways",
    "PgUp, PgDn, Home, End move further",
    "Enter                 open: a type's nodes, a node's jobs, a job's reasons",
    "i                     all that is known of the row",
    "Esc                   go back, or clear the filter",
    "/                     filter by words, anywhere in a row",
    "s, r                  sort by the next column; reverse the order",
    "m                     nodes as a map or as a list",
    "q                     quit",
    "",
    "Summary  available GPUs are those that a small job would get, limits aside",
    "Free     what you can start now, after your limits and the queue's plan",
    "Nodes    a cell for each GPU; stranded ones have no core or memory left",
    "Jobs     who holds GPUs",
    "Queue    the demand, beside what is available",
    "Mine     your jobs, and why they wait",
    "",
    "* default partition  ~ inferred type  ! can be preempted  + by preempting",
    "top changes nothing. It reads less often while nobody types.",
};

/* Releases the text. `first` is the line to start at, and is kept within bounds. */
static void put_lines(struct top_canvas *canvas, struct gpustat_buffer *text, size_t *first)
{
    int64_t room = gpustat_max(1, canvas->height - TOP_HEADING_LINE - 1);
    struct gpustat_span line;
    int64_t count = 0;

    for (struct gpustat_span rest = gpustat_buffer_span(text);
         gpustat_span_next(&rest, '\n', &line);)
        count++;
    *first = (size_t)gpustat_max(0, gpustat_min((int64_t)*first, count - room));

    int64_t at = -(int64_t)*first;
    for (struct gpustat_span rest = gpustat_buffer_span(text);
         at < room && gpustat_span_next(&rest, '\n', &line); at++)
        if (at >= 0)
            top_put_at(canvas, TOP_HEADING_LINE + (int)at, 0, TOP_PLAIN,
                       gpustat_copy(&canvas->pool, line.at, line.length));
    gpustat_buffer_release(text);
}

static void add_wrapped(const struct top_canvas *canvas, struct gpustat_buffer *text,
                        const char *sentence)
{
    struct gpustat_buffer safe = {0};

    gpustat_put_safe(&safe, sentence, canvas->utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY);
    gpustat_put_wrapped(text, gpustat_buffer_text(&safe), TOP_MARGIN, (size_t)canvas->width);
    gpustat_buffer_release(&safe);
}

static void add_remarks(struct top_canvas *canvas, struct gpustat_buffer *text,
                        const struct top_table *table)
{
    for (size_t i = 0; i < table->note_count; i++)
        add_wrapped(canvas, text, table->notes[i]);
    for (size_t i = 0; i < table->warning_count; i++)
        add_wrapped(canvas, text, gpustat_print(&canvas->pool, "Warning: %s", table->warnings[i]));
}

static void add_row(struct top_canvas *canvas, struct gpustat_buffer *text,
                    const struct top_table *table, size_t row)
{
    int title_width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        title_width = (int)gpustat_max(title_width, top_width_of(table->columns[i].title));

    for (size_t i = 0; i < table->column_count; i++) {
        const struct top_column *column = &table->columns[i];
        const char *value = top_cell(table, row, i);
        if (column->is_empty || !*value || strcmp(value, "-") == 0)
            continue;

        bool fits = TOP_MARGIN + title_width + 2 + top_width_of(value) <= canvas->width;
        gpustat_putf(text, "%*s%-*s  %s\n", TOP_MARGIN, "", fits ? title_width : 0, column->title,
                     fits ? value : "");
        if (!fits && column->is_command)
            gpustat_put_command(text, value, TOP_MARGIN + 2, (size_t)canvas->width);
        else if (!fits)
            gpustat_put_wrapped(text, value, TOP_MARGIN + 2, (size_t)canvas->width);
    }
}

void top_lay_out_details(struct top_canvas *canvas, struct top_state *state)
{
    struct top_page *page = top_edit_page(state);
    const struct top_table *table = top_table_of(state);
    struct gpustat_buffer text = {0};

    if (top_has_selection(state))
        add_row(canvas, &text, table, state->rows[page->selected]);
    else
        add_wrapped(canvas, &text, "This row is gone. Esc goes back.");

    gpustat_put(&text, "\n");
    add_remarks(canvas, &text, table);
    put_lines(canvas, &text, &page->first_line);
}

void top_lay_out_help(struct top_canvas *canvas, struct top_state *state)
{
    struct gpustat_buffer text = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(help); i++)
        gpustat_putf(&text, " %s\n", help[i]);
    put_lines(canvas, &text, &state->help_line);
}

void top_lay_out_absence(struct top_canvas *canvas, const struct top_state *state)
{
    const struct top_page *page = top_page_of(state);
    const struct top_tab_state *tab = &state->tabs[page->tab];
    struct gpustat_buffer text = {0};
    gpustat_put(&text, "\n");

    if (tab->trouble.status)
        add_wrapped(canvas, &text, gpustat_error_text(&tab->trouble));
    else if (tab->table.bytes.length == 0)
        add_wrapped(canvas, &text, "Reading...");
    else if (page->filter.length)
        add_wrapped(canvas, &text, "No row matches. Esc clears the filter.");
    else
        add_wrapped(canvas, &text,
                    page->links ? "There are none. Esc goes back." : top_tabs[page->tab].empty);

    if (tab->table.row_count == 0)
        add_remarks(canvas, &text, &tab->table);
    put_lines(canvas, &text, &(size_t){0});
}
