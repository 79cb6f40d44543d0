/* The front door of the library: open a client, put a question to it, read or render the report,
 * and close. The command and the plugin do no more than that. docs/library.md has an example.
 *
 * A function that fails returns NULL or -1, and sets its error. One that takes an error and is
 * given NULL for a client or a question fails too, and leaves the error alone, so a chain of calls
 * needs one check.
 *
 * libslurm has one state for the whole process: use clients from one thread at a time. */
#ifndef GPUSTAT_H
#define GPUSTAT_H

#include "gpustat/format.h"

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
 * a view needs it; it ends the process if it cannot make sense of slurm.conf. `door` is copied and
 * may be NULL; its `defaults` are borrowed. */
struct gpustat_client *gpustat_client_open(const struct gpustat_door *door,
                                           struct gpustat_error *error);

/* The same for code that runs inside one of Slurm's own programs, as a SPANK plugin does. It uses
 * that program's libslurm, makes warnings of the site file's wrong lines, and runs no view that
 * reads probes, accounting or a log. */
struct gpustat_client *gpustat_client_open_embedded(const struct gpustat_door *door,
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

/* For the reports of gpustat_client_run alone. Accepts NULL. */
void gpustat_report_free(struct gpustat_report *report);

#endif
