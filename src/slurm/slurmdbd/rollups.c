#include "rollups.h"

#include "database.h"
#include "util/map.h"
#include "util/pool.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* The rollups of one owner, while they are put together from slurmdbd's row for each TRES. */
struct owner {
    struct gpustat_pool *pool;
    const struct gpustat_tres_ids *ids;
    struct gpustat_rollups *rollups;
    struct gpustat_rollup names;
    struct gpustat_groups starts; /* of size_t: 1 more than the position among the rollups */
    int64_t from, to;
};

static bool is_of_gpus(const struct gpustat_tres_ids *ids, int64_t id)
{
    for (size_t i = 0; i < ids->type_count; i++)
        if (ids->types[i].id == id)
            return true;
    return id == ids->gpu;
}

/* An association can have several rows for one TRES, as for each QOS. */
static void add_row(struct owner *owner, int64_t start, int64_t id, int64_t seconds)
{
    struct gpustat_rollups *rollups = owner->rollups;
    if (start < owner->from || start >= owner->to || !is_of_gpus(owner->ids, id))
        return;

    const char *key[3] = {gpustat_print(owner->pool, "%" PRId64, start)};
    size_t *place = gpustat_group(owner->pool, &owner->starts, sizeof *place, key, &(bool){false});
    if (!*place) {
        *GPUSTAT_APPEND(owner->pool, rollups->at, rollups->count) = owner->names;
        *place = rollups->count;
    }

    struct gpustat_rollup *rollup = &rollups->at[*place - 1];
    rollup->start = start;
    rollup->tres = gpustat_print(owner->pool, "%" PRId64 "=%" PRId64 ",%s", id,
                                 seconds + gpustat_max(0, gpustat_tres_value(rollup->tres, id)),
                                 gpustat_span_of(rollup->tres).at);
}

static void *list_of(const struct gpustat_database *database, const char *item)
{
    void *list = database->slurm->api.slurm_list_create(NULL);
    if (item)
        database->slurm->api.slurm_list_append(list, (char *)item);
    return list;
}

int gpustat_read_cluster_rollups(struct gpustat_database *database, struct gpustat_pool *pool,
                                 const char *cluster, int64_t from, int64_t to,
                                 struct gpustat_rollups *rollups, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    slurmdb_cluster_cond_t condition;
    api->slurmdb_init_cluster_cond(&condition, false);
    condition.cluster_list = list_of(database, cluster);
    condition.with_usage = 1;
    condition.usage_start = from;
    condition.usage_end = to;

    gpustat_begin_query(database);
    void *list = api->slurmdb_clusters_get(database->connection, &condition);
    int result = list ? 0 : gpustat_fail_to_ask(database, error);
    api->slurm_list_destroy(condition.cluster_list);

    struct owner owner = {pool, &database->tres, rollups, .from = from, .to = to};
    struct gpustat_items clusters = gpustat_items_of(database->slurm, pool, list);
    void *usage =
        clusters.count ? ((slurmdb_cluster_rec_t *)clusters.at[0])->accounting_list : NULL;
    struct gpustat_items rows = gpustat_items_of(database->slurm, pool, usage);
    for (size_t i = 0; i < rows.count; i++) {
        const slurmdb_cluster_accounting_rec_t *row = rows.at[i];
        add_row(&owner, row->period_start, row->tres_rec.id, (int64_t)row->alloc_secs);
    }

    if (list)
        api->slurm_list_destroy(list);
    return result;
}

static bool is_in_scope(const struct gpustat_scope *scope, const slurmdb_assoc_rec_t *association)
{
    if (gpustat_span_of(association->user).length == 0)
        return false;

    return scope->is_everyones || strcmp(association->user, scope->user) == 0 ||
           gpustat_list_has(&scope->accounts, association->acct);
}

static const char *key_of(struct gpustat_pool *pool, const slurmdb_assoc_rec_t *association)
{
    return gpustat_print(pool, "%s %s", association->acct, gpustat_span_of(association->user).at);
}

static void add_associations(const struct gpustat_database *database,
                             const struct gpustat_scope *scope, void *list, struct owner blank)
{
    struct gpustat_pool *pool = blank.pool;
    struct gpustat_items associations = gpustat_items_of(database->slurm, pool, list);
    struct gpustat_map without_partition = {0};

    for (size_t a = 0; GPUSTAT_USAGE_BY_LINEAGE && a < associations.count; a++) {
        const slurmdb_assoc_rec_t *association = associations.at[a];
        if (gpustat_span_of(association->partition).length == 0)
            gpustat_set_add(pool, &without_partition, key_of(pool, association));
    }

    for (size_t a = 0; a < associations.count; a++) {
        const slurmdb_assoc_rec_t *association = associations.at[a];
        bool is_included = gpustat_span_of(association->partition).length &&
                           gpustat_set_has(&without_partition, key_of(pool, association));
        if (is_included || !is_in_scope(scope, association))
            continue;

        struct owner owner = blank;
        owner.names.user = gpustat_copy_of(pool, association->user);
        owner.names.account = gpustat_copy_of(pool, association->acct);

        struct gpustat_items rows =
            gpustat_items_of(database->slurm, pool, association->accounting_list);
        for (size_t i = 0; i < rows.count; i++) {
            const slurmdb_accounting_rec_t *row = rows.at[i];
            add_row(&owner, row->period_start, row->tres_rec.id, (int64_t)row->alloc_secs);
        }
    }
}

int gpustat_read_user_rollups(struct gpustat_database *database, struct gpustat_pool *pool,
                              const char *cluster, const struct gpustat_scope *scope, int64_t from,
                              int64_t to, struct gpustat_rollups *rollups,
                              struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;

    /* An empty list of users leaves out the accounts' own associations, which repeat theirs. */
    slurmdb_assoc_cond_t condition = {
        .cluster_list = list_of(database, cluster),
        .user_list =
            list_of(database, scope->is_everyones || scope->accounts.count ? NULL : scope->user),
        .usage_start = from,
        .usage_end = to,
    };
    gpustat_ask_for_bare_associations(&condition);
    gpustat_ask_for_usage(&condition);

    gpustat_begin_query(database);
    void *list = api->slurmdb_associations_get(database->connection, &condition);
    int result = list || errno == ESLURM_ACCESS_DENIED ? 0 : gpustat_fail_to_ask(database, error);
    api->slurm_list_destroy(condition.cluster_list);
    api->slurm_list_destroy(condition.user_list);

    add_associations(database, scope, list,
                     (struct owner){pool, &database->tres, rollups, .from = from, .to = to});
    if (list)
        api->slurm_list_destroy(list);
    return result;
}

/* Under PrivateData, an operator sees all jobs, and a coordinator those of their accounts. */
static int widen_scope(struct gpustat_database *database, struct gpustat_scope *scope,
                       struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->table->pool;
    slurmdb_assoc_cond_t names = {.user_list = list_of(database, scope->user)};
    slurmdb_user_cond_t condition = {.assoc_cond = &names, .with_coords = 1};

    gpustat_begin_query(database);
    void *list = api->slurmdb_users_get(database->connection, &condition);
    int result = list || errno == ESLURM_ACCESS_DENIED ? 0 : gpustat_fail_to_ask(database, error);
    api->slurm_list_destroy(names.user_list);

    struct gpustat_items users = gpustat_items_of(database->slurm, pool, list);
    for (size_t u = 0; u < users.count; u++) {
        const slurmdb_user_rec_t *user = users.at[u];
        struct gpustat_items accounts = gpustat_items_of(database->slurm, pool, user->coord_accts);

        scope->is_everyones = user->admin_level >= SLURMDB_ADMIN_OPERATOR;
        for (size_t i = 0; i < accounts.count; i++)
            gpustat_list_add(pool, &scope->accounts,
                             gpustat_copy_of(pool, ((slurmdb_coord_rec_t *)accounts.at[i])->name));
    }

    if (list)
        api->slurm_list_destroy(list);
    return result;
}

int gpustat_find_scope(struct gpustat_database *database, struct gpustat_scope *scope,
                       struct gpustat_error *error)
{
    *scope = (struct gpustat_scope){
        .is_everyones = !database->users && !gpustat_may_hide_jobs(database),
        .user = gpustat_user_name(database->slurm, getuid()),
    };

    return scope->is_everyones || database->users ? 0 : widen_scope(database, scope, error);
}
