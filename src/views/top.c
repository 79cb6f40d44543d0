/* top: the settings of the command's own screen, which passes them on to the views of its tabs. */
#include "view.h"

static const struct gpustat_view view = {.name = "top", .title = "The cluster in a terminal"};

const struct gpustat_view_entry gpustat_top_entry = {
    .view = &view,
    .help = "explore the cluster in the terminal",
    .example = "top",
    .example_help = "what is going on?",
    .takes = GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS GPUSTAT_NODE_FILTERS
        GPUSTAT_JOB_FILTERS GPUSTAT_THRESHOLDS "by-model,who,iterate,color,sample-dir",
    .defaults = (const char *const[]){"iterate=5", NULL},
};
