/* The calls to slurmctld for associations and QOS. */
#include "libslurm.h"
#include "limits/limits.h"
#include "session.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static void convert_settings(const slurm_conf_t *conf, struct gpustat_policy *policy)
{
    unsigned enforced = conf->accounting_storage_enforce;

    policy->has_accounting = gpustat_uses_slurmdbd(conf);
    policy->enforces_associations = enforced & GPUSTAT_ENFORCE_ASSOCIATIONS_BIT;
    policy->enforces_limits = enforced & GPUSTAT_ENFORCE_LIMITS_BIT;
    policy->enforces_qos = enforced & GPUSTAT_ENFORCE_QOS_BIT;
    policy->enforces_safe = enforced & GPUSTAT_ENFORCE_SAFE_BIT;
    policy->qos_preempts = conf->preempt_type && strstr(conf->preempt_type, "qos");

    policy->gives_priority =
        gpustat_is_multifactor(conf) &&
        (conf->priority_weight_fs || conf->priority_weight_assoc || conf->priority_weight_qos);
    policy->is_private =
        conf->private_data & (PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS | PRIVATE_DATA_ACCOUNTS);
    policy->is_thinned = (conf->private_data & PRIVATE_DATA_USAGE) && !gpustat_is_admin(conf);

    if (conf->priority_flags & PRIORITY_FLAGS_MAX_TRES)
        policy->billing = GPUSTAT_BILLING_MAX_TRES;
    if (conf->priority_flags & PRIORITY_FLAGS_MAX_TRES_GRES)
        policy->billing = GPUSTAT_BILLING_MAX_TRES_GRES;
}

static bool needs_records(const struct gpustat_policy *policy,
                          const struct gpustat_request *request,
                          const struct gpustat_cluster *cluster)
{
    if (policy->has_accounting && request->account)
        return true;

    for (size_t p = 0; p < cluster->partition_count; p++)
        if (gpustat_policy_matters(policy, request, &cluster->partitions[p]))
            return true;
    return false;
}

/* The controller's copy has the present usage, which slurmdbd's lacks. Without `users`, it
 * loads everyone's. */
static int load_records(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                        const struct gpustat_list *users, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    assoc_mgr_info_request_msg_t request = {
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS,
        .user_list = api->slurm_list_create(NULL),
    };

    /* An association's priority counts against the highest of all. */
    replies->has_all_limits = users->count == 0 || replies->conf->priority_weight_assoc;
    for (size_t i = 0; !replies->has_all_limits && i < users->count; i++)
        api->slurm_list_append(request.user_list, (char *)users->items[i]);

    int result = 0;
    *api->working_cluster_rec = replies->remote;
    if (api->slurm_load_assoc_mgr_info(&request, &replies->limits) != 0)
        result = gpustat_slurm_fail(slurm, "limits", error);
    *api->working_cluster_rec = NULL;

    api->slurm_list_destroy(request.user_list);
    return result;
}

static struct gpustat_policy *read_policy(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                          const struct gpustat_request *request,
                                          const struct gpustat_cluster *cluster, size_t position,
                                          struct gpustat_error *error)
{
    struct gpustat_replies *replies = &slurm->replies[position];
    struct gpustat_policy policy = {0};
    convert_settings(replies->conf, &policy);

    const char *user = request ? request->user : NULL;
    if (request && !replies->limits && needs_records(&policy, request, cluster) &&
        load_records(slurm, replies, &(struct gpustat_list){user != NULL, &user}, error) < 0)
        return NULL;
    if (replies->limits)
        gpustat_convert_associations(slurm, pool, replies, &policy);

    struct gpustat_policy *kept = gpustat_alloc(pool, 1, sizeof *kept);
    *kept = policy;
    return kept;
}

static bool lists_account(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const assoc_mgr_info_msg_t *reply, const char *account)
{
    struct gpustat_items associations = gpustat_items_of(slurm, pool, reply->assoc_list);

    for (size_t i = 0; i < associations.count; i++) {
        const slurmdb_assoc_rec_t *association = associations.at[i];
        if (association->acct && strcasecmp(association->acct, account) == 0)
            return true;
    }
    return false;
}

/* Asks for an account that the user has no part in. */
static int look_for_account(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                            const struct gpustat_replies *replies, const char *account,
                            bool *is_lacking, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    assoc_mgr_info_request_msg_t request = {
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC,
        .acct_list = api->slurm_list_create(NULL),
    };
    api->slurm_list_append(request.acct_list, (char *)account);

    assoc_mgr_info_msg_t *reply = NULL;
    *api->working_cluster_rec = replies->remote;
    int result = 0;
    if (api->slurm_load_assoc_mgr_info(&request, &reply) != 0 || !reply)
        result = gpustat_slurm_fail(slurm, "accounts", error);
    else
        *is_lacking = !lists_account(slurm, pool, reply, account);
    *api->working_cluster_rec = NULL;

    api->slurm_free_assoc_mgr_info_msg(reply);
    api->slurm_list_destroy(request.acct_list);
    return result;
}

static bool may_lack_account(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                             const struct gpustat_replies *replies, const char *account)
{
    /* An account that is hidden from the user looks like one that does not exist. */
    if ((replies->conf->private_data & PRIVATE_DATA_USAGE) && geteuid() != 0)
        return false;

    return !lists_account(slurm, pool, replies->limits, account);
}

int gpustat_read_policies(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_request *request, struct gpustat_state *state,
                          struct gpustat_error *error)
{
    for (size_t i = 0; i < state->cluster_count; i++) {
        struct gpustat_cluster *cluster = &state->clusters[i];
        struct gpustat_policy *policy = read_policy(slurm, pool, request, cluster, i, error);
        if (!policy)
            return -1;

        /* Unless associations are enforced, Slurm runs a job under any account. */
        const struct gpustat_replies *replies = &slurm->replies[i];
        bool is_checked =
            request && request->account && policy->has_records && policy->enforces_associations;
        if (is_checked && may_lack_account(slurm, pool, replies, request->account) &&
            look_for_account(slurm, pool, replies, request->account, &policy->lacks_account,
                             error) < 0)
            return -1;
        cluster->policy = policy;
    }
    return 0;
}

int gpustat_widen_policy(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                         const struct gpustat_list *users, struct gpustat_state *state,
                         size_t position, struct gpustat_error *error)
{
    struct gpustat_replies *replies = &slurm->replies[position];
    struct gpustat_cluster *cluster = &state->clusters[position];
    if (!replies->limits || replies->has_all_limits || cluster->policy->is_thinned)
        return 0;

    /* What was judged so far still borrows from the first reply. */
    replies->narrow_limits = replies->limits;
    replies->limits = NULL;
    if (load_records(slurm, replies, users, error) < 0)
        return -1;

    cluster->policy = read_policy(slurm, pool, NULL, cluster, position, error);
    return cluster->policy ? 1 : -1;
}
