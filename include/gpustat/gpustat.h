/* The whole interface of the library: open a client, put a question to it, read or render the
 * report, and close. The command and the plugin do no more than that. docs/library.md has an
 * example.
 *
 * A function that fails returns NULL or -1, and sets its error. One that takes an error and is
 * given NULL for a client or a question fails too, and leaves the error alone, so a chain of calls
 * needs one check.
 *
 * libslurm has one state for the whole process: use clients from one thread at a time. */
#ifndef GPUSTAT_H
#define GPUSTAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These values are the program's exit statuses. */
enum gpustat_status {
    GPUSTAT_OK = 0,
    GPUSTAT_FAILURE = 1,
    GPUSTAT_USAGE = 2,
    GPUSTAT_NO_ROOM = 3,
};

/* Start it zeroed and release it with gpustat_error_clear. */
struct gpustat_error {
    enum gpustat_status status;
    char *text;
};

/* Records "cause; what to do". The arguments may point into the error's present text. */
void gpustat_error_set(struct gpustat_error *error, enum gpustat_status status, const char *format,
                       ...) __attribute__((format(printf, 3, 4)));
/* Borrowed, never NULL. */
const char *gpustat_error_text(const struct gpustat_error *error);
void gpustat_error_clear(struct gpustat_error *error);

struct gpustat_list {
    size_t count;
    const char **items;
};

/* A growing string. Start it zeroed. `failed` is set if gpustat_render ran out of memory. */
struct gpustat_buffer {
    char *data;
    size_t length, capacity;
    bool failed;
};

/* Borrowed and terminated, never NULL. */
const char *gpustat_buffer_text(const struct gpustat_buffer *buffer);
void gpustat_buffer_release(struct gpustat_buffer *buffer);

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

struct gpustat_column {
    const char *key, *title, *help;
    enum gpustat_kind kind;

    /* The rest is the library's own, and can change with any release. */
    unsigned flags;
    const char *metric; /* the end of its Prometheus name, if it has one */
    double scale;       /* to the metric's base unit, if not 1 */
    const char *mark;   /* for a boolean: what people see after the previous column's text */
    unsigned modes;     /* if not 0, the column exists only in these modes of its view */
    unsigned not_in;    /* and never in these */
    int decimals;       /* of a real number for people, if not 1 */
};

struct gpustat_view {
    const char *name, *title;
    const struct gpustat_column *columns;
    size_t column_count;

    /* The rest is the library's own. */
    const char *row_metrics, *total_metrics; /* the middle of their Prometheus names */
    bool has_sections;                       /* whose metrics are its own */
    bool is_narrow;                          /* its many columns fit a phone */
};

/* A zeroed cell is unknown. Pointers are borrowed. */
struct gpustat_cell {
    bool known;
    union {
        int64_t integer; /* also a boolean, a time, seconds or MiB */
        double real;
        const char *text;
        const struct gpustat_list *list;
        const struct gpustat_series *series; /* these two are for gpustat_render */
        const struct gpustat_bar *bar;
    };
};

struct gpustat_rows {
    size_t count;
    struct gpustat_cell **at;
};

struct gpustat_prose {
    size_t count;
    struct gpustat_line *at;
};

struct gpustat_report {
    const struct gpustat_view *view;
    int64_t time;         /* when the data was read */
    int64_t since, until; /* the period it covers, or 0 */
    struct gpustat_list clusters;
    struct gpustat_rows rows, totals;
    struct gpustat_list notes, warnings;
    /* A view without columns, such as `snapshot`, gives its text here, or NULL. */
    const char *document;
    /* Whole reports of other views, from the same reading. */
    size_t section_count;
    struct gpustat_report *sections;
    /* GPUSTAT_NO_ROOM if a job does not fit now, and GPUSTAT_FAILURE if no host answered. */
    enum gpustat_status status;
    bool is_private; /* it shows what not every user may see */
    bool from_snapshot;

    /* The rest is the library's own. */
    bool by_model;      /* its types are merged by model */
    bool is_final;      /* no waiting would change its status */
    bool is_of_present; /* and so grows old */
    unsigned mode;
    const char *filters;   /* in words, or NULL */
    size_t admin_warnings; /* so many of the first are not for the readers of a page or a banner */
    struct gpustat_pool *pool; /* owns all that the report points to */
    const char *unavailable;   /* for the bar's legend: "6 down, 4 reserved" */
    /* For people: what comes before the rows, and after the notes. */
    struct gpustat_prose lead, close;
    /* The last rows, which a table leaves out unless its columns are named; and a note on that. */
    size_t spare_rows;
    const char *spare_note;
    /* A bit for each column that a table leaves out unless it is named, and for each that a page
     * does. */
    uint64_t spare_columns, spare_in_page;
    const char *by_list; /* the keys of several that name a row, which come first; or NULL */
    struct gpustat_charts *charts; /* for a page, or NULL */
};

enum gpustat_format {
    GPUSTAT_TABLE,
    GPUSTAT_JSON,
    GPUSTAT_CSV,
    GPUSTAT_PROMETHEUS,
    GPUSTAT_HTML,
    GPUSTAT_FORMAT_COUNT,
};

/* A zeroed style is a plain table with the default columns. */
struct gpustat_style {
    enum gpustat_format format;
    const char *columns; /* a comma list, or NULL */
    bool no_header, color;
    bool in_file; /* a table then carries its time, cluster and warnings */
    size_t width; /* of the terminal, or 0 */
    int64_t now;  /* for the age of a snapshot */
};

/* The way to one site's Slurm and files. It remembers Slurm's last replies, so that a later run
 * fetches only what has changed. */
struct gpustat_client;

/* A view with its settings, checked and ready to be run any number of times. */
struct gpustat_question;

/* What a program tells the client about itself. Any member may be left zero. */
struct gpustat_door {
    /* "name=value", ended by NULL. These beat the site file, and the environment beats them. Each
     * applies to the views that take it. */
    const char *const *defaults;

    /* The program keeps libslurm's stderr from its user, so libslurm may say more there. */
    bool captures_stderr;

    void *context; /* for the functions below */

    /* Calls to Slurm go between these two. They can block for minutes, and no signal interrupts
     * them, so this is the place for a deadline. The first returns -1 to give up. `failure` is NULL
     * after success, and may be reworded. */
    int (*before_slurm)(void *context, const char *server, struct gpustat_error *error);
    void (*after_slurm)(void *context, struct gpustat_error *failure);

    /* The ssh or srun processes of `live` run between these two. The first returns a descriptor
     * that stops them when it becomes readable, or -1 to give up. */
    int (*before_probes)(void *context, struct gpustat_error *error);
    void (*after_probes)(void *context);

    /* Called now and then during long work, and with NULL at its end. */
    void (*progress)(void *context, const char *text);
};

/* Reads the site file, gpustat.conf, and fails if it has a wrong line. libslurm is loaded only when
 * a view needs it; it ends the process if it cannot make sense of slurm.conf. `frontend` is copied
 * and may be NULL; its `defaults` are borrowed. */
struct gpustat_client *gpustat_client_open(const struct gpustat_door *frontend,
                                           struct gpustat_error *error);

/* The same for code that runs inside one of Slurm's own programs, as a SPANK plugin does. It uses
 * that program's libslurm, makes warnings of the site file's wrong lines, and runs no view that
 * reads probes, accounting or a log. */
struct gpustat_client *gpustat_client_open_embedded(const struct gpustat_door *frontend,
                                                    struct gpustat_error *error);

/* Accepts NULL. */
void gpustat_client_close(struct gpustat_client *client);

/* `view` is a name such as "nodes", or NULL for the summary. `settings` are the command's long
 * options without their dashes, as "partition=gpu" or "who", ended by NULL; it may be NULL itself.
 * They are copied. The environment and the site file fill in the rest. The question must not be run
 * once its client is closed. */
struct gpustat_question *gpustat_question_new(struct gpustat_client *client, const char *view,
                                              const char *const *settings,
                                              struct gpustat_error *error);

/* For gpustat_render: the format and the columns that the settings ask for, without colour. It
 * borrows its `columns` from the question. For NULL it is a plain table. */
struct gpustat_style gpustat_question_style(const struct gpustat_question *question);

/* Accepts NULL. */
void gpustat_question_free(struct gpustat_question *question);

/* Reads what the view needs, afresh, and builds its report. A time such as "since=7d" counts from
 * this run. The report is the caller's, and outlives the
 * question and the client. */
struct gpustat_report *gpustat_client_run(struct gpustat_client *client,
                                          const struct gpustat_question *question,
                                          struct gpustat_error *error);

/* The seconds to leave between runs like the last, so as to stay within half of the controller's
 * rate limit for a user. 0 where it has none, and for NULL. */
double gpustat_client_least_interval(const struct gpustat_client *client);

/* A cell of report->rows.at[i] or report->totals.at[i], by its column's JSON key. It is unknown if
 * there is no such column. The column's kind says which member holds the value. */
struct gpustat_cell gpustat_report_cell(const struct gpustat_report *report,
                                        const struct gpustat_cell *row, const char *key);

/* Appends the report to `out`. A table is in UTF-8 if the environment's locale is. */
int gpustat_render(const struct gpustat_report *report, const struct gpustat_style *style,
                   struct gpustat_buffer *out, struct gpustat_error *error);

/* Accepts NULL. */
void gpustat_report_free(struct gpustat_report *report);

#endif
