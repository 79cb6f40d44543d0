/* A view that lists each node's features. Put it in src/views, and add VIEW(features) to
 * src/client/registry.c. */
#include "views/common.h"

enum {
    NODE,
    FEATURES
};

static const struct gpustat_column columns[] = {
    [NODE] = GPUSTAT_NAME_COLUMN("node", "NODE", "the node"),
    [FEATURES] = GPUSTAT_COLUMN("features", "FEATURES", GPUSTAT_TEXT, GPUSTAT_SHOWN, "for -C"),
};

static const struct gpustat_view view = {.name = "features",
                                         .title = "Features",
                                         .columns = columns,
                                         .column_count = GPUSTAT_COUNT(columns)};

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    for (size_t c = 0; c < clusters.count; c++)
        for (size_t n = 0; n < clusters.at[c].node_count; n++) {
            const struct gpustat_gpu_node *node = &clusters.at[c].nodes[n];
            if (!node->selected)
                continue;

            struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
            row[NODE] = gpustat_text(node->node->name);
            row[FEATURES] = gpustat_text(node->node->features);
        }
    return 0;
}

const struct gpustat_view_entry gpustat_features_entry = {
    .view = &view,
    .help = "each node's features",
    .takes = GPUSTAT_STATE_SETTINGS,
    .needs = GPUSTAT_NEEDS_NODES,
    .build = build,
};
