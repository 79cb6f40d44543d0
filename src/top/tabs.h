/* The tabs of `top`: which view each shows, and where Enter leads. */
#ifndef GPUSTAT_TOP_TABS_H
#define GPUSTAT_TOP_TABS_H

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

#endif
