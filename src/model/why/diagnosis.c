#include "diagnosis.h"

#include "base/plural.h"
#include "base/words.h"
#include "blockers.h"
#include "model/policy/limit_use.h"
#include "remedy.h"

#include <inttypes.h>
#include <stdlib.h>

/* The jobs that make one request. The first is judged in its own place, and the others as one. */
struct kind {
    bool is_readable;
    struct gpustat_job_request read;
    size_t jobs;
    struct gpustat_remedy remedy;
    const struct gpustat_limit *limit; /* the one whose users are listed here */
    struct gpustat_list limit_users;
};

struct doctor {
    struct gpustat_pool *pool;
    const struct gpustat_survey *survey;
    const struct gpustat_board *board;
    struct gpustat_choices choices;
    struct gpustat_map kinds;
    bool tries_all, some_untried;
};

static void put_key(struct gpustat_buffer *key, const struct gpustat_place_in_line *place)
{
    const struct gpustat_job *job = place->job;
    const char *texts[] = {job->partition,      job->account,     job->qos,
                           job->reservation,    job->features,    job->required_nodes,
                           job->excluded_nodes, job->other_demand};
    const int64_t numbers[] = {job->uid,
                               job->het_id,
                               job->seconds,
                               job->node_count,
                               job->cpus,
                               job->cpus_per_node,
                               job->cpus_per_gpu,
                               job->mem_mib,
                               job->mem_per_cpu_mib,
                               job->mem_per_gpu_mib,
                               job->exclusive,
                               place->gpus};

    gpustat_put_bytes(key, (const char *)numbers, sizeof numbers);
    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        gpustat_put_bytes(key, gpustat_span_of(texts[i]).at, gpustat_span_of(texts[i]).length + 1);
    gpustat_put_bytes(key, place->type.at, place->type.length);
}

/* NULL past the limit on kinds, and when memory runs out. */
static struct kind *kind_of(struct doctor *doctor, const struct gpustat_place_in_line *place)
{
    struct gpustat_buffer text = {0};
    put_key(&text, place);
    struct gpustat_span key = {gpustat_buffer_text(&text), text.length};
    struct kind *kind = doctor->tries_all ? NULL : gpustat_map_get(&doctor->kinds, key);

    if (!kind && !doctor->tries_all && doctor->kinds.count == GPUSTAT_MOST_REMEDIES) {
        doctor->some_untried = true;
    } else if (!kind && !text.failed && (kind = gpustat_alloc(doctor->pool, 1, sizeof *kind))) {
        kind->is_readable = gpustat_request_of_job(doctor->pool, place,
                                                   &doctor->survey->query->request, &kind->read);
        gpustat_map_put(doctor->pool, &doctor->kinds, key, kind);
    }

    gpustat_buffer_release(&text);
    return kind;
}

/* NULL if the job cannot be judged. */
static struct kind *judge(struct doctor *doctor, const struct gpustat_place_in_line *place)
{
    if (place->gpus == 0)
        return NULL;

    struct kind *kind = kind_of(doctor, place);
    if (!kind || !kind->is_readable)
        return NULL;

    if (kind->jobs++ < 2)
        kind->remedy = gpustat_find_remedy(doctor->board, &doctor->choices, place->job, &kind->read,
                                           kind->jobs > 1);
    return kind;
}

/* Slurm's code lags a scheduling pass behind the job's own fields. */
static struct gpustat_reason reason_of(const struct doctor *doctor, const struct gpustat_job *job)
{
    struct gpustat_reason reason =
        gpustat_read_reason(doctor->pool, gpustat_span_of(job->reason).at, job->reason_detail);
    if (reason.cause == GPUSTAT_FOR_EVER || reason.cause == GPUSTAT_FOR_HOLD)
        return reason;

    if (reason.cause == GPUSTAT_FOR_LIMIT && !(job->flags & GPUSTAT_JOB_BLOCKED))
        return gpustat_read_reason(doctor->pool, "Priority", NULL);
    if (job->priority == 0)
        return (struct gpustat_reason){.cause = GPUSTAT_FOR_HOLD, .sentence = "It is on hold."};
    if (job->dependency)
        return gpustat_read_reason(doctor->pool, "Dependency", NULL);
    if (job->eligible_time > doctor->board->now && reason.cause != GPUSTAT_FOR_RESERVATION)
        return gpustat_read_reason(doctor->pool, "BeginTime", NULL);
    return reason;
}

/* Slurm also calls those nodes unavailable that it keeps for jobs ahead, or for a reservation.
 * `remedy` may be NULL. */
static struct gpustat_reason why_nodes_lack(const struct doctor *doctor,
                                            const struct gpustat_job *job,
                                            const struct gpustat_remedy *remedy,
                                            struct gpustat_reason as_said)
{
    const struct gpustat_board *board = doctor->board;
    bool has_room = remedy && remedy->outlook.has_room;
    if (!job->start_time && !has_room &&
        !(remedy && (remedy->forecast.start || remedy->outlook.limit)))
        return as_said;

    for (size_t r = 0; r < board->cluster->reservation_count; r++)
        if (llabs(board->cluster->reservations[r].end - job->start_time) <=
            board->schedule->resolution)
            return gpustat_read_reason(doctor->pool, "ReqNodeNotAvail", "Reserved for maintenance");
    return gpustat_read_reason(doctor->pool, "Priority", NULL);
}

/* Whether only room, limits and a hold stand between the job and its start. */
static bool is_free_to_start(const struct doctor *doctor, const struct gpustat_job *job)
{
    static const char others[] =
        "JobArrayTaskLimit,BeginTime,DependencyNeverSatisfied,DeadLine,QOSUsageThreshold,Cleaning";

    return !job->dependency && job->eligible_time <= doctor->board->now &&
           !gpustat_commas_have(others, gpustat_span_of(job->reason));
}

GPUSTAT_PRINTF(3, 4)
static void say(const struct doctor *doctor, struct gpustat_diagnosis *diagnosis,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    gpustat_list_add(doctor->pool, &diagnosis->sentences,
                     gpustat_vprint(doctor->pool, format, arguments));
    va_end(arguments);
}

static bool waits_its_turn(const struct gpustat_diagnosis *diagnosis)
{
    return diagnosis->cause == GPUSTAT_FOR_RESOURCES || diagnosis->cause == GPUSTAT_FOR_PRIORITY;
}

/* Slurm looks at a job's limits only when it has nodes for it, and until then says Priority. */
static void explain_limit(const struct doctor *doctor, struct gpustat_diagnosis *diagnosis,
                          struct kind *kind)
{
    const struct gpustat_limit *limit = kind->remedy.outlook.limit;
    if (waits_its_turn(diagnosis))
        diagnosis->cause = GPUSTAT_FOR_LIMIT;
    if (diagnosis->cause == GPUSTAT_FOR_LIMIT)
        diagnosis->sentences.count = 0;
    say(doctor, diagnosis, "A limit stops it: %s.", kind->remedy.outlook.why);

    if (kind->remedy.outlook.exceeds_limit || !limit->source->is_shared) {
        if (diagnosis->cause == GPUSTAT_FOR_LIMIT)
            diagnosis->cause = GPUSTAT_FOR_EVER;
        return;
    }

    if (kind->limit != limit)
        kind->limit_users = gpustat_blockers_under(doctor->board, limit);
    kind->limit = limit;
    diagnosis->blockers = kind->limit_users;
    if (!diagnosis->advice)
        diagnosis->advice = "'slurm-gpustat quota' says who uses it up, and when some comes free.";
}

static void explain_place(const struct doctor *doctor, struct gpustat_diagnosis *diagnosis)
{
    const struct gpustat_place_in_line *place = &diagnosis->place;

    if (!diagnosis->knows_place)
        say(doctor, diagnosis, "PrivateData hides the jobs that are ahead.");
    else if (place->jobs_ahead == 0)
        say(doctor, diagnosis, "No job is ahead of it for what it asks.");
    else
        say(doctor, diagnosis, "Ahead of it: %" PRId64 " job%s, for %" PRId64 " GPU%s.",
            place->jobs_ahead, gpustat_plural(place->jobs_ahead), place->gpus_ahead,
            gpustat_plural(place->gpus_ahead));
}

/* `remedy` may be NULL. */
static void explain_start(const struct doctor *doctor, struct gpustat_diagnosis *diagnosis,
                          const struct gpustat_remedy *remedy)
{
    const struct gpustat_board *board = doctor->board;
    const struct gpustat_job *job = diagnosis->place.job;
    struct gpustat_ids nodes = gpustat_planned_nodes(board, job);
    diagnosis->start = job->start_time;

    if (remedy && remedy->outlook.start == GPUSTAT_STARTS) {
        diagnosis->start = board->now;
        say(doctor, diagnosis, "There is room for it now, so it should start at the next pass.");
        return;
    }

    if (job->start_time) {
        say(doctor, diagnosis, "Slurm expects to start it at %s%s%s.",
            gpustat_moment_text(doctor->pool, job->start_time, board->now),
            job->planned_nodes ? " on " : "", gpustat_span_of(job->planned_nodes).at);
    } else if (remedy && remedy->forecast.start > board->now) {
        diagnosis->start = remedy->forecast.start;
        say(doctor, diagnosis,
            "Slurm has no plan for it; the other jobs' time limits leave room from %s.",
            gpustat_moment_text(doctor->pool, diagnosis->start, board->now));
    } else {
        say(doctor, diagnosis, "Slurm has no start time for it yet.");
    }

    if (nodes.count == 0 && remedy)
        nodes = remedy->forecast.nodes;
    diagnosis->blockers = gpustat_blockers_on(board, &nodes, diagnosis->start);
    if (remedy && remedy->outlook.has_room && remedy->outlook.start == GPUSTAT_WAITS &&
        remedy->outlook.why)
        say(doctor, diagnosis, "There is room for it, but %s.", remedy->outlook.why);
}

static void put_change(struct gpustat_buffer *out, struct gpustat_pool *pool, const char *key,
                       const char *value)
{
    if (value)
        gpustat_putf(out, " %s=%s", key, gpustat_shell_word(pool, value));
}

/* The id of an array stands for all of its tasks, and scontrol fails on those that run. */
static const char *id_for_scontrol(struct gpustat_pool *pool, const struct gpustat_job *job)
{
    if (job->array_id && job->array_task < 0)
        return job->first_task
                   ? gpustat_print(pool, "%" PRId64 "_%s", job->array_id, job->first_task)
                   : NULL;
    return gpustat_job_name(pool, job);
}

static void offer_update(const struct doctor *doctor, struct gpustat_diagnosis *diagnosis,
                         const struct gpustat_update *update, const char *id)
{
    struct gpustat_pool *pool = doctor->pool;
    const char *limit = update->seconds ? gpustat_duration_text(pool, update->seconds) : NULL;

    struct gpustat_buffer text = {0};
    gpustat_putf(&text, "scontrol update JobId=%s", id);
    put_change(&text, pool, "Partition", update->partition);
    put_change(&text, pool, "Account", update->account);
    put_change(&text, pool, "QOS", update->qos);
    put_change(&text, pool, "TimeLimit", limit);
    diagnosis->fix = gpustat_buffer_keep(&text, pool);

    diagnosis->fix_effect = gpustat_print(
        pool, "This starts it now%s%s%s:", limit ? ", with a time limit of " : "",
        limit ? limit : "", update->is_preemptible ? ", where it can be preempted" : "");
}

static void offer_help(const struct doctor *doctor, struct gpustat_diagnosis *diagnosis,
                       const struct kind *kind)
{
    struct gpustat_pool *pool = doctor->pool;
    const struct gpustat_job *job = diagnosis->place.job;
    const struct gpustat_remedy *remedy = kind ? &kind->remedy : NULL;
    const char *id = id_for_scontrol(pool, job);

    if (id && gpustat_span_is(gpustat_span_of(job->reason), "JobHeldUser")) {
        const char *release = gpustat_print(pool, "scontrol release %s", id);
        if (remedy && remedy->outlook.start == GPUSTAT_STARTS && is_free_to_start(doctor, job)) {
            diagnosis->fix_effect = "This starts it now:";
            diagnosis->fix = release;
        } else {
            diagnosis->advice = gpustat_print(pool, "'%s' puts it in the queue.", release);
        }
    }
    if (!remedy || job->priority == 0 || !is_free_to_start(doctor, job))
        return;

    if (id && remedy->has_update)
        offer_update(doctor, diagnosis, &remedy->update, id);

    const struct gpustat_choice *other = remedy->other_type;
    if (other)
        diagnosis->advice = gpustat_print(
            pool,
            "On %s it would start now: submit it again, with -p %s --gres=gpu:%s:%" PRId64
            " for its partition and GPUs.",
            other->type->name, other->partition->name, other->type->name, kind->read.request.gpus);
}

static void diagnose(struct doctor *doctor, struct gpustat_diagnosis *diagnosis)
{
    const struct gpustat_job *job = diagnosis->place.job;
    struct kind *kind = is_free_to_start(doctor, job) ? judge(doctor, &diagnosis->place) : NULL;
    struct gpustat_reason reason = reason_of(doctor, job);
    if ((job->flags & GPUSTAT_JOB_LACKS_NODES) && reason.cause == GPUSTAT_FOR_NODES_DOWN)
        reason = why_nodes_lack(doctor, job, kind ? &kind->remedy : NULL, reason);

    diagnosis->cause = reason.cause;
    diagnosis->advice = reason.advice;
    diagnosis->knows_place = doctor->board->sees_jobs;
    gpustat_list_add(doctor->pool, &diagnosis->sentences, reason.sentence);

    if (reason.cause == GPUSTAT_FOR_DEPENDENCY || job->dependency) {
        diagnosis->blockers = gpustat_blockers_in(doctor->pool, job->dependency);
    } else if (reason.cause == GPUSTAT_FOR_BEGIN_TIME) {
        diagnosis->start = job->eligible_time;
        say(doctor, diagnosis, "It may start from %s.",
            gpustat_moment_text(doctor->pool, job->eligible_time, doctor->board->now));
    } else if (kind && kind->remedy.outlook.limit && reason.cause != GPUSTAT_FOR_HOLD) {
        explain_limit(doctor, diagnosis, kind);
    } else if (!(job->flags & GPUSTAT_JOB_BLOCKED) && reason.cause != GPUSTAT_FOR_EVER) {
        if (waits_its_turn(diagnosis))
            explain_place(doctor, diagnosis);
        explain_start(doctor, diagnosis, kind ? &kind->remedy : NULL);
    }

    offer_help(doctor, diagnosis, kind);
}

struct gpustat_diagnoses gpustat_diagnose(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey,
                                          const struct gpustat_ids *jobs, bool tries_all)
{
    struct gpustat_diagnoses diagnoses = {0};
    if (jobs->count == 0)
        return diagnoses;

    struct doctor doctor = {
        .pool = pool,
        .survey = survey,
        .board = gpustat_make_board(pool, survey, true),
        .choices = gpustat_find_choices(pool, survey, 0),
        .tries_all = tries_all,
    };
    struct gpustat_place_in_line *places = gpustat_alloc(pool, jobs->count, sizeof *places);
    diagnoses.at = gpustat_alloc(pool, jobs->count, sizeof *diagnoses.at);
    if (pool->failed)
        return diagnoses;

    for (size_t i = 0; i < jobs->count; i++)
        places[i].job = &survey->cluster->jobs[jobs->at[i]];
    gpustat_find_places_in_line(doctor.board, places, jobs->count);

    for (; diagnoses.count < jobs->count && !pool->failed; diagnoses.count++) {
        diagnoses.at[diagnoses.count].place = places[diagnoses.count];
        diagnose(&doctor, &diagnoses.at[diagnoses.count]);
    }
    diagnoses.some_untried = doctor.some_untried;
    return diagnoses;
}
