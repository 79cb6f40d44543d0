/* From the state to the screen. */
#ifndef GPUSTAT_TOP_LAYOUT_H
#define GPUSTAT_TOP_LAYOUT_H

#include "state.h"

/* A screenful as pieces of text. Layout fills it, and the terminal only copies it out. */

enum top_style {
    TOP_PLAIN,
    TOP_STRONG,
    TOP_FAINT,
    TOP_HEADING,
    TOP_SELECTED,
    TOP_ALARM,
    TOP_USED,
    TOP_AVAILABLE,
    TOP_HELD_BACK,
    TOP_DOWN,
    TOP_STYLE_COUNT,
};

struct top_place {
    int line, column;
    int width; /* the most that the text may take */
};

struct top_piece {
    int line, column;
    enum top_style style;
    const char *text; /* within the screen, and safe to show */
};

/* Start it zeroed, with the first three members set. A later piece covers an earlier one. */
struct top_canvas {
    int width, height;
    bool utf8;
    struct gpustat_pool pool;
    size_t count;
    struct top_piece *pieces;
};

/* Cuts the text to its place and to the screen. Returns the column after it. */
int top_put(struct top_canvas *canvas, struct top_place place, enum top_style style,
            const char *text);
/* The same, with the rest of the line for a place. */
int top_put_at(struct top_canvas *canvas, int line, int column, enum top_style style,
               const char *text);
void top_fill_line(struct top_canvas *canvas, int line, enum top_style style);

int top_width_of(const char *text);

/* Where things are on the screen, for both the layout and the keys. */

/* From the top. The last three lines are the aside, the notes and the keys. */
enum {
    TOP_TABS_LINE,
    TOP_STATUS_LINE,
    TOP_HEADING_LINE,
    TOP_BODY_LINE,
};
#define TOP_LINES_BELOW 3

/* The first column holds the mark of the selection. */
#define TOP_MARGIN 1

struct top_geometry {
    bool is_map;
    size_t lines;    /* of the body; at least 1 */
    int aside_lines; /* at least 1 */
    size_t per_line; /* rows; 1 in a list */
    int picture_width;
    int name_width, item_width; /* in a map; the first is 0 where it has no names */
};

struct top_geometry top_measure(const struct top_state *state);

/* Where a tab's label starts; TOP_TAB_COUNT gives the end of the last. */
int top_tab_column(const struct top_state *state, enum top_tab tab);
/* Whether the label has its name, beside its number. */
bool top_tab_is_named(const struct top_state *state, enum top_tab tab);

/* GPUs as cells. Each state has a glyph of its own, so colour only helps. */

/* A cell for each of the row's GPUs. They are scaled to the place if they are more, or if `fills`.
 */
void top_put_gpus(struct top_canvas *canvas, struct top_place place, const struct top_table *table,
                  size_t row, bool fills);

void top_put_legend(struct top_canvas *canvas, int line);

/* The middle of the screen, in each of its forms. Each keeps the page's scrolling within bounds. */

void top_lay_out_rows(struct top_canvas *canvas, struct top_state *state,
                      const struct top_geometry *geometry);

void top_lay_out_details(struct top_canvas *canvas, struct top_state *state);
void top_lay_out_help(struct top_canvas *canvas, struct top_state *state);
/* Why there are no rows. */
void top_lay_out_absence(struct top_canvas *canvas, const struct top_state *state);

/* The whole screen, at the state's size. The caller releases its pool. This may scroll the page. */
struct top_canvas top_lay_out(struct top_state *state, int64_t now);

/* The one place that knows ncurses. */

/* From here to top_close_terminal, a signal that ends the program restores the terminal first. */
int top_open_terminal(bool with_color, struct gpustat_error *error);
void top_close_terminal(void);

/* Gives the terminal back until the next top_draw. */
void top_leave_terminal(void);
/* At the start, and after each resize or suspension. */
void top_fit_terminal(int *width, int *height);

void top_draw(const struct top_canvas *canvas);
/* False if none is waiting. */
bool top_read_key(struct top_key *key);

#endif
