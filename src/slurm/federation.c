/* The call that finds the other clusters of a federation. */
#include "libslurm.h"
#include "session.h"

#include <strings.h>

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
    if (names.count == 0)
        return NULL;

    gpustat_list_sort(&names);
    return gpustat_list_join(pool, &names, ",");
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

        void *federation = NULL;
        *api->working_cluster_rec = slurm->replies[i].remote;
        if (api->slurm_load_federation(&federation) != 0)
            result = gpustat_slurm_fail(slurm, "federation", error);
        *api->working_cluster_rec = NULL;

        if (federation) {
            struct gpustat_cluster *cluster = &state->clusters[i];
            cluster->siblings = list_siblings(slurm, pool, federation, cluster->name);
            api->slurm_destroy_federation_rec(federation);
        }
    }
    return result;
}
