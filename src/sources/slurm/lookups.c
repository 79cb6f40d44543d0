#include "lookups.h"

#include "policy.h"

#include <strings.h>
#include <unistd.h>

static const char *list_siblings(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                 const slurmdb_federation_rec_t *federation, const char *own)
{
    struct gpustat_items members = gpustat_items_of(slurm, pool, federation->cluster_list);
    struct gpustat_list names = {0};
    for (size_t i = 0; i < members.count; i++) {
        const slurmdb_cluster_rec_t *member = members.at[i];
        if (member->name && strcasecmp(member->name, own) != 0)
            gpustat_list_add(pool, &names, member->name);
    }

    gpustat_list_sort(&names);
    return names.count ? gpustat_list_join(pool, &names, ",") : NULL;
}

int gpustat_read_siblings(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          struct gpustat_state *state, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    int result = 0;
    for (size_t i = 0; result == 0 && i < slurm->count; i++) {
        /* A federation is made in slurmdbd. */
        if (!gpustat_uses_slurmdbd(slurm->replies[i].conf))
            continue;

        struct gpustat_cluster *cluster = &state->clusters[i];
        void *federation = NULL;
        *api->working_cluster_rec = slurm->replies[i].remote;
        if (api->slurm_load_federation(&federation) != 0)
            result = gpustat_slurm_fail(slurm, "federation", error);
        *api->working_cluster_rec = NULL;

        if (federation) {
            cluster->siblings = list_siblings(slurm, pool, federation, cluster->name);
            api->slurm_destroy_federation_rec(federation);
        }
    }
    return result;
}

/* Adds the accounts of some associations to `names`, and returns whether `wanted` is among them. */
static bool list_accounts(const struct gpustat_slurm *slurm, struct gpustat_pool *pool, void *list,
                          const char *wanted, struct gpustat_list *names)
{
    struct gpustat_items associations = gpustat_items_of(slurm, pool, list);
    for (size_t i = 0; i < associations.count; i++) {
        const slurmdb_assoc_rec_t *association = associations.at[i];
        if (association->acct && strcasecmp(association->acct, wanted) == 0)
            return true;
        if (names && association->acct && association->user)
            gpustat_list_add_once(pool, names, association->acct);
    }
    return false;
}

/* Whether an account that the user has no part in exists, as far as they may know. */
static bool finds_account(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_replies *replies, const char *account)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_ASSOC,
                                            .acct_list = api->slurm_list_create(NULL)};
    assoc_mgr_info_msg_t *reply = NULL;
    api->slurm_list_append(request.acct_list, (char *)account);

    *api->working_cluster_rec = replies->remote;
    bool unanswered = api->slurm_load_assoc_mgr_info(&request, &reply) != 0 || !reply;
    *api->working_cluster_rec = NULL;

    bool found = unanswered || list_accounts(slurm, pool, reply->assoc_list, account, NULL);
    api->slurm_free_assoc_mgr_info_msg(reply);
    api->slurm_list_destroy(request.acct_list);
    return found;
}

static bool takes_account(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_replies *replies, const char *account,
                          struct gpustat_list *own)
{
    /* Unless associations are enforced, Slurm runs a job under any account. */
    if (!(replies->conf->accounting_storage_enforce & GPUSTAT_ENFORCE_ASSOCIATIONS_BIT))
        return true;

    /* An account that is hidden from the user looks like one that does not exist. */
    bool may_be_hidden = (replies->conf->private_data & PRIVATE_DATA_USAGE) && geteuid() != 0;
    return may_be_hidden || list_accounts(slurm, pool, replies->limits->assoc_list, account, own) ||
           finds_account(slurm, pool, replies, account);
}

/* From 24.11, `names` may be a comma list. */
static bool takes_qos(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                      const struct gpustat_replies *replies, const char *names,
                      struct gpustat_list *known)
{
    if (!(replies->conf->accounting_storage_enforce & GPUSTAT_ENFORCE_QOS_BIT))
        return true;

    struct gpustat_policy policy = {.slurm = slurm, .pool = pool, .replies = replies};
    bool has_all = true;
    for (struct gpustat_span rest = gpustat_span_of(names), name;
         gpustat_span_next(&rest, ',', &name);)
        has_all &= gpustat_find_qos(&policy, gpustat_copy(pool, name.at, name.length), -1) != NULL;
    if (has_all)
        return true;

    struct gpustat_items all = gpustat_items_of(slurm, pool, replies->limits->qos_list);
    for (size_t i = 0; i < all.count; i++)
        gpustat_list_add_once(pool, known,
                              gpustat_span_of(((slurmdb_qos_rec_t *)all.at[i])->name).at);
    return false;
}

int gpustat_check_request(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_request *request, struct gpustat_error *error)
{
    bool has_account = !request->account, has_qos = !request->qos;
    struct gpustat_list own_accounts = {0}, all_qos = {0};

    for (size_t i = 0; i < slurm->count && !(has_account && has_qos); i++) {
        struct gpustat_replies *replies = &slurm->replies[i];
        if (!gpustat_uses_slurmdbd(replies->conf))
            return 0;
        if (gpustat_load_limits(slurm, replies, request->user, error) < 0)
            return -1;
        if (!replies->limits)
            return 0;

        has_account =
            has_account || takes_account(slurm, pool, replies, request->account, &own_accounts);
        has_qos = has_qos || takes_qos(slurm, pool, replies, request->qos, &all_qos);
    }

    if (!has_account)
        return gpustat_fail(error, "no account '%s'; the accounts of %s are: %s", request->account,
                            request->user, gpustat_list_choices(pool, &own_accounts));
    if (!has_qos)
        return gpustat_fail(error, "no QOS '%s'; the QOS are: %s", request->qos,
                            gpustat_list_choices(pool, &all_qos));
    return 0;
}
