/* A report: typed columns and rows. Views make one, formats write one, and neither knows the other.
 */
#ifndef GPUSTAT_OUTPUT_REPORT_H
#define GPUSTAT_OUTPUT_REPORT_H

#include "util/error.h"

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
    GPUSTAT_ESTIMATE = 1 << 10,  /* for people: seconds of a forecast, and none for 0 */
};

/* The help text may be followed by designated initialisers for the other members. */
#define GPUSTAT_COLUMN(key_, title_, kind_, flags_, ...)                                           \
    {                                                                                              \
        .key = (key_), .title = (title_), .kind = (kind_), .flags = (flags_), .help = __VA_ARGS__  \
    }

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

/* A line of a report's answer in words. */
struct gpustat_line {
    const char *text;
    bool is_indented;
    bool is_command; /* it must survive being wrapped */
};

/* A new row of unknown cells. */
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

/* Which form of its view a report has, and so which columns. */
enum gpustat_mode {
    GPUSTAT_MODE_PLAIN = 1 << 0,
    GPUSTAT_MODE_USER = 1 << 1,
    GPUSTAT_MODE_ACCOUNT = 1 << 2,
    GPUSTAT_MODE_PARTITION = 1 << 3,
    GPUSTAT_MODE_JOB = 1 << 4,
    GPUSTAT_MODE_TYPE = 1 << 5,
    GPUSTAT_MODE_MONTH = 1 << 6,
    GPUSTAT_MODE_SIZE = 1 << 7,
    GPUSTAT_MODE_WHO = 1 << 8,
    GPUSTAT_MODE_PER_GPU = 1 << 9,
};

/* Adds to a report's answer in words. */

/* Each borrows its text, and does nothing for NULL. An empty sentence is a blank line. */
void gpustat_say(struct gpustat_pool *pool, struct gpustat_prose *prose, const char *sentence);
void gpustat_say_indented(struct gpustat_pool *pool, struct gpustat_prose *prose,
                          const char *sentence);
void gpustat_say_command(struct gpustat_pool *pool, struct gpustat_prose *prose,
                         const char *command);

/* Taking a report out of the memory that it was built in. */

/* Copies its texts into its own pool; those of its rows only `with_rows`. */
void gpustat_own_texts(struct gpustat_report *report, bool with_rows);

/* For a process of the same program at the same addresses, as a fork is. */
void gpustat_pack_report(struct gpustat_report *report, struct gpustat_buffer *out);
/* Keeps report->pool. The report points into `packed`, which must be aligned as by malloc. */
void gpustat_unpack_report(struct gpustat_report *report, struct gpustat_buffer *packed);

#endif
