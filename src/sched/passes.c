#include "passes.h"

#include "access.h"
#include "job_queue.h"
#include "limits/limits.h"
#include "select.h"
#include "util/map.h"

struct gpustat_pass *gpustat_begin_pass(struct gpustat_sched *sched, int64_t time)
{
    struct gpustat_pass *pass = &sched->passes[sched->pass_count++];

    *pass = (struct gpustat_pass){.time = time, .first_turn = sched->last_turn + 1};
    sched->last_turn += (int64_t)sched->queue_length + 1;
    return pass;
}

static struct gpustat_partition_facts *facts_of(const struct gpustat_sched *sched,
                                                const struct gpustat_partition *partition)
{
    return &sched->cache->partition_facts[partition - sched->cluster->partitions];
}

bool gpustat_is_modelled(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec)
{
    /* A plan that root has lent holds this user's jobs already. */
    bool is_in_plan_entries = !sched->sees_jobs && !(sched->schedule->flags & GPUSTAT_PLAN_HIDDEN);

    return (sched->is_narrowed || facts_of(sched, rec->partition)->matters) &&
           !is_in_plan_entries && !(rec->partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE);
}

static bool has_changed(const struct gpustat_sched *sched,
                        const struct gpustat_partition *partition)
{
    struct gpustat_partition_facts *facts = facts_of(sched, partition);

    for (size_t i = 0; facts->changes_seen != sched->changed_nodes && !facts->is_changed &&
                       i < partition->nodes.count;
         i++)
        facts->is_changed = sched->nodes[partition->nodes.at[i]].is_changed;

    facts->changes_seen = sched->changed_nodes;
    return facts->is_changed;
}

bool gpustat_is_settled(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec)
{
    const struct gpustat_pending *pending = &sched->pending[rec->pending];
    const struct gpustat_job *job = pending->job;

    if (sched->is_future || pending->is_limited || job->eligible_time == 0 ||
        job->eligible_time >= sched->schedule->last_pass)
        return false;

    /* Of a job that it cannot judge, the model knows no better than an old plan. */
    return !has_changed(sched, rec->partition) || !sched->sees_jobs || !gpustat_is_understood(job);
}

bool gpustat_is_limit_hidden(const struct gpustat_job *job, const struct gpustat_job_limits *limits)
{
    bool is_of_qos = job->reason[0] == 'Q';

    for (size_t i = 0; i < limits->count; i++)
        if (limits->at[i].source->is_shared && (limits->at[i].source->qos != NULL) == is_of_qos)
            return strstr(job->reason, "PerJob") || strstr(job->reason, "PerNode");
    return true;
}

bool gpustat_is_over_limit(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                           bool *is_early)
{
    const struct gpustat_pending *pending = &sched->pending[rec->pending];
    const struct gpustat_candidate *candidate = gpustat_candidate_of(sched, rec);

    *is_early = true;

    if (pending->is_limited && gpustat_is_limit_hidden(pending->job, candidate->limits)) {
        *is_early = strstr(pending->job->reason, "Jobs") || strstr(pending->job->reason, "Wall");
        return true;
    }
    if (candidate->limits->count == 0 || candidate->nodes.count == 0)
        return false;

    struct gpustat_node_grant share = gpustat_least_grant(sched, candidate);
    const struct gpustat_job_limit *limit =
        gpustat_find_headroom(sched, candidate, &share, &candidate->nodes, GPUSTAT_LATEST).reached;

    *is_early = limit && gpustat_commas_have("jobs,minutes", gpustat_span_of(limit->resource));
    return limit != NULL;
}

bool gpustat_reserves_nothing(const struct gpustat_sched *sched,
                              const struct gpustat_queue_rec *rec, int64_t time)
{
    const struct gpustat_schedule *schedule = sched->schedule;
    const struct gpustat_job *job = sched->pending[rec->pending].job;

    return rec->key.priority < schedule->bf_min_prio_reserve ||
           (schedule->bf_min_age_reserve &&
            time - job->eligible_time < schedule->bf_min_age_reserve);
}

/* Those that would end first go first. */
static void preempt_on(struct gpustat_sched *sched, struct gpustat_job_test *test, int64_t turn)
{
    for (size_t i = 0; i < test->node->use->count;) {
        struct gpustat_held held = gpustat_held_at(test, 0);
        if (gpustat_room(test, &held, GPUSTAT_UNLIMITED, GPUSTAT_UNLIMITED) >= 0)
            return;

        const struct gpustat_running *running = test->node->use->allocs[i].running;
        if (gpustat_preempted_at(test, running) != test->time) {
            i++;
            continue;
        }
        gpustat_end_job(sched, running, turn);
    }
}

void gpustat_start_task(struct gpustat_sched *sched, const struct gpustat_queue_rec *rec,
                        struct gpustat_ids nodes, int64_t turn, int64_t time)
{
    struct gpustat_pending *pending = &sched->pending[rec->pending];
    struct gpustat_job_test test = {sched, rec->candidate, GPUSTAT_LATEST, time, NULL, {0}};

    for (size_t i = 0; i < nodes.count; i++) {
        gpustat_test_node(&test, nodes.at[i]);
        preempt_on(sched, &test, turn);
    }

    struct gpustat_running running = {.job = pending->job,
                                      .candidate = rec->candidate,
                                      .nodes = nodes,
                                      .turn = turn,
                                      .pending = rec->pending};
    gpustat_allocate(sched, running, time);
    if (nodes.count)
        gpustat_use_limits(sched, rec->candidate, &test.share, 1, turn);

    pending->tasks--;
    sched->pending[pending->throttle].may_run--;
}

const struct gpustat_candidate *gpustat_running_candidate(const struct gpustat_sched *sched,
                                                          const struct gpustat_running *running)
{
    if (running->candidate || !running->partition || running->partition->nodes.count == 0)
        return running->candidate;

    const struct gpustat_candidate **candidate = gpustat_cached(
        sched, &sched->cache->running_candidates, gpustat_pointer_key((const void *)&running->job),
        sizeof(void *), &(bool){false});
    if (!*candidate)
        *candidate = gpustat_read_candidate(sched, running->job, running->partition, NULL);
    return *candidate;
}

void gpustat_end_job(struct gpustat_sched *sched, const struct gpustat_running *running,
                     int64_t turn)
{
    const struct gpustat_candidate *candidate = gpustat_running_candidate(sched, running);

    if (candidate) {
        struct gpustat_node_grant share =
            gpustat_grant_on(sched, candidate, sched->nodes[running->nodes.at[0]].node);
        gpustat_use_limits(sched, candidate, &share, -1, turn);
    }
    gpustat_deallocate(sched, running, turn);
}
