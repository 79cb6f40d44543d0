/* An owner may lower a waiting job's time limit, and change its partition, account and QOS. */
#include "remedy.h"

#include "base/time_units.h"
#include "model/cluster/lookup.h"
#include "model/policy/limit_use.h"
#include "model/policy/terms.h"

#include <strings.h>

#define MOST_TERMS 8

struct search {
    const struct gpustat_board *board;
    const struct gpustat_job *job;
    const struct gpustat_job_request *read;
    bool as_last;
    struct gpustat_remedy remedy;
    int64_t best_seconds; /* the time limit that the update leaves the job */
};

static bool is_own_partition(const struct gpustat_job *job, const struct gpustat_choice *choice)
{
    return gpustat_commas_have(job->partition, gpustat_span_of(choice->partition->name));
}

/* NULL if it is the same as the job's. */
static const char *if_other(const char *name, const char *own)
{
    return name && strcasecmp(name, gpustat_span_of(own).at) != 0 ? name : NULL;
}

static int count_changes(const struct gpustat_update *update)
{
    return (update->partition != NULL) + (update->account != NULL) + (update->qos != NULL);
}

/* A job that was given no time limit shows its partition's, and would take another's with it. */
static bool follows_partition(const struct search *search)
{
    const struct gpustat_partition *own =
        gpustat_partition_of(&search->board->partitions, search->job);
    return !own || own->max_seconds == search->job->seconds;
}

/* Whether the job is among the submitted jobs that the limit counts. */
static bool is_admitted_by(const struct gpustat_job *job, const struct gpustat_choice *choice,
                           const struct gpustat_limit_source *source)
{
    if (!source || !source->counts_pending)
        return false;
    if (!source->qos)
        return !if_other(source->own->account, job->account);

    return !if_other(source->qos->name, job->qos) ||
           (is_own_partition(job, choice) && !if_other(source->qos->name, choice->partition->qos));
}

/* A limit on submitted jobs has no more say about one that it has let in. */
static void begin_trial(const struct search *search, struct gpustat_trial *trial,
                        const struct gpustat_choice *choice, const struct gpustat_request *request)
{
    struct gpustat_limits *limits = &trial->limits;
    gpustat_begin_trial(search->board->pool, trial, choice, request);

    size_t kept = 0;
    for (size_t i = 0; i < limits->count; i++)
        if (!is_admitted_by(search->job, choice, limits->at[i].source))
            limits->at[kept++] = limits->at[i];
    limits->count = kept;
}

/* Any change but that of the time limit gives the job a new priority. */
static struct gpustat_rank rank_after(const struct search *search,
                                      const struct gpustat_trial *trial,
                                      const struct gpustat_update *update)
{
    struct gpustat_rank rank = gpustat_new_rank(&trial->choice, &trial->limits);
    if (search->as_last)
        return rank;

    rank.job_id = search->job->id;
    if (count_changes(update) == 0)
        rank.priority = search->job->priority;
    return rank;
}

/* The update that takes least from the job's time, then one that is safe, then the simplest. */
static void keep_if_better(struct search *search, const struct gpustat_update *update,
                           int64_t seconds)
{
    struct gpustat_remedy *remedy = &search->remedy;
    int order = gpustat_order(seconds, search->best_seconds);
    if (order == 0)
        order = gpustat_order(remedy->update.is_preemptible, update->is_preemptible);
    if (order == 0)
        order = gpustat_order(count_changes(&remedy->update), count_changes(update));

    if (order > 0) {
        remedy->has_update = true;
        remedy->update = *update;
        search->best_seconds = seconds;
    }
}

static void weigh(struct search *search, struct gpustat_update update, int64_t wanted,
                  const struct gpustat_outlook *outlook)
{
    int64_t seconds = gpustat_min(gpustat_safe_seconds(&outlook->window), wanted);
    if (seconds < gpustat_min(GPUSTAT_SHORTEST_USEFUL, wanted))
        return;

    if (seconds < wanted || (update.partition && follows_partition(search)))
        update.seconds = seconds;
    update.is_preemptible = outlook->is_preemptible && !search->remedy.outlook.is_preemptible;
    if (update.seconds || count_changes(&update))
        keep_if_better(search, &update, seconds);
}

static void judge_as_it_is(struct search *search, const struct gpustat_choice *choice,
                           bool is_first)
{
    struct gpustat_remedy *remedy = &search->remedy;
    struct gpustat_trial trial;
    begin_trial(search, &trial, choice, &search->read->request);

    struct gpustat_rank rank = rank_after(search, &trial, &(struct gpustat_update){0});
    struct gpustat_outlook outlook =
        gpustat_judge_start(search->board, &trial.choice, &trial.limits, &rank);
    if (is_first || outlook.start < remedy->outlook.start ||
        (outlook.start == remedy->outlook.start && outlook.has_room > remedy->outlook.has_room))
        remedy->outlook = outlook;
    weigh(search, (struct gpustat_update){0}, trial.choice.seconds, &outlook);

    /* Slurm's own plan is the better witness. */
    if (search->as_last || search->job->planned_nodes || outlook.limit || outlook.is_barred ||
        (search->job->flags & GPUSTAT_JOB_BLOCKED))
        return;

    struct gpustat_forecast forecast = gpustat_forecast(search->board, &trial.choice, &rank);
    if (forecast.start && (!remedy->forecast.start || forecast.start < remedy->forecast.start))
        remedy->forecast = forecast;
}

static void try_terms(struct search *search, const struct gpustat_choice *choice,
                      struct gpustat_term term)
{
    const struct gpustat_job *job = search->job;
    struct gpustat_request request = search->read->request;
    request.account = term.account;
    request.qos = term.qos;

    struct gpustat_trial trial;
    begin_trial(search, &trial, choice, &request);

    /* The job keeps its account and QOS unless it is told others, so defaults must be named. */
    struct gpustat_update update = {.qos = if_other(trial.limits.qos, job->qos)};
    if (trial.limits.accounts.count)
        update.account = if_other(trial.limits.accounts.items[0], job->account);
    if (!is_own_partition(job, choice))
        update.partition = choice->partition->name;
    if (count_changes(&update) == 0)
        return;

    struct gpustat_rank rank = rank_after(search, &trial, &update);
    struct gpustat_outlook outlook =
        gpustat_judge_start(search->board, &trial.choice, &trial.limits, &rank);
    weigh(search, update, trial.choice.seconds, &outlook);
}

/* Whether the job may be sent there, on nodes that it allows. */
static bool is_open(const struct search *search, struct gpustat_choice *choice)
{
    bool is_hidden = choice->partition->flags & GPUSTAT_PARTITION_HIDDEN;
    return (!is_hidden || is_own_partition(search->job, choice)) &&
           gpustat_narrow_choice(search->board->pool, search->read, choice);
}

static void try_updates(struct search *search, const struct gpustat_choices *choices)
{
    const struct gpustat_request *own = &search->read->request;
    struct gpustat_request anyhow = {.uid = own->uid};
    struct gpustat_term_list terms =
        gpustat_list_terms(search->board->pool, search->board->cluster->policy, &anyhow);

    for (size_t i = 0; i < choices->count; i++) {
        struct gpustat_choice choice = choices->at[i];
        if (!gpustat_is_of_its_type(search->read, &choice) || !is_open(search, &choice))
            continue;

        try_terms(search, &choice, (struct gpustat_term){own->account, own->qos});
        for (size_t t = 0; terms.count > 1 && t < terms.count && t < MOST_TERMS; t++)
            try_terms(search, &choice, terms.at[t]);
    }
}

/* One in its own partition is best. */
static void try_other_types(struct search *search, const struct gpustat_choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        struct gpustat_choice choice = choices->at[i];
        bool is_wanted = !search->remedy.other_type || is_own_partition(search->job, &choice);
        if (!is_wanted || choice.type->untyped || gpustat_is_of_its_type(search->read, &choice) ||
            !is_open(search, &choice))
            continue;

        struct gpustat_trial trial;
        begin_trial(search, &trial, &choice, &search->read->request);
        struct gpustat_rank rank = gpustat_new_rank(&trial.choice, &trial.limits);
        if (gpustat_judge_start(search->board, &trial.choice, &trial.limits, &rank).start ==
            GPUSTAT_STARTS)
            search->remedy.other_type = &choices->at[i];
    }
}

struct gpustat_remedy gpustat_find_remedy(const struct gpustat_board *board,
                                          const struct gpustat_choices *choices,
                                          const struct gpustat_job *job,
                                          const struct gpustat_job_request *read, bool as_last)
{
    struct search search = {.board = board,
                            .job = job,
                            .read = read,
                            .as_last = as_last,
                            .remedy.outlook.start = GPUSTAT_WAITS};
    size_t judged = 0;

    for (size_t i = 0; i < choices->count; i++) {
        struct gpustat_choice choice = choices->at[i];
        if (is_own_partition(job, &choice) && gpustat_is_of_its_type(read, &choice) &&
            is_open(&search, &choice))
            judge_as_it_is(&search, &choice, judged++ == 0);
    }

    if (search.remedy.outlook.start == GPUSTAT_STARTS) {
        search.remedy.has_update = false;
        return search.remedy;
    }

    /* No owner may set an endless time limit, so such a job could not keep its own. */
    if (job->seconds)
        try_updates(&search, choices);
    if (!search.remedy.has_update || search.remedy.update.seconds)
        try_other_types(&search, choices);
    return search.remedy;
}
