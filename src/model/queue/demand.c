#include "gpustat/demand.h"

#include "gpustat/gres.h"
#include "gpustat/map.h"

#include <string.h>

/* Keeps products of counts far from overflow. */
#define MAX_FACTOR ((int64_t)1 << 24)

static int64_t times(int64_t a, int64_t b)
{
    return gpustat_min(MAX_FACTOR, gpustat_min(a, MAX_FACTOR) * gpustat_min(b, MAX_FACTOR));
}

/* Options that name the same type constrain one amount, so the largest holds. */
static bool require(struct gpustat_demand *demand, struct gpustat_span type, int64_t gpus)
{
    size_t i = 0;
    while (i < demand->count && (demand->at[i].type.length != type.length ||
                                 memcmp(demand->at[i].type.at, type.at, type.length) != 0))
        i++;
    if (i == GPUSTAT_MAX_TYPES_ASKED)
        return false;
    demand->at[i].gpus = i < demand->count ? gpustat_max(demand->at[i].gpus, gpus) : gpus;
    demand->at[i].type = type;
    demand->count += i == demand->count;
    return true;
}

static bool read_option(struct gpustat_demand *demand, const char *text, int64_t factor)
{
    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_gres entry;
    int found = 0;
    while ((found = gpustat_gres_next(&rest, &entry)) > 0)
        if (entry.kind == GPUSTAT_GRES_GPU && entry.count &&
            !require(demand, entry.type, times(entry.count, factor)))
            return false;
    return found == 0;
}

bool gpustat_read_demand(const struct gpustat_job *job, struct gpustat_demand *demand)
{
    int64_t nodes = gpustat_max(job->node_count, 1), tasks = job->tasks ? job->tasks : nodes;
    int64_t tracked = gpustat_tres_gpus(gpustat_span_of(job->tres));
    demand->count = 0;
    if (tracked < 0 || !read_option(demand, job->per_job, 1) ||
        !read_option(demand, job->per_node, nodes) ||
        !read_option(demand, job->per_socket,
                     times(nodes, gpustat_max(job->sockets_per_node, 1))) ||
        !read_option(demand, job->per_task, tasks))
        return false;
    /* The controller's own total is best, but only sites that track gres/gpu have it. */
    int64_t total = tracked;
    if (job->tasks_per_gpu && !tracked && !job->per_job)
        total = (tasks + job->tasks_per_gpu - 1) / job->tasks_per_gpu;
    if (total && demand->count <= 1)
        require(demand, demand->count ? demand->at[0].type : gpustat_span_of(""), times(total, 1));
    return true;
}

/* How many more tasks of this job's array its throttle lets run. */
static int64_t *room_in_array(struct gpustat_pool *pool, struct gpustat_map *arrays,
                              const struct gpustat_job *job, bool create)
{
    struct gpustat_span key = {(const char *)&job->array_id, sizeof job->array_id};
    int64_t *room = job->array_id ? gpustat_map_get(arrays, key) : NULL;
    if (!room && create && (room = gpustat_alloc(pool, 1, sizeof *room))) {
        *room = job->array_limit;
        gpustat_map_put(pool, arrays, key, room);
    }
    return room;
}

int64_t *gpustat_count_waiting(struct gpustat_pool *pool, const struct gpustat_cluster *cluster)
{
    int64_t *waiting = gpustat_alloc(pool, cluster->job_count, sizeof *waiting), *room = NULL;
    struct gpustat_map arrays = {0};
    const struct gpustat_job *jobs = cluster->jobs;
    for (size_t j = 0; j < cluster->job_count; j++)
        if (jobs[j].array_id && jobs[j].array_limit)
            room_in_array(pool, &arrays, &jobs[j], true);
    for (size_t j = 0; arrays.count && j < cluster->job_count; j++)
        if (!(jobs[j].flags & GPUSTAT_JOB_PENDING) &&
            (room = room_in_array(pool, &arrays, &jobs[j], false)))
            --*room;
    for (size_t j = 0; waiting && j < cluster->job_count; j++) {
        if (!(jobs[j].flags & GPUSTAT_JOB_PENDING) || (jobs[j].flags & GPUSTAT_JOB_BLOCKED))
            continue;
        waiting[j] = jobs[j].array_tasks;
        if ((room = room_in_array(pool, &arrays, &jobs[j], false))) {
            waiting[j] = gpustat_min(waiting[j], gpustat_max(*room, 0));
            *room -= waiting[j];
        }
    }
    return waiting;
}
