/* The part of a cluster that can bear on some jobs. */
#include "sched/job_queue.h"
#include "simulate.h"
#include "util/map.h"

/* In nodes and jobs. Up to this size all of a cluster counts, since limits, fair share and
 * backfill's counts tie its parts together too. */
#define SMALL_CLUSTER 600

/* Jobs that cannot get a GPU node may be many, so their own nodes are not worked out. */
static const struct gpustat_ids *nodes_of(const struct gpustat_sched *sched,
                                          struct gpustat_queue_rec *rec)
{
    if (rec->plan_entry)
        return &rec->plan_entry->nodes;

    const struct gpustat_candidate *candidate =
        sched->cache->partition_facts[rec->partition - sched->cluster->partitions].matters
            ? gpustat_candidate_of(sched, rec)
            : NULL;
    return candidate ? &candidate->nodes : &rec->partition->nodes;
}

static uint32_t root_of(uint32_t *parents, uint32_t id)
{
    while (parents[id] != id)
        id = parents[id] = parents[parents[id]];
    return id;
}

/* Jobs that ask alike share one list of nodes. */
static void join_nodes(const struct gpustat_sched *sched, uint32_t *parents,
                       struct gpustat_map *seen, struct gpustat_queue_rec *rec)
{
    const struct gpustat_ids *nodes = nodes_of(sched, rec);
    struct gpustat_span key = gpustat_pointer_key((const void *)&nodes->at);
    if (gpustat_map_get(seen, key))
        return;

    gpustat_map_put(sched->cache->pool, seen, key, "");
    for (size_t i = 1; i < nodes->count; i++)
        parents[root_of(parents, nodes->at[i])] = root_of(parents, nodes->at[0]);
}

const uint32_t *gpustat_find_rivals(const struct gpustat_sched *sched,
                                    const struct gpustat_arrivals *arrivals)
{
    size_t count = sched->cluster->node_count;
    uint32_t *parents = gpustat_alloc(sched->cache->pool, count, sizeof *parents);
    if (count + sched->cluster->job_count <= SMALL_CLUSTER)
        return parents;

    for (uint32_t id = 0; id < count; id++)
        parents[id] = id;

    struct gpustat_map seen = {0};
    for (size_t i = 0; i < sched->queue_length; i++)
        join_nodes(sched, parents, &seen, &sched->queue[i]);
    for (size_t i = 0; i < arrivals->count; i++)
        join_nodes(sched, parents, &seen, &arrivals->at[i].rec);

    for (uint32_t id = 0; id < count; id++)
        parents[id] = root_of(parents, id);
    return parents;
}

struct search {
    const struct gpustat_sched *sched;
    const uint32_t *rivals;
    bool *has_nodes; /* by the node that stands for them */
    bool *has_job;   /* for each of the cluster's, wherever it runs */
};

static bool has_first(const struct search *search, const struct gpustat_ids *nodes)
{
    return nodes->count && search->has_nodes[search->rivals[nodes->at[0]]];
}

static bool *mark_of(const struct search *search, const struct gpustat_job *job)
{
    return &search->has_job[job - search->sched->cluster->jobs];
}

/* Its user's other jobs, and its account's running ones, take from the same limits. */
static void add_candidate(const struct search *search, const struct gpustat_candidate *candidate,
                          bool is_new_user)
{
    const struct gpustat_cluster *cluster = search->sched->cluster;
    const struct gpustat_list *accounts = &candidate->limits->accounts;

    if (candidate->job)
        *mark_of(search, candidate->job) = true;
    for (size_t i = 0; !candidate->job && i < candidate->nodes.count; i++)
        search->has_nodes[search->rivals[candidate->nodes.at[i]]] = true;

    for (size_t j = 0; is_new_user && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        bool is_own = job->uid == candidate->request.uid;

        if (job->nodes.count)
            search->has_job[j] |= is_own || (accounts->count && job->account &&
                                             strcmp(job->account, accounts->items[0]) == 0);
        else
            search->has_job[j] |= is_own && candidate->limits->count;
    }
}

/* Slurm gives a job a higher id than those that it depends on, unless it is updated. */
static void add_awaited(const struct search *search)
{
    const struct gpustat_sched *sched = search->sched;
    const struct gpustat_triggers *triggers = gpustat_triggers_of(sched);

    for (size_t i = sched->pending_count; i-- > 0;)
        for (size_t j = 0;
             *mark_of(search, sched->pending[i].job) && j < triggers->awaited[i].count; j++)
            search->has_job[triggers->awaited[i].at[j]] = true;

    for (size_t i = 0; i < sched->queue_length; i++) {
        struct gpustat_queue_rec *rec = &sched->queue[i];
        const struct gpustat_ids *nodes = nodes_of(sched, rec);
        if (!rec->plan_entry && nodes->count && *mark_of(search, sched->pending[rec->pending].job))
            search->has_nodes[search->rivals[nodes->at[0]]] = true;
    }
}

static void narrow_nodes(struct gpustat_pool *pool, const struct search *search,
                         struct gpustat_sched *narrow)
{
    const struct gpustat_sched *sched = search->sched;

    narrow->nodes = gpustat_alloc(pool, sched->cluster->node_count, sizeof *narrow->nodes);
    for (size_t id = 0; id < sched->cluster->node_count; id++) {
        narrow->nodes[id] = sched->nodes[id];
        narrow->nodes[id].is_left_out = !search->has_nodes[search->rivals[id]];
    }

    narrow->running_count = 0;
    for (size_t i = 0; i < sched->running_count; i++) {
        const struct gpustat_running *running = sched->running[i];
        bool matters = *mark_of(search, running->job);
        for (size_t n = 0; !matters && n < running->nodes.count; n++)
            matters = search->has_nodes[search->rivals[running->nodes.at[n]]];

        if (matters)
            *GPUSTAT_APPEND(pool, narrow->running, narrow->running_count) = running;
    }
}

static void narrow_queue(struct gpustat_pool *pool, const struct search *search,
                         struct gpustat_sched *narrow)
{
    const struct gpustat_sched *sched = search->sched;

    narrow->queue_length = 0;
    for (size_t i = 0; i < sched->queue_length; i++) {
        struct gpustat_queue_rec *rec = &sched->queue[i];
        if (!rec->plan_entry && has_first(search, nodes_of(sched, rec)) &&
            gpustat_candidate_of(sched, rec))
            *GPUSTAT_APPEND(pool, narrow->queue, narrow->queue_length) = *rec;
    }

    /* The jobs that are left out use their part of backfill's tests up. */
    struct gpustat_schedule *schedule = gpustat_alloc(pool, 1, sizeof *schedule);
    if (sched->queue_length && (int64_t)sched->queue_length > sched->schedule->most_tested) {
        *schedule = *sched->schedule;
        schedule->most_tested = gpustat_divide_up(
            schedule->most_tested * (int64_t)narrow->queue_length, (int64_t)sched->queue_length);
        narrow->schedule = schedule;
    }
}

struct gpustat_scope
gpustat_find_scope_of(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                      const struct gpustat_arrivals *arrivals, const uint32_t *rivals,
                      const struct gpustat_candidate *const *candidates, size_t count)
{
    struct gpustat_scope scope = {.sched = *sched, .arrivals.period = arrivals->period};
    struct search search = {sched, rivals,
                            gpustat_alloc(pool, sched->cluster->node_count, sizeof(bool)),
                            gpustat_alloc(pool, sched->cluster->job_count, sizeof(bool))};

    struct gpustat_map users = {0};
    for (size_t i = 0; i < count; i++) {
        const struct gpustat_candidate *candidate = candidates[i];
        add_candidate(&search, candidate,
                      gpustat_set_add(pool, &users, gpustat_span_of(candidate->request.user).at));
    }
    add_awaited(&search);

    scope.sched.is_narrowed = true;
    narrow_nodes(pool, &search, &scope.sched);
    narrow_queue(pool, &search, &scope.sched);

    for (size_t i = 0; i < arrivals->count; i++)
        if (has_first(&search, &arrivals->at[i].rec.candidate->nodes))
            *GPUSTAT_APPEND(pool, scope.arrivals.at, scope.arrivals.count) = arrivals->at[i];

    sched->cache->work += 8 * (int64_t)(sched->cluster->node_count + sched->cluster->job_count +
                                        sched->queue_length + arrivals->count);
    return scope;
}
