#include "fit.h"

#include "sched/passes.h"
#include "sched/will_run.h"
#include "util/pool.h"

#include <stdlib.h>

/* The rows that get a forecast, the soonest by time limits first. */
#define MOST_SUBJECTS 32

int64_t gpustat_expected_start(const struct gpustat_fit_row *row)
{
    const struct gpustat_will_run *will_run = &row->will_run;

    if (will_run->start != GPUSTAT_WAITS)
        return will_run->start == GPUSTAT_NEVER ? GPUSTAT_NO_START : 0;
    return will_run->start_time ? will_run->start_time : GPUSTAT_UNKNOWN_START;
}

int64_t gpustat_likely_wait(const struct gpustat_fit_row *row)
{
    bool is_known = row->forecast && row->forecast->wait.p50 != GPUSTAT_NOT_KNOWN;

    return is_known ? row->forecast->wait.p50 : GPUSTAT_UNKNOWN_START;
}

int64_t gpustat_likely_finish(const struct gpustat_fit_row *row)
{
    bool is_known =
        row->forecast && row->forecast->tasks > 1 && row->forecast->finish.p50 != GPUSTAT_NOT_KNOWN;

    return is_known ? row->forecast->finish.p50 : GPUSTAT_UNKNOWN_START;
}

static int compare_rows(const void *first, const void *second)
{
    const struct gpustat_fit_row *a = first;
    const struct gpustat_fit_row *b = second;
    const struct gpustat_partition *one = a->place->partition;
    const struct gpustat_partition *other = b->place->partition;

    const int orders[] = {
        a->goes_by_finish ? gpustat_order(gpustat_likely_finish(a), gpustat_likely_finish(b)) : 0,
        gpustat_order(a->will_run.start, b->will_run.start),
        a->is_held && b->is_held ? gpustat_order(a->without_hold, b->without_hold) : 0,
        gpustat_order(gpustat_likely_wait(a), gpustat_likely_wait(b)),
        gpustat_order(gpustat_expected_start(a), gpustat_expected_start(b)),
        gpustat_order(a->will_run.is_barred, b->will_run.is_barred),
        gpustat_order(a->will_run.is_preemptible, b->will_run.is_preemptible),
        gpustat_order(other->priority_tier, one->priority_tier),
        gpustat_order(a->will_run.preempts, b->will_run.preempts),
        gpustat_order(b->asked, a->asked),
        gpustat_order(other->flags & GPUSTAT_PARTITION_DEFAULT,
                      one->flags & GPUSTAT_PARTITION_DEFAULT),
        gpustat_order((int64_t)b->will_run.nodes.count, (int64_t)a->will_run.nodes.count),
        gpustat_order((int64_t)a->cluster, (int64_t)b->cluster),
    };

    int order = gpustat_first_order(orders, GPUSTAT_COUNT(orders));
    if (order == 0 && one != other)
        order = strverscmp(one->name, other->name);
    if (order == 0)
        order = strverscmp(a->place->type->name, b->place->type->name);
    return order ? order : gpustat_order(a->place->type->inferred, b->place->type->inferred);
}

void gpustat_sort_fit_rows(struct gpustat_fit_rows *rows)
{
    if (rows->count > 1)
        qsort(rows->at, rows->count, sizeof *rows->at, compare_rows);
}

/* Rows with the same nodes share one list. */
static struct gpustat_ids keep_nodes(struct gpustat_pool *pool, struct gpustat_map *kept,
                                     const struct gpustat_ids *nodes)
{
    struct gpustat_span key = gpustat_ids_key(nodes);
    uint32_t *at = gpustat_map_get(kept, key);

    if (!at && nodes->count) {
        at = gpustat_alloc(pool, nodes->count, sizeof *at);
        memcpy(at, key.at, key.length);
        gpustat_map_put(pool, kept, key, at);
    }
    return (struct gpustat_ids){nodes->count, at};
}

struct gpustat_fit_rows gpustat_refit(struct gpustat_pool *pool,
                                      const struct gpustat_fit_rows *rows,
                                      const struct gpustat_request *request)
{
    struct gpustat_fit_rows found = *rows;
    size_t total = 0;
    for (size_t c = 0; c < rows->state->cluster_count; c++)
        total += rows->places[c].count;

    struct gpustat_request *kept = gpustat_alloc(pool, 1, sizeof *kept);
    struct gpustat_map node_lists = {0};
    found.count = 0;
    found.at = gpustat_alloc(pool, total, sizeof *found.at);

    *kept = *request;
    for (size_t c = 0; c < rows->state->cluster_count; c++) {
        struct gpustat_hold hold =
            gpustat_find_hold(pool, rows->state, &rows->state->clusters[c], kept);

        for (size_t i = 0; i < rows->places[c].count; i++) {
            struct gpustat_fit_row *row = &found.at[found.count++];
            *row = (struct gpustat_fit_row){
                .place = &rows->places[c].at[i], .request = kept, .cluster = c};

            gpustat_judge_row(rows->scheds[c], hold, row);
            row->will_run.nodes = keep_nodes(pool, &node_lists, &row->will_run.nodes);
        }
    }

    gpustat_sort_fit_rows(&found);
    return found;
}

struct gpustat_places gpustat_places_of_fit(struct gpustat_pool *pool,
                                            const struct gpustat_gpu_nodes *gpu_nodes,
                                            bool mixes_types)
{
    return mixes_types
               ? gpustat_find_mixed_places(pool, gpu_nodes, gpu_nodes->query->request.gpus > 0)
               : gpustat_find_places(pool, gpu_nodes);
}

struct gpustat_fit_rows gpustat_refit_elsewhere(struct gpustat_pool *pool,
                                                const struct gpustat_fit_rows *rows,
                                                const struct gpustat_query *query)
{
    struct gpustat_fit_rows elsewhere = *rows;
    struct gpustat_gpu_clusters clusters;
    struct gpustat_error ignored = {0};

    int result = gpustat_find_gpu_clusters(pool, rows->state, query, &clusters,
                                           &(struct gpustat_list){0}, &ignored);
    gpustat_error_clear(&ignored);

    elsewhere.places =
        result == 0 ? gpustat_alloc(pool, clusters.count, sizeof *rows->places) : NULL;
    if (!elsewhere.places)
        return (struct gpustat_fit_rows){0};

    for (size_t c = 0; c < clusters.count; c++)
        elsewhere.places[c] = gpustat_places_of_fit(pool, &clusters.at[c], rows->mixes_types);
    return gpustat_refit(pool, &elsewhere, &query->request);
}

bool gpustat_all_start_now(const struct gpustat_fit_rows *rows, const struct gpustat_fit_row *row)
{
    const struct gpustat_sched *sched = rows->scheds[row->cluster];
    struct gpustat_candidate candidate = gpustat_candidate_in(sched, row->place, row->request);

    return gpustat_count_at_once(sched, &candidate) == row->request->array_tasks;
}

/* Of two that are not taken further. A site can have many thousands of rows that say the same. */
static bool says_the_same(const struct gpustat_forecast *a, const struct gpustat_forecast *b)
{
    return a && a->tasks == 1 && b->tasks == 1 && a->tasks_now == b->tasks_now &&
           a->finish.p90 == b->finish.p90 && a->gpu_hours == b->gpu_hours &&
           a->is_left_out == b->is_left_out;
}

struct choice {
    const struct gpustat_sched *sched;
    int64_t work;
    size_t count;
    struct gpustat_subject subjects[MOST_SUBJECTS];
    const struct gpustat_forecast *latest; /* of the others */
};

static void begin_forecast(struct choice *choice, struct gpustat_fit_row *row)
{
    const struct gpustat_sched *sched = choice->sched;
    struct gpustat_forecast forecast;
    struct gpustat_subject subject = {
        .candidate = gpustat_candidate_in(sched, row->place, row->request),
        .forecast = &forecast,
        .limit = row->will_run.limit,
        .start = row->will_run.start,
        .lacks_nodes = row->will_run.lacks_nodes,
    };

    forecast = gpustat_begin_forecast(sched, &subject.candidate, subject.start);
    forecast.is_left_out = choice->work && gpustat_needs_steps_ahead(sched, &subject) &&
                           !row->request->not_understood && !row->is_held && !row->is_uneven;

    bool is_chosen = forecast.is_left_out && choice->count < MOST_SUBJECTS;
    if (!is_chosen && says_the_same(choice->latest, &forecast)) {
        row->forecast = choice->latest;
        return;
    }

    row->forecast = subject.forecast = gpustat_alloc(sched->pool, 1, sizeof forecast);
    *subject.forecast = forecast;
    if (is_chosen)
        choice->subjects[choice->count++] = subject;
    else
        choice->latest = subject.forecast;
}

static void forecast_cluster(const struct gpustat_fit_rows *fits, size_t count, size_t cluster,
                             int64_t work)
{
    struct choice choice = {.sched = fits->scheds[cluster], .work = work};

    for (const struct gpustat_fit_rows *rows = fits; rows < fits + count; rows++)
        for (size_t i = 0; i < rows->count; i++)
            if (rows->at[i].cluster == cluster)
                begin_forecast(&choice, &rows->at[i]);
    gpustat_forecast(choice.sched, choice.subjects, choice.count, work);
}

/* Run times go by the time limit. Where each partition gives its own, the shortest would win. */
static void sort_by_forecast(struct gpustat_fit_rows *rows)
{
    bool is_one_job = true;

    for (size_t i = 0; i < rows->count; i++)
        if (rows->at[i].will_run.start != GPUSTAT_NEVER)
            is_one_job = is_one_job && rows->at[i].time_limit == rows->at->time_limit;
    for (size_t i = 0; i < rows->count; i++)
        rows->at[i].goes_by_finish = is_one_job;
    gpustat_sort_fit_rows(rows);
}

int64_t gpustat_forecast_fits(struct gpustat_fit_rows *fits, size_t count, int64_t work)
{
    size_t clusters = count ? fits->state->cluster_count : 0;

    for (size_t c = 0; c < clusters; c++) {
        const struct gpustat_sched_cache *cache = fits->scheds[c]->cache;
        int64_t before = cache->work;

        forecast_cluster(fits, count, c, work / (int64_t)(clusters - c));
        work = gpustat_max(work - (cache->work - before), 0);
    }

    for (size_t i = 0; i < count; i++)
        sort_by_forecast(&fits[i]);
    return work;
}

#define MOST_PARTITIONS 8

static bool is_same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* Whether a job gets the same amounts in both, and is billed the same. */
static bool treat_alike(const struct gpustat_partition *a, const struct gpustat_partition *b)
{
    const int64_t differences = (a->flags ^ b->flags) & ~(int64_t)GPUSTAT_PARTITION_DEFAULT;

    return !differences && a->default_mem_per_cpu == b->default_mem_per_cpu &&
           a->default_mem_per_node == b->default_mem_per_node &&
           a->default_mem_per_gpu == b->default_mem_per_gpu &&
           a->default_cpus_per_gpu == b->default_cpus_per_gpu &&
           a->max_mem_per_cpu == b->max_mem_per_cpu &&
           is_same_text(a->billing_weights, b->billing_weights);
}

static bool is_like(struct gpustat_pool *pool, const struct gpustat_fit_row *row,
                    const struct gpustat_fit_row *other)
{
    if (other->cluster != row->cluster || other->place->type != row->place->type ||
        other->will_run.start == GPUSTAT_NEVER || other->time_limit != row->time_limit ||
        other->will_run.is_preemptible != row->will_run.is_preemptible ||
        other->will_run.preempts || !treat_alike(row->place->partition, other->place->partition))
        return false;

    struct gpustat_node_options own = gpustat_node_options(pool, row->place, row->request);
    struct gpustat_node_options its = gpustat_node_options(pool, other->place, other->request);
    return is_same_text(own.constraint, its.constraint) && is_same_text(own.exclude, its.exclude);
}

const char *gpustat_like_partitions(struct gpustat_pool *pool, const struct gpustat_fit_rows *rows,
                                    const struct gpustat_fit_row *row)
{
    struct gpustat_list names = {0};
    gpustat_list_add(pool, &names, row->place->partition->name);

    /* Slurm gives a job one association, and a reservation may be for one partition. */
    if (rows->scheds[row->cluster]->cache->limits_by_partition || row->request->reservation)
        return row->place->partition->name;

    for (size_t i = 0; i < rows->count && names.count < MOST_PARTITIONS; i++)
        if (&rows->at[i] != row && is_like(pool, row, &rows->at[i]))
            gpustat_list_add(pool, &names, rows->at[i].place->partition->name);
    return gpustat_list_join(pool, &names, ",");
}

const char *gpustat_partitions_to_offer(struct gpustat_pool *pool,
                                        const struct gpustat_fit_rows *rows,
                                        const struct gpustat_fit_row *row)
{
    if (!rows->scheds[row->cluster]->schedule->has_submit_filter)
        return gpustat_like_partitions(pool, rows, row);
    return row->passed_partitions ? row->passed_partitions : row->place->partition->name;
}
