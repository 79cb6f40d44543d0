/* What lets a waiting job go, other than room: a time, or the end of other jobs. */
#include "cluster/lookup.h"
#include "job_queue.h"
#include "util/map.h"

#include <inttypes.h>
#include <stdlib.h>

struct gpustat_list gpustat_jobs_awaited(struct gpustat_pool *pool, const char *dependency)
{
    struct gpustat_list names = {0};

    for (const char *at = dependency; at && (at = strchr(at, ':'));) {
        size_t length = strspn(++at, "0123456789_");
        if (length && at[length - 1] == '_')
            length--;
        if (length)
            gpustat_list_add(pool, &names, gpustat_copy(pool, at, length));
    }
    return names;
}

static void add_time(const struct gpustat_sched *sched, struct gpustat_triggers *triggers,
                     int64_t time)
{
    if (time > sched->now && time < GPUSTAT_UNLIMITED)
        *GPUSTAT_APPEND(sched->cache->pool, triggers->times, triggers->time_count) = time;
}

static void find_times(const struct gpustat_sched *sched, struct gpustat_triggers *triggers)
{
    for (size_t i = 0; i < sched->pending_count; i++)
        add_time(sched, triggers, sched->pending[i].begin);

    for (size_t r = 0; r < sched->cluster->reservation_count; r++) {
        add_time(sched, triggers, sched->cluster->reservations[r].start);
        add_time(sched, triggers, sched->cluster->reservations[r].end);
    }

    if (triggers->time_count)
        qsort(triggers->times, triggers->time_count, sizeof(int64_t), gpustat_compare_int64);
}

static void find_throttles(const struct gpustat_sched *sched, struct gpustat_triggers *triggers)
{
    struct gpustat_map keepers = {0};
    for (size_t i = 0; i < sched->pending_count; i++) {
        const struct gpustat_pending *pending = &sched->pending[i];
        if (pending->job->array_limit)
            gpustat_map_put(sched->cache->pool, &keepers,
                            gpustat_number_key(&pending->job->array_id), pending);
    }

    for (size_t j = 0; j < sched->cluster->job_count; j++) {
        const struct gpustat_pending *pending =
            gpustat_map_get(&keepers, gpustat_number_key(&sched->cluster->jobs[j].array_id));
        triggers->throttles[j] = pending ? (uint32_t)pending->throttle : GPUSTAT_NO_JOB;
    }
}

/* From a job's id, and that of its array or heterogeneous job, to the positions of the records. */
static struct gpustat_map index_jobs(const struct gpustat_sched *sched)
{
    struct gpustat_map by_id = {0};

    for (size_t j = 0; j < sched->cluster->job_count; j++) {
        const struct gpustat_job *job = &sched->cluster->jobs[j];
        const int64_t ids[] = {job->id, job->array_id ? job->array_id : job->het_id};

        for (size_t i = 0; i < (ids[1] && ids[1] != ids[0] ? 2 : 1); i++) {
            struct gpustat_ids *records = gpustat_cached(sched, &by_id, gpustat_number_key(&ids[i]),
                                                         sizeof *records, &(bool){false});
            gpustat_ids_add(sched->cache->pool, records, j);
        }
    }
    return by_id;
}

static void link_dependent(const struct gpustat_sched *sched, struct gpustat_triggers *triggers,
                           const struct gpustat_map *by_id, size_t position)
{
    struct gpustat_pool *pool = sched->cache->pool;
    struct gpustat_list names =
        gpustat_jobs_awaited(pool, sched->pending[position].job->dependency);

    for (size_t n = 0; n < names.count; n++) {
        struct gpustat_job_id id;
        const struct gpustat_ids *records = gpustat_parse_job_id(names.items[n], &id)
                                                ? gpustat_map_get(by_id, gpustat_number_key(&id.id))
                                                : NULL;

        for (size_t i = 0; records && i < records->count; i++) {
            /* A task that still waits has no record of its own. */
            const struct gpustat_job *job = &sched->cluster->jobs[records->at[i]];
            if (!gpustat_job_has_id(job, &id) && !(id.task >= 0 && job->array_task < 0))
                continue;

            gpustat_ids_add(pool, &triggers->awaited[position], records->at[i]);
            gpustat_ids_add(pool, &triggers->dependents[records->at[i]], position);
        }
    }
}

static void find_dependents(const struct gpustat_sched *sched, struct gpustat_triggers *triggers)
{
    struct gpustat_map by_id = {0};

    for (size_t i = 0; i < sched->pending_count; i++) {
        const struct gpustat_job *job = sched->pending[i].job;
        if (!job->dependency || !job->priority || strstr(job->dependency, "notok") ||
            strstr(job->dependency, "failed"))
            continue;

        if (by_id.count == 0)
            by_id = index_jobs(sched);
        link_dependent(sched, triggers, &by_id, i);
    }
}

const struct gpustat_triggers *gpustat_triggers_of(const struct gpustat_sched *sched)
{
    struct gpustat_pool *pool = sched->cache->pool;
    if (sched->cache->triggers)
        return sched->cache->triggers;

    struct gpustat_triggers *triggers = gpustat_alloc(pool, 1, sizeof *triggers);

    size_t jobs = sched->cluster->job_count;
    triggers->dependents = gpustat_alloc(pool, jobs, sizeof *triggers->dependents);
    triggers->throttles = gpustat_alloc(pool, jobs, sizeof *triggers->throttles);
    triggers->awaited = gpustat_alloc(pool, sched->pending_count, sizeof *triggers->awaited);

    find_times(sched, triggers);
    find_throttles(sched, triggers);
    find_dependents(sched, triggers);
    return sched->cache->triggers = triggers;
}

bool gpustat_is_plain_dependency(const struct gpustat_sched *sched, size_t pending)
{
    static const char *const others[] = {"?", "after:", "aftercorr", "afterburst", "singleton"};
    const char *dependency = gpustat_span_of(sched->pending[pending].job->dependency).at;
    const struct gpustat_ids *awaited = &sched->cache->triggers->awaited[pending];

    for (size_t i = 0; i < GPUSTAT_COUNT(others); i++)
        if (strstr(dependency, others[i]))
            return false;

    /* One task of those that still wait cannot be told from the rest. */
    for (size_t i = 0; i < awaited->count; i++) {
        const struct gpustat_job *job = &sched->cluster->jobs[awaited->at[i]];
        if (job->array_tasks > 1 &&
            !strstr(dependency, gpustat_print(sched->pool, ":%" PRId64 "_*", job->array_id)))
            return false;
    }
    return true;
}
