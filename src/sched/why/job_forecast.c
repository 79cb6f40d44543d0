/* The forecast for jobs that wait, and the chains of jobs that they depend on. */
#include "sched/job_queue.h"
#include "sched/passes.h"
#include "util/text.h"
#include "why.h"

#include <inttypes.h>

/* The longest chain of dependencies from a job on. */
struct chain {
    const struct gpustat_job *next, *last;
    int64_t length;
    bool is_stuck; /* its last job waits for something that no time brings */
    bool is_vague; /* the model does not follow one of the dependencies */
};

/* For each of the cluster's jobs. One that depends on a later job, after an update, ends its chain.
 */
static const struct chain *find_chains(const struct gpustat_sched *sched)
{
    const struct gpustat_job *jobs = sched->cluster->jobs;
    const struct gpustat_triggers *triggers = gpustat_triggers_of(sched);
    struct chain *chains = gpustat_alloc(sched->pool, sched->cluster->job_count, sizeof *chains);

    for (size_t j = 0; j < sched->cluster->job_count; j++)
        chains[j].last = &jobs[j];

    for (size_t i = 0; i < sched->pending_count; i++) {
        const struct gpustat_ids *awaited = &triggers->awaited[i];
        struct chain *chain = &chains[sched->pending[i].job - jobs];
        chain->is_stuck = awaited->count == 0 && sched->pending[i].begin >= GPUSTAT_UNLIMITED;

        bool is_vague = !gpustat_is_plain_dependency(sched, i);
        for (size_t a = 0; a < awaited->count && !chain->is_stuck; a++) {
            const struct gpustat_job *next = &jobs[awaited->at[a]];
            const struct chain *rest = &chains[awaited->at[a]];
            int64_t length = rest->length + 1;

            is_vague = is_vague || rest->is_vague;
            if (rest->is_stuck || length > chain->length ||
                (length == chain->length && (next->flags & GPUSTAT_JOB_PENDING)))
                *chain = (struct chain){next, rest->last, length, rest->is_stuck, false};
        }
        chain->is_vague = is_vague;
    }
    return chains;
}

static const char *state_in_words(struct gpustat_pool *pool, const struct gpustat_job *job)
{
    if (!(job->flags & GPUSTAT_JOB_PENDING))
        return "is running";
    if (job->priority == 0)
        return "is on hold";
    return gpustat_print(pool, "waits in the queue (%s)", gpustat_span_of(job->reason).at);
}

static const char *chain_in_words(struct gpustat_pool *pool, const struct chain *chain)
{
    const char *next = gpustat_job_name(pool, chain->next);
    const char *last = gpustat_job_name(pool, chain->last);
    const char *state = state_in_words(pool, chain->last);

    if (chain->length == 1)
        return gpustat_print(pool, "Job %s %s.", next, state);
    if (chain->length == 2)
        return gpustat_print(pool, "Job %s waits for %s, which %s.", next, last, state);
    return gpustat_print(pool, "Job %s waits, through %" PRId64 " more job%s, for %s, which %s.",
                         next, chain->length - 2, gpustat_plural(chain->length - 2), last, state);
}

/* What the job has that the forecast does not follow, or NULL. */
static const char *what_is_unjudged(const struct gpustat_sched *sched,
                                    const struct gpustat_ahead *place, const struct chain *chain)
{
    if (place->gpus == 0 || place->rec_count == 0)
        return "a job without GPUs";
    if (!gpustat_is_understood(place->job))
        return "all that it asks for";
    if (chain->is_vague)
        return "that kind of dependency";

    const struct gpustat_queue_rec *rec = place->recs[0];
    bool is_hidden = sched->pending[rec->pending].is_limited && rec->candidate &&
                     gpustat_is_limit_hidden(place->job, rec->candidate->limits);
    return is_hidden ? "a limit that is out of sight" : NULL;
}

void gpustat_forecast_pending(const struct gpustat_sched *sched,
                              const struct gpustat_pending_reasons *reasons, int64_t work)
{
    const struct chain *chains = find_chains(sched);
    struct gpustat_subject *subjects = gpustat_alloc(sched->pool, reasons->count, sizeof *subjects);
    struct gpustat_forecast *forecasts =
        gpustat_alloc(sched->pool, reasons->count, sizeof *forecasts);
    size_t count = 0;

    for (size_t i = 0; i < reasons->count; i++) {
        struct gpustat_pending_reason *reason = &reasons->at[i];
        const struct gpustat_ahead *place = reason->place;
        const struct chain *chain = &chains[place->job - sched->cluster->jobs];
        struct gpustat_subject *subject = &subjects[count];

        *subject =
            (struct gpustat_subject){.candidate.job = place->job,
                                     .start = reason->starts_now ? GPUSTAT_STARTS : GPUSTAT_WAITS,
                                     .limit = reason->limit,
                                     .lacks_nodes = reason->cause == GPUSTAT_FOR_NODES_DOWN};
        if (place->rec_count)
            gpustat_waiting_candidate(sched, place->recs[0], &subject->candidate);

        forecasts[i] = gpustat_begin_forecast(sched, &subject->candidate, subject->start);
        reason->forecast = subject->forecast = &forecasts[i];
        if (chain->length)
            gpustat_list_add(sched->pool, &reason->sentences, chain_in_words(sched->pool, chain));
        if (reason->cause == GPUSTAT_FOR_EVER || reason->cause == GPUSTAT_FOR_HOLD ||
            !gpustat_needs_steps_ahead(sched, subject))
            continue;

        const char *unjudged = what_is_unjudged(sched, place, chain);
        if (unjudged && !reason->starts_now)
            gpustat_list_add(
                sched->pool, &reason->sentences,
                gpustat_print(sched->pool, "The forecast does not follow %s.", unjudged));
        count += !unjudged && !chain->is_stuck && subject->candidate.nodes.count;
    }

    gpustat_forecast(sched, subjects, count, work);
}
