/* The select plugin's part: whether a node has room for a job, and which nodes it is given. */
#ifndef GPUSTAT_SCHED_SELECT_H
#define GPUSTAT_SCHED_SELECT_H

#include "sched.h"

/* One job's look at the nodes. Set the first four, and zero the rest. */
struct gpustat_job_test {
    const struct gpustat_sched *sched;
    const struct gpustat_candidate *candidate;
    int64_t moment, time;

    /* On the latest node. */
    const struct gpustat_sched_node *node;
    struct gpustat_share share;
};

/* Turns the test to a node. False if the job could not run there even if it were empty. */
bool gpustat_test_node(struct gpustat_job_test *test, uint32_t id);

/* What is held of that node. */
struct gpustat_held {
    int64_t cpus, mem_mib;
    int64_t gpus; /* that the job could otherwise have */
    bool by_others, by_owner, has_any_gpu;
};

/* Once the jobs that end by this time are gone; with 0, now. From the test's own time on, those
 * that the job may preempt at once are gone too. */
struct gpustat_held gpustat_held_at(const struct gpustat_job_test *test, int64_t time);

/* How many GPUs the node then has for the job, or -1 if it has no room for it. The reservations
 * between `from` and `to` count. */
int64_t gpustat_room(const struct gpustat_job_test *test, const struct gpustat_held *held,
                     int64_t from, int64_t to);

/* The counting rule's word on the same. */
struct gpustat_verdict gpustat_verdict_on(const struct gpustat_job_test *test,
                                          const struct gpustat_held *held, int64_t from,
                                          int64_t to);

/* When the node has room, reservations aside: 0 if it has now, the test's time if the job can make
 * some by preempting, and GPUSTAT_UNLIMITED for never. */
int64_t gpustat_room_from(const struct gpustat_job_test *test);

/* A node with room. */
struct gpustat_node_fit {
    uint32_t id;
    int64_t weight, cpus;
};

struct gpustat_node_fit gpustat_fit_of(const struct gpustat_job_test *test,
                                       const struct gpustat_held *held);

/* The job's nodes among these, of which there must be enough, in rising order. Spoils `fits`. */
struct gpustat_ids gpustat_pick_nodes(struct gpustat_pool *pool,
                                      const struct gpustat_candidate *candidate,
                                      struct gpustat_node_fit *fits, size_t count);

/* When the running job would be gone if the test's job preempted it; 0 if it cannot. */
int64_t gpustat_preempted_at(const struct gpustat_job_test *test,
                             const struct gpustat_running *running);

/* Whether the job may preempt anyone. */
bool gpustat_may_preempt(const struct gpustat_sched *sched,
                         const struct gpustat_candidate *candidate);

/* Whether some job might preempt this one, which may be NULL. */
bool gpustat_may_be_preempted(const struct gpustat_sched *sched,
                              const struct gpustat_running *running);

/* Whether it could itself be preempted. */
bool gpustat_is_preemptible(const struct gpustat_sched *sched,
                            const struct gpustat_candidate *candidate);

#endif
