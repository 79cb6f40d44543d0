/* Protection from libslurm, for the front ends. It writes to stderr, exits on a bad
 * configuration, and blocks in calls that no signal interrupts. */
#ifndef GPUSTAT_CLIENT_WORKER_WORKER_H
#define GPUSTAT_CLIENT_WORKER_WORKER_H

#include "slurm/libslurm.h"
#include "util/error.h"

#include <sys/types.h>

#define GPUSTAT_TIMEOUT_MESSAGE                                                                    \
    "%s did not answer within %g s; check that it is running, or allow more time"
/* Who may be keeping a worker waiting, until it tells. Other clusters are found through slurmdbd.
 */
#define GPUSTAT_SERVER(other_clusters)                                                             \
    ((other_clusters) ? "slurmdbd or a controller (slurmctld)" : GPUSTAT_SLURMCTLD)

/* Call the first before libslurm runs, and before setting a handler for SIGRTMIN. The second takes
 * that process's /proc/PID/status, and is safe in a signal handler. */
void gpustat_watch_munge(void);
bool gpustat_waits_for_munge(const char *status_path, double waited);

/* Moves a new descriptor off 0, 1 and 2, which are free if the caller closed them. Passes -1 on. */
int gpustat_above_stdio(int fd);

/* A file without a name, for libslurm's stderr. -1 on failure. */
int gpustat_log_open(void);
/* The cause that the log shows, or NULL. Safe in a signal handler. */
const char *gpustat_log_cause(int log);
/* The same after a deadline, when a wait that the log shows is a cause too. */
const char *gpustat_log_timeout_cause(int log);
/* Sets the error after libslurm has ended the process that was writing this log. */
void gpustat_log_explain_exit(int log, struct gpustat_error *error);

/* What a task hands back: data for stdout, and lines for stderr. */
struct gpustat_result {
    struct gpustat_buffer out, notes;
    bool is_private;       /* `out` holds what not every user may see */
    double least_interval; /* the seconds that the controller's rate limit wants until the next */
    enum gpustat_status status; /* these two are the report's */
    bool is_final;
};
void gpustat_result_release(struct gpustat_result *result);

/* What a worker's child tells its parent during a call, in memory that they share. */
struct gpustat_heartbeat {
    _Atomic double deadline;    /* by gpustat_monotonic */
    const char *_Atomic server; /* a literal */
    char progress[80];
};

/* Runs a task in a child process that can be killed at a deadline. The child lives on between
 * calls, with whatever it remembers, until a call fails. Set the first five; zero the rest. */
struct gpustat_worker {
    int (*task)(void *context, int argument, struct gpustat_result *result,
                struct gpustat_error *error);
    void *context;
    const char *server; /* for the message at a deadline */
    int interrupt;      /* if not 0: a descriptor that ends the wait when it becomes readable */
    bool has_children;  /* a task's, which it ends on SIGTERM; so it gets the time for that */
    bool interrupted;   /* the last call was ended by that, or by a signal's handler */
    pid_t pid;
    int socket, log;
    double asked_at, seconds; /* of the last call; the first by gpustat_monotonic */
    struct gpustat_heartbeat *heartbeat;
};

int gpustat_worker_call(struct gpustat_worker *worker, int argument, double seconds,
                        struct gpustat_result *result, struct gpustat_error *error);
/* The same in two halves, for a caller that has more to wait for. The second is quick once `socket`
 * is readable or the deadline has passed. */
int gpustat_worker_ask(struct gpustat_worker *worker, int argument, double seconds,
                       struct gpustat_error *error);
int gpustat_worker_collect(struct gpustat_worker *worker, struct gpustat_result *result,
                           struct gpustat_error *error);
/* Whether the answer can be collected within so many seconds, or the call has ended otherwise. */
bool gpustat_worker_is_done(const struct gpustat_worker *worker, double seconds);

/* Between calls. The child ends with the thread that started it. */
bool gpustat_worker_is_alive(const struct gpustat_worker *worker);

/* Harmless if no child is running. */
void gpustat_worker_stop(struct gpustat_worker *worker);

#endif
