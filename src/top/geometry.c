#include "layout.h"

#include <math.h>
#include <string.h>

#define WIDEST_PICTURE 16
#define WIDEST_NAME 28
#define MOST_ASIDE_LINES 10
/* Around a tab's name: a space, its number and a space, and then a space. */
#define TAB_PADDING 4
#define ALL_TABS_WIDTH 56

static int picture_width(const struct top_state *state)
{
    const struct top_table *table = top_table_of(state);
    int total = top_find_column(table, gpustat_span_of("total"));
    if (top_page_of(state)->tab != TOP_NODES || total < 0)
        return WIDEST_PICTURE;

    double most = 1;
    for (size_t i = 0; i < state->row_count; i++)
        most = fmax(most, top_value(table, state->rows[i], (size_t)total));
    return (int)fmin(most, WIDEST_PICTURE);
}

static void set_items(struct top_geometry *geometry, int name_width, int screen_width)
{
    geometry->name_width = name_width;
    geometry->item_width = geometry->picture_width + (name_width ? name_width + 3 : 1);
    geometry->per_line = (size_t)gpustat_max(1, (screen_width - TOP_MARGIN) / geometry->item_width);
}

struct top_geometry top_measure(const struct top_state *state)
{
    const struct top_page *page = top_page_of(state);
    const struct top_table *table = top_table_of(state);
    struct top_geometry geometry = {
        .lines = (size_t)gpustat_max(1, state->height - TOP_BODY_LINE - TOP_LINES_BELOW),
        .aside_lines = 1,
        .per_line = 1,
        .picture_width = picture_width(state),
    };

    /* Why a job waits takes several sentences. */
    if (page->tab == TOP_MINE) {
        geometry.aside_lines += (int)gpustat_min((int64_t)geometry.lines / 3, MOST_ASIDE_LINES - 1);
        geometry.lines -= (size_t)geometry.aside_lines - 1;
    }

    int names = top_find_column(table, gpustat_span_of("node"));
    bool is_long = state->row_count > geometry.lines;
    geometry.is_map =
        names >= 0 && (page->form == TOP_AS_MAP || (page->form == TOP_AS_FITS && is_long));
    if (!geometry.is_map)
        return geometry;

    set_items(&geometry, (int)gpustat_min((int64_t)table->columns[names].width, WIDEST_NAME),
              state->width);
    if (state->row_count > geometry.lines * geometry.per_line)
        set_items(&geometry, 0, state->width);
    return geometry;
}

bool top_tab_is_named(const struct top_state *state, enum top_tab tab)
{
    return state->width >= ALL_TABS_WIDTH || tab == state->tab;
}

int top_tab_column(const struct top_state *state, enum top_tab tab)
{
    int column = 0;

    for (enum top_tab before = 0; before < tab; before++)
        column += top_tab_is_named(state, before) ? (int)strlen(top_tabs[before].name) + TAB_PADDING
                                                  : TAB_PADDING - 1;
    return column;
}
