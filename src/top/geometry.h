/* Where things are on the screen, for both the layout and the keys. */
#ifndef GPUSTAT_TOP_GEOMETRY_H
#define GPUSTAT_TOP_GEOMETRY_H

#include "state.h"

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

#endif
