/* One cluster, indexed for questions about who gets a node first. */
#ifndef GPUSTAT_MODEL_BOARD_H
#define GPUSTAT_MODEL_BOARD_H

#include "model/count/tenancy.h"
#include "model/fit/fit.h"
#include "model/policy/policy.h"
#include "schedule.h"

struct gpustat_claim_link {
    const struct gpustat_claim *claim;
    const struct gpustat_claim_link *next;
};

struct gpustat_board {
    struct gpustat_pool *pool;
    const struct gpustat_cluster *cluster;
    const struct gpustat_schedule *schedule; /* never NULL */
    int64_t now;
    bool has_plan;  /* a snapshot of an earlier release has none */
    bool sees_jobs; /* all that run */
    struct gpustat_map partitions;

    /* For each of the cluster's nodes. */
    const struct gpustat_claim_link **claims;
    const struct gpustat_tenancy **tenancies;
};

/* NULL when memory runs out. */
const struct gpustat_board *gpustat_make_board(struct gpustat_pool *pool,
                                               const struct gpustat_survey *survey, bool has_jobs);

/* A job's place in the scheduler's order. */
struct gpustat_rank {
    const struct gpustat_qos *qos; /* may be NULL */
    int64_t tier;
    bool in_reservation;
    int64_t job_id;   /* 0 for a job that is not submitted */
    int64_t priority; /* 0 for the last in its tier */
};

/* For a job that is submitted now. Its priority cannot be known, so it is taken to be last. */
struct gpustat_rank gpustat_new_rank(const struct gpustat_choice *choice,
                                     const struct gpustat_limits *limits);

/* Whether the claim's jobs come before this one. */
bool gpustat_is_ahead(const struct gpustat_board *board, const struct gpustat_claim *claim,
                      const struct gpustat_rank *rank);

/* Whether a job of this rank may preempt anyone. */
bool gpustat_may_preempt(const struct gpustat_board *board, const struct gpustat_rank *rank);

/* When the running job would be gone if one of this rank preempted it; 0 if it cannot. */
int64_t gpustat_preempted_at(const struct gpustat_board *board, const struct gpustat_job *job,
                             const struct gpustat_rank *rank);

/* Whether the choice's job could itself be preempted. */
bool gpustat_is_preemptible(const struct gpustat_board *board, const struct gpustat_choice *choice,
                            const struct gpustat_rank *rank);

#endif
