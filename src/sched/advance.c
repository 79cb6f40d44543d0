#include "advance.h"

#include "job_queue.h"
#include "passes.h"

#include "model/cluster/named_jobs.h"

/* In nodes looked at, for all the questions to one model together: some ten milliseconds. */
#define MOST_WORK 2000000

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

/* With room for as many again, so that it can be added to as the original could. */
static void *copy_of(struct gpustat_pool *pool, const void *array, size_t count, size_t size)
{
    void *copy = gpustat_alloc(pool, 2 * count + 2, size);

    return copy && count ? memcpy(copy, array, count * size) : copy;
}

/* One that can step on by itself, from where the original's passes have left off. */
static struct gpustat_sched copy_sched(struct gpustat_pool *pool, const struct gpustat_sched *sched)
{
    struct gpustat_sched copy = *sched;

    copy.pool = pool;
    copy.is_future = true;
    copy.nodes = copy_of(pool, sched->nodes, sched->cluster->node_count, sizeof *sched->nodes);
    copy.running =
        copy_of(pool, (const void *)sched->running, sched->running_count, sizeof(void *));
    copy.pending = copy_of(pool, sched->pending, sched->pending_count, sizeof *sched->pending);
    copy.queue = copy_of(pool, sched->queue, sched->queue_length, sizeof *sched->queue);
    copy.limit_uses =
        copy_of(pool, (const void *)sched->limit_uses, sched->limit_use_count, sizeof(void *));
    return copy;
}

/* Returns the record by which its start is known. */
static const struct gpustat_job *enqueue(struct gpustat_sched *sched,
                                         const struct gpustat_candidate *candidate)
{
    static const struct gpustat_job asked = {.partition = "", .array_tasks = 1};
    if (candidate->job)
        return candidate->job;

    const struct gpustat_association *association = candidate->limits->association;
    struct gpustat_queue_rec rec = {.key = candidate->key,
                                    .partition = candidate->partition,
                                    .candidate = candidate,
                                    .pending = (uint32_t)sched->pending_count};
    gpustat_find_bf_counts(sched, &rec, candidate->request.uid, association ? association->id : 0);

    sched->pending[sched->pending_count++] =
        (struct gpustat_pending){.job = &asked, .tasks = 1, .throttle = rec.pending, .may_run = 1};

    size_t position = gpustat_position_of(sched, &rec.key);
    memmove(&sched->queue[position + 1], &sched->queue[position],
            (sched->queue_length++ - position) * sizeof rec);
    sched->queue[position] = rec;
    return &asked;
}

static bool is_active(const struct gpustat_sched *sched, const char *name)
{
    struct gpustat_job_id id;
    gpustat_parse_job_id(name, &id);

    sched->cache->work += (int64_t)(sched->running_count + sched->pending_count) / 4;
    for (size_t i = 0; i < sched->running_count; i++)
        if (gpustat_job_has_id(sched->running[i]->job, &id))
            return true;
    for (size_t i = 0; i < sched->pending_count; i++)
        if (sched->pending[i].tasks && gpustat_job_has_id(sched->pending[i].job, &id))
            return true;
    return false;
}

/* Every job is taken to succeed. */
static bool is_fulfilled(const struct gpustat_sched *sched, const struct gpustat_job *job,
                         const struct gpustat_job *ended)
{
    struct gpustat_list names = gpustat_jobs_awaited(sched->pass_pool, job->dependency);
    bool was_awaited = false;

    for (size_t i = 0; i < names.count; i++) {
        struct gpustat_job_id id;
        was_awaited |= gpustat_parse_job_id(names.items[i], &id) && gpustat_job_has_id(ended, &id);
    }
    for (size_t i = 0; was_awaited && i < names.count; i++)
        if (is_active(sched, names.items[i]))
            return false;
    return was_awaited && job->priority && !strstr(job->dependency, "notok") &&
           !strstr(job->dependency, "failed");
}

static void end_first_job(struct gpustat_sched *sched)
{
    const struct gpustat_job *ended = sched->running[0]->job;

    gpustat_end_job(sched, sched->running[0], ++sched->last_step);
    sched->cache->work += (int64_t)sched->pending_count / 4;

    for (size_t i = 0; i < sched->pending_count; i++) {
        struct gpustat_pending *pending = &sched->pending[i];

        if (pending->throttle == i && ended->array_id && pending->job->array_id == ended->array_id)
            pending->may_run++;
        if (pending->job->dependency && pending->begin >= GPUSTAT_UNLIMITED &&
            is_fulfilled(sched, pending->job, ended))
            pending->begin = 0;
    }
}

/* When a job or a reservation next ends, or either may begin. */
static int64_t next_event(const struct gpustat_sched *sched, int64_t time)
{
    int64_t next = sched->running_count ? sched->running[0]->end_time : GPUSTAT_UNLIMITED;

    for (size_t i = 0; i < sched->pending_count; i++)
        if (sched->pending[i].begin > time)
            next = gpustat_min(next, sched->pending[i].begin);

    for (size_t r = 0; r < sched->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &sched->cluster->reservations[r];
        if (reservation->end > time)
            next = gpustat_min(next,
                               reservation->start > time ? reservation->start : reservation->end);
    }
    return gpustat_max(next, time);
}

static const struct gpustat_running *find_started(const struct gpustat_sched *sched,
                                                  const struct gpustat_job *job)
{
    for (size_t i = 0; i < sched->running_count; i++)
        if (sched->running[i]->job == job)
            return sched->running[i];
    return NULL;
}

/* Returns whether backfill started a job, and so may start more at its next pass. */
static bool run_passes(struct gpustat_sched *sched, int64_t time)
{
    struct gpustat_pool scratch = {0};
    sched->pass_pool = &scratch;
    sched->pass_count = 0;
    sched->cache->work += (int64_t)(sched->queue_length + sched->cluster->node_count) / 2 + 1;

    while (sched->running_count && sched->running[0]->end_time <= time && !sched->pool->failed)
        end_first_job(sched);

    gpustat_run_main(sched, time);
    bool has_more =
        (sched->schedule->flags & GPUSTAT_BACKFILLS) && gpustat_run_backfill(sched, time);

    sched->pool->failed = sched->pool->failed || scratch.failed;
    sched->pass_pool = NULL;
    gpustat_pool_release(&scratch);
    return has_more;
}

struct gpustat_planned_job gpustat_advance_to_start(const struct gpustat_sched *sched,
                                                    const struct gpustat_candidate *candidate)
{
    struct gpustat_sched_cache *cache = sched->cache;
    struct gpustat_planned_job start = {0};
    if (cache->work_ahead >= MOST_WORK)
        return start;

    struct gpustat_pool scratch = {0};
    struct gpustat_sched future = copy_sched(&scratch, sched);
    bool is_whole = future.running && future.pending && future.queue && !scratch.failed;
    const struct gpustat_job *job = is_whole ? enqueue(&future, candidate) : NULL;
    int64_t time = sched->passes[sched->pass_count - 1].time;
    int64_t work_before = cache->work;

    while (is_whole && !scratch.failed && !start.start_time && time < GPUSTAT_UNLIMITED &&
           cache->work - work_before < (MOST_WORK - cache->work_ahead) / 2 + 1) {
        bool has_more = run_passes(&future, time);

        const struct gpustat_running *running = find_started(&future, job);
        for (size_t i = 0; running && i < running->nodes.count; i++) {
            start.start_time = time;
            gpustat_ids_add(sched->pool, &start.nodes, running->nodes.at[i]);
        }
        time =
            has_more ? time + gpustat_max(sched->schedule->interval, 1) : next_event(&future, time);
    }

    cache->work_ahead += cache->work - work_before;
    sched->pool->failed = sched->pool->failed || scratch.failed;
    gpustat_pool_release(&scratch);
    return start;
}
