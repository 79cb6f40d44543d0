/* A job that is yet to be submitted: its options as sbatch reads them, and the size that it makes
 * of them. Slurm calls this a job description. */
#ifndef GPUSTAT_SCHED_SBATCH_DESC_H
#define GPUSTAT_SCHED_SBATCH_DESC_H

#include "cluster/query.h"
#include "option.h"
#include "util/error.h"
#include "util/units.h"

/* As sbatch's own default, max_script_size. */
#define GPUSTAT_MAX_SCRIPT_BYTES ((size_t)4 << 20)
#define GPUSTAT_MAX_SCRIPT_WORDS 2000
#define GPUSTAT_MAX_DIRECTIVE_BYTES ((size_t)64 << 10)

/* In the order in which they are read. Each beats those before it. */
enum gpustat_source {
    GPUSTAT_FROM_SCRIPT,
    GPUSTAT_FROM_VARIABLE,
    GPUSTAT_FROM_FLAG,
};

/* One option as it was given. */
struct gpustat_given {
    const struct gpustat_option *option; /* NULL if it was not */
    const char *text;                    /* NULL without a value */
    const char *place;                   /* "line 4", or a variable; NULL for a flag */
    int64_t number;                      /* a count, MiB or seconds */
    size_t order;
    enum gpustat_source source;
    bool replaces; /* the script or a variable has it too */
};

/* 0 for what is left to Slurm. */
struct gpustat_job_size {
    int64_t min_nodes, max_nodes; /* from 1; no more than its totals can be shared among */
    int64_t tasks, tasks_per_node, cpus_per_task;
    int64_t gpus_per_job, gpus_per_node, gpus_per_task;
    int64_t sockets_per_node, cores_per_socket, threads_per_core;
    struct gpustat_list required_nodes; /* those that -w names, each once */
    struct gpustat_list types;          /* of its GPUs */
    const char *type;                   /* the only one, or NULL */
    struct gpustat_list other_gres;     /* the rest of its --gres */
    bool has_several_types;
};

/* These two are on the fewest nodes. */
static inline int64_t gpustat_gpus_in_all(const struct gpustat_job_size *size)
{
    return size->gpus_per_job ? size->gpus_per_job : size->gpus_per_node * size->min_nodes;
}

static inline int64_t gpustat_tasks_in_all(const struct gpustat_job_size *size)
{
    return size->tasks ? size->tasks : gpustat_max(size->tasks_per_node, 1) * size->min_nodes;
}

enum gpustat_after {
    GPUSTAT_AFTER_START,
    GPUSTAT_AFTER_END,
    GPUSTAT_AFTER_SUCCESS,
    GPUSTAT_AFTER_FAILURE,
    GPUSTAT_AFTER_TASK, /* aftercorr */
    GPUSTAT_SINGLETON,  /* singleton */
};

struct gpustat_dependency {
    enum gpustat_after after;
    int64_t id, task; /* the task is -1 for all */
    int64_t minutes;
};

struct gpustat_job_desc {
    enum gpustat_command command;
    gpustat_release release;
    const char *script_name, *script; /* NULL without one */
    bool is_whole;                    /* it is a script's or srun's, not just fit's flags */

    size_t given_count;
    struct gpustat_given given[GPUSTAT_OPT_COUNT];
    struct gpustat_given unknown; /* `text` is the first word that only a SPANK plugin could take */
    struct gpustat_list flags;    /* those that neither a size nor a setting repeats */
    struct gpustat_list unjudged; /* what bears on the start, and is not in the model */
    struct gpustat_list remarks;  /* on the script's lines that sbatch ignores */
    const char *foreign;          /* its first line for another scheduler, which sbatch obeys */
    bool keeps_gpus;              /* advice must leave its GPU options as they are */
    bool is_for_sbatch;           /* srun lacks one of its options */
    bool prefers_total;           /* fit's flags are spelled --gpus, not --gres */

    /* gpustat_settle_job sets these. */
    struct gpustat_job_size size;
    int64_t array_tasks, array_limit, last_index;
    size_t dependency_count;
    struct gpustat_dependency *dependencies;
    bool needs_any_one; /* of them, and not all */
};

static inline bool gpustat_is_given(const struct gpustat_job_desc *desc, enum gpustat_option_id id)
{
    return desc && desc->given[id].option;
}

/* NULL for an option that is not given, or is empty. */
static inline const char *gpustat_given_text(const struct gpustat_job_desc *desc,
                                             enum gpustat_option_id id)
{
    return desc && desc->given[id].text && *desc->given[id].text ? desc->given[id].text : NULL;
}

/* Reading, in this order. Each fails for what sbatch would refuse. */

/* "-" is stdin. */
int gpustat_load_script(struct gpustat_pool *pool, struct gpustat_job_desc *desc, const char *path,
                        struct gpustat_error *error);
/* The same for text that lasts, and is terminated. The name is set already. */
int gpustat_read_script(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                        struct gpustat_span text, struct gpustat_error *error);
/* Without a script, only those for the account, QOS and reservation. */
int gpustat_read_variables(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                           struct gpustat_error *error);
/* `places` has one for each word of a script, and is NULL for flags. */
int gpustat_read_words(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                       const struct gpustat_list *words, const struct gpustat_list *places,
                       struct gpustat_error *error);
/* sbatch adds a flag for GPUs to the script's other spelling of them. This makes it replace that,
 * by changing the script's option to the flag's total. */
int gpustat_replace_gpus(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                         struct gpustat_error *error);
/* Lets the options meet, and works out the size. */
int gpustat_settle_job(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                       struct gpustat_error *error);

/* Fails with "cause; cure" and where the option stands: as wrong usage if it is a flag. */
int gpustat_refuse_given(const struct gpustat_job_desc *desc, const struct gpustat_given *given,
                         struct gpustat_error *error, const char *format, ...) GPUSTAT_PRINTF(4, 5);
int gpustat_refuse_form(const struct gpustat_job_desc *desc, const struct gpustat_given *given,
                        const char *forms, struct gpustat_error *error);
/* For `unknown`, once it is clear that no plugin adds it. */
int gpustat_refuse_unknown(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                           struct gpustat_error *error);

/* "--name=value" */
const char *gpustat_given_word(struct gpustat_pool *pool, const struct gpustat_given *given);

/* What would kill a script's job at its start, in sentences. */
struct gpustat_list gpustat_find_pitfalls(struct gpustat_pool *pool,
                                          const struct gpustat_job_desc *desc);

/* The value of a GPU option, for GPUs of this type, or of any for NULL. `desc` may be NULL. */
const char *gpustat_gpu_value(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                              enum gpustat_option_id id, const char *type, int64_t count);

/* The items of its --gres that are not GPUs. */
struct gpustat_list gpustat_other_gres(struct gpustat_pool *pool,
                                       const struct gpustat_job_desc *desc);

/* "64G", as sbatch takes it. */
const char *gpustat_size_word(struct gpustat_pool *pool, int64_t mib);

/* Sets an option as a flag would. */
void gpustat_set_option(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                        enum gpustat_option_id id, int64_t number);

/* What the settled job asks for on its fewest nodes. */
struct gpustat_job_totals {
    int64_t tasks, cpus, gpus;
    int64_t mem_mib; /* 0 if it names no amount */
};

struct gpustat_job_totals gpustat_job_totals(const struct gpustat_job_desc *desc);

/* Slurm names a job after its script, unless it has a name. */
const char *gpustat_name_of_job(const struct gpustat_job_desc *desc);

/* Sets all of the request that the settled job says, on its fewest nodes. */
void gpustat_describe_request(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                              struct gpustat_request *request);

/* Sets the request's amounts to those of each of so many nodes. */
void gpustat_lay_out(const struct gpustat_job_desc *desc, int64_t nodes,
                     struct gpustat_request *request);

/* The same GPUs, tasks, CPUs and memory on so many times the nodes. False if they do not divide. */
bool gpustat_split_request(struct gpustat_pool *pool, struct gpustat_request *request,
                           int64_t parts);

#endif
