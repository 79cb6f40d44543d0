/* allocation: one line on the GPUs that a job was given, for srun to print. */
#include "cluster/allocs.h"
#include "common.h"
#include "util/text.h"

#include <inttypes.h>

#define MAX_ENTRIES 64

static const struct gpustat_view view = {.name = "allocation", .title = "The GPUs of one job"};

static void put_holding(struct gpustat_buffer *out, const struct gpustat_holding *holding)
{
    const char *type = holding->stock->type->name;
    gpustat_putf(out, "%s: ", holding->node->node->name);

    if (holding->shares)
        gpustat_putf(out, "%" PRId64 " share%s of %s", holding->shares,
                     gpustat_plural(holding->shares), type);
    else
        gpustat_putf(out, "%" PRId64 " %s", holding->gpus, type);

    if (holding->indices.length)
        gpustat_putf(out, " (index %.*s)", GPUSTAT_SPAN_ARGS(holding->indices));
}

static void put_holdings(struct gpustat_buffer *out, const struct gpustat_holdings *holdings)
{
    if (holdings->count == 0)
        gpustat_put(out, "no GPUs");

    for (size_t i = 0; i < holdings->count && i < MAX_ENTRIES; i++) {
        if (i > 0)
            gpustat_put(out, "; ");
        put_holding(out, &holdings->at[i]);
    }

    if (holdings->count > MAX_ENTRIES)
        gpustat_putf(out, "; and %zu more", holdings->count - MAX_ENTRIES);
}

/* Fails rather than tell of only some of the job's GPUs. */
static int find_all_holdings(struct gpustat_pool *pool, const struct gpustat_state *state,
                             struct gpustat_holdings *holdings, struct gpustat_error *error)
{
    static const struct gpustat_query everything = {0};
    struct gpustat_surveys surveys;
    struct gpustat_list warnings = {0};
    if (gpustat_survey_state(pool, state, &everything, &surveys, &warnings, error) < 0)
        return -1;

    if (gpustat_find_holdings(pool, surveys.at, holdings, &warnings) == 0 && !holdings->incomplete)
        return 0;
    if (warnings.count == 0)
        return gpustat_no_memory(error);
    return gpustat_fail(error, "%s", warnings.items[warnings.count - 1]);
}

/* "job 7 got n1: 2 a100 (index 0-1)". NULL on failure. */
static const char *describe(struct gpustat_pool *pool, const struct gpustat_state *state,
                            uint32_t job_id, struct gpustat_error *error)
{
    struct gpustat_holdings holdings;
    if (find_all_holdings(pool, state, &holdings, error) < 0)
        return NULL;

    /* People know a heterogeneous job by its leader's id. */
    const struct gpustat_cluster *cluster = state->clusters;
    if (cluster->job_count && cluster->jobs->het_id)
        job_id = (uint32_t)cluster->jobs->het_id;

    struct gpustat_buffer line = {0};
    gpustat_putf(&line, "job %" PRIu32 " got ", job_id);
    put_holdings(&line, &holdings);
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
