/* The command line. */
#ifndef GPUSTAT_CLI_H
#define GPUSTAT_CLI_H

#include "gpustat/format.h"
#include "gpustat/gather.h"
#include "gpustat/views.h"
#include "guard/guard.h"

enum cli_option_id {
    OPT_PARTITION,
    OPT_TYPE,
    OPT_NODELIST,
    OPT_CONSTRAINT,
    OPT_USER,
    OPT_ME,
    OPT_ACCOUNT,
    OPT_ALL,
    OPT_CLUSTERS,
    OPT_BY_MODEL,
    OPT_MIN_CPUS,
    OPT_MIN_MEM,
    OPT_AVAILABLE,
    OPT_WHO,
    OPT_BY,
    OPT_GPUS,
    OPT_CPUS,
    OPT_MEM,
    OPT_TIME,
    OPT_NODES,
    OPT_QOS,
    OPT_NO_ASK,
    OPT_HOSTFILE,
    OPT_PER_GPU,
    OPT_SSH,
    OPT_FANOUT,
    OPT_HOST_TIMEOUT,
    OPT_SINCE,
    OPT_UNTIL,
    OPT_TOP,
    OPT_FROM_SACCT,
    OPT_LOG,
    OPT_WITH_JOBS,
    OPT_FROM,
    OPT_MAX_AGE,
    OPT_TIMEOUT,
    OPT_FORMAT,
    OPT_JSON,
    OPT_OUTPUT,
    OPT_COLUMNS,
    OPT_SORT,
    OPT_NOHEADER,
    OPT_ITERATE,
    OPT_COLOR,
    OPT_HELP,
    OPT_VERSION,
    OPT_COUNT,
};
#define CLI_BIT(id) ((uint64_t)1 << (id))

struct cli_option {
    const char *name;
    const char *value; /* its name in the help, or NULL */
    const char *help;
    char letter;
};
extern const struct cli_option cli_options[OPT_COUNT];

struct cli;

struct cli_command {
    const char *name, *help;
    uint64_t options, required;
    const char *by; /* what --by takes, the default first */
    /* A command either builds a report or does something else. */
    const struct gpustat_view *view;
    int (*build)(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error);
    int (*run)(struct cli *cli, struct gpustat_error *error);
    /* For cli_build_from_state. */
    gpustat_state_view *from_state;
    bool with_jobs;
};
extern const struct cli_command cli_commands[];
extern const size_t cli_command_count;

struct cli {
    struct gpustat_pool pool;
    const struct cli_command *command;
    bool command_named;
    const char *given[OPT_COUNT]; /* each option's value, "" if it takes none, or NULL */
    struct gpustat_list logs;
    struct gpustat_query query;
    struct gpustat_style style;
    struct gpustat_origin origin;
    double timeout, interval, host_timeout;
    int64_t fanout;
    bool in_worker;             /* the parent process keeps the deadline and libslurm's stderr */
    bool is_private;            /* the report holds what not every user may see */
    enum gpustat_status status; /* to exit with, after a report was printed */
};

/* options.c: fills command, given and logs. */
int cli_parse(struct cli *cli, int argc, char **argv, struct gpustat_error *error);
/* interpret.c: checks what was given and fills the rest. */
int cli_interpret(struct cli *cli, struct gpustat_error *error);
/* query.c */
int cli_read_filters(struct cli *cli, struct gpustat_error *error);
int cli_read_request(struct cli *cli, struct gpustat_error *error);

/* values.c: the first fails, naming the forms that the option takes. The others leave *value alone
 * if the option was not given. */
int cli_refuse(const struct cli *cli, enum cli_option_id id, const char *forms,
               struct gpustat_error *error);
/* A time as people say it: "2h", "1.5 days", "1h30m". */
bool cli_parse_spoken_time(const char *text, double *seconds);
int cli_read_number(struct cli *cli, enum cli_option_id id, int64_t lowest, int64_t highest,
                    int64_t *value, struct gpustat_error *error);
int cli_read_seconds(const struct cli *cli, enum cli_option_id id, double *value,
                     struct gpustat_error *error);
int cli_read_size(const struct cli *cli, enum cli_option_id id, int64_t *value,
                  struct gpustat_error *error);
int cli_read_time(const struct cli *cli, enum cli_option_id id, int64_t *value,
                  struct gpustat_error *error);

/* help.c */
void cli_put_help(struct gpustat_buffer *out, const struct cli_command *command);

/* slurm.c: calls to Slurm go between these two. The first loads libslurm and starts the deadline,
 * at which the program exits. The second passes `result` on, and may improve the error. */
int cli_slurm_begin(struct cli *cli, const char *server, struct gpustat_error *error);
int cli_slurm_end(struct cli *cli, int result, struct gpustat_error *error);
void cli_restart_deadline(const struct cli *cli);
/* Whether this machine has a Slurm configuration, without asking DNS. */
bool cli_has_slurm_conf(void);
/* The user's stderr, also while libslurm's is captured. */
int cli_stderr(void);

/* output.c */
void cli_say(const char *text);
int cli_print(struct gpustat_span text, struct gpustat_error *error);
/* Builds, sorts and renders the command's report. */
int cli_produce(struct cli *cli, struct gpustat_result *result, struct gpustat_error *error);
/* Sends a result to --output or stdout, and its notes to stderr. */
int cli_deliver(const struct cli *cli, const struct gpustat_result *result,
                struct gpustat_error *error);
/* A line on a terminal's stderr that the next one replaces; NULL erases it. */
void cli_progress(const char *text);

/* save.c */
int cli_save_report(const char *path, const struct gpustat_result *result,
                    struct gpustat_error *error);
int cli_save_snapshot(const char *path, const struct gpustat_state *state, struct gpustat_span text,
                      struct gpustat_error *error);

/* signals.c: from now on these signals, ended by 0, make the returned descriptor readable. */
int cli_catch_signals(const int *signals, struct gpustat_error *error);
/* The next signal that has arrived, or 0. */
int cli_next_signal(int fd);
/* Ends the program in silence, as other commands do when their reader has gone. */
_Noreturn void cli_end_by_sigpipe(void);

/* watch.c */
int cli_watch(struct cli *cli, struct gpustat_error *error);

/* state.c */
bool cli_shows_private_data(const struct cli *cli, const struct gpustat_state *state,
                            bool with_jobs);
int cli_gather(struct cli *cli, struct gpustat_pool *pool, bool with_jobs,
               struct gpustat_state *state, struct gpustat_list *warnings,
               struct gpustat_error *error);
int cli_build_from_state(struct cli *cli, struct gpustat_report *report,
                         struct gpustat_error *error);
int cli_build_fit(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error);
int cli_run_snapshot(struct cli *cli, struct gpustat_error *error);

/* history.c, live.c, waste.c */
int cli_run_record(struct cli *cli, struct gpustat_error *error);
int cli_build_history(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error);
int cli_build_live(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error);
int cli_build_waste(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error);

static inline struct gpustat_span cli_span(const struct gpustat_buffer *buffer)
{
    return (struct gpustat_span){gpustat_buffer_text(buffer), buffer->length};
}

#endif
