/* What sbatch makes of a job's options once it has them all, after _opt_verify() in its opt.c. */
#include "settle.h"

#include "util/hostlist.h"
#include "util/map.h"

#include <inttypes.h>
#include <stdlib.h>

/* The indexes of --array. */

/* "1-9:2" or "7". Returns false if it is neither. */
static bool count_range(struct gpustat_job_desc *desc, struct gpustat_span range)
{
    char *end = NULL;
    gpustat_span_skip(&range, "[");

    int64_t first = strtoll(range.at, &end, 10);
    bool is_range = end != range.at && *end == '-';
    int64_t last = is_range ? strtoll(end + 1, &end, 10) : first;
    int64_t step = is_range && *end == ':' ? strtoll(end + 1, &end, 10) : 1;
    if (end == range.at || end + (*end == ']') != range.at + range.length || first < 0 ||
        last < first || last > INT32_MAX || step < 1)
        return false;

    desc->array_tasks += (last - first) / step + 1;
    desc->last_index = gpustat_max(desc->last_index, last);
    return true;
}

/* Checks --array, and counts its tasks. "1-9:2,20%4" has six tasks. */
static int settle_array(const struct gpustat_settling *settling)
{
    struct gpustat_job_desc *desc = settling->desc;
    struct gpustat_span rest = gpustat_span_of(gpustat_given_text(desc, GPUSTAT_OPT_ARRAY));
    bool is_good = *rest.at != '%';

    rest.length = strcspn(rest.at, "%");
    desc->array_tasks = desc->array_limit = desc->last_index = 0;
    if (rest.at[rest.length]) {
        char *end = NULL;
        desc->array_limit = gpustat_min(strtoll(rest.at + rest.length + 1, &end, 10), INT32_MAX);
        is_good = is_good && desc->array_limit >= 0 && !end[*end == ']'];
    }

    for (struct gpustat_span range; is_good && gpustat_span_next(&rest, ',', &range);)
        is_good = !range.length || count_range(desc, range);
    if (is_good)
        return 0;
    return gpustat_refuse_form(desc, &desc->given[GPUSTAT_OPT_ARRAY],
                               "indexes such as 0-9, 1,3,5 or 1-40%8", settling->error);
}

/* sbatch refuses each pair, except where a variable that gives one of them yields. */
static const struct {
    enum gpustat_option_id one, other;
    gpustat_release since, yields_since;
} conflicts[] = {
    {GPUSTAT_OPT_MEM, GPUSTAT_OPT_MEM_PER_CPU, 0, 2205},
    {GPUSTAT_OPT_MEM, GPUSTAT_OPT_MEM_PER_GPU, 0, 2205},
    {GPUSTAT_OPT_MEM_PER_CPU, GPUSTAT_OPT_MEM_PER_GPU, 0, 2205},
    {GPUSTAT_OPT_CPUS_PER_TASK, GPUSTAT_OPT_CPUS_PER_GPU, 0, 2311},
    {GPUSTAT_OPT_NTASKS_PER_GPU, GPUSTAT_OPT_GPUS_PER_TASK, 0, 0},
    {GPUSTAT_OPT_NTASKS_PER_GPU, GPUSTAT_OPT_GPUS_PER_SOCKET, 0, 0},
    {GPUSTAT_OPT_NTASKS_PER_GPU, GPUSTAT_OPT_NTASKS_PER_NODE, 0, 0},
    {GPUSTAT_OPT_NTASKS_PER_GPU, GPUSTAT_OPT_TRES_PER_TASK, 0, 0},
    {GPUSTAT_OPT_EXCLUSIVE, GPUSTAT_OPT_OVERSUBSCRIBE, 2302, 2302},
};

static bool is_variable(const struct gpustat_given *given)
{
    return given->source == GPUSTAT_FROM_VARIABLE;
}

static int refuse_conflict(const struct gpustat_settling *settling,
                           const struct gpustat_given *first, const struct gpustat_given *second)
{
    if (first->source == GPUSTAT_FROM_SCRIPT && second->source == GPUSTAT_FROM_FLAG)
        return gpustat_misuse(settling->error,
                              "the script has --%s, beside which sbatch refuses --%s; give --%s",
                              first->option->name, second->option->name, first->option->name);
    return gpustat_refuse_given(settling->desc, second, settling->error,
                                "--%s and --%s exclude each other; leave one out",
                                first->option->name, second->option->name);
}

static int settle_conflicts(const struct gpustat_settling *settling)
{
    gpustat_release release = settling->desc->release;

    for (size_t i = 0; i < GPUSTAT_COUNT(conflicts); i++) {
        struct gpustat_given *one = &settling->given[conflicts[i].one];
        struct gpustat_given *other = &settling->given[conflicts[i].other];
        if (!one->option || !other->option)
            continue;

        if (release < conflicts[i].since)
            *(one->order < other->order ? one : other) = (struct gpustat_given){0};
        else if (is_variable(one) != is_variable(other) && conflicts[i].yields_since &&
                 release >= conflicts[i].yields_since)
            *(is_variable(one) ? one : other) = (struct gpustat_given){0};
        else
            return refuse_conflict(settling, one->order < other->order ? one : other,
                                   one->order < other->order ? other : one);
    }
    return 0;
}

/* Beside an option that says the same, sbatch drops the hint in silence, unless only a variable
 * gives that option. */
static void settle_hint_rivals(const struct gpustat_settling *settling)
{
    static const enum gpustat_option_id rivals[] = {
        GPUSTAT_OPT_NTASKS_PER_CORE, GPUSTAT_OPT_THREADS_PER_CORE, GPUSTAT_OPT_CORES_PER_SOCKET,
        GPUSTAT_OPT_SOCKETS_PER_NODE};
    struct gpustat_given *hint = &settling->given[GPUSTAT_OPT_HINT];
    size_t count = settling->desc->release >= 2511 ? GPUSTAT_COUNT(rivals) : 2;

    for (size_t i = 0; hint->option && i < count; i++) {
        struct gpustat_given *rival = &settling->given[rivals[i]];
        if (rival->option)
            *(is_variable(rival) && !is_variable(hint) ? rival : hint) = (struct gpustat_given){0};
    }

    /* It then resets all that -B sets. */
    if (hint->option && !is_variable(hint))
        settling->given[GPUSTAT_OPT_SOCKETS_PER_NODE] =
            settling->given[GPUSTAT_OPT_CORES_PER_SOCKET] = (struct gpustat_given){0};
}

static int settle_cpus(const struct gpustat_settling *settling)
{
    const struct gpustat_given *given = settling->given;
    struct gpustat_job_size *size = settling->size;
    settle_hint_rivals(settling);

    /* So far only --tres-per-task can have given the CPUs. */
    if (size->cpus_per_task && given[GPUSTAT_OPT_CPUS_PER_TASK].option) {
        if (!is_variable(&given[GPUSTAT_OPT_TRES_PER_TASK]))
            return gpustat_refuse_pair(settling, GPUSTAT_OPT_TRES_PER_TASK,
                                       GPUSTAT_OPT_CPUS_PER_TASK,
                                       "--tres-per-task and --cpus-per-task both give CPUs; leave "
                                       "one out");
        settling->given[GPUSTAT_OPT_TRES_PER_TASK].text = "";
    }
    if (given[GPUSTAT_OPT_CPUS_PER_TASK].option)
        size->cpus_per_task = given[GPUSTAT_OPT_CPUS_PER_TASK].number;
    size->sockets_per_node = given[GPUSTAT_OPT_SOCKETS_PER_NODE].number;
    size->cores_per_socket = given[GPUSTAT_OPT_CORES_PER_SOCKET].number;
    size->threads_per_core = given[GPUSTAT_OPT_THREADS_PER_CORE].number;

    if (settling->desc->release >= 2302 && size->threads_per_core &&
        given[GPUSTAT_OPT_NTASKS_PER_CORE].number > size->threads_per_core)
        return gpustat_refuse_pair(settling, GPUSTAT_OPT_NTASKS_PER_CORE,
                                   GPUSTAT_OPT_THREADS_PER_CORE,
                                   "--ntasks-per-core is over --threads-per-core; lower it");

    struct gpustat_span rest = gpustat_span_of(given[GPUSTAT_OPT_HINT].text);
    for (struct gpustat_span hint; gpustat_span_next(&rest, ',', &hint);) {
        size->threads_per_core = 1;
        if (gpustat_span_is_nocase(hint, "compute_bound"))
            size->sockets_per_node = size->cores_per_socket = 0;
        else if (gpustat_span_is_nocase(hint, "memory_bound"))
            size->cores_per_socket = 1;
        else if (gpustat_span_is_nocase(hint, "multithread"))
            size->threads_per_core = 0;
        else if (!gpustat_span_is_nocase(hint, "nomultithread"))
            return gpustat_refuse_form(settling->desc, &given[GPUSTAT_OPT_HINT],
                                       "nomultithread, multithread, compute_bound or memory_bound",
                                       settling->error);
    }
    return 0;
}

static int64_t take_node_count(const char **at)
{
    char *end = NULL;
    int64_t count = gpustat_min(strtoll(*at, &end, 10), INT32_MAX);

    *at = end + (*end == 'k' || *end == 'K');
    return *at == end ? count : count * 1024;
}

/* "2" or "2-4". From 23.02, also "2,4,8" and "2-8:2", of which only the first is judged. */
static int read_nodes(struct gpustat_settling *settling)
{
    const struct gpustat_given *given = &settling->given[GPUSTAT_OPT_NODES];
    struct gpustat_job_size *size = settling->size;
    const char *at = given->text;

    size->min_nodes = size->max_nodes = take_node_count(&at);
    if (*at == '-') {
        at++;
        size->max_nodes = take_node_count(&at);
    }
    if (*at)
        size->max_nodes = size->min_nodes;

    /* -N 0 is for a job that only makes a burst buffer. */
    if (given->source != GPUSTAT_FROM_FLAG && strcmp(given->text, "0") == 0) {
        gpustat_leave_unjudged(settling, GPUSTAT_OPT_NODES);
        size->min_nodes = size->max_nodes = 1;
    }

    if (size->min_nodes < 1 || size->min_nodes > GPUSTAT_MAX_HOSTS ||
        size->max_nodes < size->min_nodes)
        return gpustat_refuse_form(
            settling->desc, given,
            gpustat_print(settling->pool, "a whole number from 1 to %d, or a range such as 2-4",
                          (int)GPUSTAT_MAX_HOSTS),
            settling->error);

    /* Slurm gives it as many as it can, so a narrower choice of nodes would shrink it. */
    settling->desc->keeps_gpus |= settling->desc->is_whole && size->max_nodes > size->min_nodes;

    /* A line for another scheduler may give it more. */
    if (settling->desc->foreign)
        size->max_nodes = 0;
    settling->has_nodes = true;
    return 0;
}

/* To sbatch, -w names nodes that the job must have. Among fit's flags it is a filter, unless it
 * names too few. */
static int settle_nodelist(struct gpustat_settling *settling)
{
    const struct gpustat_given *given = &settling->given[GPUSTAT_OPT_NODELIST];
    struct gpustat_job_size *size = settling->size;
    struct gpustat_list names = {0};

    if (gpustat_hostlist_expand(settling->pool, gpustat_span_of(given->text), &names,
                                settling->error) < 0)
        return -1;

    struct gpustat_map seen = {0};
    struct gpustat_list required = {0};
    for (size_t i = 0; i < names.count; i++)
        if (gpustat_set_add(settling->pool, &seen, names.items[i]))
            gpustat_list_add(settling->pool, &required, names.items[i]);

    int64_t count = (int64_t)required.count;
    if (!count || (!settling->desc->is_whole && count >= size->min_nodes))
        return 0;

    /* From 23.02, Slurm chooses among them if they are more than -N asks for. */
    size->required_nodes = required;
    if (settling->has_nodes && settling->desc->release >= 2302)
        return 0;
    if (size->max_nodes && count > size->max_nodes)
        return gpustat_refuse_pair(settling, GPUSTAT_OPT_NODELIST, GPUSTAT_OPT_NODES,
                                   "--nodelist names nodes that the job must all have, and they "
                                   "are more than --nodes; name fewer, or use --exclude");

    size->min_nodes = gpustat_max(size->min_nodes, count);
    settling->has_nodes = true;
    return 0;
}

static void settle_tasks(struct gpustat_settling *settling)
{
    struct gpustat_job_size *size = settling->size;
    bool is_range = size->max_nodes > size->min_nodes;
    size->tasks = settling->given[GPUSTAT_OPT_NTASKS].number;
    size->tasks_per_node = settling->given[GPUSTAT_OPT_NTASKS_PER_NODE].number;

    if (!size->tasks && size->tasks_per_node && !is_range && settling->desc->release < 2302)
        size->tasks = size->min_nodes * size->tasks_per_node;

    /* With a count of nodes, these three are counts of tasks too. */
    if (!size->tasks && !size->tasks_per_node && settling->has_nodes && !is_range &&
        (size->sockets_per_node || size->cores_per_socket || size->threads_per_core))
        size->tasks = gpustat_min(size->min_nodes * gpustat_max(size->sockets_per_node, 1) *
                                      gpustat_max(size->cores_per_socket, 1),
                                  INT32_MAX) *
                      gpustat_max(size->threads_per_core, 1);

    if (size->tasks && size->tasks < size->min_nodes) {
        gpustat_list_add_once(settling->pool, &settling->desc->remarks,
                              gpustat_print(settling->pool,
                                            "sbatch cuts the job's %" PRId64 " nodes to %" PRId64
                                            ", as it has no more tasks than that.",
                                            size->min_nodes, size->tasks));
        size->min_nodes = size->max_nodes = size->tasks;
    }
    if (size->tasks && size->tasks < size->max_nodes)
        size->max_nodes = size->tasks;
}

/* Leaves `max_nodes` at the most among which the job's totals can be shared out. */
static int settle_spread(struct gpustat_settling *settling)
{
    struct gpustat_job_size *size = settling->size;

    if (size->tasks && size->tasks_per_node) {
        int64_t needed = gpustat_divide_up(size->tasks, size->tasks_per_node);
        bool lacks_nodes = size->max_nodes && needed > size->max_nodes;
        if (lacks_nodes && settling->desc->release >= 2505)
            gpustat_leave_unjudged(settling, GPUSTAT_OPT_NTASKS_PER_NODE);
        else if (lacks_nodes)
            return gpustat_refuse_pair(settling, GPUSTAT_OPT_NTASKS, GPUSTAT_OPT_NTASKS_PER_NODE,
                                       "%" PRId64 " tasks need %" PRId64 " nodes at %" PRId64
                                       " on each, and the job has %" PRId64 "; make them agree",
                                       size->tasks, needed, size->tasks_per_node, size->max_nodes);
        size->min_nodes = gpustat_max(size->min_nodes, needed);
    }

    bool has_too_few = size->gpus_per_job && size->gpus_per_job < size->min_nodes;
    if (has_too_few && !settling->has_nodes && settling->desc->release < 2302)
        gpustat_leave_unjudged(settling, GPUSTAT_OPT_NTASKS_PER_NODE);
    else if (has_too_few)
        return gpustat_refuse_pair(settling, GPUSTAT_OPT_GPUS, GPUSTAT_OPT_NODES,
                                   "--gpus is the job's total, and %" PRId64
                                   " is too few for %" PRId64
                                   " nodes; give more, or --gpus-per-node",
                                   size->gpus_per_job, size->min_nodes);

    /* Left to itself, Slurm also gives tasks nodes on which the job has no GPU. */
    int64_t most = size->tasks_per_node ? 0 : size->tasks;
    bool is_free = settling->desc->is_whole && !settling->has_nodes && most;
    if (size->gpus_per_job && !size->gpus_per_task && !is_free)
        most = size->tasks ? gpustat_min(size->tasks, size->gpus_per_job) : size->gpus_per_job;

    /* It refuses such a job rather than spread it. */
    if (settling->given[GPUSTAT_OPT_NTASKS_PER_GPU].option && size->cpus_per_task)
        most = 0;
    if (size->max_nodes)
        most = gpustat_min(most, size->max_nodes);

    size->max_nodes = gpustat_max(gpustat_min(most, GPUSTAT_MAX_HOSTS), size->min_nodes);
    return 0;
}

/* Those that a pattern cannot tell. */
static int check_values(const struct gpustat_settling *settling)
{
    const struct gpustat_given *given = settling->given;
    const struct gpustat_given *exclusive = &given[GPUSTAT_OPT_EXCLUSIVE];
    int64_t least = given[GPUSTAT_OPT_TIME_MIN].number;

    if (given[GPUSTAT_OPT_TIME].number && least > given[GPUSTAT_OPT_TIME].number &&
        least < GPUSTAT_UNLIMITED)
        return gpustat_refuse_pair(settling, GPUSTAT_OPT_TIME, GPUSTAT_OPT_TIME_MIN,
                                   "--time-min is over --time; lower it");
    if (gpustat_span_is_nocase(gpustat_span_of(exclusive->text), "topo") &&
        settling->desc->release < 2405)
        return gpustat_refuse_form(settling->desc, exclusive, exclusive->option->forms,
                                   settling->error);
    return 0;
}

int gpustat_settle_job(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                       struct gpustat_error *error)
{
    struct gpustat_settling settling = {pool, desc, desc->given, &desc->size, error, false};
    desc->size = (struct gpustat_job_size){.min_nodes = 1};

    if (check_values(&settling) < 0 || settle_conflicts(&settling) < 0 ||
        gpustat_read_gpus(&settling) < 0 || settle_cpus(&settling) < 0)
        return -1;
    if ((gpustat_is_given(desc, GPUSTAT_OPT_NODES) && read_nodes(&settling) < 0) ||
        settle_nodelist(&settling) < 0)
        return -1;

    settle_tasks(&settling);
    if (gpustat_settle_gpus(&settling) < 0 || settle_spread(&settling) < 0)
        return -1;
    if (settle_array(&settling) < 0 || gpustat_settle_dependency(&settling) < 0)
        return -1;

    gpustat_note_unjudged(&settling);
    return 0;
}
