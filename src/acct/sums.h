/* The running sums that `sample` keeps for each run, and what they are good for. Times are by the
 * controller's clock, as a job's own are. */
#ifndef GPUSTAT_ACCT_SUMS_H
#define GPUSTAT_ACCT_SUMS_H

#include "cluster/cluster.h"
#include "util/map.h"

/* More than this between two samples is a gap, and sums that are older say nothing of now. */
#define GPUSTAT_GAP_SECONDS ((int64_t)5 * GPUSTAT_MINUTE_SECONDS)

struct gpustat_gpu_sums {
    int64_t index;      /* the driver's */
    int64_t is_certain; /* else it stands for one of several idle GPUs that may be the run's */
    int64_t util_sum, peak_mib, card_mib;
};

/* A sample counts for all of a run's GPUs on a node, or for none. */
struct gpustat_node_sums {
    const char *name;
    int64_t gpus;
    int64_t samples;
    int64_t unclear;               /* the node answered, but not so that these GPUs could be told */
    struct gpustat_gpu_sums *each; /* NULL before the first sample */

    /* Of the latest round. The last two are over its GPUs. */
    int64_t was_read, last_util_sum, last_idle;
};

enum gpustat_run_state {
    GPUSTAT_RUN_UNKNOWN,
    GPUSTAT_RUN_BUSY,
    GPUSTAT_RUN_IDLE,
    GPUSTAT_RUN_GONE, /* from the controller */
};

struct gpustat_run_sums {
    int64_t id, start; /* which run it is */
    int64_t uid;
    int64_t state;    /* in the latest round */
    int64_t seen;     /* the time of the last round that found it; at first, its start */
    int64_t rounds;   /* in which it should have got a sample */
    int64_t gap_s;    /* in which there was no round */
    int64_t idle_s;   /* since the first of the samples that have all found it idle */
    int64_t notified; /* and no sample has found it busy since */
    int64_t asked;    /* how often slurmdbd has not had its end */

    size_t node_count;
    struct gpustat_node_sums *nodes;

    /* The rest is not stored. */
    struct gpustat_run_sums *same_id;
    bool is_settled; /* so it is dropped */
    struct {
        bool was_running;              /* before the probes */
        const struct gpustat_job *job; /* after them; or NULL */
        bool is_busy;
        struct gpustat_list types;
    } round;
};

/* Start it zeroed. */
struct gpustat_sums {
    const char *cluster;
    int64_t time, hosts, silent_hosts; /* of the latest round */

    size_t count;
    struct gpustat_run_sums **runs; /* in the order of their first rounds */
    struct gpustat_map by_id;
};

struct gpustat_run_sums *gpustat_add_run_sums(struct gpustat_pool *pool, struct gpustat_sums *sums,
                                              struct gpustat_run_sums run);

/* Each of these gives NULL if there is none. */

/* The sums of one of slurmdbd's records, whose `end` may be the present. */
struct gpustat_run_sums *gpustat_sums_of_record(const struct gpustat_sums *sums, int64_t id,
                                                int64_t start, int64_t end);
/* Those of a job that runs at that time, if they are fresh. `sums` may be NULL. */
const struct gpustat_run_sums *gpustat_sums_of_job(const struct gpustat_sums *sums,
                                                   const struct gpustat_cluster *cluster,
                                                   const struct gpustat_job *job, int64_t now);
struct gpustat_node_sums *gpustat_sums_on(const struct gpustat_run_sums *run, const char *node);

int64_t gpustat_gpus_of(const struct gpustat_run_sums *run);
/* Those of the node that has the fewest. */
int64_t gpustat_samples_of(const struct gpustat_run_sums *run);
/* -1 if the latest round could not tell. */
int64_t gpustat_idle_seconds(const struct gpustat_run_sums *run);

/* The mean utilisation of its samples, or NAN if too many failed. */
double gpustat_sampled_mean(const struct gpustat_run_sums *run);
/* The same, but NAN too unless the samples speak for all the run up to `end`. */
double gpustat_run_mean(const struct gpustat_run_sums *run, int64_t end);

/* A run's Jobstats summary. */

/* What slurmdbd has of the run, over all its nodes. Each is 0 where it has nothing. */
struct gpustat_run_record {
    int64_t end, elapsed;
    int64_t gpus, cpus, mem_bytes;
    double cpu_seconds;
    int64_t used_bytes; /* by the largest step */
};

/* "JS1:" and base64, "JS1:Short" or "JS1:None". */
const char *gpustat_summarise(struct gpustat_pool *pool, const struct gpustat_run_sums *run,
                              const struct gpustat_run_record *record);

#define GPUSTAT_FEWEST_SAMPLES 3

/* Of one GPU on a node that has samples. Only a GPU that never worked gets 0. */
double gpustat_gpu_mean(const struct gpustat_node_sums *node, size_t gpu);

#endif
