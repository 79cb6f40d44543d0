#include "common.h"

#include "gpustat/demand.h"
#include "gpustat/holdings.h"
#include "model/cluster/lookup.h"
#include "model/count/tally.h"
#include "model/queue/bound_type.h"

#include <string.h>

#define ANY "any"

enum {
    CLUSTER,
    PARTITION,
    TYPE,
    WAITING_JOBS = TYPE + 2,
    WAITING_GPUS,
    BLOCKED_JOBS,
    BLOCKED_GPUS,
    AVAILABLE,
    NEXT_FREE,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [TYPE] = GPUSTAT_TYPE_COLUMNS,
    [WAITING_JOBS] =
        GPUSTAT_COLUMN("waiting_jobs", "WAITING", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                       "jobs and array tasks that only need room", .metric = "waiting_jobs"),
    [WAITING_GPUS] = GPUSTAT_COLUMN("waiting_gpus", "WAIT_GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "GPUs that waiting jobs ask for", .metric = "waiting_gpus"),
    [BLOCKED_JOBS] = GPUSTAT_COLUMN("blocked_jobs", "BLOCKED", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "held, dependent, deferred, throttled or over a limit",
                                    .metric = "blocked_jobs"),
    [BLOCKED_GPUS] = GPUSTAT_COLUMN("blocked_gpus", "BLK_GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "GPUs that blocked jobs ask for", .metric = "blocked_gpus"),
    [AVAILABLE] =
        GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                       "GPUs available now", .metric = "available_gpus"),
    [NEXT_FREE] = GPUSTAT_COLUMN("next_free", "NEXT FREE", GPUSTAT_TIME, GPUSTAT_SHOWN,
                                 "the earliest time limit among the jobs holding this type",
                                 .metric = "next_free_timestamp_seconds"),
};

const struct gpustat_view gpustat_queue_view = {
    "queue", "GPU queue", columns, GPUSTAT_COUNT(columns), "queue", "cluster_queue",
};

/* What a line is about: one of the survey's types, `any`, or a type that no node has. */
struct kind {
    const char *name;
    const struct gpustat_type *type;
};

struct line {
    const struct kind *kind;
    const struct gpustat_partition *partition; /* NULL for a total */
    int64_t waiting_jobs, waiting_gpus, blocked_jobs, blocked_gpus;
    int64_t next_free;
    struct gpustat_counts counts;
};

struct queue {
    struct gpustat_report *report;
    struct gpustat_pool *pool;
    const struct gpustat_survey *survey;
    struct kind any, *kinds;       /* the latter for each of the survey's types */
    struct gpustat_map asked_for;  /* a type as a job names it -> its kind */
    struct gpustat_map partitions; /* by name */
    struct gpustat_binder binder;

    /* Only the lines that something was added to exist. */
    struct gpustat_map by_key;
    size_t line_count;
    struct line **lines;
    struct line spare; /* takes the sums when memory has run out */
};

static struct line *line_of(struct queue *q, const struct kind *kind,
                            const struct gpustat_partition *partition)
{
    const void *pair[] = {kind, partition};
    struct gpustat_span key = {(const char *)pair, sizeof pair};
    struct line *line = gpustat_map_get(&q->by_key, key);
    if (line)
        return line;

    line = gpustat_alloc(q->pool, 1, sizeof *line);
    struct line **added = line ? GPUSTAT_APPEND(q->pool, q->lines, q->line_count) : NULL;
    if (!added)
        return &q->spare;
    *line = (struct line){.kind = kind, .partition = partition};
    gpustat_map_put(q->pool, &q->by_key, key, line);
    return *added = line;
}

static void add_supply(struct queue *q, size_t type, const struct gpustat_partition *partition,
                       const struct gpustat_counts *counts)
{
    line_of(q, &q->kinds[type], partition)->counts = *counts;
    gpustat_counts_add(&line_of(q, &q->any, partition)->counts, counts);
}

static bool fill_supply(struct queue *q)
{
    const struct gpustat_survey *survey = q->survey;
    struct gpustat_supply supply;
    q->kinds = gpustat_alloc(q->pool, survey->types.count, sizeof *q->kinds);
    if (!q->kinds || gpustat_count_supply(q->pool, survey, &supply) < 0)
        return false;

    for (size_t t = 0; t < survey->types.count; t++) {
        const struct gpustat_type *type = survey->types.items[t];
        q->kinds[t] = (struct kind){type->name, type};
        if (!type->untyped)
            gpustat_map_put(q->pool, &q->asked_for, gpustat_span_of(type->name),
                            &q->kinds[type->shown->index]);
        add_supply(q, t, NULL, &supply.by_type[t]);
    }

    for (size_t p = 0; p < survey->cluster->partition_count; p++)
        for (size_t i = 0; i < supply.by_partition[p].count; i++) {
            const struct gpustat_type_counts *sum = supply.by_partition[p].at[i];
            add_supply(q, sum->type->index, &survey->cluster->partitions[p], &sum->counts);
        }
    return true;
}

static void note_end(struct queue *q, const struct kind *kind,
                     const struct gpustat_partition *partition, int64_t end)
{
    struct line *lines[] = {line_of(q, kind, partition), line_of(q, &q->any, partition)};
    for (size_t i = 0; i < GPUSTAT_COUNT(lines); i++)
        if (!lines[i]->next_free || end < lines[i]->next_free)
            lines[i]->next_free = end;
}

/* The earliest time limit among the jobs that hold the stock, or 0. */
static int64_t first_end(const struct gpustat_holding *on_node, const struct gpustat_stock *stock)
{
    int64_t first = 0;
    for (const struct gpustat_holding *h = on_node; h; h = h->next_on_node)
        if (h->stock == stock && h->job->end_time > 0 && (!first || h->job->end_time < first))
            first = h->job->end_time;
    return first;
}

static bool fill_next_free(struct queue *q)
{
    const struct gpustat_cluster *cluster = q->survey->cluster;
    struct gpustat_holdings holdings;
    if (gpustat_find_holdings(q->pool, q->survey, &holdings, &q->report->warnings) < 0)
        return false;

    for (size_t n = 0; n < q->survey->node_count; n++) {
        const struct gpustat_gpu_node *node = &q->survey->nodes[n];
        for (size_t i = 0; i < node->stock_count; i++) {
            const struct kind *kind = &q->kinds[node->stocks[i].type->shown->index];
            int64_t end = first_end(holdings.by_node[n], &node->stocks[i]);
            if (end == 0)
                continue;

            for (size_t p = 0; p < node->partitions.count; p++)
                note_end(q, kind, &cluster->partitions[node->partitions.at[p]], end);
            note_end(q, kind, NULL, end);
        }
    }

    if (!gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) &&
        gpustat_find_unexplained(q->pool, q->survey, &holdings).count)
        gpustat_warn(q->pool, &q->report->warnings,
                     "next_free leaves out the jobs of hidden partitions; -a includes them");
    return true;
}

/* What a job's request for `type`, which is empty for any, is for in one partition. */
static const struct kind *kind_of(struct queue *q, const struct gpustat_job *job,
                                  struct gpustat_span type,
                                  const struct gpustat_partition *partition)
{
    if (type.length == 0) {
        const struct gpustat_type *bound = gpustat_bound_type(&q->binder, job, partition);
        return bound ? &q->kinds[bound->index] : &q->any;
    }

    struct kind *kind = gpustat_map_get(&q->asked_for, type);
    if (!kind && (kind = gpustat_alloc(q->pool, 1, sizeof *kind))) {
        kind->name = gpustat_copy(q->pool, type.at, type.length);
        gpustat_map_put(q->pool, &q->asked_for, type, kind);
    }
    return kind ? kind : &q->any;
}

static bool has_supply(const struct line *line)
{
    return line->counts.nodes + line->counts.unknown_nodes > 0;
}

static void add_demand(struct line *line, int64_t waiting, int64_t blocked, int64_t gpus)
{
    line->waiting_jobs += waiting;
    line->waiting_gpus = gpustat_min(GPUSTAT_UNLIMITED, line->waiting_gpus + waiting * gpus);
    line->blocked_jobs += blocked;
    line->blocked_gpus = gpustat_min(GPUSTAT_UNLIMITED, line->blocked_gpus + blocked * gpus);
}

static void add_request(struct queue *q, const struct gpustat_job *job, struct gpustat_span type,
                        int64_t waiting, int64_t gpus)
{
    const struct gpustat_survey *survey = q->survey;
    const struct gpustat_query *query = survey->query;
    bool filtered = query->types.count || query->nodes.count || query->constraint;
    const struct kind *overall = NULL;
    int64_t anywhere = 0;

    for (struct gpustat_span rest = gpustat_span_of(job->partition), name;
         gpustat_span_next(&rest, ',', &name);) {
        const struct gpustat_partition *partition = gpustat_map_get(&q->partitions, name);
        if (!partition || !survey->selected[partition - survey->cluster->partitions])
            continue;
        const struct kind *kind = kind_of(q, job, type, partition);
        struct line *line = line_of(q, kind, partition);
        if (filtered && !has_supply(line))
            continue;

        /* A job that waits in several partitions cannot start in one that is down. */
        int64_t here = partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE ? 0 : waiting;
        add_demand(line, here, job->array_tasks - here, gpus);
        anywhere = gpustat_max(anywhere, here);
        overall = !overall || overall == kind ? kind : &q->any;
    }

    if (overall)
        add_demand(line_of(q, overall, NULL), anywhere, job->array_tasks - anywhere, gpus);
}

static bool fill_demand(struct queue *q)
{
    const struct gpustat_cluster *cluster = q->survey->cluster;
    const int64_t *waiting = gpustat_count_waiting(q->pool, cluster);
    struct gpustat_job_filter filter = gpustat_job_filter_of(q->pool, q->survey->query);

    for (size_t j = 0; waiting && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        struct gpustat_demand demand;
        if (!(job->flags & GPUSTAT_JOB_PENDING) || !gpustat_job_passes(&filter, job))
            continue;
        if (!gpustat_read_demand(job, &demand)) {
            gpustat_warn(q->pool, &q->report->warnings,
                         "job %s: cannot read its GPU request, so it is left out",
                         gpustat_job_name(q->pool, job));
            continue;
        }

        for (size_t i = 0; i < demand.count; i++)
            add_request(q, job, demand.at[i].type, waiting[j], demand.at[i].gpus);
    }
    return !q->pool->failed;
}

static void add_row(struct queue *q, const struct line *line)
{
    const struct gpustat_type *type = line->kind->type;
    if (line->waiting_jobs + line->blocked_jobs == 0 && !(type && has_supply(line)))
        return;
    struct gpustat_report *report = q->report;
    struct gpustat_cell *row =
        gpustat_add_row(report, line->partition ? &report->rows : &report->totals);
    if (!row)
        return;

    row[CLUSTER] = gpustat_text(q->survey->cluster->name);
    row[PARTITION] = gpustat_text(line->partition ? line->partition->name : NULL);
    gpustat_set_type(report, &row[TYPE], line->kind->name, type && type->inferred);
    row[WAITING_JOBS] = gpustat_integer(line->waiting_jobs);
    row[WAITING_GPUS] = gpustat_integer(line->waiting_gpus);
    row[BLOCKED_JOBS] = gpustat_integer(line->blocked_jobs);
    row[BLOCKED_GPUS] = gpustat_integer(line->blocked_gpus);
    row[AVAILABLE] = gpustat_integer_if(line->counts.nodes || !line->counts.unknown_nodes,
                                        line->counts.available);
    row[NEXT_FREE] = gpustat_integer_if(line->next_free != 0, line->next_free);
    if (line->kind == &q->any)
        gpustat_note(report, ANY ": jobs that name no type, beside the GPUs of all types");
}

int gpustat_queue(const struct gpustat_state *state, const struct gpustat_query *query,
                  struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    if (gpustat_begin_report(&gpustat_queue_view, state, query, report, &surveys, error) < 0)
        return -1;
    for (size_t s = 0; s < surveys.count; s++) {
        const struct gpustat_survey *survey = &surveys.at[s];
        struct queue q = {.report = report,
                          .pool = report->pool,
                          .survey = survey,
                          .any = {.name = ANY},
                          .partitions = gpustat_index_partitions(report->pool, survey->cluster),
                          .binder = {.pool = report->pool, .survey = survey}};
        if (!fill_supply(&q) || !fill_next_free(&q) || !fill_demand(&q))
            return gpustat_no_memory(error);

        for (size_t i = 0; i < q.line_count; i++)
            add_row(&q, q.lines[i]);
        if (gpustat_is_hidden(survey->cluster, GPUSTAT_PRIVATE_JOBS))
            gpustat_warn(report->pool, &report->warnings,
                         "PrivateData may hide other people's jobs; the queue shows only those "
                         "that you can see");
    }
    return gpustat_sort(report, "cluster,partition,type,type_inferred", error);
}
