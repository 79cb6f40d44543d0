/* --gres names a type that Slurm has.
 * For an untyped GPU, -C narrows the nodes as far as a feature can, and -x does the rest. */
#include "cluster/gres.h"
#include "sched/sbatch/desc.h"
#include "util/units.h"
#include "will_run.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* Up to this many names are spelled out, which needs no quotes. */
#define FEW_NODES 8

static bool has_chosen_type(const struct gpustat_gpu_node *node, const struct gpustat_type *type)
{
    const struct gpustat_node_gres *node_gres = gpustat_gres_of(node, type);
    return node_gres && node->selected && gpustat_is_chosen(node_gres);
}

/* The feature that all of an inferred type's nodes have, if they spell it alike. */
static const char *common_feature(const struct gpustat_place *place)
{
    const struct gpustat_ids *candidates = &place->nodes;
    const char *feature = NULL;

    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = place->gpu_nodes->by_id[candidates->at[n]];
        if (!node || !has_chosen_type(node, place->type))
            continue;

        if (!node->feature || (feature && strcmp(feature, node->feature) != 0))
            return NULL;
        feature = node->feature;
    }
    return feature;
}

/* The user's own -C, with the feature of an inferred type where it can be added. May be NULL. */
static const char *choose_constraint(struct gpustat_pool *pool, const struct gpustat_place *place)
{
    const char *asked = place->gpu_nodes->query->constraint;
    if (!place->type->inferred)
        return asked;

    const char *feature = common_feature(place);
    if (!feature)
        return asked;
    if (!asked)
        return feature;

    /* In "feature&a|b", the feature would not bind the nodes that have b. */
    if (strchr(asked, '|') || strcmp(asked, feature) == 0)
        return asked;
    return gpustat_print(pool, "%s&%s", feature, asked);
}

/* Whether --gres and -C would admit the node though it is not this place's. */
static bool is_unwanted(const struct gpustat_place *place, const struct gpustat_gpu_node *node,
                        const char *constraint)
{
    /* Only a request without a type can be given GPUs of another. */
    if (!node || has_chosen_type(node, place->type) ||
        (!gpustat_gres_of(node, place->type) && !place->type->untyped))
        return false;
    return !constraint || gpustat_constraint_holds(constraint, node->node->features) > 0;
}

static const char *names_text(struct gpustat_pool *pool, const struct gpustat_list *names)
{
    struct gpustat_list sorted = {0};
    for (size_t i = 0; i < names->count; i++)
        gpustat_list_add(pool, &sorted, names->items[i]);

    gpustat_list_sort(&sorted);
    return sorted.count <= FEW_NODES ? gpustat_list_join(pool, &sorted, ",")
                                     : gpustat_hosts_text(pool, &sorted);
}

/* The value for -x, or NULL. */
static const char *choose_exclusions(struct gpustat_pool *pool, const struct gpustat_place *place,
                                     const char *constraint)
{
    const struct gpustat_query *query = place->gpu_nodes->query;
    const struct gpustat_ids *members = &place->partition->nodes;
    struct gpustat_list names = {0};

    /* --gres with a type, and -C, leave out all that the other filters do. */
    bool has_any = place->type->untyped || query->nodes.count || query->excluded_nodes.count ||
                   query->gpu_mem_mib;

    for (size_t i = 0; has_any && i < members->count; i++)
        if (is_unwanted(place, place->gpu_nodes->by_id[members->at[i]], constraint))
            gpustat_list_add(pool, &names, place->gpu_nodes->cluster->nodes[members->at[i]].name);
    return names.count ? names_text(pool, &names) : NULL;
}

struct gpustat_node_options gpustat_node_options(struct gpustat_pool *pool,
                                                 const struct gpustat_place *place,
                                                 const struct gpustat_request *request)
{
    const struct gpustat_query *query = place->gpu_nodes->query;
    const struct gpustat_job_desc *desc = request->desc;
    struct gpustat_node_options options = {.constraint = query->constraint};

    /* The query has those of a script as parentheses, which say less. */
    bool has_brackets =
        strchr(gpustat_span_of(gpustat_given_text(desc, GPUSTAT_OPT_CONSTRAINT)).at, '[');

    if (!place->mixes_types && !(desc && desc->keeps_gpus)) {
        if (!has_brackets)
            options.constraint = choose_constraint(pool, place);
        if (!desc || desc->size.required_nodes.count != (size_t)request->nodes)
            options.exclude = choose_exclusions(pool, place, options.constraint);
    }
    if (!options.exclude && query->excluded_nodes.count &&
        (place->mixes_types || gpustat_is_given(desc, GPUSTAT_OPT_EXCLUDE) ||
         (desc && desc->keeps_gpus)))
        options.exclude = names_text(pool, &query->excluded_nodes);
    if (has_brackets)
        options.constraint = NULL;
    return options;
}

struct writer {
    struct gpustat_pool *pool;
    const struct gpustat_request *request;
    const struct gpustat_job_desc *desc; /* the request's, which may be NULL */
    const char *type;                    /* to put in its GPU options, or NULL */
    struct gpustat_list words;
};

/* Appends nothing for a NULL value. */
static void add_option(struct writer *writer, enum gpustat_option_id id, const char *value)
{
    const struct gpustat_option *option = gpustat_option_with(id);
    const struct gpustat_given *own = writer->desc ? &writer->desc->given[id] : NULL;
    if (!value)
        return;

    /* $(...) would split such a value, or expand it. The script has it already. */
    bool is_own =
        own && own->text && own->source != GPUSTAT_FROM_FLAG && !strcasecmp(own->text, value);
    if (is_own && (strpbrk(value, " \t*?") || writer->desc->foreign))
        return;

    if (option->letter && id != GPUSTAT_OPT_GPUS && id != GPUSTAT_OPT_QOS) {
        gpustat_list_add(writer->pool, &writer->words,
                         gpustat_print(writer->pool, "-%c", option->letter));
        gpustat_list_add(writer->pool, &writer->words, value);
    } else {
        gpustat_list_add(writer->pool, &writer->words,
                         gpustat_print(writer->pool, "--%s=%s", option->name, value));
    }
}

static void add_number(struct writer *writer, enum gpustat_option_id id, int64_t number)
{
    if (number)
        add_option(writer, id, gpustat_print(writer->pool, "%" PRId64, number));
}

static void add_gpus(struct writer *writer, enum gpustat_option_id id, int64_t count)
{
    add_option(writer, id, gpustat_gpu_value(writer->pool, writer->desc, id, writer->type, count));
}

/* In the job's own spelling, so that it replaces the line in a script. */
static void add_given(struct writer *writer, enum gpustat_option_id id)
{
    const struct gpustat_given *given = &writer->desc->given[id];
    if (!given->option || (writer->desc->foreign && given->source != GPUSTAT_FROM_FLAG))
        return;

    /* As flags, these would no longer yield to the script's other options. */
    if ((id == GPUSTAT_OPT_TRES_PER_TASK || id == GPUSTAT_OPT_HINT) &&
        given->source == GPUSTAT_FROM_VARIABLE)
        return;

    if (id <= GPUSTAT_LAST_GPU_OPT && given->number && !writer->desc->keeps_gpus)
        add_gpus(writer, id, given->number);
    else if (given->option->argument == GPUSTAT_SIZE_ARGUMENT)
        add_option(writer, id, gpustat_size_word(writer->pool, given->number));
    else if (given->option->argument == GPUSTAT_COUNT_ARGUMENT)
        add_number(writer, id, given->number);
    else if (given->text)
        add_option(writer, id, *given->text ? given->text : NULL);
    else
        gpustat_list_add(writer->pool, &writer->words, gpustat_given_word(writer->pool, given));
}

/* A job given by flags is held to the nodes that it was judged on, and has one spelling where that
 * can say it.
 */
static void add_all_gpus(struct writer *writer)
{
    const struct gpustat_job_desc *desc = writer->desc;
    const struct gpustat_request *request = writer->request;

    if (desc && (desc->is_whole || desc->keeps_gpus || desc->size.gpus_per_task ||
                 desc->given[GPUSTAT_OPT_GPUS_PER_SOCKET].option || !request->gpus ||
                 request->spare_gpus)) {
        for (int id = GPUSTAT_FIRST_GPU_OPT; id <= GPUSTAT_LAST_GPU_OPT; id++)
            add_given(writer, (enum gpustat_option_id)id);
    } else if (desc && desc->prefers_total && !desc->size.other_gres.count) {
        add_gpus(writer, GPUSTAT_OPT_GPUS, request->gpus * request->nodes);
    } else {
        add_gpus(writer, GPUSTAT_OPT_GRES, request->gpus);
    }
}

/* What the job leaves out stays out, so that Slurm's defaults apply as they were judged. */
static void add_sizes(struct writer *writer)
{
    const struct gpustat_request *request = writer->request;

    if (writer->desc && writer->desc->is_whole)
        add_given(writer, GPUSTAT_OPT_NODES);
    else
        add_number(writer, GPUSTAT_OPT_NODES, request->nodes);

    for (int id = GPUSTAT_OPT_NODES + 1; writer->desc && id <= GPUSTAT_LAST_SIZE_OPT; id++)
        add_given(writer, (enum gpustat_option_id)id);
    if (writer->desc)
        return;

    add_number(writer, GPUSTAT_OPT_CPUS_PER_TASK, request->cpus);
    if (request->mem_mib)
        add_option(writer, GPUSTAT_OPT_MEM, gpustat_size_word(writer->pool, request->mem_mib));
}

struct gpustat_list gpustat_option_words(struct gpustat_pool *pool,
                                         const struct gpustat_place *place,
                                         const struct gpustat_request *request,
                                         const char *partitions)
{
    const struct gpustat_job_desc *desc = request->desc;
    struct gpustat_node_options nodes = gpustat_node_options(pool, place, request);
    struct writer writer = {
        pool, request, desc, place->type->untyped ? NULL : place->type->name, {0}};

    /* The lines for another scheduler may name a partition. */
    if (place->gpu_nodes->query->clusters.count)
        add_option(&writer, GPUSTAT_OPT_CLUSTERS, place->gpu_nodes->cluster->name);
    if (!desc || !desc->foreign || place->gpu_nodes->query->partitions.count)
        add_option(&writer, GPUSTAT_OPT_PARTITION,
                   partitions ? partitions : place->partition->name);

    add_all_gpus(&writer);
    add_option(&writer, GPUSTAT_OPT_CONSTRAINT, nodes.constraint);
    add_sizes(&writer);
    if (request->seconds)
        add_option(&writer, GPUSTAT_OPT_TIME, gpustat_duration_text(pool, request->seconds));

    for (size_t i = 0; desc && i < desc->flags.count; i++)
        gpustat_list_add(pool, &writer.words, desc->flags.items[i]);
    add_option(&writer, GPUSTAT_OPT_ACCOUNT, request->account);
    add_option(&writer, GPUSTAT_OPT_QOS, request->qos);
    add_option(&writer, GPUSTAT_OPT_RESERVATION, request->reservation);

    if (desc && desc->size.required_nodes.count)
        add_given(&writer, GPUSTAT_OPT_NODELIST);
    add_option(&writer, GPUSTAT_OPT_EXCLUDE, nodes.exclude);
    return writer.words;
}

/* Only the value of a long option is quoted, as people write it. */
static const char *for_shell(struct gpustat_pool *pool, const char *word)
{
    size_t name_length = strspn(word, "-abcdefghijklmnopqrstuvwxyz");
    if (strncmp(word, "--", 2) != 0 || word[name_length] != '=')
        return gpustat_shell_word(pool, word);

    const char *value = gpustat_shell_word(pool, word + name_length + 1);
    return gpustat_print(pool, "%.*s=%s", (int)name_length, word, value);
}

const char *gpustat_options_text(struct gpustat_pool *pool, const struct gpustat_place *place,
                                 const struct gpustat_request *request, const char *partitions)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_list words = gpustat_option_words(&scratch, place, request, partitions);

    for (size_t i = 0; i < words.count; i++)
        words.items[i] = for_shell(&scratch, words.items[i]);

    const char *text = gpustat_list_join(pool, &words, " ");
    gpustat_pool_release(&scratch);
    return text;
}
