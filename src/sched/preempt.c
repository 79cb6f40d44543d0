/* Who may preempt whom, by tier or by QOS. Only a job that is cancelled or requeued gives its GPUs
 * up. */
#include "select.h"

bool gpustat_may_preempt(const struct gpustat_sched *sched,
                         const struct gpustat_candidate *candidate)
{
    const struct gpustat_cluster *cluster = sched->cluster;

    if (!(sched->schedule->flags & GPUSTAT_TIERS_PREEMPT))
        return candidate->key.qos && candidate->key.qos->preempts.count;

    for (size_t p = 0; p < cluster->partition_count; p++)
        if (cluster->partitions[p].priority_tier < candidate->key.tier &&
            cluster->partitions[p].preemption == GPUSTAT_PREEMPTION_ENDS)
            return true;
    return false;
}

int64_t gpustat_preempted_at(const struct gpustat_job_test *test,
                             const struct gpustat_running *running)
{
    const struct gpustat_sort_key *key = &test->candidate->key;
    if (!running || running->preemptable_time == 0)
        return 0;

    int64_t from = gpustat_max(running->preemptable_time, test->time);
    const struct gpustat_qos *qos = running->qos;
    const struct gpustat_partition *partition = running->partition;

    /* Preemption within a QOS is not counted on. */
    if (key->qos && qos && qos != key->qos && qos->preemption == GPUSTAT_PREEMPTION_ENDS &&
        gpustat_list_has(&key->qos->preempts, qos->name))
        return from + qos->grace_seconds;

    if ((test->sched->schedule->flags & GPUSTAT_TIERS_PREEMPT) && partition &&
        partition->priority_tier < key->tier && partition->preemption == GPUSTAT_PREEMPTION_ENDS)
        return from + partition->grace_seconds;
    return 0;
}

/* `qos` may be NULL. */
static bool has_preemptor(const struct gpustat_sched *sched, const struct gpustat_qos *qos)
{
    if (qos && qos->preemption != GPUSTAT_NOT_PREEMPTED)
        for (size_t i = 0; i < sched->cluster->policy->qos_count; i++)
            if (gpustat_list_has(&sched->cluster->policy->qos[i].preempts, qos->name))
                return true;
    return false;
}

bool gpustat_may_be_preempted(const struct gpustat_sched *sched,
                              const struct gpustat_running *running)
{
    if (!running || running->preemptable_time == 0)
        return false;
    if (sched->schedule->flags & GPUSTAT_QOS_PREEMPT)
        return has_preemptor(sched, running->qos);

    const struct gpustat_partition *partition = running->partition;
    return partition && partition->preemption == GPUSTAT_PREEMPTION_ENDS &&
           sched->cluster->nodes[running->nodes.at[0]].top_tier > partition->priority_tier;
}

bool gpustat_is_preemptible(const struct gpustat_sched *sched,
                            const struct gpustat_candidate *candidate)
{
    if (has_preemptor(sched, candidate->key.qos))
        return true;

    if ((sched->schedule->flags & GPUSTAT_TIERS_PREEMPT) &&
        candidate->partition->preemption != GPUSTAT_NOT_PREEMPTED)
        for (size_t i = 0; i < candidate->nodes.count; i++)
            if (sched->cluster->nodes[candidate->nodes.at[i]].top_tier > candidate->key.tier)
                return true;
    return false;
}
