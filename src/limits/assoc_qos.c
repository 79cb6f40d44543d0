/* The association and QOS that a job would run under. */
#include "limits.h"

#include <string.h>
#include <strings.h>

/* Of one user's pairs of account and QOS. */
#define MOST_QOS 256

bool gpustat_policy_matters(const struct gpustat_policy *policy,
                            const struct gpustat_request *request,
                            const struct gpustat_partition *partition)
{
    bool lists_accounts = partition->allow_accounts || partition->deny_accounts;
    bool lists_qos = partition->allow_qos || partition->deny_qos;

    return gpustat_policy_binds(policy) ||
           (policy->has_accounting && (request->qos || lists_accounts || lists_qos));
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

/* Only the asking user's associations are read. Another's job still comes under the limits of its
 * QOS and its accounts. */
static const struct gpustat_association *assumed_association(struct gpustat_pool *pool,
                                                             const struct gpustat_policy *policy,
                                                             const struct gpustat_request *request)
{
    struct gpustat_association *own = gpustat_alloc(pool, 1, sizeof *own);

    own->user = request->user;
    own->uid = request->uid;
    own->account = gpustat_span_of(request->account).at;

    for (size_t i = 0; !own->parent && i < policy->association_count; i++)
        if (!policy->associations[i].user &&
            strcmp(policy->associations[i].account, own->account) == 0)
            own->parent = &policy->associations[i];
    return own;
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
bool gpustat_lists_follow_tree(const struct gpustat_cluster *cluster)
{
    return gpustat_runs_at_least(cluster, 23, 2);
}

static void note_accounts(struct gpustat_pool *pool, const struct gpustat_job_assoc *assoc,
                          struct gpustat_job_limits *limits)
{
    for (const struct gpustat_association *at = assoc->association; at; at = at->parent) {
        if (at == assoc->association || gpustat_lists_follow_tree(assoc->cluster))
            gpustat_list_add_once(pool, &limits->accounts, at->account);

        /* The walk ends below the root where PrivateData hides the rest. */
        limits->accounts_hidden = at->parent_id != 0;
    }
}

static void note_qos(const struct gpustat_qos *qos, struct gpustat_job_limits *limits)
{
    limits->qos = NULL;
    limits->time_factor = 1;
    if (!qos)
        return;

    limits->qos = qos->name;
    limits->job_qos = qos;
    limits->lifted = qos->lifted;
    if (qos->usage_factor_safe && qos->usage_factor >= 0)
        limits->time_factor = qos->usage_factor;
}

static void note_no_association(struct gpustat_pool *pool, const struct gpustat_policy *policy,
                                const struct gpustat_request *request,
                                struct gpustat_job_limits *limits)
{
    if (!policy->has_records)
        limits->doubt = "the snapshot holds no limits (take it with --with-jobs)";
    else if (policy->is_thinned && !gpustat_has_associations(policy, request->uid))
        limits->doubt = gpustat_print(pool, "PrivateData hides the limits of %s", request->user);
    else if (policy->enforces_associations)
        limits->refusal = gpustat_print(pool, "no access: %s has no %s%s here", request->user,
                                        request->account ? "part in account " : "default account",
                                        gpustat_span_of(request->account).at);
}

static const char *why_qos_refused(struct gpustat_pool *pool, const struct gpustat_job_assoc *assoc,
                                   const struct gpustat_request *request)
{
    const struct gpustat_association *association = assoc->association;
    const struct gpustat_qos *qos = assoc->job_qos;

    /* From 24.11, a job may name several. */
    if (!qos || request->is_submitted || (request->qos && strchr(request->qos, ',')))
        return NULL;

    if (assoc->policy->enforces_qos && association->allowed_qos.count &&
        !gpustat_list_has(&association->allowed_qos, qos->name))
        return gpustat_print(pool, "no access: %s may not use QOS %s in account %s",
                             association->user, qos->name, association->account);
    if (qos->requires_reservation && !request->reservation)
        return gpustat_print(pool, "no access: QOS %s needs a reservation", qos->name);
    if (association->fair_share < qos->usage_threshold)
        return gpustat_print(pool, "no access: the fair share of %s is too low for QOS %s",
                             association->user, qos->name);
    return NULL;
}

struct gpustat_job_limits gpustat_find_limits(struct gpustat_pool *pool,
                                              const struct gpustat_cluster *cluster,
                                              const struct gpustat_policy *policy,
                                              const struct gpustat_request *request,
                                              const struct gpustat_partition *partition)
{
    if (!policy)
        return (struct gpustat_job_limits){.doubt =
                                               "the snapshot holds no limits (take a new one)"};

    /* Where the lists follow the tree, Slurm checks them only if it enforces associations. */
    struct gpustat_job_limits limits = {
        .checks_accounts = !gpustat_lists_follow_tree(cluster) || policy->enforces_associations,
        .qos = request->qos,
    };
    if (request->account && policy->has_accounting)
        gpustat_list_add(pool, &limits.accounts, request->account);
    if (!gpustat_policy_matters(policy, request, partition))
        return limits;

    const struct gpustat_association *association =
        find_association(policy, request, partition->name);
    if (!association && request->is_submitted && policy->has_records)
        association = assumed_association(pool, policy, request);
    if (!association) {
        note_no_association(pool, policy, request, &limits);
        limits.checks_accounts = limits.checks_accounts && !limits.doubt;
        return limits;
    }

    struct gpustat_job_assoc assoc = {
        .cluster = cluster,
        .policy = policy,
        .association = association,
        .job_qos = find_job_qos(policy, association, request->qos),
        .partition_qos = gpustat_find_qos(policy, partition->qos),
    };
    note_accounts(pool, &assoc, &limits);
    note_qos(assoc.job_qos, &limits);
    limits.refusal = why_qos_refused(pool, &assoc, request);
    limits.association = association;
    limits.billing = policy->billing;

    if (policy->enforces_limits)
        gpustat_list_limits(pool, &assoc, &limits);
    if (policy->enforces_limits && limits.accounts_hidden)
        limits.doubt = "PrivateData hides the limits of your account";
    return limits;
}

const char *gpustat_why_excluded(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition,
                                 const struct gpustat_job_limits *limits)
{
    if (limits->refusal)
        return limits->refusal;

    const struct gpustat_list *accounts = &limits->accounts;
    if (limits->checks_accounts &&
        !gpustat_is_admitted(accounts, partition->allow_accounts, partition->deny_accounts)) {
        const char *account = accounts->count ? accounts->items[0] : "(none)";
        return gpustat_print(
            pool, "no access: the partition is not for account %s%s", account,
            limits->accounts_hidden ? ", unless through one above it that PrivateData hides" : "");
    }

    const char *qos = limits->qos;
    const struct gpustat_list only_qos = {.count = 1, .items = &qos};
    if (qos && !gpustat_is_admitted(&only_qos, partition->allow_qos, partition->deny_qos))
        return gpustat_print(pool, "no access: the partition is not for QOS %s", qos);
    return NULL;
}

bool gpustat_has_associations(const struct gpustat_policy *policy, int64_t uid)
{
    for (size_t i = 0; i < policy->association_count; i++)
        if (policy->associations[i].user && policy->associations[i].uid == uid)
            return true;
    return false;
}

static void add_once(struct gpustat_pool *pool, struct gpustat_account_qos_list *list,
                     struct gpustat_account_qos account_qos)
{
    if (list->count == MOST_QOS)
        return;

    for (size_t i = 0; i < list->count; i++)
        if (gpustat_span_is(gpustat_span_of(list->at[i].account),
                            gpustat_span_of(account_qos.account).at) &&
            gpustat_span_is(gpustat_span_of(list->at[i].qos), gpustat_span_of(account_qos.qos).at))
            return;

    *GPUSTAT_APPEND(pool, list->at, list->count) = account_qos;
}

static void add_qos_of(struct gpustat_pool *pool, const struct gpustat_policy *policy,
                       const struct gpustat_association *association,
                       const struct gpustat_request *request, struct gpustat_account_qos_list *list)
{
    struct gpustat_account_qos account_qos = {.account = request->account, .qos = request->qos};
    if (!association->is_default)
        account_qos.account = association->account;
    add_once(pool, list, account_qos);
    if (request->qos)
        return;

    const struct gpustat_qos *usual = find_job_qos(policy, association, NULL);
    for (size_t i = 0; i < association->allowed_qos.count && i < MOST_QOS; i++) {
        account_qos.qos = association->allowed_qos.items[i];
        if (gpustat_find_qos(policy, account_qos.qos) != usual)
            add_once(pool, list, account_qos);
    }
}

struct gpustat_account_qos_list gpustat_list_account_qos(struct gpustat_pool *pool,
                                                         const struct gpustat_policy *policy,
                                                         const struct gpustat_request *request)
{
    struct gpustat_account_qos_list list = {0};
    add_once(pool, &list, (struct gpustat_account_qos){request->account, request->qos});

    for (size_t i = 0; policy && i < policy->association_count; i++) {
        const struct gpustat_association *association = &policy->associations[i];
        bool is_own = association->user && association->uid == request->uid;
        if (is_own && (!request->account || is_for_job(association, request)))
            add_qos_of(pool, policy, association, request, &list);
    }
    return list;
}

/* From 24.11, `names` may be a comma list. */
static bool takes_qos(struct gpustat_pool *pool, const struct gpustat_policy *policy,
                      const char *names)
{
    if (!policy->has_accounting || !policy->has_records || !policy->enforces_qos)
        return true;

    struct gpustat_list wanted = {0};
    gpustat_list_split(pool, &wanted, names);
    for (size_t i = 0; i < wanted.count; i++)
        if (!gpustat_find_qos(policy, wanted.items[i]))
            return false;
    return true;
}

static const char *own_accounts(struct gpustat_pool *pool, const struct gpustat_state *state,
                                int64_t uid)
{
    struct gpustat_list names = {0};

    for (size_t c = 0; c < state->cluster_count; c++) {
        const struct gpustat_policy *policy = state->clusters[c].policy;
        for (size_t i = 0; i < policy->association_count; i++)
            if (policy->associations[i].user && policy->associations[i].uid == uid)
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
        if (!policy)
            return 0;

        if (!policy->lacks_account)
            account_exists = true;
        if (takes_qos(pool, policy, request->qos))
            qos_exists = true;
    }

    if (!account_exists)
        return gpustat_fail(error, "no account '%s'; the accounts of %s are: %s", request->account,
                            request->user, own_accounts(pool, state, request->uid));
    if (!qos_exists)
        return gpustat_fail(error, "no QOS '%s'; the QOS are: %s", request->qos,
                            all_qos(pool, state));
    return 0;
}
