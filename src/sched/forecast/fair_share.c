/* Only changes are worked out, and added to the priorities that Slurm has given. Under Fair Tree,
 * the users that are followed trade the ranks that they hold among themselves. */
#include "sched/access.h"
#include "simulate.h"

#include <math.h>
#include <stdlib.h>

/* Of a deeper tree, the top is left out. */
#define MOST_LEVELS 16

struct gpustat_share_node {
    const struct gpustat_association *association;
    struct gpustat_share_node *path[MOST_LEVELS]; /* from the root down to itself */
    size_t depth;

    double usage, rate; /* `rate` times the clock is still to be added */
    double level_fs, used;
    int64_t first_part; /* of the priority, as worked out here for the present */
    int64_t rank_part;  /* that of the user who is at this one's place in `nodes`, by rank */
    struct gpustat_share_gain gain;
};

/* NULL for an association that only stands in for one that is hidden. */
static struct gpustat_share_node **place_of(const struct gpustat_fair_share *shares,
                                            const struct gpustat_association *association)
{
    const struct gpustat_policy *policy = shares->sched->cluster->policy;

    if (!shares->by_position || !association || !association->id)
        return NULL;
    return &shares->by_position[association - policy->associations];
}

static struct gpustat_share_node *node_of(const struct gpustat_fair_share *shares,
                                          const struct gpustat_candidate *candidate)
{
    struct gpustat_share_node **place = place_of(shares, candidate->limits->association);

    return place ? *place : NULL;
}

static struct gpustat_share_node *follow(struct gpustat_fair_share *shares,
                                         const struct gpustat_association *association,
                                         const struct gpustat_share_node *parent)
{
    struct gpustat_pool *pool = shares->sched->cache->pool;
    struct gpustat_share_node **place = place_of(shares, association);
    if (!place || *place)
        return place ? *place : NULL;

    struct gpustat_share_node *node = gpustat_alloc(pool, 1, sizeof *node);
    GPUSTAT_APPEND(pool, shares->nodes, shares->count);

    if (parent && parent->depth < MOST_LEVELS)
        *node = *parent;
    node->association = association;
    node->path[node->depth++] = node;
    if (association->user)
        *GPUSTAT_APPEND(pool, shares->users, shares->user_count) = node;
    return shares->nodes[shares->count - 1] = *place = node;
}

void gpustat_follow_share(struct gpustat_fair_share *shares,
                          const struct gpustat_candidate *candidate)
{
    const struct gpustat_schedule *schedule = shares->sched->schedule;
    const struct gpustat_policy *policy = shares->sched->cluster->policy;
    const struct gpustat_association *association = candidate->limits->association;
    if (!association || !association->id || policy->is_thinned || !schedule->weight_fair_share ||
        schedule->priority_type != GPUSTAT_PRIORITY_MULTIFACTOR || node_of(shares, candidate))
        return;

    if (!shares->by_position)
        shares->by_position =
            gpustat_alloc(shares->sched->cache->pool, policy->association_count, sizeof(void *));

    /* An account with Fairshare=parent is no level of its own. */
    const struct gpustat_association *chain[MOST_LEVELS];
    size_t length = 0;
    for (size_t steps = 0; association && steps < MOST_LEVELS; steps++) {
        if (association->level_share >= 0 || length == 0)
            chain[length++] = association;
        association = association->parent;
    }

    for (const struct gpustat_share_node *node = NULL; length > 0;)
        node = follow(shares, chain[--length], node);
}

/* Seconds since the present. Old usage decays, which is the same as new usage weighing more. */
static double clock_at(const struct gpustat_fair_share *shares, int64_t time)
{
    double seconds = (double)(time - shares->sched->now);
    double lifetime = (double)shares->sched->schedule->decay_half_life / M_LN2;

    return lifetime > 0 ? lifetime * expm1(fmin(seconds / lifetime, 100)) : seconds;
}

void gpustat_bill_share(struct gpustat_fair_share *shares,
                        const struct gpustat_candidate *candidate, int sign, int64_t time)
{
    const struct gpustat_share_node *node = node_of(shares, candidate);
    if (!node || candidate->nodes.count == 0)
        return;

    const struct gpustat_qos *qos = candidate->limits->job_qos;
    struct gpustat_node_grant share = gpustat_least_grant(shares->sched, candidate);
    double rate =
        sign * (qos ? qos->usage_factor : 1) *
        (double)gpustat_charge(shares->sched, candidate, &share, gpustat_span_of("billing"));

    double clock = clock_at(shares, time);
    for (size_t level = 0; level < node->depth; level++) {
        node->path[level]->rate += rate;
        node->path[level]->usage -= rate * clock;
    }
}

/* The best first: by the two that differ at the highest level. */
static int compare_ranks(const void *first, const void *second)
{
    const struct gpustat_share_node *a = *(struct gpustat_share_node *const *)first;
    const struct gpustat_share_node *b = *(struct gpustat_share_node *const *)second;

    for (size_t level = 0; level < a->depth && level < b->depth; level++)
        if (a->path[level]->level_fs != b->path[level]->level_fs)
            return a->path[level]->level_fs > b->path[level]->level_fs ? -1 : 1;

    int order = gpustat_order(b->association->priority_part, a->association->priority_part);
    return order ? order : gpustat_order(a->association->id, b->association->id);
}

/* The classic algorithm's factor. */
static double classic_factor(const struct gpustat_share_node *node)
{
    double total = fmax(node->path[0]->used, 1);
    double shares = 1;
    double effective = 0;

    for (size_t level = 1; level < node->depth; level++) {
        double part = (double)node->path[level]->association->level_share / GPUSTAT_MILLION;
        double usage = node->path[level]->used / total;
        if (part < 0)
            break;

        shares *= part;
        effective = level == 1 ? usage : usage + (effective - usage) * part;
    }
    return shares > 0 ? exp2(-effective / shares) : 0;
}

static void rank_users(struct gpustat_fair_share *shares, int64_t time)
{
    double clock = clock_at(shares, time);

    for (size_t i = 0; i < shares->count; i++) {
        struct gpustat_share_node *node = shares->nodes[i];
        double part = (double)node->association->level_share;

        node->used = fmax(node->usage + node->rate * clock, 0);
        node->level_fs =
            part < 0 || (part > 0 && node->used < 1) ? INFINITY : part / fmax(node->used, 1);
    }

    if (shares->sched->schedule->is_fair_tree && shares->user_count)
        qsort((void *)shares->users, shares->user_count, sizeof(void *), compare_ranks);
    shares->sched->cache->work += 16 * (int64_t)shares->count;
}

static int64_t part_at(const struct gpustat_fair_share *shares, size_t rank)
{
    const struct gpustat_schedule *schedule = shares->sched->schedule;

    if (schedule->is_fair_tree)
        return shares->nodes[rank]->rank_part;
    return (int64_t)((double)schedule->weight_fair_share * classic_factor(shares->users[rank]));
}

void gpustat_reset_shares(struct gpustat_fair_share *shares)
{
    for (size_t i = 0; i < shares->count; i++) {
        shares->nodes[i]->usage = (double)shares->nodes[i]->association->raw_usage;
        shares->nodes[i]->rate = 0;
    }

    rank_users(shares, shares->sched->now);
    for (size_t rank = 0; rank < shares->user_count; rank++) {
        struct gpustat_share_node *user = shares->users[rank];

        shares->nodes[rank]->rank_part =
            (user->association->priority_part - user->association->own_priority_part) /
            GPUSTAT_MILLION;
        user->first_part = part_at(shares, rank);
        user->gain = (struct gpustat_share_gain){0};
    }
}

void gpustat_update_shares(struct gpustat_fair_share *shares, int64_t time)
{
    rank_users(shares, time);

    for (size_t rank = 0; rank < shares->user_count; rank++) {
        struct gpustat_share_node *user = shares->users[rank];
        int64_t gain = part_at(shares, rank) - user->first_part;

        user->gain = (struct gpustat_share_gain){gain, gain - user->gain.in_all};
    }
}

struct gpustat_share_gain gpustat_share_gain(const struct gpustat_fair_share *shares,
                                             const struct gpustat_candidate *candidate)
{
    const struct gpustat_share_node *node = node_of(shares, candidate);

    return node ? node->gain : (struct gpustat_share_gain){0};
}
