/* allocation: one line on the GPUs that a job was given, for srun to print. */
#include "cluster/allocs.h"
#include "common.h"
#include "util/text.h"

#include <inttypes.h>

#define MAX_ENTRIES 64

static const struct gpustat_view view = {.name = "allocation", .title = "The GPUs of one job"};

static void put_gres_alloc(struct gpustat_buffer *out, const struct gpustat_gres_alloc *gres_alloc)
{
    const char *type = gres_alloc->node_gres->type->name;
    gpustat_putf(out, "%s: ", gres_alloc->node->node->name);

    if (gres_alloc->shares)
        gpustat_putf(out, "%" PRId64 " share%s of %s", gres_alloc->shares,
                     gpustat_plural(gres_alloc->shares), type);
    else
        gpustat_putf(out, "%" PRId64 " %s", gres_alloc->gpus, type);

    if (gres_alloc->indices.length)
        gpustat_putf(out, " (index %.*s)", GPUSTAT_SPAN_ARGS(gres_alloc->indices));
}

static void put_gres_allocs(struct gpustat_buffer *out,
                            const struct gpustat_gres_allocs *gres_allocs)
{
    if (gres_allocs->count == 0)
        gpustat_put(out, "no GPUs");

    for (size_t i = 0; i < gres_allocs->count && i < MAX_ENTRIES; i++) {
        if (i > 0)
            gpustat_put(out, "; ");
        put_gres_alloc(out, &gres_allocs->at[i]);
    }

    if (gres_allocs->count > MAX_ENTRIES)
        gpustat_putf(out, "; and %zu more", gres_allocs->count - MAX_ENTRIES);
}

/* Fails rather than tell of only some of the job's GPUs. */
static int find_all_gres_allocs(struct gpustat_pool *pool, const struct gpustat_state *state,
                                struct gpustat_gres_allocs *gres_allocs,
                                struct gpustat_error *error)
{
    static const struct gpustat_query everything = {0};
    struct gpustat_gpu_clusters clusters;
    struct gpustat_list warnings = {0};
    if (gpustat_find_gpu_clusters(pool, state, &everything, &clusters, &warnings, error) < 0)
        return -1;

    gpustat_find_gres_allocs(pool, clusters.at, gres_allocs, &warnings);
    if (!gres_allocs->incomplete)
        return 0;
    if (warnings.count == 0)
        return gpustat_fail(error, "some of the job is hidden from you");
    return gpustat_fail(error, "%s", warnings.items[warnings.count - 1]);
}

/* "job 7 got n1: 2 a100 (index 0-1)". NULL on failure. */
static const char *describe(struct gpustat_pool *pool, const struct gpustat_state *state,
                            uint32_t job_id, struct gpustat_error *error)
{
    struct gpustat_gres_allocs gres_allocs;
    if (find_all_gres_allocs(pool, state, &gres_allocs, error) < 0)
        return NULL;

    /* People know a heterogeneous job by its leader's id. */
    const struct gpustat_cluster *cluster = state->clusters;
    if (cluster->job_count && cluster->jobs->het_id)
        job_id = (uint32_t)cluster->jobs->het_id;

    struct gpustat_buffer line = {0};
    gpustat_putf(&line, "job %" PRIu32 " got ", job_id);
    put_gres_allocs(&line, &gres_allocs);
    return gpustat_buffer_keep(&line, pool);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    uint32_t job_id = (uint32_t)inputs->settings->job.number;

    report->document = describe(report->pool, inputs->state, job_id, error);
    return report->document ? 0 : -1;
}

const struct gpustat_view_entry gpustat_allocation_entry = {
    .view = &view,
    .takes = "job",
    .required = "job",
    .needs = GPUSTAT_NEEDS_ONE_JOB,
    .build = build,
};
