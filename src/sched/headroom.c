/* A limit that the job alone exceeds stops it for good; one that other jobs have used up only makes
 * it wait. */
#include "access.h"
#include "limits/limits.h"
#include "util/map.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>

#define NO_MINUTES INT32_MAX

/* What the model has added to the use of a limit, from one turn on. */
struct gpustat_limit_use {
    const struct gpustat_limit_use *before;
    int64_t turn, added;
};

/* Jobs of different associations can count against one limit, and then share its counter. */
static void find_counter(const struct gpustat_sched *sched, struct gpustat_job_limit *limit)
{
    const struct gpustat_limit_source *source = limit->source;
    struct gpustat_sched_cache *cache = sched->cache;
    struct gpustat_buffer key = {0};

    gpustat_putf(&key, "%p %p %s %s ", (const void *)source->qos, (const void *)source->association,
                 source->limit_name, limit->resource);
    if (source->whose == GPUSTAT_THE_USERS)
        gpustat_put_integer(&key, source->own->uid);
    if (source->whose == GPUSTAT_THE_ACCOUNTS)
        gpustat_put(&key, source->own->account);

    bool is_new = false;
    size_t *counter = gpustat_cached(sched, &cache->counters, gpustat_buffer_span(&key),
                                     sizeof *counter, &is_new);
    if (is_new)
        *counter = cache->counters.count;
    limit->counter = *counter;
    gpustat_buffer_release(&key);
}

const struct gpustat_job_limits *gpustat_limits_of(const struct gpustat_sched *sched,
                                                   const struct gpustat_request *request,
                                                   const struct gpustat_partition *partition)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    struct gpustat_sched_cache *cache = sched->cache;

    const int64_t numbers[] = {request->uid, request->is_submitted, request->reservation != NULL,
                               cluster->policy &&
                                   gpustat_policy_matters(cluster->policy, request, partition)};
    const char *const texts[] = {request->account, request->qos, partition->qos,
                                 cache->limits_by_partition ? partition->name : NULL};
    struct gpustat_buffer key = {0};
    gpustat_put_key(&key, numbers, GPUSTAT_COUNT(numbers), texts, GPUSTAT_COUNT(texts));

    bool is_new = false;
    struct gpustat_job_limits *limits =
        gpustat_cached(sched, &cache->limits, gpustat_buffer_span(&key), sizeof *limits, &is_new);
    gpustat_buffer_release(&key);
    if (!is_new)
        return limits;

    *limits = gpustat_find_limits(cache->pool, cluster, cluster->policy, request, partition);
    for (size_t i = 0; i < limits->count; i++) {
        const struct gpustat_limit_source *source = limits->at[i].source;
        if (source->is_shared && !source->is_budget && !source->counts_pending)
            find_counter(sched, &limits->at[i]);
    }
    return limits;
}

static int64_t used_at(const struct gpustat_sched *sched, const struct gpustat_job_limit *limit,
                       int64_t at_turn)
{
    const struct gpustat_limit_use *use =
        limit->counter < sched->limit_use_count ? sched->limit_uses[limit->counter] : NULL;

    while (use && use->turn >= at_turn)
        use = use->before;
    return gpustat_max(0, limit->used + (use ? use->added : 0));
}

const struct gpustat_job_limit *gpustat_limit_at(const struct gpustat_sched *sched,
                                                 const struct gpustat_job_limit *limit,
                                                 int64_t at_turn)
{
    int64_t used = used_at(sched, limit, at_turn);
    struct gpustat_job_limit *copy =
        used == limit->used ? NULL : gpustat_alloc(sched->pool, 1, sizeof *copy);
    if (!copy)
        return limit;

    *copy = *limit;
    copy->used = used;
    return copy;
}

static int64_t charge_for(const struct gpustat_sched *sched,
                          const struct gpustat_candidate *candidate,
                          const struct gpustat_node_grant *share,
                          const struct gpustat_job_limit *limit)
{
    return gpustat_charge(sched, candidate, share, gpustat_span_of(limit->resource));
}

int64_t gpustat_time_limit_given(const struct gpustat_sched *sched,
                                 const struct gpustat_candidate *candidate)
{
    if (candidate->nodes.count == 0)
        return GPUSTAT_UNLIMITED;

    struct gpustat_node_grant share = gpustat_least_grant(sched, candidate);
    int64_t minutes = NO_MINUTES;

    for (size_t i = 0; i < candidate->limits->count; i++) {
        const struct gpustat_job_limit *limit = &candidate->limits->at[i];
        int64_t amount = limit->sets_time ? charge_for(sched, candidate, &share, limit) : 0;
        if (amount)
            minutes = gpustat_min(minutes, gpustat_max(1, limit->most / amount));
    }
    return minutes == NO_MINUTES ? GPUSTAT_UNLIMITED : minutes * GPUSTAT_MINUTE_SECONDS;
}

/* What a job that is charged `amount` takes in so many seconds, in the limit's own terms. */
static int64_t measure(const struct gpustat_candidate *candidate,
                       const struct gpustat_job_limit *limit, int64_t amount, int64_t seconds)
{
    /* An array starts with one task, but all of its tasks are submitted. */
    if (limit->source->counts_pending)
        return gpustat_max(candidate->request.array_tasks, 1);
    if (limit->measure == GPUSTAT_PER_NODE)
        return amount / candidate->request.nodes;
    if (limit->measure != GPUSTAT_MINUTES && limit->measure != GPUSTAT_BUDGET)
        return amount;

    /* In floating point, since a job without a time limit would overflow an integer. */
    int64_t minutes = seconds / GPUSTAT_MINUTE_SECONDS;
    double total = (double)amount * floor((double)minutes * candidate->limits->time_factor);

    /* A job may start while a single minute of a budget is left. */
    return (int64_t)fmin(total, limit->measure == GPUSTAT_BUDGET ? 1 : (double)GPUSTAT_UNLIMITED);
}

/* Slurm prefers the nodes that count against a limit already. */
static int64_t nodes_reused(const struct gpustat_sched *sched,
                            const struct gpustat_job_limit *limit, const struct gpustat_ids *nodes)
{
    int64_t reused = 0;

    for (size_t i = 0; limit->nodes_in_use.count && nodes && i < nodes->count; i++)
        reused += gpustat_set_has(&limit->nodes_in_use, sched->cluster->nodes[nodes->at[i]].name);
    return reused;
}

static bool is_same(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

/* A limit on submitted jobs has no more say about one that it has let in. */
static bool has_admitted(const struct gpustat_candidate *candidate,
                         const struct gpustat_limit_source *source)
{
    const struct gpustat_job *job = candidate->job;

    if (!job || !source->counts_pending)
        return false;
    if (!source->qos)
        return is_same(source->own->account, job->account);
    return is_same(source->qos->name, job->qos) ||
           (is_same(source->qos->name, candidate->partition->qos) &&
            gpustat_commas_have(job->partition, gpustat_span_of(candidate->partition->name)));
}

static void note_time(const struct gpustat_candidate *candidate,
                      const struct gpustat_job_limit *limit, int64_t amount, int64_t left,
                      struct gpustat_headroom *headroom)
{
    double each_minute = (double)amount * candidate->limits->time_factor;
    if (limit->measure != GPUSTAT_MINUTES || each_minute <= 0)
        return;

    double minutes = floor((double)left / each_minute);
    if (minutes < NO_MINUTES && (int64_t)minutes * GPUSTAT_MINUTE_SECONDS < headroom->seconds) {
        headroom->seconds = (int64_t)minutes * GPUSTAT_MINUTE_SECONDS;
        headroom->shortest = limit;
    }
}

static void note_copies(const struct gpustat_candidate *candidate,
                        const struct gpustat_job_limit *limit, int64_t amount, int64_t taken,
                        int64_t left, struct gpustat_headroom *headroom)
{
    if (!limit->source->is_shared || taken == 0)
        return;

    if (limit->measure != GPUSTAT_BUDGET && (double)left / (double)taken < headroom->copies) {
        headroom->copies = (double)left / (double)taken;
        headroom->tightest = limit;
    }
    if (limit->counter && limit->most / taken < headroom->most_copies) {
        headroom->most_copies = limit->most / taken;
        headroom->narrowest = limit;
    }
    if (limit->source->is_budget)
        headroom->budget_seconds =
            fmin(headroom->budget_seconds, (double)gpustat_max(left, 0) * GPUSTAT_MINUTE_SECONDS /
                                               ((double)amount * candidate->limits->time_factor));
}

struct gpustat_headroom gpustat_find_headroom(const struct gpustat_sched *sched,
                                              const struct gpustat_candidate *candidate,
                                              const struct gpustat_node_grant *share,
                                              const struct gpustat_ids *nodes, int64_t at_turn)
{
    struct gpustat_headroom headroom = {.seconds = GPUSTAT_UNLIMITED,
                                        .copies = INFINITY,
                                        .most_copies = GPUSTAT_UNLIMITED,
                                        .budget_seconds = INFINITY};
    int64_t seconds = candidate->is_endless ? GPUSTAT_UNLIMITED : candidate->time_limit;

    for (size_t i = 0; i < candidate->limits->count; i++) {
        const struct gpustat_job_limit *limit = &candidate->limits->at[i];
        if (has_admitted(candidate, limit->source))
            continue;

        int64_t amount =
            gpustat_charge_at_start(sched, candidate, share, gpustat_span_of(limit->resource));
        int64_t taken = measure(candidate, limit, amount, seconds);
        int64_t least = measure(candidate, limit, amount, GPUSTAT_MINUTE_SECONDS);
        int64_t left = limit->most - used_at(sched, limit, at_turn);
        int64_t room = gpustat_max(left, 0) + nodes_reused(sched, limit, nodes);

        bool is_minimum = limit->measure == GPUSTAT_AT_LEAST;
        bool is_exceeded = is_minimum ? taken < limit->most : taken > limit->most;
        bool stops_any_time = is_minimum ? is_exceeded : least > room;

        if (is_exceeded && !headroom.exceeded)
            headroom.exceeded = limit;
        if ((stops_any_time || (!is_minimum && taken > room)) && !headroom.stops_any_time) {
            headroom.reached = limit;
            headroom.stops_any_time = stops_any_time;
        }

        note_time(candidate, limit, amount, left, &headroom);
        note_copies(candidate, limit, amount, taken, left, &headroom);
    }
    return headroom;
}

void gpustat_use_limits(struct gpustat_sched *sched, const struct gpustat_candidate *candidate,
                        const struct gpustat_node_grant *share, int sign, int64_t turn)
{
    for (size_t i = 0; i < candidate->limits->count; i++) {
        const struct gpustat_job_limit *limit = &candidate->limits->at[i];
        if (limit->counter == 0)
            continue;

        while (sched->limit_use_count <= limit->counter)
            GPUSTAT_APPEND(sched->pool, sched->limit_uses, sched->limit_use_count);

        struct gpustat_limit_use *use = gpustat_alloc(sched->pool, 1, sizeof *use);

        int64_t taken = measure(candidate, limit, charge_for(sched, candidate, share, limit),
                                candidate->time_limit);
        *use = (struct gpustat_limit_use){sched->limit_uses[limit->counter], turn, sign * taken};
        if (use->before)
            use->added = gpustat_min(use->added + use->before->added, GPUSTAT_UNLIMITED);
        sched->limit_uses[limit->counter] = use;
    }
}
