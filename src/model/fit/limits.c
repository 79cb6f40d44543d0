/* Holds a choice against the limits of its QOS and associations. */
#include "gpustat/fit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A job, on the nodes that have room for it or on any that are large enough. */
struct job {
    const struct gpustat_choice *choice;
    const struct gpustat_limits *limits;
    bool where_room;
    int64_t *amounts; /* room for one for each node */
};

static int64_t gpus_of_type(const struct gpustat_choice *choice, const struct gpustat_share *share,
                            struct gpustat_span name)
{
    for (size_t i = 0; i < share->node->stock_count; i++) {
        const struct gpustat_stock *stock = &share->node->stocks[i];
        if (stock->type->untyped || !gpustat_span_is_nocase(name, stock->type->name))
            continue;
        if (choice->partition->flags & GPUSTAT_PARTITION_WHOLE_NODES)
            return stock->total;
        return stock->type == choice->type ? share->gpus : 0;
    }
    return 0;
}

static int64_t amount_on(const struct gpustat_choice *choice, const struct gpustat_share *share,
                         struct gpustat_span name)
{
    struct gpustat_span kind = name;
    gpustat_span_next(&name, ':', &kind);
    if (gpustat_span_is_nocase(kind, "gres/gpu"))
        return name.length ? gpus_of_type(choice, share, name) : share->gpus;
    if (gpustat_span_is_nocase(kind, "cpu"))
        return share->cpus;
    return gpustat_span_is_nocase(kind, "mem") ? share->mem_mib
                                               : gpustat_span_is_nocase(kind, "node");
}

/* The least of a resource, other than billing, that the job can take. */
static int64_t plain_amount(const struct job *job, struct gpustat_span name)
{
    const struct gpustat_choice *choice = job->choice;
    if (gpustat_commas_have("jobs,minutes", name))
        return 1;
    int64_t count = 0, sum = 0;
    for (size_t i = 0; i < choice->share_count && i < choice->partition->nodes.count; i++)
        if (choice->shares[i].has_room || !job->where_room)
            job->amounts[count++] = amount_on(choice, &choice->shares[i], name);
    qsort(job->amounts, (size_t)count, sizeof *job->amounts, gpustat_compare_int64);
    for (int64_t i = 0; i < count && i < choice->survey->query->request.nodes; i++)
        sum += job->amounts[i];
    return sum;
}

/* "2.5", or "0.25G" for so much per GiB. Memory is counted in MiB. */
static double read_weight(struct gpustat_span text, bool is_memory)
{
    static const char units[] = {'K', 'M', 'G', 'T', 'P'};
    double weight = 0;
    gpustat_span_decimal(&text, &weight);
    const char *unit = text.length ? memchr(units, text.at[0] & ~0x20, sizeof units) : NULL;
    int64_t steps = unit ? unit - units + (is_memory ? -1 : 1) : 0;
    return weight / pow(1024, (double)gpustat_max(steps, 0));
}

static int64_t billing_of(const struct job *job)
{
    struct gpustat_span rest = gpustat_span_of(job->limits->billing_weights), item, name;
    if (rest.length == 0)
        return plain_amount(job, gpustat_span_of("cpu"));
    double sum = 0, largest = 0;
    while (gpustat_span_next(&rest, ',', &item)) {
        if (!gpustat_span_next(&item, '=', &name))
            continue;
        double cost = (double)plain_amount(job, name) *
                      read_weight(item, gpustat_span_is_nocase(name, "mem"));
        bool is_gres = memchr(name.at, '/', name.length) != NULL;
        if (job->limits->billing == GPUSTAT_BILL_SUM ||
            (job->limits->billing == GPUSTAT_BILL_LARGEST_AND_GRES && is_gres))
            sum += cost;
        else
            largest = fmax(largest, cost);
    }
    return (int64_t)fmin(sum + largest, (double)GPUSTAT_UNLIMITED);
}

static int64_t amount_of(const struct job *job, const struct gpustat_limit *limit)
{
    return strcmp(limit->resource, "billing") == 0
               ? billing_of(job)
               : plain_amount(job, gpustat_span_of(limit->resource));
}

/* The time limit that the limits give a job that has none. Unlimited if they give it none. */
static int64_t seconds_given(const struct job *job)
{
    int64_t minutes = INT32_MAX;
    for (size_t i = 0; i < job->limits->count; i++) {
        const struct gpustat_limit *limit = &job->limits->at[i];
        int64_t amount = limit->sets_time ? amount_of(job, limit) : 0;
        if (amount)
            minutes = gpustat_min(minutes, gpustat_max(1, limit->most / amount));
    }
    return minutes < INT32_MAX ? minutes * 60 : GPUSTAT_UNLIMITED;
}

/* What the job takes, in the limit's own terms. */
static int64_t measure(const struct job *job, const struct gpustat_limit *limit, int64_t seconds)
{
    int64_t amount = amount_of(job, limit), minutes = seconds / 60;
    if (limit->measure == GPUSTAT_PER_NODE)
        return amount / job->choice->survey->query->request.nodes;
    if (limit->measure != GPUSTAT_MINUTES && limit->measure != GPUSTAT_BUDGET)
        return amount;
    double product = (double)amount * floor((double)minutes * job->limits->time_factor);
    if (limit->measure == GPUSTAT_BUDGET)
        return product > 0;
    return (int64_t)fmin(product, (double)GPUSTAT_UNLIMITED);
}

/* Slurm prefers the nodes that count against a limit already. */
static int64_t nodes_reused(const struct gpustat_choice *choice, const struct gpustat_limit *limit)
{
    int64_t reused = 0;
    for (size_t i = 0; limit->nodes_in_use.count && i < choice->nodes.count; i++)
        reused +=
            gpustat_map_get(&limit->nodes_in_use, gpustat_span_of(choice->nodes.items[i])) != NULL;
    return reused;
}

static const char *why_excluded(struct gpustat_pool *pool, const struct gpustat_partition *p,
                                const struct gpustat_limits *limits)
{
    const char *qos = limits->qos;
    if (limits->checks_accounts &&
        !gpustat_is_admitted(&limits->accounts, p->allow_accounts, p->deny_accounts))
        return gpustat_print(pool, "no access: the partition is not for account %s",
                             limits->accounts.count ? limits->accounts.items[0] : "(none)");
    if (qos && !gpustat_is_admitted(&(struct gpustat_list){1, &qos}, p->allow_qos, p->deny_qos))
        return gpustat_print(pool, "no access: the partition is not for QOS %s", qos);
    return NULL;
}

static const char *explain(struct gpustat_pool *pool, const struct gpustat_limit *limit,
                           int64_t seconds)
{
    return gpustat_print(
        pool, "%s %s %s=%" PRId64 "%s%s", limit->name,
        limit->measure == GPUSTAT_AT_LEAST ? "requires" : "allows", limit->resource, limit->most,
        limit->used ? gpustat_print(pool, ", with %" PRId64 " in use", limit->used) : "",
        limit->measure == GPUSTAT_MINUTES && seconds >= GPUSTAT_UNLIMITED ? "; give a --time" : "");
}

/* Returns the seconds that the limits will charge the job for. */
static int64_t reassess(struct gpustat_pool *pool, struct gpustat_choice *choice,
                        const struct job *job)
{
    if ((choice->lifted = job->limits->lifted))
        gpustat_assess_choice(pool, choice);
    if (choice->survey->query->request.seconds || !job->limits->no_default_time)
        return choice->seconds;
    /* Slurm checks its limits before it falls back on the partition's MaxTime. */
    int64_t seconds = seconds_given(job);
    if (seconds < GPUSTAT_UNLIMITED) {
        choice->seconds = seconds;
        gpustat_assess_choice(pool, choice);
    }
    return seconds;
}

bool gpustat_apply_limits(struct gpustat_pool *pool, struct gpustat_choice *choice,
                          const struct gpustat_limits *limits)
{
    struct job ever = {choice, limits, false,
                       gpustat_alloc(pool, gpustat_candidates(choice)->count, sizeof(int64_t))};
    if (!ever.amounts)
        return false;
    int64_t seconds = reassess(pool, choice, &ever);
    if (choice->prospect == GPUSTAT_NEVER)
        return false;
    struct job now = {choice, limits, choice->nodes.count > 0, ever.amounts};
    const char *why = why_excluded(pool, choice->partition, limits);
    bool for_good = why != NULL;
    for (size_t i = 0; i < limits->count && !for_good; i++) {
        const struct gpustat_limit *limit = &limits->at[i];
        bool at_least = limit->measure == GPUSTAT_AT_LEAST;
        int64_t amount = measure(&now, limit, seconds);
        int64_t added = gpustat_max(0, amount - nodes_reused(choice, limit));
        for_good = at_least ? amount < limit->most : measure(&ever, limit, seconds) > limit->most;
        if (for_good || (!at_least && added && limit->used + added > limit->most))
            why = explain(pool, limit, seconds);
    }
    if (why)
        gpustat_rule_out(choice, for_good ? GPUSTAT_NEVER : GPUSTAT_LATER, why);
    return why != NULL;
}
