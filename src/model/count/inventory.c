/* Turns each node's GRES text into stocks of GPUs by type. */
#include "gpustat/gpu_model.h"
#include "gpustat/gres.h"
#include "gpustat/survey.h"
#include "model/cluster/site_types.h"

#include <string.h>

struct inventory {
    struct gpustat_pool *pool;
    struct gpustat_survey *survey;
    struct gpustat_map typed;       /* a GRES type -> struct gpustat_type */
    struct gpustat_map by_features; /* a feature list -> struct inference */
    /* Large clusters repeat a few texts, so each is read once. */
    struct gpustat_map by_text; /* gres, gres_used and features -> struct gpustat_gpu_node */
    struct gpustat_buffer key;
};

struct inference {
    const struct gpustat_type *type;
    const char *feature;
};

static const struct gpustat_type *intern_type(struct inventory *inventory, const char *name,
                                              bool inferred, bool untyped)
{
    struct gpustat_survey *survey = inventory->survey;
    bool added = false;
    struct gpustat_type *type =
        gpustat_group(inventory->pool, &survey->types, sizeof *type,
                      (const char *[]){name, untyped ? "untyped" : NULL, NULL}, &added);
    if (!type || !added)
        return type;
    const char *model =
        untyped ? name : gpustat_model_at_site(inventory->pool, survey->query, name);
    *type =
        (struct gpustat_type){name, model, inferred, untyped, false, type, survey->types.count - 1};
    if (survey->query->by_model && strcmp(name, model) != 0)
        type->shown = intern_type(inventory, model, false, false);
    return type->shown ? type : NULL;
}

static const struct gpustat_type *named_type(struct inventory *inventory, struct gpustat_span name)
{
    const struct gpustat_type *type = gpustat_map_get(&inventory->typed, name);
    if (type)
        return type;
    type =
        intern_type(inventory, gpustat_copy(inventory->pool, name.at, name.length), false, false);
    if (type)
        gpustat_map_put(inventory->pool, &inventory->typed, name, type);
    return type;
}

static const struct gpustat_type *inferred_type(struct inventory *inventory,
                                                struct gpustat_gpu_node *node)
{
    struct gpustat_span features = gpustat_span_of(node->node->features), feature = {"", 0};
    struct inference *known = gpustat_map_get(&inventory->by_features, features);
    if (!known) {
        known = gpustat_alloc(inventory->pool, 1, sizeof *known);
        if (!known)
            return NULL;
        const char *model = gpustat_model_of_features(features.at, &feature);
        known->type = intern_type(inventory, model ? model : GPUSTAT_UNTYPED, model != NULL, true);
        known->feature = model ? gpustat_copy(inventory->pool, feature.at, feature.length) : NULL;
        gpustat_map_put(inventory->pool, &inventory->by_features, features, known);
    }
    node->feature = known->feature;
    return known->type;
}

static void add_stock(struct gpustat_pool *pool, struct gpustat_gpu_node *node,
                      const struct gpustat_type *type, int64_t count)
{
    for (size_t i = 0; i < node->stock_count; i++)
        if (node->stocks[i].type == type) {
            node->stocks[i].total += count;
            return;
        }
    struct gpustat_stock *added =
        type ? GPUSTAT_APPEND(pool, node->stocks, node->stock_count) : NULL;
    if (added)
        *added = (struct gpustat_stock){.type = type, .total = count};
}

struct gpustat_stock *gpustat_find_stock(const struct gpustat_gpu_node *node,
                                         struct gpustat_span type)
{
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_type *own = node->stocks[i].type;
        if (own->untyped ? type.length == 0 : gpustat_span_is(type, own->name))
            return &node->stocks[i];
    }
    /* slurm.conf and gres.conf need not both name the type of a node's only kind of GPU. */
    return node->stock_count == 1 ? node->stocks : NULL;
}

static bool read_configured(struct inventory *inventory, struct gpustat_gpu_node *node)
{
    struct gpustat_span rest = gpustat_span_of(node->node->gres);
    struct gpustat_gres entry;
    int found = 0;
    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        if (entry.kind != GPUSTAT_GRES_GPU || entry.count == 0)
            continue;
        node->no_consume |= entry.no_consume;
        add_stock(inventory->pool, node,
                  entry.type.length ? named_type(inventory, entry.type)
                                    : inferred_type(inventory, node),
                  entry.count);
    }
    /* Shards may be listed before the GPUs that they divide. */
    for (rest = gpustat_span_of(node->node->gres); gpustat_gres_next(&rest, &entry) > 0;) {
        struct gpustat_stock *stock = gpustat_find_stock(node, entry.type);
        if (stock && entry.kind != GPUSTAT_GRES_GPU)
            stock->share_capacity[entry.kind == GPUSTAT_GRES_MPS] += entry.count;
    }
    return found == 0;
}

static void add_shares(struct gpustat_stock *stock, const struct gpustat_gres *entry)
{
    if (entry->indices.length) {
        /* Up to 23.02 the count beside indices is of devices, and the shares are not told. */
        stock->shared += entry->count;
        stock->shares = -1;
        return;
    }
    if (stock->shares >= 0)
        stock->shares += entry->count;
    if (entry->pairs.length) {
        stock->shared += entry->devices;
        return;
    }
    /* A bare count of shares: they fill at least this many devices. */
    int64_t capacity = stock->share_capacity[entry->kind == GPUSTAT_GRES_MPS];
    int64_t per_device = gpustat_max(1, (capacity + stock->total - 1) / stock->total);
    stock->shared += (entry->count + per_device - 1) / per_device;
}

static bool read_used(struct gpustat_gpu_node *node)
{
    struct gpustat_span rest = gpustat_span_of(node->node->gres_used);
    struct gpustat_gres entry;
    int found = 0;
    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        if (entry.count == 0)
            continue;
        struct gpustat_stock *stock = gpustat_find_stock(node, entry.type);
        if (!stock)
            return false;
        if (entry.kind == GPUSTAT_GRES_GPU)
            stock->whole += entry.count;
        else
            add_shares(stock, &entry);
    }
    return found == 0;
}

static void read_node(struct inventory *inventory, struct gpustat_gpu_node *node)
{
    if (!read_configured(inventory, node)) {
        node->unreadable = node->node->gres;
        node->stock_count = 0;
        add_stock(inventory->pool, node, intern_type(inventory, GPUSTAT_UNKNOWN_TYPE, false, true),
                  0);
    } else if (node->stock_count && !read_used(node)) {
        node->unreadable = node->node->gres_used;
    }
}

static const struct gpustat_gpu_node *read_once(struct inventory *inventory,
                                                const struct gpustat_node *node)
{
    const char *texts[] = {node->gres, node->gres_used, node->features};
    gpustat_buffer_truncate(&inventory->key, 0);
    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++) {
        struct gpustat_span text = gpustat_span_of(texts[i]);
        gpustat_put_bytes(&inventory->key, text.at, text.length + 1);
    }
    struct gpustat_span key = {inventory->key.data, inventory->key.length};
    struct gpustat_gpu_node *read = gpustat_map_get(&inventory->by_text, key);
    if (!read && (read = gpustat_alloc(inventory->pool, 1, sizeof *read))) {
        read->node = node;
        read_node(inventory, read);
        gpustat_map_put(inventory->pool, &inventory->by_text, key, read);
    }
    return read;
}

int gpustat_take_inventory(struct gpustat_pool *pool, struct gpustat_survey *survey)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    struct inventory inventory = {.pool = pool, .survey = survey};
    survey->nodes = gpustat_alloc(pool, cluster->node_count, sizeof *survey->nodes);
    survey->by_id = gpustat_alloc(pool, cluster->node_count, sizeof(struct gpustat_gpu_node *));
    if (!survey->nodes || !survey->by_id)
        return -1;
    for (size_t id = 0; id < cluster->node_count; id++) {
        const struct gpustat_node *node = &cluster->nodes[id];
        const struct gpustat_gpu_node *read = node->gres ? read_once(&inventory, node) : NULL;
        if (!read || read->stock_count == 0)
            continue;
        survey->by_id[id] = &survey->nodes[survey->node_count++];
        *survey->by_id[id] = *read;
        survey->by_id[id]->node = node;
    }
    pool->failed |= inventory.key.failed;
    gpustat_buffer_release(&inventory.key);
    return pool->failed ? -1 : 0;
}
