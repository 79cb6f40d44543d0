#include "board.h"

#include "model/cluster/lookup.h"

static void link_claim(struct gpustat_board *board, const struct gpustat_claim *claim)
{
    struct gpustat_claim_link *links =
        gpustat_alloc(board->pool, claim->nodes.count, sizeof *links);

    for (size_t i = 0; links && i < claim->nodes.count; i++) {
        const struct gpustat_claim_link **first = &board->claims[claim->nodes.at[i]];
        links[i] = (struct gpustat_claim_link){.claim = claim, .next = *first};
        *first = &links[i];
    }
}

const struct gpustat_board *gpustat_make_board(struct gpustat_pool *pool,
                                               const struct gpustat_survey *survey, bool has_jobs)
{
    static const struct gpustat_schedule unknown = {0};
    const struct gpustat_cluster *cluster = survey->cluster;

    struct gpustat_board *board = gpustat_alloc(pool, 1, sizeof *board);
    if (!board)
        return NULL;

    *board = (struct gpustat_board){
        .pool = pool,
        .cluster = cluster,
        .schedule = cluster->schedule ? cluster->schedule : &unknown,
        .now = survey->time,
        .has_plan = cluster->schedule != NULL,
        .sees_jobs = has_jobs && !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS),
        .partitions = gpustat_index_partitions(pool, cluster),
        .claims = gpustat_alloc(pool, cluster->node_count, sizeof(struct gpustat_claim_link *)),
        .tenancies = gpustat_find_tenancies(pool, cluster),
    };

    for (size_t c = 0; board->claims && c < board->schedule->claim_count; c++)
        link_claim(board, &board->schedule->claims[c]);
    return pool->failed ? NULL : board;
}

struct gpustat_rank gpustat_new_rank(const struct gpustat_choice *choice,
                                     const struct gpustat_limits *limits)
{
    return (struct gpustat_rank){
        .qos = limits->job_qos,
        .tier = choice->partition->priority_tier,
        .in_reservation = choice->reservation != NULL,
    };
}

/* NULL if it is not known. */
static const struct gpustat_qos *qos_named(const struct gpustat_board *board, const char *name)
{
    if (!board->cluster->policy)
        return NULL;
    return gpustat_find_qos(board->cluster->policy, name);
}

static bool qos_preempts(const struct gpustat_qos *first, const struct gpustat_qos *second)
{
    return first && second && first != second && gpustat_list_has(&first->preempts, second->name);
}

/* Slurm's order is: jobs that can preempt, jobs with a reservation, tier, priority, age. */
bool gpustat_is_ahead(const struct gpustat_board *board, const struct gpustat_claim *claim,
                      const struct gpustat_rank *rank)
{
    bool in_reservation = claim->flags & GPUSTAT_CLAIM_IN_RESERVATION;
    bool is_one_job = claim->flags & GPUSTAT_CLAIM_PLANNED;
    if (is_one_job && rank->job_id && claim->job_id == rank->job_id)
        return false;

    /* Jobs inside a reservation and outside it do not want the same nodes at the same time. */
    if (in_reservation != rank->in_reservation)
        return false;

    if (board->schedule->flags & GPUSTAT_QOS_PREEMPT) {
        const struct gpustat_qos *theirs = qos_named(board, claim->qos);
        if (!is_one_job || !theirs || qos_preempts(theirs, rank->qos))
            return true;
        if (qos_preempts(rank->qos, theirs))
            return false;
    }

    if (claim->tier != rank->tier)
        return claim->tier > rank->tier;
    if (claim->priority == 0 || rank->priority == 0)
        return true;
    if (claim->priority != rank->priority)
        return claim->priority > rank->priority;
    return claim->job_id < rank->job_id;
}

bool gpustat_may_preempt(const struct gpustat_board *board, const struct gpustat_rank *rank)
{
    const struct gpustat_cluster *cluster = board->cluster;
    if (board->schedule->flags & GPUSTAT_QOS_PREEMPT)
        return rank->qos && rank->qos->preempts.count;
    if (!(board->schedule->flags & GPUSTAT_TIERS_PREEMPT))
        return false;

    for (size_t p = 0; p < cluster->partition_count; p++)
        if (cluster->partitions[p].priority_tier < rank->tier &&
            cluster->partitions[p].preemption == GPUSTAT_PREEMPTION_ENDS)
            return true;
    return false;
}

int64_t gpustat_preempted_at(const struct gpustat_board *board, const struct gpustat_job *job,
                             const struct gpustat_rank *rank)
{
    if (job->preemptable_time == 0)
        return 0;
    int64_t from = gpustat_max(job->preemptable_time, board->now);

    if (board->schedule->flags & GPUSTAT_QOS_PREEMPT) {
        const struct gpustat_qos *qos = qos_named(board, job->qos);
        if (!qos_preempts(rank->qos, qos) || qos->preemption != GPUSTAT_PREEMPTION_ENDS)
            return 0;
        return from + qos->grace_seconds;
    }

    const struct gpustat_partition *partition = gpustat_partition_of(&board->partitions, job);
    if (!partition || partition->priority_tier >= rank->tier ||
        partition->preemption != GPUSTAT_PREEMPTION_ENDS)
        return 0;
    return from + partition->grace_seconds;
}

static bool is_preemptible_qos(const struct gpustat_policy *policy, const struct gpustat_qos *qos)
{
    if (!qos || qos->preemption == GPUSTAT_NOT_PREEMPTED)
        return false;

    for (size_t i = 0; i < policy->qos_count; i++)
        if (gpustat_list_has(&policy->qos[i].preempts, qos->name))
            return true;
    return false;
}

bool gpustat_is_preemptible(const struct gpustat_board *board, const struct gpustat_choice *choice,
                            const struct gpustat_rank *rank)
{
    if (board->schedule->flags & GPUSTAT_QOS_PREEMPT)
        return board->cluster->policy && is_preemptible_qos(board->cluster->policy, rank->qos);
    if (!(board->schedule->flags & GPUSTAT_TIERS_PREEMPT) ||
        choice->partition->preemption == GPUSTAT_NOT_PREEMPTED)
        return false;

    const struct gpustat_ids *candidates = &choice->candidates;
    for (size_t i = 0; i < candidates->count; i++)
        if (board->cluster->nodes[candidates->at[i]].top_tier > rank->tier)
            return true;
    return false;
}
