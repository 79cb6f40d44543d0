/* mine: a user's waiting and running jobs from one reading, for `top`. It has only sections. */
#include "common.h"
#include "why_jobs.h"

extern const struct gpustat_view_entry gpustat_why_entry, gpustat_jobs_entry;

static const struct gpustat_view view = {
    .name = "mine", .title = "Your jobs", .has_sections = true};

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_report *sections = gpustat_alloc(report->pool, 2, sizeof *sections);

    sections[0] = sections[1] = *report;
    gpustat_date_report(&view, inputs->state, inputs->query, report);
    report->sections = sections;
    report->section_count = 1;
    sections[0].warnings = (struct gpustat_list){0};
    if (gpustat_jobs_entry.build(inputs, &sections[0], error) < 0)
        return -1;

    /* A waiting job may move to any node. */
    const struct gpustat_query *asked = inputs->query;
    struct gpustat_query query = {.clusters = asked->clusters,
                                  .users = asked->users,
                                  .accounts = asked->accounts,
                                  .only_me = asked->only_me,
                                  .request = asked->request,
                                  .site_types = asked->site_types};
    struct gpustat_inputs for_why = *inputs;
    for_why.query = &query;

    /* Without the waiting jobs, the running ones are still worth showing. */
    struct gpustat_error trouble = {0};
    if (gpustat_why_entry.build(&for_why, &sections[1], &trouble) == 0)
        report->section_count = 2;
    else
        gpustat_warn(report->pool, &report->warnings, "%s", gpustat_error_text(&trouble));
    gpustat_error_clear(&trouble);
    return 0;
}

const struct gpustat_view_entry gpustat_mine_entry = {
    .view = &view,
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_JOB_FILTERS "sample-dir",
    .takes_several_owners = true,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST | GPUSTAT_NEEDS_FRESH | GPUSTAT_NEEDS_PAST | GPUSTAT_NEEDS_SUMS,
    .wants_past = gpustat_why_wants_past,
    .build = build,
};
