/* How many GPUs a pending job asks for, and how many of its tasks are really waiting for them. */
#include "cluster/gres.h"
#include "job_queue.h"
#include "util/map.h"

#include <string.h>

/* Keeps products of counts far from overflow. */
#define MAX_FACTOR ((int64_t)1 << 24)

static int64_t capped(int64_t count)
{
    return gpustat_min(count, MAX_FACTOR);
}

static int64_t times(int64_t a, int64_t b)
{
    return capped(capped(a) * capped(b));
}

static bool is_same_type(struct gpustat_span a, struct gpustat_span b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

/* Options that name the same type constrain one amount, so the largest holds. False if that makes
 * too many types. */
static bool require(struct gpustat_demand *demand, struct gpustat_span type, int64_t gpus)
{
    for (size_t i = 0; i < demand->count; i++) {
        if (is_same_type(demand->at[i].type, type)) {
            demand->at[i].gpus = gpustat_max(demand->at[i].gpus, gpus);
            return true;
        }
    }

    if (demand->count == GPUSTAT_MAX_TYPES_ASKED)
        return false;

    demand->at[demand->count].type = type;
    demand->at[demand->count].gpus = gpus;
    demand->count++;
    return true;
}

/* Adds an option that the job needs `factor` times over. False if it cannot be read. */
static bool read_option(struct gpustat_demand *demand, const char *text, int64_t factor)
{
    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_gres entry;
    int found = 0;

    while ((found = gpustat_gres_next(&rest, &entry)) > 0) {
        if (entry.kind != GPUSTAT_GRES_GPU || entry.count == 0)
            continue;
        if (!require(demand, entry.type, times(entry.count, factor)))
            return false;
    }
    return found == 0;
}

static int64_t nodes_of(const struct gpustat_job *job)
{
    return gpustat_max(job->node_count, 1);
}

/* Slurm's default is one task on each node. */
static int64_t tasks_of(const struct gpustat_job *job)
{
    if (job->tasks)
        return job->tasks;
    return nodes_of(job);
}

static bool read_options(const struct gpustat_job *job, struct gpustat_demand *demand)
{
    int64_t sockets = times(nodes_of(job), gpustat_max(job->sockets_per_node, 1));
    const struct {
        const char *text;
        int64_t factor;
    } options[] = {
        {.text = job->per_job, .factor = 1},
        {.text = job->per_node, .factor = nodes_of(job)},
        {.text = job->per_socket, .factor = sockets},
        {.text = job->per_task, .factor = tasks_of(job)},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(options); i++)
        if (!read_option(demand, options[i].text, options[i].factor))
            return false;
    return true;
}

bool gpustat_read_demand(const struct gpustat_job *job, struct gpustat_demand *demand)
{
    demand->count = 0;

    /* The controller's own total is best, but only sites that track gres/gpu have it. */
    int64_t total = gpustat_tres_gpus(gpustat_span_of(job->tres));
    if (total < 0 || !read_options(job, demand))
        return false;

    /* --ntasks-per-gpu shows in none of the options. */
    if (total == 0 && job->tasks_per_gpu && !job->per_job)
        total = (tasks_of(job) + job->tasks_per_gpu - 1) / job->tasks_per_gpu;

    /* A total cannot be shared out among several types. */
    if (total == 0 || demand->count > 1)
        return true;

    struct gpustat_span type = gpustat_span_of("");
    if (demand->count == 1)
        type = demand->at[0].type;
    return require(demand, type, capped(total));
}

/* How many more tasks of this job's array its throttle lets run. NULL if there is no throttle. */
static int64_t *room_in_array(const struct gpustat_map *throttles, const struct gpustat_job *job)
{
    if (!job->array_id)
        return NULL;
    return gpustat_map_get(throttles, gpustat_number_key(&job->array_id));
}

/* From the id of each array with a throttle, as in --array=1-100%5, to the number after the "%". */
static struct gpustat_map find_throttles(struct gpustat_pool *pool,
                                         const struct gpustat_cluster *cluster)
{
    struct gpustat_map throttles = {0};

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (!job->array_id || !job->array_limit || room_in_array(&throttles, job))
            continue;

        int64_t *room = gpustat_alloc(pool, 1, sizeof *room);

        *room = job->array_limit;
        gpustat_map_put(pool, &throttles, gpustat_number_key(&job->array_id), room);
    }
    return throttles;
}

/* Each task that has started is a record of its own. */
static void deduct_started_tasks(const struct gpustat_map *throttles,
                                 const struct gpustat_cluster *cluster)
{
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->flags & GPUSTAT_JOB_PENDING)
            continue;

        int64_t *room = room_in_array(throttles, job);
        if (room)
            --*room;
    }
}

/* How many of a pending record's tasks fit under its array's throttle. They use that room up. */
static int64_t admit_tasks(const struct gpustat_map *throttles, const struct gpustat_job *job)
{
    int64_t *room = room_in_array(throttles, job);
    if (!room)
        return job->array_tasks;

    int64_t admitted = gpustat_min(job->array_tasks, gpustat_max(*room, 0));
    *room -= admitted;
    return admitted;
}

int64_t *gpustat_count_waiting(struct gpustat_pool *pool, const struct gpustat_cluster *cluster,
                               int64_t *limited)
{
    int64_t *waiting = gpustat_alloc(pool, cluster->job_count, sizeof *waiting);

    struct gpustat_map throttles = find_throttles(pool, cluster);
    if (throttles.count)
        deduct_started_tasks(&throttles, cluster);

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if ((job->flags & GPUSTAT_JOB_PENDING) && !(job->flags & GPUSTAT_JOB_BLOCKED))
            waiting[j] = admit_tasks(&throttles, job);
    }

    for (size_t j = 0; limited && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (gpustat_is_at_limit(job) && job->priority && !job->dependency)
            limited[j] = admit_tasks(&throttles, job);
    }
    return waiting;
}
