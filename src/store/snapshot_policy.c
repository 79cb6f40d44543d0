/* A cluster's policy as the flat records that a snapshot's tables hold. */
#include "cluster/lookup.h"
#include "cluster/schedule.h"
#include "limits/limits.h"
#include "snapshot_fields.h"

#include <inttypes.h>
#include <math.h>

/* A QOS's flags follow its three GPUSTAT_LIFTS. */
#define LIFTS 0x7
#define OVER_PARTITION 0x8
#define DENIES 0x10
#define USAGE_FACTOR_SAFE 0x20

/* In the order of the table's flags. */
#define SETTINGS_OF(policy)                                                                        \
    {                                                                                              \
        &(policy)->has_accounting, &(policy)->enforces_associations, &(policy)->enforces_limits,   \
            &(policy)->enforces_qos, &(policy)->enforces_safe, &(policy)->qos_preempts,            \
            &(policy)->is_private, &(policy)->is_thinned, &(policy)->has_records                   \
    }

static struct gpustat_list flatten_limits(struct gpustat_pool *pool,
                                          const struct gpustat_limits *limits)
{
    struct gpustat_list items = {0};

    for (size_t i = 0; i < limits->count; i++) {
        const struct gpustat_limit *limit = &limits->at[i];
        gpustat_list_add(pool, &items,
                         gpustat_print(pool, "%s %s %" PRId64, gpustat_limit_word(limit->name),
                                       limit->tres ? limit->tres : "-", limit->most));
    }
    return items;
}

static void add_use(struct gpustat_pool *pool, struct gpustat_list *items,
                    struct gpustat_tres_use use)
{
    if (use.held || use.seconds_ahead || use.seconds_spent)
        gpustat_list_add(pool, items,
                         gpustat_print(pool, "%s %" PRId64 " %" PRId64 " %" PRId64, use.tres,
                                       use.held, gpustat_max(use.seconds_ahead, 0),
                                       gpustat_max(use.seconds_spent, 0)));
}

static struct gpustat_list flatten_use(struct gpustat_pool *pool, const struct gpustat_use *use)
{
    struct gpustat_list items = {0};

    add_use(pool, &items,
            (struct gpustat_tres_use){"jobs", use->running_jobs, use->submitted_jobs,
                                      use->wall_seconds});
    for (size_t i = 0; i < use->tres_count; i++)
        add_use(pool, &items, use->tres[i]);
    return items;
}

static int64_t in_millionths(double factor)
{
    return (int64_t)fmin(fmax(round(factor * GPUSTAT_MILLION), 0), (double)GPUSTAT_UNLIMITED);
}

static void flatten_qos(struct gpustat_pool *pool, const struct gpustat_qos *qos,
                        struct gpustat_stored_policy *stored)
{
    for (size_t i = 0; i < qos->member_count; i++)
        *GPUSTAT_APPEND(pool, stored->members, stored->member_count) =
            (struct gpustat_stored_member){
                .qos = (int64_t)stored->qos_count,
                .uid = qos->members[i].uid,
                .account = qos->members[i].account,
                .use = flatten_use(pool, &qos->members[i].use),
            };

    *GPUSTAT_APPEND(pool, stored->qos, stored->qos_count) = (struct gpustat_stored_qos){
        .name = qos->name,
        .flags = qos->lifted | qos->over_partition * OVER_PARTITION | qos->denies * DENIES |
                 qos->usage_factor_safe * USAGE_FACTOR_SAFE,
        .preemption = qos->preemption,
        .priority_part = qos->priority_part,
        .no_reserve = qos->no_reserve,
        .requires_reservation = qos->requires_reservation,
        .usage_threshold = qos->usage_threshold,
        .grace_seconds = qos->grace_seconds,
        .usage_factor = in_millionths(qos->usage_factor),
        .limit_factor = in_millionths(qos->limit_factor),
        .preempts = qos->preempts,
        .caps = flatten_limits(pool, &qos->limits),
        .use = flatten_use(pool, &qos->use),
    };
}

static void flatten_association(struct gpustat_pool *pool,
                                const struct gpustat_association *association,
                                struct gpustat_stored_policy *stored)
{
    *GPUSTAT_APPEND(pool, stored->associations, stored->association_count) =
        (struct gpustat_stored_association){
            .id = association->id,
            .parent_id = association->parent_id,
            .uid = association->uid,
            .flags = association->is_default,
            .account = association->account,
            .user = association->user,
            .partition = association->partition,
            .default_qos = association->default_qos,
            .fair_share = association->fair_share,
            .own_priority_part = association->own_priority_part,
            .level_share = association->level_share,
            .raw_usage = association->raw_usage,
            .priority_part = association->priority_part,
            .allowed_qos = association->allowed_qos,
            .caps = flatten_limits(pool, &association->limits),
            .use = flatten_use(pool, &association->use),
        };
}

struct gpustat_stored_policy gpustat_flatten_policy(struct gpustat_pool *pool,
                                                    const struct gpustat_cluster *cluster,
                                                    bool with_records)
{
    struct gpustat_stored_policy stored = {0};
    if (!cluster->policy)
        return stored;

    GPUSTAT_APPEND(pool, stored.settings, stored.settings_count);

    struct gpustat_policy policy = *cluster->policy;
    policy.has_records = policy.has_records && with_records;
    const bool *const settings[] = SETTINGS_OF(&policy);
    for (size_t i = 0; i < GPUSTAT_COUNT(settings); i++)
        stored.settings->flags |= (int64_t)*settings[i] << i;
    stored.settings->billing = policy.billing;
    stored.settings->gives_priority = policy.gives_priority;

    for (size_t i = 0; policy.has_records && i < policy.qos_count; i++)
        flatten_qos(pool, &policy.qos[i], &stored);

    /* An association would name a partition that the snapshot leaves out. */
    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    for (size_t i = 0; policy.has_records && i < policy.association_count; i++)
        if (!policy.associations[i].partition ||
            gpustat_set_has(&partitions, policy.associations[i].partition))
            flatten_association(pool, &policy.associations[i], &stored);
    return stored;
}

struct restorer {
    struct gpustat_pool *pool;
    bool is_damaged;
    bool has_unknown_limit; /* of a later release */
};

static struct gpustat_span take_word(struct restorer *restorer, struct gpustat_span *rest)
{
    struct gpustat_span word = gpustat_span_of("");
    if (!gpustat_span_next(rest, ' ', &word) || word.length == 0)
        restorer->is_damaged = true;
    return word;
}

static int64_t take_number(struct restorer *restorer, struct gpustat_span *rest)
{
    int64_t number = 0;
    if (!gpustat_span_number(take_word(restorer, rest), &number))
        restorer->is_damaged = true;
    return gpustat_min(number, GPUSTAT_UNLIMITED);
}

static struct gpustat_limits restore_limits(struct restorer *restorer,
                                            const struct gpustat_list *items)
{
    struct gpustat_limits limits = {0};

    for (size_t i = 0; i < items->count; i++) {
        struct gpustat_span rest = gpustat_span_of(items->items[i]);
        struct gpustat_span name = take_word(restorer, &rest);
        struct gpustat_span tres = take_word(restorer, &rest);
        struct gpustat_limit limit = {.most = take_number(restorer, &rest)};

        if (!gpustat_span_is(tres, "-"))
            limit.tres = gpustat_copy(restorer->pool, tres.at, tres.length);
        if (!gpustat_name_limit(name, &limit))
            restorer->has_unknown_limit = true;
        else
            *GPUSTAT_APPEND(restorer->pool, limits.at, limits.count) = limit;
    }
    return limits;
}

static struct gpustat_use restore_use(struct restorer *restorer, const struct gpustat_list *items)
{
    struct gpustat_use use = {0};

    for (size_t i = 0; i < items->count; i++) {
        struct gpustat_span rest = gpustat_span_of(items->items[i]);
        struct gpustat_span name = take_word(restorer, &rest);
        struct gpustat_tres_use one = {.tres = gpustat_copy(restorer->pool, name.at, name.length)};
        one.held = take_number(restorer, &rest);
        one.seconds_ahead = take_number(restorer, &rest);
        one.seconds_spent = take_number(restorer, &rest);

        if (gpustat_span_is(name, "jobs")) {
            use.running_jobs = one.held;
            use.submitted_jobs = one.seconds_ahead;
            use.wall_seconds = one.seconds_spent;
        } else {
            *GPUSTAT_APPEND(restorer->pool, use.tres, use.tres_count) = one;
        }
    }
    return use;
}

static struct gpustat_association
restore_association(struct restorer *restorer, const struct gpustat_stored_association *stored)
{
    return (struct gpustat_association){
        .id = stored->id,
        .parent_id = stored->parent_id,
        .uid = stored->uid,
        .is_default = stored->flags,
        .account = stored->account,
        .user = stored->user,
        .partition = stored->partition,
        .default_qos = stored->default_qos,
        .fair_share = stored->fair_share,
        .own_priority_part = stored->own_priority_part,
        .level_share = stored->level_share,
        .raw_usage = stored->raw_usage,
        .priority_part = stored->priority_part,
        .allowed_qos = stored->allowed_qos,
        .limits = restore_limits(restorer, &stored->caps),
        .use = restore_use(restorer, &stored->use),
    };
}

static struct gpustat_qos restore_qos(struct restorer *restorer,
                                      const struct gpustat_stored_qos *stored)
{
    return (struct gpustat_qos){
        .name = stored->name,
        .lifted = (int)(stored->flags & LIFTS),
        .over_partition = stored->flags & OVER_PARTITION,
        .denies = stored->flags & DENIES,
        .usage_factor_safe = stored->flags & USAGE_FACTOR_SAFE,
        .usage_factor = (double)stored->usage_factor / GPUSTAT_MILLION,
        .limit_factor = (double)stored->limit_factor / GPUSTAT_MILLION,
        .preempts = stored->preempts,
        .preemption = stored->preemption,
        .priority_part = stored->priority_part,
        .no_reserve = stored->no_reserve,
        .requires_reservation = stored->requires_reservation,
        .usage_threshold = stored->usage_threshold,
        .grace_seconds = stored->grace_seconds,
        .limits = restore_limits(restorer, &stored->caps),
        .use = restore_use(restorer, &stored->use),
    };
}

static void restore_member(struct restorer *restorer, const struct gpustat_stored_member *stored,
                           struct gpustat_policy *policy)
{
    if (stored->qos >= (int64_t)policy->qos_count) {
        restorer->is_damaged = true;
        return;
    }

    struct gpustat_qos *qos = &policy->qos[stored->qos];
    *GPUSTAT_APPEND(restorer->pool, qos->members, qos->member_count) = (struct gpustat_qos_member){
        stored->account, stored->uid, restore_use(restorer, &stored->use)};
}

bool gpustat_restore_policy(struct gpustat_pool *pool, const struct gpustat_stored_policy *stored,
                            struct gpustat_cluster *cluster)
{
    if (stored->settings_count == 0)
        return true;

    struct gpustat_policy *policy = gpustat_alloc(pool, 1, sizeof *policy);
    if (stored->settings->billing > GPUSTAT_BILLING_MAX_TRES_GRES)
        return false;

    bool *const settings[] = SETTINGS_OF(policy);
    for (size_t i = 0; i < GPUSTAT_COUNT(settings); i++)
        *settings[i] = (stored->settings->flags >> i) & 1;
    policy->billing = (enum gpustat_billing)stored->settings->billing;
    policy->gives_priority = stored->settings->gives_priority;
    policy->associations =
        gpustat_alloc(pool, stored->association_count, sizeof *policy->associations);
    policy->qos = gpustat_alloc(pool, stored->qos_count, sizeof *policy->qos);

    struct restorer restorer = {.pool = pool};
    for (size_t i = 0; i < stored->association_count; i++)
        policy->associations[policy->association_count++] =
            restore_association(&restorer, &stored->associations[i]);
    for (size_t i = 0; i < stored->qos_count; i++)
        policy->qos[policy->qos_count++] = restore_qos(&restorer, &stored->qos[i]);
    for (size_t i = 0; i < stored->member_count; i++)
        restore_member(&restorer, &stored->members[i], policy);

    /* Part of the limits would pass for all of them. */
    if (restorer.has_unknown_limit) {
        policy->has_records = false;
        policy->association_count = 0;
    }

    gpustat_link_associations(pool, policy);
    cluster->policy = policy;
    return !restorer.is_damaged;
}
