#include "privacy.h"

#include "groups.h"
#include "model/policy/policy.h"
#include "snapshot.h"

bool gpustat_holds_private_data(const struct gpustat_state *state)
{
    for (size_t i = 0; i < state->cluster_count; i++) {
        const struct gpustat_cluster *cluster = &state->clusters[i];

        int64_t held = GPUSTAT_PRIVATE_NODES | GPUSTAT_PRIVATE_PARTITIONS;
        if (state->has_jobs)
            held |= GPUSTAT_PRIVATE_JOBS;
        if (cluster->reservation_count)
            held |= GPUSTAT_PRIVATE_RESERVATIONS;

        if ((cluster->flags & held) || (gpustat_private_kinds(state) & GPUSTAT_PRIVATE_LIMITS))
            return true;
    }
    return false;
}

int64_t gpustat_private_kinds(const struct gpustat_state *state)
{
    int64_t held =
        GPUSTAT_PRIVATE_NODES | GPUSTAT_PRIVATE_PARTITIONS | GPUSTAT_PRIVATE_RESERVATIONS;
    if (state->has_jobs)
        held |= GPUSTAT_PRIVATE_JOBS;

    int64_t kinds = 0;
    for (size_t i = 0; i < state->cluster_count; i++) {
        const struct gpustat_cluster *cluster = &state->clusters[i];
        kinds |= cluster->flags & held;
        if (state->has_jobs && cluster->policy && cluster->policy->is_private)
            kinds |= GPUSTAT_PRIVATE_LIMITS;
    }
    return kinds;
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
    if (gpustat_private_kinds(state) & shown)
        return true;

    /* A hidden partition that was asked for, with -a or by name, is there by the writer's choice.
     */
    if (query->all || query->partitions.count)
        return false;

    for (size_t c = 0; c < state->cluster_count; c++)
        if (shows_group_partition(&state->clusters[c]))
            return true;
    return false;
}
