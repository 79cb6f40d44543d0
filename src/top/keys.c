/* What each key does to the state. */
#include "layout.h"
#include "state.h"

#define WHEEL_LINES 3
#define LONGEST_FILTER 200
/* Further than any page is long. */
#define ALL_THE_WAY INT32_MAX

/* How far the key moves, in lines; 0 if it is not such a key. */
static int64_t lines_moved(int code, size_t page_lines)
{
    switch (code) {
    case TOP_KEY_UP:
    case 'k':
        return -1;
    case TOP_KEY_DOWN:
    case 'j':
        return 1;
    case TOP_KEY_WHEEL_UP:
        return -WHEEL_LINES;
    case TOP_KEY_WHEEL_DOWN:
        return WHEEL_LINES;
    case TOP_KEY_PAGE_UP:
        return -(int64_t)page_lines;
    case TOP_KEY_PAGE_DOWN:
    case ' ':
        return (int64_t)page_lines;
    case TOP_KEY_HOME:
    case 'g':
        return -ALL_THE_WAY;
    case TOP_KEY_END:
    case 'G':
        return ALL_THE_WAY;
    default:
        return 0;
    }
}

static size_t moved(size_t position, int64_t by)
{
    return (size_t)gpustat_max(0, (int64_t)position + by);
}

/* Returns whether the key was one that moves. */
static bool move(struct top_state *state, int code)
{
    struct top_page *page = top_edit_page(state);
    struct top_geometry geometry = top_measure(state);
    int64_t down = lines_moved(code, geometry.lines);
    int64_t right = (code == TOP_KEY_RIGHT) - (code == TOP_KEY_LEFT);
    if (!down && !right)
        return false;

    /* As in a pager, a jump takes the view along. */
    if (state->shows_help)
        state->help_line = moved(state->help_line, down);
    else if (page->form == TOP_AS_DETAILS || down < -1 || down > 1)
        page->first_line = moved(page->first_line, down);
    if (state->shows_help || page->form == TOP_AS_DETAILS)
        return true;

    if (!geometry.is_map)
        page->first_column = moved(page->first_column, right);
    top_select(state, moved(page->selected,
                            down * (int64_t)geometry.per_line + (geometry.is_map ? right : 0)));
    return true;
}

static void clear_filter(struct top_state *state)
{
    gpustat_buffer_truncate(&top_edit_page(state)->filter, 0);
    top_filter_rows(state);
}

static void erase_character(struct gpustat_buffer *text)
{
    size_t length = text->length;

    while (length > 0 && (text->data[--length] & 0xc0) == 0x80)
        continue;
    gpustat_buffer_truncate(text, length);
}

static void type(struct top_state *state, int code)
{
    struct gpustat_buffer *filter = &top_edit_page(state)->filter;

    if (code == TOP_KEY_ENTER || code == TOP_KEY_ESCAPE)
        state->is_typing = false;
    if (code == TOP_KEY_ESCAPE)
        gpustat_buffer_truncate(filter, 0);
    else if (code == TOP_KEY_ERASE)
        erase_character(filter);
    else if (code >= ' ' && filter->length < LONGEST_FILTER)
        gpustat_put_bytes(filter, &(char){(char)code}, 1);

    top_filter_rows(state);
}

/* The picture is no column to sort by. After the last comes the view's own order. */
static void sort_by_next(struct top_state *state)
{
    struct top_page *page = top_edit_page(state);
    int columns[TOP_MOST_COLUMNS];
    size_t count = top_shown_columns(state, columns);

    do
        page->sort = (page->sort + 1) % (count + 1);
    while (page->sort && columns[page->sort - 1] < 0);
    page->is_reversed = false;
}

static void press_in_rows(struct top_state *state, int code)
{
    struct top_page *page = top_edit_page(state);

    if (code == TOP_KEY_ENTER || code == 'i')
        top_open_row(state, code == 'i');
    else if (code == '/')
        state->is_typing = true;
    else if (code == 'm' && page->tab == TOP_NODES)
        page->form = top_measure(state).is_map ? TOP_AS_LIST : TOP_AS_MAP;
    if (code != 's' && code != 'r')
        return;

    if (code == 's')
        sort_by_next(state);
    else
        page->is_reversed = !page->is_reversed;
    top_sort_rows(state);
    top_select(state, 0);
}

static void open_tab(struct top_state *state, int tab)
{
    state->shows_help = false;
    state->is_typing = false;
    top_open_tab(state, (enum top_tab)((tab + TOP_TAB_COUNT) % TOP_TAB_COUNT));
}

static void click(struct top_state *state, struct top_key key)
{
    for (int tab = 0; key.line == TOP_TABS_LINE && tab < TOP_TAB_COUNT; tab++) {
        if (key.column < top_tab_column(state, (enum top_tab)(tab + 1))) {
            open_tab(state, tab);
            return;
        }
    }

    const struct top_page *page = top_page_of(state);
    struct top_geometry geometry = top_measure(state);
    size_t line = (size_t)(key.line - TOP_BODY_LINE);
    size_t item = geometry.is_map ? (size_t)(key.column / geometry.item_width) : 0;
    size_t position = (page->first_line + line) * geometry.per_line + item;

    bool shows_rows = !state->shows_help && page->form != TOP_AS_DETAILS;
    if (shows_rows && line < geometry.lines && item < geometry.per_line &&
        position < state->row_count)
        top_select(state, position);
}

static void escape(struct top_state *state)
{
    if (state->shows_help)
        state->shows_help = false;
    else if (top_page_of(state)->filter.length)
        clear_filter(state);
    else
        top_go_back(state);
}

void top_press(struct top_state *state, struct top_key key)
{
    int code = key.code;

    if (code == TOP_KEY_CLICK)
        click(state, key);
    else if (code == '\t' || code == TOP_KEY_BACK_TAB)
        open_tab(state, (int)state->tab + (code == '\t' ? 1 : -1));
    else if (state->is_typing && code < TOP_KEY_UP)
        type(state, code);
    else if (code == 'q' || code == 'Q')
        state->quits = true;
    else if (code >= '1' && code < '1' + TOP_TAB_COUNT)
        open_tab(state, code - '1');
    else if (code == '?' || code == 'h')
        state->shows_help = !state->shows_help;
    else if (code == TOP_KEY_ESCAPE || code == TOP_KEY_ERASE)
        escape(state);
    else if (!move(state, code) && !state->shows_help && top_page_of(state)->form != TOP_AS_DETAILS)
        press_in_rows(state, code);
}
