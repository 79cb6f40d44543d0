/* Where a new job could go, and what Slurm gives it as it is submitted. */
#include "candidate.h"

#include "access.h"
#include "util/map.h"

/* The partitions and types that the rows of `fit` and `free` are of. */

/* `ends` has, for each type, the position just past its latest place. */
static void add_partition(struct gpustat_pool *pool, struct gpustat_places *places,
                          struct gpustat_place pattern, size_t *ends)
{
    size_t first = places->count;

    for (size_t n = 0; n < pattern.partition->nodes.count; n++) {
        uint32_t id = pattern.partition->nodes.at[n];
        const struct gpustat_gpu_node *node = pattern.gpu_nodes->by_id[id];

        for (size_t i = 0; node && node->selected && !node->unreadable && i < node->gres_count;
             i++) {
            pattern.type = node->gres_list[i].type;
            size_t *end = &ends[pattern.type->index];
            if (!gpustat_is_chosen(&node->gres_list[i]))
                continue;

            if (*end <= first) {
                GPUSTAT_APPEND(pool, places->at, places->count);
                *end = places->count;
                places->at[*end - 1] = pattern;
            }
            gpustat_ids_add(pool, &places->at[*end - 1].nodes, id);
        }
    }
}

/* Those from `first` on, for another partition of the same nodes. */
static void repeat_places(struct gpustat_pool *pool, struct gpustat_places *places, size_t first,
                          const struct gpustat_partition *partition)
{
    const struct gpustat_partition *twin = places->at[first].partition;

    for (size_t i = first; i < places->count && places->at[i].partition == twin; i++) {
        struct gpustat_place place = places->at[i];
        *GPUSTAT_APPEND(pool, places->at, places->count) = place;
        places->at[places->count - 1].partition = partition;
    }
}

struct gpustat_places gpustat_find_places(struct gpustat_pool *pool,
                                          const struct gpustat_gpu_nodes *gpu_nodes)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    size_t *ends = gpustat_alloc(pool, gpu_nodes->types.count, sizeof *ends);
    size_t *firsts = gpustat_alloc(pool, cluster->partition_count, sizeof *firsts);
    struct gpustat_places places = {0};

    /* Sites often have many partitions of the same nodes. */
    struct gpustat_pool scratch = {0};
    struct gpustat_map by_nodes = {0};

    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        struct gpustat_span key = gpustat_ids_key(&partition->nodes);
        if (!gpu_nodes->selected[p])
            continue;

        const size_t *twin = gpustat_map_get(&by_nodes, key);
        firsts[p] = places.count;
        if (twin && places.at)
            repeat_places(pool, &places, *twin, partition);
        else
            add_partition(pool, &places,
                          (struct gpustat_place){.gpu_nodes = gpu_nodes, .partition = partition},
                          ends);

        if (!twin && places.count > firsts[p])
            gpustat_map_put(&scratch, &by_nodes, key, &firsts[p]);
    }

    gpustat_pool_release(&scratch);
    return places;
}

struct gpustat_places gpustat_find_mixed_places(struct gpustat_pool *pool,
                                                const struct gpustat_gpu_nodes *gpu_nodes,
                                                bool has_gpus)
{
    static const struct gpustat_type any = {.name = "any", .untyped = true};
    static const struct gpustat_type none = {.name = "none", .untyped = true};
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct gpustat_node_names names = gpustat_node_names(pool, gpu_nodes->query);
    struct gpustat_places places = {0};

    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        struct gpustat_place place = {gpu_nodes, partition, has_gpus ? &any : &none, {0}, true};

        /* A job without GPUs is not sent to other partitions, which may be for those with them. */
        bool is_open = gpu_nodes->selected[p] && (has_gpus || gpu_nodes->query->partitions.count ||
                                                  (partition->flags & GPUSTAT_PARTITION_DEFAULT));

        for (size_t n = 0; is_open && n < partition->nodes.count; n++) {
            uint32_t id = partition->nodes.at[n];
            const struct gpustat_gpu_node *node = gpu_nodes->by_id[id];

            if ((!has_gpus || (node && !node->unreadable)) &&
                gpustat_passes_node_filters(gpu_nodes->query, &names, &cluster->nodes[id]))
                gpustat_ids_add(pool, &place.nodes, id);
        }
        if (place.nodes.count)
            *GPUSTAT_APPEND(pool, places.at, places.count) = place;
    }
    return places;
}

int64_t gpustat_gpu_mem_in(const struct gpustat_place *place)
{
    int64_t smallest = place->mixes_types ? 0 : GPUSTAT_UNLIMITED;

    for (size_t i = 0; smallest && i < place->nodes.count; i++) {
        const struct gpustat_gpu_node *node = place->gpu_nodes->by_id[place->nodes.at[i]];
        smallest = gpustat_min(smallest, gpustat_gres_of(node, place->type)->mem_mib);
    }
    return smallest;
}

static const struct gpustat_reservation *find_reservation(const struct gpustat_sched *sched,
                                                          const char *name)
{
    for (size_t r = 0; name && r < sched->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &sched->cluster->reservations[r];
        if (strcmp(reservation->name, name) == 0 && reservation->end > sched->now)
            return reservation;
    }
    return NULL;
}

static void set_time_limit(const struct gpustat_sched *sched, struct gpustat_candidate *candidate)
{
    const struct gpustat_partition *partition = candidate->partition;
    int64_t asked = candidate->request.seconds;

    candidate->time_limit = asked ? asked : partition->default_seconds;
    candidate->is_endless = false;
    if (asked || !partition->no_default_time || candidate->limits->count == 0)
        return;

    /* Slurm turns to the job's limits before it falls back on the partition's MaxTime. */
    int64_t given = gpustat_time_limit_given(sched, candidate);
    candidate->is_endless = given >= GPUSTAT_UNLIMITED;
    if (!candidate->is_endless)
        candidate->time_limit = given;
}

void gpustat_submit(const struct gpustat_sched *sched, struct gpustat_candidate *candidate)
{
    candidate->reservation = find_reservation(sched, candidate->request.reservation);
    candidate->limits = gpustat_limits_of(sched, &candidate->request, candidate->partition);
    set_time_limit(sched, candidate);

    candidate->key = (struct gpustat_sort_key){
        .qos = sched->schedule->flags & GPUSTAT_QOS_PREEMPT ? candidate->limits->job_qos : NULL,
        .has_reservation = candidate->request.reservation != NULL,
        .tier = candidate->partition->priority_tier,
        .priority = gpustat_new_priority(sched, candidate),
        .submit_time = GPUSTAT_UNLIMITED,
    };
}

struct gpustat_candidate gpustat_candidate_in(const struct gpustat_sched *sched,
                                              const struct gpustat_place *place,
                                              const struct gpustat_request *request)
{
    struct gpustat_candidate candidate = {
        .request = *request,
        .partition = place->partition,
        .type = place->mixes_types ? NULL : place->type,
        .nodes = place->nodes,
    };

    gpustat_submit(sched, &candidate);
    return candidate;
}
