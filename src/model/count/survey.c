/* Applies a query's filters to the inventory, and checks the names in them. */
#include "gpustat/survey.h"

#include "base/set.h"
#include "gpustat/constraint.h"
#include "type_filter.h"

#include <inttypes.h>

struct context {
    struct gpustat_pool *pool;
    const struct gpustat_state *state;
    const struct gpustat_query *query;
    struct gpustat_surveys *surveys;
    struct gpustat_map wanted_nodes;
    struct gpustat_list *warnings;
    struct gpustat_error *error;
};

static void select_partitions(struct gpustat_pool *pool, struct gpustat_survey *survey)
{
    const struct gpustat_query *query = survey->query;
    struct gpustat_map named = gpustat_set_of(pool, &query->partitions);
    for (size_t p = 0; p < survey->cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &survey->cluster->partitions[p];
        survey->visible[p] = query->all || !(partition->flags & GPUSTAT_PARTITION_HIDDEN) ||
                             gpustat_set_has(&named, partition->name);
        survey->selected[p] = survey->visible[p] && gpustat_set_admits(&named, partition->name);
        for (size_t i = 0; i < partition->nodes.count; i++) {
            struct gpustat_gpu_node *node = survey->by_id[partition->nodes.at[i]];
            if (!node)
                continue;
            gpustat_ids_add(pool, &node->partitions, p);
            node->visible |= survey->visible[p];
            node->selected |= survey->selected[p];
        }
    }
    for (size_t n = 0; n < survey->node_count; n++)
        if (survey->nodes[n].partitions.count == 0) {
            survey->nodes[n].visible = true;
            survey->nodes[n].selected = query->partitions.count == 0;
        }
}

static void attach_reservations(struct gpustat_pool *pool, struct gpustat_survey *survey)
{
    for (size_t r = 0; r < survey->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &survey->cluster->reservations[r];
        for (size_t i = 0; reservation->end > survey->time && i < reservation->nodes.count; i++) {
            struct gpustat_gpu_node *node = survey->by_id[reservation->nodes.at[i]];
            struct gpustat_booking *booking = node ? gpustat_alloc(pool, 1, sizeof *booking) : NULL;
            if (!booking)
                continue;
            int64_t cores = i < reservation->cores.count ? reservation->cores.at[i] : 0;
            *booking = (struct gpustat_booking){reservation, cores, node->bookings};
            node->bookings = booking;
        }
    }
}

static const char *hidden_hint(const struct context *c)
{
    return c->state->has_hidden ? ""
                                : " (a snapshot holds hidden partitions only if taken with -a)";
}

static int check_partitions(const struct context *c)
{
    struct gpustat_list known = {0};
    struct gpustat_map seen = {0};
    for (size_t s = 0; c->query->partitions.count && s < c->surveys->count; s++) {
        const struct gpustat_survey *survey = &c->surveys->at[s];
        for (size_t p = 0; p < survey->cluster->partition_count; p++) {
            const char *name = survey->cluster->partitions[p].name;
            if (survey->visible[p] && gpustat_set_add(c->pool, &seen, name))
                gpustat_list_add(c->pool, &known, name);
        }
    }

    const char *missing = gpustat_first_missing(c->pool, &c->query->partitions, &known);
    if (missing)
        return gpustat_fail(c->error, "no partition '%s'%s; the partitions are: %s", missing,
                            hidden_hint(c), gpustat_list_choices(c->pool, &known));
    return 0;
}

static int check_nodes(struct context *c)
{
    const struct gpustat_list *wanted = &c->query->nodes;
    struct gpustat_map known = {0};
    for (size_t s = 0; s < c->surveys->count; s++) {
        const struct gpustat_cluster *cluster = c->surveys->at[s].cluster;
        for (size_t n = 0; n < cluster->node_count; n++)
            gpustat_map_put(c->pool, &known, gpustat_span_of(cluster->nodes[n].name), cluster);
    }
    for (size_t i = 0; i < wanted->count; i++) {
        struct gpustat_span name = gpustat_span_of(wanted->items[i]);
        if (!gpustat_map_get(&known, name))
            return gpustat_fail(c->error, "no node '%s'%s; 'slurm-gpustat nodes' lists them",
                                name.at, hidden_hint(c));
        gpustat_map_put(c->pool, &c->wanted_nodes, name, name.at);
    }
    return 0;
}

/* The types of the nodes that this query may see. */
static void offer_visible_types(const struct context *c, struct gpustat_type_names *names)
{
    for (size_t s = 0; s < c->surveys->count; s++) {
        const struct gpustat_survey *survey = &c->surveys->at[s];
        for (size_t n = 0; n < survey->node_count; n++)
            for (size_t i = 0; survey->nodes[n].visible && i < survey->nodes[n].stock_count; i++) {
                const struct gpustat_type *type = survey->nodes[n].stocks[i].type;
                gpustat_offer_type(c->pool, names, type->name, type->inferred);
            }
    }
}

static int select_types(const struct context *c)
{
    struct gpustat_type_names known = {0};
    struct gpustat_list chosen = {0};
    if (c->query->types.count)
        offer_visible_types(c, &known);
    if (gpustat_match_types(c->pool, c->query, &known, &chosen, c->warnings, c->error) < 0)
        return -1;

    struct gpustat_map wanted = gpustat_set_of(c->pool, &chosen);
    for (size_t s = 0; s < c->surveys->count; s++)
        for (size_t t = 0; t < c->surveys->at[s].types.count; t++) {
            struct gpustat_type *type = c->surveys->at[s].types.items[t];
            type->selected = gpustat_set_admits(&wanted, type->name);
        }
    return 0;
}

static bool passes_filters(const struct context *c, const struct gpustat_gpu_node *node)
{
    const struct gpustat_query *query = c->query;
    if (query->nodes.count && !gpustat_map_get(&c->wanted_nodes, gpustat_span_of(node->node->name)))
        return false;
    if (query->constraint && gpustat_constraint_holds(query->constraint, node->node->features) < 1)
        return false;
    for (size_t i = 0; i < node->stock_count; i++)
        if (node->stocks[i].type->selected)
            return true;
    return false;
}

/* The doubt is an ExclusiveTopo partition's alone: the node's other partitions count exactly. */
static bool block_in_doubt(const struct gpustat_survey *survey, const struct gpustat_node *node)
{
    if (!(node->flags & GPUSTAT_NODE_BLOCK_UNKNOWN))
        return false;
    for (size_t p = 0; p < survey->cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &survey->cluster->partitions[p];
        if (survey->selected[p] && (partition->flags & GPUSTAT_PARTITION_WHOLE_BLOCKS) &&
            gpustat_commas_have(node->closed_to, gpustat_span_of(partition->name)))
            return true;
    }
    return false;
}

static void warn_of_doubts(const struct context *c, const struct gpustat_survey *survey,
                           const struct gpustat_gpu_node *node)
{
    if (node->unreadable)
        gpustat_warn(c->pool, c->warnings,
                     "node %s: cannot read the GRES text '%s'; its GPUs are left out of the sums",
                     node->node->name, node->unreadable);
    if (node->no_consume)
        gpustat_warn(c->pool, c->warnings,
                     "some GPUs are no_consume; Slurm never records those as used");
    if (node->node->flags & GPUSTAT_NODE_JOBS_UNSEEN)
        gpustat_warn(c->pool, c->warnings,
                     "PrivateData hides jobs that may keep others off their nodes; GPUs in doubt "
                     "count as stranded");
    if (block_in_doubt(survey, node->node))
        gpustat_warn(c->pool, c->warnings,
                     "Slurm does not say which topology blocks have jobs; GPUs count as stranded "
                     "in an ExclusiveTopo partition whose nodes run other jobs");
    bool active = false;
    for (const struct gpustat_booking *b = node->bookings; b; b = b->next) {
        const struct gpustat_reservation *reservation = b->reservation;
        if (reservation->start > survey->time)
            continue;
        active = true;
        if ((reservation->flags & GPUSTAT_RESERVATION_GRES) && reservation->nodes.count > 1)
            gpustat_warn(c->pool, c->warnings,
                         "Slurm does not say where reservation %s keeps its GPUs; they are taken "
                         "off each of its nodes",
                         reservation->name);
    }
    if (!active && (node->node->flags & GPUSTAT_NODE_RESERVED) &&
        gpustat_is_hidden(survey->cluster, GPUSTAT_PRIVATE_RESERVATIONS))
        gpustat_warn(c->pool, c->warnings,
                     "PrivateData hides reservations; all idle GPUs on the nodes that one touches "
                     "count as reserved");
}

static size_t select_nodes(const struct context *c, struct gpustat_survey *survey)
{
    size_t selected = 0;
    for (size_t n = 0; n < survey->node_count; n++) {
        struct gpustat_gpu_node *node = &survey->nodes[n];
        node->selected = node->selected && passes_filters(c, node);
        selected += node->selected;
        if (node->selected)
            warn_of_doubts(c, survey, node);
    }
    if (survey->cluster->not_understood)
        gpustat_warn(c->pool, c->warnings,
                     "the snapshot has what only a later release knows (%s), and GPUs that this "
                     "may bear on are not available; upgrade slurm-gpustat here",
                     survey->cluster->not_understood);
    if (survey->cluster->nameless_nodes)
        gpustat_warn(c->pool, c->warnings,
                     "Slurm hides %" PRId64 " of the nodes of %s, so their GPUs are not counted; "
                     "22.05 shows powered-down cloud nodes only with PrivateData=cloud",
                     survey->cluster->nameless_nodes, survey->cluster->name);
    return selected;
}

static void note_no_gpus(const struct context *c)
{
    const struct gpustat_query *query = c->query;
    if (query->nodes.count || query->types.count || query->constraint)
        gpustat_warn(c->pool, c->warnings, "no GPUs match the filters");
    else if (query->partitions.count)
        gpustat_warn(c->pool, c->warnings, "no GPUs in partition %s",
                     gpustat_list_join(c->pool, &query->partitions, ", "));
    else
        gpustat_warn(c->pool, c->warnings, "no GPUs in this cluster's visible partitions");
}

int gpustat_survey_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_surveys *surveys,
                         struct gpustat_list *warnings, struct gpustat_error *error)
{
    struct context c = {pool, state, query, surveys, {0}, warnings, error};
    surveys->count = state->cluster_count;
    surveys->at = gpustat_alloc(pool, surveys->count, sizeof *surveys->at);
    if (!surveys->at)
        return gpustat_no_memory(error);
    for (size_t s = 0; s < surveys->count; s++) {
        struct gpustat_survey *survey = &surveys->at[s];
        const struct gpustat_cluster *cluster = &state->clusters[s];
        *survey = (struct gpustat_survey){.cluster = cluster, .query = query, .time = state->time};
        survey->visible = gpustat_alloc(pool, cluster->partition_count, sizeof(bool));
        survey->selected = gpustat_alloc(pool, cluster->partition_count, sizeof(bool));
        if (!survey->visible || !survey->selected || gpustat_take_inventory(pool, survey) < 0)
            return gpustat_no_memory(error);
        select_partitions(pool, survey);
        attach_reservations(pool, survey);
    }
    if (check_partitions(&c) < 0 || (query->nodes.count && check_nodes(&c) < 0) ||
        select_types(&c) < 0)
        return -1;
    size_t selected = 0;
    for (size_t s = 0; s < surveys->count; s++)
        selected += select_nodes(&c, &surveys->at[s]);
    if (selected == 0)
        note_no_gpus(&c);
    return pool->failed ? gpustat_no_memory(error) : 0;
}
