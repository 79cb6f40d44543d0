#include "job_forecast.h"

#include "job_update.h"

#include "base/plural.h"
#include "sched/job_queue.h"
#include "sched/triggers.h"

#include <inttypes.h>

/* The longest chain of dependencies from a job on. */
struct chain {
    const struct gpustat_job *next, *last;
    int64_t length;
    bool is_stuck; /* its last job waits for something that no time brings */
};

/* For each of the cluster's jobs. One that depends on a later job, after an update, ends its chain.
 * NULL when memory runs out. */
static const struct chain *find_chains(const struct gpustat_sched *sched)
{
    const struct gpustat_job *jobs = sched->cluster->jobs;
    const struct gpustat_triggers *triggers = gpustat_triggers_of(sched);
    struct chain *chains = gpustat_alloc(sched->pool, sched->cluster->job_count, sizeof *chains);
    if (!triggers || !chains)
        return NULL;

    for (size_t j = 0; j < sched->cluster->job_count; j++)
        chains[j].last = &jobs[j];

    for (size_t i = 0; i < sched->pending_count; i++) {
        const struct gpustat_ids *awaited = &triggers->awaited[i];
        struct chain *chain = &chains[sched->pending[i].job - jobs];
        chain->is_stuck = awaited->count == 0 && sched->pending[i].begin >= GPUSTAT_UNLIMITED;

        for (size_t a = 0; a < awaited->count && !chain->is_stuck; a++) {
            const struct chain *rest = &chains[awaited->at[a]];
            if (rest->is_stuck || rest->length >= chain->length)
                *chain = (struct chain){&jobs[awaited->at[a]], rest->last, rest->length + 1,
                                        rest->is_stuck};
        }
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

/* The model knows neither when nodes come back, nor when a budget is filled again. */
static bool can_be_forecast(const struct gpustat_pending_reason *reason)
{
    if (reason->cause == GPUSTAT_FOR_LIMIT && !(reason->limit && reason->limit->counter) &&
        strcmp(reason->place->job->reason, "JobArrayTaskLimit") != 0)
        return false;

    return reason->cause != GPUSTAT_FOR_NODES_DOWN && reason->cause != GPUSTAT_FOR_EVER &&
           reason->place->gpus && gpustat_is_understood(reason->place->job);
}

void gpustat_forecast_pending(const struct gpustat_sched *sched,
                              const struct gpustat_pending_reasons *reasons, int64_t work)
{
    const struct chain *chains = find_chains(sched);
    struct gpustat_subject *subjects = gpustat_alloc(sched->pool, reasons->count, sizeof *subjects);
    size_t count = 0;

    for (size_t i = 0; i < reasons->count && !sched->pool->failed; i++) {
        struct gpustat_pending_reason *reason = &reasons->at[i];
        const struct gpustat_ahead *place = reason->place;
        const struct chain *chain = &chains[place->job - sched->cluster->jobs];
        struct gpustat_subject *subject = &subjects[count];

        *subject =
            (struct gpustat_subject){.candidate.job = place->job,
                                     .start = reason->starts_now ? GPUSTAT_STARTS : GPUSTAT_WAITS};
        if (place->rec_count)
            gpustat_waiting_candidate(sched, place->recs[0], &subject->candidate);

        reason->forecast = subject->forecast =
            gpustat_begin_forecast(sched, &subject->candidate, subject->start);
        if (chain->length)
            reason->chain = chain_in_words(sched->pool, chain);

        count += subject->candidate.nodes.count && !chain->is_stuck && can_be_forecast(reason) &&
                 gpustat_needs_steps_ahead(sched, subject);
    }

    if (!sched->pool->failed)
        gpustat_forecast(sched, subjects, count, work);
}
