#include "forecast.h"

#include "sched/access.h"
#include "sched/passes.h"
#include "simulate.h"
#include "util/map.h"

#include <math.h>
#include <stdlib.h>

static struct gpustat_watched *watch(struct gpustat_pool *pool,
                                     struct gpustat_simulation *simulation,
                                     const struct gpustat_job *job,
                                     struct gpustat_array_outcome *array)
{
    struct gpustat_span key = gpustat_pointer_key((const void *)&job);
    struct gpustat_watched *watched = gpustat_map_get(&simulation->by_job, key);
    if (watched)
        return watched;

    watched = gpustat_alloc(pool, 1, sizeof *watched);
    if (!array)
        array = gpustat_alloc(pool, 1, sizeof *array);
    GPUSTAT_APPEND(pool, simulation->watched, simulation->watched_count);

    *watched = (struct gpustat_watched){
        .job = job, .batch = gpustat_batch_of(simulation->run_times, job), .array = array};
    gpustat_map_put(pool, &simulation->by_job, key, watched);
    return simulation->watched[simulation->watched_count - 1] = watched;
}

static struct gpustat_watched *watch_new(struct gpustat_pool *pool,
                                         struct gpustat_simulation *simulation,
                                         const struct gpustat_candidate *candidate)
{
    struct gpustat_job *job = gpustat_alloc(pool, 1, sizeof *job);
    *job = gpustat_record_for(candidate);

    struct gpustat_watched *watched = watch(pool, simulation, job, NULL);
    watched->candidate = candidate;
    watched->batch = simulation->new_batch;
    return watched;
}

/* Returns one for each job. With an array it watches all of its records. */
static struct gpustat_watched **watch_jobs(struct gpustat_pool *pool,
                                           struct gpustat_simulation *simulation,
                                           const struct gpustat_candidate *const *candidates,
                                           size_t count)
{
    const struct gpustat_cluster *cluster = simulation->scope->sched.cluster;
    struct gpustat_watched **watched = gpustat_alloc(pool, count, sizeof(void *));
    struct gpustat_map arrays = {0};

    for (size_t i = 0; i < count; i++) {
        const struct gpustat_candidate *candidate = candidates[i];
        const struct gpustat_job *job = candidate->job;

        watched[i] = job ? watch(pool, simulation, job,
                                 gpustat_map_get(&arrays, gpustat_number_key(&job->array_id)))
                         : watch_new(pool, simulation, candidate);
        if (job && job->array_id && watched[i])
            gpustat_map_put(pool, &arrays, gpustat_number_key(&job->array_id), watched[i]->array);
    }

    for (size_t j = 0; arrays.count && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        struct gpustat_array_outcome *array =
            gpustat_map_get(&arrays, gpustat_number_key(&job->array_id));
        if (array)
            watch(pool, simulation, job, array);
    }
    return watched;
}

/* In nodes looked at: about a quarter of a second. A large cluster gets half, so that
 * the forecast does not take longer than reading it did. */
#define WORK 21000000
#define LARGE 20000 /* nodes and jobs */

#define FEWEST_RUNS 3
#define MOST_RUNS GPUSTAT_STRATA

/* Each costs a set of runs. */
#define MOST_GROUPS 12

/* From this many waiting jobs on, there is not work enough to take arrays one by one. */
#define LONG_QUEUE 500
#define FEW_ARRAYS 8

/* Less than this part of the work would give no answer worth having. */
#define LEAST_PART 50

/* The latest of a few runs is no bound for nine in ten, so it is stretched by this over their
 * number. */
#define STRETCH 1.0

/* In seconds, from a job's end to the next start. The passes of a future take none. */
#define TIME_TO_NOTICE 15

/* What one model's forecasts have in common. */
struct gpustat_forecaster {
    const struct gpustat_run_times *run_times;
    const struct gpustat_batch *asked; /* all the new jobs are one user's */

    /* Once there are rivals, the run times are of the queue too. */
    struct gpustat_arrivals arrivals;
    const uint32_t *rivals;
};

/* Seconds from now in each run; GPUSTAT_UNLIMITED where it did not get so far. */
struct samples {
    int64_t wait[MOST_RUNS], finish[MOST_RUNS], at_once[MOST_RUNS];
    int64_t horizon;
};

/* Subjects that are simulated together. */
struct group {
    size_t count, candidate_count;
    const struct gpustat_subject **subjects;
    const struct gpustat_candidate **candidates; /* theirs */
    bool *has_node;
};

int64_t gpustat_forecast_work(const struct gpustat_state *state)
{
    int64_t records = 0;

    for (size_t c = 0; c < state->cluster_count; c++)
        records += (int64_t)(state->clusters[c].node_count + state->clusters[c].job_count);
    return records < LARGE ? WORK : WORK / 2;
}

static struct gpustat_forecaster *forecaster_of(const struct gpustat_sched *sched, bool with_queue)
{
    struct gpustat_sched_cache *cache = sched->cache;
    if (!cache->forecaster)
        cache->forecaster = gpustat_alloc(cache->pool, 1, sizeof *cache->forecaster);

    struct gpustat_forecaster *forecaster = cache->forecaster;
    if (!forecaster->run_times || (with_queue && !forecaster->rivals)) {
        forecaster->run_times = gpustat_learn_run_times(sched, with_queue);

        forecaster->asked =
            gpustat_new_batch(forecaster->run_times, sched->gpu_nodes->query->request.uid);
        if (with_queue) {
            forecaster->arrivals = gpustat_find_arrivals(sched, forecaster->run_times);
            forecaster->rivals = gpustat_find_rivals(sched, &forecaster->arrivals);
        }
    }
    return forecaster;
}

static void find_most_at_once(const struct gpustat_sched *sched,
                              const struct gpustat_candidate *candidate,
                              struct gpustat_forecast *forecast)
{
    struct gpustat_node_grant share = gpustat_least_grant(sched, candidate);
    double gpus = (double)(share.gpus * candidate->request.nodes);
    if (candidate->time_limit < GPUSTAT_UNLIMITED)
        forecast->gpu_hours =
            gpus * (double)forecast->tasks * (double)candidate->time_limit / GPUSTAT_HOUR_SECONDS;
    if (forecast->tasks == 1)
        return;

    struct gpustat_headroom headroom = gpustat_find_headroom(sched, candidate, &share, NULL, 0);
    int64_t throttle =
        candidate->job ? candidate->job->array_limit : candidate->request.array_limit;

    forecast->gpu_hours_left = gpus * headroom.budget_seconds / GPUSTAT_HOUR_SECONDS;
    forecast->most_at_once =
        gpustat_min(throttle ? throttle : GPUSTAT_UNLIMITED, headroom.most_copies);
    forecast->narrowest = forecast->most_at_once == throttle ? NULL : headroom.narrowest;
    forecast->is_near_limit =
        headroom.most_copies < FEW_ARRAYS * gpustat_min(forecast->tasks, forecast->most_at_once);
}

struct gpustat_forecast gpustat_begin_forecast(const struct gpustat_sched *sched,
                                               const struct gpustat_candidate *candidate,
                                               enum gpustat_start start)
{
    const struct gpustat_estimate unknown = {GPUSTAT_NOT_KNOWN, GPUSTAT_NOT_KNOWN};
    int64_t tasks = candidate->job ? candidate->job->array_tasks : candidate->request.array_tasks;

    struct gpustat_forecast forecast = {
        .wait = start == GPUSTAT_STARTS ? (struct gpustat_estimate){0, 0} : unknown,
        .finish = unknown,
        .is_array = tasks > 1 || (candidate->job && candidate->job->array_id),
        .tasks = gpustat_max(tasks, 1),
        .tasks_now = start >= GPUSTAT_WAITS ? 0 : GPUSTAT_NOT_KNOWN,
        .tasks_at_once = GPUSTAT_NOT_KNOWN,
        .most_at_once = GPUSTAT_UNLIMITED,
        .gpu_hours = INFINITY,
        .gpu_hours_left = INFINITY,
    };
    if (candidate->nodes.count)
        find_most_at_once(sched, candidate, &forecast);
    if (start != GPUSTAT_STARTS || tasks > 1)
        return forecast;

    /* A job that starts now needs no more than its own run time. */
    const struct gpustat_forecaster *forecaster =
        candidate->job ? NULL : forecaster_of(sched, false);
    forecast.tasks_now = forecast.tasks_at_once = 1;
    if (forecaster) {
        forecast.basis = gpustat_basis_of(forecaster->asked);
        forecast.finish = gpustat_likely_run_time(forecaster->asked, candidate->time_limit);
    }
    return forecast;
}

bool gpustat_needs_steps_ahead(const struct gpustat_sched *sched,
                               const struct gpustat_subject *subject)
{
    /* The model knows neither when nodes come back, nor when a budget is filled again. */
    if (subject->lacks_nodes || (subject->limit && !subject->limit->counter))
        return false;

    return subject->forecast->finish.p50 == GPUSTAT_NOT_KNOWN &&
           (subject->start == GPUSTAT_STARTS || subject->start == GPUSTAT_WAITS) &&
           sched->sees_jobs;
}

/* A new value falls below the one at rank k of n with a chance of k / (n + 1). */
static double quantile(const int64_t *sorted, size_t count, double chance)
{
    double rank = fmin(fmax(chance * (double)(count + 1) - 1, 0), (double)(count - 1));
    int64_t below = sorted[(size_t)floor(rank)];
    int64_t above = sorted[(size_t)ceil(rank)];

    if (above >= GPUSTAT_UNLIMITED)
        return GPUSTAT_NOT_KNOWN;
    return (double)below + (rank - floor(rank)) * (double)(above - below);
}

/* Sorts the values. */
static struct gpustat_estimate estimate_from(int64_t *values, size_t count, double stretch)
{
    qsort(values, count, sizeof *values, gpustat_compare_int64);

    double p90 = quantile(values, count, 0.9);
    return (struct gpustat_estimate){(int64_t)quantile(values, count, 0.5),
                                     p90 < 0 ? GPUSTAT_NOT_KNOWN : (int64_t)(p90 * stretch)};
}

/* A new array takes from its user's limits, fair share and tests of backfill. */
static bool goes_alone(const struct gpustat_sched *sched, const struct gpustat_subject *subject)
{
    return !subject->candidate.job && subject->forecast->is_array &&
           (sched->queue_length < LONG_QUEUE || subject->forecast->is_near_limit);
}

/* New jobs that want none of the same nodes hardly notice each other. */
static bool join(const struct gpustat_sched *sched, struct group *group,
                 const struct gpustat_subject *subject)
{
    struct gpustat_pool *pool = sched->pool;
    const struct gpustat_ids *nodes = &subject->candidate.nodes;
    if (group->count && (goes_alone(sched, subject) || goes_alone(sched, group->subjects[0])))
        return false;

    for (size_t i = 0; !subject->candidate.job && i < nodes->count; i++)
        if (group->has_node[nodes->at[i]])
            return false;
    for (size_t i = 0; !subject->candidate.job && i < nodes->count; i++)
        group->has_node[nodes->at[i]] = true;

    *GPUSTAT_APPEND(pool, group->subjects, group->count) = subject;
    *GPUSTAT_APPEND(pool, group->candidates, group->candidate_count) = &subject->candidate;
    return true;
}

static void follow_shares(const struct gpustat_scope *scope, const struct group *group,
                          struct gpustat_fair_share *shares)
{
    const struct gpustat_sched *sched = &scope->sched;

    for (size_t i = 0; i < group->count; i++)
        gpustat_follow_share(shares, group->candidates[i]);
    for (size_t i = 0; i < sched->queue_length; i++)
        gpustat_follow_share(shares, sched->queue[i].candidate);
    for (size_t i = 0; i < scope->arrivals.count; i++)
        gpustat_follow_share(shares, scope->arrivals.at[i].rec.candidate);

    for (size_t i = 0; i < sched->running_count; i++) {
        const struct gpustat_candidate *candidate =
            gpustat_running_candidate(sched, sched->running[i]);
        if (candidate)
            gpustat_follow_share(shares, candidate);
    }
}

static void note_run(const struct gpustat_sched *sched, const struct gpustat_watched *watched,
                     int64_t reached, size_t run, struct samples *samples)
{
    const struct gpustat_array_outcome *array = watched->array;

    int64_t present = sched->now - TIME_TO_NOTICE;
    samples->wait[run] = watched->first_start ? watched->first_start - present : GPUSTAT_UNLIMITED;
    samples->finish[run] = array->tasks_left > 0 ? GPUSTAT_UNLIMITED : array->last_end - present;
    samples->at_once[run] = array->most_running;

    if (array->tasks_left > 0 && reached < GPUSTAT_UNLIMITED &&
        (!samples->horizon || reached - sched->now < samples->horizon))
        samples->horizon = gpustat_max(reached - sched->now, 1);
}

static void conclude(const struct gpustat_subject *subject, const struct gpustat_watched *watched,
                     struct samples *samples, size_t runs)
{
    struct gpustat_forecast *forecast = subject->forecast;
    double stretch = 1 + STRETCH / (double)runs;

    forecast->is_left_out = false;
    forecast->basis = gpustat_basis_of(watched->batch);
    forecast->finish = estimate_from(samples->finish, runs, stretch);
    forecast->tasks_at_once = estimate_from(samples->at_once, runs, 1).p50;
    if (forecast->finish.p90 == GPUSTAT_NOT_KNOWN)
        forecast->horizon = samples->horizon;

    if (subject->start == GPUSTAT_WAITS)
        forecast->wait = estimate_from(samples->wait, runs, stretch);
}

/* Whether the first two runs ran out of work before any of the jobs started. */
static bool is_out_of_reach(const struct samples *samples, size_t count, size_t runs)
{
    for (size_t i = 0; runs == 2 && i < count; i++)
        if (!samples[i].horizon ||
            gpustat_min(samples[i].wait[0], samples[i].wait[1]) < GPUSTAT_UNLIMITED)
            return false;
    return runs == 2;
}

/* It makes the fewest runs even if they take all the work that is left, and more within its share.
 * Returns whether they got anywhere. */
static bool forecast_group(const struct gpustat_sched *sched,
                           const struct gpustat_forecaster *forecaster, const struct group *group,
                           int64_t work, int64_t share)
{
    struct gpustat_pool pool = {0};
    int64_t work_before = sched->cache->work;
    struct gpustat_scope scope = gpustat_find_scope_of(
        &pool, sched, &forecaster->arrivals, forecaster->rivals, group->candidates, group->count);
    struct gpustat_fair_share shares = {.sched = sched};
    struct gpustat_simulation simulation = {.scope = &scope,
                                            .run_times = forecaster->run_times,
                                            .new_batch = forecaster->asked,
                                            .shares = &shares};

    struct gpustat_watched **watched =
        watch_jobs(&pool, &simulation, group->candidates, group->count);
    struct samples *samples = gpustat_alloc(&pool, group->count, sizeof *samples);
    follow_shares(&scope, group, &shares);

    size_t runs = 0;
    int64_t spent = 0;
    bool has_hope = true;
    while (has_hope && runs < MOST_RUNS &&
           (runs < FEWEST_RUNS || spent + spent / (int64_t)runs < share)) {
        int64_t most = runs < FEWEST_RUNS ? (work - spent) / (int64_t)(FEWEST_RUNS - runs)
                                          : gpustat_min(work - spent, work / FEWEST_RUNS);
        int64_t reached = gpustat_simulate(&simulation, runs, most);
        for (size_t i = 0; i < group->count; i++)
            note_run(sched, watched[i], reached, runs, &samples[i]);

        spent = sched->cache->work - work_before;
        has_hope = !is_out_of_reach(samples, group->count, ++runs);
    }

    for (size_t i = 0; runs && i < group->count; i++)
        conclude(group->subjects[i], watched[i], &samples[i], runs);
    gpustat_pool_release(&pool);
    return has_hope;
}

void gpustat_forecast(const struct gpustat_sched *sched, const struct gpustat_subject *subjects,
                      size_t count, int64_t work)
{
    struct group groups[MOST_GROUPS] = {0};
    size_t group_count = 0;
    int64_t end = sched->cache->work + work;

    for (size_t i = 0; i < count; i++) {
        const struct gpustat_subject *subject = &subjects[i];
        if (subject->start == GPUSTAT_STARTS && subject->forecast->tasks > 1 &&
            sched->cache->work < end - work / 2) {
            int64_t at_once = gpustat_count_at_once(sched, &subject->candidate);
            subject->forecast->tasks_now =
                at_once < 0 ? GPUSTAT_NOT_KNOWN : gpustat_max(at_once, 1);
        }

        for (size_t g = 0; g < MOST_GROUPS; g++) {
            if (g == group_count)
                groups[group_count++].has_node =
                    gpustat_alloc(sched->pool, sched->cluster->node_count, sizeof(bool));
            if (join(sched, &groups[g], subject))
                break;
        }
    }

    const struct gpustat_forecaster *forecaster = group_count ? forecaster_of(sched, true) : NULL;

    /* One share is left over, for the caller's next question. */
    bool has_hope = true;
    for (size_t g = 0; forecaster && has_hope && g < group_count; g++) {
        int64_t left = end - sched->cache->work;
        if (left > work / LEAST_PART)
            has_hope = forecast_group(sched, forecaster, &groups[g], left,
                                      left / (int64_t)(group_count - g + 1));
    }

    /* Asked about alone, the others would be cut short as well. */
    for (size_t i = 0; !has_hope && i < count; i++)
        subjects[i].forecast->is_left_out = false;
}
