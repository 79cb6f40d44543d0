/* A job's priority, as Slurm's two plugins give it, and the order of the queue. */
#include "access.h"

#include <math.h>

/* priority/basic counts down from here. */
#define TOP_PRIORITY 0xffff0000

static bool preempts(const struct gpustat_qos *first, const struct gpustat_qos *second)
{
    return first && second && first != second && gpustat_list_has(&first->preempts, second->name);
}

int gpustat_compare_keys(const struct gpustat_sort_key *a, const struct gpustat_sort_key *b)
{
    if (preempts(a->qos, b->qos))
        return -1;
    if (preempts(b->qos, a->qos))
        return 1;

    if (a->has_reservation != b->has_reservation)
        return a->has_reservation ? -1 : 1;
    if (a->tier != b->tier)
        return gpustat_order(b->tier, a->tier);
    if (a->priority != b->priority)
        return gpustat_order(b->priority, a->priority);
    if (a->submit_time != b->submit_time)
        return gpustat_order(a->submit_time, b->submit_time);
    return gpustat_order(a->id, b->id);
}

static double job_size_factor(const struct gpustat_schedule *schedule,
                              const struct gpustat_candidate *candidate, int64_t cpus_per_node)
{
    double nodes = (double)candidate->request.nodes;
    double of_nodes = nodes / fmax((double)schedule->cluster_nodes, 1);
    double of_cpus = nodes * (double)cpus_per_node / fmax((double)schedule->cluster_cpus, 1);
    double factor = (of_nodes + of_cpus) / 2;

    if (schedule->small_relative_to_time)
        factor = fmax(of_nodes, of_cpus) /
                 fmax((double)candidate->time_limit / GPUSTAT_MINUTE_SECONDS, 1);
    return fmin(fmax(schedule->favor_small ? 1 - factor : factor, 0), 1);
}

/* The amount in a list such as "cpu=64,mem=500G", with memory in MiB. 0 if it is not there. */
static double amount_in(const char *list, struct gpustat_span tres)
{
    struct gpustat_span rest = gpustat_span_of(list);

    for (struct gpustat_span item, name; gpustat_span_next(&rest, ',', &item);) {
        double amount = 0;
        if (gpustat_span_next(&item, '=', &name) && name.length == tres.length &&
            strncasecmp(name.at, tres.at, name.length) == 0 && gpustat_span_decimal(&item, &amount))
            return amount * gpustat_unit_of(item, tres);
    }
    return 0;
}

double gpustat_partition_priority(const struct gpustat_sched *sched,
                                  const struct gpustat_candidate *candidate)
{
    double sum = (double)candidate->partition->priority_part / GPUSTAT_MILLION;
    struct gpustat_span rest = gpustat_span_of(sched->schedule->weight_tres);
    if (rest.length == 0 || candidate->nodes.count == 0)
        return sum;

    struct gpustat_node_grant share = gpustat_least_grant(sched, candidate);
    for (struct gpustat_span item, tres; gpustat_span_next(&rest, ',', &item);) {
        double weight = 0;
        if (!gpustat_span_next(&item, '=', &tres) || !gpustat_span_decimal(&item, &weight))
            continue;

        double total =
            sched->schedule->no_normal_tres ? 1 : amount_in(candidate->partition->tres, tres);
        if (total > 0)
            sum += weight * (double)gpustat_charge(sched, candidate, &share, tres) / total;
    }
    return sum;
}

int64_t gpustat_new_priority(const struct gpustat_sched *sched,
                             const struct gpustat_candidate *candidate)
{
    const struct gpustat_schedule *schedule = sched->schedule;
    const struct gpustat_job_limits *limits = candidate->limits;
    int64_t lowest = sched->cache->lowest_priority;

    if (schedule->priority_type == GPUSTAT_PRIORITY_BASIC)
        return gpustat_max((lowest ? lowest : TOP_PRIORITY) - 1 - candidate->request.nice, 1);

    const struct gpustat_policy *policy = sched->cluster->policy;
    if (schedule->priority_type != GPUSTAT_PRIORITY_MULTIFACTOR || !policy ||
        (policy->gives_priority && !limits->association && limits->doubt))
        return 0;

    double sum = gpustat_partition_priority(sched, candidate) - (double)candidate->request.nice;
    if (limits->association)
        sum += (double)limits->association->priority_part / GPUSTAT_MILLION;
    if (limits->job_qos)
        sum += (double)limits->job_qos->priority_part / GPUSTAT_MILLION;
    if (schedule->weight_job_size && candidate->nodes.count)
        sum += (double)schedule->weight_job_size *
               job_size_factor(schedule, candidate, gpustat_least_grant(sched, candidate).cpus);

    return (int64_t)fmin(fmax(sum, 1), UINT32_MAX);
}
