/* What the files of the command share. */
#ifndef GPUSTAT_CLI_CLI_H
#define GPUSTAT_CLI_CLI_H

#include "client/frontend.h"

#include <stdbool.h>
#include <sys/ioctl.h>
#include <termios.h>

/* From a question to stdout, stderr or a file. */

struct cli {
    struct gpustat_client *client;
    struct gpustat_question *question;
    const struct gpustat_settings *settings; /* the question's */
    struct gpustat_style style;

    /* Of the last report. */
    enum gpustat_status status;
};

/* Suits the style to where the report goes. Fails if that is a file which is to be read. */
int cli_prepare_output(struct cli *cli, struct gpustat_error *error);

/* Runs the question, and renders the report. */
int cli_produce(struct cli *cli, struct gpustat_result *result, struct gpustat_error *error);
/* Sends a result to --output or stdout, and its notes to stderr. */
int cli_deliver(const struct cli *cli, const struct gpustat_result *result,
                struct gpustat_error *error);

/* Splits the command line into a view and its settings. */

struct cli_arguments {
    const struct gpustat_view_entry *view; /* NULL if none is named */
    struct gpustat_list settings;          /* "name=value" or "name", ended by NULL */
    bool wants_help, wants_version;
};

int cli_split_arguments(struct gpustat_pool *pool, int argc, char **argv,
                        struct cli_arguments *arguments, struct gpustat_error *error);

/* What the command does around the client's work: a deadline for Slurm, at which it exits; hiding
 * libslurm's stderr; stopping probes on Ctrl-C; and showing progress. */

extern const struct gpustat_door cli_frontend;

/* Until this is called there is none: for -i, the worker's parent keeps the deadline and the log.
 */
void cli_set_deadline(double seconds);

/* Has the child of this worker tell its parent whom it asks, and that its probes still run. */
void cli_report_to(const struct gpustat_worker *parent);

/* The help of one view, or for NULL the overview. */
void cli_put_help(struct gpustat_buffer *out, const struct gpustat_view_entry *entry);

/* What a wrong option was probably meant to be. */

/* A line on stderr for work that takes long, in a terminal only. */

/* The line appears two seconds after the first call. NULL takes it away. */
void cli_progress(const char *text);

/* The user's stdout and stderr. */

/* To be called first: makes sure that descriptors 0, 1 and 2 are taken. */
void cli_plug_streams(void);

/* Sends descriptor 2 to `log`, for libslurm, until it is given back. Returns -1 with errno set. */
int cli_divert_stderr(int log);
void cli_restore_stderr(void);
/* The user's stderr, also while it is diverted. Safe in a signal handler. */
int cli_stderr(void);

/* One line on stderr. */
void cli_say(const char *text);

/* Ends the program in silence, as other commands do when their reader has gone. */
_Noreturn void cli_end_by_sigpipe(void);

/* To stdout. */
int cli_print(struct gpustat_span text, struct gpustat_error *error);

/* --wait: asks again until the report's status is 0 or the time is up, and delivers the last. */
int cli_wait(struct cli *cli, struct gpustat_error *error);

/* Runs the question again and again, until a signal ends it. */
int cli_watch(struct cli *cli, struct gpustat_error *error);

/* Single keys from the terminal, unechoed, for -i. */

/* Drawing a text over the whole terminal. */

/* To the alternate screen without a cursor, and back. */
#define CLI_ENTER_SCREEN "\033[?1049h\033[?25l"
#define CLI_LEAVE_SCREEN "\033[0m\033[?25h\033[?1049l"

#endif
