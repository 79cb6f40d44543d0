/* The srun options that ask for one choice and nothing else. --gres names a type that Slurm has.
 * For an untyped GPU, -C narrows the nodes as far as a feature can, and -x does the rest. */
#include "gpustat/fit.h"

#include "gpustat/constraint.h"
#include "gpustat/hostlist.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Up to this many names are spelled out, which needs no quotes. */
#define FEW_NODES 8
#define MIB_PER_GIB 1024

static bool has_type(const struct gpustat_gpu_node *node, const struct gpustat_type *type)
{
    for (size_t i = 0; i < node->stock_count; i++)
        if (node->stocks[i].type == type)
            return true;
    return false;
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
    const struct gpustat_ids *candidates = gpustat_candidates(choice);
    const char *feature = NULL;

    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[n]];
        if (!node || !node->selected || !has_type(node, choice->type))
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
    bool has_same_type = has_type(node, choice->type);
    if (has_same_type && node->selected)
        return false;

    /* Only a request without a type can be given GPUs of another. */
    if (!has_same_type && !choice->type->untyped)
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

    struct gpustat_buffer ranges = {0};
    gpustat_hostlist_compress(&ranges, &names);
    return gpustat_buffer_keep(&ranges, pool);
}

/* The options are for pasting into a shell, so the value is quoted if it needs that. */
static void put_shell_word(struct gpustat_buffer *out, const char *value)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:+/@";

    if (value[strspn(value, plain)] == '\0') {
        gpustat_put(out, value);
        return;
    }

    gpustat_put(out, "'");
    for (const char *at = value; *at; at++) {
        if (*at == '\'')
            gpustat_put(out, "'\\''");
        else
            gpustat_put_bytes(out, at, 1);
    }
    gpustat_put(out, "'");
}

/* Appends nothing for a NULL value. */
static void put_option(struct gpustat_buffer *out, const char *prefix, const char *value)
{
    if (!value)
        return;

    if (out->length)
        gpustat_put(out, " ");
    gpustat_put(out, prefix);
    put_shell_word(out, value);
}

/* What the request leaves out stays out, so that Slurm's defaults apply as they were assessed. */
static void put_sizes(struct gpustat_buffer *out, const struct gpustat_request *request)
{
    gpustat_putf(out, " -N %" PRId64, request->nodes);
    if (request->cpus)
        gpustat_putf(out, " -c %" PRId64, request->cpus);

    if (request->all_memory)
        gpustat_put(out, " --mem=0");
    else if (request->mem_mib % MIB_PER_GIB)
        gpustat_putf(out, " --mem=%" PRId64 "M", request->mem_mib);
    else if (request->mem_mib)
        gpustat_putf(out, " --mem=%" PRId64 "G", request->mem_mib / MIB_PER_GIB);

    if (request->seconds) {
        gpustat_put(out, " -t ");
        gpustat_put_duration(out, request->seconds);
    }
}

const char *gpustat_choice_options(struct gpustat_pool *pool, struct gpustat_choice *choice)
{
    const struct gpustat_query *query = choice->survey->query;
    const struct gpustat_request *request = &query->request;

    /* The exclusions depend on the constraint. */
    choice->gres = choose_gres(pool, choice);
    choice->constraint = choose_constraint(pool, choice);
    choice->exclude = choose_exclusions(pool, choice);

    struct gpustat_buffer out = {0};
    if (query->clusters.count)
        put_option(&out, "-M ", choice->survey->cluster->name);
    put_option(&out, "-p ", choice->partition->name);
    put_option(&out, "--gres=", choice->gres);
    put_option(&out, "-C ", choice->constraint);
    put_sizes(&out, request);
    put_option(&out, "-A ", request->account);
    put_option(&out, "--qos=", request->qos);
    put_option(&out, "-x ", choice->exclude);

    return gpustat_buffer_keep(&out, pool);
}
