/* One user may have thousands of jobs among tens of thousands, so no two jobs are compared: those
 * that wait for the same thing form a group, and each other job is counted once for each group. */
#include "place_in_line.h"

#include "model/queue/demand.h"
#include "model/queue/line_ahead.h"

#include <stdlib.h>
#include <string.h>

/* The places with the same partitions and type, in order. */
struct group {
    size_t count;
    struct gpustat_place_in_line **places;
};

/* The jobs that wait in the same partitions for the same GPUs. */
struct kind {
    struct gpustat_place_in_line place; /* that of the first of them */
    const struct group *compared_with;
    bool is_rival;
};

struct counter {
    const struct gpustat_board *board;
    struct gpustat_lines *lines;
    const int64_t *waiting;
    struct kind **kinds; /* for each of the cluster's jobs; NULL unless it waits for room */
};

static void describe(const struct gpustat_board *board, struct gpustat_place_in_line *place)
{
    struct gpustat_demand demand;
    place->type = gpustat_span_of("");

    if (gpustat_read_demand(place->job, &demand)) {
        for (size_t i = 0; i < demand.count; i++)
            place->gpus += demand.at[i].gpus;
        if (demand.count == 1)
            place->type = demand.at[0].type;
    }

    for (struct gpustat_span rest = gpustat_span_of(place->job->partition), name;
         gpustat_span_next(&rest, ',', &name);) {
        const struct gpustat_partition *partition = gpustat_map_get(&board->partitions, name);
        if (partition)
            place->tier = gpustat_max(place->tier, partition->priority_tier);
    }
}

/* Negative if the first comes first. */
static int compare_places(const void *first, const void *second)
{
    const struct gpustat_place_in_line *a = first;
    const struct gpustat_place_in_line *b = second;
    int64_t a_reserved = a->job->flags & GPUSTAT_JOB_IN_RESERVATION;
    int64_t b_reserved = b->job->flags & GPUSTAT_JOB_IN_RESERVATION;

    if (a_reserved != b_reserved)
        return gpustat_order(b_reserved, a_reserved);
    if (a->tier != b->tier)
        return gpustat_order(b->tier, a->tier);
    if (a->job->priority != b->job->priority)
        return gpustat_order(b->job->priority, a->job->priority);
    return gpustat_order(a->job->id, b->job->id);
}

static bool asks_alike(const struct gpustat_job *a, const struct gpustat_job *b)
{
    const char *const texts[][2] = {
        {a->per_job, b->per_job}, {a->per_task, b->per_task}, {a->per_socket, b->per_socket}};

    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        if ((texts[i][0] || texts[i][1]) &&
            strcmp(gpustat_span_of(texts[i][0]).at, gpustat_span_of(texts[i][1]).at) != 0)
            return false;
    return a->node_count == b->node_count && a->tasks == b->tasks;
}

/* Reading a request takes far longer than finding the last job that made the same one. */
static void find_kinds(struct counter *counter)
{
    const struct gpustat_cluster *cluster = counter->board->cluster;
    struct gpustat_pool *pool = counter->board->pool;
    struct gpustat_groups latest = {0};

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (counter->waiting[j] == 0)
            continue;

        const char *key[] = {job->partition, job->tres, job->per_node};
        struct kind **kind =
            gpustat_group(pool, &latest, sizeof(struct kind *), key, &(bool){false});
        if (kind && (!*kind || !asks_alike((*kind)->place.job, job)) &&
            (*kind = gpustat_alloc(pool, 1, sizeof **kind))) {
            (*kind)->place.job = job;
            describe(counter->board, &(*kind)->place);
        }
        if (kind)
            counter->kinds[j] = *kind;
    }
}

static bool is_rival(const struct counter *counter, const struct gpustat_place_in_line *own,
                     const struct gpustat_place_in_line *other)
{
    bool has_types = own->type.length && other->type.length;
    if (has_types && (own->type.length != other->type.length ||
                      memcmp(own->type.at, other->type.at, own->type.length) != 0))
        return false;
    return gpustat_partitions_overlap(counter->lines, &counter->board->partitions,
                                      own->job->partition, other->job->partition);
}

/* The position of the first of the group's places that comes after `other`. */
static size_t first_behind(const struct group *group, const struct gpustat_place_in_line *other)
{
    size_t low = 0;
    size_t high = group->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(other, group->places[middle]) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void count_for(const struct counter *counter, const struct group *group)
{
    const struct gpustat_cluster *cluster = counter->board->cluster;

    for (size_t j = 0; j < cluster->job_count; j++) {
        struct kind *kind = counter->kinds[j];
        if (kind && kind->compared_with != group) {
            kind->compared_with = group;
            kind->is_rival = is_rival(counter, group->places[0], &kind->place);
        }
        if (!kind || !kind->is_rival)
            continue;

        struct gpustat_place_in_line other = {.job = &cluster->jobs[j], .tier = kind->place.tier};
        size_t behind = first_behind(group, &other);
        if (behind < group->count) {
            group->places[behind]->jobs_ahead += counter->waiting[j];
            group->places[behind]->gpus_ahead +=
                gpustat_min(counter->waiting[j] * kind->place.gpus, INT32_MAX);
        }
    }

    for (size_t i = 1; i < group->count; i++) {
        group->places[i]->jobs_ahead += group->places[i - 1]->jobs_ahead;
        group->places[i]->gpus_ahead += group->places[i - 1]->gpus_ahead;
    }
}

void gpustat_find_places_in_line(const struct gpustat_board *board,
                                 struct gpustat_place_in_line *places, size_t count)
{
    struct gpustat_pool *pool = board->pool;
    struct counter counter = {
        .board = board,
        .waiting = gpustat_count_waiting(pool, board->cluster),
        .lines = gpustat_find_overlaps(pool, board->cluster),
        .kinds = gpustat_alloc(pool, board->cluster->job_count, sizeof(struct kind *)),
    };
    if (pool->failed || count == 0)
        return;

    for (size_t i = 0; i < count; i++)
        describe(board, &places[i]);
    qsort(places, count, sizeof *places, compare_places);

    struct gpustat_groups groups = {0};
    for (size_t i = 0; i < count; i++) {
        const char *key[] = {places[i].job->partition,
                             gpustat_copy(pool, places[i].type.at, places[i].type.length), NULL};
        struct group *group = gpustat_group(pool, &groups, sizeof *group, key, &(bool){false});
        if (group && GPUSTAT_APPEND(pool, group->places, group->count))
            group->places[group->count - 1] = &places[i];
    }

    find_kinds(&counter);
    for (size_t g = 0; g < groups.count && !pool->failed; g++)
        count_for(&counter, groups.items[g]);
}
