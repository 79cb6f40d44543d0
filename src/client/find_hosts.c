/* Chooses the hosts to probe, from a hostfile or from Slurm. */
#include "live/job_gpus.h"
#include "live/live.h"
#include "readers.h"
#include "slurm/libslurm.h"
#include "util/files.h"
#include "util/text.h"
#include "views/common.h"

#include <unistd.h>

static int read_hostfile(struct gpustat_pool *pool, const char *path, struct gpustat_hosts *hosts,
                         struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};

    int result = gpustat_read_file(path, "hostfile", GPUSTAT_MAX_HOSTFILE_BYTES, &text, error);
    if (result == 0)
        result = gpustat_parse_hostfile(pool, gpustat_buffer_span(&text), gpustat_input_name(path),
                                        hosts, error);

    gpustat_buffer_release(&text);
    return result;
}

/* With a hostfile Slurm is a bonus, so it is asked from a child process, which may hang or die. */
static void try_slurm(struct gpustat_reading *reading)
{
    struct gpustat_state *state = gpustat_alloc(reading->pool, 1, sizeof *state);
    struct gpustat_error problem = {0};
    if (!state || !gpustat_has_slurm_conf())
        return;

    if (gpustat_read_state_apart(reading, state, &problem) == 0)
        reading->inputs.state = state;
    else
        gpustat_warn(reading->pool, &reading->report->warnings, "jobs are not shown: %s",
                     gpustat_error_text(&problem));

    gpustat_error_clear(&problem);
}

static int choose_hosts(const struct gpustat_state *state, const struct gpustat_query *query,
                        bool is_inside, struct gpustat_hosts *hosts, struct gpustat_report *report,
                        struct gpustat_error *error)
{
    if (hosts->count == 0) {
        struct gpustat_all_gpu_nodes all_gpu_nodes;
        if (gpustat_begin_report(report->view, state, query, report, &all_gpu_nodes, error) < 0)
            return -1;
        gpustat_add_selected_hosts(report->pool, &all_gpu_nodes, hosts);
    }

    struct gpustat_join join;
    if (gpustat_join_state(report->pool, state, query, &join, error) < 0)
        return -1;

    gpustat_sift_hosts(&join, query, hosts, &report->warnings);
    if (is_inside)
        gpustat_part_hosts_by_job(&join, query, hosts);
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}

/* The id of the one job that is all there is to read, or 0. */
static uint32_t only_job(const struct gpustat_reading *reading)
{
    const struct gpustat_query *query = &reading->query;
    bool names_others = query->clusters.count || query->partitions.count || query->nodes.count ||
                        query->types.count;

    struct gpustat_job_id id;
    if (!(reading->needs & GPUSTAT_NEEDS_INSIDE) || names_others || query->jobs.count != 1 ||
        !gpustat_parse_job_id(query->jobs.items[0], &id) || id.id > INT32_MAX)
        return 0;
    return (uint32_t)id.id;
}

static int read_jobs(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    reading->needs |= GPUSTAT_NEEDS_JOBS;

    uint32_t job_id = only_job(reading);
    if (job_id)
        return gpustat_read_job(reading, job_id, error);

    if (!settings->hostfile.is_set || settings->from.is_set || reading->query.by == GPUSTAT_BY_JOB)
        return gpustat_read_state(reading, error);
    try_slurm(reading);
    return 0;
}

int gpustat_find_hosts(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                       struct gpustat_error *error)
{
    const char *hostfile = reading->settings->hostfile.text;
    if (hostfile && read_hostfile(reading->pool, hostfile, hosts, error) < 0)
        return -1;
    if (read_jobs(reading, error) < 0)
        return -1;

    const struct gpustat_state *state = reading->inputs.state;
    bool is_inside = reading->needs & GPUSTAT_NEEDS_INSIDE;
    int64_t owner = is_inside ? (int64_t)getuid() : GPUSTAT_NOT_KNOWN;
    if (gpustat_check_live_jobs(reading->pool, state, &reading->query, owner, error) < 0)
        return -1;

    return choose_hosts(state, &reading->query, is_inside, hosts, reading->report, error);
}
