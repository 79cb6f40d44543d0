/* record: adds a sample to a history log. It is registered as a view, but it stands here because it
 * writes to the store. */
#include "base/buffer_span.h"
#include "store/log.h"
#include "store/log_write.h"
#include "store/privacy.h"
#include "views/common.h"

#include <string.h>
#include <time.h>

static const struct gpustat_view view = {.name = "record", .title = "A sample of the GPUs"};

static int refine(struct gpustat_plan *plan, struct gpustat_error *error)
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

static void put_samples(struct gpustat_buffer *lines, struct gpustat_pool *pool,
                        const struct gpustat_inputs *inputs, const struct gpustat_surveys *surveys)
{
    /* The mark is for the counts. The users' names make any log private. */
    int64_t shown = GPUSTAT_PRIVATE_NODES | GPUSTAT_PRIVATE_PARTITIONS;
    bool is_private = gpustat_report_is_private(inputs->state, inputs->query, shown);
    int64_t time_ms = now_in_milliseconds();

    for (size_t s = 0; s < surveys->count; s++) {
        struct gpustat_sample sample = {.time_ms = time_ms, .is_private = is_private};

        if (gpustat_take_sample(pool, &surveys->at[s], &sample) == 0)
            gpustat_put_sample(lines, &sample);
        else
            lines->failed = true;
    }
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &surveys, error) < 0)
        return -1;

    struct gpustat_buffer lines = {0};
    put_samples(&lines, report->pool, inputs, &surveys);

    int result = 0;
    if (lines.failed)
        result = gpustat_no_memory(error);
    else
        result =
            gpustat_append_to_log(inputs->settings->log.text, gpustat_buffer_span(&lines), error);

    gpustat_buffer_release(&lines);
    return result;
}

const struct gpustat_view_entry gpustat_record_entry = {
    .view = &view,
    .help = "add one sample to a history log",
    .takes = GPUSTAT_SLURM_SETTINGS GPUSTAT_THRESHOLDS "log",
    .required = "log",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS,
    .refine = refine,
    .build = build,
};
