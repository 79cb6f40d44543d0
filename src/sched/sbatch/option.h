/* The options of sbatch, srun and salloc, and how those commands take them off a list of words. */
#ifndef GPUSTAT_SCHED_SBATCH_OPTION_H
#define GPUSTAT_SCHED_SBATCH_OPTION_H

#include "util/text.h"

/* A Slurm release as one number that rises: 2205 for 22.05. */
typedef int gpustat_release;

enum gpustat_command {
    GPUSTAT_SBATCH = 1 << 0,
    GPUSTAT_SRUN = 1 << 1,
    GPUSTAT_SALLOC = 1 << 2,
};

/* The options whose values are kept. */
enum gpustat_option_id {
    GPUSTAT_OPT_OTHER,

    /* The job's size. Advice repeats these, in this order. */
    GPUSTAT_OPT_GPUS,
    GPUSTAT_OPT_GPUS_PER_TASK,
    GPUSTAT_OPT_GPUS_PER_SOCKET,
    GPUSTAT_OPT_GPUS_PER_NODE,
    GPUSTAT_OPT_GRES,
    GPUSTAT_OPT_NODES,
    GPUSTAT_OPT_NTASKS,
    GPUSTAT_OPT_NTASKS_PER_NODE,
    GPUSTAT_OPT_NTASKS_PER_GPU,
    GPUSTAT_OPT_NTASKS_PER_SOCKET,
    GPUSTAT_OPT_NTASKS_PER_CORE,
    GPUSTAT_OPT_TRES_PER_TASK,
    GPUSTAT_OPT_CPUS_PER_TASK,
    GPUSTAT_OPT_CPUS_PER_GPU,
    GPUSTAT_OPT_MINCPUS,
    GPUSTAT_OPT_SOCKETS_PER_NODE,
    GPUSTAT_OPT_CORES_PER_SOCKET,
    GPUSTAT_OPT_THREADS_PER_CORE,
    GPUSTAT_OPT_HINT,
    GPUSTAT_OPT_OVERCOMMIT,
    GPUSTAT_OPT_MEM,
    GPUSTAT_OPT_MEM_PER_CPU,
    GPUSTAT_OPT_MEM_PER_GPU,
    GPUSTAT_OPT_TMP,
    GPUSTAT_OPT_EXCLUSIVE,

    /* These are settings too, under the same names. */
    GPUSTAT_OPT_CLUSTERS,
    GPUSTAT_OPT_PARTITION,
    GPUSTAT_OPT_CONSTRAINT,
    GPUSTAT_OPT_NODELIST,
    GPUSTAT_OPT_EXCLUDE,
    GPUSTAT_OPT_TIME,
    GPUSTAT_OPT_ACCOUNT,
    GPUSTAT_OPT_QOS,
    GPUSTAT_OPT_RESERVATION,

    GPUSTAT_OPT_ARRAY,
    GPUSTAT_OPT_BEGIN,
    GPUSTAT_OPT_CHDIR,
    GPUSTAT_OPT_COMMENT,
    GPUSTAT_OPT_CONTIGUOUS,
    GPUSTAT_OPT_DEPENDENCY,
    GPUSTAT_OPT_DISTRIBUTION,
    GPUSTAT_OPT_ERROR,
    GPUSTAT_OPT_GPU_REPORT,
    GPUSTAT_OPT_GRES_FLAGS,
    GPUSTAT_OPT_HOLD,
    GPUSTAT_OPT_IGNORE_PBS,
    GPUSTAT_OPT_INPUT,
    GPUSTAT_OPT_JOB_NAME,
    GPUSTAT_OPT_LICENSES,
    GPUSTAT_OPT_MAIL_USER,
    GPUSTAT_OPT_NICE,
    GPUSTAT_OPT_OUTPUT,
    GPUSTAT_OPT_OVERSUBSCRIBE,
    GPUSTAT_OPT_PREFER,
    GPUSTAT_OPT_PRIORITY,
    GPUSTAT_OPT_SIGNAL,
    GPUSTAT_OPT_SPREAD_JOB,
    GPUSTAT_OPT_SWITCHES,
    GPUSTAT_OPT_TEST_ONLY,
    GPUSTAT_OPT_TIME_MIN,
    GPUSTAT_OPT_WCKEY,
    GPUSTAT_OPT_COUNT,

    GPUSTAT_FIRST_GPU_OPT = GPUSTAT_OPT_GPUS,
    GPUSTAT_LAST_GPU_OPT = GPUSTAT_OPT_GRES,
    GPUSTAT_LAST_SIZE_OPT = GPUSTAT_OPT_EXCLUSIVE,
    GPUSTAT_FIRST_SETTING_OPT = GPUSTAT_OPT_CLUSTERS,
    GPUSTAT_LAST_SETTING_OPT = GPUSTAT_OPT_RESERVATION,
};

/* An optional value must be attached, as for getopt. */
enum gpustat_argument {
    GPUSTAT_NO_ARGUMENT,
    GPUSTAT_OPTIONAL_ARGUMENT,
    GPUSTAT_TEXT_ARGUMENT,
    GPUSTAT_COUNT_ARGUMENT, /* from 1 */
    GPUSTAT_SIZE_ARGUMENT,
    GPUSTAT_TIME_ARGUMENT,
};

struct gpustat_option {
    const char *name;
    const char *variables;       /* sbatch's; of a comma list, the last that is set holds */
    const char *pattern, *forms; /* its values in any letter case, as a regex and in words */
    enum gpustat_option_id id;
    enum gpustat_argument argument;
    unsigned commands;
    gpustat_release since, until; /* the first with it, and the first without; or 0 */
    bool is_unjudged;             /* it can bear on the start, and the model lacks it */
    char letter;
};

extern const struct gpustat_option gpustat_option_table[];
extern const size_t gpustat_option_count;

bool gpustat_has_option(const struct gpustat_option *option, enum gpustat_command command,
                        gpustat_release release);

const struct gpustat_option *gpustat_option_with(enum gpustat_option_id id);

/* Set the first three, and `next` if the options do not come first. */
struct gpustat_option_scan {
    const struct gpustat_list *words;
    enum gpustat_command command;
    gpustat_release release;
    size_t next;
    const char *letters; /* the rest of a word such as -vN2 */

    /* Of the last option, or of what was in its place. */
    size_t position;
    const struct gpustat_option *option;
    const char *value; /* may be NULL */
    bool is_abbreviated;
};

enum gpustat_scanned {
    GPUSTAT_SCANNED_OPTION,
    GPUSTAT_SCANNED_ALL,     /* `next` is at a plain word, at "--", or past the last word */
    GPUSTAT_SCANNED_UNKNOWN, /* `value` is what is attached to it */
    GPUSTAT_SCANNED_AMBIGUOUS,
    GPUSTAT_SCANNED_WITHOUT_VALUE,
    GPUSTAT_SCANNED_WITH_VALUE, /* though it takes none */
};

enum gpustat_scanned gpustat_scan_option(struct gpustat_option_scan *scan);

#endif
