/* The model's judgement of a new job in one place, with what its further options do to that. */
#include "cluster/lookup.h"
#include "fit.h"
#include "util/map.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>

static struct gpustat_job_id id_of(const struct gpustat_dependency *dependency)
{
    return (struct gpustat_job_id){dependency->id, dependency->task, -1};
}

/* A snapshot keeps neither the jobs that have ended nor any job's name. */
static bool sees_all_jobs(const struct gpustat_state *state, const struct gpustat_cluster *cluster)
{
    return state->has_jobs && !state->file && !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS);
}

int gpustat_check_dependencies(struct gpustat_pool *pool, const struct gpustat_state *state,
                               const struct gpustat_job_desc *desc, struct gpustat_error *error)
{
    const struct gpustat_cluster *cluster = state->clusters;
    if (!sees_all_jobs(state, cluster) || !gpustat_runs_at_least(cluster, 24, 5))
        return 0;

    for (size_t i = 0; i < desc->dependency_count; i++) {
        enum gpustat_after after = desc->dependencies[i].after;
        struct gpustat_job_id id = id_of(&desc->dependencies[i]);

        if ((after == GPUSTAT_AFTER_SUCCESS || after == GPUSTAT_AFTER_FAILURE) &&
            !gpustat_find_jobs(pool, cluster, &id).count && !gpustat_find_ended_job(cluster, &id))
            return gpustat_refuse_given(
                desc, &desc->given[GPUSTAT_OPT_DEPENDENCY], error,
                "Slurm does not know how job %" PRId64 " ended; take the dependency out", id.id);
    }
    return 0;
}

static enum gpustat_start judge_namesakes(const struct gpustat_state *state,
                                          const struct gpustat_cluster *cluster,
                                          const struct gpustat_request *request)
{
    const char *name = gpustat_name_of_job(request->desc);

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->uid == request->uid && (!job->name || strcmp(job->name, name) == 0))
            return job->name ? GPUSTAT_WAITS : GPUSTAT_MAY_START;
    }
    return state->has_jobs ? GPUSTAT_STARTS : GPUSTAT_MAY_START;
}

static enum gpustat_start judge_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                                    const struct gpustat_cluster *cluster,
                                    const struct gpustat_dependency *dependency)
{
    struct gpustat_job_id id = id_of(dependency);
    struct gpustat_ids found = gpustat_find_jobs(pool, cluster, &id);

    for (size_t i = 0; i < found.count; i++) {
        const struct gpustat_job *job = &cluster->jobs[found.at[i]];
        if (dependency->after != GPUSTAT_AFTER_START || (job->flags & GPUSTAT_JOB_PENDING) ||
            job->start_time + dependency->minutes * GPUSTAT_MINUTE_SECONDS > state->time)
            return GPUSTAT_WAITS;
    }
    if (found.count)
        return GPUSTAT_STARTS;

    /* Slurm takes a job that it has forgotten to have ended well. */
    const struct gpustat_ended_job *ended = gpustat_find_ended_job(cluster, &id);
    if (!ended)
        return sees_all_jobs(state, cluster) ? GPUSTAT_STARTS : GPUSTAT_MAY_START;
    if (dependency->after == GPUSTAT_AFTER_START || dependency->after == GPUSTAT_AFTER_END)
        return dependency->minutes ? GPUSTAT_MAY_START : GPUSTAT_STARTS;
    if (ended->array_id && dependency->task < 0)
        return GPUSTAT_MAY_START;

    bool has_failed = strcmp(ended->state, "COMPLETED") != 0;
    return has_failed == (dependency->after == GPUSTAT_AFTER_FAILURE) ? GPUSTAT_STARTS
                                                                      : GPUSTAT_NEVER;
}

/* GPUSTAT_STARTS if it is met, and GPUSTAT_MAY_START if that cannot be told. */
static enum gpustat_start judge_dependencies(struct gpustat_pool *pool,
                                             const struct gpustat_state *state,
                                             const struct gpustat_cluster *cluster,
                                             const struct gpustat_request *request)
{
    const struct gpustat_job_desc *desc = request->desc;
    enum gpustat_start all = GPUSTAT_STARTS;

    for (size_t i = 0; i < desc->dependency_count; i++) {
        const struct gpustat_dependency *dependency = &desc->dependencies[i];
        enum gpustat_start one = dependency->after == GPUSTAT_SINGLETON
                                     ? judge_namesakes(state, cluster, request)
                                     : judge_job(pool, state, cluster, dependency);

        if (i == 0 || (desc->needs_any_one ? one < all : one > all))
            all = one;
    }
    return all;
}

/* A time of day without a date is the next such time. */
static bool has_come(const char *text, int64_t now)
{
    struct gpustat_span rest = gpustat_span_of(text);
    int64_t begin = 0;

    if (gpustat_span_is_nocase(rest, "now") || gpustat_span_is_nocase(rest, "today"))
        return true;
    if (gpustat_span_skip(&rest, "now"))
        return strtoll(rest.at, NULL, 10) <= 0;
    return strspn(text, "0123456789") == strlen("2027") && gpustat_parse_time(text, now, &begin) &&
           begin <= now;
}

struct gpustat_hold gpustat_find_hold(struct gpustat_pool *pool, const struct gpustat_state *state,
                                      const struct gpustat_cluster *cluster,
                                      const struct gpustat_request *request)
{
    static const char *const outcomes[] = {
        [GPUSTAT_MAY_START] = "may not be met",
        [GPUSTAT_WAITS] = "is not met yet",
        [GPUSTAT_NEVER] = "can never be met",
    };
    const struct gpustat_job_desc *desc = request->desc;
    const char *begin = gpustat_given_text(desc, GPUSTAT_OPT_BEGIN);
    struct gpustat_hold hold = {judge_dependencies(pool, state, cluster, request), NULL};

    if (hold.start != GPUSTAT_STARTS)
        hold.why = gpustat_print(pool, "%s %s",
                                 gpustat_given_word(pool, &desc->given[GPUSTAT_OPT_DEPENDENCY]),
                                 outcomes[hold.start]);
    if (hold.start >= GPUSTAT_WAITS)
        return hold;

    if (gpustat_is_given(desc, GPUSTAT_OPT_HOLD))
        return (struct gpustat_hold){GPUSTAT_WAITS, "--hold keeps it back until you release it"};
    if (begin && !has_come(begin, state->time))
        return (struct gpustat_hold){GPUSTAT_WAITS,
                                     gpustat_print(pool, "--begin=%s is still to come", begin)};
    return hold;
}

/* Where -w names fewer nodes than the job has, those must have room too. */
static struct gpustat_will_run judge_with_required(const struct gpustat_sched *sched,
                                                   const struct gpustat_candidate *candidate)
{
    const struct gpustat_list *names = &candidate->request.desc->size.required_nodes;
    if (!names->count || (int64_t)names->count >= candidate->request.nodes)
        return gpustat_will_run(sched, candidate);

    struct gpustat_map required = gpustat_set_of(sched->pool, names);
    struct gpustat_candidate part = *candidate;
    part.request.nodes = (int64_t)names->count;
    part.request.spare_gpus = 0;
    part.nodes = (struct gpustat_ids){0};
    for (size_t i = 0; i < candidate->nodes.count; i++)
        if (gpustat_set_has(&required, sched->cluster->nodes[candidate->nodes.at[i]].name))
            gpustat_ids_add(sched->pool, &part.nodes, candidate->nodes.at[i]);

    struct gpustat_will_run on_those = gpustat_will_run(sched, &part);
    struct gpustat_will_run whole = gpustat_will_run(sched, candidate);
    whole.max_time = (struct gpustat_max_time){0};
    if (on_those.start < whole.start ||
        (on_those.start == whole.start && on_those.start_time <= whole.start_time))
        return whole;

    on_those.max_time = whole.max_time;
    on_those.nodes.count = 0;
    return on_those;
}

/* Backfill cuts a job's time limit down to its --time-min to start it. */
static struct gpustat_will_run judge_with_time_min(const struct gpustat_sched *sched,
                                                   const struct gpustat_fit_row *row,
                                                   const struct gpustat_candidate *candidate)
{
    struct gpustat_will_run will_run = judge_with_required(sched, candidate);
    struct gpustat_request shortest = *row->request;
    shortest.seconds = shortest.desc->given[GPUSTAT_OPT_TIME_MIN].number;

    /* It also raises a default that is shorter. */
    bool is_raised = !row->request->seconds && shortest.seconds > candidate->time_limit;
    bool is_cut = will_run.start >= GPUSTAT_WAITS && shortest.seconds < candidate->time_limit;
    if (!shortest.seconds || !(is_raised || is_cut))
        return will_run;

    struct gpustat_candidate cut = gpustat_candidate_in(sched, row->place, &shortest);
    return judge_with_required(sched, &cut);
}

/* Slurm does not tell which cores are in use. So a job that needs them on certain sockets is sure
 * of a node only if any one socket would do. */
static const char *doubt_of_sockets(const struct gpustat_sched *sched,
                                    const struct gpustat_candidate *candidate,
                                    const struct gpustat_ids *nodes)
{
    static const enum gpustat_option_id bound[] = {
        GPUSTAT_OPT_SOCKETS_PER_NODE, GPUSTAT_OPT_CORES_PER_SOCKET, GPUSTAT_OPT_NTASKS_PER_SOCKET};
    const struct gpustat_job_desc *desc = candidate->request.desc;
    const char *flags = gpustat_given_text(desc, GPUSTAT_OPT_GRES_FLAGS);
    bool binds = flags && strcasestr(flags, "enforce-binding");
    enum gpustat_option_id id = binds ? GPUSTAT_OPT_GRES_FLAGS : GPUSTAT_OPT_OTHER;

    for (size_t i = 0; i < GPUSTAT_COUNT(bound); i++)
        if (gpustat_is_given(desc, bound[i]))
            id = bound[i];

    int64_t sure = 0;
    for (size_t i = 0; id && i < nodes->count; i++) {
        const struct gpustat_gpu_node *node = sched->nodes[nodes->at[i]].node;
        const struct gpustat_node *record = node->node;
        bool is_bound = binds && record->gres && strstr(record->gres, "(S:");
        int64_t needed = record->cpus_used + gpustat_grant_on(sched, candidate, node).cpus;

        sure += record->sockets &&
                (needed <= record->cpus / record->sockets ||
                 (!is_bound && (id == GPUSTAT_OPT_GRES_FLAGS || !record->cpus_used)));
    }

    if (!id || sure >= candidate->request.nodes)
        return NULL;
    return gpustat_print(sched->pool, "%s depends on which cores are free, which Slurm hides",
                         gpustat_given_word(sched->pool, &desc->given[id]));
}

static void cast_doubt(struct gpustat_will_run *will_run, const char *why)
{
    will_run->max_time = (struct gpustat_max_time){0};
    if (will_run->start < GPUSTAT_WAITS) {
        will_run->start = GPUSTAT_MAY_START;
        will_run->why = why;
    }
}

void gpustat_judge_row(const struct gpustat_sched *sched, struct gpustat_hold hold,
                       struct gpustat_fit_row *row)
{
    struct gpustat_candidate candidate = gpustat_candidate_in(sched, row->place, row->request);
    struct gpustat_will_run *will_run = &row->will_run;

    row->priority = candidate.key.priority;
    row->time_limit = candidate.time_limit;
    *will_run = judge_with_time_min(sched, row, &candidate);

    const char *doubt = hold.start == GPUSTAT_MAY_START ? hold.why : NULL;
    if (!doubt && will_run->start == GPUSTAT_STARTS)
        doubt = doubt_of_sockets(sched, &candidate, &will_run->nodes);
    if (row->request->not_understood)
        doubt = gpustat_print(sched->pool, "%s is not judged", row->request->not_understood);

    /* The lines for another scheduler may make it smaller. */
    if (row->request->desc->foreign && will_run->start == GPUSTAT_NEVER && !will_run->is_barred)
        will_run->start = GPUSTAT_MAY_START;
    if (doubt)
        cast_doubt(will_run, doubt);

    row->without_hold = will_run->start;
    if (hold.start >= GPUSTAT_WAITS && will_run->start != GPUSTAT_NEVER) {
        row->is_held = true;
        *will_run = (struct gpustat_will_run){
            .start = hold.start, .why = hold.why, .is_preemptible = will_run->is_preemptible};
    }
}
