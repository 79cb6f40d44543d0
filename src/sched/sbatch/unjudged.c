/* Values, and pairs of options, that bear on a job's start in a way that the model lacks. */
#include "settle.h"

static bool text_has(const struct gpustat_settling *settling, enum gpustat_option_id id,
                     const char *part)
{
    return settling->given[id].text && strcasestr(settling->given[id].text, part);
}

struct rule {
    enum gpustat_option_id id;
    bool is_beyond;
};

/* Returns whether any applied. */
static bool apply(const struct gpustat_settling *settling, const struct rule *rules, size_t count)
{
    bool has_any = false;

    for (size_t i = 0; i < count; i++)
        if (settling->given[rules[i].id].option && rules[i].is_beyond) {
            gpustat_leave_unjudged(settling, rules[i].id);
            has_any = true;
        }
    return has_any;
}

static void note_values(const struct gpustat_settling *s)
{
    const struct rule rules[] = {
        {GPUSTAT_OPT_CONSTRAINT, s->size->max_nodes > 1 &&
                                     text_has(s, GPUSTAT_OPT_CONSTRAINT, "[") &&
                                     text_has(s, GPUSTAT_OPT_CONSTRAINT, "|")},
        {GPUSTAT_OPT_CONTIGUOUS, s->size->max_nodes > 1},
        {GPUSTAT_OPT_SWITCHES, s->size->max_nodes > 1},
        {GPUSTAT_OPT_DISTRIBUTION, text_has(s, GPUSTAT_OPT_DISTRIBUTION, "arbitrary")},
        {GPUSTAT_OPT_DISTRIBUTION, text_has(s, GPUSTAT_OPT_DISTRIBUTION, "hostfile")},
        {GPUSTAT_OPT_DISTRIBUTION, text_has(s, GPUSTAT_OPT_DISTRIBUTION, "plane")},
        {GPUSTAT_OPT_EXCLUSIVE, text_has(s, GPUSTAT_OPT_EXCLUSIVE, "mcs")},
        {GPUSTAT_OPT_EXCLUSIVE, text_has(s, GPUSTAT_OPT_EXCLUSIVE, "topo")},
        {GPUSTAT_OPT_GRES, text_has(s, GPUSTAT_OPT_GRES, "gpu:0") && s->size->gpus_per_node},
        {GPUSTAT_OPT_GRES_FLAGS, text_has(s, GPUSTAT_OPT_GRES_FLAGS, "per-sharing")},
        {GPUSTAT_OPT_NICE, s->given[GPUSTAT_OPT_NICE].number < 0},
        {GPUSTAT_OPT_PRIORITY, true},
        {GPUSTAT_OPT_SIGNAL, text_has(s, GPUSTAT_OPT_SIGNAL, "R:")},
        {GPUSTAT_OPT_SIGNAL, text_has(s, GPUSTAT_OPT_SIGNAL, "RB:")},
    };

    apply(s, rules, GPUSTAT_COUNT(rules));
}

static bool has(const struct gpustat_settling *settling, enum gpustat_option_id id)
{
    return settling->given[id].option;
}

/* The next three are for pairs that select/cons_tres refuses on some idle nodes, or gives far more
 * CPUs than they ask for. Each returns whether the job has one. */

static bool note_task_pairs(const struct gpustat_settling *s)
{
    const struct gpustat_job_size *size = s->size;
    int64_t tasks = gpustat_tasks_in_all(size);
    bool is_25_05 = s->desc->release >= 2505;
    bool has_total = s->desc->release >= 2302 ? size->gpus_per_job : size->gpus_per_task;

    /* Fewer tasks in all than it allows on one node, on all of them, or on one socket. */
    bool below_node = tasks < size->tasks_per_node;
    bool has_fewer = tasks < size->tasks_per_node * size->min_nodes;
    bool below_socket = tasks < s->given[GPUSTAT_OPT_NTASKS_PER_SOCKET].number;

    const struct rule rules[] = {
        {GPUSTAT_OPT_NTASKS_PER_NODE, below_node && (is_25_05 || has_total)},
        {GPUSTAT_OPT_GPUS_PER_TASK, has_fewer && size->gpus_per_node},
        {GPUSTAT_OPT_TRES_PER_TASK, has_fewer && size->gpus_per_node && size->gpus_per_task},
        {GPUSTAT_OPT_NTASKS_PER_SOCKET,
         below_socket && (is_25_05 || size->cpus_per_task > 1 || size->gpus_per_task)},
        {GPUSTAT_OPT_OVERCOMMIT, tasks > size->min_nodes || size->tasks_per_node},
        {GPUSTAT_OPT_SPREAD_JOB, size->gpus_per_task},
    };

    return apply(s, rules, GPUSTAT_COUNT(rules));
}

static bool note_node_pairs(const struct gpustat_settling *s)
{
    const struct gpustat_job_size *size = s->size;
    int64_t tasks = gpustat_tasks_in_all(size);
    int64_t required = (int64_t)size->required_nodes.count;
    bool is_free = !s->has_nodes && s->desc->release >= 2302;

    const struct rule rules[] = {
        {GPUSTAT_OPT_GPUS, tasks < size->min_nodes},
        {GPUSTAT_OPT_GPUS, is_free && size->gpus_per_task && !has(s, GPUSTAT_OPT_NTASKS)},
        {GPUSTAT_OPT_NODES, size->max_nodes > size->min_nodes && size->tasks_per_node},
        {GPUSTAT_OPT_NODELIST, required && required < size->min_nodes && size->gpus_per_job},
        {GPUSTAT_OPT_NTASKS_PER_GPU,
         size->cpus_per_task && (size->min_nodes > 1 || s->desc->keeps_gpus)},
        {GPUSTAT_OPT_NTASKS_PER_NODE,
         is_free && s->desc->release >= 2505 && size->gpus_per_job > tasks},
    };

    return apply(s, rules, GPUSTAT_COUNT(rules));
}

static bool note_cpu_pairs(const struct gpustat_settling *s)
{
    const struct gpustat_job_size *size = s->size;
    int64_t tasks = gpustat_tasks_in_all(size);
    int64_t gpus = gpustat_gpus_in_all(size);
    int64_t per_gpu = s->given[GPUSTAT_OPT_CPUS_PER_GPU].number;
    bool is_23_02 = s->desc->release >= 2302;

    bool binds = text_has(s, GPUSTAT_OPT_GRES_FLAGS, "enforce-binding");
    bool places_tasks =
        has(s, GPUSTAT_OPT_NTASKS_PER_SOCKET) || has(s, GPUSTAT_OPT_NTASKS_PER_CORE);
    bool minds_threads =
        (size->tasks && per_gpu) || (is_23_02 && (binds || (size->gpus_per_task && tasks > 2)));

    const struct rule rules[] = {
        {GPUSTAT_OPT_NTASKS_PER_CORE, binds},
        {GPUSTAT_OPT_NTASKS_PER_GPU, is_23_02 && size->cpus_per_task},
        {GPUSTAT_OPT_HINT, size->threads_per_core && minds_threads},
        {GPUSTAT_OPT_THREADS_PER_CORE, minds_threads},
        {GPUSTAT_OPT_OVERCOMMIT, places_tasks},
        {GPUSTAT_OPT_MINCPUS, places_tasks || size->threads_per_core || per_gpu},
        {GPUSTAT_OPT_MINCPUS, is_23_02 && (size->tasks_per_node || size->gpus_per_job)},
        {GPUSTAT_OPT_CPUS_PER_GPU, places_tasks || size->cpus_per_task},
        {GPUSTAT_OPT_CPUS_PER_GPU,
         s->given[GPUSTAT_OPT_GPUS_PER_NODE].number > size->gpus_per_node},
        {GPUSTAT_OPT_CPUS_PER_GPU, tasks > gpus * per_gpu},
    };

    return apply(s, rules, GPUSTAT_COUNT(rules));
}

void gpustat_note_unjudged(const struct gpustat_settling *settling)
{
    note_values(settling);
    bool has_pair = note_node_pairs(settling);
    has_pair |= note_task_pairs(settling);
    has_pair |= note_cpu_pairs(settling);

    /* Slurm may take such a pair on some types of node only. And --prefer, where it can be had,
     * takes the place of the -C that would hold the job to a type. */
    if (settling->desc->is_whole &&
        (has_pair || gpustat_given_text(settling->desc, GPUSTAT_OPT_PREFER)))
        settling->desc->keeps_gpus = true;
}
