/* One line on the GPUs that a job was given. */
#include "common.h"

#include "gpustat/holdings.h"

#include <inttypes.h>

#define MAX_ENTRIES 64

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

const char *gpustat_describe_allocation(struct gpustat_pool *pool,
                                        const struct gpustat_state *state, uint32_t job_id,
                                        struct gpustat_error *error)
{
    struct gpustat_query query = {0};
    struct gpustat_surveys surveys;
    struct gpustat_holdings holdings;
    struct gpustat_list warnings = {0};
    if (gpustat_survey_state(pool, state, &query, &surveys, &warnings, error) < 0)
        return NULL;
    if (gpustat_find_holdings(pool, surveys.at, &holdings, &warnings) < 0 || holdings.incomplete) {
        gpustat_error_set(error, GPUSTAT_FAILURE, "%s",
                          warnings.count ? warnings.items[warnings.count - 1] : "out of memory");
        return NULL;
    }
    if (state->clusters->job_count && state->clusters->jobs->het_id)
        job_id = (uint32_t)state->clusters->jobs->het_id;
    struct gpustat_buffer line = {0};
    gpustat_putf(&line, "job %" PRIu32 " got %s", job_id, holdings.count ? "" : "no GPUs");
    for (size_t i = 0; i < holdings.count && i < MAX_ENTRIES; i++) {
        gpustat_put(&line, i ? "; " : "");
        put_holding(&line, &holdings.at[i]);
    }
    if (holdings.count > MAX_ENTRIES)
        gpustat_putf(&line, "; and %zu more", holdings.count - MAX_ENTRIES);
    return gpustat_buffer_keep(&line, pool);
}
