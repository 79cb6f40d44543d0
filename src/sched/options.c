/* --gres names a type that Slurm has.
 * For an untyped GPU, -C narrows the nodes as far as a feature can, and -x does the rest. */
#include "options.h"

#include "base/words.h"
#include "model/cluster/constraint.h"

#include <inttypes.h>
#include <string.h>

/* Up to this many names are spelled out, which needs no quotes. */
#define FEW_NODES 8
#define MIB_PER_GIB 1024

static bool has_chosen_type(const struct gpustat_gpu_node *node, const struct gpustat_type *type)
{
    const struct gpustat_stock *stock = gpustat_stock_of(node, type);
    return stock && node->selected && gpustat_is_chosen(stock);
}

/* The feature that all of an inferred type's nodes have, if they spell it alike. */
static const char *common_feature(const struct gpustat_place *place)
{
    const struct gpustat_ids *candidates = &place->nodes;
    const char *feature = NULL;

    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = place->survey->by_id[candidates->at[n]];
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
    const char *asked = place->survey->query->constraint;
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
        (!gpustat_stock_of(node, place->type) && !place->type->untyped))
        return false;
    return !constraint || gpustat_constraint_holds(constraint, node->node->features) > 0;
}

/* The value for -x, or NULL. */
static const char *choose_exclusions(struct gpustat_pool *pool, const struct gpustat_place *place,
                                     const char *constraint)
{
    const struct gpustat_query *query = place->survey->query;
    const struct gpustat_ids *members = &place->partition->nodes;
    struct gpustat_list names = {0};

    /* --gres with a type, and -C, leave out all that the other filters do. */
    bool has_any = place->type->untyped || query->nodes.count || query->excluded_nodes.count ||
                   query->gpu_mem_mib;

    for (size_t i = 0; has_any && i < members->count; i++)
        if (is_unwanted(place, place->survey->by_id[members->at[i]], constraint))
            gpustat_list_add(pool, &names, place->survey->cluster->nodes[members->at[i]].name);
    if (names.count == 0)
        return NULL;

    gpustat_list_sort(&names);
    return names.count <= FEW_NODES ? gpustat_list_join(pool, &names, ",")
                                    : gpustat_hosts_text(pool, &names);
}

struct gpustat_node_options gpustat_node_options(struct gpustat_pool *pool,
                                                 const struct gpustat_place *place,
                                                 const struct gpustat_request *request)
{
    const struct gpustat_type *type = place->type;
    const char *constraint = choose_constraint(pool, place);

    return (struct gpustat_node_options){
        .gres = gpustat_print(pool, "gpu:%s%s%" PRId64, type->untyped ? "" : type->name,
                              type->untyped ? "" : ":", request->gpus),
        .constraint = constraint,
        .exclude = choose_exclusions(pool, place, constraint),
    };
}

/* Appends nothing for a NULL value. */
static void add_option(struct gpustat_pool *pool, struct gpustat_list *words, const char *name,
                       const char *value)
{
    if (!value)
        return;

    /* A long option holds its value. */
    if (name[1] == '-') {
        gpustat_list_add(pool, words, gpustat_print(pool, "%s=%s", name, value));
    } else {
        gpustat_list_add(pool, words, name);
        gpustat_list_add(pool, words, value);
    }
}

/* These two give NULL for 0. */
static const char *number_word(struct gpustat_pool *pool, int64_t number)
{
    return number ? gpustat_print(pool, "%" PRId64, number) : NULL;
}

static const char *size_word(struct gpustat_pool *pool, int64_t mib)
{
    if (mib % MIB_PER_GIB)
        return gpustat_print(pool, "%" PRId64 "M", mib);
    return mib ? gpustat_print(pool, "%" PRId64 "G", mib / MIB_PER_GIB) : NULL;
}

/* In the request's own spelling, so that it replaces the line in a script. */
static void add_gpus(struct gpustat_pool *pool, struct gpustat_list *words,
                     const struct gpustat_place *place, const struct gpustat_request *request,
                     const char *gres)
{
    const char *option = "--gpus-per-node";
    int64_t count = request->gpus;

    if (request->gpu_option == GPUSTAT_BY_GRES) {
        const char *others = request->other_gres;
        add_option(pool, words, "--gres",
                   others ? gpustat_print(pool, "%s,%s", gres, others) : gres);
        return;
    }
    if (request->gpu_option == GPUSTAT_BY_GPUS_PER_TASK) {
        option = "--gpus-per-task";
        count /= gpustat_max(request->tasks_per_node, 1);
    }
    if (request->gpu_option == GPUSTAT_BY_GPUS_IN_ALL) {
        option = "--gpus";
        count *= request->nodes;
    }

    const char *value = number_word(pool, count);
    if (!place->type->untyped)
        value = gpustat_print(pool, "%s:%" PRId64, place->type->name, count);
    add_option(pool, words, option, value);
}

/* What the request leaves out stays out, so that Slurm's defaults apply as they were assessed. */
static void add_sizes(struct gpustat_pool *pool, struct gpustat_list *words,
                      const struct gpustat_request *request)
{
    int64_t cpus_per_task = request->cpus / gpustat_max(request->tasks_per_node, 1);
    add_option(pool, words, "-N", number_word(pool, request->nodes));
    add_option(pool, words, "--ntasks-per-node", number_word(pool, request->tasks_per_node));
    add_option(pool, words, "-c", number_word(pool, cpus_per_task));
    add_option(pool, words, "--cpus-per-gpu", number_word(pool, request->cpus_per_gpu));

    add_option(pool, words, "--mem", request->all_memory ? "0" : size_word(pool, request->mem_mib));
    add_option(pool, words, "--mem-per-cpu", size_word(pool, request->mem_per_cpu_mib));
    add_option(pool, words, "--mem-per-gpu", size_word(pool, request->mem_per_gpu_mib));

    if (request->exclusive)
        gpustat_list_add(pool, words, "--exclusive");
    if (request->seconds)
        add_option(pool, words, "-t", gpustat_duration_text(pool, request->seconds));
}

struct gpustat_list gpustat_option_words(struct gpustat_pool *pool,
                                         const struct gpustat_place *place,
                                         const struct gpustat_request *request)
{
    const struct gpustat_query *query = place->survey->query;
    struct gpustat_node_options nodes = gpustat_node_options(pool, place, request);
    struct gpustat_list words = {0};

    if (query->clusters.count)
        add_option(pool, &words, "-M", place->survey->cluster->name);
    add_option(pool, &words, "-p", place->partition->name);
    add_gpus(pool, &words, place, request, nodes.gres);
    add_option(pool, &words, "-C", nodes.constraint);
    add_sizes(pool, &words, request);

    add_option(pool, &words, "--array", request->array);
    add_option(pool, &words, "-A", request->account);
    add_option(pool, &words, "--qos", request->qos);
    add_option(pool, &words, "--reservation", request->reservation);
    add_option(pool, &words, "-x", nodes.exclude);
    return words;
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
                                 const struct gpustat_request *request)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_list words = gpustat_option_words(&scratch, place, request);

    for (size_t i = 0; i < words.count; i++)
        words.items[i] = for_shell(&scratch, words.items[i]);

    const char *text = gpustat_list_join(pool, &words, " ");
    pool->failed = pool->failed || scratch.failed;
    gpustat_pool_release(&scratch);
    return text;
}
