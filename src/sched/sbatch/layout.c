/* From a job's totals to what each of its nodes must have, and changes that keep those totals. */
#include "desc.h"

#include <inttypes.h>

#define MIB_PER_GIB 1024
#define MOST_NAMED 8

const char *gpustat_size_word(struct gpustat_pool *pool, int64_t mib)
{
    if (mib % MIB_PER_GIB)
        return gpustat_print(pool, "%" PRId64 "M", mib);
    return mib ? gpustat_print(pool, "%" PRId64 "G", mib / MIB_PER_GIB) : "0";
}

void gpustat_set_option(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                        enum gpustat_option_id id, int64_t number)
{
    const struct gpustat_option *option = gpustat_option_with(id);
    const char *text = gpustat_print(pool, "%" PRId64, number);

    if (id >= GPUSTAT_FIRST_GPU_OPT && id <= GPUSTAT_LAST_GPU_OPT)
        text = gpustat_gpu_value(pool, desc, id, desc->size.type, number);
    if (option->argument == GPUSTAT_SIZE_ARGUMENT)
        text = gpustat_size_word(pool, number);

    desc->given[id] = (struct gpustat_given){.option = option,
                                             .text = text,
                                             .number = number,
                                             .order = ++desc->given_count,
                                             .source = GPUSTAT_FROM_FLAG};
}

/* Among how many the option's GPUs are repeated. */
static int64_t holders_of(const struct gpustat_job_size *size, int id)
{
    if (id == GPUSTAT_OPT_GPUS_PER_TASK)
        return gpustat_tasks_in_all(size);
    if (id == GPUSTAT_OPT_GPUS_PER_SOCKET)
        return size->min_nodes * gpustat_max(size->sockets_per_node, 1);
    return id == GPUSTAT_OPT_GPUS ? 1 : size->min_nodes;
}

int gpustat_replace_gpus(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                         struct gpustat_error *error)
{
    struct gpustat_job_desc flagged = *desc;
    bool has_flag = false;
    bool has_other = false;

    for (int id = GPUSTAT_FIRST_GPU_OPT; id <= GPUSTAT_LAST_GPU_OPT; id++) {
        const struct gpustat_given *given = &desc->given[id];
        bool is_flag = given->source == GPUSTAT_FROM_FLAG;

        has_flag |= is_flag;
        if (given->text && !is_flag && (id != GPUSTAT_OPT_GRES || strstr(given->text, "gpu"))) {
            flagged.given[id] = (struct gpustat_given){0};
            has_other = true;
        }
    }
    if (!has_flag || !has_other)
        return 0;

    flagged.unjudged = flagged.remarks = (struct gpustat_list){0};
    if (gpustat_settle_job(pool, &flagged, error) < 0)
        return -1;
    int64_t total = gpustat_gpus_in_all(&flagged.size);
    desc->size.type = flagged.size.type;
    desc->size.other_gres = gpustat_other_gres(pool, desc);

    for (int id = GPUSTAT_FIRST_GPU_OPT; total && id <= GPUSTAT_LAST_GPU_OPT; id++) {
        struct gpustat_given *given = &desc->given[id];
        int64_t holders = holders_of(&flagged.size, id);

        if (flagged.given[id].number && !given->replaces)
            *given = (struct gpustat_given){0};
        if (!given->option || flagged.given[id].option)
            continue;

        if (total % holders)
            return gpustat_misuse(error,
                                  "the script gives its GPUs by --%s, so their total must be a "
                                  "multiple of %" PRId64 "; ask for such a count",
                                  given->option->name, holders);
        gpustat_set_option(pool, desc, (enum gpustat_option_id)id, total / holders);
    }
    return 0;
}

struct gpustat_job_totals gpustat_job_totals(const struct gpustat_job_desc *desc)
{
    const struct gpustat_job_size *size = &desc->size;
    const struct gpustat_given *given = desc->given;
    struct gpustat_job_totals totals = {.tasks = gpustat_min(gpustat_tasks_in_all(size), INT32_MAX),
                                        .gpus = gpustat_min(gpustat_gpus_in_all(size), INT32_MAX)};

    int64_t with_cpus = given[GPUSTAT_OPT_OVERCOMMIT].option ? size->min_nodes : totals.tasks;
    totals.cpus = gpustat_max(with_cpus * gpustat_max(size->cpus_per_task, 1),
                              totals.gpus * given[GPUSTAT_OPT_CPUS_PER_GPU].number);
    totals.cpus = gpustat_max(totals.cpus, size->min_nodes * given[GPUSTAT_OPT_MINCPUS].number);

    double mib = (double)given[GPUSTAT_OPT_MEM].number * (double)size->min_nodes +
                 (double)given[GPUSTAT_OPT_MEM_PER_CPU].number * (double)totals.cpus +
                 (double)given[GPUSTAT_OPT_MEM_PER_GPU].number * (double)totals.gpus;
    totals.mem_mib = mib < (double)GPUSTAT_UNLIMITED ? (int64_t)mib : GPUSTAT_UNLIMITED;
    return totals;
}

/* Slurm may share a total out unevenly. Each node is taken to need the largest share. */
void gpustat_lay_out(const struct gpustat_job_desc *desc, int64_t nodes,
                     struct gpustat_request *request)
{
    const struct gpustat_job_size *size = &desc->size;
    const struct gpustat_given *given = desc->given;
    int64_t tasks = size->tasks_per_node;
    if (!tasks)
        tasks = gpustat_min(gpustat_divide_up(gpustat_max(size->tasks, 1), nodes), INT16_MAX);

    int64_t gpus = size->gpus_per_node;
    if (!gpus && size->gpus_per_task)
        gpus = size->gpus_per_task * gpustat_min(tasks, size->tasks);
    if (!gpus)
        gpus = gpustat_divide_up(size->gpus_per_job, nodes);

    request->desc = desc;
    request->nodes = nodes;
    request->gpus = gpustat_min(gpus, UINT16_MAX);
    request->spare_gpus =
        size->gpus_per_node ? 0 : gpustat_max(request->gpus * nodes - size->gpus_per_job, 0);

    if (given[GPUSTAT_OPT_OVERCOMMIT].option)
        tasks = 1;
    request->cpus = size->cpus_per_task * tasks;
    request->cpus_per_gpu = given[GPUSTAT_OPT_CPUS_PER_GPU].number;
    request->min_cpus = gpustat_max(tasks, given[GPUSTAT_OPT_MINCPUS].number);

    /* To Slurm, no memory is all of a node's. */
    request->mem_mib = given[GPUSTAT_OPT_MEM].number;
    request->mem_per_cpu_mib = given[GPUSTAT_OPT_MEM_PER_CPU].number;
    request->mem_per_gpu_mib = given[GPUSTAT_OPT_MEM_PER_GPU].number;
    request->all_memory = (given[GPUSTAT_OPT_MEM].option && !request->mem_mib) ||
                          (given[GPUSTAT_OPT_MEM_PER_CPU].option && !request->mem_per_cpu_mib);
}

void gpustat_describe_request(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                              struct gpustat_request *request)
{
    const struct gpustat_given *exclusive = &desc->given[GPUSTAT_OPT_EXCLUSIVE];
    struct gpustat_span scope = gpustat_span_of(exclusive->text);
    struct gpustat_list unjudged = desc->unjudged;

    request->for_one_user = gpustat_span_is_nocase(scope, "user");
    request->exclusive =
        exclusive->option && (!scope.length || gpustat_span_is_nocase(scope, "topo") ||
                              gpustat_span_is_nocase(scope, "exclusive"));
    request->nice = gpustat_max(desc->given[GPUSTAT_OPT_NICE].number, 0);
    request->array_tasks = desc->array_tasks;
    request->array_limit = desc->array_limit;

    unjudged.count = (size_t)gpustat_min((int64_t)unjudged.count, MOST_NAMED);
    if (unjudged.count)
        request->not_understood = gpustat_list_join(pool, &unjudged, ", ");
    gpustat_lay_out(desc, desc->size.min_nodes, request);
}

bool gpustat_split_request(struct gpustat_pool *pool, struct gpustat_request *request,
                           int64_t parts)
{
    static const enum gpustat_option_id per_node[] = {GPUSTAT_OPT_GRES, GPUSTAT_OPT_GPUS_PER_NODE,
                                                      GPUSTAT_OPT_NTASKS_PER_NODE, GPUSTAT_OPT_MEM,
                                                      GPUSTAT_OPT_MINCPUS};
    const struct gpustat_job_size *size = &request->desc->size;
    int64_t nodes = request->nodes * parts;
    bool has_tasks = size->tasks || size->tasks_per_node;

    struct gpustat_job_desc *desc = gpustat_alloc(pool, 1, sizeof *desc);
    if (request->gpus % parts || request->spare_gpus || size->tasks % nodes ||
        size->tasks_per_node % parts || size->required_nodes.count || request->desc->keeps_gpus)
        return false;

    *desc = *request->desc;
    desc->unjudged = desc->remarks = (struct gpustat_list){0};
    gpustat_set_option(pool, desc, GPUSTAT_OPT_NODES, nodes);
    for (size_t i = 0; i < GPUSTAT_COUNT(per_node); i++)
        if (desc->given[per_node[i]].number)
            gpustat_set_option(pool, desc, per_node[i],
                               gpustat_divide_up(desc->given[per_node[i]].number, parts));

    /* Without a count of tasks, it has one on each node. */
    if (!has_tasks && size->cpus_per_task)
        gpustat_set_option(pool, desc, GPUSTAT_OPT_CPUS_PER_TASK,
                           gpustat_divide_up(size->cpus_per_task, parts));

    struct gpustat_error ignored = {0};
    bool is_good = gpustat_settle_job(pool, desc, &ignored) == 0 &&
                   (desc->unjudged.count == 0 || request->not_understood);
    gpustat_error_clear(&ignored);

    gpustat_lay_out(desc, nodes, request);
    return is_good;
}
