/* One user may have thousands of jobs among tens of thousands, so no two jobs are compared: those
 * that wait for the same thing form a group, and the queue is walked once for each group. */
#include "limits/limits.h"
#include "sched/job_queue.h"
#include "why.h"

struct counter {
    const struct gpustat_sched *sched;
    struct gpustat_pool scratch;
    const int64_t *waiting; /* for each of the cluster's jobs */

    /* For each pending job. */
    struct job {
        struct gpustat_ahead *asked; /* NULL unless it is asked about */
        const void *group;           /* the one that it is in */
        const void *counted_for;     /* the latest group */
        bool is_read;
        struct gpustat_span type;
        int64_t gpus;
    } * jobs;

    /* For the present group. */
    const struct gpustat_ahead *first;
    bool *has_node;
    signed char *overlaps; /* for each partition: 1 if it does, -1 if not, 0 if not yet known */
};

static const struct job *read_job(const struct counter *counter, size_t position)
{
    struct job *job = &counter->jobs[position];
    struct gpustat_demand demand;

    if (!job->is_read && gpustat_read_demand(counter->sched->pending[position].job, &demand)) {
        job->gpus = gpustat_gpus_demanded(&demand);
        if (demand.count == 1)
            job->type = demand.at->type;
    }
    job->is_read = true;
    return job;
}

static bool overlaps(const struct counter *counter, const struct gpustat_partition *partition)
{
    signed char *known = &counter->overlaps[partition - counter->sched->cluster->partitions];

    for (size_t i = 0; *known == 0 && i < partition->nodes.count; i++)
        if (counter->has_node[partition->nodes.at[i]])
            *known = 1;
    if (*known == 0)
        *known = -1;
    return *known > 0;
}

static bool is_rival(const struct counter *counter, const struct gpustat_queue_rec *rec)
{
    if (!overlaps(counter, rec->partition))
        return false;

    struct gpustat_span own = counter->first->type;
    struct gpustat_span other = read_job(counter, rec->pending)->type;
    return own.length == 0 || other.length == 0 ||
           (own.length == other.length && memcmp(own.at, other.at, own.length) == 0);
}

static void count_for(struct counter *counter, const struct gpustat_ahead *first, size_t members)
{
    const struct gpustat_sched *sched = counter->sched;
    struct gpustat_ahead sum = {0};

    counter->first = first;
    memset(counter->has_node, 0, sched->cluster->node_count);
    memset(counter->overlaps, 0, sched->cluster->partition_count);
    for (size_t r = 0; r < first->rec_count; r++)
        for (size_t i = 0; i < first->recs[r]->partition->nodes.count; i++)
            counter->has_node[first->recs[r]->partition->nodes.at[i]] = true;

    for (size_t i = 0; members && i < sched->queue_length; i++) {
        const struct gpustat_queue_rec *rec = &sched->queue[i];
        struct job *job = rec->plan_entry || rec->magnet ? NULL : &counter->jobs[rec->pending];
        if (!job || job->counted_for == first || !is_rival(counter, rec))
            continue;

        job->counted_for = first;
        if (job->group == first) {
            job->asked->jobs_ahead = sum.jobs_ahead;
            job->asked->gpus_ahead = sum.gpus_ahead;
            job->asked->own_jobs_ahead = sum.own_jobs_ahead;
            members--;
        }

        const struct gpustat_job *record = sched->pending[rec->pending].job;
        int64_t tasks = counter->waiting[record - sched->cluster->jobs];
        sum.jobs_ahead += tasks;
        sum.gpus_ahead += gpustat_min(tasks * job->gpus, INT32_MAX);
        sum.own_jobs_ahead += record->uid == first->job->uid ? tasks : 0;
    }
}

struct group {
    const struct gpustat_ahead *first;
    size_t members;
};

static void count_all(struct counter *counter, struct gpustat_ahead *asked, size_t count)
{
    struct gpustat_groups groups = {0};

    for (size_t i = 0; i < count && asked[i].rec_count; i++) {
        struct job *job = &counter->jobs[asked[i].recs[0]->pending];
        const char *key[] = {asked[i].job->partition, asked[i].job->user,
                             gpustat_copy(&counter->scratch, job->type.at, job->type.length)};

        struct group *group =
            gpustat_group(&counter->scratch, &groups, sizeof *group, key, &(bool){false});
        if (group->members++ == 0)
            group->first = &asked[i];
        job->group = group->first;
    }

    for (size_t g = 0; g < groups.count; g++) {
        const struct group *group = groups.items[g];
        count_for(counter, group->first, group->members);
    }
}

/* Lists the job, if it is new. */
static struct gpustat_ahead *list_job(struct counter *counter, size_t position,
                                      struct gpustat_ahead **next)
{
    struct job *job = &counter->jobs[position];

    if (!job->asked) {
        read_job(counter, position);
        job->asked = (*next)++;
        *job->asked = (struct gpustat_ahead){
            .job = counter->sched->pending[position].job, .type = job->type, .gpus = job->gpus};
    }
    return job->asked;
}

struct gpustat_ahead *gpustat_count_ahead(const struct gpustat_sched *sched,
                                          const struct gpustat_ids *jobs)
{
    const struct gpustat_cluster *cluster = sched->cluster;
    struct counter counter = {.sched = sched};
    struct gpustat_pool *scratch = &counter.scratch;

    counter.waiting = gpustat_count_waiting(scratch, cluster, NULL);
    counter.jobs = gpustat_alloc(scratch, sched->pending_count, sizeof *counter.jobs);
    counter.has_node = gpustat_alloc(scratch, cluster->node_count, 1);
    counter.overlaps = gpustat_alloc(scratch, cluster->partition_count, 1);
    bool *is_asked = gpustat_alloc(scratch, cluster->job_count, sizeof *is_asked);

    struct gpustat_ahead *asked = gpustat_alloc(sched->pool, jobs->count, sizeof *asked);
    struct gpustat_ahead *next = asked;

    for (size_t i = 0; i < jobs->count; i++)
        is_asked[jobs->at[i]] = true;

    for (size_t i = 0; i < sched->queue_length; i++) {
        struct gpustat_queue_rec *rec = &sched->queue[i];
        if (rec->plan_entry || rec->magnet ||
            !is_asked[sched->pending[rec->pending].job - cluster->jobs])
            continue;

        struct gpustat_ahead *job = list_job(&counter, rec->pending, &next);
        *GPUSTAT_APPEND(sched->pool, job->recs, job->rec_count) = rec;
    }

    /* A job whose partition is gone is in no queue. */
    for (size_t i = 0; i < sched->pending_count; i++)
        if (is_asked[sched->pending[i].job - cluster->jobs])
            list_job(&counter, i, &next);
    count_all(&counter, asked, jobs->count);

    gpustat_pool_release(scratch);
    return asked;
}

static void add_job(const struct gpustat_sched *sched, struct gpustat_list *names,
                    const struct gpustat_job *job)
{
    gpustat_list_add(sched->pool, names, gpustat_job_name(sched->pool, job));
}

static struct gpustat_list sorted_once(struct gpustat_list names)
{
    size_t count = names.count;

    gpustat_list_sort(&names);
    names.count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(names.items[i], names.items[names.count - 1]) != 0)
            names.items[names.count++] = names.items[i];
    return names;
}

struct gpustat_list gpustat_blockers_on(const struct gpustat_sched *sched,
                                        const struct gpustat_job *job,
                                        const struct gpustat_ids *nodes, int64_t start)
{
    const struct gpustat_pass *backfill = gpustat_last_backfill(sched);
    struct gpustat_list names = {0};

    for (size_t n = 0; n < nodes->count; n++) {
        const struct gpustat_node_use *use = sched->nodes[nodes->at[n]].use;
        for (size_t i = 0; i < use->count; i++) {
            const struct gpustat_running *running = use->allocs[i].running;
            if (running && running->job != job &&
                running->end_time <= start + sched->schedule->resolution)
                add_job(sched, &names, running->job);
        }

        for (size_t i = 0; backfill && i < backfill->plans_on[nodes->at[n]].count; i++) {
            const struct gpustat_planned_job *planned = backfill->plans_on[nodes->at[n]].at[i];
            if (planned->job && planned->job != job && planned->start_time < start)
                add_job(sched, &names, planned->job);
        }
    }
    return sorted_once(names);
}

struct gpustat_list gpustat_blockers_under(const struct gpustat_sched *sched,
                                           const struct gpustat_job_limit *limit)
{
    struct gpustat_ids jobs = gpustat_jobs_under(sched->pool, sched->cluster, limit);
    struct gpustat_list names = {0};

    for (size_t i = 0; i < jobs.count; i++)
        add_job(sched, &names, &sched->cluster->jobs[jobs.at[i]]);
    return sorted_once(names);
}
