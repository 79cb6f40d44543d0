#include "access.h"

#include "limits/limits.h"
#include "sched/sbatch/desc.h"
#include "select.h"
#include "util/units.h"

#include <inttypes.h>

/* A reservation lists either those who may use it, or after a minus sign those who may not. */
static bool is_listed(const char *list, const struct gpustat_list *names)
{
    if (!list || !*list)
        return true;

    struct gpustat_span rest = gpustat_span_of(list);
    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);) {
        gpustat_span_skip(&item, "-");
        for (size_t i = 0; i < names->count; i++)
            if (names->items[i] && gpustat_span_is(item, names->items[i]))
                return *list != '-';
    }
    return *list == '-';
}

static bool is_named(const char *list, const char *name)
{
    return is_listed(list, &(struct gpustat_list){1, &name});
}

/* False if that is not told. */
static bool may_use(const struct gpustat_sched *sched,
                    const struct gpustat_reservation *reservation,
                    const struct gpustat_candidate *candidate)
{
    const struct gpustat_request *request = &candidate->request;
    const struct gpustat_job_limits *limits = candidate->limits;
    const char *account = request->account;

    /* A reservation is open to the accounts below those that it names. */
    struct gpustat_list accounts = {0};
    for (const struct gpustat_association *at = limits->association; at; at = at->parent)
        gpustat_list_add(sched->pool, &accounts, at->account);
    if (accounts.count == 0)
        accounts = (struct gpustat_list){1, &account};

    return gpustat_has_access_list(reservation) && is_named(reservation->users, request->user) &&
           is_listed(reservation->groups, &request->groups) &&
           is_listed(reservation->accounts, &accounts) && is_named(reservation->qos, limits->qos) &&
           is_named(reservation->partitions, candidate->partition->name);
}

bool gpustat_is_drawn_in(const struct gpustat_sched *sched,
                         const struct gpustat_reservation *reservation,
                         const struct gpustat_candidate *candidate)
{
    if (!reservation->is_magnetic || reservation->end <= sched->now ||
        !may_use(sched, reservation, candidate))
        return false;

    /* Before 25.11, it also draws in jobs that will be killed at its end. */
    int64_t start = gpustat_max(reservation->start, sched->now + GPUSTAT_MINUTE_SECONDS);
    return start + candidate->time_limit <= reservation->end ||
           !gpustat_runs_at_least(sched->cluster, 25, 11);
}

static const char *why_no_access(struct gpustat_pool *pool, const struct gpustat_request *request,
                                 const struct gpustat_partition *partition)
{
    bool is_root = request->uid == 0;

    /* One that is only DOWN still queues jobs, so that is a matter of waiting. */
    if (partition->flags & GPUSTAT_PARTITION_NO_SUBMIT)
        return "the partition accepts no jobs";
    if ((partition->flags & GPUSTAT_PARTITION_ROOT_ONLY) && !is_root)
        return "no access: the partition is for root only";
    if ((partition->flags & GPUSTAT_PARTITION_NEEDS_RESERVATION) && !request->reservation)
        return "no access: the partition needs a reservation";

    /* AllowGroups does not bind root. */
    const char *groups = partition->allow_groups;
    if (!is_root && !gpustat_is_admitted(&request->groups, groups, NULL))
        return gpustat_print(pool, "no access: the partition is for group %s", groups);
    return NULL;
}

const char *gpustat_why_barred(const struct gpustat_sched *sched,
                               const struct gpustat_candidate *candidate)
{
    const struct gpustat_request *request = &candidate->request;
    const struct gpustat_reservation *reservation = candidate->reservation;

    const char *why =
        request->is_submitted ? NULL : why_no_access(sched->pool, request, candidate->partition);
    if (!why && request->reservation && !reservation)
        why = "the reservation is not on this cluster";
    if (!why)
        why = gpustat_why_excluded(sched->pool, candidate->partition, candidate->limits);

    if (!why && reservation && !request->is_submitted && gpustat_has_access_list(reservation) &&
        !may_use(sched, reservation, candidate))
        why = gpustat_print(sched->pool, "no access: reservation %s is for others",
                            reservation->name);
    return why;
}

const char *gpustat_note_on_memory(struct gpustat_pool *pool, const struct gpustat_request *request,
                                   int64_t needed_mib)
{
    if (request->all_memory || request->mem_per_cpu_mib || request->mem_per_gpu_mib ||
        needed_mib == request->mem_mib)
        return "";

    const char *size = gpustat_size_text(pool, needed_mib);
    if (request->mem_mib)
        return gpustat_print(pool, ", and DefMemPerGPU makes the job need %s", size);
    return gpustat_print(pool, ", and without --mem a job takes %s", size);
}

const char *gpustat_why_over_partition_limit(const struct gpustat_sched *sched,
                                             const struct gpustat_candidate *candidate)
{
    const struct gpustat_partition *partition = candidate->partition;
    struct gpustat_pool *pool = sched->pool;
    int64_t nodes = candidate->request.nodes;
    int lifted = candidate->limits->lifted;

    if (nodes < partition->min_nodes && !(lifted & GPUSTAT_LIFTS_MIN_NODES))
        return gpustat_print(pool, "the partition's jobs have at least %" PRId64 " nodes",
                             partition->min_nodes);
    if (nodes > partition->max_nodes && !(lifted & GPUSTAT_LIFTS_MAX_NODES))
        return gpustat_print(pool, "the partition's jobs have at most %" PRId64 " nodes",
                             partition->max_nodes);

    int64_t asked = partition->max_mem_per_node > 0 ? gpustat_memory_asked(sched, candidate) : 0;
    if (asked <= gpustat_max(partition->max_mem_per_node, 0))
        return NULL;
    return gpustat_print(pool, "the partition allows %s of memory per node%s",
                         gpustat_size_text(pool, partition->max_mem_per_node),
                         gpustat_note_on_memory(pool, &candidate->request, asked));
}

/* Each amount is looked at only on the nodes that have enough of the one before. */
static const char *why_no_node_fits(const struct gpustat_sched *sched,
                                    const struct gpustat_candidate *candidate)
{
    const struct gpustat_request *request = &candidate->request;
    struct gpustat_pool *pool = sched->pool;
    struct gpustat_job_test test = {.sched = sched, .candidate = candidate};
    struct gpustat_node_grant most = {0};
    struct gpustat_node_grant needed = {0};
    const char *lacked = NULL;

    for (size_t i = 0; i < candidate->nodes.count; i++) {
        gpustat_test_node(&test, candidate->nodes.at[i]);
        if (test.share.fits)
            return "the reservation has none of these nodes";

        const struct gpustat_node *node = test.share.node->node;
        int64_t cpus = gpustat_min(node->cpus, candidate->partition->max_cpus_per_node);

        const char *lack = gpustat_hardware_lacked(request, node);
        if (lack) {
            lacked = lack;
            continue;
        }

        needed.node = test.share.node;
        most.gpus = gpustat_max(most.gpus, test.share.node_gpus);
        if (test.share.node_gpus < request->gpus)
            continue;
        needed = test.share;
        most.cpus = gpustat_max(most.cpus, cpus);
        if (cpus >= needed.cpus)
            most.mem_mib = gpustat_max(most.mem_mib, node->mem_mib);
    }

    if (!needed.node)
        return gpustat_print(pool, "no node has %s", lacked);
    if (most.gpus < request->gpus)
        return gpustat_print(pool, "no node is that large: at most %" PRId64 " of these GPUs",
                             most.gpus);
    if (most.mem_mib)
        return gpustat_print(pool, "no node is that large: at most %s of memory%s",
                             gpustat_size_text(pool, most.mem_mib),
                             gpustat_note_on_memory(pool, request, needed.mem_needed_mib));

    const char *note = "";
    if (request->desc && request->desc->size.threads_per_core)
        note = gpustat_print(pool, ", and with its idle threads it takes %" PRId64, needed.cpus);
    else if (gpustat_max(request->cpus, request->min_cpus) <= most.cpus)
        note = gpustat_print(pool, ", and the partition's rules make it %" PRId64, needed.cpus);
    return gpustat_print(pool, "no node is that large: at most %" PRId64 " CPUs%s", most.cpus,
                         note);
}

const char *gpustat_why_too_large(const struct gpustat_sched *sched,
                                  const struct gpustat_candidate *candidate)
{
    const char *why = candidate->nodes.count ? gpustat_why_over_partition_limit(sched, candidate)
                                             : "the partition has no such nodes";
    if (why)
        return why;

    struct gpustat_job_test test = {.sched = sched, .candidate = candidate};
    int64_t large_enough = 0;

    for (size_t i = 0; i < candidate->nodes.count; i++)
        if (gpustat_test_node(&test, candidate->nodes.at[i]) &&
            ++large_enough == candidate->request.nodes)
            return NULL;

    if (large_enough == 0)
        return why_no_node_fits(sched, candidate);
    return gpustat_print(sched->pool, "only %" PRId64 " of its nodes %s that large", large_enough,
                         large_enough == 1 ? "is" : "are");
}
