/* A run time is drawn from a mixture: the job's siblings, its user's latest batches, everyone's,
 * and a built-in distribution. A job that still runs says only that it takes longer than it has so
 * far, so whoever draws it draws again among the longer ones, as in Kaplan and Meier's estimate. */
#include "cluster/schedule.h"
#include "forecast.h"
#include "simulate.h"
#include "util/map.h"

#include <math.h>
#include <stdlib.h>

/* The longest pause between two submissions of one batch. */
#define BATCH_SECONDS 60
#define USER_BATCHES 40

/* In batches of the user's own. */
#define SIBLING_WEIGHT 1000
#define OTHERS_WEIGHT 8 /* of everyone's and the built-in distribution together */
/* So many of everyone's batches count as much as the built-in distribution. */
#define ENOUGH_BATCHES 15

/* How far apart the tasks of a batch end, as a part of their run time. It is learned from the
 * batches in which so many have ended. */
#define USUAL_SPREAD 0.1
#define WIDEST_SPREAD 1.5
#define ENOUGH_SIBLINGS 4

/* For the quantiles of one job alone. */
#define DRAWS ((size_t)5 * GPUSTAT_STRATA)

/* Run time over time limit at each tenth, for 19,407 GPU jobs on Graham in 2021, as Mila published
 * them in mila-iqia/slurm-queue-time-pred. */
static const double deciles[] = {0, 0.001, 0.014, 0.06, 0.10, 0.22, 0.31, 0.32, 0.40, 0.75, 1};
#define TENTHS 10

struct sample {
    double used; /* the part of its time limit */
    int64_t start_time;
    bool is_running;
};

/* The least used first. */
struct samples {
    size_t count, ended;
    struct sample *at;
};

struct gpustat_batch {
    const struct gpustat_run_times *run_times;
    const struct samples *user;
    struct samples siblings;
    uint64_t seed;
    struct gpustat_estimate of_a_week; /* of a new one: its run time with that time limit */
};

struct gpustat_run_times {
    const struct gpustat_sched *sched;
    struct samples everyone;
    size_t spread_count;
    double *spreads;
    struct gpustat_map users, batches; /* the second by the address of a job */
};

/* A job without a time limit is measured against a week. */
static double yardstick(int64_t time_limit)
{
    return time_limit > 0 && time_limit < GPUSTAT_YEAR_SECONDS ? (double)time_limit
                                                               : GPUSTAT_WEEK_SECONDS;
}

static void add_sample(struct gpustat_pool *pool, struct samples *samples, struct sample sample)
{
    *GPUSTAT_APPEND(pool, samples->at, samples->count) = sample;
}

static int compare_use(const void *first, const void *second)
{
    const struct sample *a = first;
    const struct sample *b = second;

    return a->used != b->used ? (a->used > b->used) - (a->used < b->used)
                              : a->is_running - b->is_running;
}

static int compare_starts(const void *first, const void *second)
{
    const struct sample *a = first;
    const struct sample *b = second;

    return a->start_time != b->start_time ? gpustat_order(b->start_time, a->start_time)
                                          : compare_use(a, b);
}

/* Keeps the latest. */
static void sort_samples(struct samples *samples, size_t most)
{
    if (samples->count > most) {
        qsort(samples->at, samples->count, sizeof *samples->at, compare_starts);
        samples->count = most;
    }
    if (samples->count > 1)
        qsort(samples->at, samples->count, sizeof *samples->at, compare_use);

    for (size_t i = 0; i < samples->count; i++)
        samples->ended += !samples->at[i].is_running;
}

static int compare_jobs(const void *first, const void *second)
{
    const struct gpustat_job *a = *(const struct gpustat_job *const *)first;
    const struct gpustat_job *b = *(const struct gpustat_job *const *)second;

    if (a->uid != b->uid)
        return gpustat_order(a->uid, b->uid);
    return a->seconds != b->seconds ? gpustat_order(a->seconds, b->seconds)
                                    : gpustat_order(a->submit_time, b->submit_time);
}

static bool is_same_batch(const struct gpustat_job *before, const struct gpustat_job *job)
{
    return before->uid == job->uid && before->seconds == job->seconds && job->submit_time &&
           job->submit_time - before->submit_time <= BATCH_SECONDS;
}

/* Of the jobs that the past does not tell of, only the long ones are still there to be seen. */
static bool is_fair_sample(const struct gpustat_past *past, int64_t uid,
                           const struct sample *sample)
{
    return !sample->is_running || (past->job_count && sample->start_time < past->until &&
                                   (!(past->flags & GPUSTAT_PAST_OWN) || past->jobs->uid == uid));
}

/* The width of an even distribution with the same quartiles. */
static void note_spread(struct gpustat_run_times *run_times, const struct samples *siblings)
{
    size_t count = siblings->count;
    if (siblings->ended < count || count < ENOUGH_SIBLINGS)
        return;

    GPUSTAT_APPEND(run_times->sched->cache->pool, run_times->spreads, run_times->spread_count);

    double quartiles = siblings->at[count - 1 - count / 4].used - siblings->at[count / 4].used;
    run_times->spreads[run_times->spread_count - 1] =
        fmin(2 * quartiles / siblings->at[count / 2].used, WIDEST_SPREAD);
}

/* A batch counts once, however many jobs it has. */
static void add_batch(struct gpustat_run_times *run_times, const struct gpustat_job *const *jobs,
                      size_t count)
{
    const struct gpustat_sched *sched = run_times->sched;
    const struct gpustat_past *past = sched->cluster->past;
    struct gpustat_pool *pool = sched->cache->pool;
    int64_t uid = jobs[0]->uid;

    struct gpustat_batch *batch = gpustat_alloc(pool, 1, sizeof *batch);
    struct samples *user = gpustat_cached(sched, &run_times->users, gpustat_number_key(&uid),
                                          sizeof *user, &(bool){false});
    *batch = (struct gpustat_batch){
        run_times, user,
        .seed = gpustat_mix((uint64_t)jobs[0]->submit_time,
                            (uint64_t)(jobs[0]->seconds + uid + jobs[0]->id))};

    for (size_t i = 0; i < count; i++) {
        const struct gpustat_job *job = jobs[i];
        gpustat_map_put(pool, &run_times->batches, gpustat_pointer_key((const void *)&job), batch);
        if ((job->flags & (GPUSTAT_JOB_PENDING | GPUSTAT_JOB_SUSPENDED)) || !job->start_time)
            continue;

        /* The past does not keep ids. */
        bool is_running = job->id != 0 || !past;
        int64_t seconds = (is_running ? sched->now : job->end_time) - job->start_time;
        double used = fmin((double)gpustat_max(seconds, 1) / yardstick(job->seconds), 1);
        add_sample(pool, &batch->siblings, (struct sample){used, job->start_time, is_running});
    }

    struct samples *siblings = &batch->siblings;
    sort_samples(siblings, SIZE_MAX);
    if (siblings->count == 0)
        return;
    note_spread(run_times, siblings);

    size_t typical = siblings->ended ? siblings->count / 2 : siblings->count - 1;
    while (siblings->at[typical].is_running && typical + 1 < siblings->count)
        typical++;
    if (!past || !is_fair_sample(past, uid, &siblings->at[typical]))
        return;

    add_sample(pool, user, siblings->at[typical]);
    if (!(past->flags & GPUSTAT_PAST_OWN))
        add_sample(pool, &run_times->everyone, siblings->at[typical]);
}

const struct gpustat_run_times *gpustat_learn_run_times(const struct gpustat_sched *sched,
                                                        bool with_queue)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    struct gpustat_pool *pool = sched->cache->pool;
    size_t past_count = cluster->past ? cluster->past->job_count : 0;
    size_t count = past_count + (with_queue ? cluster->job_count : 0);

    struct gpustat_run_times *run_times = gpustat_alloc(pool, 1, sizeof *run_times);
    const struct gpustat_job **jobs = gpustat_alloc(pool, count, sizeof(void *));

    run_times->sched = sched;
    for (size_t i = 0; i < count; i++)
        jobs[i] = i < past_count ? &cluster->past->jobs[i] : &cluster->jobs[i - past_count];
    qsort((void *)jobs, count, sizeof(void *), compare_jobs);

    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && is_same_batch(jobs[end - 1], jobs[end]))
            end++;
        add_batch(run_times, &jobs[first], end - first);

        int64_t uid = jobs[first]->uid;
        struct samples *user = gpustat_map_get(&run_times->users, gpustat_number_key(&uid));
        if (user && (end == count || jobs[end]->uid != uid))
            sort_samples(user, USER_BATCHES);
    }

    sort_samples(&run_times->everyone, SIZE_MAX);
    return run_times;
}

const struct gpustat_batch *gpustat_batch_of(const struct gpustat_run_times *run_times,
                                             const struct gpustat_job *job)
{
    return gpustat_map_get(&run_times->batches, gpustat_pointer_key((const void *)&job));
}

static double everyones_part(const struct samples *everyone)
{
    return (double)everyone->ended / ((double)everyone->ended + ENOUGH_BATCHES);
}

enum gpustat_basis gpustat_basis_of(const struct gpustat_batch *batch)
{
    if (batch->siblings.ended || batch->user->ended >= OTHERS_WEIGHT)
        return GPUSTAT_OWN_JOBS;
    return batch->run_times->everyone.ended >= ENOUGH_BATCHES ? GPUSTAT_EVERYONES_JOBS
                                                              : GPUSTAT_BUILT_IN;
}

/* How many have used more than this. */
static size_t count_above(const struct samples *samples, double used)
{
    size_t low = 0;
    size_t high = samples->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (samples->at[middle].used <= used)
            low = middle + 1;
        else
            high = middle;
    }
    return samples->count - low;
}

/* The part of the built-in distribution that uses more than this, which is less than 1. */
static double built_in_above(double used)
{
    size_t i = 0;
    while (deciles[i + 1] <= used)
        i++;
    return 1 - ((double)i + (used - deciles[i]) / (deciles[i + 1] - deciles[i])) / TENTHS;
}

static double built_in_at(double rank)
{
    size_t i = (size_t)fmin(rank * TENTHS, TENTHS - 1);

    return deciles[i] + (rank * TENTHS - (double)i) * (deciles[i + 1] - deciles[i]);
}

/* One of those that have used more than this, chosen by a number from 0 to 1. */
static struct sample draw_above(const struct gpustat_batch *batch, double used, double chance)
{
    const struct samples *everyone = &batch->run_times->everyone;
    const struct samples *sources[] = {&batch->siblings, batch->user, everyone};
    double part = everyones_part(everyone);
    const double weights[] = {SIBLING_WEIGHT, 1,
                              OTHERS_WEIGHT * part / fmax((double)everyone->count, 1)};

    size_t counts[GPUSTAT_COUNT(sources)];
    double above = built_in_above(used);
    double built_in = OTHERS_WEIGHT * (1 - part);
    double total = built_in * above;
    for (size_t i = 0; i < GPUSTAT_COUNT(sources); i++) {
        counts[i] = count_above(sources[i], used);
        total += weights[i] * (double)counts[i];
    }

    double point = chance * total;
    for (size_t i = 0; i < GPUSTAT_COUNT(sources); i++) {
        if (point < weights[i] * (double)counts[i])
            return sources[i]->at[sources[i]->count - 1 -
                                  (size_t)fmin(point / weights[i], (double)counts[i] - 1)];
        point -= weights[i] * (double)counts[i];
    }
    return (struct sample){.used = built_in_at(1 - fmin(point / built_in, above))};
}

/* That of some earlier batch. Siblings that have ended show their own. */
static double draw_spread(const struct gpustat_batch *batch, uint64_t *seed)
{
    const struct gpustat_run_times *run_times = batch->run_times;
    size_t i = (size_t)(gpustat_uniform(seed) * (double)(run_times->spread_count + 1));

    return i < run_times->spread_count && !batch->siblings.ended ? run_times->spreads[i]
                                                                 : USUAL_SPREAD;
}

int64_t gpustat_draw_run_time(const struct gpustat_batch *batch, int64_t time_limit,
                              int64_t elapsed, uint64_t run, uint64_t task)
{
    const struct samples *siblings = &batch->siblings;
    double limit = yardstick(time_limit);
    double so_far = (double)elapsed / limit;
    if (so_far >= 1)
        return 2 * elapsed;

    /* Until one of them has ended, nothing tells the tasks apart. */
    uint64_t shared = gpustat_mix(batch->seed, run);
    uint64_t own = gpustat_mix(shared, task + 1);
    uint64_t *seed = siblings->ended ? &own : &shared;
    double half = draw_spread(batch, &shared) / 2;
    struct sample sample = {.used = so_far / (1 + half), .is_running = true};
    if (siblings->count && !siblings->ended)
        sample.used = fmax(so_far, siblings->at[siblings->count - 1].used);

    double chance = gpustat_stratified(batch->seed + (siblings->ended ? task : 0), run);
    while (sample.is_running && sample.used < 1) {
        sample = draw_above(batch, sample.used, chance);
        chance = gpustat_uniform(seed);
    }

    double least = fmax(sample.used * (1 - half), so_far);
    double most = sample.used * (1 + half);
    return (int64_t)ceil(limit * fmin(least + gpustat_uniform(&own) * (most - least), 1));
}

const struct gpustat_batch *gpustat_new_batch(const struct gpustat_run_times *run_times,
                                              int64_t uid)
{
    static const struct samples none = {0};
    const struct samples *user = gpustat_map_get(&run_times->users, gpustat_number_key(&uid));
    struct gpustat_batch *batch = gpustat_alloc(run_times->sched->cache->pool, 1, sizeof *batch);
    *batch = (struct gpustat_batch){.run_times = run_times, .user = user ? user : &none};

    int64_t drawn[DRAWS];
    for (size_t i = 0; i < DRAWS; i++)
        drawn[i] = gpustat_draw_run_time(batch, GPUSTAT_WEEK_SECONDS, 0, i, 0);

    qsort(drawn, DRAWS, sizeof *drawn, gpustat_compare_int64);
    batch->of_a_week = (struct gpustat_estimate){drawn[DRAWS / 2], drawn[DRAWS - DRAWS / TENTHS]};
    return batch;
}

struct gpustat_estimate gpustat_likely_run_time(const struct gpustat_batch *batch,
                                                int64_t time_limit)
{
    double weeks = yardstick(time_limit) / GPUSTAT_WEEK_SECONDS;

    return (struct gpustat_estimate){(int64_t)ceil(weeks * (double)batch->of_a_week.p50),
                                     (int64_t)ceil(weeks * (double)batch->of_a_week.p90)};
}
