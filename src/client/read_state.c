/* Reads a cluster's present state, and what a view needs beside it. */
#include "cluster/lookup.h"
#include "limits/limits.h"
#include "readers.h"
#include "sched/fit/fit.h"
#include "sched/will_run.h"
#include "slurm/libslurm.h"
#include "store/save.h"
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

    const struct gpustat_query *query = &reading->query;
    bool is_about_several =
        reading->entry->takes_several_owners &&
        (query->users.count > 1 || (query->accounts.count && !query->users.count));
    if (is_about_several || gpustat_names_others_jobs(state, query))
        return &everyone;
    return &reading->query.request;
}

/* sbatch knows an option that we do not only if a SPANK plugin adds it. */
static int check_spank_options(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_job_desc *desc = reading->query.request.desc;
    const struct gpustat_schedule *schedule = reading->inputs.state->clusters->schedule;
    const struct gpustat_given *ours = &desc->given[GPUSTAT_OPT_GPU_REPORT];
    if (!desc->unknown.text && !ours->option)
        return 0;

    struct gpustat_spank_plugins plugins =
        gpustat_find_spank_plugins(reading->pool, schedule ? schedule->plugstack : NULL);
    if (desc->unknown.text && !plugins.may_have_others)
        return gpustat_refuse_unknown(reading->pool, desc, error);
    if (ours->option && !plugins.may_have_ours)
        return gpustat_refuse_given(
            desc, ours, error, "plugstack.conf lacks the plugin for --gpu-report; take it out");
    return 0;
}

/* Judges the query's request everywhere, best first. */
static int find_fit(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_fit_rows *rows = gpustat_alloc(reading->pool, 1, sizeof *rows);

    reading->inputs.fit = rows;
    if (check_spank_options(reading, error) < 0 ||
        gpustat_find_fit(reading->pool, reading->inputs.state, &reading->query, rows,
                         &reading->report->warnings, error) < 0)
        return -1;
    return gpustat_ask_submit_filters(reading, error);
}

/* A snapshot has these already, or they cannot be had. */
static int read_beside_nodes(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = reading->client->slurm;
    struct gpustat_state *state = reading->inputs.state;

    if ((reading->needs & GPUSTAT_NEEDS_FEDERATION) &&
        gpustat_read_siblings(slurm, reading->pool, state, error) < 0)
        return -1;
    if ((reading->needs & GPUSTAT_NEEDS_POLICY) &&
        gpustat_read_policies(slurm, reading->pool, whose_limits(reading), state, error) < 0)
        return -1;

    /* A view with a request, or with forecasts on its page, runs the scheduler's model itself. */
    if (!(reading->needs & (GPUSTAT_NEEDS_REQUEST | GPUSTAT_NEEDS_CHARTS)))
        gpustat_note_plan_entries(reading->pool, state);

    /* They may have been read only for that. */
    for (size_t c = 0; !state->has_jobs && c < state->cluster_count; c++)
        state->clusters[c].job_count = 0;
    return 0;
}

static int read_all(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_state *state = reading->inputs.state;
    unsigned needs = reading->needs;

    if (gather(reading, error) < 0 || (!state->file && read_beside_nodes(reading, error) < 0))
        return -1;

    if (((needs & GPUSTAT_NEEDS_REQUEST) &&
         gpustat_check_request(reading->pool, state, &reading->query.request, error) < 0) ||
        ((needs & GPUSTAT_NEEDS_FIT) && find_fit(reading, error) < 0))
        return gpustat_blame_option(reading->pool, reading->query.request.desc, error);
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
static void keep_public(struct gpustat_reading *reading)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_state *state = reading->inputs.state;

    if (!settings->all.is_set)
        gpustat_drop_hidden(reading->pool, state);
    if (!settings->share.number)
        gpustat_drop_private(state);
}

static void make_room(struct gpustat_reading *reading)
{
    reading->inputs.state = gpustat_alloc(reading->pool, 1, sizeof *reading->inputs.state);
}

int gpustat_read_state(struct gpustat_reading *reading, struct gpustat_error *error)
{
    make_room(reading);
    if (read_from_origin(reading, error) < 0)
        return -1;

    if (reading->settings->public.is_set)
        keep_public(reading);
    return 0;
}

int gpustat_read_job(struct gpustat_reading *reading, uint32_t job_id, struct gpustat_error *error)
{
    struct gpustat_client *client = reading->client;
    make_room(reading);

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
