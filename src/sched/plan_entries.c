/* The model's plan as plan entries, for the views that count GPUs and for snapshots. */
#include "job_queue.h"
#include "passes.h"
#include "will_run.h"

struct collector {
    const struct gpustat_sched *sched;
    struct gpustat_pool *pool;
    size_t count;
    struct gpustat_plan_entry *at;
};

static void add_plan_entry(struct collector *collector, struct gpustat_plan_entry plan_entry,
                           const struct gpustat_sort_key *key)
{
    /* The model's own lists go with it. */
    const struct gpustat_ids nodes = plan_entry.nodes;
    if (plan_entry.flags & GPUSTAT_PLAN_BACKFILL) {
        plan_entry.nodes = (struct gpustat_ids){0};
        for (size_t i = 0; i < nodes.count; i++)
            gpustat_ids_add(collector->pool, &plan_entry.nodes, nodes.at[i]);
    }

    plan_entry.tier = key->tier;
    if (key->has_reservation)
        plan_entry.flags |= GPUSTAT_PLAN_IN_RESERVATION;
    if (nodes.count)
        *GPUSTAT_APPEND(collector->pool, collector->at, collector->count) = plan_entry;
}

static void add_planned(struct collector *collector, const struct gpustat_planned_job *planned)
{
    const struct gpustat_job *job = planned->job;
    struct gpustat_plan_entry plan_entry = {
        .nodes = planned->nodes,
        .flags = GPUSTAT_PLAN_BACKFILL,
        .start = planned->start_time,
        .end = gpustat_min(planned->end, GPUSTAT_UNLIMITED),
        .qos = job->qos,
        .job_id = job->id,
        .priority = planned->key.priority,
    };
    add_plan_entry(collector, plan_entry, &planned->key);
}

/* A job that is about to start has the earliest plan of all, and no new job gets past it. */
static void add_starts(struct collector *collector)
{
    const struct gpustat_sched *sched = collector->sched;

    for (size_t i = 0; i < sched->running_count; i++) {
        const struct gpustat_running *running = sched->running[i];
        if (!running->candidate)
            continue;

        struct gpustat_planned_job start = {.job = running->job,
                                            .key = running->candidate->key,
                                            .nodes = running->nodes,
                                            .start_time = sched->now,
                                            .end = running->end_time};
        start.key.priority = 0;
        add_planned(collector, &start);
    }
}

/* `backfill` may be NULL. */
static void add_lines(struct collector *collector, const struct gpustat_pass *backfill)
{
    const struct gpustat_sched *sched = collector->sched;
    const struct gpustat_cluster *cluster = sched->cluster;
    int64_t(*jobs)[2] = gpustat_alloc(sched->pool, cluster->partition_count, sizeof *jobs);

    /* A job that waits for nodes that are down or reserved holds up nobody. */
    for (size_t i = 0; jobs && i < sched->queue_length; i++) {
        const struct gpustat_queue_rec *rec = &sched->queue[i];
        if (!rec->plan_entry && !rec->magnet && gpustat_is_runnable(sched, rec, sched->now) &&
            !(rec->partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE) &&
            !(sched->pending[rec->pending].job->flags &
              (GPUSTAT_JOB_LACKS_NODES | GPUSTAT_JOB_BLOCKED)))
            jobs[rec->partition - cluster->partitions][rec->key.has_reservation]++;
    }

    for (size_t i = 0; jobs && i < 2 * cluster->partition_count; i++) {
        struct gpustat_queue_rec last = {.partition = &cluster->partitions[i / 2]};
        struct gpustat_plan_entry plan_entry = {.nodes = last.partition->nodes,
                                                .flags = GPUSTAT_PLAN_PENDING,
                                                .amount = jobs[i / 2][i % 2]};
        if (plan_entry.amount == 0)
            continue;

        last.key = (struct gpustat_sort_key){.tier = last.partition->priority_tier,
                                             .has_reservation = i % 2};
        add_plan_entry(collector, plan_entry, &last.key);

        /* No user has this id, and so none has used its tests up. */
        gpustat_find_bf_counts(sched, &last, -1, 0);
        plan_entry.flags = GPUSTAT_PLAN_UNREACHED;
        if (backfill && gpustat_bf_stops(sched, backfill, &last, GPUSTAT_LATEST, &(int64_t){0}))
            add_plan_entry(collector, plan_entry, &last.key);
    }
}

static void note_plan_entries(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                              struct gpustat_schedule *schedule)
{
    struct collector collector = {.sched = sched, .pool = pool};
    const struct gpustat_pass *backfill = gpustat_last_backfill(sched);

    add_starts(&collector);
    for (size_t i = 0; backfill && i < backfill->plans.count; i++)
        add_planned(&collector, backfill->plans.at[i]);
    add_lines(&collector, backfill);

    schedule->plan_entries = collector.at;
    schedule->plan_entry_count = collector.count;
}

static bool has_pending_jobs(const struct gpustat_cluster *cluster)
{
    for (size_t j = 0; j < cluster->job_count; j++)
        if (cluster->jobs[j].flags & GPUSTAT_JOB_PENDING)
            return true;
    return false;
}

static bool lacks_plan_entries(const struct gpustat_cluster *cluster)
{
    return cluster->schedule && !cluster->schedule->plan_entry_count && has_pending_jobs(cluster);
}

void gpustat_keep_plan(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                       struct gpustat_cluster *cluster)
{
    if (!lacks_plan_entries(cluster))
        return;

    note_plan_entries(pool, sched, cluster->schedule);
    gpustat_mark_planned_nodes(cluster);
}

void gpustat_note_plan_entries(struct gpustat_pool *pool, struct gpustat_state *state)
{
    static const struct gpustat_query everything = {.all = true};

    for (size_t c = 0; c < state->cluster_count; c++) {
        struct gpustat_cluster *cluster = &state->clusters[c];
        if (!lacks_plan_entries(cluster))
            continue;

        struct gpustat_pool scratch = {0};
        struct gpustat_gpu_nodes gpu_nodes = {
            .cluster = cluster, .query = &everything, .time = state->time};
        gpustat_find_gpu_nodes(&scratch, &gpu_nodes);
        gpustat_keep_plan(pool, gpustat_model_scheduler(&scratch, &gpu_nodes, true), cluster);

        gpustat_pool_release(&scratch);
    }
}
