#include "state.h"

#define TO_ITS_NODES                                                                               \
    .opens = TOP_NODES,                                                                            \
    .links = {{"cluster", "cluster"}, {"type", "type"}, {"partition", "partitions"}}

const struct top_tab_spec top_tabs[TOP_TAB_COUNT] = {
    [TOP_SUMMARY] =
        {.name = "Summary",
         .view = "summary",
         .columns =
             "cluster,partition,type,used,available,unavailable,total,max_per_node," TOP_PICTURE,
         .empty = "No GPUs.",
         TO_ITS_NODES},
    [TOP_FREE] = {.name = "Free",
                  .view = "free",
                  .columns =
                      "cluster,partition,type,gpu_mem_mib,gpus,max_per_node,max_time_s,limited_by",
                  .aside = "options",
                  .empty = ""},
    [TOP_NODES] = {.name = "Nodes",
                   .view = "nodes",
                   .columns = "cluster,node,type," TOP_PICTURE
                              ",available,cpus_free,mem_free_mib,available_until,users,reason",
                   .aside = "reason",
                   .empty = "No nodes.",
                   .opens = TOP_JOBS,
                   .links = {{"cluster", "cluster"}, {"node", "devices"}}},
    [TOP_JOBS] = {.name = "Jobs",
                  .view = "jobs",
                  .columns =
                      "cluster,job,user,account,partition,type,gpus,shares,time_left,devices",
                  .empty = "No job holds a GPU."},
    [TOP_QUEUE] =
        {.name = "Queue",
         .view = "queue",
         .columns =
             "cluster,partition,type,waiting_jobs,waiting_gpus,blocked_jobs,available,next_free",
         .empty = "No job waits for a GPU.",
         TO_ITS_NODES},
    [TOP_MINE] = {.name = "Mine",
                  .columns = "cluster,job,state,partition,when,wait_p90_s,explanation",
                  .empty = "You have no GPU jobs."},
};
