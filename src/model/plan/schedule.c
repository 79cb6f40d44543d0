#include "schedule.h"

#include "base/hostlist.h"
#include "model/cluster/lookup.h"
#include "model/queue/demand.h"

#include <stdlib.h>
#include <string.h>

/* Backfill plans a job without a time limit for a year. */
#define LONGEST_PLAN ((int64_t)365 * 24 * 60 * 60)

/* The waiting jobs of one partition, either those with a reservation or those without. */
struct line {
    int64_t jobs;
    int64_t unseen_nodes;               /* wanted by jobs that came after the last pass */
    int64_t second_nodes, second_start; /* wanted by jobs whose plan shows another partition */
    bool is_unreached;
};

struct claimer {
    struct gpustat_pool *pool;
    struct gpustat_cluster *cluster;
    struct gpustat_map partitions, nodes; /* by name; the second is filled when it is needed */
    struct line (*lines)[2];              /* by partition, and by whether in a reservation */
};

bool gpustat_plan_matters(const struct gpustat_cluster *cluster)
{
    /* Slurm flags every idle node that the plan takes. */
    for (size_t n = 0; n < cluster->node_count; n++) {
        const struct gpustat_node *node = &cluster->nodes[n];
        bool is_partly_used = node->cpus_used && node->cpus_used < node->cpus;

        if ((is_partly_used || (node->flags & GPUSTAT_NODE_PLANNED)) && node->gres &&
            strstr(node->gres, "gpu"))
            return true;
    }
    return false;
}

static int compare_ids(const void *a, const void *b)
{
    return gpustat_order(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The positions of those of the names that the cluster has, rising. */
static struct gpustat_ids ids_of(struct claimer *claimer, const struct gpustat_list *names)
{
    const struct gpustat_cluster *cluster = claimer->cluster;
    if (claimer->nodes.count == 0)
        claimer->nodes = gpustat_index_nodes(claimer->pool, cluster);

    struct gpustat_ids ids = {0};
    for (size_t i = 0; i < names->count; i++) {
        const struct gpustat_node *node =
            gpustat_map_get(&claimer->nodes, gpustat_span_of(names->items[i]));
        if (node)
            gpustat_ids_add(claimer->pool, &ids, (size_t)(node - cluster->nodes));
    }

    if (ids.count > 1)
        qsort(ids.at, ids.count, sizeof *ids.at, compare_ids);
    return ids;
}

static struct gpustat_ids ids_in(struct claimer *claimer, const char *hostlist)
{
    struct gpustat_list names = {0};
    struct gpustat_error ignored = {0};

    gpustat_hostlist_expand(claimer->pool, gpustat_span_of(hostlist), &names, &ignored);
    gpustat_error_clear(&ignored);
    return ids_of(claimer, &names);
}

static void add_claim(struct claimer *claimer, struct gpustat_claim claim)
{
    struct gpustat_schedule *schedule = claimer->cluster->schedule;
    if (claim.nodes.count == 0)
        return;

    struct gpustat_claim *added =
        GPUSTAT_APPEND(claimer->pool, schedule->claims, schedule->claim_count);
    if (added)
        *added = claim;
}

static bool holds(const struct gpustat_partition *partition, const struct gpustat_ids *nodes)
{
    const struct gpustat_ids *members = &partition->nodes;
    return members->count && nodes->count &&
           bsearch(nodes->at, members->at, members->count, sizeof *members->at, compare_ids);
}

static void join_line(const struct claimer *claimer, struct line *line,
                      const struct gpustat_job *job, int64_t tasks)
{
    int64_t last_pass = claimer->cluster->schedule->last_pass;
    line->jobs += tasks;
    if (job->planned_nodes)
        return;

    /* A job that the pass has looked at and not planned keeps nobody off a node. */
    if (job->eligible_time == 0 || job->eligible_time >= last_pass)
        line->unseen_nodes += tasks * gpustat_max(job->node_count, 1);
    else if (job->considered_time < last_pass)
        line->is_unreached = true;
}

/* Backfill plans a job once in each of its partitions, and tells only the earliest of the plans. */
static void add_second_plan(struct line *line, const struct gpustat_job *job)
{
    if (line->second_nodes == 0 || job->start_time < line->second_start)
        line->second_start = job->start_time;
    line->second_nodes += gpustat_max(job->node_count, 1);
}

static void add_job(struct claimer *claimer, const struct gpustat_job *job, int64_t tasks)
{
    bool in_reservation = job->flags & GPUSTAT_JOB_IN_RESERVATION;
    struct gpustat_claim claim = {
        .flags = GPUSTAT_CLAIM_PLANNED | (in_reservation ? GPUSTAT_CLAIM_IN_RESERVATION : 0),
        .start = job->start_time,
        .qos = job->qos,
        .job_id = job->id,
        .priority = job->priority,
    };
    if (job->planned_nodes && job->start_time)
        claim.nodes = ids_in(claimer, job->planned_nodes);

    const struct gpustat_partition *planned_in = NULL;
    for (struct gpustat_span rest = gpustat_span_of(job->partition), name;
         gpustat_span_next(&rest, ',', &name);) {
        const struct gpustat_partition *partition = gpustat_map_get(&claimer->partitions, name);
        if (!partition || (partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE))
            continue;

        /* A job that waits for nodes that are down or reserved holds up nobody. */
        struct line *line =
            &claimer->lines[partition - claimer->cluster->partitions][in_reservation];
        if (!(job->flags & GPUSTAT_JOB_LACKS_NODES))
            join_line(claimer, line, job, tasks);

        /* Slurm lists a job's partitions from the highest tier down. */
        if (!planned_in && holds(partition, &claim.nodes))
            planned_in = partition;
        else if (claim.nodes.count)
            add_second_plan(line, job);
    }
    if (!planned_in)
        return;

    claim.tier = planned_in->priority_tier;
    claim.end = claim.start +
                gpustat_min(job->seconds ? job->seconds : planned_in->max_seconds, LONGEST_PLAN);
    add_claim(claimer, claim);
}

static void add_line(struct claimer *claimer, const struct gpustat_partition *partition,
                     const struct line *line, int64_t flags)
{
    const struct gpustat_claim parts[] = {
        {.flags = GPUSTAT_CLAIM_LINE, .amount = line->jobs},
        {.flags = GPUSTAT_CLAIM_UNREACHED, .amount = line->is_unreached},
        {.flags = GPUSTAT_CLAIM_FLOATING, .amount = line->unseen_nodes},
        {.flags = GPUSTAT_CLAIM_FLOATING,
         .amount = line->second_nodes,
         .start = line->second_start},
    };
    size_t count = claimer->cluster->schedule->flags & GPUSTAT_BACKFILLS ? GPUSTAT_COUNT(parts) : 1;

    for (size_t i = 0; i < count; i++) {
        struct gpustat_claim claim = parts[i];
        claim.flags |= flags;
        claim.amount = gpustat_min(claim.amount, INT32_MAX);
        claim.nodes = partition->nodes;
        claim.tier = partition->priority_tier;
        if (claim.amount)
            add_claim(claimer, claim);
    }
}

/* The plan was made while these jobs ran, so a waiting job may now take their place at once. */
static void add_vacated_nodes(struct claimer *claimer)
{
    const struct gpustat_schedule *schedule = claimer->cluster->schedule;

    for (size_t i = 0; schedule->claim_count && i < schedule->ended_count; i++) {
        const struct gpustat_ended_job *job = &schedule->ended[i];
        if (job->nodes && job->end_time >= schedule->last_pass)
            add_claim(claimer, (struct gpustat_claim){.flags = GPUSTAT_CLAIM_VACATED,
                                                      .nodes = ids_in(claimer, job->nodes)});
    }
}

static void mark_top_tiers(struct gpustat_cluster *cluster)
{
    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];

        for (size_t i = 0; i < partition->nodes.count; i++) {
            struct gpustat_node *node = &cluster->nodes[partition->nodes.at[i]];
            node->top_tier = gpustat_max(node->top_tier, partition->priority_tier);
        }
    }
}

void gpustat_note_claims(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    const int64_t *waiting = gpustat_count_waiting(pool, cluster);
    struct claimer claimer = {
        .pool = pool,
        .cluster = cluster,
        .partitions = gpustat_index_partitions(pool, cluster),
        .lines = gpustat_alloc(pool, cluster->partition_count, sizeof *claimer.lines),
    };
    if (!waiting || !claimer.lines)
        return;

    /* Backfill plans even some jobs that cannot start. One that is held may show an old plan. */
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (waiting[j] || (job->planned_nodes && job->priority && !job->dependency))
            add_job(&claimer, job, waiting[j]);
    }

    for (size_t p = 0; p < cluster->partition_count; p++) {
        add_line(&claimer, &cluster->partitions[p], &claimer.lines[p][false], 0);
        add_line(&claimer, &cluster->partitions[p], &claimer.lines[p][true],
                 GPUSTAT_CLAIM_IN_RESERVATION);
    }

    if (cluster->schedule->flags & GPUSTAT_BACKFILLS)
        add_vacated_nodes(&claimer);
    if (cluster->schedule->flags & GPUSTAT_TIERS_PREEMPT)
        mark_top_tiers(cluster);
    gpustat_mark_planned_nodes(cluster);
}

void gpustat_mark_planned_nodes(struct gpustat_cluster *cluster)
{
    const struct gpustat_schedule *schedule = cluster->schedule;

    for (size_t c = 0; c < schedule->claim_count; c++) {
        const struct gpustat_claim *claim = &schedule->claims[c];

        for (size_t i = 0; (claim->flags & GPUSTAT_CLAIM_PLANNED) && i < claim->nodes.count; i++) {
            struct gpustat_node *node = &cluster->nodes[claim->nodes.at[i]];
            if (node->planned_from == 0 || claim->start < node->planned_from)
                node->planned_from = claim->start;
        }
    }
}

void gpustat_borrow_plan(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                         const struct gpustat_cluster *lender)
{
    struct claimer claimer = {.pool = pool, .cluster = cluster};
    cluster->schedule->claim_count = 0;
    cluster->schedule->flags &= ~(int64_t)GPUSTAT_PLAN_HIDDEN;

    /* The snapshot may number its nodes differently. */
    for (size_t c = 0; c < lender->schedule->claim_count; c++) {
        struct gpustat_claim claim = lender->schedule->claims[c];
        struct gpustat_list names = {0};
        for (size_t i = 0; i < claim.nodes.count; i++)
            gpustat_list_add(pool, &names, lender->nodes[claim.nodes.at[i]].name);

        claim.nodes = ids_of(&claimer, &names);
        add_claim(&claimer, claim);
    }
    gpustat_mark_planned_nodes(cluster);
}
