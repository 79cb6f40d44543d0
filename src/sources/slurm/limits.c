/* The limits in QOS and association records. Slurm's will-run test skips most of them. */
#include "policy.h"

#include <string.h>

/* One limit of a record, over all TRES. The arrays may be NULL. */
struct tres_rule {
    const char *name;
    const uint64_t *most;
    const uint64_t *used;     /* TRES-seconds, for a limit on minutes */
    const long double *spent; /* TRES-seconds of the past */
    enum gpustat_measure measure;
    bool own_user, own_account; /* only their jobs count */
    bool scaled;                /* by LimitFactor */
};

struct count_rule {
    const char *name;
    uint32_t most, used;
};

struct search {
    const struct gpustat_policy *policy;
    struct gpustat_pool *pool;
    struct gpustat_limits *limits;
    /* A limit that a QOS has set hides its like further down: the partition's QOS comes first, then
     * the job's, then the associations. */
    struct gpustat_map set;
    /* The record whose limits are being added is one of these two. */
    const slurmdb_qos_rec_t *qos;
    const slurmdb_assoc_rec_t *association;
    const char *owner;
    double limit_factor;
    bool safe, denies, free_of_charge;
};

static bool is_set(struct search *s, const char *name, const char *suffix, const char *resource)
{
    return gpustat_map_get(
        &s->set, gpustat_span_of(gpustat_print(s->pool, "%s%s %s", name, suffix, resource)));
}

static void add_limit(struct search *s, struct gpustat_limit limit)
{
    if (is_set(s, limit.name, "", limit.resource))
        return;
    if (s->qos)
        gpustat_map_put(
            s->pool, &s->set,
            gpustat_span_of(gpustat_print(s->pool, "%s %s", limit.name, limit.resource)), s);
    /* With AccountingStorageEnforce=safe, a job must be able to finish within the budget. */
    if (limit.measure == GPUSTAT_BUDGET && s->safe)
        limit.measure = GPUSTAT_MINUTES;
    limit.name = gpustat_print(s->pool, "%s of %s", limit.name, s->owner);
    struct gpustat_limit *added = GPUSTAT_APPEND(s->pool, s->limits->at, s->limits->count);
    if (added)
        *added = limit;
}

static bool runs_under(const struct gpustat_replies *replies, const slurm_job_info_t *job,
                       const char *qos)
{
    const partition_info_t *partition = gpustat_partition_record(replies, job->partition);
    return gpustat_span_is(gpustat_span_of(job->qos), qos) ||
           (partition && gpustat_span_is(gpustat_span_of(partition->qos_char), qos));
}

/* The names of an account and of those below it. */
static struct gpustat_map accounts_under(const struct search *s, const slurmdb_assoc_rec_t *top)
{
    const struct gpustat_items *all = &s->policy->associations;
    struct gpustat_map names = {0};
    for (size_t i = 0; top && !top->user && i < all->count; i++) {
        const slurmdb_assoc_rec_t *record = all->at[i], *above = record;
        for (size_t depth = 0; above && above != top && depth < all->count; depth++)
            above = gpustat_parent_of(s->policy, above);
        if (above == top)
            gpustat_map_put(s->pool, &names, gpustat_span_of(record->acct), record);
    }
    return names;
}

static struct gpustat_map nodes_in_use(const struct search *s, const struct tres_rule *rule)
{
    const struct gpustat_replies *replies = s->policy->replies;
    const slurmdb_assoc_rec_t *own = s->policy->own, *top = s->association;
    struct gpustat_map accounts = accounts_under(s, top), nodes = {0};
    for (size_t j = 0; j < replies->jobs->record_count; j++) {
        const slurm_job_info_t *job = &replies->jobs->job_array[j];
        struct gpustat_span account = gpustat_span_of(job->account);
        if ((job->job_state & JOB_STATE_BASE) != JOB_RUNNING ||
            (rule->own_user && job->user_id != own->uid) ||
            (rule->own_account && !gpustat_span_is(account, own->acct)) ||
            (top ? job->assoc_id != top->id && !gpustat_map_get(&accounts, account)
                 : !runs_under(replies, job, s->qos->name)))
            continue;
        struct gpustat_node_walk walk = gpustat_walk_nodes(replies, job->node_inx);
        while (gpustat_next_node(&walk))
            gpustat_map_put(s->pool, &nodes,
                            gpustat_span_of(replies->nodes->node_array[walk.at].name), job);
    }
    return nodes;
}

static int64_t bounded(long double value)
{
    return value < (long double)GPUSTAT_UNLIMITED ? (int64_t)value : GPUSTAT_UNLIMITED;
}

static int64_t use_of(const struct search *s, const struct tres_rule *rule, size_t tres)
{
    uint64_t used = rule->used ? rule->used[tres] : 0;
    if (rule->measure != GPUSTAT_MINUTES && rule->measure != GPUSTAT_BUDGET)
        return bounded(used);
    if (s->free_of_charge)
        return 0;
    bool counts_running = rule->measure == GPUSTAT_MINUTES || s->safe;
    return (counts_running ? bounded(used) / 60 : 0) +
           (rule->spent ? bounded(rule->spent[tres] / 60) : 0);
}

static void add_tres(struct search *s, const struct tres_rule *rules, size_t count)
{
    const assoc_mgr_info_msg_t *info = s->policy->replies->limits;
    for (const struct tres_rule *rule = rules; rule < rules + count; rule++)
        for (size_t i = 0; rule->most && i < info->tres_cnt; i++) {
            if (rule->most[i] >= (uint64_t)GPUSTAT_UNLIMITED)
                continue;
            struct gpustat_limit limit = {
                .name = rule->name,
                .resource = info->tres_names[i],
                .measure = rule->measure,
                .most = bounded((double)rule->most[i] * (rule->scaled ? s->limit_factor : 1)),
                .used = use_of(s, rule, i),
                .sets_time = s->denies && !rule->own_user && !rule->own_account &&
                             (rule->measure == GPUSTAT_MINUTES || rule->measure == GPUSTAT_BUDGET),
            };
            if (limit.used && limit.measure == GPUSTAT_IN_ALL && !strcmp(limit.resource, "node"))
                limit.nodes_in_use = nodes_in_use(s, rule);
            add_limit(s, limit);
        }
}

static void add_counts(struct search *s, const struct count_rule *rules, size_t count)
{
    for (const struct count_rule *rule = rules; rule < rules + count; rule++)
        if (rule->most < NO_VAL && !is_set(s, rule->name, "PerUser", "jobs") &&
            !is_set(s, rule->name, "PerAccount", "jobs"))
            add_limit(s, (struct gpustat_limit){.name = rule->name,
                                                .resource = "jobs",
                                                .most = rule->most,
                                                .used = rule->used});
}

static void add_wall(struct search *s, const char *name, enum gpustat_measure measure,
                     uint32_t most, double seconds_spent)
{
    if (most < NO_VAL)
        add_limit(s, (struct gpustat_limit){.name = name,
                                            .resource = "minutes",
                                            .measure = measure,
                                            .most = most,
                                            .used = bounded(seconds_spent / 60),
                                            .sets_time = true});
}

static slurmdb_used_limits_t find_use(const struct search *s, void *list, const char *account)
{
    struct gpustat_items items = gpustat_items_of(s->policy->slurm, s->pool, list);
    for (size_t i = 0; i < items.count; i++) {
        const slurmdb_used_limits_t *use = items.at[i];
        if (account ? use->acct && strcmp(use->acct, account) == 0
                    : use->uid == s->policy->own->uid)
            return *use;
    }
    return (slurmdb_used_limits_t){0};
}

static void add_qos(struct search *s, const slurmdb_qos_rec_t *qos)
{
    if (!qos || !qos->usage)
        return;
    const slurmdb_qos_usage_t *all = qos->usage;
    slurmdb_used_limits_t user = find_use(s, all->user_limit_list, NULL);
    slurmdb_used_limits_t account = find_use(s, all->acct_limit_list, s->policy->own->acct);
    const struct tres_rule tres[] = {
        {"GrpTRES", qos->grp_tres_ctld, .used = all->grp_used_tres},
        {"GrpTRESMins", qos->grp_tres_mins_ctld, .used = all->grp_used_tres_run_secs,
         .spent = all->usage_tres_raw, .measure = GPUSTAT_BUDGET},
        {"GrpTRESRunMins", qos->grp_tres_run_mins_ctld, .used = all->grp_used_tres_run_secs,
         .measure = GPUSTAT_MINUTES},
        {"MaxTRES", qos->max_tres_pj_ctld, .measure = GPUSTAT_IN_ALL},
        {"MaxTRESMins", qos->max_tres_mins_pj_ctld, .measure = GPUSTAT_MINUTES},
        {"MaxTRESPerNode", qos->max_tres_pn_ctld, .measure = GPUSTAT_PER_NODE},
        {"MinTRES", qos->min_tres_pj_ctld, .measure = GPUSTAT_AT_LEAST},
        {"MaxTRESPerUser", qos->max_tres_pu_ctld, user.tres, .own_user = true},
        {"MaxTRESPerAccount", qos->max_tres_pa_ctld, account.tres, .own_account = true},
        {"MaxTRESRunMinsPerUser", GPUSTAT_FROM_24_05(qos->max_tres_run_mins_pu_ctld),
         GPUSTAT_FROM_24_05(user.tres_run_secs), .own_user = true, .measure = GPUSTAT_MINUTES},
        {"MaxTRESRunMinsPerAccount", GPUSTAT_FROM_24_05(qos->max_tres_run_mins_pa_ctld),
         GPUSTAT_FROM_24_05(account.tres_run_secs), .own_account = true,
         .measure = GPUSTAT_MINUTES},
    };
    const struct count_rule counts[] = {
        {"GrpJobs", qos->grp_jobs, all->grp_used_jobs},
        {"GrpSubmitJobs", qos->grp_submit_jobs, all->grp_used_submit_jobs},
        {"MaxJobsPerUser", qos->max_jobs_pu, user.jobs},
        {"MaxJobsPerAccount", qos->max_jobs_pa, account.jobs},
        {"MaxSubmitJobsPerUser", qos->max_submit_jobs_pu, user.submit_jobs},
        {"MaxSubmitJobsPerAccount", qos->max_submit_jobs_pa, account.submit_jobs},
    };
    s->owner = gpustat_print(s->pool, "QOS %s", qos->name);
    s->qos = qos;
    add_tres(s, tres, GPUSTAT_COUNT(tres));
    add_counts(s, counts, GPUSTAT_COUNT(counts));
    add_wall(s, "GrpWall", GPUSTAT_BUDGET, qos->grp_wall, all->grp_used_wall);
    add_wall(s, "MaxWall", GPUSTAT_MINUTES, qos->max_wall_pj, 0);
}

/* The Grp limits hold at every level; the Max limits are inherited into the user's own record. */
static void add_association(struct search *s, const slurmdb_assoc_rec_t *record)
{
    const slurmdb_assoc_usage_t *use = record->usage;
    if (!use)
        return;
    const struct tres_rule group_tres[] = {
        {"GrpTRES", record->grp_tres_ctld, use->grp_used_tres, .scaled = true},
        {"GrpTRESMins", record->grp_tres_mins_ctld, .used = use->grp_used_tres_run_secs,
         .spent = use->usage_tres_raw, .measure = GPUSTAT_BUDGET},
        {"GrpTRESRunMins", record->grp_tres_run_mins_ctld, .used = use->grp_used_tres_run_secs,
         .measure = GPUSTAT_MINUTES},
    };
    const struct tres_rule own_tres[] = {
        {"MaxTRES", record->max_tres_ctld, .scaled = true},
        {"MaxTRESMins", record->max_tres_mins_ctld, .measure = GPUSTAT_MINUTES},
        {"MaxTRESPerNode", record->max_tres_pn_ctld, .measure = GPUSTAT_PER_NODE},
    };
    const struct count_rule group_counts[] = {
        {"GrpJobs", record->grp_jobs, use->used_jobs},
        {"GrpSubmitJobs", record->grp_submit_jobs, use->used_submit_jobs},
    };
    const struct count_rule own_counts[] = {
        {"MaxJobs", record->max_jobs, use->used_jobs},
        {"MaxSubmitJobs", record->max_submit_jobs, use->used_submit_jobs},
    };
    s->owner = record->user ? gpustat_print(s->pool, "user %s in %s", record->user, record->acct)
                            : gpustat_print(s->pool, "account %s", record->acct);
    s->qos = NULL;
    s->association = record;
    add_tres(s, group_tres, GPUSTAT_COUNT(group_tres));
    add_counts(s, group_counts, GPUSTAT_COUNT(group_counts));
    add_wall(s, "GrpWall", GPUSTAT_BUDGET, record->grp_wall, use->grp_used_wall);
    if (!record->user)
        return;
    add_tres(s, own_tres, GPUSTAT_COUNT(own_tres));
    add_counts(s, own_counts, GPUSTAT_COUNT(own_counts));
    add_wall(s, "MaxWall", GPUSTAT_MINUTES, record->max_wall_pj, 0);
}

void gpustat_list_limits(const struct gpustat_policy *policy, struct gpustat_limits *limits)
{
    const slurmdb_qos_rec_t *own = policy->job_qos;
    bool job_first = own && (own->flags & QOS_FLAG_OVER_PART_QOS);
    const slurmdb_qos_rec_t *order[] = {job_first ? own : policy->partition_qos,
                                        job_first ? policy->partition_qos : own};
    struct search s = {
        .policy = policy,
        .pool = policy->pool,
        .limits = limits,
        .limit_factor = 1,
        .safe = policy->replies->conf->accounting_storage_enforce & GPUSTAT_ENFORCE_SAFE_BIT,
        .denies = !order[0] && !order[1],
        .free_of_charge = own && own->usage_factor == 0,
    };
    if (own && (own->flags & QOS_FLAG_USAGE_FACTOR_SAFE) && own->usage_factor >= 0)
        limits->time_factor = own->usage_factor;
    for (size_t i = GPUSTAT_COUNT(order); i-- > 0;) {
        s.denies |= order[i] && (order[i]->flags & QOS_FLAG_DENY_LIMIT);
        if (order[i] && order[i]->limit_factor > 0 && order[i]->limit_factor < NO_VAL)
            s.limit_factor = order[i]->limit_factor;
    }
    add_qos(&s, order[0]);
    add_qos(&s, order[1]);
    const slurmdb_assoc_rec_t *record = policy->own;
    for (size_t depth = 0; record && depth < policy->associations.count; depth++) {
        add_association(&s, record);
        record = gpustat_parent_of(policy, record);
    }
}
