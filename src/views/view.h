/* What a view declares of itself. To add one, write a file in this folder that defines a struct
 * gpustat_view_entry, and name it in client/registry.c. */
#ifndef GPUSTAT_VIEWS_VIEW_H
#define GPUSTAT_VIEWS_VIEW_H

#include "cluster/cluster.h"
#include "output/report.h"
#include "sched/sbatch/desc.h"
#include "settings.h"

/* The client reads this much and no more. */
enum gpustat_needs {
    GPUSTAT_NEEDS_NODES = 1 << 0,      /* with partitions and reservations */
    GPUSTAT_NEEDS_JOBS = 1 << 1,       /* these five go with the nodes */
    GPUSTAT_NEEDS_FEDERATION = 1 << 2, /* not from a snapshot, which has it already */
    GPUSTAT_NEEDS_POLICY = 1 << 3,     /* associations and QOS */
    GPUSTAT_NEEDS_FIT = 1 << 4,        /* the request, judged in each partition and on each type */
    GPUSTAT_NEEDS_FILTERS = 1 << 5,    /* the submit filters' word on those; not from a snapshot */
    GPUSTAT_NEEDS_ONE_JOB = 1 << 6,    /* and its nodes alone */
    GPUSTAT_NEEDS_PROBES = 1 << 7,     /* with the nodes and jobs, where there is a Slurm */
    GPUSTAT_NEEDS_ACCOUNTING = 1 << 8, /* from slurmdbd or an export */
    GPUSTAT_NEEDS_LOG = 1 << 9,

    /* These go with the nodes too. */
    GPUSTAT_NEEDS_PLAN =
        1 << 10, /* as plan entries, unless there is a request for the model to judge */
    GPUSTAT_NEEDS_MAX_TIME = 1 << 11, /* the plan, where it could take a node with idle GPUs */
    GPUSTAT_NEEDS_ANY_JOBS = 1 << 12, /* the jobs, but a snapshot without them will do */
    GPUSTAT_NEEDS_REQUEST = 1 << 13,  /* the query's, with its user */
    GPUSTAT_NEEDS_FRESH = 1 << 14,    /* the cache may only lend a plan that PrivateData hides */

    /* These go with accounting. */
    GPUSTAT_NEEDS_USAGE_REPORT = 1 << 15, /* types, waits, capacity and the tree of accounts */
    GPUSTAT_NEEDS_CHARTS = 1 << 16, /* the further sums of a page; for `status`, its forecasts */

    GPUSTAT_NEEDS_WEEK = 1 << 17,   /* of the log, which the report can do without */
    GPUSTAT_NEEDS_INSIDE = 1 << 18, /* the probes run inside the caller's jobs, not over ssh */
    GPUSTAT_NEEDS_PAST = 1 << 19,   /* as far as the entry's `wants_past` says */

    GPUSTAT_NEEDS_ROUND = 1 << 20,   /* of `sample`, which writes as well */
    GPUSTAT_NEEDS_SUMS = 1 << 21,    /* of earlier rounds, which the report can do without */
    GPUSTAT_NEEDS_BUDGETS = 1 << 22, /* the reader's own, likewise */
};

enum gpustat_past_wanted {
    GPUSTAT_NO_PAST,
    GPUSTAT_CACHED_PAST, /* it is not worth a call */
    GPUSTAT_PAST,
};

/* What is to be read for a view, once its settings are known. */
struct gpustat_read_plan {
    struct gpustat_settings settings;
    struct gpustat_query query;
    struct gpustat_job_desc *job; /* NULL unless the view has a `job_command` */
    unsigned needs;
    enum gpustat_format format; /* in which it will be written */
};

/* A GrpTRESMins or GrpWall, as `quota` tells it. */
struct gpustat_budget {
    const char *scope, *name, *resource;
    int64_t minutes, minutes_left;
};

struct gpustat_budgets {
    const char *failure; /* why they are unknown, or NULL */
    size_t count;
    struct gpustat_budget *at;
};

/* What was read for a view. What it does not need is NULL. */
struct gpustat_inputs {
    const struct gpustat_settings *settings;
    const struct gpustat_query *query;
    enum gpustat_format format;

    struct gpustat_state *state;
    struct gpustat_fit_rows *fit;
    const struct gpustat_hosts *hosts;
    struct gpustat_usage_table *table;
    const struct gpustat_history *history;
    const struct gpustat_sums *sums;
    const struct gpustat_budgets *budgets;
};

/* Names for an entry's `takes`. Each ends in a comma, so that they can be joined. */
#define GPUSTAT_OUTPUT_SETTINGS "format,json,output,share,columns,sort,noheader,color,"
#define GPUSTAT_SLURM_SETTINGS "all,clusters,timeout,"
#define GPUSTAT_SNAPSHOT_SETTINGS "from,cache,max-age,"
#define GPUSTAT_NODE_FILTERS "partition,type,gpu-mem,nodelist,constraint,"
#define GPUSTAT_JOB_FILTERS "user,me,account,"
#define GPUSTAT_THRESHOLDS "min-cpus,min-mem,"
#define GPUSTAT_PERIOD "since,until,month,"
#define GPUSTAT_NEW_JOB                                                                            \
    "gpus,gpus-per-node,gres,gpus-per-task,nodes,ntasks,ntasks-per-node,cpus-per-task,cpus,"       \
    "cpus-per-gpu,mem,mem-per-cpu,mem-per-gpu,time,exclusive,exclude,qos,reservation,array,"       \
    "job-word,"
/* All that a view of the cluster's present state takes. */
#define GPUSTAT_STATE_SETTINGS                                                                     \
    GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS GPUSTAT_NODE_FILTERS  \
        "by-model,iterate,"

struct gpustat_view_entry {
    const struct gpustat_view *view;    /* its name and columns */
    const char *help;                   /* NULL keeps it off the command line */
    const char *example, *example_help; /* its arguments in the overview, or NULL */

    /* Settings, by their names in the table. */
    const char *takes;
    const char *required;        /* one that must be set, or NULL */
    const char *const *defaults; /* "name=value" where the table's does not suit; NULL ends them */
    const char *by;              /* what --by takes, the default first */
    bool takes_by_list;          /* several of them at once */
    const char *words;           /* the one that its plain arguments go to, or NULL */
    bool takes_several_owners;   /* -u and -A choose jobs, and describe none */
    enum gpustat_command job_command; /* whose options describe its job; 0 if it has none */

    unsigned needs;
    bool names_reservations; /* so PrivateData=reservations makes it private */
    bool is_for_cron;        /* the command prints it only where someone looks */

    /* Before anything is read: may refuse the settings, or change the query and the needs. May be
     * NULL. */
    int (*refine)(struct gpustat_read_plan *plan, struct gpustat_error *error);
    /* Once the nodes and what goes with them are read. */
    enum gpustat_past_wanted (*wants_past)(const struct gpustat_inputs *inputs);
    /* Chooses and words the rows. NULL for the command's own `top`. */
    int (*build)(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error);
};

#endif
