/* The srun options that ask for one choice and nothing else. --gres names a type that Slurm has.
 * For an untyped GPU, -C narrows the nodes as far as a feature can, and -x does the rest. */
#include "options.h"

#include "base/words.h"
#include "model/cluster/constraint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Up to this many names are spelled out, which needs no quotes. */
#define FEW_NODES 8
#define MIB_PER_GIB 1024

static bool has_chosen_type(const struct gpustat_gpu_node *node, const struct gpustat_type *type)
{
    const struct gpustat_stock *stock = gpustat_stock_of(node, type);
    return stock && node->selected && gpustat_is_chosen(stock);
}

static const char *choose_gres(struct gpustat_pool *pool, const struct gpustat_choice *choice)
{
    int64_t gpus = choice->survey->query->request.gpus;

    if (choice->type->untyped)
        return gpustat_print(pool, "gpu:%" PRId64, gpus);
    return gpustat_print(pool, "gpu:%s:%" PRId64, choice->type->name, gpus);
}

/* The feature that all of an inferred type's nodes have, if they spell it alike. */
static const char *common_feature(const struct gpustat_choice *choice)
{
    const struct gpustat_ids *candidates = &choice->candidates;
    const char *feature = NULL;

    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[n]];
        if (!node || !has_chosen_type(node, choice->type))
            continue;

        if (!node->feature || (feature && strcmp(feature, node->feature) != 0))
            return NULL;
        feature = node->feature;
    }
    return feature;
}

/* The user's own -C, with the feature of an inferred type where it can be added. May be NULL. */
static const char *choose_constraint(struct gpustat_pool *pool, const struct gpustat_choice *choice)
{
    const char *asked = choice->survey->query->constraint;
    if (!choice->type->inferred)
        return asked;

    const char *feature = common_feature(choice);
    if (!feature)
        return asked;
    if (!asked)
        return feature;

    /* In "feature&a|b", the feature would not bind the nodes that have b. */
    if (strchr(asked, '|') || strcmp(asked, feature) == 0)
        return asked;
    return gpustat_print(pool, "%s&%s", feature, asked);
}

/* Whether --gres and -C would admit the node though it is not this choice's. */
static bool is_stray(const struct gpustat_choice *choice, const struct gpustat_gpu_node *node)
{
    if (has_chosen_type(node, choice->type))
        return false;

    /* Only a request without a type can be given GPUs of another. */
    if (!gpustat_stock_of(node, choice->type) && !choice->type->untyped)
        return false;

    if (!choice->constraint)
        return true;
    return gpustat_constraint_holds(choice->constraint, node->node->features) > 0;
}

/* Positions among the survey's nodes. */
static struct gpustat_ids find_strays(struct gpustat_pool *pool,
                                      const struct gpustat_choice *choice)
{
    const struct gpustat_survey *survey = choice->survey;
    struct gpustat_ids strays = {0};

    for (size_t n = 0; n < survey->node_count; n++)
        if (is_stray(choice, &survey->nodes[n]))
            gpustat_ids_add(pool, &strays, n);
    return strays;
}

/* The strays of a type and a constraint are the same in every partition. */
static struct gpustat_ids recall_strays(struct gpustat_pool *pool,
                                        const struct gpustat_choice *choice)
{
    if (!choice->strays)
        return find_strays(pool, choice);

    const char *constraint = gpustat_span_of(choice->constraint).at;
    const char *key = gpustat_print(pool, "%zu %s", choice->type->index, constraint);
    struct gpustat_ids *strays = gpustat_map_get(choice->strays, gpustat_span_of(key));
    if (strays)
        return *strays;

    strays = gpustat_alloc(pool, 1, sizeof *strays);
    if (!strays)
        return (struct gpustat_ids){0};

    *strays = find_strays(pool, choice);
    gpustat_map_put(pool, choice->strays, gpustat_span_of(key), strays);
    return *strays;
}

static int compare_ids(const void *a, const void *b)
{
    return gpustat_order(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The survey lists a node's partitions in ascending order. */
static bool is_in_partition(const struct gpustat_gpu_node *node, uint32_t position)
{
    const struct gpustat_ids *partitions = &node->partitions;
    if (partitions->count == 0)
        return false;

    return bsearch(&position, partitions->at, partitions->count, sizeof position, compare_ids);
}

/* The value for -x, or NULL. */
static const char *choose_exclusions(struct gpustat_pool *pool, const struct gpustat_choice *choice)
{
    uint32_t partition = (uint32_t)(choice->partition - choice->survey->cluster->partitions);
    struct gpustat_ids strays = recall_strays(pool, choice);
    struct gpustat_list names = {0};

    for (size_t i = 0; i < strays.count; i++) {
        const struct gpustat_gpu_node *node = &choice->survey->nodes[strays.at[i]];
        if (is_in_partition(node, partition))
            gpustat_list_add(pool, &names, node->node->name);
    }
    if (names.count == 0)
        return NULL;

    gpustat_list_sort(&names);
    if (names.count <= FEW_NODES)
        return gpustat_list_join(pool, &names, ",");
    return gpustat_hosts_text(pool, &names);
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
                     const struct gpustat_choice *choice)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const char *option = "--gpus-per-node";
    int64_t count = request->gpus;

    if (request->gpu_option == GPUSTAT_BY_GRES) {
        const char *others = request->other_gres;
        add_option(pool, words, "--gres",
                   others ? gpustat_print(pool, "%s,%s", choice->gres, others) : choice->gres);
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
    if (!choice->type->untyped)
        value = gpustat_print(pool, "%s:%" PRId64, choice->type->name, count);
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
                                         const struct gpustat_choice *choice)
{
    const struct gpustat_query *query = choice->survey->query;
    const struct gpustat_request *request = &query->request;
    struct gpustat_list words = {0};

    if (query->clusters.count)
        add_option(pool, &words, "-M", choice->survey->cluster->name);
    add_option(pool, &words, "-p", choice->partition->name);
    add_gpus(pool, &words, choice);
    add_option(pool, &words, "-C", choice->constraint);
    add_sizes(pool, &words, request);

    add_option(pool, &words, "-A", request->account);
    add_option(pool, &words, "--qos", request->qos);
    add_option(pool, &words, "--reservation", request->reservation);
    add_option(pool, &words, "-x", choice->exclude);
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

const char *gpustat_choice_options(struct gpustat_pool *pool, struct gpustat_choice *choice)
{
    /* The exclusions depend on the constraint. */
    choice->gres = choose_gres(pool, choice);
    choice->constraint = choose_constraint(pool, choice);
    choice->exclude = choose_exclusions(pool, choice);

    struct gpustat_list words = gpustat_option_words(pool, choice);
    for (size_t i = 0; i < words.count; i++)
        words.items[i] = for_shell(pool, words.items[i]);
    return gpustat_list_join(pool, &words, " ");
}
