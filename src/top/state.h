/* What `top` has read, and where its user is in that. Nothing here touches the terminal. */
#ifndef GPUSTAT_TOP_STATE_H
#define GPUSTAT_TOP_STATE_H

#include "sheet.h"
#include "tabs.h"

/* A type's nodes, a node's jobs, a job's details. */
#define TOP_DEEPEST 3

enum top_form {
    TOP_AS_FITS, /* of nodes: a list if that shows them all, and else a map */
    TOP_AS_LIST,
    TOP_AS_MAP,
    TOP_AS_DETAILS, /* of the selected row */
};

struct top_page {
    enum top_tab tab;
    enum top_form form;

    /* What the row that opened it asks of its rows. An empty value asks nothing. */
    const struct top_link *links;
    struct gpustat_buffer wanted[TOP_MOST_LINKS];

    struct gpustat_buffer filter;
    size_t sort; /* a position among the shown columns, from 1; 0 for the view's own order */
    bool is_reversed;

    size_t selected;                /* a position in the state's `rows` */
    struct gpustat_buffer identity; /* its labels, by which it is found again in new data */
    size_t first_line, first_column;
};

struct top_tab_state {
    struct top_sheet sheet;
    struct gpustat_error trouble; /* why the last read failed, if it did */
    struct top_page page;
};

/* Start it with top_start. */
struct top_state {
    struct top_tab_state tabs[TOP_TAB_COUNT];
    enum top_tab tab;
    size_t depth;
    struct top_page opened[TOP_DEEPEST];

    /* Of the page that is open: its sheet's rows in order, and those that it shows. */
    size_t *sorted, *rows;
    size_t row_count;

    int width, height;
    bool utf8;
    bool is_typing, shows_help, quits;
    size_t help_line;
    bool is_kept_waiting; /* by Slurm, for the open page */
};

void top_start(struct top_state *state);
void top_release(struct top_state *state);

/* The page that is open, and its data. */
const struct top_page *top_page_of(const struct top_state *state);
struct top_page *top_edit_page(struct top_state *state);
const struct top_sheet *top_sheet_of(const struct top_state *state);

/* The page's columns, in order: positions in its sheet, or -1 for the picture. Returns how many. */
#define TOP_MOST_COLUMNS 16
size_t top_shown_columns(const struct top_state *state, int columns[TOP_MOST_COLUMNS]);

/* After a change of page, of its order or of its data; the second is enough for a new filter. */
void top_sort_rows(struct top_state *state);
void top_filter_rows(struct top_state *state);
void top_select(struct top_state *state, size_t position);

/* Whether the page's row is still there. */
bool top_has_selection(const struct top_state *state);

void top_open_tab(struct top_state *state, enum top_tab tab);
/* Each does nothing where there is no such way. */
void top_open_row(struct top_state *state, bool as_details);
void top_go_back(struct top_state *state);

#endif
