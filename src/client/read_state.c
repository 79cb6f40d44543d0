/* Reads a cluster's present state, and what a view needs beside it. */
#include "readers.h"

#include "gather.h"
#include "model/fit/conclusion.h"
#include "model/fit/estimate.h"
#include "model/policy/terms.h"
#include "model/why/named_jobs.h"
#include "sources/slurm/federation.h"
#include "sources/slurm/policy.h"
#include "sources/slurm/will_run.h"
#include "spread.h"
#include "store/privacy.h"
#include "store/snapshot.h"

static int gather(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_origin origin = {
        .from = settings->from.text,
        .cache = settings->cache.text,
        .max_age = settings->max_age.number,
        .slurm = reading->client->slurm,
        .is_for_public = settings->public.is_set,
    };

    return gpustat_gather(reading->pool, &origin, &reading->query, reading->needs,
                          reading->inputs.state, &reading->report->warnings, error);
}

/* Whose limits to read: NULL for nobody's, and a request without a user for everyone's. */
static const struct gpustat_request *whose_limits(const struct gpustat_reading *reading)
{
    static const struct gpustat_request everyone = {0};
    const struct gpustat_state *state = reading->inputs.state;

    if (!state->has_jobs)
        return NULL;
    if (gpustat_names_others_jobs(state, &reading->query))
        return &everyone;
    return &reading->query.request;
}

static int ask_about_best(struct gpustat_reading *reading, struct gpustat_placements *placements,
                          struct gpustat_error *error)
{
    gpustat_rank_placements(placements);

    for (struct gpustat_placement *next; (next = gpustat_next_to_ask(placements));) {
        struct gpustat_answer answer = {0};
        if (gpustat_ask_will_run(reading->client->slurm, reading->pool, &next->choice, &answer,
                                 error) < 0)
            return -1;
        gpustat_take_answer(reading->pool, placements, next, &answer);
    }
    return 0;
}

/* Judges the query's request everywhere, best first. */
static int place(struct gpustat_reading *reading, bool ask, struct gpustat_error *error)
{
    struct gpustat_pool *pool = reading->pool;
    const struct gpustat_state *state = reading->inputs.state;
    struct gpustat_list *warnings = &reading->report->warnings;
    struct gpustat_placements *placements = gpustat_alloc(pool, 1, sizeof *placements);
    if (!placements)
        return gpustat_no_memory(error);

    gpustat_spread_request(pool, reading->settings, state, &reading->query);
    if (gpustat_place_within_limits(pool, state, &reading->query, placements, warnings, error) < 0)
        return -1;
    if (ask && ask_about_best(reading, placements, error) < 0)
        return -1;

    gpustat_conclude(pool, placements, warnings);
    if (!ask)
        gpustat_warn(pool, warnings,
                     "judged from the records alone: the site's submit filters were not asked");
    reading->inputs.placements = placements;
    return 0;
}

/* A snapshot has these already, or they cannot be had. */
static int read_beside_nodes(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = reading->client->slurm;
    struct gpustat_state *state = reading->inputs.state;

    if ((reading->needs & GPUSTAT_NEEDS_FEDERATION) &&
        gpustat_read_siblings(slurm, reading->pool, state, error) < 0)
        return -1;
    if (reading->needs & GPUSTAT_NEEDS_POLICY)
        return gpustat_read_policies(slurm, reading->pool, whose_limits(reading), state, error);
    return 0;
}

static int read_all(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_state *state = reading->inputs.state;
    unsigned needs = reading->needs;

    if (gather(reading, error) < 0 || (!state->file && read_beside_nodes(reading, error) < 0))
        return -1;
    if ((needs & GPUSTAT_NEEDS_REQUEST) &&
        gpustat_check_request(reading->pool, state, &reading->query.request, error) < 0)
        return -1;

    if (needs & GPUSTAT_NEEDS_PLACEMENTS)
        return place(reading, (needs & GPUSTAT_NEEDS_ESTIMATES) && !state->file, error);
    return 0;
}

static int read_from_origin(struct gpustat_reading *reading, struct gpustat_error *error)
{
    if (reading->settings->from.is_set)
        return read_all(reading, error);

    /* Even the cache needs libslurm, to know which cluster this is. */
    int result = gpustat_begin_calls(reading->client, GPUSTAT_SLURMCTLD, error);
    if (result == 0)
        result = read_all(reading, error);
    return gpustat_end_calls(reading->client, result, error);
}

/* For --public. What is shared may stay. */
static int keep_public(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_state *state = reading->inputs.state;

    if (!settings->all.is_set && gpustat_drop_hidden(reading->pool, state) < 0)
        return gpustat_no_memory(error);
    if (!settings->share.number)
        gpustat_drop_private(state);
    return 0;
}

static int make_room(struct gpustat_reading *reading, struct gpustat_error *error)
{
    reading->inputs.state = gpustat_alloc(reading->pool, 1, sizeof *reading->inputs.state);
    return reading->inputs.state ? 0 : gpustat_no_memory(error);
}

int gpustat_read_state(struct gpustat_reading *reading, struct gpustat_error *error)
{
    if (make_room(reading, error) < 0 || read_from_origin(reading, error) < 0)
        return -1;

    return reading->settings->public.is_set ? keep_public(reading, error) : 0;
}

int gpustat_read_job(struct gpustat_reading *reading, uint32_t job_id, struct gpustat_error *error)
{
    struct gpustat_client *client = reading->client;
    if (make_room(reading, error) < 0)
        return -1;

    int result = gpustat_begin_calls(client, GPUSTAT_SLURMCTLD, error);
    if (result == 0)
        result = gpustat_slurm_read_job(client->slurm, reading->pool, job_id, reading->inputs.state,
                                        error);
    return gpustat_end_calls(client, result, error);
}

int gpustat_read_one_job(struct gpustat_reading *reading, struct gpustat_error *error)
{
    return gpustat_read_job(reading, (uint32_t)reading->settings->job.number, error);
}
