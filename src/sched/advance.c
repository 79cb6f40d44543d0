/* Steps a copy of the model through time: a job ends, and both schedulers run again. */
#include "job_queue.h"
#include "passes.h"

#include <stdlib.h>

/* In nodes looked at, for all the questions to one model together: some ten milliseconds. */
#define MOST_WORK 2000000

/* With room for as many again, so that it can be added to as the original could. */
static void *copy_of(struct gpustat_pool *pool, const void *array, size_t count, size_t size)
{
    void *copy = gpustat_alloc(pool, 2 * count + 2, size);

    return count ? memcpy(copy, array, count * size) : copy;
}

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

    sched->cache->work +=
        4 * (int64_t)(sched->cluster->node_count + sched->pending_count + sched->queue_length);
    return copy;
}

static int compare_ends(const void *first, const void *second)
{
    const struct gpustat_job_end *a = first;
    const struct gpustat_job_end *b = second;

    return a->time != b->time ? gpustat_order(b->time, a->time)
                              : gpustat_order(b->running->job->id, a->running->job->id);
}

/* Returns its place, at the end of the list; or NULL. */
static struct gpustat_job_end *add_end(struct gpustat_future *future,
                                       const struct gpustat_running *running)
{
    struct gpustat_job_end *end = GPUSTAT_APPEND(&future->pool, future->ends, future->end_count);

    *end =
        (struct gpustat_job_end){future->end_of(future->context, running, future->time), running};
    return end;
}

static void count_dependencies(struct gpustat_future *future)
{
    const struct gpustat_sched *origin = future->origin;

    for (size_t i = 0; i < origin->pending_count; i++) {
        const struct gpustat_ids *awaited = &origin->cache->triggers->awaited[i];
        for (size_t j = 0; j < awaited->count; j++)
            future->unmet[i] += gpustat_max(origin->cluster->jobs[awaited->at[j]].array_tasks, 1);
    }
}

void gpustat_begin_future(struct gpustat_future *future, const struct gpustat_sched *sched,
                          int64_t work)
{
    int64_t most_work = sched->cache->work + work;

    future->origin = sched;
    future->sched = copy_sched(&future->pool, sched);
    future->sched.most_work = most_work;
    future->queue_room = 2 * sched->queue_length + 2;
    future->time = sched->passes[sched->pass_count - 1].time;

    /* However seldom backfill runs, the main scheduler sees to the jobs that end early. */
    if (sched->is_narrowed)
        future->time = gpustat_min(future->time, sched->now + GPUSTAT_AT_ONCE);

    future->next_pass = future->time;
    future->unmet = gpustat_alloc(&future->pool, sched->pending_count, sizeof *future->unmet);

    /* From here on they are taken from the cache. */
    gpustat_triggers_of(sched);

    count_dependencies(future);
    for (size_t i = 0; i < sched->running_count; i++)
        add_end(future, sched->running[i]);
    if (future->end_count)
        qsort(future->ends, future->end_count, sizeof *future->ends, compare_ends);
}

void gpustat_end_future(struct gpustat_future *future)
{
    gpustat_pool_release(&future->pool);
}

bool gpustat_can_go_on(const struct gpustat_future *future)
{
    return future->sched.cache->work < future->sched.most_work;
}

struct gpustat_job gpustat_record_for(const struct gpustat_candidate *candidate)
{
    return (struct gpustat_job){.partition = "",
                                .array_tasks = gpustat_max(candidate->request.array_tasks, 1),
                                .array_limit = candidate->request.array_limit};
}

struct gpustat_queue_rec gpustat_rec_for(const struct gpustat_sched *sched,
                                         const struct gpustat_candidate *candidate)
{
    const struct gpustat_association *association = candidate->limits->association;
    struct gpustat_queue_rec rec = {
        .key = candidate->key, .partition = candidate->partition, .candidate = candidate};

    rec.key.submit_time = sched->now + 1;
    gpustat_find_bf_counts(sched, &rec, candidate->request.uid, association ? association->id : 0);
    return rec;
}

void gpustat_enqueue(struct gpustat_future *future, const struct gpustat_job *job,
                     struct gpustat_queue_rec rec)
{
    struct gpustat_sched *sched = &future->sched;
    size_t position = gpustat_position_of(sched, &rec.key);

    rec.pending = (uint32_t)sched->pending_count;
    if (sched->queue_length == future->queue_room) {
        future->queue_room *= 2;
        sched->queue = copy_of(sched->pool, sched->queue, sched->queue_length, sizeof rec);
    }

    *GPUSTAT_APPEND(sched->pool, sched->pending, sched->pending_count) = (struct gpustat_pending){
        .job = job,
        .tasks = gpustat_max(job->array_tasks, 1),
        .throttle = rec.pending,
        .may_run = job->array_limit ? job->array_limit : GPUSTAT_UNLIMITED};

    size_t behind = sched->queue_length++ - position;
    memmove(&sched->queue[position + 1], &sched->queue[position], behind * sizeof rec);
    sched->queue[position] = rec;
    sched->cache->work += (int64_t)behind / 2;
}

static int64_t next_end(const struct gpustat_future *future)
{
    return future->end_count ? future->ends[future->end_count - 1].time : GPUSTAT_UNLIMITED;
}

int64_t gpustat_next_event(const struct gpustat_future *future)
{
    const struct gpustat_triggers *triggers = future->sched.cache->triggers;
    int64_t next = gpustat_min(next_end(future), GPUSTAT_UNLIMITED);

    if (future->next_trigger < triggers->time_count)
        next = gpustat_min(next, triggers->times[future->next_trigger]);
    return future->next_pass ? gpustat_min(next, future->next_pass) : next;
}

static void release_others(struct gpustat_future *future, const struct gpustat_running *ended)
{
    struct gpustat_sched *sched = &future->sched;
    const struct gpustat_triggers *triggers = sched->cache->triggers;

    if (ended->candidate && ended->pending >= future->origin->pending_count) {
        sched->pending[ended->pending].may_run++;
        return;
    }

    size_t job = (size_t)(ended->job - sched->cluster->jobs);
    if (triggers->throttles[job] != GPUSTAT_NO_JOB)
        sched->pending[triggers->throttles[job]].may_run++;

    const struct gpustat_ids *dependents = &triggers->dependents[job];
    sched->cache->work += (int64_t)dependents->count;
    for (size_t i = 0; i < dependents->count; i++)
        if (--future->unmet[dependents->at[i]] == 0)
            sched->pending[dependents->at[i]].begin = 0;
}

const struct gpustat_running *gpustat_take_event(struct gpustat_future *future)
{
    struct gpustat_sched *sched = &future->sched;
    int64_t time = gpustat_next_event(future);

    if (time == future->next_pass) {
        future->next_pass = 0;
        return NULL;
    }
    if (time < next_end(future)) {
        future->next_trigger++;
        return NULL;
    }

    /* One that was preempted is gone already. */
    const struct gpustat_running *ended = future->ends[--future->end_count].running;
    size_t i = 0;
    while (i < sched->running_count && sched->running[i] != ended)
        i++;
    if (i < sched->running_count)
        gpustat_end_job(sched, ended, ++sched->last_turn);
    sched->cache->work += (int64_t)sched->running_count / 8;

    release_others(future, ended);
    return ended;
}

static void note_starts(struct gpustat_future *future, int64_t first_turn)
{
    const struct gpustat_sched *sched = &future->sched;

    for (size_t i = 0; i < sched->running_count; i++) {
        struct gpustat_job_end *end =
            sched->running[i]->turn >= first_turn ? add_end(future, sched->running[i]) : NULL;

        for (; end && end > future->ends && end[-1].time < end->time; end--) {
            struct gpustat_job_end later = *end;
            *end = end[-1];
            end[-1] = later;
        }
    }
}

static void drop_started(struct gpustat_sched *sched)
{
    size_t kept = 0;

    for (size_t i = 0; i < sched->queue_length; i++) {
        const struct gpustat_queue_rec *rec = &sched->queue[i];
        if (!rec->plan_entry && sched->pending[rec->pending].tasks == 0)
            continue;
        if (kept++ != i)
            sched->queue[kept - 1] = *rec;
    }
    sched->queue_length = kept;
}

void gpustat_run_passes(struct gpustat_future *future, int64_t time)
{
    struct gpustat_sched *sched = &future->sched;
    struct gpustat_pool scratch = {0};
    int64_t first_turn = sched->last_turn + 1;

    future->time = gpustat_max(future->time, time);
    sched->pass_pool = &scratch;
    sched->pass_count = 0;
    sched->cache->work += (int64_t)(sched->queue_length + sched->cluster->node_count) / 2 + 1;

    /* A job that backfill starts makes way for others at its next pass. */
    gpustat_run_main(sched, future->time);
    if ((sched->schedule->flags & GPUSTAT_BACKFILLS) && gpustat_run_backfill(sched, future->time))
        future->next_pass = future->time + gpustat_max(sched->schedule->interval, 1);

    note_starts(future, first_turn);
    drop_started(sched);

    sched->pass_pool = NULL;
    gpustat_pool_release(&scratch);
}

void gpustat_run_first_passes(struct gpustat_future *future)
{
    int64_t latest = gpustat_max(future->sched.now + GPUSTAT_AT_ONCE, future->time);

    while (future->next_pass && future->next_pass <= latest) {
        int64_t time = future->next_pass;
        future->next_pass = 0;
        gpustat_run_passes(future, time);
    }
}

struct watch {
    const struct gpustat_sched *sched;
    const struct gpustat_job *job;
    struct gpustat_planned_job start;
    int64_t started;
};

static int64_t end_at_limit(void *context, const struct gpustat_running *running, int64_t time)
{
    struct watch *watch = context;

    if (running->job == watch->job && watch->started++ == 0) {
        watch->start.start_time = time;
        for (size_t i = 0; i < running->nodes.count; i++)
            gpustat_ids_add(watch->sched->pool, &watch->start.nodes, running->nodes.at[i]);
    }
    return running->end_time;
}

struct gpustat_planned_job gpustat_advance_to_start(const struct gpustat_sched *sched,
                                                    const struct gpustat_candidate *candidate)
{
    const struct gpustat_job asked = gpustat_record_for(candidate);
    struct gpustat_sched_cache *cache = sched->cache;
    struct watch watch = {sched, candidate->job ? candidate->job : &asked, {0}, 0};
    if (cache->work_ahead >= MOST_WORK)
        return watch.start;

    struct gpustat_future future = {.end_of = end_at_limit, .context = &watch};
    int64_t work_before = cache->work;
    gpustat_begin_future(&future, sched, (MOST_WORK - cache->work_ahead) / 2 + 1);
    if (!candidate->job)
        gpustat_enqueue(&future, &asked, gpustat_rec_for(sched, candidate));

    while (gpustat_can_go_on(&future) && !watch.start.start_time &&
           gpustat_next_event(&future) < GPUSTAT_UNLIMITED) {
        int64_t time = gpustat_max(gpustat_next_event(&future), future.time);
        while (gpustat_next_event(&future) <= time)
            gpustat_take_event(&future);
        gpustat_run_passes(&future, time);
    }

    cache->work_ahead += cache->work - work_before;
    gpustat_end_future(&future);
    return watch.start;
}

int64_t gpustat_count_at_once(const struct gpustat_sched *sched,
                              const struct gpustat_candidate *candidate)
{
    const struct gpustat_job asked = gpustat_record_for(candidate);
    struct watch watch = {sched, candidate->job ? candidate->job : &asked, {0}, 0};
    struct gpustat_future future = {.end_of = end_at_limit, .context = &watch};

    /* The model's own passes have started those of a job that waits already. */
    gpustat_begin_future(&future, sched, MOST_WORK);
    if (!candidate->job) {
        gpustat_enqueue(&future, &asked, gpustat_rec_for(sched, candidate));
        gpustat_run_first_passes(&future);
    }

    int64_t count = gpustat_can_go_on(&future) ? watch.started : -1;
    gpustat_end_future(&future);
    return count;
}
