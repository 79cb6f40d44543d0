/* The main scheduler knows nothing of plans. It starts jobs in order, and the first that finds no
 * room takes its partition's nodes from all that come after it. */
#include "access.h"
#include "job_queue.h"
#include "passes.h"
#include "select.h"

struct main_pass {
    struct gpustat_sched *sched;
    struct gpustat_pass *pass;
    int64_t turn;
    bool *has_failed; /* for each partition */
    size_t started;
};

static void close_nodes(const struct main_pass *scan, const struct gpustat_ids *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (!scan->pass->closed_turn[nodes->at[i]])
            scan->pass->closed_turn[nodes->at[i]] = scan->turn;
}

/* Lists the open nodes that have room once the jobs are gone that end by `time`. */
static int64_t find_fits(const struct main_pass *scan, const struct gpustat_candidate *candidate,
                         int64_t time)
{
    const struct gpustat_sched *sched = scan->sched;
    int64_t now = scan->pass->time;
    struct gpustat_job_test test = {sched, candidate, GPUSTAT_LATEST, now, NULL, {0}};
    int64_t count = 0;

    sched->cache->work += (int64_t)candidate->nodes.count;
    for (size_t i = 0; i < candidate->nodes.count; i++) {
        uint32_t id = candidate->nodes.at[i];
        if (scan->pass->closed_turn[id] || !gpustat_test_node(&test, id))
            continue;

        struct gpustat_held held = gpustat_held_at(&test, time);
        if (gpustat_room(&test, &held, now, now + candidate->time_limit) >= 0)
            sched->cache->fits[count++] = gpustat_fit_of(&test, &held);
    }
    return count;
}

static bool try_to_start(struct main_pass *scan, const struct gpustat_queue_rec *rec)
{
    struct gpustat_sched *sched = scan->sched;
    const struct gpustat_candidate *candidate = rec->candidate;

    if (!gpustat_has_time(sched, scan->started) || gpustat_is_settled(sched, rec) ||
        (candidate->reservation && candidate->reservation->start > scan->pass->time))
        return false;

    int64_t count = find_fits(scan, candidate, 0);
    if (count < candidate->request.nodes && gpustat_may_preempt(sched, candidate))
        count = find_fits(scan, candidate, scan->pass->time);
    if (count < candidate->request.nodes)
        return false;

    struct gpustat_ids nodes =
        gpustat_pick_nodes(sched->pool, candidate, sched->cache->fits, (size_t)count);
    gpustat_start_task(sched, rec, nodes, scan->turn, scan->pass->time);
    scan->started++;
    return true;
}

static bool has_open_nodes(const struct main_pass *scan, const struct gpustat_candidate *candidate)
{
    const struct gpustat_ids *nodes = &candidate->partition->nodes;
    int64_t open = 0;

    for (size_t i = 0; i < nodes->count && open < candidate->request.nodes; i++)
        open += !scan->pass->closed_turn[nodes->at[i]] &&
                gpustat_takes_jobs(&scan->sched->cluster->nodes[nodes->at[i]]);
    return open >= candidate->request.nodes;
}

static void fail_partition(const struct main_pass *scan, const struct gpustat_partition *partition)
{
    scan->has_failed[partition - scan->sched->cluster->partitions] = true;
    close_nodes(scan, &partition->nodes);
}

/* Slurm passes over a job whose partition has too few of its reservation's nodes. A magnetic
 * reservation draws in the jobs of every partition. */
static bool reaches_reservation(const struct gpustat_candidate *candidate)
{
    const struct gpustat_ids *nodes = &candidate->reservation->nodes;
    int64_t shared = 0;

    for (size_t i = 0; i < nodes->count && shared < candidate->request.nodes; i++)
        shared += gpustat_ids_have(&candidate->partition->nodes, nodes->at[i]);
    return shared >= candidate->request.nodes;
}

/* What a job that finds no room keeps from the later ones. */
static void hold_up_others(const struct main_pass *scan, const struct gpustat_queue_rec *rec)
{
    const struct gpustat_sched *sched = scan->sched;
    const struct gpustat_candidate *candidate = rec->candidate;
    const struct gpustat_job *job = sched->pending[rec->pending].job;

    if (job->required_nodes && (int64_t)candidate->nodes.count <= candidate->request.nodes) {
        close_nodes(scan, &candidate->nodes);
        return;
    }
    if (candidate->reservation) {
        if (reaches_reservation(candidate))
            close_nodes(scan, &candidate->reservation->nodes);
        return;
    }

    /* One that waits for licences, or for nodes that are down or reserved, holds up nobody. */
    if (gpustat_reserves_nothing(sched, rec, scan->pass->time) ||
        gpustat_span_is(gpustat_span_of(job->reason), "Licenses"))
        return;
    if (find_fits(scan, candidate, GPUSTAT_UNLIMITED) >= candidate->request.nodes)
        fail_partition(scan, rec->partition);
}

static void try_rec(struct main_pass *scan, struct gpustat_queue_rec *rec)
{
    struct gpustat_sched *sched = scan->sched;

    while (gpustat_is_runnable(sched, rec, scan->pass->time)) {
        bool is_early = false;
        bool is_over_limit = gpustat_is_over_limit(sched, rec, &is_early);
        if ((is_over_limit && is_early) ||
            rec->candidate->time_limit > gpustat_partition_max_time(rec->candidate))
            return;

        /* Only backfill starts a heterogeneous job. */
        if (sched->pending[rec->pending].job->het_id || !has_open_nodes(scan, rec->candidate) ||
            (is_over_limit && sched->schedule->assoc_limit_stop)) {
            fail_partition(scan, rec->partition);
            return;
        }

        if (is_over_limit)
            return;
        if (!try_to_start(scan, rec)) {
            hold_up_others(scan, rec);
            return;
        }
    }
}

size_t gpustat_run_main(struct gpustat_sched *sched, int64_t time)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    struct main_pass scan = {
        .sched = sched,
        .pass = gpustat_begin_pass(sched, time),
        .has_failed = gpustat_alloc(sched->pass_pool, cluster->partition_count, sizeof(bool)),
    };
    scan.pass->closed_turn = gpustat_alloc(sched->pass_pool, cluster->node_count, sizeof(int64_t));

    for (size_t i = 0; i < sched->queue_length; i++) {
        struct gpustat_queue_rec *rec = &sched->queue[i];
        scan.turn = scan.pass->first_turn + (int64_t)i;

        if (rec->plan_entry)
            close_nodes(&scan, &rec->plan_entry->nodes);
        else if (!scan.has_failed[rec->partition - cluster->partitions] &&
                 gpustat_is_modelled(sched, rec))
            try_rec(&scan, rec);
    }
    return scan.started;
}
