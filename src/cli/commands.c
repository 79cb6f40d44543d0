/* The views and the options that each takes. */
#include "cli.h"

#define O(name) CLI_BIT(OPT_##name)
#define ALWAYS (O(HELP) | O(VERSION))
#define REPORT                                                                                     \
    (ALWAYS | O(FORMAT) | O(JSON) | O(OUTPUT) | O(COLUMNS) | O(SORT) | O(NOHEADER) | O(COLOR))
#define SLURM (O(ALL) | O(CLUSTERS) | O(TIMEOUT))
#define NODE_FILTERS (O(PARTITION) | O(TYPE) | O(NODELIST) | O(CONSTRAINT))
#define JOB_FILTERS (O(USER) | O(ME) | O(ACCOUNT))
#define THRESHOLDS (O(MIN_CPUS) | O(MIN_MEM))
#define PERIOD (O(SINCE) | O(UNTIL))
#define STATE (REPORT | SLURM | NODE_FILTERS | O(BY_MODEL) | O(FROM) | O(MAX_AGE) | O(ITERATE))

const struct cli_command cli_commands[] = {
    {.name = "summary",
     .help = "GPUs by partition and type (the default)",
     .options = STATE | THRESHOLDS,
     .view = &gpustat_summary_view,
     .build = cli_build_from_state,
     .from_state = gpustat_summary},
    {.name = "nodes",
     .help = "GPUs by node, and why idle ones cannot be had",
     .options = STATE | THRESHOLDS | O(AVAILABLE) | O(WHO),
     .view = &gpustat_nodes_view,
     .build = cli_build_from_state,
     .from_state = gpustat_nodes},
    {.name = "jobs",
     .help = "the jobs that hold GPUs",
     .options = STATE | JOB_FILTERS,
     .view = &gpustat_jobs_view,
     .build = cli_build_from_state,
     .from_state = gpustat_jobs,
     .with_jobs = true},
    {.name = "users",
     .help = "GPUs held by each user or account",
     .options = STATE | JOB_FILTERS | O(BY),
     .by = "user,account",
     .view = &gpustat_users_view,
     .build = cli_build_from_state,
     .from_state = gpustat_users,
     .with_jobs = true},
    {.name = "queue",
     .help = "pending demand for GPUs, beside what is available",
     .options = STATE | JOB_FILTERS | THRESHOLDS,
     .view = &gpustat_queue_view,
     .build = cli_build_from_state,
     .from_state = gpustat_queue,
     .with_jobs = true},
    {.name = "fit",
     .help = "where and when a job would start, and the options to ask with",
     .options = REPORT | SLURM | NODE_FILTERS | JOB_FILTERS | O(FROM) | O(GPUS) | O(CPUS) | O(MEM) |
                O(TIME) | O(NODES) | O(QOS) | O(NO_ASK),
     .view = &gpustat_fit_view,
     .build = cli_build_fit},
    {.name = "live",
     .help = "power, utilisation and processes now, from nvidia-smi over ssh",
     .options = REPORT | SLURM | NODE_FILTERS | JOB_FILTERS | O(FROM) | O(MAX_AGE) | O(HOSTFILE) |
                O(PER_GPU) | O(SSH) | O(FANOUT) | O(HOST_TIMEOUT),
     .view = &gpustat_live_view,
     .build = cli_build_live},
    {.name = "waste",
     .help = "GPU-hours spent at zero utilisation",
     .options = REPORT | JOB_FILTERS | PERIOD | O(PARTITION) | O(CLUSTERS) | O(TIMEOUT) | O(BY) |
                O(TOP) | O(FROM_SACCT),
     .by = "user,account,partition,job",
     .view = &gpustat_waste_view,
     .build = cli_build_waste},
    {.name = "history",
     .help = "mean and peak use over time, from the log that record writes",
     .options = REPORT | PERIOD | O(LOG) | O(BY) | O(PARTITION) | O(TYPE) | O(USER) | O(ME) |
                O(CLUSTERS) | O(BY_MODEL),
     .required = O(LOG),
     .by = "partition,user",
     .view = &gpustat_history_view,
     .build = cli_build_history},
    {.name = "record",
     .help = "add one sample to a history log",
     .options = ALWAYS | SLURM | THRESHOLDS | O(LOG),
     .required = O(LOG),
     .run = cli_run_record},
    {.name = "snapshot",
     .help = "save the cluster's state, for --from and the cache",
     .options = ALWAYS | SLURM | O(OUTPUT) | O(WITH_JOBS),
     .run = cli_run_snapshot},
};

const size_t cli_command_count = GPUSTAT_COUNT(cli_commands);
