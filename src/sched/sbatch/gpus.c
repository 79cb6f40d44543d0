/* A job's GPU options, after gres_job_state_validate() in Slurm's gres.c. */
#include "settle.h"
#include "util/pool.h"

#include <inttypes.h>

#define MOST_IN_ALL 1000000
#define MOST_FOR_ONE UINT16_MAX
#define MOST_ITEMS 64

struct entry {
    struct gpustat_span name, type;
    int64_t count;
};

/* Slurm also takes a suffix, as for a size. */
static bool read_count(struct gpustat_span text, int64_t *count)
{
    if (!gpustat_span_digits(&text, count))
        return false;

    if (gpustat_span_is_nocase(text, "k"))
        *count = gpustat_min(*count, INT32_MAX) * 1024;
    return !text.length || gpustat_span_is_nocase(text, "k");
}

/* "name[:type][:count]" */
static bool read_entry(const struct gpustat_job_desc *desc, const char *text, struct entry *entry)
{
    const char *separators = desc->release >= 2311 ? ":=" : ":";
    struct gpustat_span parts[3] = {0};
    size_t count = 0;

    for (; count < GPUSTAT_COUNT(parts); text++) {
        parts[count] = (struct gpustat_span){text, strcspn(text, separators)};
        text += parts[count].length;
        if (!parts[count++].length || !*text)
            break;
    }
    if (!parts[count - 1].length || text != parts[count - 1].at + parts[count - 1].length)
        return false;

    *entry = (struct entry){.name = parts[0], .type = parts[1], .count = 1};
    if (count == 2 && read_count(parts[1], &entry->count))
        entry->type = parts[2];
    else if (count == 2)
        entry->count = 1;
    return count < 3 || read_count(parts[2], &entry->count);
}

struct reader {
    struct gpustat_settling *settling;
    const struct gpustat_given *typed, *untyped; /* the latest of each kind */
};

static void take_gpus(struct reader *reader, struct gpustat_given *given, struct entry entry)
{
    struct gpustat_settling *settling = reader->settling;
    struct gpustat_job_size *size = settling->size;
    if (entry.count == 0)
        return;

    *(entry.type.length ? &reader->typed : &reader->untyped) = given;
    if (entry.type.length)
        gpustat_list_add_once(settling->pool, &size->types,
                              gpustat_copy(settling->pool, entry.type.at, entry.type.length));

    size->type = size->types.count == 1 ? size->types.items[0] : NULL;
    if (size->types.count > 1) {
        settling->desc->keeps_gpus = size->has_several_types = true;
        gpustat_leave_unjudged(settling, given->option->id);
    }
    given->number = entry.count + (size->has_several_types ? given->number : 0);
}

/* An item of the option's value, as --gres would spell it. */
static const char *as_gres(struct gpustat_pool *pool, const struct gpustat_given *given,
                           const char *item)
{
    struct gpustat_span rest = gpustat_span_of(item);

    if (given->option->id == GPUSTAT_OPT_TRES_PER_TASK)
        return gpustat_span_skip(&rest, "gres/") || gpustat_span_skip(&rest, "gres:") ? rest.at
                                                                                      : item;
    if (given->option->id == GPUSTAT_OPT_GRES ||
        (given->source == GPUSTAT_FROM_FLAG && gpustat_span_skip(&rest, "gpu:")))
        return item;
    return gpustat_print(pool, "gpu:%s", item);
}

static int refuse_value(const struct gpustat_settling *settling, const struct gpustat_given *given,
                        int64_t most)
{
    const char *forms = "N or TYPE:N, such as 2 or a100:2";
    if (given->option->id == GPUSTAT_OPT_GRES)
        forms = "gpu:N or gpu:TYPE:N, such as gpu:a100:2";
    if (given->option->id == GPUSTAT_OPT_TRES_PER_TASK)
        forms = "cpu=N or gres/gpu=N";

    return gpustat_refuse_form(
        settling->desc, given,
        gpustat_print(settling->pool, "%s, with N from 1 to %" PRId64, forms, most),
        settling->error);
}

static int read_option(struct reader *reader, enum gpustat_option_id id)
{
    struct gpustat_settling *settling = reader->settling;
    struct gpustat_given *given = &settling->given[id];
    int64_t most = id == GPUSTAT_OPT_GPUS ? MOST_IN_ALL : MOST_FOR_ONE;
    struct gpustat_list items = {0};

    given->number = 0;
    if (id != GPUSTAT_OPT_GRES || !gpustat_span_is_nocase(gpustat_span_of(given->text), "none"))
        gpustat_list_split(settling->pool, &items, given->text);

    bool is_empty = id == GPUSTAT_OPT_GRES && given->text && !*given->text;
    if (items.count > MOST_ITEMS || (is_empty && settling->desc->release < 2302))
        return refuse_value(settling, given, most);

    for (size_t i = 0; i < items.count; i++) {
        const char *text = as_gres(settling->pool, given, items.items[i]);
        struct entry entry;
        if (!read_entry(settling->desc, text, &entry))
            return refuse_value(settling, given, most);

        bool is_gpu = gpustat_span_is(entry.name, "gpu");
        bool is_tres = id == GPUSTAT_OPT_TRES_PER_TASK && text == items.items[i];
        if ((is_gpu && (entry.count > most || (!entry.count && !settling->desc->is_whole))) ||
            (is_tres && (!gpustat_span_is(entry.name, "cpu") || entry.count > most)))
            return refuse_value(settling, given, most);

        /* 23.11 accepts "cpu=2", but takes notice only of "cpu:2". */
        if (is_tres && settling->desc->release == 2311 && strchr(text, '='))
            continue;

        if (is_tres)
            settling->size->cpus_per_task = entry.count;
        else if (is_gpu)
            take_gpus(reader, given, entry);
        else if (entry.count)
            gpustat_leave_unjudged(settling, id);
    }
    return 0;
}

struct gpustat_list gpustat_other_gres(struct gpustat_pool *pool,
                                       const struct gpustat_job_desc *desc)
{
    struct gpustat_span rest = gpustat_span_of(desc->given[GPUSTAT_OPT_GRES].text);
    struct gpustat_list others = {0};

    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);) {
        struct gpustat_span name = {item.at, strcspn(item.at, ":=,")};
        if (name.length && !gpustat_span_is(name, "gpu") && !gpustat_span_is_nocase(name, "none"))
            gpustat_list_add(pool, &others, gpustat_copy(pool, item.at, item.length));
    }
    return others;
}

int gpustat_read_gpus(struct gpustat_settling *settling)
{
    struct reader reader = {.settling = settling};

    if (read_option(&reader, GPUSTAT_OPT_TRES_PER_TASK) < 0)
        return -1;
    settling->size->other_gres = gpustat_other_gres(settling->pool, settling->desc);
    settling->desc->keeps_gpus |= settling->given[GPUSTAT_OPT_TRES_PER_TASK].number > 0;

    for (int id = GPUSTAT_FIRST_GPU_OPT; id <= GPUSTAT_LAST_GPU_OPT; id++)
        if (read_option(&reader, (enum gpustat_option_id)id) < 0)
            return -1;

    if (reader.typed && reader.untyped)
        return gpustat_refuse_given(settling->desc, reader.untyped, settling->error,
                                    "--%s names a type of GPU, and --%s does not; name it in both",
                                    reader.typed->option->name, reader.untyped->option->name);
    return 0;
}

const char *gpustat_gpu_value(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                              enum gpustat_option_id id, const char *type, int64_t count)
{
    const char *value =
        gpustat_print(pool, "%s%s%" PRId64, type ? type : "", type ? ":" : "", count);
    if (id != GPUSTAT_OPT_GRES)
        return value;

    if (!desc || !desc->size.other_gres.count)
        return gpustat_print(pool, "gpu:%s", value);
    return gpustat_print(pool, "gpu:%s,%s", value,
                         gpustat_list_join(pool, &desc->size.other_gres, ","));
}

/* The options that give the GPUs for each node and for each task. */
static enum gpustat_option_id per_node_of(const struct gpustat_given *given)
{
    return given[GPUSTAT_OPT_GRES].number ? GPUSTAT_OPT_GRES : GPUSTAT_OPT_GPUS_PER_NODE;
}

static enum gpustat_option_id per_task_of(const struct gpustat_given *given)
{
    return given[GPUSTAT_OPT_TRES_PER_TASK].number ? GPUSTAT_OPT_TRES_PER_TASK
                                                   : GPUSTAT_OPT_GPUS_PER_TASK;
}

/* Two counts of GPUs fix a third amount, which the job may have set too. `what` is its noun. */
static int fix_by_ratio(const struct gpustat_settling *settling, enum gpustat_option_id whole,
                        enum gpustat_option_id part, int64_t *amount, const char *what)
{
    const struct gpustat_given *given = settling->given;
    if (!given[whole].number || !given[part].number)
        return 0;

    const char *whole_word = gpustat_given_word(settling->pool, &given[whole]);
    const char *part_word = gpustat_given_word(settling->pool, &given[part]);
    int64_t ratio = given[whole].number / given[part].number;
    if (given[whole].number % given[part].number)
        return gpustat_refuse_pair(settling, whole, part,
                                   "%s is no multiple of %s; leave one of them out", whole_word,
                                   part_word);
    if (*amount && *amount != ratio)
        return gpustat_refuse_pair(settling, whole, part,
                                   "%s and %s make %" PRId64 " for its %s, and not %" PRId64
                                   "; leave one of them out",
                                   whole_word, part_word, ratio, what, *amount);

    *amount = ratio;
    return 0;
}

static int settle_tasks_per_gpu(struct gpustat_settling *settling)
{
    const struct gpustat_given *given = &settling->given[GPUSTAT_OPT_NTASKS_PER_GPU];
    struct gpustat_job_size *size = settling->size;
    int64_t gpus = gpustat_gpus_in_all(size);

    if (gpus) {
        if (size->tasks && size->tasks != gpus * given->number)
            gpustat_leave_unjudged(settling, GPUSTAT_OPT_NTASKS_PER_GPU);
        size->tasks = gpus * given->number;
        return 0;
    }

    if (!size->tasks && settling->has_nodes && size->min_nodes == size->max_nodes)
        size->tasks = size->min_nodes * given->number;
    if (!size->tasks || (size->tasks > given->number && size->tasks % given->number))
        return gpustat_refuse_given(settling->desc, given, settling->error,
                                    "--ntasks-per-gpu needs a count of GPUs, or of tasks that it "
                                    "divides; add --gpus");

    size->gpus_per_job = size->tasks / given->number;
    gpustat_leave_unjudged(settling, GPUSTAT_OPT_NTASKS_PER_GPU);
    settling->desc->keeps_gpus = true;
    return 0;
}

static int settle_gpus_per_task(struct gpustat_settling *settling)
{
    struct gpustat_job_size *size = settling->size;
    enum gpustat_option_id id = per_task_of(settling->given);

    if (!size->tasks && settling->has_nodes && size->min_nodes == size->max_nodes &&
        (size->tasks_per_node || !size->cpus_per_task))
        size->tasks = size->min_nodes * gpustat_max(size->tasks_per_node, 1);
    if (fix_by_ratio(settling, GPUSTAT_OPT_GPUS, id, &size->tasks, "tasks") < 0)
        return -1;
    if (!size->tasks && !settling->desc->foreign)
        return gpustat_refuse_given(settling->desc, &settling->given[id], settling->error,
                                    "--%s needs a count of tasks; add --ntasks",
                                    settling->given[id].option->name);

    size->gpus_per_task = settling->given[id].number;
    size->gpus_per_job = size->tasks * size->gpus_per_task;
    return fix_by_ratio(settling, per_node_of(settling->given), id, &size->tasks_per_node,
                        "tasks per node");
}

static int settle_nodes_by_gpus(struct gpustat_settling *settling)
{
    struct gpustat_job_size *size = settling->size;
    enum gpustat_option_id per_node = per_node_of(settling->given);

    int64_t nodes = 0;
    if (fix_by_ratio(settling, GPUSTAT_OPT_GPUS, per_node, &nodes, "nodes") < 0)
        return -1;
    if (!nodes)
        return 0;

    if (nodes < size->min_nodes || (size->max_nodes && nodes > size->max_nodes))
        return fix_by_ratio(settling, GPUSTAT_OPT_GPUS, per_node, &size->min_nodes, "nodes");
    size->min_nodes = size->max_nodes = nodes;
    return 0;
}

static int settle_gpus_per_socket(struct gpustat_settling *settling)
{
    const struct gpustat_given *given = &settling->given[GPUSTAT_OPT_GPUS_PER_SOCKET];
    struct gpustat_job_size *size = settling->size;

    if (!size->sockets_per_node)
        return gpustat_refuse_given(settling->desc, given, settling->error,
                                    "--gpus-per-socket needs --sockets-per-node; add it");
    if (fix_by_ratio(settling, per_node_of(settling->given), GPUSTAT_OPT_GPUS_PER_SOCKET,
                     &size->sockets_per_node, "sockets") < 0)
        return -1;

    size->gpus_per_node = given->number * size->sockets_per_node;
    return 0;
}

static int check_needs_gpus(const struct gpustat_settling *settling, enum gpustat_option_id id)
{
    const struct gpustat_given *given = &settling->given[id];
    if (!given->number || gpustat_gpus_in_all(settling->size))
        return 0;

    return gpustat_refuse_given(settling->desc, given, settling->error,
                                "--%s needs GPUs; add --gpus", given->option->name);
}

int gpustat_settle_gpus(struct gpustat_settling *settling)
{
    const struct gpustat_given *given = settling->given;
    gpustat_release release = settling->desc->release;
    settling->size->gpus_per_job = given[GPUSTAT_OPT_GPUS].number;
    settling->size->gpus_per_node = given[per_node_of(given)].number;

    if (release >= 2605 && given[GPUSTAT_OPT_GRES].number &&
        given[GPUSTAT_OPT_GPUS_PER_NODE].option)
        return gpustat_refuse_pair(settling, GPUSTAT_OPT_GRES, GPUSTAT_OPT_GPUS_PER_NODE,
                                   "--gres and --gpus-per-node both give GPUs; leave one out");

    if (given[GPUSTAT_OPT_TRES_PER_TASK].number && given[GPUSTAT_OPT_GPUS_PER_TASK].option)
        return gpustat_refuse_pair(
            settling, GPUSTAT_OPT_TRES_PER_TASK, GPUSTAT_OPT_GPUS_PER_TASK,
            "--tres-per-task and --gpus-per-task both give GPUs; leave one out");

    if (given[GPUSTAT_OPT_NTASKS_PER_GPU].option && settle_tasks_per_gpu(settling) < 0)
        return -1;
    if (given[GPUSTAT_OPT_GPUS_PER_SOCKET].number && settle_gpus_per_socket(settling) < 0)
        return -1;
    if (settle_nodes_by_gpus(settling) < 0)
        return -1;
    if (given[per_task_of(given)].number && settle_gpus_per_task(settling) < 0)
        return -1;

    if (release >= 2311 && check_needs_gpus(settling, GPUSTAT_OPT_CPUS_PER_GPU) < 0)
        return -1;
    return check_needs_gpus(settling, GPUSTAT_OPT_MEM_PER_GPU);
}
