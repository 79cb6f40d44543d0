/* The jobs on each node, as they start and end. */
#include "cluster/allocs.h"
#include "cluster/lookup.h"
#include "select.h"

#include <stdlib.h>

/* These say nothing against a job. */
#define HARMLESS (GPUSTAT_NODE_PLANNED | GPUSTAT_NODE_POWERED_DOWN | GPUSTAT_NODE_POWERING_UP)

static struct gpustat_node_use *new_use(struct gpustat_pool *pool, size_t most_allocs)
{
    return gpustat_alloc(
        pool, 1, sizeof(struct gpustat_node_use) + most_allocs * sizeof(struct gpustat_node_alloc));
}

/* Returns its place. */
static struct gpustat_node_alloc *insert(struct gpustat_node_use *use,
                                         struct gpustat_node_alloc alloc)
{
    size_t i = use->count++;

    for (; i > 0 && use->allocs[i - 1].end_time > alloc.end_time; i--)
        use->allocs[i] = use->allocs[i - 1];
    use->allocs[i] = alloc;
    return &use->allocs[i];
}

/* The CPUs and memory go with the first GPUs, and the GPUs of each further type go alone. */
static void insert_gpus(struct gpustat_node_use *use, struct gpustat_node_alloc *alloc,
                        const struct gpustat_node_gres *node_gres, int64_t gpus)
{
    if (gpus == 0)
        return;

    alloc->gpus = gpus;
    alloc->type = node_gres->type->index;
    insert(use, *alloc);
    alloc->cpus = alloc->mem_mib = alloc->gpus = 0;
}

static void insert_rest(struct gpustat_node_use *use, const struct gpustat_node_alloc *alloc)
{
    if (alloc->cpus || alloc->mem_mib)
        insert(use, *alloc);
}

static int64_t gpus_in(const struct gpustat_node_use *use,
                       const struct gpustat_node_gres *node_gres)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < use->count; i++)
        if (use->allocs[i].type == node_gres->type->index)
            gpus += use->allocs[i].gpus;
    return gpus;
}

/* What a job holds on each of its nodes is partly an average, and its shards are not counted. The
 * node's own record has the sums. The difference lasts until the node is empty, or for ever if
 * some jobs are out of sight. */
static void add_unexplained(const struct gpustat_sched *sched, const struct gpustat_gpu_node *node,
                            struct gpustat_node_use *use)
{
    struct gpustat_node_alloc rest = {.end_time = GPUSTAT_UNLIMITED,
                                      .cpus = node->node->cpus_used,
                                      .mem_mib = node->node->mem_used_mib};

    if (use->count && sched->sees_jobs && !(sched->cluster->flags & GPUSTAT_JOBS_WITHHELD)) {
        rest.running = use->allocs[use->count - 1].running;
        rest.end_time = rest.running->end_time;
    }
    for (size_t i = 0; i < use->count; i++) {
        rest.cpus -= use->allocs[i].cpus;
        rest.mem_mib -= use->allocs[i].mem_mib;
    }

    for (size_t i = 0; i < node->gres_count && !node->no_consume; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        int64_t gpus = gpustat_min(node_gres->total, node_gres->whole + node_gres->shared) -
                       gpus_in(use, node_gres);

        /* The jobs are read after the nodes, and one has started in between. */
        if (gpus < 0)
            return;
        insert_gpus(use, &rest, node_gres, gpus);
    }
    insert_rest(use, &rest);
}

/* `running` has one for each of the cluster's jobs. */
static const struct gpustat_node_use *load_use(const struct gpustat_sched *sched,
                                               const struct gpustat_gpu_node *node,
                                               const struct gpustat_job_alloc *first,
                                               const struct gpustat_running *const *running)
{
    size_t jobs = 0;
    for (const struct gpustat_job_alloc *at = first; at; at = at->next)
        jobs++;

    struct gpustat_node_use *use =
        new_use(sched->pool, (jobs + 1) * (node->gres_count + !node->gres_count));

    for (const struct gpustat_job_alloc *at = first; at; at = at->next) {
        struct gpustat_node_alloc alloc = {.running = running[at->job - sched->cluster->jobs],
                                           .cpus = gpustat_cpus_held(at),
                                           .mem_mib = at->job->mem_mib};
        alloc.end_time = alloc.running->end_time;

        for (size_t i = 0; i < node->gres_count && !node->no_consume; i++)
            insert_gpus(use, &alloc, &node->gres_list[i],
                        gpustat_gpus_held(at, node, &node->gres_list[i]));
        insert_rest(use, &alloc);
    }

    add_unexplained(sched, node, use);
    return use;
}

static int compare_ends(const void *a, const void *b)
{
    return gpustat_order((*(const struct gpustat_running *const *)a)->end_time,
                         (*(const struct gpustat_running *const *)b)->end_time);
}

static int64_t end_of(const struct gpustat_sched *sched, const struct gpustat_job *job)
{
    if (job->end_time == 0)
        return GPUSTAT_UNLIMITED;
    if (job->end_time > sched->now)
        return job->end_time;
    return gpustat_min(gpustat_max(job->end_time + sched->schedule->overrun, sched->now + 1),
                       GPUSTAT_UNLIMITED);
}

/* Returns one for each of the cluster's jobs, which is NULL if it has no nodes. */
static const struct gpustat_running **load_running(struct gpustat_sched *sched)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    const struct gpustat_running **by_job =
        gpustat_alloc(sched->pool, cluster->job_count, sizeof(void *));

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->nodes.count == 0)
            continue;

        struct gpustat_running *running = gpustat_alloc(sched->pool, 1, sizeof *running);
        GPUSTAT_APPEND(sched->pool, sched->running, sched->running_count);

        *running = (struct gpustat_running){
            .job = job,
            .partition = gpustat_partition_of(&sched->cache->partitions, job),
            .nodes = job->nodes,
            .uid = job->uid,
            .end_time = end_of(sched, job),
            .preemptable_time = job->preemptable_time,
        };
        if (job->preemptable_time && cluster->policy)
            running->qos = gpustat_find_qos(cluster->policy, job->qos);
        sched->running[sched->running_count - 1] = by_job[j] = running;
    }

    if (sched->running_count)
        qsort((void *)sched->running, sched->running_count, sizeof(void *), compare_ends);
    return by_job;
}

static bool is_like(const struct gpustat_gpu_node *a, const struct gpustat_gpu_node *b)
{
    if (a->gres_count != b->gres_count || a->node->cpus != b->node->cpus ||
        a->node->mem_mib != b->node->mem_mib || a->node->cpus_per_core != b->node->cpus_per_core ||
        a->node->sockets != b->node->sockets || a->node->threads != b->node->threads ||
        a->node->tmp_disk_mib != b->node->tmp_disk_mib)
        return false;

    for (size_t i = 0; i < a->gres_count; i++)
        if (a->gres_list[i].type != b->gres_list[i].type ||
            a->gres_list[i].total != b->gres_list[i].total)
            return false;
    return true;
}

/* `gpu_nodes` lacks the nodes without GPUs. */
static const struct gpustat_gpu_node *node_at(const struct gpustat_sched *sched, size_t id)
{
    if (sched->gpu_nodes->by_id[id])
        return sched->gpu_nodes->by_id[id];

    struct gpustat_gpu_node *node = gpustat_alloc(sched->pool, 1, sizeof *node);
    node->node = &sched->cluster->nodes[id];
    return node;
}

void gpustat_load_nodes(struct gpustat_sched *sched)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    const struct gpustat_running **running = load_running(sched);

    struct gpustat_pool scratch = {0};
    const struct gpustat_job_alloc **job_allocs = gpustat_find_job_allocs(&scratch, cluster);
    const struct gpustat_gpu_node **likes =
        gpustat_alloc(&scratch, sched->gpu_nodes->types.count + 1, sizeof(void *));
    sched->nodes = gpustat_alloc(sched->pool, cluster->node_count, sizeof *sched->nodes);

    for (size_t id = 0; id < cluster->node_count; id++) {
        const struct gpustat_node *record = &cluster->nodes[id];
        const struct gpustat_gpu_node *node = node_at(sched, id);

        const struct gpustat_gpu_node **like =
            &likes[node->gres_count ? node->gres_list->type->index + 1 : 0];
        if (!*like || !is_like(node, *like))
            *like = node;

        sched->nodes[id] = (struct gpustat_sched_node){
            .node = node,
            .like = *like,
            .use = load_use(sched, node, job_allocs[id], running),
            .is_plain = !(record->flags & ~HARMLESS) && !record->closed_to && !node->resv_list,
            .is_changed =
                record->changed_time && record->changed_time >= sched->schedule->last_pass,
        };
        sched->changed_nodes += sched->nodes[id].is_changed;

        for (size_t i = 0; i < node->gres_count; i++)
            sched->nodes[id].most_idle += gpustat_max(
                0, node->gres_list[i].total - gpus_in(sched->nodes[id].use, &node->gres_list[i]));
    }
    gpustat_pool_release(&scratch);
}

void gpustat_mark_changed(struct gpustat_sched *sched, const struct gpustat_ids *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        sched->changed_nodes += !sched->nodes[nodes->at[i]].is_changed;
        sched->nodes[nodes->at[i]].is_changed = true;
    }
}

/* The node's use from this turn on, without `gone`, and with room for one more job. */
static struct gpustat_node_use *next_use(struct gpustat_sched *sched, uint32_t id,
                                         const struct gpustat_running *gone, int64_t turn)
{
    struct gpustat_sched_node *node = &sched->nodes[id];
    struct gpustat_node_use *use =
        new_use(sched->pool, node->use->count + (gone ? 0 : node->node->gres_count + 1));

    use->before = node->use;
    use->turn = turn;
    for (size_t i = 0; i < node->use->count; i++)
        if (!gone || node->use->allocs[i].running != gone)
            use->allocs[use->count++] = node->use->allocs[i];

    node->use = use;
    if (gone)
        node->most_idle = GPUSTAT_UNLIMITED;
    return use;
}

static void allocate_on(struct gpustat_sched *sched, const struct gpustat_running *running,
                        uint32_t id)
{
    const struct gpustat_candidate *candidate = running->candidate;
    const struct gpustat_gpu_node *node = sched->nodes[id].node;
    struct gpustat_node_grant share = gpustat_grant_on(sched, candidate, node);
    struct gpustat_node_alloc alloc = {running, running->end_time, share.cpus, share.mem_mib, 0, 0};

    struct gpustat_node_use *use = next_use(sched, id, NULL, running->turn);

    for (size_t i = 0; i < node->gres_count && !node->no_consume; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        if (candidate->type && candidate->type->index != node_gres->type->index &&
            !gpustat_takes_whole_nodes(candidate))
            continue;

        int64_t gpus =
            gpustat_min(share.gpus, gpustat_max(0, node_gres->total - gpus_in(use, node_gres)));
        insert_gpus(use, &alloc, node_gres, gpus);
        share.gpus -= gpus;
    }
    insert_rest(use, &alloc);
}

void gpustat_allocate(struct gpustat_sched *sched, struct gpustat_running running, int64_t time)
{
    const struct gpustat_candidate *candidate = running.candidate;

    running.partition = candidate->partition;
    running.qos = candidate->limits->job_qos;
    running.uid = candidate->request.uid;
    running.end_time = gpustat_min(time + candidate->time_limit, GPUSTAT_UNLIMITED);
    running.preemptable_time = time;

    struct gpustat_running *kept = gpustat_alloc(sched->pool, 1, sizeof *kept);
    GPUSTAT_APPEND(sched->pool, sched->running, sched->running_count);
    *kept = running;

    size_t i = sched->running_count - 1;
    for (; i > 0 && sched->running[i - 1]->end_time > running.end_time; i--)
        sched->running[i] = sched->running[i - 1];
    sched->running[i] = kept;

    for (size_t n = 0; n < running.nodes.count; n++)
        allocate_on(sched, kept, running.nodes.at[n]);
    gpustat_mark_changed(sched, &running.nodes);
}

void gpustat_deallocate(struct gpustat_sched *sched, const struct gpustat_running *running,
                        int64_t turn)
{
    size_t kept = 0;
    for (size_t i = 0; i < sched->running_count; i++)
        if (sched->running[i] != running)
            sched->running[kept++] = sched->running[i];
    sched->running_count = kept;

    for (size_t n = 0; n < running->nodes.count; n++)
        next_use(sched, running->nodes.at[n], running, turn);
    gpustat_mark_changed(sched, &running->nodes);
}
