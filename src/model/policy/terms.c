#include "terms.h"

#include "caps.h"

#include <strings.h>

bool gpustat_policy_matters(const struct gpustat_policy *policy,
                            const struct gpustat_request *request,
                            const struct gpustat_partition *partition)
{
    bool lists_accounts = partition->allow_accounts || partition->deny_accounts;
    bool lists_qos = partition->allow_qos || partition->deny_qos;

    return policy->has_accounting &&
           (policy->enforces_limits || request->qos || lists_accounts || lists_qos);
}

static bool is_for_job(const struct gpustat_association *association,
                       const struct gpustat_request *request)
{
    if (!association->user || association->uid != request->uid)
        return false;

    if (request->account)
        return strcasecmp(association->account, request->account) == 0;
    return association->is_default;
}

/* Slurm prefers an association for the job's partition to one for all partitions. */
static const struct gpustat_association *find_association(const struct gpustat_policy *policy,
                                                          const struct gpustat_request *request,
                                                          const char *partition)
{
    const struct gpustat_association *general = NULL;

    for (size_t i = 0; i < policy->association_count; i++) {
        const struct gpustat_association *association = &policy->associations[i];
        if (!is_for_job(association, request))
            continue;

        if (association->partition && strcasecmp(association->partition, partition) == 0)
            return association;
        if (!association->partition && !general)
            general = association;
    }
    return general;
}

/* The one asked for, else the default, else the only one allowed, else "normal". */
static const struct gpustat_qos *find_job_qos(const struct gpustat_policy *policy,
                                              const struct gpustat_association *association,
                                              const char *asked)
{
    const struct gpustat_qos *qos =
        gpustat_find_qos(policy, asked ? asked : association->default_qos);

    if (!qos && association->allowed_qos.count == 1)
        qos = gpustat_find_qos(policy, association->allowed_qos.items[0]);
    if (!qos && !asked)
        qos = gpustat_find_qos(policy, "normal");
    return qos;
}

/* From 23.02, a partition that admits an account admits those below it. */
static bool lists_follow_tree(const struct gpustat_cluster *cluster)
{
    return gpustat_runs_at_least(cluster, 23, 2);
}

static void note_accounts(struct gpustat_pool *pool, const struct gpustat_job_terms *terms,
                          struct gpustat_limits *limits)
{
    for (const struct gpustat_association *at = terms->association; at; at = at->parent) {
        if (at == terms->association || lists_follow_tree(terms->cluster))
            gpustat_list_add_once(pool, &limits->accounts, at->account);

        /* The walk ends below the root where PrivateData hides the rest. */
        limits->accounts_hidden = at->parent_id != 0;
    }
}

static void note_qos(const struct gpustat_qos *qos, struct gpustat_limits *limits)
{
    limits->qos = NULL;
    limits->time_factor = 1;
    if (!qos)
        return;

    limits->qos = qos->name;
    limits->lifted = qos->lifted;
    if (qos->usage_factor_safe && qos->usage_factor >= 0)
        limits->time_factor = qos->usage_factor;
}

struct gpustat_limits gpustat_find_limits(struct gpustat_pool *pool,
                                          const struct gpustat_cluster *cluster,
                                          const struct gpustat_policy *policy,
                                          const struct gpustat_request *request,
                                          const struct gpustat_partition *partition)
{
    /* Where the lists follow the tree, Slurm checks them only if it enforces associations. */
    struct gpustat_limits limits = {
        .checks_accounts = !lists_follow_tree(cluster) || policy->enforces_associations,
        .qos = request->qos,
    };
    if (request->account && policy->has_accounting)
        gpustat_list_add(pool, &limits.accounts, request->account);

    if (!gpustat_policy_matters(policy, request, partition))
        return limits;
    const struct gpustat_association *association =
        find_association(policy, request, partition->name);
    if (!association)
        return limits;

    struct gpustat_job_terms terms = {
        .cluster = cluster,
        .policy = policy,
        .association = association,
        .job_qos = find_job_qos(policy, association, request->qos),
        .partition_qos = gpustat_find_qos(policy, partition->qos),
    };
    note_accounts(pool, &terms, &limits);
    note_qos(terms.job_qos, &limits);

    const struct gpustat_charging *charging = &policy->partitions[partition - cluster->partitions];
    limits.no_default_time = charging->no_default_time;
    limits.billing_weights = charging->billing_weights;
    limits.billing = policy->billing;

    if (policy->enforces_limits)
        gpustat_list_limits(pool, &terms, &limits);
    return limits;
}

/* From 24.11, `names` may be a comma list. */
static bool takes_qos(struct gpustat_pool *pool, const struct gpustat_policy *policy,
                      const char *names)
{
    if (!policy->has_records || !policy->enforces_qos)
        return true;

    struct gpustat_list wanted = {0};
    gpustat_list_split(pool, &wanted, names);
    for (size_t i = 0; i < wanted.count; i++)
        if (!gpustat_find_qos(policy, wanted.items[i]))
            return false;
    return true;
}

static const char *own_accounts(struct gpustat_pool *pool, const struct gpustat_state *state)
{
    struct gpustat_list names = {0};

    for (size_t c = 0; c < state->cluster_count; c++) {
        const struct gpustat_policy *policy = state->clusters[c].policy;
        for (size_t i = 0; i < policy->association_count; i++)
            if (policy->associations[i].user)
                gpustat_list_add_once(pool, &names, policy->associations[i].account);
    }
    return gpustat_list_choices(pool, &names);
}

static const char *all_qos(struct gpustat_pool *pool, const struct gpustat_state *state)
{
    struct gpustat_list names = {0};

    for (size_t c = 0; c < state->cluster_count; c++) {
        const struct gpustat_policy *policy = state->clusters[c].policy;
        for (size_t i = 0; i < policy->qos_count; i++)
            gpustat_list_add_once(pool, &names, policy->qos[i].name);
    }
    return gpustat_list_choices(pool, &names);
}

int gpustat_check_request(struct gpustat_pool *pool, const struct gpustat_state *state,
                          const struct gpustat_request *request, struct gpustat_error *error)
{
    bool account_exists = false;
    bool qos_exists = false;
    for (size_t c = 0; c < state->cluster_count; c++) {
        const struct gpustat_policy *policy = state->clusters[c].policy;
        if (!policy->lacks_account)
            account_exists = true;
        if (takes_qos(pool, policy, request->qos))
            qos_exists = true;
    }

    if (!account_exists)
        return gpustat_fail(error, "no account '%s'; the accounts of %s are: %s", request->account,
                            request->user, own_accounts(pool, state));
    if (!qos_exists)
        return gpustat_fail(error, "no QOS '%s'; the QOS are: %s", request->qos,
                            all_qos(pool, state));
    return 0;
}
