#include "job_queue.h"

#include "access.h"
#include "util/map.h"

#include <stdlib.h>

#define NO_PLAN "the snapshot holds no plan (take a new one)"
#define NO_JOBS "backfill tests only so many jobs of a user, and the snapshot holds no jobs"
#define HIDDEN "PrivateData hides the jobs that wait, and Slurm's plan for them"
#define INCOMPLETE "the snapshot's plan does not reach the end of the queue"

int64_t gpustat_bf_limit(const struct gpustat_schedule *schedule, enum gpustat_bf_count kind)
{
    const int64_t limits[GPUSTAT_BF_COUNTS] = {
        [GPUSTAT_BF_USER] = schedule->bf_max_job_user,
        [GPUSTAT_BF_PART] = schedule->bf_max_job_part,
        [GPUSTAT_BF_ASSOC] = schedule->bf_max_job_assoc,
        [GPUSTAT_BF_USER_PART] = schedule->bf_max_job_user_part,
        [GPUSTAT_BF_PART_RESERVE] = schedule->bf_job_part_count_reserve,
    };
    return limits[kind];
}

void gpustat_find_bf_counts(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                            int64_t uid, int64_t association)
{
    struct gpustat_map *counts = &sched->cache->bf_counts;
    int64_t partition = rec->partition - sched->cluster->partitions;

    for (enum gpustat_bf_count kind = 0; kind < GPUSTAT_BF_COUNTS; kind++) {
        if (!gpustat_bf_limit(sched->schedule, kind) || (kind == GPUSTAT_BF_ASSOC && !association))
            continue;

        int64_t numbers[] = {kind, 0, 0};
        if (kind == GPUSTAT_BF_USER || kind == GPUSTAT_BF_USER_PART)
            numbers[1] = uid;
        if (kind != GPUSTAT_BF_USER)
            numbers[2] = kind == GPUSTAT_BF_ASSOC ? association : partition;

        bool is_new = false;
        struct gpustat_span key = {(const char *)numbers, sizeof numbers};
        uint32_t *position = gpustat_cached(sched, counts, key, sizeof *position, &is_new);
        if (is_new)
            *position = (uint32_t)counts->count;
        rec->bf_counts[kind] = *position;
    }
}

static int compare_recs(const void *a, const void *b)
{
    return gpustat_compare_keys(a, b);
}

void gpustat_sort_job_queue(struct gpustat_sched *sched)
{
    if (sched->queue_length)
        qsort(sched->queue, sched->queue_length, sizeof *sched->queue, compare_recs);
}

size_t gpustat_position_of(const struct gpustat_sched *sched, const struct gpustat_sort_key *key)
{
    size_t low = 0;
    size_t high = sched->queue_length;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (gpustat_compare_keys(&sched->queue[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_rec(struct gpustat_sched *sched, const struct gpustat_queue_rec *rec)
{
    *GPUSTAT_APPEND(sched->pool, sched->queue, sched->queue_length) = *rec;
}

static void add_magnetic_recs(struct gpustat_sched *sched, struct gpustat_queue_rec rec)
{
    for (size_t r = 0; r < sched->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &sched->cluster->reservations[r];
        if (!reservation->is_magnetic || reservation->end <= sched->now)
            continue;

        rec.magnet = NULL;
        const struct gpustat_candidate *candidate = gpustat_candidate_of(sched, &rec);
        if (!gpustat_is_drawn_in(sched, reservation, candidate))
            continue;

        struct gpustat_queue_rec drawn = rec;
        drawn.magnet = reservation;
        drawn.candidate = NULL;
        drawn.key.has_reservation = true;
        add_rec(sched, &drawn);
    }
}

static double partition_priority(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec)
{
    const struct gpustat_candidate *candidate =
        sched->schedule->weight_tres ? gpustat_candidate_of(sched, rec) : NULL;

    return gpustat_partition_priority(
        sched, candidate ? candidate : &(struct gpustat_candidate){.partition = rec->partition});
}

/* A record has the priority of the partition that was tried last, and so of the last in order. */
static void spread_priority(struct gpustat_sched *sched, size_t first)
{
    size_t count = sched->queue_length - first;
    if (count < 2 || sched->schedule->priority_type != GPUSTAT_PRIORITY_MULTIFACTOR)
        return;

    struct gpustat_queue_rec *recs = &sched->queue[first];
    int64_t shown = recs->key.priority;
    for (size_t i = 0; i < count; i++)
        recs[i].key.priority = (int64_t)partition_priority(sched, &recs[i]);
    qsort(recs, count, sizeof *recs, compare_recs);

    int64_t rest = shown - recs[count - 1].key.priority;
    for (size_t i = 0; i < count; i++)
        recs[i].key.priority = gpustat_max(recs[i].key.priority + rest, 1);
}

static const struct gpustat_qos *qos_in_key(const struct gpustat_sched *sched, const char *name)
{
    const struct gpustat_policy *policy = sched->cluster->policy;

    return policy && (sched->schedule->flags & GPUSTAT_QOS_PREEMPT) ? gpustat_find_qos(policy, name)
                                                                    : NULL;
}

static void add_recs_of(struct gpustat_sched *sched, size_t position)
{
    const struct gpustat_job *job = sched->pending[position].job;
    size_t first = sched->queue_length;

    struct gpustat_sort_key key = {
        .qos = qos_in_key(sched, job->qos),
        .has_reservation = job->flags & GPUSTAT_JOB_IN_RESERVATION,
        .priority = job->priority,
        .submit_time = job->submit_time,
        .id = job->id,
    };

    for (struct gpustat_span rest = gpustat_span_of(job->partition), name;
         gpustat_span_next(&rest, ',', &name);) {
        struct gpustat_queue_rec rec = {.key = key, .pending = (uint32_t)position};
        rec.partition = gpustat_map_get(&sched->cache->partitions, name);
        if (!rec.partition)
            continue;

        rec.key.tier = rec.partition->priority_tier;
        gpustat_find_bf_counts(sched, &rec, job->uid, job->association);
        add_rec(sched, &rec);
    }
    spread_priority(sched, first);

    for (size_t end = sched->queue_length; !key.has_reservation && !job->het_id && first < end;
         first++)
        add_magnetic_recs(sched, sched->queue[first]);
}

static bool has_reason(const struct gpustat_job *job, const char *start)
{
    return job->reason && strncmp(job->reason, start, strlen(start)) == 0;
}

bool gpustat_is_at_limit(const struct gpustat_job *job)
{
    if (!(job->flags & GPUSTAT_JOB_BLOCKED) || has_reason(job, "QOSNotAllowed") ||
        has_reason(job, "QOSUsage"))
        return false;

    /* A QOS's limits for each account go by names such as MaxGRESPerAccount. */
    return has_reason(job, "QOS") || has_reason(job, "Assoc") ||
           (has_reason(job, "Max") && strstr(job->reason, "PerAccount"));
}

static struct gpustat_pending read_pending(const struct gpustat_sched *sched,
                                           const struct gpustat_job *job)
{
    struct gpustat_pending pending = {
        .job = job,
        .tasks = job->array_tasks,
        .begin = job->eligible_time > sched->now ? job->eligible_time : 0,
        .throttle = sched->pending_count,
        .may_run = job->array_limit ? job->array_limit : GPUSTAT_UNLIMITED,
    };
    if (!(job->flags & GPUSTAT_JOB_BLOCKED))
        return pending;

    /* Slurm's word for a limit or a throttle can outlast it, so those are judged again. */
    pending.is_limited = gpustat_is_at_limit(job);
    bool may_pass = pending.is_limited || pending.begin || has_reason(job, "JobArrayTaskLimit");
    if (job->priority == 0 || job->dependency || !may_pass)
        pending.begin = GPUSTAT_UNLIMITED;
    return pending;
}

/* An array can have several waiting records, and each task that has started is one too. */
static void apply_throttles(struct gpustat_sched *sched)
{
    struct gpustat_map keepers = {0};

    for (size_t i = 0; i < sched->pending_count; i++) {
        struct gpustat_pending *pending = &sched->pending[i];
        if (!pending->job->array_limit)
            continue;

        struct gpustat_span key = gpustat_number_key(&pending->job->array_id);
        const struct gpustat_pending *keeper = gpustat_map_get(&keepers, key);
        if (keeper)
            pending->throttle = keeper->throttle;
        else
            gpustat_map_put(sched->pool, &keepers, key, pending);
    }

    for (size_t i = 0; keepers.count && i < sched->running_count; i++) {
        struct gpustat_pending *keeper =
            gpustat_map_get(&keepers, gpustat_number_key(&sched->running[i]->job->array_id));
        if (keeper)
            keeper->may_run--;
    }
}

static void note_priority(struct gpustat_sched_cache *cache, int64_t priority)
{
    if (priority && (!cache->lowest_priority || priority < cache->lowest_priority))
        cache->lowest_priority = priority;
}

static void add_plan_entry(struct gpustat_sched *sched, const struct gpustat_plan_entry *plan_entry,
                           bool has_jobs)
{
    const struct gpustat_schedule *schedule = sched->schedule;
    bool counts_by_user =
        schedule->bf_max_job_user || schedule->bf_max_job_assoc || schedule->bf_max_job_user_part;

    if (!(plan_entry->flags & (GPUSTAT_PLAN_BACKFILL | GPUSTAT_PLAN_PENDING))) {
        gpustat_doubt_nodes(sched, &plan_entry->nodes, INCOMPLETE);
        return;
    }
    if ((plan_entry->flags & GPUSTAT_PLAN_PENDING) && counts_by_user && !has_jobs)
        gpustat_doubt_nodes(sched, &plan_entry->nodes, NO_JOBS);

    struct gpustat_queue_rec rec = {.plan_entry = plan_entry, .pending = GPUSTAT_NO_JOB};
    rec.key.has_reservation = plan_entry->flags & GPUSTAT_PLAN_IN_RESERVATION;
    rec.key.qos = qos_in_key(sched, plan_entry->qos);
    rec.key.tier = plan_entry->tier;
    rec.key.priority = plan_entry->priority ? plan_entry->priority : GPUSTAT_UNLIMITED;
    note_priority(sched->cache, plan_entry->priority);
    add_rec(sched, &rec);
}

/* Slurm flags a planned node, without saying from when: an idle one, and from 24.11 a partly used
 * one too. Everyone sees that flag. */
static bool is_visibly_unplanned(const struct gpustat_sched *sched, const struct gpustat_node *node)
{
    if ((node->flags & GPUSTAT_NODE_PLANNED) || !(sched->schedule->flags & GPUSTAT_BACKFILLS))
        return false;
    return node->cpus_used == 0 || (node->cpus_used < node->cpus && sched->is_24_11);
}

static void add_plan_entries(struct gpustat_sched *sched, bool has_jobs)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    const struct gpustat_schedule *schedule = sched->schedule;

    /* The jobs of hidden partitions are left out of a snapshot, but their plans stay. */
    for (size_t c = 0; c < schedule->plan_entry_count; c++) {
        const struct gpustat_plan_entry *plan_entry = &schedule->plan_entries[c];
        bool is_withheld = (plan_entry->flags & GPUSTAT_PLAN_BACKFILL) && plan_entry->job_id == 0;
        if (!sched->sees_jobs || is_withheld)
            add_plan_entry(sched, plan_entry, has_jobs);
    }

    for (size_t id = 0; id < cluster->node_count; id++) {
        if (!cluster->schedule)
            sched->nodes[id].doubt = NO_PLAN;
        else if ((schedule->flags & GPUSTAT_PLAN_HIDDEN) &&
                 !is_visibly_unplanned(sched, &cluster->nodes[id]))
            sched->nodes[id].doubt = HIDDEN;
    }
}

void gpustat_build_job_queue(struct gpustat_sched *sched, bool has_jobs)
{
    const struct gpustat_cluster *cluster = sched->cluster;

    sched->pending = gpustat_alloc(sched->pool, cluster->job_count, sizeof *sched->pending);

    /* priority/basic counts down by one for each job, whatever a job's --nice takes off. */
    int64_t last_id = 0;
    for (size_t j = 0; j < cluster->job_count; j++)
        last_id = gpustat_max(last_id, cluster->jobs[j].id);

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (!(job->flags & GPUSTAT_JOB_PENDING))
            continue;

        sched->pending[sched->pending_count] = read_pending(sched, job);
        add_recs_of(sched, sched->pending_count++);
        if (job->priority)
            note_priority(sched->cache,
                          job->priority + gpustat_max(0, job->nice - (last_id - job->id)));
    }

    apply_throttles(sched);
    add_plan_entries(sched, has_jobs);
    gpustat_sort_job_queue(sched);
}
