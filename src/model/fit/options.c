/* The srun options that ask for one choice and nothing else. */
#include "gpustat/fit.h"

#include "gpustat/constraint.h"
#include "gpustat/hostlist.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Up to this many names are spelled out, which needs no quotes. */
#define FEW_NODES 8

static const struct gpustat_stock *stock_of(const struct gpustat_gpu_node *node,
                                            const struct gpustat_type *type)
{
    for (size_t i = 0; node && i < node->stock_count; i++)
        if (node->stocks[i].type == type)
            return &node->stocks[i];
    return NULL;
}

/* The feature that all of an inferred type's nodes have, if they spell it alike. */
static const char *common_feature(const struct gpustat_choice *choice)
{
    const char *feature = NULL;
    const struct gpustat_ids *candidates = gpustat_candidates(choice);
    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[n]];
        if (!stock_of(node, choice->type) || !node->selected)
            continue;
        if (!node->feature || (feature && strcmp(feature, node->feature) != 0))
            return NULL;
        feature = node->feature;
    }
    return feature;
}

static const char *choose_constraint(struct gpustat_pool *pool, const struct gpustat_choice *choice)
{
    const char *own = choice->survey->query->constraint;
    const char *feature = choice->type->inferred ? common_feature(choice) : NULL;
    if (!feature || !own)
        return feature ? feature : own;
    return strchr(own, '|') || strcmp(own, feature) == 0
               ? own
               : gpustat_print(pool, "%s&%s", feature, own);
}

/* The cluster's nodes that --gres and -C would admit though they are not this choice's. */
static struct gpustat_ids find_strays(struct gpustat_pool *pool,
                                      const struct gpustat_choice *choice)
{
    const struct gpustat_survey *survey = choice->survey;
    struct gpustat_ids strays = {0};
    for (size_t n = 0; n < survey->node_count; n++) {
        const struct gpustat_gpu_node *node = &survey->nodes[n];
        bool is_stray = stock_of(node, choice->type) ? !node->selected : choice->type->untyped;
        if (is_stray && (!choice->constraint ||
                         gpustat_constraint_holds(choice->constraint, node->node->features) > 0))
            gpustat_ids_add(pool, &strays, n);
    }
    return strays;
}

/* They are the same in every partition. */
static struct gpustat_ids recall_strays(struct gpustat_pool *pool,
                                        const struct gpustat_choice *choice)
{
    if (!choice->strays)
        return find_strays(pool, choice);

    struct gpustat_span key = gpustat_span_of(
        gpustat_print(pool, "%zu %s", choice->type->index, gpustat_span_of(choice->constraint).at));
    struct gpustat_ids *strays = gpustat_map_get(choice->strays, key);
    if (!strays && (strays = gpustat_alloc(pool, 1, sizeof *strays))) {
        *strays = find_strays(pool, choice);
        gpustat_map_put(pool, choice->strays, key, strays);
    }
    return strays ? *strays : (struct gpustat_ids){0};
}

static int compare_ids(const void *a, const void *b)
{
    return gpustat_order(*(const uint32_t *)a, *(const uint32_t *)b);
}

static const char *choose_exclusions(struct gpustat_pool *pool, const struct gpustat_choice *choice)
{
    uint32_t partition = (uint32_t)(choice->partition - choice->survey->cluster->partitions);
    struct gpustat_ids strays = recall_strays(pool, choice);
    struct gpustat_list names = {0};
    for (size_t i = 0; i < strays.count; i++) {
        const struct gpustat_gpu_node *node = &choice->survey->nodes[strays.at[i]];
        if (node->partitions.count &&
            bsearch(&partition, node->partitions.at, node->partitions.count, sizeof partition,
                    compare_ids))
            gpustat_list_add(pool, &names, node->node->name);
    }

    gpustat_list_sort(&names);
    if (names.count <= FEW_NODES)
        return names.count ? gpustat_list_join(pool, &names, ",") : NULL;
    struct gpustat_buffer ranges = {0};
    gpustat_hostlist_compress(&ranges, &names);
    return gpustat_buffer_keep(&ranges, pool);
}

/* Appends "PREFIX" and the value, quoted for a shell if it needs that. Nothing for NULL. */
static void put_option(struct gpustat_buffer *out, const char *prefix, const char *value)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:+/@";
    if (!value)
        return;
    bool quoted = value[strspn(value, plain)] != '\0';
    gpustat_putf(out, "%s%s%s", out->length ? " " : "", prefix, quoted ? "'" : "");
    for (; *value; value++)
        gpustat_put_bytes(out, *value == '\'' ? "'\\''" : value, *value == '\'' ? 4 : 1);
    gpustat_put(out, quoted ? "'" : "");
}

const char *gpustat_choice_options(struct gpustat_pool *pool, struct gpustat_choice *choice)
{
    const struct gpustat_query *query = choice->survey->query;
    const struct gpustat_request *request = &query->request;
    choice->gres = choice->type->untyped
                       ? gpustat_print(pool, "gpu:%" PRId64, request->gpus)
                       : gpustat_print(pool, "gpu:%s:%" PRId64, choice->type->name, request->gpus);
    choice->constraint = choose_constraint(pool, choice);
    choice->exclude = choose_exclusions(pool, choice);
    struct gpustat_buffer out = {0};
    put_option(&out, "-M ", query->clusters.count ? choice->survey->cluster->name : NULL);
    put_option(&out, "-p ", choice->partition->name);
    put_option(&out, "--gres=", choice->gres);
    put_option(&out, "-C ", choice->constraint);
    gpustat_putf(&out, " -N %" PRId64, request->nodes);
    if (request->cpus)
        gpustat_putf(&out, " -c %" PRId64, request->cpus);
    if (request->all_memory)
        gpustat_put(&out, " --mem=0");
    else if (request->mem_mib % 1024)
        gpustat_putf(&out, " --mem=%" PRId64 "M", request->mem_mib);
    else if (request->mem_mib)
        gpustat_putf(&out, " --mem=%" PRId64 "G", request->mem_mib / 1024);
    if (request->seconds) {
        gpustat_put(&out, " -t ");
        gpustat_put_duration(&out, request->seconds);
    }
    put_option(&out, "-A ", request->account);
    put_option(&out, "--qos=", request->qos);
    put_option(&out, "-x ", choice->exclude);
    return gpustat_buffer_keep(&out, pool);
}
