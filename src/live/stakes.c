#include "job_gpus.h"

#include <math.h>

struct gpustat_stakes gpustat_stakes_on(struct gpustat_pool *pool,
                                        const struct gpustat_joined_node *joined)
{
    struct gpustat_stakes stakes = {0};
    int64_t gpus = 0;

    for (const struct gpustat_holding *held = joined ? joined->holdings : NULL; held;
         held = held->next_on_node) {
        /* A job's holdings are next to each other. */
        gpus += held->gpus;
        if (held->next_on_node && held->next_on_node->job == held->job)
            continue;

        struct gpustat_stake *stake = GPUSTAT_APPEND(pool, stakes.at, stakes.count);
        if (stake)
            *stake = (struct gpustat_stake){
                .job = held->job,
                .gpus = gpustat_max(gpus, 1),
                .is_share = gpus == 0,
                .idle = GPUSTAT_NOT_KNOWN,
            };
        gpus = 0;
    }
    return stakes;
}

bool gpustat_has_device(struct gpustat_ids devices, size_t position)
{
    for (size_t i = 0; i < devices.count; i++)
        if (devices.at[i] == position)
            return true;
    return false;
}

bool gpustat_is_claimed(const struct gpustat_probed *probed, size_t position)
{
    for (size_t i = 0; i < probed->stakes.count; i++)
        if (gpustat_has_device(probed->stakes.at[i].devices, position))
            return true;
    return false;
}

bool gpustat_counts_differ(const struct gpustat_probed *probed)
{
    for (size_t i = 0; i < probed->host.device_count; i++)
        if (probed->host.devices[i].mig)
            return true;
    return probed->joined->mig || probed->joined->node->unreadable;
}

bool gpustat_is_rest_free(const struct gpustat_probed *probed)
{
    const struct gpustat_joined_node *joined = probed->joined;
    if (joined->allocated == 0)
        return !joined->node->unreadable;

    int64_t claimed = 0;
    for (size_t i = 0; i < probed->host.device_count; i++)
        if (gpustat_is_claimed(probed, i))
            claimed++;
    return claimed >= joined->allocated && !gpustat_counts_differ(probed);
}

struct gpustat_device gpustat_device_among(const struct gpustat_host *host,
                                           struct gpustat_ids devices, size_t position)
{
    struct gpustat_device device = host->devices[position];

    bool has_whole_card = device.card == 0;
    for (size_t i = 0; i < devices.count; i++)
        if (devices.at[i] != position && host->devices[devices.at[i]].card == device.card)
            has_whole_card = true;

    if (!has_whole_card)
        device.power_w = NAN;
    return device;
}

/* Neither graphics processes (EGL, Vulkan) nor those of another PID namespace are listed, so an
 * empty list alone proves nothing. */
enum gpustat_use gpustat_use_of(const struct gpustat_device *device)
{
    if (device->processes > 0 || device->util_pct > 0)
        return GPUSTAT_BUSY;
    if (device->processes == 0 && device->util_pct == 0 &&
        device->mem_used_mib <= GPUSTAT_IDLE_MEMORY_MIB)
        return GPUSTAT_IDLE;
    return GPUSTAT_IN_DOUBT;
}

bool gpustat_may_hold(const struct gpustat_probed *probed, const struct gpustat_stake *stake,
                      size_t position)
{
    if (gpustat_has_device(stake->devices, position))
        return true;
    return !stake->is_tied && (stake->is_share || !gpustat_is_claimed(probed, position));
}

/* Whoever holds more GPUs than may be at work for it leaves the others idle. */
static int64_t idle_of(const struct gpustat_probed *probed, const struct gpustat_stake *stake)
{
    const struct gpustat_host *host = &probed->host;
    bool is_whole = stake->is_tied && (int64_t)stake->devices.count >= stake->gpus;

    /* A login may see only some slices of a card, so an idle card proves nothing. */
    if (stake->failure || (!is_whole && gpustat_counts_differ(probed)))
        return GPUSTAT_NOT_KNOWN;

    int64_t unseen = gpustat_max(0, probed->joined->total - (int64_t)host->device_count);
    int64_t may_be_busy = is_whole ? 0 : unseen;
    bool is_exact = is_whole;

    for (size_t i = 0; i < host->device_count; i++) {
        enum gpustat_use use = gpustat_use_of(&host->devices[i]);
        if (use == GPUSTAT_IDLE || !gpustat_may_hold(probed, stake, i))
            continue;

        may_be_busy++;
        if (use == GPUSTAT_IN_DOUBT)
            is_exact = false;
    }

    /* A lower bound of zero says nothing. */
    int64_t idle = gpustat_max(0, stake->gpus - may_be_busy);
    return idle > 0 || is_exact ? idle : GPUSTAT_NOT_KNOWN;
}

void gpustat_count_idle(struct gpustat_probed *probed)
{
    for (size_t i = 0; i < probed->stakes.count; i++)
        probed->stakes.at[i].idle = idle_of(probed, &probed->stakes.at[i]);
}
