#include "backlog.h"

#include "cluster/allocs.h"
#include "cluster/count.h"
#include "cluster/lookup.h"
#include "sched/job_queue.h"

static const struct gpustat_wanted any_type = {.name = GPUSTAT_ANY_TYPE, .is_any = true};

struct builder {
    struct gpustat_pool *pool;
    const struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_list *warnings;
    struct gpustat_wanted *by_type;  /* for each of the cluster's types */
    struct gpustat_map by_job_words; /* a type as a job names it -> struct gpustat_wanted */
    struct gpustat_map partitions;   /* by name */
    struct gpustat_binder binder;

    /* Only the lines that something was added to exist. */
    struct gpustat_backlog *backlog;
    struct gpustat_map lines_by_key;
};

static struct gpustat_backlog_line *line_of(struct builder *builder,
                                            const struct gpustat_wanted *wanted,
                                            const struct gpustat_partition *partition)
{
    const void *pair[] = {wanted, partition};
    struct gpustat_span key = {(const char *)pair, sizeof pair};
    struct gpustat_backlog_line *line = gpustat_map_get(&builder->lines_by_key, key);
    if (line)
        return line;

    struct gpustat_backlog *backlog = builder->backlog;
    line = gpustat_alloc(builder->pool, 1, sizeof *line);
    *line = (struct gpustat_backlog_line){.wanted = wanted, .partition = partition};
    *GPUSTAT_APPEND(builder->pool, backlog->lines, backlog->count) = line;
    gpustat_map_put(builder->pool, &builder->lines_by_key, key, line);
    return line;
}

static bool has_supply(const struct gpustat_backlog_line *line)
{
    return line->supply.nodes || line->supply.unknown_nodes;
}

static void add_supply(struct builder *builder, const struct gpustat_type *type,
                       const struct gpustat_partition *partition,
                       const struct gpustat_counts *counts)
{
    line_of(builder, &builder->by_type[type->index], partition)->supply = *counts;
    gpustat_counts_add(&line_of(builder, &any_type, partition)->supply, counts);
}

static void fill_supply(struct builder *builder)
{
    const struct gpustat_gpu_nodes *gpu_nodes = builder->gpu_nodes;
    struct gpustat_supply supply;
    builder->by_type =
        gpustat_alloc(builder->pool, gpu_nodes->types.count, sizeof *builder->by_type);
    gpustat_count_supply(builder->pool, gpu_nodes, &supply);

    for (size_t t = 0; t < gpu_nodes->types.count; t++) {
        const struct gpustat_type *type = gpu_nodes->types.items[t];
        builder->by_type[t] = (struct gpustat_wanted){.name = type->name, .type = type};
        add_supply(builder, type, NULL, &supply.by_type[t]);

        /* --gres does not take the name of an inferred type. */
        if (!type->untyped)
            gpustat_map_put(builder->pool, &builder->by_job_words, gpustat_span_of(type->name),
                            &builder->by_type[type->shown->index]);
    }

    for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++)
        for (size_t i = 0; i < supply.by_partition[p].count; i++) {
            const struct gpustat_type_counts *sum = supply.by_partition[p].at[i];
            add_supply(builder, sum->type, &gpu_nodes->cluster->partitions[p], &sum->counts);
        }
}

static void keep_earlier(int64_t *earliest, int64_t time)
{
    if (time > 0 && (*earliest == 0 || time < *earliest))
        *earliest = time;
}

static void note_end(struct builder *builder, const struct gpustat_type *type,
                     const struct gpustat_partition *partition, int64_t end)
{
    keep_earlier(&line_of(builder, &builder->by_type[type->index], partition)->next_free, end);
    keep_earlier(&line_of(builder, &any_type, partition)->next_free, end);
}

static void note_ends_on(struct builder *builder, const struct gpustat_gpu_node *node,
                         const struct gpustat_gres_alloc *first_on_node)
{
    const struct gpustat_partition *partitions = builder->gpu_nodes->cluster->partitions;

    for (size_t i = 0; i < node->gres_count; i++) {
        int64_t end = 0;
        for (const struct gpustat_gres_alloc *held = first_on_node; held; held = held->next_on_node)
            if (held->node_gres == &node->gres_list[i])
                keep_earlier(&end, held->job->end_time);
        if (end == 0)
            continue;

        /* The GPUs come free for each of the node's partitions, whichever the job came through. */
        const struct gpustat_type *type = node->gres_list[i].type->shown;
        for (size_t p = 0; p < node->partitions.count; p++)
            note_end(builder, type, &partitions[node->partitions.at[p]], end);
        note_end(builder, type, NULL, end);
    }
}

static void fill_next_free(struct builder *builder)
{
    const struct gpustat_gpu_nodes *gpu_nodes = builder->gpu_nodes;
    struct gpustat_gres_allocs gres_allocs;
    gpustat_find_gres_allocs(builder->pool, gpu_nodes, &gres_allocs, builder->warnings);

    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        note_ends_on(builder, &gpu_nodes->nodes[n], gres_allocs.by_node[n]);

    if (!gpustat_is_hidden(gpu_nodes->cluster, GPUSTAT_PRIVATE_JOBS) &&
        gpustat_find_unexplained(builder->pool, gpu_nodes, &gres_allocs).count)
        gpustat_warn(builder->pool, builder->warnings,
                     "next_free leaves out the jobs of hidden partitions; -a includes them");
}

/* What a job's request for `type`, which is empty for any, is for in one partition. */
static const struct gpustat_wanted *wanted_by(struct builder *builder,
                                              const struct gpustat_job *job,
                                              struct gpustat_span type,
                                              const struct gpustat_partition *partition)
{
    if (type.length == 0) {
        const struct gpustat_type *bound = gpustat_bound_type(&builder->binder, job, partition);
        return bound ? &builder->by_type[bound->index] : &any_type;
    }

    struct gpustat_wanted *wanted = gpustat_map_get(&builder->by_job_words, type);
    if (wanted)
        return wanted;

    wanted = gpustat_alloc(builder->pool, 1, sizeof *wanted);
    wanted->name = gpustat_copy(builder->pool, type.at, type.length);
    gpustat_map_put(builder->pool, &builder->by_job_words, type, wanted);
    return wanted;
}

/* Of one job's tasks. */
struct tasks {
    int64_t waiting, limited;
};

static void add_tasks(struct gpustat_backlog_line *line, const struct gpustat_job *job,
                      struct tasks tasks, int64_t gpus_each)
{
    int64_t waiting = tasks.waiting;
    int64_t blocked = job->array_tasks - waiting;

    line->waiting_jobs += waiting;
    line->waiting_gpus = gpustat_min(GPUSTAT_UNLIMITED, line->waiting_gpus + waiting * gpus_each);
    line->blocked_jobs += blocked;
    line->blocked_gpus = gpustat_min(GPUSTAT_UNLIMITED, line->blocked_gpus + blocked * gpus_each);
    line->limited_gpus =
        gpustat_min(GPUSTAT_UNLIMITED, line->limited_gpus + tasks.limited * gpus_each);
}

/* A job that was submitted to several partitions counts in each, and once for the cluster. */
static void add_request(struct builder *builder, const struct gpustat_job *job,
                        struct gpustat_span type, struct tasks tasks, int64_t gpus)
{
    const struct gpustat_gpu_nodes *gpu_nodes = builder->gpu_nodes;
    const struct gpustat_query *query = gpu_nodes->query;
    bool filters_nodes =
        query->types.count || query->nodes.count || query->constraint || query->gpu_mem_mib;
    const struct gpustat_wanted *overall = NULL;
    struct tasks anywhere = {0};

    for (struct gpustat_span rest = gpustat_span_of(job->partition), name;
         gpustat_span_next(&rest, ',', &name);) {
        const struct gpustat_partition *partition = gpustat_map_get(&builder->partitions, name);
        if (!partition || !gpu_nodes->selected[partition - gpu_nodes->cluster->partitions])
            continue;

        const struct gpustat_wanted *wanted = wanted_by(builder, job, type, partition);
        struct gpustat_backlog_line *line = line_of(builder, wanted, partition);
        if (filters_nodes && !has_supply(line))
            continue;

        /* The job's own reason does not show that one of its partitions is down. */
        bool is_down = partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE;
        add_tasks(line, job, is_down ? (struct tasks){0} : tasks, gpus);
        if (!is_down)
            anywhere = tasks;

        if (!overall)
            overall = wanted;
        else if (overall != wanted)
            overall = &any_type;
    }

    if (overall)
        add_tasks(line_of(builder, overall, NULL), job, anywhere, gpus);
}

static void fill_demand(struct builder *builder)
{
    const struct gpustat_cluster *cluster = builder->gpu_nodes->cluster;
    int64_t *limited = gpustat_alloc(builder->pool, cluster->job_count, sizeof *limited);
    const int64_t *waiting = gpustat_count_waiting(builder->pool, cluster, limited);

    struct gpustat_job_filter filter =
        gpustat_job_filter_of(builder->pool, builder->gpu_nodes->query);
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (!(job->flags & GPUSTAT_JOB_PENDING) || !gpustat_job_passes(&filter, job))
            continue;

        struct gpustat_demand demand;
        if (!gpustat_read_demand(job, &demand)) {
            gpustat_warn(builder->pool, builder->warnings,
                         "job %s: cannot read its GPU request, so it is left out",
                         gpustat_job_name(builder->pool, job));
            continue;
        }

        for (size_t i = 0; i < demand.count; i++)
            add_request(builder, job, demand.at[i].type, (struct tasks){waiting[j], limited[j]},
                        demand.at[i].gpus);
    }
}

static void drop_empty_lines(struct gpustat_backlog *backlog)
{
    size_t kept = 0;

    for (size_t i = 0; i < backlog->count; i++) {
        struct gpustat_backlog_line *line = backlog->lines[i];
        bool has_jobs = line->waiting_jobs || line->blocked_jobs;
        if (has_jobs || (line->wanted->type && has_supply(line)))
            backlog->lines[kept++] = line;
    }
    backlog->count = kept;
}

void gpustat_find_backlog(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                          struct gpustat_backlog *backlog, struct gpustat_list *warnings)
{
    struct builder builder = {
        .pool = pool,
        .gpu_nodes = gpu_nodes,
        .warnings = warnings,
        .partitions = gpustat_index_partitions(pool, gpu_nodes->cluster),
        .binder = {.pool = pool, .gpu_nodes = gpu_nodes},
        .backlog = backlog,
    };
    *backlog = (struct gpustat_backlog){0};

    fill_supply(&builder);
    fill_next_free(&builder);
    fill_demand(&builder);
    drop_empty_lines(backlog);

    if (gpustat_is_hidden(gpu_nodes->cluster, GPUSTAT_PRIVATE_JOBS))
        gpustat_warn(pool, warnings,
                     "PrivateData may hide other people's jobs; the queue shows only those "
                     "that you can see");
}
