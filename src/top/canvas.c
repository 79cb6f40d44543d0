/* A screenful as pieces of text: where things are on it, and GPUs as its cells. */
#include "layout.h"

#include <math.h>
#include <string.h>

int top_width_of(const char *text)
{
    return (int)gpustat_width_of(gpustat_span_of(text));
}

/* The bytes of as many characters as fit. */
static size_t length_within(const char *text, int width)
{
    size_t length = 0;

    while (text[length]) {
        struct gpustat_span character = {text + length, 1};
        while ((character.at[character.length] & 0xc0) == 0x80)
            character.length++;

        width -= (int)gpustat_width_of(character);
        if (width < 0)
            break;
        length += character.length;
    }
    return length;
}

int top_put(struct top_canvas *canvas, struct top_place place, enum top_style style,
            const char *text)
{
    int room = (int)gpustat_min(place.width, canvas->width - place.column);
    if (place.line < 0 || place.line >= canvas->height || place.column < 0 || room <= 0 || !*text)
        return place.column;

    struct gpustat_buffer safe = {0};
    gpustat_put_safe(&safe, text, canvas->utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY);
    if (top_width_of(gpustat_buffer_text(&safe)) > room) {
        gpustat_buffer_truncate(&safe, length_within(gpustat_buffer_text(&safe), room - 1));
        gpustat_put(&safe, canvas->utf8 ? "…" : ">");
    }

    const char *kept = gpustat_buffer_keep(&safe, &canvas->pool);
    *GPUSTAT_APPEND(&canvas->pool, canvas->pieces, canvas->count) =
        (struct top_piece){place.line, place.column, style, kept};
    return place.column + top_width_of(kept);
}

int top_put_at(struct top_canvas *canvas, int line, int column, enum top_style style,
               const char *text)
{
    return top_put(canvas, (struct top_place){line, column, canvas->width}, style, text);
}

void top_fill_line(struct top_canvas *canvas, int line, enum top_style style)
{
    top_put_at(canvas, line, 0, style, gpustat_print(&canvas->pool, "%*s", canvas->width, ""));
}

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

static const struct {
    const char *key;
    const char *utf8, *ascii;
    enum top_style style;
} states[] = {
    {"used", "■", "#", TOP_USED},          {"available", "□", ".", TOP_AVAILABLE},
    {"stranded", "s", "s", TOP_HELD_BACK}, {"reserved", "r", "r", TOP_HELD_BACK},
    {"down", "x", "x", TOP_DOWN},
};

#define STATE_COUNT GPUSTAT_COUNT(states)

/* Even one GPU in a thousand gets a cell. The largest part makes up for the rounding. */
static void scale(double cells[STATE_COUNT], double total, int width)
{
    double taken = 0;
    size_t largest = 0;

    for (size_t i = 0; i < STATE_COUNT; i++) {
        cells[i] = cells[i] > 0 ? fmax(1, round(cells[i] * width / total)) : 0;
        taken += cells[i];
        if (cells[i] > cells[largest])
            largest = i;
    }
    cells[largest] = fmax(1, cells[largest] + width - taken);
}

void top_put_gpus(struct top_canvas *canvas, struct top_place place, const struct top_table *table,
                  size_t row, bool fills)
{
    double cells[STATE_COUNT];
    double total = 0;

    for (size_t i = 0; i < STATE_COUNT; i++) {
        int column = top_find_column(table, gpustat_span_of(states[i].key));
        cells[i] = column < 0 ? 0 : fmax(0, top_value(table, row, (size_t)column));
        total += cells[i];
    }
    if (total == 0) {
        top_put(canvas, place, TOP_PLAIN, "?");
        return;
    }
    if (fills || total > place.width)
        scale(cells, total, place.width);

    for (size_t i = 0; i < STATE_COUNT; i++) {
        struct gpustat_buffer run = {0};
        gpustat_put_repeated(&run, canvas->utf8 ? states[i].utf8 : states[i].ascii,
                             (size_t)cells[i]);
        top_put(canvas, place, states[i].style, gpustat_buffer_text(&run));
        gpustat_buffer_release(&run);

        place.column += (int)cells[i];
        place.width -= (int)cells[i];
    }
}

void top_put_legend(struct top_canvas *canvas, int line)
{
    int column = 1;

    for (size_t i = 0; i < STATE_COUNT; i++) {
        const char *glyph = canvas->utf8 ? states[i].utf8 : states[i].ascii;
        column = top_put_at(canvas, line, column, states[i].style, glyph);
        column = top_put_at(canvas, line, column + 1, TOP_FAINT, states[i].key) + 2;
    }
}
