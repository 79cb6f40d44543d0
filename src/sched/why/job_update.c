/* Which change would start a waiting job. */
#include "limits/limits.h"
#include "sched/job_queue.h"
#include "sched/select.h"
#include "util/units.h"
#include "why.h"

#include <inttypes.h>

#define MOST_QOS 8

struct search {
    const struct gpustat_sched *sched;
    const struct gpustat_job *job;
    struct gpustat_candidate first; /* the job in the first of its partitions */
    struct gpustat_ids planned;     /* the nodes that Slurm keeps for it */
    struct gpustat_job_updates found;
};

void gpustat_waiting_candidate(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                               struct gpustat_candidate *candidate)
{
    const struct gpustat_candidate *alike = gpustat_candidate_of(sched, rec);

    /* A job that is released gets its priority anew. */
    *candidate = *alike;
    candidate->job = sched->pending[rec->pending].job;
    if (candidate->job->priority)
        candidate->key = rec->key;
}

/* NULL if it is the same as the job's. */
static const char *if_other(const char *name, const char *own)
{
    return name && strcasecmp(name, gpustat_span_of(own).at) != 0 ? name : NULL;
}

static int count_changes(const struct gpustat_job_update *update)
{
    return (update->partition != NULL) + (update->account != NULL) + (update->qos != NULL);
}

static bool is_own_partition(const struct gpustat_job *job,
                             const struct gpustat_partition *partition)
{
    return gpustat_commas_have(job->partition, gpustat_span_of(partition->name));
}

/* The update that takes least from the job's time, then one that is safe, then the simplest. */
static bool is_better(const struct gpustat_job_update *a, const struct gpustat_job_update *b)
{
    if (a->time_left != b->time_left)
        return a->time_left > b->time_left;
    if (a->is_preemptible != b->is_preemptible)
        return b->is_preemptible;
    return count_changes(a) < count_changes(b);
}

static void try_update(struct search *search, const struct gpustat_candidate *candidate,
                       struct gpustat_job_update update)
{
    const struct gpustat_candidate *first = &search->first;
    struct gpustat_will_run will_run = gpustat_starts_now(search->sched, candidate);

    update.time_left = gpustat_min(gpustat_safe_seconds(&will_run.max_time), first->time_limit);
    if (update.time_left < gpustat_min(GPUSTAT_SHORTEST_USEFUL, first->time_limit))
        return;

    /* A job that was given no time limit shows its partition's, and would take another's with it.
     */
    bool follows_partition = first->partition->max_seconds == search->job->seconds ||
                             strchr(search->job->partition, ',');

    /* From 25.05.6 on, any job would take its new QOS's MaxWall, or be refused for trying. */
    bool follows_qos =
        gpustat_version_of(search->sched->cluster) >= GPUSTAT_SLURM_VERSION(25, 5, 6);
    if (update.time_left < first->time_limit || (update.partition && follows_partition) ||
        (update.qos && follows_qos))
        update.seconds = update.time_left;

    update.is_preemptible =
        will_run.is_preemptible && !gpustat_is_preemptible(search->sched, first);
    if ((update.seconds || count_changes(&update)) && is_better(&update, &search->found.best))
        search->found.best = update;
}

/* With another partition, account or QOS, Slurm takes the job's age away until it next works
 * priorities out. What else sets its priority apart from a new job's stays, such as its --nice. */
static void resubmit(const struct search *search, struct gpustat_candidate *candidate)
{
    const struct gpustat_sched *sched = search->sched;
    const struct gpustat_sort_key *old = &search->first.key;

    candidate->job = search->job;
    gpustat_submit(sched, candidate);
    if (candidate->key.priority == 0)
        return;

    int64_t apart = old->priority - gpustat_new_priority(sched, &search->first);
    bool has_age = sched->schedule->priority_type == GPUSTAT_PRIORITY_MULTIFACTOR;

    candidate->key.priority += has_age ? gpustat_min(apart, -search->job->nice) : apart;
    candidate->key.submit_time = old->submit_time;
    candidate->key.id = old->id;
}

static bool share_a_node(const struct gpustat_ids *some, const struct gpustat_ids *sorted)
{
    for (size_t i = 0; i < some->count; i++)
        if (gpustat_ids_have(sorted, some->at[i]))
            return true;
    return false;
}

/* A job that steps back in line gives its plan up. One that was planned after it then comes first,
 * and moves up by nobody knows how much. */
static bool lets_rival_move_up(const struct search *search, const struct gpustat_candidate *moved)
{
    const struct gpustat_pass *backfill = gpustat_last_backfill(search->sched);

    for (size_t i = 0; backfill && search->planned.count && i < backfill->plans.count; i++) {
        const struct gpustat_planned_job *rival = backfill->plans.at[i];
        if (rival->job != search->job && rival->start_time > search->job->start_time &&
            share_a_node(&rival->nodes, &search->planned) &&
            gpustat_compare_keys(&search->first.key, &rival->key) < 0 &&
            gpustat_compare_keys(&rival->key, &moved->key) < 0 &&
            share_a_node(&rival->nodes, &moved->nodes))
            return true;
    }
    return false;
}

static void try_qos(struct search *search, struct gpustat_candidate candidate,
                    struct gpustat_account_qos account_qos)
{
    const struct gpustat_job *job = search->job;

    candidate.request.is_submitted = false;
    candidate.request.account = account_qos.account;
    candidate.request.qos = account_qos.qos;
    resubmit(search, &candidate);

    /* The job keeps its account and QOS unless it is told others, so defaults must be named. */
    const struct gpustat_job_limits *limits = candidate.limits;
    struct gpustat_job_update update = {.qos = if_other(limits->qos, job->qos)};
    if (limits->accounts.count)
        update.account = if_other(limits->accounts.items[0], job->account);
    if (!is_own_partition(job, candidate.partition))
        update.partition = candidate.partition->name;

    if (count_changes(&update) && !lets_rival_move_up(search, &candidate))
        try_update(search, &candidate, update);
}

static bool is_open(const struct search *search, const struct gpustat_partition *partition)
{
    return !(partition->flags & GPUSTAT_PARTITION_HIDDEN) ||
           is_own_partition(search->job, partition);
}

static void try_other_qos(struct search *search, const struct gpustat_places *places)
{
    const struct gpustat_sched *sched = search->sched;
    const struct gpustat_job *job = search->job;
    struct gpustat_account_qos_list qos_list = gpustat_list_account_qos(
        sched->pool, sched->cluster->policy, &(struct gpustat_request){.uid = job->uid});

    for (size_t i = 0; i < places->count; i++) {
        const struct gpustat_partition *partition = places->at[i].partition;
        if ((i > 0 && partition == places->at[i - 1].partition) || !is_open(search, partition))
            continue;

        const struct gpustat_candidate *there = gpustat_read_candidate(sched, job, partition, NULL);
        if (there->nodes.count == 0)
            continue;

        try_qos(search, *there, (struct gpustat_account_qos){job->account, job->qos});
        for (size_t t = 0; qos_list.count > 1 && t < qos_list.count && t < MOST_QOS; t++)
            try_qos(search, *there, qos_list.at[t]);
    }
}

/* One in its own partition is best. */
static void try_other_types(struct search *search, const struct gpustat_places *places)
{
    struct gpustat_request request = search->first.request;
    request.is_submitted = false;

    for (size_t i = 0; search->first.type && i < places->count; i++) {
        struct gpustat_place place = places->at[i];
        if ((search->found.other_type && !is_own_partition(search->job, place.partition)) ||
            place.type->untyped || place.type == search->first.type ||
            !is_open(search, place.partition))
            continue;

        place.nodes = gpustat_nodes_allowed(search->sched, search->job, place.nodes);
        struct gpustat_candidate candidate = gpustat_candidate_in(search->sched, &place, &request);
        candidate.job = search->job;
        if (gpustat_starts_now(search->sched, &candidate).start == GPUSTAT_STARTS)
            search->found.other_type = &places->at[i];
    }
}

struct gpustat_job_updates gpustat_find_updates(const struct gpustat_sched *sched,
                                                const struct gpustat_places *places,
                                                const struct gpustat_ahead *waiting)
{
    struct search search = {.sched = sched, .job = waiting->job};
    gpustat_waiting_candidate(sched, waiting->recs[0], &search.first);

    search.planned = gpustat_nodes_named(sched, waiting->job->planned_nodes);
    gpustat_sort_ids(&search.planned);

    struct gpustat_candidate candidate;
    for (size_t r = 0; r < waiting->rec_count; r++) {
        gpustat_waiting_candidate(sched, waiting->recs[r], &candidate);
        try_update(&search, &candidate, (struct gpustat_job_update){0});
    }

    /* No owner may set an endless time limit, so such a job could not keep its own. */
    if (waiting->job->seconds)
        try_other_qos(&search, places);
    if (search.found.best.time_left < search.first.time_limit)
        try_other_types(&search, places);
    return search.found;
}

/* The id of an array stands for all of its tasks, and scontrol fails on those that run. */
const char *gpustat_id_for_scontrol(struct gpustat_pool *pool, const struct gpustat_job *job)
{
    if (!job->array_id || job->array_task >= 0)
        return gpustat_job_name(pool, job);
    return job->first_task ? gpustat_print(pool, "%" PRId64 "_%s", job->array_id, job->first_task)
                           : NULL;
}

const char *gpustat_update_command(struct gpustat_pool *pool,
                                   const struct gpustat_job_update *update, const char *id)
{
    const char *const changes[][2] = {
        {"Partition", update->partition},
        {"Account", update->account},
        {"QOS", update->qos},
        {"TimeLimit", update->seconds ? gpustat_duration_text(pool, update->seconds) : NULL},
    };
    struct gpustat_buffer text = {0};

    gpustat_putf(&text, "scontrol update JobId=%s", id);
    for (size_t i = 0; i < GPUSTAT_COUNT(changes); i++)
        if (changes[i][1])
            gpustat_putf(&text, " %s=%s", changes[i][0], gpustat_shell_word(pool, changes[i][1]));
    return gpustat_buffer_keep(&text, pool);
}
