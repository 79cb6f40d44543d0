#include "candidate.h"

#include "headroom.h"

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
        .type = place->type,
        .nodes = place->nodes,
    };

    gpustat_submit(sched, &candidate);
    return candidate;
}

/* `ends` has, for each type, the position just past its latest place. */
static void add_partition(struct gpustat_pool *pool, struct gpustat_places *places,
                          struct gpustat_place pattern, size_t *ends)
{
    size_t first = places->count;

    for (size_t n = 0; n < pattern.partition->nodes.count; n++) {
        uint32_t id = pattern.partition->nodes.at[n];
        const struct gpustat_gpu_node *node = pattern.survey->by_id[id];

        for (size_t i = 0; node && node->selected && !node->unreadable && i < node->stock_count;
             i++) {
            pattern.type = node->stocks[i].type;
            size_t *end = &ends[pattern.type->index];
            if (!gpustat_is_chosen(&node->stocks[i]))
                continue;

            if (*end <= first) {
                if (!GPUSTAT_APPEND(pool, places->at, places->count))
                    return;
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
        if (!GPUSTAT_APPEND(pool, places->at, places->count))
            return;
        places->at[places->count - 1] = places->at[i];
        places->at[places->count - 1].partition = partition;
    }
}

struct gpustat_places gpustat_find_places(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    size_t *ends = gpustat_alloc(pool, survey->types.count, sizeof *ends);
    size_t *firsts = gpustat_alloc(pool, cluster->partition_count, sizeof *firsts);
    struct gpustat_places places = {0};

    /* Sites often have many partitions of the same nodes. */
    struct gpustat_pool scratch = {0};
    struct gpustat_map by_nodes = {0};

    for (size_t p = 0; p < cluster->partition_count && !pool->failed; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        struct gpustat_span key = gpustat_ids_key(&partition->nodes);
        if (!survey->selected[p])
            continue;

        const size_t *twin = gpustat_map_get(&by_nodes, key);
        firsts[p] = places.count;
        if (twin)
            repeat_places(pool, &places, *twin, partition);
        else
            add_partition(pool, &places, (struct gpustat_place){survey, partition, NULL, {0}},
                          ends);

        if (!twin && places.count > firsts[p])
            gpustat_map_put(&scratch, &by_nodes, key, &firsts[p]);
    }

    gpustat_pool_release(&scratch);
    return pool->failed ? (struct gpustat_places){0} : places;
}

int64_t gpustat_gpu_mem_in(const struct gpustat_place *place)
{
    int64_t smallest = GPUSTAT_UNLIMITED;

    for (size_t i = 0; smallest && i < place->nodes.count; i++) {
        const struct gpustat_gpu_node *node = place->survey->by_id[place->nodes.at[i]];
        smallest = gpustat_min(smallest, gpustat_stock_of(node, place->type)->mem_mib);
    }
    return smallest;
}
