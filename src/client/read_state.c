/* Reads a cluster's present state, and what a view needs beside it. */
#include "readers.h"

#include "gpustat/gather.h"
#include "guard/guard.h"
#include "model/policy/terms.h"
#include "place.h"
#include "sources/slurm/federation.h"
#include "sources/slurm/policy.h"
#include "store/privacy.h"

/* What only a running Slurm can give. */
#define ONLY_FROM_SLURM (GPUSTAT_NEEDS_FEDERATION | GPUSTAT_NEEDS_POLICY | GPUSTAT_NEEDS_ESTIMATES)

static int gather(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_origin origin = {
        .from = settings->from.text,
        .cache = settings->cache.text,
        .max_age = settings->max_age.number,
        .slurm = reading->client->slurm,
    };

    return gpustat_gather(reading->pool, &origin, &reading->query,
                          reading->needs & GPUSTAT_NEEDS_JOBS, reading->inputs.state,
                          &reading->report->warnings, error);
}

static int read_policies(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_request *request = &reading->query.request;
    struct gpustat_state *state = reading->inputs.state;

    if (gpustat_read_policies(reading->client->slurm, reading->pool, request, state, error) < 0)
        return -1;
    return gpustat_check_request(reading->pool, state, request, error);
}

static int place(struct gpustat_reading *reading, bool ask, struct gpustat_error *error)
{
    struct gpustat_scheduler scheduler = gpustat_slurm_scheduler(reading->client->slurm);

    reading->inputs.placements =
        gpustat_place_job(reading->pool, reading->inputs.state, &reading->query,
                          ask ? &scheduler : NULL, &reading->report->warnings, error);
    return reading->inputs.placements ? 0 : -1;
}

static int read_all(struct gpustat_reading *reading, unsigned needs, struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = reading->client->slurm;
    if (gather(reading, error) < 0)
        return -1;

    if ((needs & GPUSTAT_NEEDS_FEDERATION) &&
        gpustat_read_siblings(slurm, reading->pool, reading->inputs.state, error) < 0)
        return -1;
    if ((needs & GPUSTAT_NEEDS_POLICY) && read_policies(reading, error) < 0)
        return -1;
    if (needs & GPUSTAT_NEEDS_PLACEMENTS)
        return place(reading, needs & GPUSTAT_NEEDS_ESTIMATES, error);
    return 0;
}

static int read_from_origin(struct gpustat_reading *reading, struct gpustat_error *error)
{
    if (reading->settings->from.is_set)
        return read_all(reading, reading->needs & ~(unsigned)ONLY_FROM_SLURM, error);

    /* Even the cache needs libslurm, to know which cluster this is. */
    int result =
        gpustat_begin_calls(reading->client, GPUSTAT_SERVER(reading->query.clusters.count), error);
    if (result == 0)
        result = read_all(reading, reading->needs, error);
    return gpustat_end_calls(reading->client, result, error);
}

static int64_t kinds_shown(const struct gpustat_reading *reading)
{
    int64_t kinds = GPUSTAT_PRIVATE_NODES | GPUSTAT_PRIVATE_PARTITIONS;

    if (reading->needs & GPUSTAT_NEEDS_JOBS)
        kinds |= GPUSTAT_PRIVATE_JOBS;
    if (reading->entry->names_reservations)
        kinds |= GPUSTAT_PRIVATE_RESERVATIONS;
    return kinds;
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

    reading->report->is_private =
        gpustat_report_is_private(reading->inputs.state, &reading->query, kinds_shown(reading));
    return 0;
}

int gpustat_read_one_job(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_client *client = reading->client;
    uint32_t job_id = (uint32_t)reading->settings->job.number;
    if (make_room(reading, error) < 0)
        return -1;

    int result = gpustat_begin_calls(client, GPUSTAT_SERVER(false), error);
    if (result == 0)
        result = gpustat_slurm_read_job(client->slurm, reading->pool, job_id, reading->inputs.state,
                                        error);
    return gpustat_end_calls(client, result, error);
}
