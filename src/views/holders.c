#include "holders.h"

static void add_cluster(const struct gpustat_holder_view *view, const struct gpustat_inputs *inputs,
                        struct gpustat_report *report, const struct gpustat_gpu_nodes *gpu_nodes)
{
    struct gpustat_holders holders;
    gpustat_sum_holders(report->pool, gpu_nodes, view->by, &holders, &report->warnings);

    if (holders.has_hidden)
        gpustat_note(report, GPUSTAT_HIDDEN ": jobs that PrivateData hides, or of hidden "
                                            "partitions (-a shows those)");

    for (size_t i = 0; i < holders.each.count; i++)
        view->fill(inputs, report, gpustat_add_row(report, &report->rows), gpu_nodes,
                   holders.each.items[i], false);
    for (size_t t = 0; t < gpu_nodes->types.count; t++)
        if (holders.totals[t].type)
            view->fill(inputs, report, gpustat_add_row(report, &report->totals), gpu_nodes,
                       &holders.totals[t], true);
}

int gpustat_report_holders(const struct gpustat_holder_view *view,
                           const struct gpustat_inputs *inputs, struct gpustat_report *report,
                           struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(view->view, inputs->state, inputs->query, report, &clusters, error) <
        0)
        return -1;

    for (size_t s = 0; s < clusters.count; s++)
        add_cluster(view, inputs, report, &clusters.at[s]);

    if (report->rows.count == 0)
        gpustat_note(report, "No job that you can see holds these GPUs");
    return 0;
}
