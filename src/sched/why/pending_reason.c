/* Why jobs wait, and what would help. */
#include "limits/limits.h"
#include "sched/access.h"
#include "sched/job_queue.h"
#include "util/map.h"
#include "util/text.h"
#include "util/units.h"
#include "why.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

struct explainer {
    const struct gpustat_sched *sched;
    struct gpustat_pool *pool;
    struct gpustat_places places;
    int64_t reader;
    size_t judged;
    bool some_unjudged;
    struct gpustat_map beyond_help; /* the candidates of jobs for which no update was found */
    struct gpustat_map limit_users; /* by the limit's counter and name */

    /* Of the present job. */
    struct gpustat_pending_reason *reason;
    const struct gpustat_job *job;
    bool is_judged;
    struct gpustat_will_run will_run; /* in the best of its partitions */
    struct gpustat_candidate candidate;
};

GPUSTAT_PRINTF(2, 3) static void say(const struct explainer *explainer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    gpustat_list_add(explainer->pool, &explainer->reason->sentences,
                     gpustat_vprint(explainer->pool, format, arguments));
    va_end(arguments);
}

static const char *moment_text(const struct explainer *explainer, int64_t time)
{
    return gpustat_when_text(explainer->pool, time, explainer->sched->now);
}

/* NULL for the reader. */
static const char *owner_of(const struct explainer *explainer)
{
    return explainer->job->uid == explainer->reader ? NULL : explainer->job->user;
}

/* Whether only room, limits and a hold stand between the job and its start. */
static bool is_free_to_start(const struct explainer *explainer)
{
    static const char others[] =
        "JobArrayTaskLimit,BeginTime,DependencyNeverSatisfied,DeadLine,QOSUsageThreshold,Cleaning";
    const struct gpustat_job *job = explainer->job;

    return !job->dependency && job->eligible_time <= explainer->sched->now &&
           !gpustat_commas_have(others, gpustat_span_of(job->reason));
}

static bool is_better(const struct gpustat_will_run *a, const struct gpustat_will_run *b)
{
    if (a->start != b->start)
        return a->start < b->start;
    if (a->start_time && b->start_time)
        return a->start_time < b->start_time;
    return a->start_time || a->has_room > b->has_room;
}

/* A look at the limits costs little, where a look at the nodes would cost much. */
static void judge_limits(struct explainer *explainer)
{
    const struct gpustat_candidate *candidate = &explainer->candidate;
    if (candidate->limits->count == 0 || candidate->nodes.count == 0)
        return;

    struct gpustat_node_grant share = gpustat_least_grant(explainer->sched, candidate);
    struct gpustat_headroom headroom =
        gpustat_find_headroom(explainer->sched, candidate, &share, &candidate->nodes, 0);

    explainer->will_run.start = headroom.exceeded ? GPUSTAT_NEVER : GPUSTAT_WAITS;
    explainer->will_run.limit = headroom.exceeded ? headroom.exceeded : headroom.reached;
}

/* Slurm's own plan is the better witness, but an array's record shows that of its last task. */
static bool shows_plan(const struct gpustat_job *job)
{
    return job->planned_nodes && job->array_tasks == 1;
}

static void judge(struct explainer *explainer)
{
    const struct gpustat_sched *sched = explainer->sched;
    const struct gpustat_ahead *place = explainer->reason->place;

    explainer->is_judged = false;
    explainer->will_run = (struct gpustat_will_run){.start = GPUSTAT_WAITS};
    if (place->gpus == 0 || place->rec_count == 0 || !is_free_to_start(explainer))
        return;
    gpustat_waiting_candidate(sched, place->recs[0], &explainer->candidate);

    /* What cannot help a job cannot help one that asks alike, and comes later. */
    bool is_hopeless =
        gpustat_map_get(&explainer->beyond_help, gpustat_pointer_key(&place->recs[0]->candidate));
    bool is_told = explainer->judged < GPUSTAT_MOST_JUDGED;
    if (!is_told && (is_hopeless || explainer->beyond_help.count >= GPUSTAT_MOST_JUDGED ||
                     explainer->judged / 2 >= GPUSTAT_MOST_JUDGED)) {
        explainer->some_unjudged = explainer->some_unjudged || !is_hopeless;
        judge_limits(explainer);
        return;
    }
    if (!gpustat_is_understood(explainer->job))
        return;

    explainer->judged++;
    struct gpustat_candidate candidate;
    for (size_t r = 0; r < place->rec_count; r++) {
        gpustat_waiting_candidate(sched, place->recs[r], &candidate);
        struct gpustat_will_run will_run = shows_plan(explainer->job) || !explainer->job->priority
                                               ? gpustat_starts_now(sched, &candidate)
                                               : gpustat_will_run(sched, &candidate);
        if (!explainer->is_judged || is_better(&will_run, &explainer->will_run)) {
            explainer->will_run = will_run;
            explainer->candidate = candidate;
        }
        explainer->is_judged = true;
    }
}

/* Slurm also calls those nodes unavailable that it keeps for jobs ahead, or for a reservation. */
static const char *why_nodes_lack(const struct explainer *explainer, const char **detail)
{
    const struct gpustat_cluster *cluster = explainer->sched->cluster;
    const struct gpustat_will_run *will_run = &explainer->will_run;
    const struct gpustat_job *job = explainer->job;

    if (!job->start_time && !will_run->has_room && !will_run->start_time && !will_run->limit)
        return job->reason;

    for (size_t r = 0; r < cluster->reservation_count; r++)
        if (llabs(cluster->reservations[r].end - job->start_time) <=
            explainer->sched->schedule->resolution) {
            *detail = "Reserved for maintenance";
            return "ReqNodeNotAvail";
        }
    return "Priority";
}

/* Without slurmdbd, the main scheduler of 23.11 and 24.05 can say so of every job. */
static bool blames_account_falsely(const struct explainer *explainer)
{
    const struct gpustat_policy *policy = explainer->sched->cluster->policy;

    return policy && !policy->has_accounting &&
           gpustat_span_is(gpustat_span_of(explainer->job->reason), "InvalidAccount");
}

/* Slurm's code lags a scheduling pass behind the job's own fields, and behind the cluster. */
static struct gpustat_reason reason_of(const struct explainer *explainer)
{
    const struct gpustat_job *job = explainer->job;
    const struct gpustat_will_run *will_run = &explainer->will_run;
    const char *code =
        blames_account_falsely(explainer) ? "Resources" : gpustat_span_of(job->reason).at;
    const char *detail = job->reason_detail;

    struct gpustat_reason said = gpustat_read_reason(explainer->pool, code, detail);
    bool has_let_go = said.cause == GPUSTAT_FOR_LIMIT &&
                      (!(job->flags & GPUSTAT_JOB_BLOCKED) || will_run->start == GPUSTAT_STARTS);

    /* A job in several partitions has the reason of the one that was tried last, and none while it
     * passes from one that can never run it to the next. */
    bool runs_elsewhere = explainer->is_judged && will_run->start != GPUSTAT_NEVER &&
                          strchr(job->partition, ',') &&
                          (said.cause == GPUSTAT_FOR_EVER || strcmp(code, "None") == 0);

    if ((said.cause == GPUSTAT_FOR_EVER && !runs_elsewhere) || said.cause == GPUSTAT_FOR_HOLD)
        return said;
    if (job->priority == 0)
        return (struct gpustat_reason){.cause = GPUSTAT_FOR_HOLD, .sentence = "It is on hold."};

    if (job->dependency)
        code = "Dependency";
    else if (job->eligible_time > explainer->sched->now && said.cause != GPUSTAT_FOR_RESERVATION)
        code = "BeginTime";
    else if (will_run->lacks_nodes)
        code = "NodeDown";
    else if (runs_elsewhere || said.cause == GPUSTAT_FOR_RESOURCES)
        code = will_run->has_room && will_run->start == GPUSTAT_WAITS ? "Priority" : "Resources";
    else if (has_let_go)
        code = "Priority";
    else if ((job->flags & GPUSTAT_JOB_LACKS_NODES) && said.cause == GPUSTAT_FOR_NODES_DOWN)
        code = why_nodes_lack(explainer, &detail);
    else
        return said;
    return gpustat_read_reason(explainer->pool, code, detail);
}

static bool waits_its_turn(const struct gpustat_pending_reason *reason)
{
    return reason->cause == GPUSTAT_FOR_RESOURCES || reason->cause == GPUSTAT_FOR_PRIORITY;
}

/* Slurm looks at a job's limits only when it has nodes for it, and until then says Priority. */
static void explain_limit(struct explainer *explainer)
{
    struct gpustat_pending_reason *reason = explainer->reason;
    const struct gpustat_job_limit *limit = explainer->will_run.limit;
    bool is_for_ever = explainer->will_run.start == GPUSTAT_NEVER;

    reason->limit = limit;
    if (waits_its_turn(reason) || reason->cause == GPUSTAT_FOR_LIMIT) {
        reason->cause = is_for_ever ? GPUSTAT_FOR_EVER : GPUSTAT_FOR_LIMIT;
        reason->sentences.count = 0;
    }
    say(explainer, "A limit stops it: %s.",
        (is_for_ever ? gpustat_maximum_in_words : gpustat_limit_in_words)(explainer->pool, limit,
                                                                          owner_of(explainer)));
    if (is_for_ever)
        return;

    bool is_new = false;
    struct gpustat_list *users =
        gpustat_cached(explainer->sched, &explainer->limit_users,
                       gpustat_pointer_key(&limit->source), sizeof *users, &is_new);
    if (is_new)
        *users = gpustat_blockers_under(explainer->sched, limit);
    reason->blockers = *users;

    reason->start = explainer->will_run.start_time;
    if (reason->start)
        say(explainer, "If every job ran to its limit, it would start at %s.",
            moment_text(explainer, reason->start));
    if (!reason->advice)
        reason->advice = "'slurm-gpustat quota' says who uses it up, and when some comes free.";
}

static void explain_place(const struct explainer *explainer)
{
    const struct gpustat_ahead *place = explainer->reason->place;
    const char *owner = owner_of(explainer);
    const char *whose = owner ? gpustat_print(explainer->pool, "%s's own", owner) : "your own";

    if (place->own_jobs_ahead == 0)
        whose = "";
    else if (place->own_jobs_ahead < place->jobs_ahead)
        whose = gpustat_print(explainer->pool, ", %" PRId64 " of them %s", place->own_jobs_ahead,
                              whose);
    else
        whose = gpustat_print(explainer->pool, " of %s", whose);

    if (!explainer->reason->knows_place)
        say(explainer, "PrivateData hides the jobs that are ahead.");
    else if (place->jobs_ahead == 0)
        say(explainer, "No job is ahead of it for what it asks.");
    else
        say(explainer, "Ahead of it: %" PRId64 " job%s%s, for %" PRId64 " GPU%s.",
            place->jobs_ahead, gpustat_plural(place->jobs_ahead), whose, place->gpus_ahead,
            gpustat_plural(place->gpus_ahead));
}

static void explain_start(const struct explainer *explainer)
{
    const struct gpustat_job *job = explainer->job;
    const struct gpustat_will_run *will_run = &explainer->will_run;
    struct gpustat_pending_reason *reason = explainer->reason;

    if (will_run->start == GPUSTAT_STARTS) {
        reason->starts_now = true;
        reason->start = explainer->sched->now;
        say(explainer, "There is room for it now, so it should start at the next pass.");
        return;
    }

    bool is_slurms = job->start_time && (job->array_tasks == 1 || !will_run->start_time);
    reason->start = is_slurms ? job->start_time : will_run->start_time;
    if (is_slurms)
        say(explainer, "If every job ran to its limit, Slurm would start it at %s%s%s.",
            moment_text(explainer, reason->start), job->planned_nodes ? " on " : "",
            gpustat_span_of(job->planned_nodes).at);
    else if (reason->start)
        say(explainer, "If every job ran to its limit, %s would start at %s.",
            job->array_tasks > 1 ? "its next task" : "it", moment_text(explainer, reason->start));

    struct gpustat_ids nodes = gpustat_nodes_named(explainer->sched, job->planned_nodes);
    if ((nodes.count == 0 || !is_slurms) && will_run->start_time)
        nodes = will_run->nodes;
    reason->blockers = gpustat_blockers_on(explainer->sched, job, &nodes, reason->start);

    if (will_run->has_room && will_run->start == GPUSTAT_WAITS)
        say(explainer, "There is room for it, but %s.", will_run->why);
}

static void advise(const struct explainer *explainer, const char *advice)
{
    const char *before = explainer->reason->advice;

    explainer->reason->advice =
        before ? gpustat_print(explainer->pool, "%s %s", before, advice) : advice;
}

/* A job that loses more than half of its time is likely no longer the job that it was. */
static void offer_update(const struct explainer *explainer, const struct gpustat_job_update *update,
                         const char *id)
{
    struct gpustat_pool *pool = explainer->pool;
    const struct gpustat_candidate *candidate = &explainer->candidate;
    const char *limit = gpustat_duration_text(pool, update->time_left);
    int64_t most = gpustat_partition_max_time(candidate);

    if (2 * update->time_left >= gpustat_min(candidate->time_limit, GPUSTAT_YEAR_SECONDS)) {
        explainer->reason->fix = gpustat_update_command(pool, update, id);
        explainer->reason->fix_effect = gpustat_print(
            pool, "This starts it now%s%s%s:", update->seconds ? ", with a time limit of " : "",
            update->seconds ? limit : "",
            update->is_preemptible ? ", where it can be preempted" : "");
    } else if (candidate->time_limit > most) {
        advise(explainer,
               gpustat_print(pool, "'%s' lets it run there, if that is time enough.",
                             gpustat_update_command(
                                 pool, &(struct gpustat_job_update){.seconds = most}, id)));
    } else if (update->time_left) {
        advise(explainer, gpustat_print(pool, "It would start now only if cut to %s%s%s.", limit,
                                        update->partition ? ", in partition " : "",
                                        gpustat_span_of(update->partition).at));
    }
}

static void offer_help(struct explainer *explainer)
{
    struct gpustat_pool *pool = explainer->pool;
    struct gpustat_pending_reason *reason = explainer->reason;
    const struct gpustat_job *job = explainer->job;
    bool is_held = gpustat_span_is(gpustat_span_of(job->reason), "JobHeldUser");
    const char *id = is_held || explainer->is_judged ? gpustat_id_for_scontrol(pool, job) : NULL;

    if (id && is_held && explainer->will_run.start == GPUSTAT_STARTS) {
        reason->fix_effect = "This starts it now:";
        reason->fix = gpustat_print(pool, "scontrol release %s", id);
    } else if (id && is_held) {
        reason->advice = gpustat_print(pool, "'scontrol release %s' puts it in the queue.", id);
    }
    if (!id || !explainer->is_judged || job->priority == 0 ||
        explainer->will_run.start == GPUSTAT_STARTS)
        return;

    struct gpustat_span kind = gpustat_pointer_key(&reason->place->recs[0]->candidate);
    struct gpustat_job_updates *updates = gpustat_map_get(&explainer->beyond_help, kind);
    if (!updates) {
        updates = gpustat_alloc(pool, 1, sizeof *updates);
        *updates = gpustat_find_updates(explainer->sched, &explainer->places, reason->place);
    }

    if (updates->best.time_left == 0)
        gpustat_map_put(pool, &explainer->beyond_help, kind, updates);
    offer_update(explainer, &updates->best, id);

    const struct gpustat_place *other = updates->other_type;
    if (other)
        advise(explainer, gpustat_print(pool,
                                        "On %s it would start now: submit it again, with -p %s "
                                        "--gres=gpu:%s:%" PRId64 " for its partition and GPUs.",
                                        other->type->name, other->partition->name,
                                        other->type->name, explainer->candidate.request.gpus));
}

static void explain(struct explainer *explainer)
{
    struct gpustat_pending_reason *reason = explainer->reason;
    const struct gpustat_will_run *will_run = &explainer->will_run;
    const struct gpustat_job *job = explainer->job;

    judge(explainer);
    struct gpustat_reason said = reason_of(explainer);
    reason->cause = said.cause;
    reason->advice = said.advice;
    gpustat_list_add(explainer->pool, &reason->sentences, said.sentence);
    if (blames_account_falsely(explainer))
        say(explainer, "Its account is fine: Slurm can say that where it has no accounting.");

    if (job->dependency) {
        reason->blockers = gpustat_jobs_awaited(explainer->pool, job->dependency);
    } else if (said.cause == GPUSTAT_FOR_BEGIN_TIME ||
               (said.cause == GPUSTAT_FOR_RESERVATION &&
                job->eligible_time > explainer->sched->now)) {
        reason->start = job->eligible_time;
        say(explainer, "It may start from %s.", moment_text(explainer, job->eligible_time));
    } else if (will_run->limit && said.cause != GPUSTAT_FOR_HOLD) {
        explain_limit(explainer);
    } else if (said.cause == GPUSTAT_FOR_EVER && will_run->start == GPUSTAT_NEVER) {
        say(explainer, "%c%s.", toupper((unsigned char)will_run->why[0]), will_run->why + 1);
    } else if ((!(job->flags & GPUSTAT_JOB_BLOCKED) || waits_its_turn(reason)) &&
               said.cause != GPUSTAT_FOR_EVER && !will_run->lacks_nodes) {
        if (waits_its_turn(reason))
            explain_place(explainer);
        explain_start(explainer);
    }
    offer_help(explainer);
}

struct gpustat_pending_reasons gpustat_explain_pending(const struct gpustat_sched *sched,
                                                       const struct gpustat_ids *jobs,
                                                       int64_t reader)
{
    struct gpustat_pool *pool = sched->pool;
    struct explainer explainer = {.sched = sched,
                                  .pool = pool,
                                  .places = gpustat_find_places(pool, sched->gpu_nodes),
                                  .reader = reader};
    const struct gpustat_ahead *places = gpustat_count_ahead(sched, jobs);
    struct gpustat_pending_reasons reasons = {
        .at = gpustat_alloc(pool, jobs->count, sizeof *reasons.at)};

    for (; reasons.count < jobs->count; reasons.count++) {
        explainer.reason = &reasons.at[reasons.count];
        explainer.reason->place = &places[reasons.count];
        explainer.reason->knows_place = sched->sees_jobs;
        explainer.job = places[reasons.count].job;
        explain(&explainer);
    }

    reasons.some_unjudged = explainer.some_unjudged;
    return reasons;
}
