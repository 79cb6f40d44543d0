#include "limits/policy.h"
#include "save.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
