/* Applies a query's filters to the GPU nodes, and checks the names in them. A name need only exist
 * in one of the clusters. */
#include "gpu_nodes.h"
#include "gres.h"
#include "util/map.h"

struct filtering {
    struct gpustat_pool *pool;
    const struct gpustat_state *state;
    const struct gpustat_query *query;
    struct gpustat_gpu_clusters *clusters;
    struct gpustat_list *warnings;
    struct gpustat_error *error;
};

/* Partitions overlap, and one is enough to make a node visible or selected. A node in none is part
 * of the totals, unless -p narrows them. */
static void attach_partitions(const struct gpustat_gpu_nodes *gpu_nodes,
                              struct gpustat_gpu_node *node, struct gpustat_ids partitions)
{
    node->partitions = partitions;
    node->visible = partitions.count == 0;
    node->selected = partitions.count == 0 && gpu_nodes->query->partitions.count == 0;

    for (size_t i = 0; i < partitions.count && !node->selected; i++) {
        node->visible = node->visible || gpu_nodes->visible[partitions.at[i]];
        node->selected = gpu_nodes->selected[partitions.at[i]];
    }
}

static void select_partitions(struct gpustat_pool *pool, struct gpustat_gpu_nodes *gpu_nodes)
{
    const struct gpustat_query *query = gpu_nodes->query;
    struct gpustat_map named = gpustat_set_of(pool, &query->partitions);

    /* Slurm sends hidden partitions to an operator unasked, so they are left out here. */
    for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &gpu_nodes->cluster->partitions[p];
        bool is_hidden = partition->flags & GPUSTAT_PARTITION_HIDDEN;

        gpu_nodes->visible[p] =
            query->all || !is_hidden || gpustat_set_has(&named, partition->name);
        gpu_nodes->selected[p] =
            gpu_nodes->visible[p] && gpustat_set_admits(&named, partition->name);
    }

    const struct gpustat_ids *by_node = gpustat_partitions_by_node(pool, gpu_nodes->cluster);
    for (size_t id = 0; id < gpu_nodes->cluster->node_count; id++)
        if (gpu_nodes->by_id[id])
            attach_partitions(gpu_nodes, gpu_nodes->by_id[id], by_node[id]);
}

static void attach_reservation(struct gpustat_pool *pool, struct gpustat_gpu_nodes *gpu_nodes,
                               const struct gpustat_reservation *reservation)
{
    for (size_t i = 0; i < reservation->nodes.count; i++) {
        struct gpustat_gpu_node *node = gpu_nodes->by_id[reservation->nodes.at[i]];
        if (!node)
            continue;

        struct gpustat_node_resv *node_resv = gpustat_alloc(pool, 1, sizeof *node_resv);

        node_resv->reservation = reservation;
        if (i < reservation->cores.count)
            node_resv->cores = reservation->cores.at[i];

        node_resv->next = node->resv_list;
        node->resv_list = node_resv;
    }
}

void gpustat_find_gpu_nodes(struct gpustat_pool *pool, struct gpustat_gpu_nodes *gpu_nodes)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;

    gpu_nodes->visible = gpustat_alloc(pool, cluster->partition_count, sizeof(bool));
    gpu_nodes->selected = gpustat_alloc(pool, cluster->partition_count, sizeof(bool));

    gpustat_read_node_gres(pool, gpu_nodes);

    select_partitions(pool, gpu_nodes);
    for (size_t r = 0; r < cluster->reservation_count; r++)
        if (cluster->reservations[r].end > gpu_nodes->time)
            attach_reservation(pool, gpu_nodes, &cluster->reservations[r]);
}

/* For a message about a name that was not found. */
static const char *hidden_hint(const struct gpustat_state *state)
{
    if (state->has_hidden)
        return "";
    return " (a snapshot holds hidden partitions only if taken with -a)";
}

static struct gpustat_list visible_partitions(struct gpustat_pool *pool,
                                              const struct gpustat_gpu_clusters *clusters)
{
    struct gpustat_list names = {0};
    struct gpustat_map seen = {0};

    for (size_t s = 0; s < clusters->count; s++) {
        const struct gpustat_gpu_nodes *gpu_nodes = &clusters->at[s];

        for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++) {
            const char *name = gpu_nodes->cluster->partitions[p].name;
            if (gpu_nodes->visible[p] && gpustat_set_add(pool, &seen, name))
                gpustat_list_add(pool, &names, name);
        }
    }
    return names;
}

static int check_partitions(const struct filtering *filtering)
{
    struct gpustat_pool *pool = filtering->pool;
    const struct gpustat_list *wanted = &filtering->query->partitions;
    if (wanted->count == 0)
        return 0;

    struct gpustat_list known = visible_partitions(pool, filtering->clusters);
    const char *missing = gpustat_first_missing(pool, wanted, &known);
    if (missing)
        return gpustat_fail(filtering->error, "no partition '%s'%s; the partitions are: %s",
                            missing, hidden_hint(filtering->state),
                            gpustat_list_choices(pool, &known));
    return 0;
}

/* A node without GPUs is no mistake: it just matches nothing. */
static int check_nodes(const struct filtering *filtering, const struct gpustat_list *wanted)
{
    const struct gpustat_state *state = filtering->state;
    if (wanted->count == 0)
        return 0;

    struct gpustat_map known = {0};
    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t n = 0; n < state->clusters[c].node_count; n++)
            gpustat_set_add(filtering->pool, &known, state->clusters[c].nodes[n].name);

    for (size_t i = 0; i < wanted->count; i++)
        if (!gpustat_set_has(&known, wanted->items[i]))
            return gpustat_fail(filtering->error,
                                "no node '%s'%s; 'slurm-gpustat nodes' lists them",
                                wanted->items[i], hidden_hint(state));
    return 0;
}

/* Types that only hidden partitions have are not offered, since an error lists the offer. */
static void offer_visible_types(struct gpustat_pool *pool,
                                const struct gpustat_gpu_nodes *gpu_nodes,
                                struct gpustat_type_names *names)
{
    for (size_t n = 0; n < gpu_nodes->node_count; n++) {
        const struct gpustat_gpu_node *node = &gpu_nodes->nodes[n];
        if (!node->visible)
            continue;

        for (size_t i = 0; i < node->gres_count; i++) {
            const struct gpustat_type *type = node->gres_list[i].type;
            gpustat_offer_type(pool, names, type->name, type->inferred);
        }
    }
}

/* Lists the names of the types that --type means: none, if it was not given. */
static int choose_types(const struct filtering *filtering, struct gpustat_list *chosen)
{
    if (filtering->query->types.count == 0)
        return 0;

    struct gpustat_type_names known = {0};
    for (size_t s = 0; s < filtering->clusters->count; s++)
        offer_visible_types(filtering->pool, &filtering->clusters->at[s], &known);

    return gpustat_match_types(filtering->pool, filtering->query, &known, chosen,
                               filtering->warnings, filtering->error);
}

static int select_types(const struct filtering *filtering)
{
    struct gpustat_list chosen = {0};
    if (choose_types(filtering, &chosen) < 0)
        return -1;

    struct gpustat_map wanted = gpustat_set_of(filtering->pool, &chosen);
    for (size_t s = 0; s < filtering->clusters->count; s++) {
        const struct gpustat_groups *types = &filtering->clusters->at[s].types;

        for (size_t t = 0; t < types->count; t++) {
            struct gpustat_type *type = types->items[t];
            type->selected = gpustat_set_admits(&wanted, type->name);
        }
    }
    return 0;
}

struct gpustat_node_names gpustat_node_names(struct gpustat_pool *pool,
                                             const struct gpustat_query *query)
{
    return (struct gpustat_node_names){gpustat_set_of(pool, &query->nodes),
                                       gpustat_set_of(pool, &query->excluded_nodes)};
}

bool gpustat_passes_node_filters(const struct gpustat_query *query,
                                 const struct gpustat_node_names *names,
                                 const struct gpustat_node *node)
{
    if (!gpustat_set_admits(&names->wanted, node->name))
        return false;
    if (names->excluded.count && gpustat_set_has(&names->excluded, node->name))
        return false;
    return !query->constraint || gpustat_constraint_holds(query->constraint, node->features) > 0;
}

static bool has_chosen_gpus(const struct filtering *filtering, const struct gpustat_gpu_node *node)
{
    bool has_any = false;

    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        if (gpustat_is_chosen(node_gres))
            has_any = true;
        else if (node_gres->type->selected && node_gres->mem_mib == 0)
            gpustat_warn(filtering->pool, filtering->warnings,
                         "--gpu-mem leaves out %s GPUs whose memory is unknown; a Type line in "
                         "gpustat.conf can give it",
                         node_gres->type->name);
    }
    return has_any;
}

/* Narrows the nodes of the selected partitions by the other filters. Returns how many are left. */
static size_t narrow_nodes(const struct filtering *filtering, struct gpustat_gpu_nodes *gpu_nodes,
                           const struct gpustat_node_names *names)
{
    size_t left = 0;

    for (size_t n = 0; n < gpu_nodes->node_count; n++) {
        struct gpustat_gpu_node *node = &gpu_nodes->nodes[n];

        node->selected = node->selected &&
                         gpustat_passes_node_filters(gpu_nodes->query, names, node->node) &&
                         has_chosen_gpus(filtering, node);
        if (node->selected)
            left++;
    }
    return left;
}

static void warn_of_no_gpus(struct gpustat_pool *pool, const struct gpustat_query *query,
                            struct gpustat_list *warnings)
{
    if (query->nodes.count || query->types.count || query->constraint || query->gpu_mem_mib ||
        query->excluded_nodes.count)
        gpustat_warn(pool, warnings, "no GPUs match the filters");
    else if (query->partitions.count)
        gpustat_warn(pool, warnings, "no GPUs in partition %s",
                     gpustat_list_join(pool, &query->partitions, ", "));
    else
        gpustat_warn(pool, warnings, "no GPUs in this cluster's visible partitions");
}

static void select_nodes(const struct filtering *filtering)
{
    struct gpustat_pool *pool = filtering->pool;
    const struct gpustat_node_names names = gpustat_node_names(pool, filtering->query);
    size_t selected = 0;

    for (size_t s = 0; s < filtering->clusters->count; s++) {
        struct gpustat_gpu_nodes *gpu_nodes = &filtering->clusters->at[s];
        selected += narrow_nodes(filtering, gpu_nodes, &names);
        gpustat_warn_of_doubts(pool, gpu_nodes, filtering->warnings);
    }

    const struct gpustat_request *request = &filtering->query->request;
    if (selected == 0 && (request->gpus || !request->desc))
        warn_of_no_gpus(pool, filtering->query, filtering->warnings);
}

static int apply_filters(const struct filtering *filtering)
{
    if (check_partitions(filtering) < 0)
        return -1;
    if (check_nodes(filtering, &filtering->query->nodes) < 0 ||
        check_nodes(filtering, &filtering->query->excluded_nodes) < 0)
        return -1;
    if (select_types(filtering) < 0)
        return -1;

    select_nodes(filtering);
    return 0;
}

int gpustat_find_gpu_clusters(struct gpustat_pool *pool, const struct gpustat_state *state,
                              const struct gpustat_query *query,
                              struct gpustat_gpu_clusters *clusters, struct gpustat_list *warnings,
                              struct gpustat_error *error)
{
    clusters->count = state->cluster_count;
    clusters->at = gpustat_alloc(pool, clusters->count, sizeof *clusters->at);

    for (size_t s = 0; s < clusters->count; s++) {
        clusters->at[s] = (struct gpustat_gpu_nodes){
            .cluster = &state->clusters[s],
            .query = query,
            .time = state->time,
        };
        gpustat_find_gpu_nodes(pool, &clusters->at[s]);
    }

    const struct filtering filtering = {
        .pool = pool,
        .state = state,
        .query = query,
        .clusters = clusters,
        .warnings = warnings,
        .error = error,
    };
    return apply_filters(&filtering);
}
