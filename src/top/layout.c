/* The lines above and below the body. */
#include "layout.h"

#include <string.h>
#include <time.h>

static void put_tabs(struct top_canvas *canvas, const struct top_state *state)
{
    for (enum top_tab tab = 0; tab < TOP_TAB_COUNT; tab++) {
        bool is_open = tab == state->tab;
        const char *name = top_tab_is_named(state, tab) ? top_tabs[tab].name : "";
        const char *label = gpustat_print(&canvas->pool, is_open ? "[%d%s%s]" : " %d%s%s", tab + 1,
                                          *name ? " " : "", name);

        top_put_at(canvas, TOP_TABS_LINE, top_tab_column(state, tab),
                   is_open ? TOP_SELECTED : TOP_PLAIN, label);
    }

    const char *clusters = top_table_of(state)->clusters;
    int end = top_tab_column(state, TOP_TAB_COUNT) + 1;
    if (clusters)
        top_put_at(canvas, TOP_TABS_LINE,
                   (int)gpustat_max(end, canvas->width - top_width_of(clusters) - 1), TOP_STRONG,
                   clusters);
}

/* "Nodes of a100, gpu: 3 of 4, /h2" */
static const char *describe_page(struct top_canvas *canvas, const struct top_state *state)
{
    const struct top_page *page = top_page_of(state);
    struct gpustat_buffer text = {0};
    if (state->shows_help || page->form == TOP_AS_DETAILS)
        return state->shows_help ? "Help" : "Details";

    /* The first link is the cluster, which goes without saying. */
    const char *preposition = page->tab == TOP_JOBS ? " on " : " of ";
    gpustat_put(&text, top_tabs[page->tab].name);
    for (size_t i = 1, named = 0; i < TOP_MOST_LINKS; i++)
        if (page->wanted[i].length)
            gpustat_putf(&text, "%s%s", named++ ? ", " : preposition,
                         gpustat_buffer_text(&page->wanted[i]));

    if (state->row_count)
        gpustat_putf(&text, ": %zu of %zu", page->selected + 1, state->row_count);
    if (page->filter.length && !state->is_typing)
        gpustat_putf(&text, " matching /%s", gpustat_buffer_text(&page->filter));
    return gpustat_buffer_keep(&text, &canvas->pool);
}

static bool has_old_data(const struct top_state *state)
{
    return state->tabs[top_page_of(state)->tab].trouble.status || state->is_kept_waiting;
}

static const char *describe_age(struct top_canvas *canvas, const struct top_state *state,
                                int64_t now)
{
    const struct top_tab_state *tab = &state->tabs[top_page_of(state)->tab];
    struct gpustat_buffer text = {0};
    if (tab->table.bytes.length == 0)
        return "";

    char clock[sizeof "HH:MM:SS"] = "";
    struct tm local = {0};
    localtime_r(&(time_t){tab->table.time}, &local);
    (void)strftime(clock, sizeof clock, "%H:%M:%S", &local);

    bool is_old = has_old_data(state);
    gpustat_putf(&text, "%s %s",
                 is_old                     ? "OLD DATA from"
                 : tab->table.from_snapshot ? "snapshot of"
                                            : "as of",
                 clock);
    if (is_old || tab->table.from_snapshot) {
        gpustat_put(&text, ", ");
        gpustat_put_age(&text, gpustat_max(0, now - tab->table.time));
        gpustat_put(&text, " ago");
    }
    return gpustat_buffer_keep(&text, &canvas->pool);
}

static void put_status(struct top_canvas *canvas, const struct top_state *state, int64_t now)
{
    const char *age = describe_age(canvas, state, now);
    int right = (int)gpustat_max(0, canvas->width - top_width_of(age) - 1);

    top_put(canvas, (struct top_place){TOP_STATUS_LINE, TOP_MARGIN, right - 2}, TOP_STRONG,
            describe_page(canvas, state));
    top_put_at(canvas, TOP_STATUS_LINE, right, has_old_data(state) ? TOP_ALARM : TOP_FAINT, age);
}

/* The selected job's explanation in whole, with its fix last. */
static void put_explanation(struct top_canvas *canvas, const struct top_state *state, int lines)
{
    const struct top_table *table = top_table_of(state);
    size_t row = state->rows[top_page_of(state)->selected];
    const char *fix = top_text_of(table, row, "fix");
    const char *all = gpustat_print(&canvas->pool, "%s %s", top_text_of(table, row, "explanation"),
                                    top_text_of(table, row, "advice"));

    struct gpustat_buffer text = {0};
    gpustat_put_wrapped(&text, all, 0, (size_t)gpustat_max(canvas->width - TOP_MARGIN, 1));

    int last = canvas->height - TOP_LINES_BELOW;
    struct gpustat_span rest = gpustat_span_of(gpustat_buffer_keep(&text, &canvas->pool));
    struct gpustat_span piece;

    for (int line = last - lines + 1;
         line <= last - (*fix != '\0') && gpustat_span_next(&rest, '\n', &piece); line++)
        top_put_at(canvas, line, TOP_MARGIN, TOP_PLAIN,
                   gpustat_copy(&canvas->pool, piece.at, piece.length));
    if (*fix)
        top_put_at(canvas, last, TOP_MARGIN, TOP_PLAIN,
                   gpustat_print(&canvas->pool, "To start it: %s", fix));
}

static void put_aside(struct top_canvas *canvas, const struct top_state *state, bool is_map)
{
    const struct top_page *page = top_page_of(state);
    const struct top_table *table = top_table_of(state);
    size_t row = state->rows[page->selected];
    const char *text = top_text_of(table, row, top_tabs[page->tab].aside);

    if (is_map)
        text = gpustat_print(&canvas->pool, "%s: %s of %s %s available%s%s",
                             top_text_of(table, row, "node"), top_text_of(table, row, "available"),
                             top_text_of(table, row, "total"), top_text_of(table, row, "type"),
                             *text ? "; " : "", text);
    else if (page->tab == TOP_FREE)
        text = gpustat_print(&canvas->pool, "srun %s --pty bash", text);
    top_put_at(canvas, canvas->height - TOP_LINES_BELOW, TOP_MARGIN, TOP_PLAIN, text);
}

/* The most pressing thing alone. A row's details have them all. */
static void put_remark(struct top_canvas *canvas, const struct top_state *state)
{
    const struct top_tab_state *tab = &state->tabs[top_page_of(state)->tab];
    const struct top_table *table = &tab->table;
    int line = canvas->height - 2;

    if (tab->trouble.status)
        top_put_at(canvas, line, TOP_MARGIN, TOP_ALARM, gpustat_error_text(&tab->trouble));
    else if (table->warning_count)
        top_put_at(canvas, line, TOP_MARGIN, TOP_HELD_BACK,
                   gpustat_print(&canvas->pool, "Warning (i): %s", table->warnings[0]));
    else if (strstr(top_tabs[top_page_of(state)->tab].columns, TOP_PICTURE))
        top_put_legend(canvas, line);
    else if (table->note_count)
        top_put_at(canvas, line, TOP_MARGIN, TOP_FAINT, table->notes[0]);
}

static void put_keys(struct top_canvas *canvas, const struct top_state *state, bool is_map)
{
    const struct top_page *page = top_page_of(state);
    const char *keys = "Esc back  ? help  q quit";

    if (state->is_typing)
        keys = gpustat_print(&canvas->pool, "/%s_   Enter keeps it, Esc clears it",
                             gpustat_buffer_text(&page->filter));
    else if (!state->shows_help && page->form != TOP_AS_DETAILS)
        keys = gpustat_print(&canvas->pool,
                             "q quit  ? help  Tab next  Enter open  %s/ filter  s sort%s",
                             state->depth ? "Esc back  " : "",
                             page->tab != TOP_NODES ? ""
                             : is_map               ? "  m list"
                                                    : "  m map");

    top_fill_line(canvas, canvas->height - 1, TOP_HEADING);
    top_put_at(canvas, canvas->height - 1, TOP_MARGIN, TOP_HEADING, keys);
}

struct top_canvas top_lay_out(struct top_state *state, int64_t now)
{
    struct top_canvas canvas = {
        .width = state->width, .height = state->height, .utf8 = state->utf8};
    struct top_geometry geometry = top_measure(state);
    bool has_room_below = state->height > TOP_BODY_LINE + TOP_LINES_BELOW;

    put_tabs(&canvas, state);
    put_status(&canvas, state, now);

    if (state->shows_help) {
        top_lay_out_help(&canvas, state);
    } else if (top_page_of(state)->form == TOP_AS_DETAILS) {
        top_lay_out_details(&canvas, state);
    } else if (state->row_count == 0) {
        top_lay_out_absence(&canvas, state);
    } else {
        top_lay_out_rows(&canvas, state, &geometry);
        if (has_room_below) {
            if (top_page_of(state)->tab == TOP_MINE)
                put_explanation(&canvas, state, geometry.aside_lines);
            else
                put_aside(&canvas, state, geometry.is_map);
            put_remark(&canvas, state);
        }
    }

    if (state->height > TOP_BODY_LINE + 1)
        put_keys(&canvas, state, geometry.is_map);
    return canvas;
}
