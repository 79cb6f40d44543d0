#include "simulate.h"

#include "sched/job_queue.h"
#include "sched/passes.h"
#include "util/map.h"

/* One pair of passes serves several events: at most one for so many jobs that run, and one for so
 * many events that have gone before. */
#define RUNNING_PER_EVENT 4
#define EARLIER_PER_EVENT 16

/* Events within so many seconds always share one. */
#define SAME_PASS 15

/* Slurm's default PriorityCalcPeriod. Further ahead, so many of them are taken together. */
#define CALC_PERIOD 300
#define ELAPSED_PER_PERIOD 16

/* What a start, an end or an arrival costs, in nodes looked at. */
#define EVENT_WORK 64

enum {
    LONGEST_HORIZON = 4 * GPUSTAT_WEEK_SECONDS
};

struct run {
    const struct gpustat_simulation *simulation;
    struct gpustat_future future;
    struct gpustat_replay replay;
    uint64_t number, tasks;
    int64_t tasks_left; /* of those that are watched */
    int64_t calc_time;  /* when priorities were last worked out */
    size_t events;
    size_t first_arrival; /* its position in `pending` */
};

/* NULL for a job that is not watched, and for a later one that is made after it. */
static struct gpustat_watched *watched_of(const struct run *run,
                                          const struct gpustat_running *running)
{
    if (running->candidate && running->pending >= run->first_arrival)
        return NULL;
    return gpustat_map_get(&run->simulation->by_job,
                           gpustat_pointer_key((const void *)&running->job));
}

static void bill(const struct run *run, const struct gpustat_running *running, int sign,
                 int64_t time)
{
    const struct gpustat_candidate *candidate =
        run->simulation->shares->count ? gpustat_running_candidate(&run->future.sched, running)
                                       : NULL;
    if (candidate)
        gpustat_bill_share(run->simulation->shares, candidate, sign, time);
}

static int64_t draw_end(struct run *run, const struct gpustat_running *running,
                        const struct gpustat_batch *batch, int64_t time)
{
    const struct gpustat_job *job = running->job;
    int64_t now = run->future.sched.now;

    if (running->candidate) {
        bool is_later = running->pending >= run->first_arrival;
        return time + gpustat_draw_run_time(batch, running->candidate->time_limit, 0,
                                            run->number + (is_later ? GPUSTAT_STRATA : 0),
                                            run->tasks++);
    }

    /* The first releases' snapshots have only a running job's end. */
    int64_t start = job->start_time ? gpustat_min(job->start_time, now) : now;
    int64_t limit = job->start_time ? job->seconds : running->end_time - now;
    return start + gpustat_draw_run_time(batch, limit, now - start, run->number, (uint64_t)job->id);
}

static int64_t note_start(void *context, const struct gpustat_running *running, int64_t time)
{
    struct run *run = context;
    struct gpustat_watched *watched = watched_of(run, running);
    const struct gpustat_batch *batch =
        watched ? watched->batch : gpustat_batch_of(run->simulation->run_times, running->job);

    int64_t end = gpustat_min(draw_end(run, running, batch, time), running->end_time);
    run->future.sched.cache->work += EVENT_WORK;
    bill(run, running, 1, time);
    if (!watched)
        return end;

    struct gpustat_array_outcome *array = watched->array;
    array->last_end = gpustat_max(array->last_end, end);
    array->most_running = gpustat_max(array->most_running, ++array->running);
    if (running->candidate) {
        if (!watched->first_start)
            watched->first_start = time;
        array->tasks_left--;
        run->tasks_left--;
    }
    return end;
}

static int64_t age_part(const struct gpustat_schedule *schedule, int64_t age)
{
    if (schedule->max_age == 0 || schedule->priority_type != GPUSTAT_PRIORITY_MULTIFACTOR)
        return 0;
    return (int64_t)((double)schedule->weight_age / (double)schedule->max_age *
                     (double)gpustat_min(gpustat_max(age, 0), schedule->max_age));
}

static void move_priorities(struct run *run, int64_t time)
{
    struct gpustat_sched *sched = &run->future.sched;
    bool is_in_order = true;

    gpustat_update_shares(run->simulation->shares, time);
    for (size_t i = 0; i < sched->queue_length; i++) {
        struct gpustat_queue_rec *rec = &sched->queue[i];
        const struct gpustat_pending *pending = &sched->pending[rec->pending];
        int64_t eligible = rec->pending < run->future.origin->pending_count
                               ? gpustat_max(pending->job->eligible_time, pending->begin)
                               : rec->key.submit_time;

        rec->key.priority += gpustat_share_gain(run->simulation->shares, rec->candidate).latest +
                             age_part(sched->schedule, time - eligible) -
                             age_part(sched->schedule, run->calc_time - eligible);
        is_in_order = is_in_order && (i == 0 || gpustat_compare_keys(&rec[-1].key, &rec->key) <= 0);
    }

    if (!is_in_order)
        gpustat_sort_job_queue(sched);
    sched->cache->work += (int64_t)sched->queue_length * (is_in_order ? 3 : 24);
    run->calc_time = time;
}

static void arrive(struct run *run, int64_t time)
{
    const struct gpustat_arrival *arrival = gpustat_take_arrival(&run->replay);
    if (!arrival)
        return;

    struct gpustat_queue_rec rec = arrival->rec;
    rec.key.submit_time = time + 1;
    rec.key.priority += gpustat_share_gain(run->simulation->shares, rec.candidate).in_all;
    gpustat_enqueue(&run->future, arrival->job, rec);
}

static void take_event(struct run *run, int64_t time)
{
    run->events++;
    run->future.sched.cache->work += EVENT_WORK;
    if (time == gpustat_next_arrival(&run->replay)) {
        arrive(run, time);
        return;
    }

    const struct gpustat_running *ended = gpustat_take_event(&run->future);
    struct gpustat_watched *watched = ended ? watched_of(run, ended) : NULL;
    if (ended)
        bill(run, ended, -1, time);
    if (watched)
        watched->array->running--;
}

static int64_t next_event(const struct run *run)
{
    return gpustat_min(gpustat_next_event(&run->future), gpustat_next_arrival(&run->replay));
}

/* The passes come at the mean time of their events, so that no time is won or lost. */
static void step(struct run *run)
{
    const struct gpustat_sched *sched = &run->future.sched;
    size_t most = (size_t)gpustat_min((int64_t)(sched->running_count / RUNNING_PER_EVENT),
                                      (int64_t)(1 + run->events / EARLIER_PER_EVENT));
    int64_t first = next_event(run);
    int64_t latest = first + (first - sched->now) / EARLIER_PER_EVENT;
    int64_t sum = 0;
    size_t count = 0;

    int64_t time = first;
    do {
        take_event(run, time);
        sum += time - first;
        count++;
        time = next_event(run);
    } while (gpustat_can_go_on(&run->future) &&
             (time <= first + SAME_PASS || (count < most && time <= latest)));

    time = first + sum / (int64_t)count;
    if (time - run->calc_time >= gpustat_max(CALC_PERIOD, (time - sched->now) / ELAPSED_PER_PERIOD))
        move_priorities(run, time);
    gpustat_run_passes(&run->future, time);
}

static void submit_new_jobs(struct run *run)
{
    const struct gpustat_simulation *simulation = run->simulation;
    struct gpustat_future *future = &run->future;

    for (size_t i = 0; i < simulation->watched_count; i++) {
        const struct gpustat_watched *watched = simulation->watched[i];
        if (watched->candidate)
            gpustat_enqueue(future, watched->job,
                            gpustat_rec_for(&future->sched, watched->candidate));
    }

    run->first_arrival = future->sched.pending_count;
    gpustat_run_first_passes(future);
}

static void reset(struct run *run)
{
    const struct gpustat_simulation *simulation = run->simulation;

    for (size_t i = 0; i < simulation->watched_count; i++) {
        struct gpustat_watched *watched = simulation->watched[i];
        watched->first_start = 0;
        *watched->array = (struct gpustat_array_outcome){0};
    }
    for (size_t i = 0; i < simulation->watched_count; i++) {
        const struct gpustat_watched *watched = simulation->watched[i];
        watched->array->tasks_left += watched->job->array_tasks;
        run->tasks_left += watched->job->array_tasks;
    }
    gpustat_reset_shares(simulation->shares);
}

int64_t gpustat_simulate(const struct gpustat_simulation *simulation, uint64_t number, int64_t work)
{
    const struct gpustat_sched *sched = &simulation->scope->sched;
    struct run run = {
        .simulation = simulation,
        .future = {.end_of = note_start, .context = &run},
        .replay =
            gpustat_begin_replay(&simulation->scope->arrivals, sched->now, gpustat_mix(0, number)),
        .number = number,
        .calc_time = sched->now,
        .first_arrival = SIZE_MAX,
    };

    reset(&run);
    gpustat_begin_future(&run.future, sched, work);
    submit_new_jobs(&run);

    int64_t horizon = sched->now + LONGEST_HORIZON;
    int64_t reached = sched->now;
    while (run.tasks_left > 0 && gpustat_can_go_on(&run.future)) {
        reached = next_event(&run);
        if (reached >= horizon)
            break;
        step(&run);
    }

    gpustat_end_future(&run.future);
    return reached >= GPUSTAT_UNLIMITED ? reached : gpustat_min(reached, horizon);
}
