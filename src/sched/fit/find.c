/* From a query to the rows of `fit`. */
#include "fit.h"
#include "sched/sbatch/desc.h"
#include "sched/select.h"
#include "sched/will_run.h"

#include <stdlib.h>

/* The model gives each of a job's nodes the same share. Slurm can also give each what it has. */

/* The sum of the largest. */
static int64_t sum_of(int64_t *amounts, size_t count, int64_t most)
{
    int64_t sum = 0;

    qsort(amounts, count, sizeof *amounts, gpustat_compare_int64);
    for (size_t i = count; i-- > 0 && most-- > 0;)
        sum += amounts[i];
    return sum;
}

static int64_t tasks_on(const struct gpustat_job_test *test, const struct gpustat_held *held)
{
    const struct gpustat_request *piece = &test->candidate->request;
    const struct gpustat_job_size *size = &piece->desc->size;
    const struct gpustat_node *node = test->node->node->node;

    /* Tasks of one CPU share a core. */
    bool has_cores = piece->cpus > 1 || size->threads_per_core;
    int64_t tasks = (node->cpus - held->cpus) / (has_cores ? test->share.cpus : 1);

    if (size->gpus_per_task)
        tasks = gpustat_min(tasks, (test->share.node_gpus - held->gpus) / size->gpus_per_task);
    if (piece->mem_per_cpu_mib)
        tasks = gpustat_min(tasks, (node->mem_mib - held->mem_mib) / piece->mem_per_cpu_mib /
                                       gpustat_max(piece->cpus, 1));
    return size->tasks_per_node ? size->tasks_per_node : tasks;
}

/* `piece` is the least that the job has on a node. The nodes are taken as they are, or as empty. */
static bool have_enough(const struct gpustat_sched *sched, const struct gpustat_candidate *piece,
                        const struct gpustat_ids *nodes, bool are_empty)
{
    const struct gpustat_job_size *size = &piece->request.desc->size;
    struct gpustat_job_test test = {sched, piece, 1, sched->now, NULL, {0}};
    int64_t *gpus = sched->cache->times;
    int64_t *tasks = sched->cache->sorted_times;
    size_t count = 0;

    for (size_t i = 0; i < nodes->count; i++) {
        if (!gpustat_test_node(&test, nodes->at[i]))
            continue;

        struct gpustat_held held = are_empty ? (struct gpustat_held){0} : gpustat_held_at(&test, 0);
        gpus[count] = test.share.node_gpus - held.gpus;
        tasks[count++] = tasks_on(&test, &held);
    }

    int64_t most = gpustat_min(size->max_nodes, piece->partition->max_nodes);
    return (int64_t)count >= size->min_nodes && most >= size->min_nodes &&
           sum_of(gpus, count, most) >= size->gpus_per_job &&
           sum_of(tasks, count, most) >= size->tasks;
}

/* For a script's row that does not start: if its nodes have enough between them, it may start now,
 * or at least is not too large. */
static void mind_uneven_spread(const struct gpustat_sched *sched, struct gpustat_fit_row *row)
{
    const struct gpustat_job_desc *desc = row->request->desc;
    const struct gpustat_job_size *size = &desc->size;
    struct gpustat_will_run *will_run = &row->will_run;
    bool shares_gpus = size->gpus_per_job && !size->gpus_per_node && !size->gpus_per_task;
    bool shares_tasks = size->tasks > size->min_nodes && !size->tasks_per_node;

    if (will_run->start < GPUSTAT_WAITS || will_run->limit || row->is_held || size->max_nodes < 2 ||
        size->required_nodes.count || !(shares_gpus || shares_tasks))
        return;

    struct gpustat_request least = *row->request;
    gpustat_lay_out(desc, gpustat_max(size->tasks, size->gpus_per_job), &least);
    least.nodes = gpustat_max(row->place->partition->min_nodes, 1);
    least.spare_gpus = 0;

    struct gpustat_candidate piece = gpustat_candidate_in(sched, row->place, &least);
    struct gpustat_will_run alone = gpustat_starts_now(sched, &piece);
    struct gpustat_will_run uneven = {.is_preemptible = will_run->is_preemptible};

    if (alone.start < GPUSTAT_WAITS && have_enough(sched, &piece, &alone.nodes, false)) {
        uneven.start = GPUSTAT_MAY_START;
        uneven.why = "it has room only if Slurm spreads it unevenly";
    } else if (will_run->start == GPUSTAT_NEVER && alone.start != GPUSTAT_NEVER &&
               have_enough(sched, &piece, &piece.nodes, true)) {
        uneven.start = GPUSTAT_WAITS;
        uneven.why = "it fits only if spread unevenly, and those nodes are in use";
    } else {
        return;
    }

    *will_run = uneven;
    row->without_hold = uneven.start;
    row->is_uneven = true;
}

#define MOST_TRIES 12

static int64_t start_of(const struct gpustat_fit_rows *rows)
{
    if (!rows->count)
        return GPUSTAT_NO_START;
    return rows->at->without_hold < GPUSTAT_WAITS ? 0 : gpustat_expected_start(rows->at);
}

/* The most that any node in its places has. */
static struct gpustat_node_grant largest_node(const struct gpustat_fit_rows *rows)
{
    struct gpustat_node_grant most = {0};

    for (size_t c = 0; c < rows->state->cluster_count; c++)
        for (size_t n = 0; n < rows->state->clusters[c].node_count; n++) {
            const struct gpustat_sched_node *node = &rows->scheds[c]->nodes[n];
            most.gpus = gpustat_max(most.gpus, gpustat_gpus_on(node));
            most.cpus = gpustat_max(most.cpus, node->node->node->cpus);
        }
    return most;
}

static bool is_too_large(const struct gpustat_request *request,
                         const struct gpustat_node_grant *most)
{
    return request->gpus > most->gpus || gpustat_max(request->cpus, request->min_cpus) > most->cpus;
}

/* Sets the request to the nodes that it would get: as many as it needs. A job given by flags keeps
 * to the fewest that can ever hold it, since its options say how many. */
static struct gpustat_fit_rows spread(struct gpustat_pool *pool,
                                      const struct gpustat_fit_rows *rows,
                                      struct gpustat_request *request)
{
    const struct gpustat_job_desc *desc = request->desc;
    struct gpustat_fit_rows best = gpustat_refit(pool, rows, request);
    int64_t enough = desc->is_whole ? 0 : GPUSTAT_UNKNOWN_START;
    if (desc->size.max_nodes == desc->size.min_nodes || start_of(&best) <= enough)
        return best;

    struct gpustat_node_grant most = largest_node(rows);
    struct gpustat_request tried = *request;
    int tries = 0;

    for (int64_t nodes = desc->size.min_nodes + 1;
         nodes <= desc->size.max_nodes && start_of(&best) > enough && tries < MOST_TRIES; nodes++) {
        struct gpustat_request wider = tried;
        gpustat_lay_out(desc, nodes, &wider);

        /* More nodes help only if each then needs less. */
        if (is_too_large(&wider, &most) ||
            (wider.gpus == tried.gpus && gpustat_divide_up(desc->size.tasks, nodes) ==
                                             gpustat_divide_up(desc->size.tasks, tried.nodes)))
            continue;

        struct gpustat_fit_rows found = gpustat_refit(pool, rows, &wider);
        tried = wider;
        tries++;
        if (start_of(&found) < start_of(&best) || is_too_large(request, &most)) {
            *request = wider;
            best = found;
        }
    }
    return best;
}

static void warn_of_unseen_rivals(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                                  struct gpustat_list *warnings)
{
    const struct gpustat_cluster *cluster = sched->cluster;

    /* Without -M, Slurm offers a job to every cluster of a federation. */
    if (cluster->siblings && sched->gpu_nodes->query->clusters.count == 0)
        gpustat_warn(pool, warnings,
                     "this answers for cluster %s alone, and its federation may start the job "
                     "sooner; add -M %s,%s",
                     cluster->name, cluster->name, cluster->siblings);

    bool has_plan = cluster->schedule && !(cluster->schedule->flags & GPUSTAT_PLAN_HIDDEN);
    if (gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) && !has_plan)
        gpustat_warn(pool, warnings, "PrivateData may hide jobs that wait ahead of yours");
    gpustat_warn_of_order(sched, warnings);
}

static struct gpustat_fit_rows judge_in_places(struct gpustat_pool *pool,
                                               struct gpustat_fit_rows rows, bool mixes_types,
                                               struct gpustat_request *request)
{
    rows.mixes_types = mixes_types;
    rows.places = gpustat_alloc(pool, rows.state->cluster_count, sizeof *rows.places);
    for (size_t c = 0; c < rows.state->cluster_count; c++)
        rows.places[c] = gpustat_places_of_fit(pool, rows.scheds[c]->gpu_nodes, mixes_types);

    rows.count = 0;

    rows = spread(pool, &rows, request);
    if (!request->desc->is_whole || start_of(&rows) == 0)
        return rows;

    for (size_t i = 0; i < rows.count; i++)
        mind_uneven_spread(rows.scheds[rows.at[i].cluster], &rows.at[i]);
    gpustat_sort_fit_rows(&rows);
    return rows;
}

static enum gpustat_start best_of(const struct gpustat_fit_rows *rows)
{
    return rows->count ? rows->at->without_hold : GPUSTAT_NEVER;
}

void gpustat_judge_fit(struct gpustat_pool *pool, struct gpustat_fit_rows *rows,
                       struct gpustat_request *request)
{
    const struct gpustat_job_desc *desc = request->desc;
    struct gpustat_request mixed = *request;
    bool must_mix = !request->gpus || (desc->keeps_gpus && !desc->size.type);

    *rows = judge_in_places(pool, *rows, must_mix, request);

    const struct gpustat_query *query = rows->scheds[0]->gpu_nodes->query;
    if (must_mix || best_of(rows) == GPUSTAT_STARTS || !desc->is_whole || query->types.count ||
        query->gpu_mem_mib)
        return;

    /* Slurm can give a script that names no type GPUs of several. */
    struct gpustat_fit_rows found = judge_in_places(pool, *rows, true, &mixed);
    bool names_several = desc->size.required_nodes.count > 1;
    if (best_of(&found) < best_of(rows) || (names_several && best_of(rows) == GPUSTAT_NEVER)) {
        *rows = found;
        *request = mixed;
    }
}

int gpustat_find_fit(struct gpustat_pool *pool, const struct gpustat_state *state,
                     struct gpustat_query *query, struct gpustat_fit_rows *rows,
                     struct gpustat_list *warnings, struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_check_job(pool, state, query, error) < 0 ||
        gpustat_find_gpu_clusters(pool, state, query, &clusters, warnings, error) < 0)
        return -1;

    *rows = (struct gpustat_fit_rows){
        .state = state, .scheds = gpustat_alloc(pool, clusters.count, sizeof(void *))};
    for (size_t c = 0; c < clusters.count; c++) {
        rows->scheds[c] = gpustat_model_scheduler(pool, &clusters.at[c], state->has_jobs);
        warn_of_unseen_rivals(pool, rows->scheds[c], warnings);
    }

    gpustat_judge_fit(pool, rows, &query->request);

    /* A snapshot may lack the hidden nodes that have a feature. */
    if (query->constraint && (state->has_hidden || rows->count == 0) &&
        gpustat_check_features(pool, state, query->constraint, error) < 0)
        return -1;
    return rows->count ? 0 : gpustat_refuse_placeless(query, error);
}
