/* Holds a choice against the limits of its QOS and associations. A limit that the job alone exceeds
 * stops it for good; one that other jobs have used up only makes it wait. */
#include "allowance.h"

#include "base/set.h"
#include "charge.h"
#include "model/policy/limit_use.h"

#include <inttypes.h>
#include <math.h>

#define SECONDS_PER_MINUTE 60
#define NO_MINUTES INT32_MAX

/* The time limit that the limits give a job that has none. Unlimited if they give it none. */
static int64_t seconds_given(const struct gpustat_charged_job *job)
{
    int64_t minutes = NO_MINUTES;

    for (size_t i = 0; i < job->limits->count; i++) {
        const struct gpustat_limit *limit = &job->limits->at[i];
        if (!limit->sets_time)
            continue;

        int64_t amount = gpustat_charge(job, limit->resource);
        if (amount)
            minutes = gpustat_min(minutes, gpustat_max(1, limit->most / amount));
    }

    if (minutes == NO_MINUTES)
        return GPUSTAT_UNLIMITED;
    return minutes * SECONDS_PER_MINUTE;
}

/* Assesses the choice again with what its QOS changes. Returns the seconds that the limits will
 * charge the job for. */
static int64_t reassess(struct gpustat_pool *pool, struct gpustat_choice *choice,
                        const struct gpustat_charged_job *job)
{
    choice->lifted = job->limits->lifted;
    if (choice->lifted)
        gpustat_assess_choice(pool, choice);

    bool has_time_limit = choice->survey->query->request.seconds || !job->limits->no_default_time;
    if (has_time_limit)
        return choice->seconds;

    /* Slurm checks its limits before it falls back on the partition's MaxTime. */
    int64_t seconds = seconds_given(job);
    if (seconds < GPUSTAT_UNLIMITED) {
        choice->seconds = seconds;
        gpustat_assess_choice(pool, choice);
    }
    return seconds;
}

/* In floating point, since a job without a time limit would overflow an integer. */
static double tres_minutes(const struct gpustat_limits *limits, int64_t amount, int64_t seconds)
{
    int64_t minutes = seconds / SECONDS_PER_MINUTE;

    return (double)amount * floor((double)minutes * limits->time_factor);
}

/* What the job takes, in the limit's own terms. */
static int64_t measure(const struct gpustat_charged_job *job, const struct gpustat_limit *limit,
                       int64_t seconds)
{
    const struct gpustat_request *request = &job->choice->survey->query->request;
    int64_t amount = gpustat_charge(job, limit->resource);

    /* An array starts with one task, but all of its tasks are submitted. */
    if (request->array_tasks && limit->source && limit->source->counts_pending)
        return request->array_tasks;

    switch (limit->measure) {
    case GPUSTAT_PER_NODE:
        return amount / request->nodes;
    case GPUSTAT_MINUTES:
        return (int64_t)fmin(tres_minutes(job->limits, amount, seconds), (double)GPUSTAT_UNLIMITED);
    case GPUSTAT_BUDGET:
        /* The job may start while a single minute is left. */
        return tres_minutes(job->limits, amount, seconds) > 0 ? 1 : 0;
    case GPUSTAT_IN_ALL:
    case GPUSTAT_AT_LEAST:
        break;
    }
    return amount;
}

/* Slurm prefers the nodes that count against a limit already. */
static int64_t nodes_reused(const struct gpustat_choice *choice, const struct gpustat_limit *limit)
{
    if (limit->nodes_in_use.count == 0)
        return 0;

    int64_t reused = 0;
    for (size_t i = 0; i < choice->nodes.count; i++)
        if (gpustat_set_has(&limit->nodes_in_use, choice->nodes.items[i]))
            reused++;
    return reused;
}

/* The best that this one limit allows: now, later or never. */
static enum gpustat_prospect judge_limit(const struct gpustat_charged_job *anywhere,
                                         const struct gpustat_limit *limit, int64_t seconds)
{
    /* To start now, the job must take the nodes that have room, which may not be the cheapest. */
    struct gpustat_charged_job at_once = *anywhere;
    at_once.only_where_room = anywhere->choice->nodes.count > 0;
    int64_t amount = measure(&at_once, limit, seconds);

    if (limit->measure == GPUSTAT_AT_LEAST)
        return amount < limit->most ? GPUSTAT_NEVER : GPUSTAT_NOW;

    if (measure(anywhere, limit, seconds) > limit->most)
        return GPUSTAT_NEVER;

    int64_t added = amount - nodes_reused(anywhere->choice, limit);
    if (added > 0 && limit->used + added > limit->most)
        return GPUSTAT_LATER;
    return GPUSTAT_NOW;
}

static const char *explain(struct gpustat_pool *pool, const struct gpustat_limit *limit,
                           int64_t seconds)
{
    const char *verb = limit->measure == GPUSTAT_AT_LEAST ? "requires" : "allows";
    struct gpustat_buffer text = {0};

    gpustat_putf(&text, "%s %s %s=%" PRId64, limit->name, verb, limit->resource, limit->most);
    if (limit->used)
        gpustat_putf(&text, ", with %" PRId64 " in use", limit->used);

    /* Slurm takes a job without a time limit to be endless, which no limit on minutes allows. */
    if (limit->measure == GPUSTAT_MINUTES && seconds >= GPUSTAT_UNLIMITED)
        gpustat_put(&text, "; give a --time");

    return gpustat_buffer_keep(&text, pool);
}

/* Rules the choice out by the first limit that it can never meet, or else by the last that is used
 * up. Returns whether there was one. */
static bool rule_out_by_limits(struct gpustat_pool *pool, struct gpustat_choice *choice,
                               const struct gpustat_charged_job *job, int64_t seconds)
{
    const struct gpustat_limit *used_up = NULL;

    for (size_t i = 0; i < job->limits->count; i++) {
        const struct gpustat_limit *limit = &job->limits->at[i];
        enum gpustat_prospect allowed = judge_limit(job, limit, seconds);

        if (allowed == GPUSTAT_NEVER) {
            gpustat_rule_out(choice, GPUSTAT_NEVER, explain(pool, limit, seconds));
            return true;
        }
        if (allowed == GPUSTAT_LATER)
            used_up = limit;
    }

    if (!used_up)
        return false;

    gpustat_rule_out(choice, GPUSTAT_LATER, explain(pool, used_up, seconds));
    return true;
}

const char *gpustat_why_excluded(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition,
                                 const struct gpustat_limits *limits)
{
    if (limits->refusal)
        return limits->refusal;

    const struct gpustat_list *accounts = &limits->accounts;
    if (limits->checks_accounts &&
        !gpustat_is_admitted(accounts, partition->allow_accounts, partition->deny_accounts)) {
        const char *account = accounts->count ? accounts->items[0] : "(none)";
        return gpustat_print(pool, "no access: the partition is not for account %s", account);
    }

    const char *qos = limits->qos;
    const struct gpustat_list only_qos = {.count = 1, .items = &qos};
    if (qos && !gpustat_is_admitted(&only_qos, partition->allow_qos, partition->deny_qos))
        return gpustat_print(pool, "no access: the partition is not for QOS %s", qos);

    return NULL;
}

bool gpustat_apply_limits(struct gpustat_pool *pool, struct gpustat_choice *choice,
                          const struct gpustat_limits *limits)
{
    const struct gpustat_charged_job job = {
        .choice = choice,
        .limits = limits,
        .scratch = gpustat_alloc(pool, choice->candidates.count, sizeof(int64_t)),
    };
    if (!job.scratch)
        return false;

    int64_t seconds = reassess(pool, choice, &job);
    if (choice->prospect == GPUSTAT_NEVER)
        return false;

    const char *exclusion = gpustat_why_excluded(pool, choice->partition, limits);
    if (exclusion) {
        gpustat_rule_out(choice, GPUSTAT_NEVER, exclusion);
        return true;
    }

    return rule_out_by_limits(pool, choice, &job, seconds);
}

/* The longest time limit that a limit on minutes leaves the job. */
static int64_t seconds_left(const struct gpustat_charged_job *job,
                            const struct gpustat_limit *limit)
{
    double each_minute = (double)gpustat_charge(job, limit->resource) * job->limits->time_factor;
    if (limit->measure != GPUSTAT_MINUTES || each_minute <= 0)
        return GPUSTAT_UNLIMITED;

    double minutes = floor((double)(limit->most - limit->used) / each_minute);
    if (minutes >= NO_MINUTES)
        return GPUSTAT_UNLIMITED;
    return (int64_t)minutes * SECONDS_PER_MINUTE;
}

/* How many such jobs a shared limit has room for. It need not be a whole number. */
static double copies_left(const struct gpustat_charged_job *job, const struct gpustat_limit *limit)
{
    int64_t amount = measure(job, limit, job->choice->seconds);
    if (!limit->source || !limit->source->is_shared || limit->measure == GPUSTAT_BUDGET ||
        amount == 0)
        return INFINITY;
    return (double)(limit->most - limit->used) / (double)amount;
}

struct gpustat_allowance gpustat_find_allowance(struct gpustat_pool *pool,
                                                const struct gpustat_choice *choice,
                                                const struct gpustat_limits *limits)
{
    struct gpustat_allowance allowance = {.seconds = GPUSTAT_UNLIMITED, .copies = INFINITY};
    const struct gpustat_charged_job job = {
        .choice = choice,
        .limits = limits,
        .scratch = gpustat_alloc(pool, choice->share_count, sizeof(int64_t)),
    };

    for (size_t i = 0; job.scratch && i < limits->count; i++) {
        const struct gpustat_limit *limit = &limits->at[i];
        if (!allowance.stopper && judge_limit(&job, limit, SECONDS_PER_MINUTE) != GPUSTAT_NOW)
            allowance.stopper = limit;
        if (!allowance.exceeded && judge_limit(&job, limit, choice->seconds) == GPUSTAT_NEVER)
            allowance.exceeded = limit;

        int64_t seconds = seconds_left(&job, limit);
        if (seconds < allowance.seconds) {
            allowance.seconds = seconds;
            allowance.shortest = limit;
        }

        double copies = copies_left(&job, limit);
        if (copies < allowance.copies) {
            allowance.copies = copies;
            allowance.tightest = limit;
        }
    }
    return allowance;
}
