/* A cluster's GPU nodes with their GRES text read and the query's filters applied. */
#ifndef GPUSTAT_CLUSTER_GPU_NODES_H
#define GPUSTAT_CLUSTER_GPU_NODES_H

#include "cluster.h"
#include "gpu_model.h"
#include "query.h"
#include "util/error.h"
#include "util/map.h"

#define GPUSTAT_UNTYPED "untyped"
#define GPUSTAT_UNKNOWN_TYPE "unknown"

/* One object for each type in a cluster, so types compare by address. */
struct gpustat_type {
    const char *name, *model;
    bool inferred; /* from features: --gres does not take this name */
    bool untyped;  /* inferred, or not known at all */
    bool selected;
    const struct gpustat_type *shown; /* the type whose rows it counts in: itself or its model */
    size_t index;                     /* in the `types` of its gpustat_gpu_nodes */
};

/* One node's GPUs of one type. */
struct gpustat_node_gres {
    const struct gpustat_type *type;
    int64_t total;
    int64_t whole;             /* held whole */
    int64_t shared;            /* held through shards or MPS */
    int64_t shares;            /* the shards and MPS units held, or -1 where Slurm does not say */
    int64_t share_capacity[2]; /* shards, MPS units */
    int64_t mem_mib;           /* of one GPU, or 0 if that is unknown */
    bool too_small;            /* it is not known to have what --gpu-mem asks for */
};

/* Whether it passes the query's filters on GPUs. */
static inline bool gpustat_is_chosen(const struct gpustat_node_gres *node_gres)
{
    return node_gres->type->selected && !node_gres->too_small;
}

/* A reservation's hold on one node. */
struct gpustat_node_resv {
    const struct gpustat_reservation *reservation;
    int64_t cores; /* 0: the whole node */
    struct gpustat_node_resv *next;
};

struct gpustat_gpu_node {
    const struct gpustat_node *node;
    struct gpustat_node_gres *gres_list;
    size_t gres_count;
    struct gpustat_ids partitions;
    struct gpustat_node_resv *resv_list;
    const char *feature;    /* the one that its type was inferred from */
    const char *unreadable; /* the GRES text that could not be read: its counts are unknown */
    bool no_consume;
    bool visible;  /* in no partition, or in one that is not hidden from this query */
    bool selected; /* it passes the query's filters */
};

/* NULL if the node has no GPUs of this type. */
static inline const struct gpustat_node_gres *gpustat_gres_of(const struct gpustat_gpu_node *node,
                                                              const struct gpustat_type *type)
{
    for (size_t i = 0; i < node->gres_count; i++)
        if (node->gres_list[i].type == type)
            return &node->gres_list[i];
    return NULL;
}

struct gpustat_gpu_nodes {
    const struct gpustat_cluster *cluster;
    const struct gpustat_query *query;
    int64_t time;
    size_t node_count;
    struct gpustat_gpu_node *nodes;
    struct gpustat_gpu_node **by_id; /* for each of the cluster's nodes; NULL without GPUs */
    bool *visible, *selected;        /* for each of the cluster's partitions */
    struct gpustat_groups types;     /* of struct gpustat_type */
};

struct gpustat_gpu_clusters {
    size_t count;
    struct gpustat_gpu_nodes *at;
};

/* One for each cluster of the state. Fails when the query names a partition, type or node
 * that no cluster has. */
int gpustat_find_gpu_clusters(struct gpustat_pool *pool, const struct gpustat_state *state,
                              const struct gpustat_query *query,
                              struct gpustat_gpu_clusters *clusters, struct gpustat_list *warnings,
                              struct gpustat_error *error);

/* One cluster's GPU nodes with their partitions and reservations, before any filter. */
void gpustat_find_gpu_nodes(struct gpustat_pool *pool, struct gpustat_gpu_nodes *gpu_nodes);

/* Less again: fills only nodes, by_id and types from the cluster, selecting nothing. */
void gpustat_read_node_gres(struct gpustat_pool *pool, struct gpustat_gpu_nodes *gpu_nodes);

/* The query's -w and -x. */
struct gpustat_node_names {
    struct gpustat_map wanted, excluded;
};

struct gpustat_node_names gpustat_node_names(struct gpustat_pool *pool,
                                             const struct gpustat_query *query);

/* Those two, and -C. */
bool gpustat_passes_node_filters(const struct gpustat_query *query,
                                 const struct gpustat_node_names *names,
                                 const struct gpustat_node *node);

/* What a GRES entry of this type, which may be empty, refers to. NULL if in doubt. */
struct gpustat_node_gres *gpustat_find_node_gres(const struct gpustat_gpu_node *node,
                                                 struct gpustat_span type);

/* Which types --type means. */

/* The types on offer. Start it zeroed. */
struct gpustat_type_names {
    struct gpustat_list all;
    struct gpustat_map seen, in_gres; /* the second: those that Slurm has, and are not inferred */
};

void gpustat_offer_type(struct gpustat_pool *pool, struct gpustat_type_names *names,
                        const char *name, bool inferred);

/* As gpustat_choose_types, but a name that is only inferred stands for its whole model, and a
 * warning names the spellings that an exact match leaves out. */
int gpustat_match_types(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_type_names *names, struct gpustat_list *chosen,
                        struct gpustat_list *warnings, struct gpustat_error *error);

/* Warnings for where Slurm's records cannot give an exact count. */

/* Covers the selected nodes, and then their cluster. */
void gpustat_warn_of_doubts(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                            struct gpustat_list *warnings);

#endif
