/* record: adds a sample to a history log. It is registered as a view, but it stands here because it
 * writes to the store. */
#include "sched/queue/backlog.h"
#include "store/log.h"
#include "store/save.h"
#include "store/snapshot.h"
#include "util/text.h"
#include "views/common.h"

#include <string.h>
#include <time.h>

static const struct gpustat_view view = {.name = "record", .title = "A sample of the GPUs"};

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_list *logs = &plan->settings.log.list;

    if (logs->count > 1)
        return gpustat_misuse(error, "record writes to one log; give --log once");
    if (strcmp(plan->settings.log.text, "-") == 0)
        return gpustat_misuse(error, "record cannot write to standard output; name a file");
    return 0;
}

/* Milliseconds tell two samples of one second from one sample in two copies of a log. */
static int64_t now_in_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A part of the queue must not pass for the whole. */
static void add_demand(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                       struct gpustat_sample *sample)
{
    if (gpustat_is_hidden(gpu_nodes->cluster, GPUSTAT_PRIVATE_JOBS))
        return;

    struct gpustat_backlog backlog;
    gpustat_find_backlog(pool, gpu_nodes, &backlog, &(struct gpustat_list){0});
    sample->knows_demand = true;

    for (size_t i = 0; i < backlog.count; i++) {
        const struct gpustat_backlog_line *line = backlog.lines[i];
        struct gpustat_sample_rows *rows =
            line->partition ? &sample->demand : &sample->total_demand;
        if (!line->waiting_gpus && !line->limited_gpus)
            continue;

        sample->is_demand_private = gpu_nodes->cluster->flags & GPUSTAT_PRIVATE_JOBS;
        *GPUSTAT_APPEND(pool, rows->at, rows->count) = (struct gpustat_sample_row){
            .name = line->partition ? line->partition->name : NULL,
            .type = line->wanted->name,
            .inferred = line->wanted->type && line->wanted->type->inferred,
            .counts = {gpustat_min(line->waiting_gpus, GPUSTAT_MAX_LOGGED_GPUS),
                       gpustat_min(line->limited_gpus, GPUSTAT_MAX_LOGGED_GPUS)},
        };
    }
}

static int take_samples(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                        struct gpustat_sample *samples, bool with_demand,
                        struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_find_gpu_clusters(report->pool, inputs->state, inputs->query, &clusters,
                                  &report->warnings, error) < 0)
        return -1;

    for (size_t s = 0; s < clusters.count; s++) {
        gpustat_take_sample(report->pool, &clusters.at[s], &samples[s]);
        if (with_demand)
            add_demand(report->pool, &clusters.at[s], &samples[s]);
    }
    return 0;
}

/* This takes the hidden partitions out of the state. */
static int put_samples(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                       struct gpustat_buffer *lines, struct gpustat_error *error)
{
    size_t count = inputs->state->cluster_count;
    struct gpustat_sample *samples = gpustat_alloc(report->pool, count, sizeof *samples);
    struct gpustat_sample *visible = gpustat_alloc(report->pool, count, sizeof *visible);
    if (take_samples(inputs, report, samples, true, error) < 0)
        return -1;

    /* The mark is for the counts. A public page draws its trend from the visible ones. */
    bool is_private = gpustat_report_is_private(inputs->state, inputs->query, GPUSTAT_PRIVATE_SITE);
    if (is_private)
        gpustat_drop_hidden(report->pool, inputs->state);
    if (is_private && take_samples(inputs, &(struct gpustat_report){.pool = report->pool}, visible,
                                   false, error) < 0)
        return -1;

    int64_t time_ms = inputs->state->file ? inputs->state->time * 1000 : now_in_milliseconds();
    for (size_t s = 0; s < count; s++) {
        samples[s].time_ms = time_ms;
        samples[s].is_private = is_private;
        samples[s].visible = visible[s].totals;
        gpustat_put_sample(lines, &samples[s]);
    }
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    if (gpustat_check_understood(inputs->state, error) < 0)
        return -1;

    const char *log = inputs->settings->log.text;
    struct gpustat_secrecy secrecy = {.is_private = report->is_private,
                                      .is_shared = inputs->settings->share.number};
    struct gpustat_buffer lines = {0};
    bool closed = false;

    gpustat_date_report(&view, inputs->state, inputs->query, report);
    int result = put_samples(inputs, report, &lines, error);
    if (result == 0)
        result = gpustat_append_to_log(log, gpustat_buffer_span(&lines), secrecy, &closed, error);
    if (closed)
        gpustat_warn(report->pool, &report->warnings, GPUSTAT_CLOSED_NOTE, log);

    gpustat_buffer_release(&lines);
    return result;
}

const struct gpustat_view_entry gpustat_record_entry = {
    .view = &view,
    .help = "add one sample to a history log",
    .takes = GPUSTAT_SLURM_SETTINGS GPUSTAT_THRESHOLDS "from,log,share",
    .required = "log",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS,
    .refine = refine,
    .build = build,
};
