/* What `top` has read, and where its user is in that. Nothing here touches the terminal. */
#ifndef GPUSTAT_TOP_STATE_H
#define GPUSTAT_TOP_STATE_H

#include "client/frontend.h"

#include <math.h>

/* The tabs of `top`: which view each shows, and where Enter leads. */

enum top_tab {
    TOP_SUMMARY,
    TOP_FREE,
    TOP_NODES,
    TOP_JOBS,
    TOP_QUEUE,
    TOP_MINE,
    TOP_TAB_COUNT,
};

/* In a list of columns: the picture of the row's GPUs. */
#define TOP_PICTURE "@gpus"

#define TOP_MOST_LINKS 3

/* A row's value in column `from` must be in the other tab's column `to`. */
struct top_link {
    const char *from, *to;
};

struct top_tab_spec {
    const char *name;
    const char *view;    /* NULL for one's own jobs, which are two joined */
    const char *columns; /* by key; those without a value in any row are left out */
    const char *aside;   /* the key of what the line under the list says of the selected row */
    const char *empty;   /* for when there are no rows */

    /* Without links, Enter opens the row's own details. */
    enum top_tab opens;
    struct top_link links[TOP_MOST_LINKS];
};

extern const struct top_tab_spec top_tabs[TOP_TAB_COUNT];

/* A report as flat text, which is how it travels from the worker to the screen. */

/* In place of the partition, in a total. */
#define TOP_ALL "(all)"

struct top_column {
    const char *key, *title; /* set by top_unpack */
    size_t width;            /* of its widest cell */
    bool is_number, is_label, is_command;
    bool is_empty; /* a table would leave it out */
};

/* Every text is safe to show. Start it zeroed. */
struct top_table {
    struct gpustat_buffer bytes; /* empty until there is a report */
    int64_t time;
    bool from_snapshot;
    size_t row_count, column_count, warning_count, note_count;

    struct top_column *columns;
    const double *values; /* to sort by; NAN for a text, and for what is unknown */
    const char **texts;   /* the array that the next four point into */
    const char *clusters;
    const char **warnings, **notes, **cells;
};

void top_pack(struct gpustat_buffer *out, const struct gpustat_report *report, bool with_totals,
              enum gpustat_escape escape);

/* Steals `bytes`, and releases what the table held. */
void top_unpack(struct top_table *table, struct gpustat_buffer bytes);
void top_release_table(struct top_table *table);

/* -1 if there is none. */
int top_find_column(const struct top_table *table, struct gpustat_span key);

static inline const char *top_cell(const struct top_table *table, size_t row, size_t column)
{
    return table->cells[row * table->column_count + column];
}

static inline double top_value(const struct top_table *table, size_t row, size_t column)
{
    return table->values[row * table->column_count + column];
}

/* "" if there is no such column. `key` may be NULL. */
const char *top_text_of(const struct top_table *table, size_t row, const char *key);

/* Ordering, choosing and recognising a table's rows. */

/* Fills `rows` with all of the table's. Numbers go from the largest down, and unknown values last.
 * A column of -1 keeps the table's own order. */
void top_order_rows(const struct top_table *table, int column, bool is_reversed, size_t *rows);

struct top_match {
    const char *filter; /* each of its words must be somewhere in the row, in any letter case */
    const char *wanted[TOP_MOST_LINKS]; /* each must be empty, or an item of its column */
    int columns[TOP_MOST_LINKS];
};

bool top_row_matches(const struct top_table *table, size_t row, const struct top_match *match);

/* Replaces `identity`. */
void top_identify_row(struct gpustat_buffer *identity, const struct top_table *table, size_t row);
bool top_row_is(const struct top_table *table, size_t row, const struct gpustat_buffer *identity);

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
    struct top_table table;
    struct gpustat_error trouble; /* why the last read failed, if it did */
    struct top_page page;
};

/* Start it with top_start. */
struct top_state {
    struct top_tab_state tabs[TOP_TAB_COUNT];
    enum top_tab tab;
    size_t depth;
    struct top_page opened[TOP_DEEPEST];

    /* Of the page that is open: its table's rows in order, and those that it shows. */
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
const struct top_table *top_table_of(const struct top_state *state);

/* The page's columns, in order: positions in its table, or -1 for the picture. Returns how many. */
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

/* What each key does to the state. */

/* A key is one of these, or a byte of what was typed. */
enum {
    TOP_KEY_ENTER = '\n',
    TOP_KEY_ESCAPE = 0x1b,
    TOP_KEY_ERASE = 0x7f,
    TOP_KEY_UP = 0x100,
    TOP_KEY_DOWN,
    TOP_KEY_LEFT,
    TOP_KEY_RIGHT,
    TOP_KEY_PAGE_UP,
    TOP_KEY_PAGE_DOWN,
    TOP_KEY_HOME,
    TOP_KEY_END,
    TOP_KEY_BACK_TAB,
    TOP_KEY_WHEEL_UP,
    TOP_KEY_WHEEL_DOWN,
    TOP_KEY_CLICK,
};

struct top_key {
    int code;
    int line, column; /* of a click */
};

void top_press(struct top_state *state, struct top_key key);

/* The seconds from one read to the next. A screen that is left open must not burden the
 * controller: each minute without a key adds another interval, up to twelve in all. */
static inline double top_pause(double interval, double idle_seconds)
{
    return interval * fmin(1 + floor(idle_seconds / 60), 12);
}

#endif
