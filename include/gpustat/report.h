/* A report: typed columns and rows. Views make one, formats write one, and neither knows the other.
 */
#ifndef GPUSTAT_REPORT_H
#define GPUSTAT_REPORT_H

#include "gpustat/error.h"

enum gpustat_kind {
    GPUSTAT_TEXT,
    GPUSTAT_INTEGER,
    GPUSTAT_REAL,
    GPUSTAT_BOOLEAN,
    GPUSTAT_TIME,
    GPUSTAT_SECONDS,
    GPUSTAT_MIB,
    GPUSTAT_LIST,
    GPUSTAT_HOSTS,  /* a list that people read as ranges */
    GPUSTAT_SERIES, /* values over the report's period */
    GPUSTAT_BAR,    /* a picture of other columns, for tables and pages only */
};

enum gpustat_column_flag {
    GPUSTAT_SHOWN = 1 << 0,      /* in a table by default */
    GPUSTAT_IF_ANY = 1 << 1,     /* the same, if some row has a value other than 0 */
    GPUSTAT_IF_SEVERAL = 1 << 2, /* the same, if the report covers several clusters */
    GPUSTAT_LABEL = 1 << 3,      /* part of a row's identity: a label of its metrics */
    GPUSTAT_ROWS_ONLY = 1 << 4,  /* totals have no such value */
    GPUSTAT_PROSE = 1 << 5,      /* blank rather than "-" without a value */
    GPUSTAT_KEPT = 1 << 6,       /* the answer: it stays in its row however narrow the table */
    GPUSTAT_COMMAND = 1 << 7,    /* words for a shell, which must survive being wrapped */
    GPUSTAT_FROM_PLAN = 1 << 8,  /* only backfill's plan makes it whole */
    GPUSTAT_ROUGH = 1 << 9,      /* for people: large numbers are whole, and times have one unit */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): released members keep their order */
struct gpustat_column {
    const char *key, *title;
    enum gpustat_kind kind;
    unsigned flags;
    const char *help;
    const char *metric; /* the end of its Prometheus name, if it has one */
    double scale;       /* to the metric's base unit, if not 1 */
    unsigned modes;     /* if not 0, the column exists only in these modes of its view */
    const char *mark;   /* for a boolean: what people see after the previous column's text */
    int decimals;       /* of a real number for people, if not 1 */
};

/* The help text may be followed by designated initialisers for the other members. */
#define GPUSTAT_COLUMN(key_, title_, kind_, flags_, ...)                                           \
    {                                                                                              \
        .key = (key_), .title = (title_), .kind = (kind_), .flags = (flags_), .help = __VA_ARGS__  \
    }

struct gpustat_view {
    const char *name, *title;
    const struct gpustat_column *columns;
    size_t column_count;
    /* The middle of the Prometheus names of rows and totals. */
    const char *row_metrics, *total_metrics;
    bool has_sections; /* whose metrics are its own */
};

#define GPUSTAT_SERIES_LENGTH 36

/* Equal steps across the report's period. NAN marks a gap. */
struct gpustat_series {
    double values[GPUSTAT_SERIES_LENGTH];
    double ceiling;
    double unavailable[GPUSTAT_SERIES_LENGTH]; /* of the ceiling's GPUs; 0 if not known */
};

struct gpustat_bar {
    int64_t used, unavailable, available;
};

/* A zeroed cell is unknown. Pointers are borrowed. */
struct gpustat_cell {
    bool known;
    union {
        int64_t integer; /* also a boolean, a time, seconds or MiB */
        double real;
        const char *text;
        const struct gpustat_list *list;
        const struct gpustat_series *series;
        const struct gpustat_bar *bar;
    };
};

struct gpustat_rows {
    size_t count;
    struct gpustat_cell **at;
};

/* A line of a report's answer in words. */
struct gpustat_line {
    const char *text;
    bool is_indented;
    bool is_command; /* it must survive being wrapped */
};

struct gpustat_prose {
    size_t count;
    struct gpustat_line *at;
};

struct gpustat_report {
    struct gpustat_pool *pool; /* owns all that follows */
    const struct gpustat_view *view;
    unsigned mode;
    int64_t time;         /* when the data was read */
    int64_t since, until; /* the period it covers, or 0 */
    bool from_snapshot;
    struct gpustat_list clusters;
    struct gpustat_rows rows, totals;
    const char *unavailable; /* for the bar's legend: "6 down, 4 reserved" */
    struct gpustat_list notes, warnings;
    bool by_model;   /* its types are merged by model */
    bool is_private; /* it shows what not every user may see */
    /* GPUSTAT_NO_ROOM if a job does not fit now, and GPUSTAT_FAILURE if no host answered. */
    enum gpustat_status status;
    /* A view without columns, such as `snapshot`, gives its text here, or NULL. */
    const char *document;
    int64_t private_kinds; /* the GPUSTAT_PRIVATE flags that cover a snapshot */

    /* For people: what comes before the rows, and after the notes. */
    struct gpustat_prose lead, close;
    /* The last rows, which a table leaves out unless its columns are named; and a note on that. */
    size_t spare_rows;
    const char *spare_note;
    bool is_final; /* no waiting would change its status */

    /* A bit for each column that a table leaves out unless it is named, and for each that a page
     * does. */
    uint64_t spare_columns, spare_in_page;
    struct gpustat_charts *charts; /* for a page, or NULL */

    /* Whole reports of other views, from the same reading. */
    size_t section_count;
    struct gpustat_report *sections;
};

/* A new row of unknown cells, or NULL when memory runs out. */
struct gpustat_cell *gpustat_add_row(struct gpustat_report *report, struct gpustat_rows *rows);
void gpustat_note(struct gpustat_report *report, const char *format, ...) GPUSTAT_PRINTF(2, 3);

bool gpustat_column_exists(const struct gpustat_column *column, unsigned mode);
/* The position of a column, by key or title in any letter case; or -1 and a usage error. */
int gpustat_find_column(const struct gpustat_view *view, unsigned mode, struct gpustat_span name,
                        struct gpustat_error *error);
/* Sorts rows and totals by "column,-column". Stable; unknown values go last. */
int gpustat_sort(struct gpustat_report *report, const char *keys, struct gpustat_error *error);

static inline struct gpustat_cell gpustat_integer(int64_t value)
{
    return (struct gpustat_cell){.known = true, .integer = value};
}

static inline struct gpustat_cell gpustat_integer_if(bool known, int64_t value)
{
    return (struct gpustat_cell){.known = known, .integer = value};
}

/* NAN is unknown. */
struct gpustat_cell gpustat_real(double value, int decimals);

/* NULL is unknown. */
static inline struct gpustat_cell gpustat_text(const char *text)
{
    return (struct gpustat_cell){.known = text != NULL, .text = text};
}

/* Copies the list's head, not its items. */
struct gpustat_cell gpustat_list_cell(struct gpustat_report *report, struct gpustat_list list);

#endif
