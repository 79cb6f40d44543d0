/* Finds the association and the QOS that a job would run under. */
#include "policy.h"

#include <string.h>
#include <strings.h>

static const slurmdb_assoc_rec_t *find_own(const struct gpustat_items *associations,
                                           const struct gpustat_choice *choice)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const slurmdb_assoc_rec_t *found = NULL;
    for (size_t i = 0; i < associations->count; i++) {
        const slurmdb_assoc_rec_t *a = associations->at[i];
        if (!a->user || !a->acct || a->uid != request->uid ||
            (request->account ? strcasecmp(a->acct, request->account) != 0 : a->is_def != 1))
            continue;
        if (a->partition ? strcasecmp(a->partition, choice->partition->name) == 0 : !found)
            found = a;
    }
    return found;
}

static struct gpustat_span key_of(const uint32_t *id)
{
    return (struct gpustat_span){(const char *)id, sizeof *id};
}

const slurmdb_assoc_rec_t *gpustat_parent_of(const struct gpustat_policy *policy,
                                             const slurmdb_assoc_rec_t *child)
{
    return gpustat_map_get(&policy->by_id, key_of(&child->parent_id));
}

const partition_info_t *gpustat_partition_record(const struct gpustat_replies *replies,
                                                 const char *name)
{
    for (size_t i = 0; name && i < replies->partitions->record_count; i++)
        if (gpustat_span_is(gpustat_span_of(replies->partitions->partition_array[i].name), name))
            return &replies->partitions->partition_array[i];
    return NULL;
}

/* By name or, without one, by id. */
const slurmdb_qos_rec_t *gpustat_find_qos(const struct gpustat_policy *policy, const char *name,
                                          int64_t id)
{
    struct gpustat_items all =
        gpustat_items_of(policy->slurm, policy->pool, policy->replies->limits->qos_list);
    for (size_t i = 0; i < all.count; i++) {
        const slurmdb_qos_rec_t *qos = all.at[i];
        if (name ? qos->name && strcasecmp(qos->name, name) == 0 : qos->id == id)
            return qos;
    }
    return NULL;
}

/* The one asked for, else the default, else the only one allowed, else "normal". */
static const slurmdb_qos_rec_t *find_job_qos(const struct gpustat_policy *policy, const char *asked)
{
    const slurmdb_qos_rec_t *qos = gpustat_find_qos(policy, asked, policy->own->def_qos_id);
    struct gpustat_items allowed =
        gpustat_items_of(policy->slurm, policy->pool, policy->own->qos_list);
    int64_t id = 0;
    if (!qos && allowed.count == 1 && gpustat_span_number(gpustat_span_of(allowed.at[0]), &id))
        qos = gpustat_find_qos(policy, NULL, id);
    return qos || asked ? qos : gpustat_find_qos(policy, "normal", 0);
}

int gpustat_load_limits(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                        const char *user, struct gpustat_error *error)
{
    if (replies->limits)
        return 0;

    const struct gpustat_slurm_api *api = &slurm->api;
    assoc_mgr_info_request_msg_t request = {
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS,
        .user_list = api->slurm_list_create(NULL),
    };
    api->slurm_list_append(request.user_list, (char *)user);
    *api->working_cluster_rec = replies->remote;
    int result = api->slurm_load_assoc_mgr_info(&request, &replies->limits) == 0
                     ? 0
                     : gpustat_slurm_fail(slurm, "limits", error);
    *api->working_cluster_rec = NULL;
    api->slurm_list_destroy(request.user_list);
    return result;
}

static bool find_policy(struct gpustat_policy *policy, const struct gpustat_choice *choice)
{
    policy->associations =
        gpustat_items_of(policy->slurm, policy->pool, policy->replies->limits->assoc_list);
    for (size_t i = 0; i < policy->associations.count; i++) {
        const slurmdb_assoc_rec_t *record = policy->associations.at[i];
        gpustat_map_put(policy->pool, &policy->by_id, key_of(&record->id), record);
    }
    if (!(policy->own = find_own(&policy->associations, choice)))
        return false;
    policy->job_qos = find_job_qos(policy, choice->survey->query->request.qos);
    policy->partition_qos = gpustat_find_qos(policy, choice->partition->qos, -1);
    return true;
}

static void describe_job(const struct gpustat_policy *policy, bool by_tree,
                         struct gpustat_limits *limits)
{
    const slurmdb_assoc_rec_t *record = policy->own;
    for (size_t depth = 0; record && depth < policy->associations.count; depth++) {
        if (depth == 0 || by_tree)
            gpustat_list_add_once(policy->pool, &limits->accounts, record->acct);
        limits->accounts_hidden = record->parent_id != 0;
        record = gpustat_parent_of(policy, record);
    }
    uint64_t flags = policy->job_qos ? policy->job_qos->flags : 0;
    limits->qos = policy->job_qos ? policy->job_qos->name : NULL;
    limits->lifted = (flags & QOS_FLAG_PART_TIME_LIMIT ? GPUSTAT_LIFTS_TIME : 0) |
                     (flags & QOS_FLAG_PART_MIN_NODE ? GPUSTAT_LIFTS_MIN_NODES : 0) |
                     (flags & QOS_FLAG_PART_MAX_NODE ? GPUSTAT_LIFTS_MAX_NODES : 0);
}

static void describe_charges(const struct gpustat_replies *replies, const char *partition,
                             struct gpustat_limits *limits)
{
    const partition_info_t *record = gpustat_partition_record(replies, partition);
    unsigned flags = replies->conf->priority_flags;
    limits->no_default_time = record && record->default_time == NO_VAL;
    limits->time_factor = 1;
    limits->billing_weights = record ? record->billing_weights_str : NULL;
    if (flags & PRIORITY_FLAGS_MAX_TRES)
        limits->billing = GPUSTAT_BILL_LARGEST;
    if (flags & PRIORITY_FLAGS_MAX_TRES_GRES)
        limits->billing = GPUSTAT_BILL_LARGEST_AND_GRES;
}

int gpustat_slurm_limits(void *context, struct gpustat_pool *pool,
                         const struct gpustat_choice *choice, struct gpustat_limits *limits,
                         struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = context;
    struct gpustat_replies *replies = &slurm->replies[choice->cluster];
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *p = choice->partition;
    const slurm_conf_t *conf = replies->conf;
    bool enforced = conf->accounting_storage_enforce & GPUSTAT_ENFORCE_LIMITS_BIT;
    /* From 23.02 the account lists follow the tree of associations, where those are enforced. */
    bool by_tree = gpustat_runs_at_least(choice->survey->cluster, 23, 2);
    limits->checks_accounts =
        !by_tree || (conf->accounting_storage_enforce & GPUSTAT_ENFORCE_ASSOCIATIONS_BIT);
    limits->qos = request->qos;
    if (request->account && gpustat_uses_slurmdbd(conf))
        gpustat_list_add(pool, &limits->accounts, request->account);
    if (!gpustat_uses_slurmdbd(conf) || !(enforced || request->qos || p->allow_accounts ||
                                          p->deny_accounts || p->allow_qos || p->deny_qos))
        return 0;
    if (gpustat_load_limits(slurm, replies, request->user, error) < 0)
        return -1;
    struct gpustat_policy policy = {.slurm = slurm, .pool = pool, .replies = replies};
    if (!replies->limits || !find_policy(&policy, choice))
        return 0;
    describe_job(&policy, by_tree, limits);
    describe_charges(replies, p->name, limits);
    if (enforced)
        gpustat_list_limits(&policy, limits);
    return pool->failed ? gpustat_no_memory(error) : 0;
}
