#include "common.h"

#include "gpustat/demand.h"
#include "gpustat/holdings.h"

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
    [AVAILABLE] = GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                 "GPUs available now", .metric = "available_gpus"),
    [NEXT_FREE] = GPUSTAT_COLUMN("next_free", "NEXT FREE", GPUSTAT_TIME, GPUSTAT_SHOWN,
                                 "the earliest time limit among the jobs holding this type",
                                 .metric = "next_free_timestamp_seconds"),
};

const struct gpustat_view gpustat_queue_view = {
    "queue", "GPU queue", columns, GPUSTAT_COUNT(columns), "queue", "cluster_queue",
};

struct line {
    int64_t waiting_jobs, waiting_gpus, blocked_jobs, blocked_gpus;
    int64_t next_free;
    struct gpustat_counts counts;
};

/* A grid of lines. The row after the partitions is the totals. The columns are the survey's types,
 * then `any`, then types that jobs ask for though no node has them. */
struct queue {
    struct gpustat_report *report;
    const struct gpustat_survey *survey;
    size_t totals, any;
    struct gpustat_list foreign_types;
    struct gpustat_map columns; /* a requested type -> its column */
    struct line **lines;        /* [column][row] */
    size_t column_count;
};

static struct line *add_column(struct queue *q)
{
    struct line *column = gpustat_alloc(q->report->pool, q->totals + 1, sizeof *column);
    struct line **added =
        column ? GPUSTAT_APPEND(q->report->pool, q->lines, q->column_count) : NULL;
    return added ? *added = column : NULL;
}

static bool fill_supply(struct queue *q)
{
    struct gpustat_tally tally;
    if (gpustat_tally(q->report->pool, q->survey, &tally) < 0)
        return false;
    for (size_t t = 0; t <= q->any; t++)
        if (!add_column(q))
            return false;
    gpustat_map_put(q->report->pool, &q->columns, gpustat_span_of(""), q->lines[q->any]);
    for (size_t t = 0; t < q->any; t++) {
        const struct gpustat_type *type = q->survey->types.items[t];
        if (!type->untyped)
            gpustat_map_put(q->report->pool, &q->columns, gpustat_span_of(type->name),
                            q->lines[type->shown->index]);
        for (size_t p = 0; p <= q->totals; p++) {
            q->lines[t][p].counts =
                p < q->totals ? tally.by_partition[p * tally.type_count + t] : tally.by_type[t];
            gpustat_counts_add(&q->lines[q->any][p].counts, &q->lines[t][p].counts);
        }
    }
    return true;
}

static void note_end(struct queue *q, size_t column, size_t row, int64_t end)
{
    struct line *lines[] = {&q->lines[column][row], &q->lines[q->any][row]};
    for (size_t i = 0; i < GPUSTAT_COUNT(lines); i++)
        if (end > 0 && (!lines[i]->next_free || end < lines[i]->next_free))
            lines[i]->next_free = end;
}

static bool fill_next_free(struct queue *q)
{
    struct gpustat_holdings holdings;
    if (gpustat_find_holdings(q->report->pool, q->survey, &holdings, &q->report->warnings) < 0)
        return false;
    for (size_t i = 0; i < holdings.count; i++) {
        const struct gpustat_holding *holding = &holdings.at[i];
        size_t column = holding->stock->type->shown->index;
        for (size_t p = 0; p < holding->node->partitions.count; p++)
            note_end(q, column, holding->node->partitions.at[p], holding->job->end_time);
        note_end(q, column, q->totals, holding->job->end_time);
    }
    if (!gpustat_is_hidden(q->survey->cluster, GPUSTAT_PRIVATE_JOBS) &&
        gpustat_find_unexplained(q->report->pool, q->survey, &holdings).count)
        gpustat_warn(q->report->pool, &q->report->warnings,
                     "next_free leaves out the jobs of hidden partitions; -a includes them");
    return true;
}

static struct line *column_of(struct queue *q, struct gpustat_span type)
{
    struct gpustat_pool *pool = q->report->pool;
    struct line *column = gpustat_map_get(&q->columns, type);
    if (!column && (column = add_column(q))) {
        gpustat_list_add(pool, &q->foreign_types, gpustat_copy(pool, type.at, type.length));
        gpustat_map_put(pool, &q->columns, type, column);
    }
    return column;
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

static void add_request(struct queue *q, const struct gpustat_job *job, struct line *column,
                        int64_t waiting, int64_t gpus)
{
    const struct gpustat_query *query = q->survey->query;
    bool filtered = query->types.count || query->nodes.count || query->constraint, counted = false;
    int64_t anywhere = 0;
    for (size_t p = 0; p < q->totals; p++) {
        const struct gpustat_partition *partition = &q->survey->cluster->partitions[p];
        if (!q->survey->selected[p] || (filtered && !has_supply(&column[p])) ||
            !gpustat_commas_have(job->partition, gpustat_span_of(partition->name)))
            continue;
        /* A job that waits in several partitions cannot start in one that is down. */
        int64_t here = partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE ? 0 : waiting;
        add_demand(&column[p], here, job->array_tasks - here, gpus);
        anywhere = gpustat_max(anywhere, here);
        counted = true;
    }
    if (counted)
        add_demand(&column[q->totals], anywhere, job->array_tasks - anywhere, gpus);
}

static bool fill_demand(struct queue *q)
{
    const struct gpustat_cluster *cluster = q->survey->cluster;
    struct gpustat_pool *pool = q->report->pool;
    const int64_t *waiting = gpustat_count_waiting(pool, cluster);
    for (size_t j = 0; waiting && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        struct gpustat_demand demand;
        if (!(job->flags & GPUSTAT_JOB_PENDING) || !gpustat_job_selected(q->survey->query, job))
            continue;
        if (!gpustat_read_demand(job, &demand)) {
            gpustat_warn(pool, &q->report->warnings,
                         "job %s: cannot read its GPU request, so it is left out",
                         gpustat_job_name(pool, job));
            continue;
        }
        for (size_t i = 0; i < demand.count; i++) {
            struct line *column = column_of(q, demand.at[i].type);
            if (column)
                add_request(q, job, column, waiting[j], demand.at[i].gpus);
        }
    }
    return !pool->failed;
}

static void add_row(struct queue *q, size_t column, size_t p)
{
    const struct line *line = &q->lines[column][p];
    const struct gpustat_type *type = column < q->any ? q->survey->types.items[column] : NULL;
    if (line->waiting_jobs + line->blocked_jobs == 0 && !(type && has_supply(line)))
        return;
    struct gpustat_report *report = q->report;
    struct gpustat_cell *row =
        gpustat_add_row(report, p < q->totals ? &report->rows : &report->totals);
    if (!row)
        return;
    row[CLUSTER] = gpustat_text(q->survey->cluster->name);
    row[PARTITION] = gpustat_text(p < q->totals ? q->survey->cluster->partitions[p].name : NULL);
    if (type)
        gpustat_set_type(report, &row[TYPE], type->name, type->inferred);
    else
        gpustat_set_type(report, &row[TYPE],
                         column == q->any ? ANY : q->foreign_types.items[column - q->any - 1],
                         false);
    row[WAITING_JOBS] = gpustat_integer(line->waiting_jobs);
    row[WAITING_GPUS] = gpustat_integer(line->waiting_gpus);
    row[BLOCKED_JOBS] = gpustat_integer(line->blocked_jobs);
    row[BLOCKED_GPUS] = gpustat_integer(line->blocked_gpus);
    row[AVAILABLE] = gpustat_integer_if(line->counts.nodes || !line->counts.unknown_nodes,
                                        line->counts.available);
    row[NEXT_FREE] = gpustat_integer_if(line->next_free != 0, line->next_free);
    if (column == q->any)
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
                          .survey = survey,
                          .totals = survey->cluster->partition_count,
                          .any = survey->types.count};
        if (!fill_supply(&q) || !fill_next_free(&q) || !fill_demand(&q))
            return gpustat_no_memory(error);
        for (size_t column = 0; column < q.column_count; column++)
            for (size_t p = 0; p <= q.totals; p++)
                add_row(&q, column, p);
        if (gpustat_is_hidden(survey->cluster, GPUSTAT_PRIVATE_JOBS))
            gpustat_warn(report->pool, &report->warnings,
                         "PrivateData may hide other people's jobs; the queue shows only those "
                         "that you can see");
    }
    return gpustat_sort(report, "cluster,partition,type,type_inferred", error);
}
