/* Everything that can be set. Flags, the site file, the plugin's arguments, --help and the
 * completion all come from the one table in table.c. A view names the settings that it takes. */
#ifndef GPUSTAT_VIEWS_SETTINGS_H
#define GPUSTAT_VIEWS_SETTINGS_H

#include "util/error.h"

/* Each says which member of a value it fills, beside `text`. */
enum gpustat_setting_type {
    GPUSTAT_TAKES_NOTHING,
    GPUSTAT_TAKES_TEXT,
    GPUSTAT_TAKES_CHOICE,     /* number: its position among the choices; alone, it is the last */
    GPUSTAT_TAKES_LIST,       /* list; it may be repeated */
    GPUSTAT_TAKES_FILE,       /* list: the one file, which is read */
    GPUSTAT_TAKES_FILES,      /* list; it may be repeated */
    GPUSTAT_TAKES_NUMBER,     /* number */
    GPUSTAT_TAKES_SIZE,       /* number, in MiB */
    GPUSTAT_TAKES_TIME,       /* none, as "7d" means another moment in each run */
    GPUSTAT_TAKES_TIME_LIMIT, /* number, in seconds */
    GPUSTAT_TAKES_SECONDS,    /* seconds */
    GPUSTAT_TAKES_DURATION,   /* number, in seconds; as a time limit, but 0 is 0 */
    GPUSTAT_TAKES_WORDS,      /* list: one item each time it is given */
};

struct gpustat_setting {
    const char *name;
    size_t offset; /* of its value in struct gpustat_settings */
    enum gpustat_setting_type type;

    /* For the command line. */
    char letter;
    bool no_flag;
    bool may_lack_value;     /* its text is then "" */
    bool is_common;          /* the overview lists it */
    const char *when_alone;  /* the setting that it stands for if no value follows; or NULL */
    const char *other_names; /* a comma list of what Slurm's commands call it, for a hint */
    const char *value_name;  /* in the help */
    const char *help;        /* NULL for a choice, whose choices are its help */

    const char *fallback; /* the default, as it would be typed; or NULL */
    const char *choices;  /* a comma list */
    double lowest, highest;
    const char *not_beside; /* a setting that leaves this one without use */

    /* Where else it can come from. */
    const char *variable, *site_key, *plugin_argument;

    /* For one of sbatch's options, its name there. It is only passed on, as a `job_words` item. */
    const char *job_option;
};

extern const struct gpustat_setting gpustat_setting_table[];
extern const size_t gpustat_setting_count;

/* Each beats those before it. */
enum gpustat_set_by {
    GPUSTAT_SET_BY_DEFAULT,
    GPUSTAT_SET_BY_SITE,
    GPUSTAT_SET_BY_FRONTEND,
    GPUSTAT_SET_BY_JOB, /* in a batch script, or among srun's options */
    GPUSTAT_SET_BY_ENVIRONMENT,
    GPUSTAT_SET_BY_CALLER,
};

/* All zero for a setting that has no default, or that the view does not take. */
struct gpustat_value {
    const struct gpustat_setting *setting;
    enum gpustat_set_by set_by;
    bool is_set;      /* by anything but a default */
    const char *text; /* as it was written */

    int64_t number;
    double seconds;
    struct gpustat_list list;
};

struct gpustat_settings {
    struct gpustat_value partition, type, nodelist, constraint, user, me, account, all, clusters;
    struct gpustat_value gpu_mem, by_model, min_cpus, min_mem, available, who, by, job;
    struct gpustat_value time, qos, reservation, exclude, script, job_words, jobs;
    struct gpustat_value within, wait, best, no_ask;
    struct gpustat_value hostfile, per_gpu, samples, ssh, over_ssh, fanout, host_timeout;
    struct gpustat_value sample_dir, idle_after, idle_program, idle_exempt, dry_run, if_enabled;
    struct gpustat_value since, until, month, top, below, from_sacct, log;
    struct gpustat_value with_jobs, from, cache, max_age, timeout, plugin_timeout;
    struct gpustat_value format, json, output, share, public, columns, sort, noheader, iterate,
        color;
    struct gpustat_value help, version;
};

/* NULL if there is none of that name. */
const struct gpustat_setting *gpustat_find_setting(struct gpustat_span name);

static inline struct gpustat_value *gpustat_value_of(struct gpustat_settings *settings,
                                                     const struct gpustat_setting *setting)
{
    return (struct gpustat_value *)(void *)((char *)settings + setting->offset);
}

#endif
