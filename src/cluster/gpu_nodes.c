/* Reads each node's GRES text: how many GPUs of each type it has, and how many are in use. A node's
 * TRES would not do, as they list only what AccountingStorageTRES tracks. */
#include "gpu_nodes.h"

#include "gpu_model.h"
#include "gres.h"

#include <string.h>

/* Large clusters repeat a few texts, so each is read once and remembered here. */
struct reader {
    struct gpustat_pool *pool;
    struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_map by_name;     /* a GRES type -> struct gpustat_type */
    struct gpustat_map by_features; /* a feature list -> struct inference */
    struct gpustat_map by_text;     /* gres, gres_used and features -> struct gpustat_gpu_node */
    struct gpustat_buffer key;      /* for `by_text` */
    const struct gpustat_gpu_node *latest;
};

/* What a node's features say of its untyped GPUs. */
struct inference {
    const struct gpustat_type *type;
    const char *feature;
};

/* Where a type's name comes from. */
enum naming {
    NAMED_BY_SLURM,
    NAMED_BY_FEATURE,
    NOT_NAMED,
};

/* The cluster's one object for this type. */
static const struct gpustat_type *intern_type(struct reader *reader, const char *name,
                                              enum naming naming)
{
    struct gpustat_gpu_nodes *gpu_nodes = reader->gpu_nodes;
    bool untyped = naming != NAMED_BY_SLURM;

    /* --gres takes Slurm's "a100" and not an inferred one, so the two are different types. */
    const char *key[] = {name, untyped ? "untyped" : NULL, NULL};
    bool is_new = false;
    struct gpustat_type *type =
        gpustat_group(reader->pool, &gpu_nodes->types, sizeof *type, key, &is_new);
    if (!is_new)
        return type;

    *type = (struct gpustat_type){
        .name = name,
        .model = name,
        .inferred = naming == NAMED_BY_FEATURE,
        .untyped = untyped,
        .shown = type,
        .index = gpu_nodes->types.count - 1,
    };
    if (!untyped)
        type->model = gpustat_model_at_site(reader->pool, gpu_nodes->query, name);

    if (gpu_nodes->query->by_model && strcmp(name, type->model) != 0)
        type->shown = intern_type(reader, type->model, NAMED_BY_SLURM);
    if (!type->shown)
        return NULL;
    return type;
}

static const struct gpustat_type *named_type(struct reader *reader, struct gpustat_span name)
{
    const struct gpustat_type *type = gpustat_map_get(&reader->by_name, name);
    if (type)
        return type;

    const char *copy = gpustat_copy(reader->pool, name.at, name.length);
    type = intern_type(reader, copy, NAMED_BY_SLURM);
    if (type)
        gpustat_map_put(reader->pool, &reader->by_name, name, type);
    return type;
}

static const struct inference *infer(struct reader *reader, struct gpustat_span features)
{
    struct inference *inference = gpustat_map_get(&reader->by_features, features);
    if (inference)
        return inference;

    inference = gpustat_alloc(reader->pool, 1, sizeof *inference);

    struct gpustat_span feature = {0};
    const char *model = gpustat_model_of_features(features.at, &feature);
    if (model) {
        inference->type = intern_type(reader, model, NAMED_BY_FEATURE);
        inference->feature = gpustat_copy(reader->pool, feature.at, feature.length);
    } else {
        inference->type = intern_type(reader, GPUSTAT_UNTYPED, NOT_NAMED);
    }

    gpustat_map_put(reader->pool, &reader->by_features, features, inference);
    return inference;
}

/* The type of one of the node's GPU entries. */
static const struct gpustat_type *type_of(struct reader *reader, struct gpustat_gpu_node *node,
                                          const struct gpustat_gres *entry)
{
    if (entry->type.length)
        return named_type(reader, entry->type);

    const struct inference *inference = infer(reader, gpustat_span_of(node->node->features));

    node->feature = inference->feature;
    return inference->type;
}

static void add_gpus(struct gpustat_pool *pool, struct gpustat_gpu_node *node,
                     const struct gpustat_type *type, int64_t count)
{
    if (!type)
        return;

    for (size_t i = 0; i < node->gres_count; i++) {
        if (node->gres_list[i].type == type) {
            node->gres_list[i].total += count;
            return;
        }
    }

    *GPUSTAT_APPEND(pool, node->gres_list, node->gres_count) =
        (struct gpustat_node_gres){.type = type, .total = count};
}

static bool is_called(const struct gpustat_type *type, struct gpustat_span gres_type)
{
    if (type->untyped)
        return gres_type.length == 0;
    return gpustat_span_is(gres_type, type->name);
}

struct gpustat_node_gres *gpustat_find_node_gres(const struct gpustat_gpu_node *node,
                                                 struct gpustat_span type)
{
    for (size_t i = 0; i < node->gres_count; i++)
        if (is_called(node->gres_list[i].type, type))
            return &node->gres_list[i];

    /* slurm.conf and gres.conf need not both name the type of a node's only kind of GPU. */
    if (node->gres_count == 1)
        return &node->gres_list[0];
    return NULL;
}

/* False if the text cannot be read. */
static bool read_gpus(struct reader *reader, struct gpustat_gpu_node *node)
{
    struct gpustat_span rest = gpustat_span_of(node->node->gres);
    struct gpustat_gres entry;
    int found = 0;

    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        if (entry.kind != GPUSTAT_GRES_GPU || entry.count == 0)
            continue;

        if (entry.no_consume)
            node->no_consume = true;
        add_gpus(reader->pool, node, type_of(reader, node, &entry), entry.count);
    }
    return found == 0;
}

/* A pass of its own, because shards may be listed before the GPUs that they divide. */
static void read_share_capacity(struct gpustat_gpu_node *node)
{
    struct gpustat_span rest = gpustat_span_of(node->node->gres);
    struct gpustat_gres entry;

    while (gpustat_gres_next(&rest, &entry) > 0) {
        if (entry.kind == GPUSTAT_GRES_GPU)
            continue;

        struct gpustat_node_gres *node_gres = gpustat_find_node_gres(node, entry.type);
        if (node_gres)
            node_gres->share_capacity[gpustat_share_kind(&entry)] += entry.count;
    }
}

/* The fewest GPUs that can hold the entry's shares. */
static int64_t gpus_filled(const struct gpustat_node_gres *node_gres,
                           const struct gpustat_gres *entry)
{
    int64_t capacity = node_gres->share_capacity[gpustat_share_kind(entry)];
    int64_t per_gpu = gpustat_max(1, (capacity + node_gres->total - 1) / node_gres->total);

    return (entry->count + per_gpu - 1) / per_gpu;
}

/* Slurm has three ways to write the shards or MPS units that are in use. */
static void add_shares(struct gpustat_node_gres *node_gres, const struct gpustat_gres *entry)
{
    /* "shard:1(IDX:0)", up to 23.02: the count is of GPUs, and the shares are not told. */
    if (entry->indices.length) {
        node_gres->shared += entry->count;
        node_gres->shares = -1;
        return;
    }

    if (node_gres->shares >= 0)
        node_gres->shares += entry->count;

    /* "shard:2(2/4,0/4)" shows each GPU. A bare "shard:2" does not say which are touched. */
    if (entry->pairs.length)
        node_gres->shared += entry->devices;
    else
        node_gres->shared += gpus_filled(node_gres, entry);
}

/* False if the text cannot be read, or tells of GPUs that the node does not have. */
static bool read_used(struct gpustat_gpu_node *node)
{
    struct gpustat_span rest = gpustat_span_of(node->node->gres_used);
    struct gpustat_gres entry;
    int found = 0;

    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        /* Up to 23.11, Slurm lists with a count of 0 even the GRES that the node lacks. */
        if (entry.count == 0)
            continue;

        struct gpustat_node_gres *node_gres = gpustat_find_node_gres(node, entry.type);
        if (!node_gres)
            return false;

        if (entry.kind == GPUSTAT_GRES_GPU)
            node_gres->whole += entry.count;
        else
            add_shares(node_gres, &entry);
    }
    return found == 0;
}

static void read_memory(const struct gpustat_query *query, struct gpustat_gpu_node *node)
{
    const char *features = node->gres_count == 1 ? node->node->features : NULL;

    for (size_t i = 0; i < node->gres_count; i++) {
        struct gpustat_node_gres *node_gres = &node->gres_list[i];
        struct gpustat_gpu_memory memory =
            gpustat_find_gpu_memory(query->site_types, node_gres->type->name, features);

        node_gres->mem_mib = memory.mib;
        node_gres->too_small = memory.least_mib < query->gpu_mem_mib;
    }
}

static void read_node(struct reader *reader, struct gpustat_gpu_node *node)
{
    if (!read_gpus(reader, node)) {
        /* It may well have GPUs, so it stays among the GPU nodes, to be shown as unknown. */
        const struct gpustat_type *type = intern_type(reader, GPUSTAT_UNKNOWN_TYPE, NOT_NAMED);
        node->unreadable = node->node->gres;
        node->gres_count = 0;
        add_gpus(reader->pool, node, type, 0);
        return;
    }
    if (node->gres_count == 0)
        return;

    read_share_capacity(node);
    read_memory(reader->gpu_nodes->query, node);
    if (!read_used(node))
        node->unreadable = node->node->gres_used;
}

/* All the text that read_node looks at. The terminators keep the parts apart. */
static struct gpustat_span key_of(struct gpustat_buffer *key, const struct gpustat_node *node)
{
    const char *texts[] = {node->gres, node->gres_used, node->features};

    gpustat_buffer_truncate(key, 0);
    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++) {
        struct gpustat_span text = gpustat_span_of(texts[i]);
        gpustat_put_bytes(key, text.at, text.length + 1);
    }
    return (struct gpustat_span){.at = key->data, .length = key->length};
}

static bool is_same(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "") == 0;
}

static bool has_same_text(const struct gpustat_node *one, const struct gpustat_node *other)
{
    return is_same(one->gres_used, other->gres_used) && is_same(one->gres, other->gres) &&
           is_same(one->features, other->features);
}

/* The reading of the first node with the same text as this one. */
static const struct gpustat_gpu_node *read_once(struct reader *reader,
                                                const struct gpustat_node *node)
{
    /* Neighbours are mostly alike, and to compare their text is quicker than to hash it. */
    if (reader->latest && has_same_text(reader->latest->node, node))
        return reader->latest;

    struct gpustat_span key = key_of(&reader->key, node);
    struct gpustat_gpu_node *reading = gpustat_map_get(&reader->by_text, key);
    if (reading)
        return reading;

    reading = gpustat_alloc(reader->pool, 1, sizeof *reading);

    reading->node = node;
    read_node(reader, reading);
    gpustat_map_put(reader->pool, &reader->by_text, key, reading);
    return reading;
}

void gpustat_read_node_gres(struct gpustat_pool *pool, struct gpustat_gpu_nodes *gpu_nodes)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    gpu_nodes->nodes = gpustat_alloc(pool, cluster->node_count, sizeof *gpu_nodes->nodes);
    gpu_nodes->by_id = gpustat_alloc(pool, cluster->node_count, sizeof(struct gpustat_gpu_node *));

    struct reader reader = {.pool = pool, .gpu_nodes = gpu_nodes};
    for (size_t id = 0; id < cluster->node_count; id++) {
        const struct gpustat_node *node = &cluster->nodes[id];
        if (!node->gres)
            continue;

        const struct gpustat_gpu_node *reading = read_once(&reader, node);
        reader.latest = reading;
        if (reading->gres_count == 0)
            continue;

        struct gpustat_gpu_node *gpu_node = &gpu_nodes->nodes[gpu_nodes->node_count++];
        *gpu_node = *reading;
        gpu_node->node = node;
        gpu_nodes->by_id[id] = gpu_node;
    }

    gpustat_buffer_release(&reader.key);
}
