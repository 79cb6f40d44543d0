/* The select plugin's part: whether a node has room for a job, and which nodes it is given. */
#ifndef GPUSTAT_SCHED_SELECT_H
#define GPUSTAT_SCHED_SELECT_H

#include "sched.h"

/* The jobs on each node, as they start and end. */

/* Fills the model's nodes and running jobs from the records. */
void gpustat_load_nodes(struct gpustat_sched *sched);

static inline const struct gpustat_node_use *gpustat_use_at(const struct gpustat_sched_node *node,
                                                            int64_t at_turn)
{
    const struct gpustat_node_use *use = node->use;

    while (use->before && use->turn >= at_turn)
        use = use->before;
    return use;
}

/* From now on, Slurm's own plan for the jobs that could run on these is out of date. */
void gpustat_mark_changed(struct gpustat_sched *sched, const struct gpustat_ids *nodes);

/* Puts a job on its nodes. `running` has its job, candidate, nodes and turn. */
void gpustat_allocate(struct gpustat_sched *sched, struct gpustat_running running, int64_t time);

/* Takes it off them. */
void gpustat_deallocate(struct gpustat_sched *sched, const struct gpustat_running *running,
                        int64_t turn);

/* Whether a node has room. */

/* One job's look at the nodes. Set the first four, and zero the rest. */
struct gpustat_job_test {
    const struct gpustat_sched *sched;
    const struct gpustat_candidate *candidate;
    int64_t at_turn, time;

    /* On the latest node. */
    const struct gpustat_sched_node *node;
    struct gpustat_node_grant share;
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

/* Backfill's timeline: which nodes it keeps for whom, and where one more job finds a place. */

/* With preemption, backfill takes a job of a NoReserve QOS to run for a minute. */
bool gpustat_ignores_plans(const struct gpustat_sched *sched,
                           const struct gpustat_candidate *candidate);

/* How long backfill takes the job to run. */
int64_t gpustat_planned_seconds(const struct gpustat_sched *sched,
                                const struct gpustat_candidate *candidate);

/* For a job that starts then, and runs so long. */
struct gpustat_planned_job gpustat_slot_for(const struct gpustat_sched *sched, int64_t start_time,
                                            int64_t seconds);

void gpustat_add_plan(struct gpustat_sched *sched, struct gpustat_pass *pass,
                      const struct gpustat_planned_job *planned);

/* A job's look at the node space. */
struct gpustat_plan_test {
    const struct gpustat_sched *sched;
    const struct gpustat_pass *pass;
    const struct gpustat_candidate *candidate;
    int64_t at_turn;
    bool is_asked; /* it is only asked about: its own plans are not in its way, and no start is too
                      late */
    bool now_only;
};

/* The plan that first takes the node after `time`, or NULL. */
const struct gpustat_planned_job *gpustat_next_plan(const struct gpustat_plan_test *test,
                                                    uint32_t id, int64_t time);

/* When and where the job would start. Its `start_time` is 0 if backfill finds no place. */
struct gpustat_planned_job gpustat_find_slot(const struct gpustat_plan_test *test);

#endif
