/* What Slurm keeps from some users, by PrivateData or by AllowGroups. */
#include "limits/policy.h"
#include "save.h"
#include "util/map.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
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
    if (getgrouplist(user->pw_name, user->pw_gid, gids, &count) < 0)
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

static int64_t private_kinds(const struct gpustat_state *state,
                             const struct gpustat_cluster *cluster)
{
    int64_t held = GPUSTAT_PRIVATE_SITE;
    if (state->has_jobs)
        held |= GPUSTAT_PRIVATE_JOBS;

    /* That an admin sees no reservation is more than others know. */
    if (cluster->reservation_count || (cluster->flags & GPUSTAT_READ_BY_ADMIN))
        held |= GPUSTAT_PRIVATE_RESERVATIONS;

    bool has_private_limits = state->has_jobs && cluster->policy && cluster->policy->is_private;
    return (cluster->flags & held) | (has_private_limits ? GPUSTAT_PRIVATE_LIMITS : 0);
}

bool gpustat_holds_private_data(const struct gpustat_state *state, int64_t shown)
{
    for (size_t i = 0; i < state->cluster_count; i++)
        if (private_kinds(state, &state->clusters[i]) & shown)
            return true;
    return false;
}

static bool shows_group_partition(const struct gpustat_cluster *cluster)
{
    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        if (gpustat_is_for_groups(partition) && !(partition->flags & GPUSTAT_PARTITION_HIDDEN))
            return true;
    }
    return false;
}

bool gpustat_report_is_private(const struct gpustat_state *state, const struct gpustat_query *query,
                               int64_t shown)
{
    if (gpustat_holds_private_data(state, shown))
        return true;

    /* Slurm shows a hidden partition to anyone who asks for it, with -a or by name. */
    if (query->all || query->partitions.count)
        return false;

    for (size_t c = 0; c < state->cluster_count; c++)
        if (shows_group_partition(&state->clusters[c]))
            return true;
    return false;
}

void gpustat_drop_private(struct gpustat_state *state)
{
    if (gpustat_holds_private_data(state, GPUSTAT_PRIVATE_JOBS))
        state->has_jobs = false;

    for (size_t i = 0; i < state->cluster_count; i++) {
        struct gpustat_cluster *cluster = &state->clusters[i];
        if (!state->has_jobs)
            cluster->job_count = 0;

        /* As for any user, a node's flag is then the only sign of its reservation. */
        if (cluster->flags & GPUSTAT_PRIVATE_RESERVATIONS) {
            cluster->reservation_count = 0;
            cluster->flags &= ~(int64_t)GPUSTAT_READ_BY_ADMIN;
        }
    }
}

bool gpustat_is_closed_input(const char *path)
{
    struct stat status;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status);

    return result < 0 || !S_ISREG(status.st_mode) || !(status.st_mode & S_IROTH);
}
