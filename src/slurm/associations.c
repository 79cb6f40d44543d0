/* Associations and QOS: from Slurm's records to the model's. */
#include "session.h"

#include <math.h>

struct conversion {
    const struct gpustat_slurm *slurm;
    struct gpustat_pool *pool;
    const assoc_mgr_info_msg_t *reply;
    struct gpustat_items qos;
    const slurm_conf_t *conf;
    double top_priority; /* among the associations */
};

/* Where a record keeps one limit: in an array with a place for each TRES, or in a single number. */
struct stored_limit {
    enum gpustat_limit_name name;
    const uint64_t *per_tres;
    const uint32_t *single;
};

/* The arrays may be NULL. */
struct stored_use {
    uint32_t running_jobs, submitted_jobs;
    double wall_seconds;
    const uint64_t *held, *seconds_ahead;
    const long double *seconds_spent;
};

static int64_t bounded(long double value)
{
    return value < (long double)GPUSTAT_UNLIMITED ? (int64_t)value : GPUSTAT_UNLIMITED;
}

static void add_limit(struct gpustat_pool *pool, struct gpustat_limits *limits,
                      struct gpustat_limit limit)
{
    *GPUSTAT_APPEND(pool, limits->at, limits->count) = limit;
}

/* Slurm writes a limit that is not set as one of the largest numbers of its type. */
static struct gpustat_limits convert_limits(const struct conversion *c,
                                            const struct stored_limit *stored, size_t count)
{
    struct gpustat_limits limits = {0};

    for (const struct stored_limit *limit = stored; limit < stored + count; limit++) {
        if (limit->single && *limit->single < NO_VAL)
            add_limit(c->pool, &limits, (struct gpustat_limit){limit->name, NULL, *limit->single});

        for (size_t i = 0; limit->per_tres && i < c->reply->tres_cnt; i++) {
            int64_t most = bounded(limit->per_tres[i]);
            if (most < GPUSTAT_UNLIMITED)
                add_limit(c->pool, &limits,
                          (struct gpustat_limit){limit->name, c->reply->tres_names[i], most});
        }
    }
    return limits;
}

static struct gpustat_use convert_use(const struct conversion *c, struct stored_use stored)
{
    struct gpustat_use use = {
        .running_jobs = stored.running_jobs,
        .submitted_jobs = stored.submitted_jobs,
        .wall_seconds = bounded(stored.wall_seconds),
    };

    for (size_t i = 0; i < c->reply->tres_cnt; i++) {
        struct gpustat_tres_use one = {.tres = c->reply->tres_names[i]};
        if (stored.held)
            one.held = bounded(stored.held[i]);
        if (stored.seconds_ahead)
            one.seconds_ahead = bounded(stored.seconds_ahead[i]);
        if (stored.seconds_spent)
            one.seconds_spent = bounded(stored.seconds_spent[i]);

        bool is_used = one.held || one.seconds_ahead || one.seconds_spent;
        if (is_used)
            *GPUSTAT_APPEND(c->pool, use.tres, use.tres_count) = one;
    }
    return use;
}

static struct gpustat_limits limits_of_qos(const struct conversion *c, const slurmdb_qos_rec_t *qos)
{
    /* The arrays that end in _ctld are the controller's own reading of the limits' text. */
    const struct stored_limit stored[] = {
        {GPUSTAT_GRP_TRES, .per_tres = qos->grp_tres_ctld},
        {GPUSTAT_GRP_TRES_MINS, .per_tres = qos->grp_tres_mins_ctld},
        {GPUSTAT_GRP_TRES_RUN_MINS, .per_tres = qos->grp_tres_run_mins_ctld},
        {GPUSTAT_MAX_TRES, .per_tres = qos->max_tres_pj_ctld},
        {GPUSTAT_MAX_TRES_MINS, .per_tres = qos->max_tres_mins_pj_ctld},
        {GPUSTAT_MAX_TRES_PER_NODE, .per_tres = qos->max_tres_pn_ctld},
        {GPUSTAT_MIN_TRES, .per_tres = qos->min_tres_pj_ctld},
        {GPUSTAT_MAX_TRES_PER_USER, .per_tres = qos->max_tres_pu_ctld},
        {GPUSTAT_MAX_TRES_PER_ACCOUNT, .per_tres = qos->max_tres_pa_ctld},
        {GPUSTAT_MAX_TRES_RUN_MINS_PER_USER,
         .per_tres = GPUSTAT_FROM_24_05(qos->max_tres_run_mins_pu_ctld)},
        {GPUSTAT_MAX_TRES_RUN_MINS_PER_ACCOUNT,
         .per_tres = GPUSTAT_FROM_24_05(qos->max_tres_run_mins_pa_ctld)},
        {GPUSTAT_GRP_JOBS, .single = &qos->grp_jobs},
        {GPUSTAT_GRP_SUBMIT_JOBS, .single = &qos->grp_submit_jobs},
        {GPUSTAT_MAX_JOBS_PER_USER, .single = &qos->max_jobs_pu},
        {GPUSTAT_MAX_JOBS_PER_ACCOUNT, .single = &qos->max_jobs_pa},
        {GPUSTAT_MAX_SUBMIT_JOBS_PER_USER, .single = &qos->max_submit_jobs_pu},
        {GPUSTAT_MAX_SUBMIT_JOBS_PER_ACCOUNT, .single = &qos->max_submit_jobs_pa},
        {GPUSTAT_GRP_WALL, .single = &qos->grp_wall},
        {GPUSTAT_MAX_WALL, .single = &qos->max_wall_pj},
    };
    return convert_limits(c, stored, GPUSTAT_COUNT(stored));
}

static void add_members(const struct conversion *c, void *list, bool of_accounts,
                        struct gpustat_qos *qos)
{
    struct gpustat_items records = gpustat_items_of(c->slurm, c->pool, list);

    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_used_limits_t *record = records.at[i];
        struct gpustat_qos_member *member =
            GPUSTAT_APPEND(c->pool, qos->members, qos->member_count);

        if (of_accounts)
            member->account = gpustat_span_of(record->acct).at;
        member->uid = record->uid;
        member->use = convert_use(c, (struct stored_use){
                                         .running_jobs = record->jobs,
                                         .submitted_jobs = record->submit_jobs,
                                         .held = record->tres,
                                         .seconds_ahead = GPUSTAT_FROM_24_05(record->tres_run_secs),
                                     });
    }
}

static int lifted_by(const slurmdb_qos_rec_t *record)
{
    int lifted = 0;

    if (record->flags & QOS_FLAG_PART_TIME_LIMIT)
        lifted |= GPUSTAT_LIFTS_TIME;
    if (record->flags & QOS_FLAG_PART_MIN_NODE)
        lifted |= GPUSTAT_LIFTS_MIN_NODES;
    if (record->flags & QOS_FLAG_PART_MAX_NODE)
        lifted |= GPUSTAT_LIFTS_MAX_NODES;
    return lifted;
}

static void convert_preemption(const struct conversion *c, const slurmdb_qos_rec_t *record,
                               struct gpustat_qos *qos)
{
    const struct gpustat_slurm_api *api = &c->slurm->api;

    /* A mode of 0 is the cluster's. */
    unsigned mode = record->preempt_mode & ~(unsigned)PREEMPT_MODE_WITHIN;
    qos->preemption = gpustat_preemption_of(
        mode && record->preempt_mode != NO_VAL16 ? mode : c->conf->preempt_mode);
    qos->grace_seconds = record->grace_time < NO_VAL ? record->grace_time : 0;

    /* The bits stand for the ids of other QOS. */
    for (size_t i = 0; record->preempt_bitstr && i < c->qos.count; i++) {
        const slurmdb_qos_rec_t *other = c->qos.at[i];
        if (other->id < api->slurm_bit_size(record->preempt_bitstr) &&
            api->slurm_bit_test(record->preempt_bitstr, other->id))
            gpustat_list_add(c->pool, &qos->preempts, gpustat_span_of(other->name).at);
    }

    if (record->preempt_mode != NO_VAL16 &&
        ((record->preempt_mode | c->conf->preempt_mode) & PREEMPT_MODE_WITHIN))
        gpustat_list_add(c->pool, &qos->preempts, qos->name);
}

static struct gpustat_qos convert_qos(const struct conversion *c, const slurmdb_qos_rec_t *record)
{
    struct gpustat_qos qos = {
        .name = gpustat_span_of(record->name).at,
        .lifted = lifted_by(record),
        .over_partition = record->flags & QOS_FLAG_OVER_PART_QOS,
        .denies = record->flags & QOS_FLAG_DENY_LIMIT,
        .usage_factor_safe = record->flags & QOS_FLAG_USAGE_FACTOR_SAFE,
        .usage_factor = record->usage_factor,
        .no_reserve = record->flags & QOS_FLAG_NO_RESERVE,
        .requires_reservation = record->flags & QOS_FLAG_REQ_RESV,
    };
    if (record->limit_factor > 0 && record->limit_factor < NO_VAL)
        qos.limit_factor = record->limit_factor;
    if ((record->flags & QOS_FLAG_ENFORCE_USAGE_THRES) && record->usage_thres < NO_VAL)
        qos.usage_threshold = gpustat_priority_part(1, record->usage_thres);
    convert_preemption(c, record, &qos);

    bool is_raw = c->conf->priority_flags & PRIORITY_FLAGS_NO_NORMAL_QOS;
    if (record->usage && record->priority && record->priority < NO_VAL)
        qos.priority_part = gpustat_priority_part(
            c->conf->priority_weight_qos, is_raw ? record->priority : record->usage->norm_priority);

    const slurmdb_qos_usage_t *usage = record->usage;
    if (usage)
        qos.limits = limits_of_qos(c, record);
    if (!usage || qos.limits.count == 0)
        return qos;

    qos.use = convert_use(c, (struct stored_use){
                                 .running_jobs = usage->grp_used_jobs,
                                 .submitted_jobs = usage->grp_used_submit_jobs,
                                 .wall_seconds = usage->grp_used_wall,
                                 .held = usage->grp_used_tres,
                                 .seconds_ahead = usage->grp_used_tres_run_secs,
                                 .seconds_spent = usage->usage_tres_raw,
                             });
    add_members(c, usage->user_limit_list, false, &qos);
    add_members(c, usage->acct_limit_list, true, &qos);
    return qos;
}

static struct gpustat_limits limits_of_association(const struct conversion *c,
                                                   const slurmdb_assoc_rec_t *record)
{
    const struct stored_limit stored[] = {
        {GPUSTAT_GRP_TRES, .per_tres = record->grp_tres_ctld},
        {GPUSTAT_GRP_TRES_MINS, .per_tres = record->grp_tres_mins_ctld},
        {GPUSTAT_GRP_TRES_RUN_MINS, .per_tres = record->grp_tres_run_mins_ctld},
        {GPUSTAT_GRP_JOBS, .single = &record->grp_jobs},
        {GPUSTAT_GRP_SUBMIT_JOBS, .single = &record->grp_submit_jobs},
        {GPUSTAT_GRP_WALL, .single = &record->grp_wall},
        {GPUSTAT_MAX_TRES, .per_tres = record->max_tres_ctld},
        {GPUSTAT_MAX_TRES_MINS, .per_tres = record->max_tres_mins_ctld},
        {GPUSTAT_MAX_TRES_PER_NODE, .per_tres = record->max_tres_pn_ctld},
        {GPUSTAT_MAX_JOBS, .single = &record->max_jobs},
        {GPUSTAT_MAX_SUBMIT_JOBS, .single = &record->max_submit_jobs},
        {GPUSTAT_MAX_WALL, .single = &record->max_wall_pj},
    };
    return convert_limits(c, stored, GPUSTAT_COUNT(stored));
}

/* NULL if no QOS has this id. */
static const char *qos_name(const struct conversion *c, int64_t id)
{
    for (size_t i = 0; i < c->qos.count; i++) {
        const slurmdb_qos_rec_t *qos = c->qos.at[i];
        if (qos->id == id)
            return qos->name;
    }
    return NULL;
}

/* An association lists its QOS by their ids, as text. */
static struct gpustat_list allowed_qos(const struct conversion *c,
                                       const slurmdb_assoc_rec_t *record)
{
    struct gpustat_items ids = gpustat_items_of(c->slurm, c->pool, record->qos_list);
    struct gpustat_list names = {0};

    for (size_t i = 0; i < ids.count; i++) {
        int64_t id = -1;
        gpustat_span_number(gpustat_span_of(ids.at[i]), &id);

        const char *name = qos_name(c, id);
        if (name)
            gpustat_list_add(c->pool, &names, name);
    }
    return names;
}

/* The factor of the algorithms other than Fair Tree. A usage threshold goes by it under that too.
 */
static double classic_fair_share(const struct conversion *c, const slurmdb_assoc_usage_t *usage)
{
    if (usage->shares_norm <= 0 || usage->shares_norm >= NO_VAL)
        return 0;

    /* Slurm works the usage out only once the association has had a job. */
    double used = usage->usage_efctv < NO_VAL ? (double)usage->usage_efctv : 0;
    return exp2(-used / usage->shares_norm / fmax(c->conf->fs_dampening_factor, 1));
}

static void convert_priority(const struct conversion *c, const slurmdb_assoc_rec_t *record,
                             struct gpustat_association *association)
{
    const slurm_conf_t *conf = c->conf;
    double fair_share = classic_fair_share(c, record->usage);
    association->fair_share = gpustat_priority_part(1, fair_share);

    if (conf->priority_flags & PRIORITY_FLAGS_FAIR_TREE)
        fair_share = record->usage->fs_factor;
    association->priority_part = gpustat_priority_part(conf->priority_weight_fs, fair_share);

    if (record->priority < NO_VAL)
        association->own_priority_part =
            gpustat_priority_part(conf->priority_weight_assoc, record->priority / c->top_priority);
    association->priority_part += association->own_priority_part;
}

static struct gpustat_association convert_association(const struct conversion *c,
                                                      const slurmdb_assoc_rec_t *record)
{
    struct gpustat_association association = {
        .id = record->id,
        .parent_id = record->parent_id,
        .account = gpustat_span_of(record->acct).at,
        .user = record->user,
        .uid = record->uid,
        .partition = record->partition,
        .is_default = record->is_def == 1,
    };
    if (record->user) {
        association.default_qos = qos_name(c, record->def_qos_id);
        association.allowed_qos = allowed_qos(c, record);
    }
    if (record->user && record->usage)
        convert_priority(c, record, &association);

    const slurmdb_assoc_usage_t *usage = record->usage;
    if (!usage)
        return association;

    association.raw_usage = bounded(usage->usage_raw);
    association.level_share =
        record->shares_raw == SLURMDB_FS_USE_PARENT
            ? -1
            : gpustat_priority_part(1, record->shares_raw / fmax(usage->level_shares, 1));

    association.limits = limits_of_association(c, record);
    if (association.limits.count == 0)
        return association;

    association.use = convert_use(c, (struct stored_use){
                                         .running_jobs = usage->used_jobs,
                                         .submitted_jobs = usage->used_submit_jobs,
                                         .wall_seconds = usage->grp_used_wall,
                                         .held = usage->grp_used_tres,
                                         .seconds_ahead = usage->grp_used_tres_run_secs,
                                         .seconds_spent = usage->usage_tres_raw,
                                     });
    return association;
}

void gpustat_convert_associations(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                  const struct gpustat_replies *replies,
                                  struct gpustat_policy *policy)
{
    const assoc_mgr_info_msg_t *reply = replies->limits;
    struct gpustat_items associations = gpustat_items_of(slurm, pool, reply->assoc_list);
    struct conversion c = {
        .slurm = slurm,
        .pool = pool,
        .reply = reply,
        .conf = replies->conf,
        .top_priority = 1,
        .qos = gpustat_items_of(slurm, pool, reply->qos_list),
    };

    policy->qos = gpustat_alloc(pool, c.qos.count, sizeof *policy->qos);
    policy->associations = gpustat_alloc(pool, associations.count, sizeof *policy->associations);

    for (size_t i = 0; i < associations.count; i++) {
        const slurmdb_assoc_rec_t *record = associations.at[i];
        if (record->priority < NO_VAL && !(c.conf->priority_flags & PRIORITY_FLAGS_NO_NORMAL_ASSOC))
            c.top_priority = fmax(c.top_priority, record->priority);
    }

    for (size_t i = 0; i < c.qos.count; i++)
        policy->qos[policy->qos_count++] = convert_qos(&c, c.qos.at[i]);
    for (size_t i = 0; i < associations.count; i++)
        policy->associations[policy->association_count++] =
            convert_association(&c, associations.at[i]);

    gpustat_link_associations(pool, policy);
    policy->has_records = true;
}
