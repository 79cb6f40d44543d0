#include "save.h"
#include "util/map.h"

#include <grp.h>
#include <pwd.h>
#include <strings.h>
#include <unistd.h>

/* This user's groups, looked up when first needed. */
struct membership {
    bool known;
    struct gpustat_map gids; /* in decimal */
};

bool gpustat_is_for_groups(const struct gpustat_partition *partition)
{
    const char *groups = partition->allow_groups;
    return groups && *groups && strcasecmp(groups, "ALL") != 0;
}

const char *gpustat_allowed_gids(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition)
{
    struct gpustat_list names = {0};
    gpustat_list_split(pool, &names, partition->allow_groups);

    struct gpustat_list gids = {0};
    for (size_t i = 0; i < names.count; i++) {
        const struct group *group = getgrnam(names.items[i]);
        if (group)
            gpustat_list_add(pool, &gids, gpustat_print(pool, "%u", group->gr_gid));
    }
    return gpustat_list_join(pool, &gids, ",");
}

/* Slurm goes by the group database, not by the groups that this process happens to have. */
static void look_up(struct gpustat_pool *pool, struct membership *me)
{
    const struct passwd *user = getpwuid(geteuid());
    me->known = true;
    if (!user)
        return;

    /* The first call only counts them. */
    int count = 0;
    getgrouplist(user->pw_name, user->pw_gid, &(gid_t){0}, &count);
    gid_t *gids = gpustat_alloc(pool, (size_t)count, sizeof *gids);
    if (!gids || getgrouplist(user->pw_name, user->pw_gid, gids, &count) < 0)
        return;

    for (int i = 0; i < count; i++)
        gpustat_map_put(pool, &me->gids, gpustat_span_of(gpustat_print(pool, "%u", gids[i])), me);
}

static bool is_in_any(struct gpustat_pool *pool, struct membership *me, const char *gids)
{
    if (!me->known)
        look_up(pool, me);

    for (struct gpustat_span rest = gpustat_span_of(gids), gid;
         gpustat_span_next(&rest, ',', &gid);)
        if (gpustat_map_get(&me->gids, gid))
            return true;
    return false;
}

void gpustat_hide_from_outsiders(struct gpustat_pool *pool, struct gpustat_state *state)
{
    struct membership me = {0};

    for (size_t c = 0; c < state->cluster_count; c++) {
        struct gpustat_cluster *cluster = &state->clusters[c];

        /* In a snapshot that flag speaks of its writer. */
        bool is_admin = !state->file && (cluster->flags & GPUSTAT_READ_BY_ADMIN);
        if (is_admin || geteuid() == 0)
            continue;

        for (size_t p = 0; p < cluster->partition_count; p++) {
            struct gpustat_partition *partition = &cluster->partitions[p];
            if (gpustat_is_for_groups(partition) &&
                !is_in_any(pool, &me, gpustat_allowed_gids(pool, partition)))
                partition->flags |= GPUSTAT_PARTITION_HIDDEN;
        }
    }
}

bool gpustat_lacks_own_partitions(struct gpustat_pool *pool, const struct gpustat_state *state)
{
    struct membership me = {0};

    for (size_t c = 0; c < state->cluster_count; c++) {
        const char *gids = state->clusters[c].withheld_gids;
        if (gids && (geteuid() == 0 || is_in_any(pool, &me, gids)))
            return true;
    }
    return false;
}
