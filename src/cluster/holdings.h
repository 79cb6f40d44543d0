/* Which jobs hold which GPUs, from the jobs' GRES detail. */
#ifndef GPUSTAT_CLUSTER_HOLDINGS_H
#define GPUSTAT_CLUSTER_HOLDINGS_H

#include "survey.h"

/* What one job holds of one stock. */
struct gpustat_holding {
    const struct gpustat_job *job;
    const struct gpustat_gpu_node *node;
    const struct gpustat_stock *stock;
    int64_t gpus, shares;
    struct gpustat_span indices; /* of whole GPUs; may be empty */
    struct gpustat_holding *next_on_node;
};

struct gpustat_holdings {
    size_t count;
    struct gpustat_holding *at;       /* in the order of the cluster's jobs */
    struct gpustat_holding **by_node; /* the first for each of the survey's nodes */
    bool incomplete;                  /* some jobs may be hidden from this reader or this query */
};

/* Covers the selected nodes and types. Leaves out jobs of partitions that the query may not see. */
int gpustat_find_holdings(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                          struct gpustat_holdings *holdings, struct gpustat_list *warnings);

/* What the node says is held of a stock beyond the holdings. *shares is -1 if some are held and
 * Slurm does not say how many. Returns whether there is any. */
bool gpustat_unexplained(const struct gpustat_holding *first_on_node,
                         const struct gpustat_stock *stock, int64_t *gpus, int64_t *shares);

/* The same for every selected stock, as holdings without a job. None if the holdings are complete.
 */
struct gpustat_holdings gpustat_find_unexplained(struct gpustat_pool *pool,
                                                 const struct gpustat_survey *survey,
                                                 const struct gpustat_holdings *holdings);

#endif
