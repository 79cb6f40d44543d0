/* Each amount has several spellings, and a flag beats the script. */
#include "request_sizes.h"

#include "settings/value.h"

#include <stdlib.h>
#include <string.h>

struct sizer {
    struct gpustat_pool *pool;
    const struct gpustat_settings *settings;
    struct gpustat_query *query;
    struct gpustat_request *request;
    struct gpustat_error *error;
};

static void leave_unjudged(const struct sizer *sizer, const char *what)
{
    const char *before = sizer->request->not_understood;
    sizer->request->not_understood =
        before ? gpustat_print(sizer->pool, "%s, %s", before, what) : what;
}

/* The strongest of the values, which end in NULL; the first if none is set. NULL on failure. */
static const struct gpustat_value *strongest(const struct sizer *sizer,
                                             const struct gpustat_value *const *values)
{
    const struct gpustat_value *best = values[0];

    for (size_t i = 1; values[i]; i++) {
        if (values[i]->is_set && values[i]->set_by == best->set_by) {
            const char *both = gpustat_print(sizer->pool, "--%s beside --%s", best->setting->name,
                                             values[i]->setting->name);
            if (best->set_by == GPUSTAT_SET_BY_CALLER) {
                gpustat_error_set(sizer->error, GPUSTAT_USAGE,
                                  "%s says one thing twice; leave one out", both);
                return NULL;
            }
            leave_unjudged(sizer, both);
        }
        if (values[i]->set_by > best->set_by)
            best = values[i];
    }
    return best;
}

#define STRONGEST(sizer, ...)                                                                      \
    strongest(sizer, (const struct gpustat_value *const[]){__VA_ARGS__, NULL})

static void read_nodes_and_tasks(const struct sizer *sizer)
{
    const struct gpustat_settings *settings = sizer->settings;
    struct gpustat_request *request = sizer->request;
    int64_t tasks = settings->tasks.number;
    request->nodes = settings->nodes.number;
    request->tasks_per_node = settings->tasks_per_node.number;

    /* To sbatch, -w names nodes that the job must have. */
    int64_t required =
        settings->nodelist.set_by == GPUSTAT_SET_BY_JOB ? (int64_t)sizer->query->nodes.count : 0;
    if (!settings->nodes.is_set && required)
        request->nodes = required;
    else if (!settings->nodes.is_set && tasks && request->tasks_per_node)
        request->nodes = (tasks + request->tasks_per_node - 1) / request->tasks_per_node;
    if (required && required < request->nodes)
        leave_unjudged(sizer, "--nodelist with more --nodes");

    if (tasks % request->nodes)
        leave_unjudged(sizer, "--ntasks that do not divide among the nodes");
    if (tasks)
        request->tasks_per_node =
            gpustat_min((tasks + request->nodes - 1) / request->nodes, INT16_MAX);
}

/* "1-9:2,20%4" has six tasks. */
static void read_array(const struct sizer *sizer)
{
    struct gpustat_span rest = gpustat_span_of(sizer->settings->array.text);
    rest.length = strcspn(rest.at, "%");
    sizer->request->array_tasks = 0;
    if (sizer->settings->array.set_by == GPUSTAT_SET_BY_CALLER)
        sizer->request->array = sizer->settings->array.text;
    if (rest.at[rest.length])
        gpustat_span_number(gpustat_span_of(rest.at + rest.length + 1),
                            &sizer->request->array_limit);

    for (struct gpustat_span range; gpustat_span_next(&rest, ',', &range);) {
        char *end = NULL;
        long first = strtol(range.at, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        long step = *end == ':' ? strtol(end + 1, &end, 10) : 1;

        if (end != range.at + range.length || first < 0 || last < first || last > INT32_MAX ||
            step < 1) {
            leave_unjudged(sizer, "--array");
            return;
        }
        sizer->request->array_tasks += (last - first) / step + 1;
    }
}

/* The GPU entry of a --gres list, without its "gpu"; NULL if there is none. Notes the others. */
static const char *gpus_in_gres(const struct sizer *sizer, const char *gres)
{
    struct gpustat_list entries = {0};
    struct gpustat_list others = {0};
    const char *found = NULL;
    gpustat_list_split(sizer->pool, &entries, gres);

    for (size_t i = 0; i < entries.count; i++) {
        struct gpustat_span rest = gpustat_span_of(entries.items[i]);
        if (!found && gpustat_span_skip(&rest, "gpu") &&
            (!rest.length || gpustat_span_skip(&rest, ":")))
            found = rest.at;
        else
            gpustat_list_add(sizer->pool, &others, entries.items[i]);
    }

    if (others.count) {
        sizer->request->other_gres = gpustat_list_join(sizer->pool, &others, ",");
        leave_unjudged(sizer, gpustat_print(sizer->pool, "--gres=%s", sizer->request->other_gres));
    }

    /* The count may be left out. */
    if (found && !strchr(found, ':') && !gpustat_span_number(gpustat_span_of(found), &(int64_t){0}))
        return gpustat_print(sizer->pool, "%s%s1", found, *found ? ":" : "");
    return found;
}

/* "2", "a100:2", or as for --gres, "gpu:a100:2". */
static int read_type_and_count(const struct sizer *sizer, const struct gpustat_value *value,
                               const char *written)
{
    struct gpustat_request *request = sizer->request;
    struct gpustat_span text = gpustat_span_of(written);
    gpustat_span_skip(&text, "gpu:");

    const char *colon = strrchr(text.at, ':');
    struct gpustat_span count = colon ? gpustat_span_of(colon + 1) : text;
    bool has_count = gpustat_span_number(count, &request->gpus) && request->gpus >= 1 &&
                     request->gpus <= UINT16_MAX;
    if (!has_count || colon == text.at)
        return gpustat_refuse_value(value,
                                    value == &sizer->settings->gres
                                        ? "gpu:N or gpu:TYPE:N with N from 1, such as gpu:a100:2"
                                        : "N or TYPE:N with N from 1, such as 2 or a100:2",
                                    sizer->error);
    if (!colon || (sizer->settings->type.is_set && value->set_by == GPUSTAT_SET_BY_JOB))
        return 0;

    if (sizer->settings->type.is_set)
        return gpustat_misuse(sizer->error, "--%s names a type already; leave --type out",
                              value->setting->name);
    request->type = gpustat_copy(sizer->pool, text.at, (size_t)(colon - text.at));
    gpustat_list_add(sizer->pool, &sizer->query->types, request->type);
    return 0;
}

/* The options that are printed must replace the script's own. */
static enum gpustat_gpu_option spelling_in_script(const struct gpustat_settings *settings)
{
    if (settings->gpus_in_all.is_set)
        return GPUSTAT_BY_GPUS_IN_ALL;
    if (settings->gpus_per_task.is_set)
        return GPUSTAT_BY_GPUS_PER_TASK;
    if (settings->gpus_per_node.is_set && settings->script.is_set)
        return GPUSTAT_BY_GPUS_PER_NODE;
    return GPUSTAT_BY_GRES;
}

static int read_gpus(const struct sizer *sizer)
{
    static const struct gpustat_value unset = {0};
    const struct gpustat_settings *settings = sizer->settings;
    struct gpustat_request *request = sizer->request;
    int64_t tasks = gpustat_max(request->tasks_per_node, 1);

    const char *in_gres = gpus_in_gres(sizer, settings->gres.text);
    const struct gpustat_value *gres =
        in_gres || settings->gres.set_by == GPUSTAT_SET_BY_CALLER ? &settings->gres : &unset;
    const struct gpustat_value *value =
        STRONGEST(sizer, &settings->gpus, gres, &settings->gpus_per_node, &settings->gpus_per_task,
                  &settings->gpus_in_all);
    if (!value || read_type_and_count(sizer, value, value == gres ? in_gres : value->text) < 0)
        return -1;

    if (value == &settings->gpus_per_task)
        request->gpus = gpustat_min(request->gpus * tasks, UINT16_MAX);
    if (value == &settings->gpus_in_all) {
        if (request->gpus % request->nodes)
            leave_unjudged(sizer, "--gpus that do not divide among the nodes");
        request->gpus = (request->gpus + request->nodes - 1) / request->nodes;
    }

    request->names_gpus = value->is_set;
    request->gpu_option = spelling_in_script(settings);
    if (request->gpu_option == GPUSTAT_BY_GPUS_PER_TASK && request->gpus % tasks)
        return gpustat_misuse(sizer->error, "the script gives each task GPUs of its own; ask for a "
                                            "multiple of its tasks on a node");
    return 0;
}

/* sbatch refuses a flag beside another spelling of the same amount in the script. */
static int check_spelling(const struct sizer *sizer, const struct gpustat_value *taken,
                          const struct gpustat_value *other)
{
    if (other->set_by != GPUSTAT_SET_BY_JOB || taken->set_by != GPUSTAT_SET_BY_CALLER)
        return 0;
    return gpustat_misuse(sizer->error,
                          "the script has --%s, beside which sbatch refuses --%s; give --%s",
                          other->setting->name, taken->setting->name, other->setting->name);
}

static int read_cpus_and_memory(const struct sizer *sizer)
{
    const struct gpustat_settings *settings = sizer->settings;
    struct gpustat_request *request = sizer->request;

    const struct gpustat_value *cpus =
        STRONGEST(sizer, &settings->cpus, &settings->cpus_per_task, &settings->cpus_per_gpu);
    const struct gpustat_value *memory =
        STRONGEST(sizer, &settings->mem, &settings->mem_per_cpu, &settings->mem_per_gpu);
    if (!cpus || !memory)
        return -1;

    const struct gpustat_value *other_cpus =
        cpus == &settings->cpus_per_gpu ? &settings->cpus : &settings->cpus_per_gpu;
    if (check_spelling(sizer, cpus, other_cpus) < 0 ||
        check_spelling(sizer, memory, &settings->mem) < 0 ||
        check_spelling(sizer, memory, &settings->mem_per_cpu) < 0 ||
        check_spelling(sizer, memory, &settings->mem_per_gpu) < 0)
        return -1;

    if (cpus == &settings->cpus_per_gpu)
        request->cpus_per_gpu = cpus->number;
    else
        request->cpus = cpus->number * gpustat_max(request->tasks_per_node, 1);

    if (memory == &settings->mem_per_cpu)
        request->mem_per_cpu_mib = memory->number;
    else if (memory == &settings->mem_per_gpu)
        request->mem_per_gpu_mib = memory->number;
    else
        request->mem_mib = memory->number;

    /* To Slurm, --mem=0 is all of a node's memory. */
    request->all_memory = memory->is_set && memory->number == 0;
    return 0;
}

int gpustat_read_sizes(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                       struct gpustat_query *query, struct gpustat_error *error)
{
    const struct sizer sizer = {pool, settings, query, &query->request, error};
    query->request.exclusive = settings->exclusive.is_set;
    query->request.nice = settings->nice.number;
    query->request.not_understood = settings->not_judged.text;

    read_array(&sizer);
    read_nodes_and_tasks(&sizer);
    if (read_gpus(&sizer) < 0)
        return -1;
    return read_cpus_and_memory(&sizer);
}
