/* Rows as a list, and nodes as a map. */
#include "layout.h"

#define COLUMN_GAP 2
/* The last column may take the rest of the line. */
#define WIDEST_COLUMN 22
#define NARROWEST_BAR 5

struct slot {
    int column; /* of the table, or -1 for the picture */
    struct top_place place;
    const char *title;
    bool is_number;
};

static const char *title_of(struct top_canvas *canvas, const struct top_state *state, int column,
                            size_t position)
{
    const struct top_page *page = top_page_of(state);
    if (column < 0)
        return page->tab == TOP_NODES ? "GPUS" : "SHARE";

    const struct top_column *source = &top_table_of(state)->columns[column];
    if (page->sort != position + 1)
        return source->title;

    bool descends = source->is_number != page->is_reversed;
    if (canvas->utf8)
        return gpustat_print(&canvas->pool, "%s%s", source->title, descends ? "▼" : "▲");
    return gpustat_print(&canvas->pool, "%s%s", source->title, descends ? "v" : "^");
}

/* The first column stays while the others scroll sideways. */
static size_t place_columns(struct top_canvas *canvas, struct top_state *state, int picture_width,
                            struct slot slots[TOP_MOST_COLUMNS])
{
    struct top_page *page = top_edit_page(state);
    int columns[TOP_MOST_COLUMNS];
    size_t shown = top_shown_columns(state, columns);
    if (page->first_column + 2 > shown)
        page->first_column = shown > 2 ? shown - 2 : 0;

    size_t count = 0;
    int left = TOP_MARGIN;
    for (size_t i = 0; i < shown; i += i == 0 ? page->first_column + 1 : 1) {
        const struct top_column *source =
            columns[i] < 0 ? NULL : &top_table_of(state)->columns[columns[i]];
        const char *title = title_of(canvas, state, columns[i], i);

        int64_t width = source ? (int64_t)source->width : picture_width;
        if (i + 1 < shown)
            width = gpustat_min(width, WIDEST_COLUMN);
        width = gpustat_max(width, top_width_of(title));

        slots[count++] =
            (struct slot){columns[i], {0, left, (int)width}, title, source && source->is_number};
        left += (int)width + COLUMN_GAP;
    }
    return count;
}

static void put_in_slot(struct top_canvas *canvas, const struct slot *slot, int line,
                        enum top_style style, const char *text)
{
    struct top_place place = {line, slot->place.column, slot->place.width};

    if (slot->is_number)
        place.column += (int)gpustat_max(0, place.width - top_width_of(text));
    top_put(canvas, place, style, text);
}

static void lay_out_list(struct top_canvas *canvas, struct top_state *state,
                         const struct top_geometry *geometry)
{
    const struct top_page *page = top_page_of(state);
    const struct top_table *table = top_table_of(state);
    struct slot slots[TOP_MOST_COLUMNS];
    size_t count = place_columns(canvas, state, geometry->picture_width, slots);

    top_fill_line(canvas, TOP_HEADING_LINE, TOP_HEADING);
    for (size_t s = 0; s < count; s++)
        put_in_slot(canvas, &slots[s], TOP_HEADING_LINE, TOP_HEADING, slots[s].title);

    for (size_t i = 0; i < geometry->lines && page->first_line + i < state->row_count; i++) {
        int line = TOP_BODY_LINE + (int)i;
        size_t row = state->rows[page->first_line + i];
        enum top_style style = page->first_line + i == page->selected ? TOP_SELECTED : TOP_PLAIN;
        if (style == TOP_SELECTED) {
            top_fill_line(canvas, line, style);
            top_put_at(canvas, line, 0, style, ">");
        }

        for (size_t s = 0; s < count; s++) {
            int left = slots[s].place.column;
            int room = (int)gpustat_max(NARROWEST_BAR, canvas->width - left);
            struct top_place place = {line, left, (int)gpustat_min(geometry->picture_width, room)};
            if (slots[s].column < 0)
                top_put_gpus(canvas, place, table, row, page->tab != TOP_NODES);
            else
                put_in_slot(canvas, &slots[s], line, style,
                            top_cell(table, row, (size_t)slots[s].column));
        }
    }
}

static void lay_out_map(struct top_canvas *canvas, const struct top_state *state,
                        const struct top_geometry *geometry)
{
    const struct top_page *page = top_page_of(state);
    const struct top_table *table = top_table_of(state);
    size_t first = page->first_line * geometry->per_line;
    size_t end = (size_t)gpustat_min((int64_t)state->row_count,
                                     (int64_t)(first + geometry->lines * geometry->per_line));

    int columns[TOP_MOST_COLUMNS];
    bool is_sorted = page->sort && page->sort <= top_shown_columns(state, columns);
    const char *order =
        is_sorted ? title_of(canvas, state, columns[page->sort - 1], page->sort - 1) : "NAME";
    top_fill_line(canvas, TOP_HEADING_LINE, TOP_HEADING);
    top_put_at(canvas, TOP_HEADING_LINE, TOP_MARGIN, TOP_HEADING,
               gpustat_print(&canvas->pool, "NODES BY %s", order));

    for (size_t i = first; i < end; i++) {
        int line = TOP_BODY_LINE + (int)((i - first) / geometry->per_line);
        int left = TOP_MARGIN + (int)(i % geometry->per_line) * geometry->item_width;
        int cells = geometry->name_width ? left + geometry->name_width + 1 : left;

        top_put(canvas, (struct top_place){line, left, geometry->name_width},
                i == page->selected ? TOP_SELECTED : TOP_PLAIN,
                top_text_of(table, state->rows[i], "node"));
        top_put_gpus(canvas, (struct top_place){line, cells, geometry->picture_width}, table,
                     state->rows[i], false);

        if (i == page->selected) {
            top_put_at(canvas, line, left - 1, TOP_SELECTED, "[");
            top_put_at(canvas, line, cells + geometry->picture_width, TOP_SELECTED, "]");
        }
    }
}

/* As little as keeps the selection in view, and no further than fills the screen. */
static void scroll_to_selection(struct top_state *state, const struct top_geometry *geometry)
{
    struct top_page *page = top_edit_page(state);
    int64_t lines = (int64_t)geometry->lines;
    int64_t selected = (int64_t)(page->selected / geometry->per_line);
    int64_t all = (int64_t)((state->row_count + geometry->per_line - 1) / geometry->per_line);

    int64_t first = gpustat_min(gpustat_min((int64_t)page->first_line, selected), all - lines);
    page->first_line = (size_t)gpustat_max(gpustat_max(first, selected - lines + 1), 0);
}

void top_lay_out_rows(struct top_canvas *canvas, struct top_state *state,
                      const struct top_geometry *geometry)
{
    scroll_to_selection(state, geometry);

    if (geometry->is_map)
        lay_out_map(canvas, state, geometry);
    else
        lay_out_list(canvas, state, geometry);
}
