/* A small cluster built from plain structs, and a job to place on it. */
#ifndef GPUSTAT_FIT_SCENE_H
#define GPUSTAT_FIT_SCENE_H

#include "unit.h"

#include "model/fit/placement.h"

#define NOW 1800000000
#define MINUTE ((int64_t)60)
#define HOUR ((int64_t)3600)
#define GIB ((int64_t)1024) /* in MiB */
#define ALICE 1001
#define BOB 1002

/* Nodes a and b, each with 4 a100, 16 CPUs and 64 GiB, in partition gpu. Set what a case changes
 * beforehand; set_the_scene fills in the rest. */
struct scene {
    struct gpustat_pool pool;
    struct gpustat_node nodes[2];
    struct gpustat_partition partition;
    struct gpustat_reservation reservation; /* on node a, if it has a name */
    struct gpustat_job job;                 /* if it has a user; on node a unless it is pending */
    struct gpustat_cluster cluster;
    struct gpustat_state state;
    struct gpustat_query query;
    struct gpustat_placements placements;
    struct gpustat_list warnings;
};

static inline void default_to(int64_t *value, int64_t fallback)
{
    if (*value == 0)
        *value = fallback;
}

static inline void complete_records(struct scene *scene)
{
    static uint32_t ids[] = {0, 1};
    static const char *const names[] = {"a", "b"};

    for (size_t i = 0; i < 2; i++) {
        scene->nodes[i].name = names[i];
        scene->nodes[i].gres = "gpu:a100:4";
        scene->nodes[i].cpus = 16;
        scene->nodes[i].cpus_per_core = 1;
        scene->nodes[i].mem_mib = 64 * GIB;
    }

    struct gpustat_partition *partition = &scene->partition;
    partition->name = "gpu";
    partition->nodes = (struct gpustat_ids){2, ids};
    default_to(&partition->jobs_per_core, 1);
    default_to(&partition->max_cpus_per_node, GPUSTAT_UNLIMITED);
    default_to(&partition->max_nodes, GPUSTAT_UNLIMITED);
    default_to(&partition->max_seconds, GPUSTAT_UNLIMITED);
    default_to(&partition->default_seconds, partition->max_seconds);

    scene->reservation.nodes = (struct gpustat_ids){1, ids};
    scene->job.partition = "gpu";
    scene->job.array_tasks = 1;
    if (!(scene->job.flags & GPUSTAT_JOB_PENDING))
        scene->job.nodes = (struct gpustat_ids){1, ids};
}

/* The request is alice's, and by default for one GPU on one node. A negative memory leaves --mem
 * out; none is 1 GiB. */
static inline void complete_request(struct gpustat_request *request)
{
    request->user = "alice";
    request->uid = ALICE;
    default_to(&request->gpus, 1);
    default_to(&request->nodes, 1);
    default_to(&request->mem_mib, GIB);
    request->mem_mib = gpustat_max(request->mem_mib, 0);
}

/* Returns the one placement, judged from the records. */
static inline struct gpustat_placement *set_the_scene(struct scene *scene)
{
    complete_records(scene);
    complete_request(&scene->query.request);

    struct gpustat_cluster *cluster = &scene->cluster;
    cluster->name = "demo";
    if (!cluster->slurm_version)
        cluster->slurm_version = "24.11.5";
    cluster->nodes = scene->nodes;
    cluster->node_count = 2;
    cluster->partitions = &scene->partition;
    cluster->partition_count = 1;
    cluster->reservations = &scene->reservation;
    cluster->reservation_count = scene->reservation.name != NULL;
    cluster->jobs = &scene->job;
    cluster->job_count = scene->job.user != NULL;
    scene->state = (struct gpustat_state){
        .time = NOW, .has_jobs = true, .has_hidden = true, .cluster_count = 1, .clusters = cluster};

    struct gpustat_error error = {0};
    assert_int_equal(gpustat_find_placements(&scene->pool, &scene->state, &scene->query,
                                             &scene->placements, &scene->warnings, &error),
                     0);
    assert_int_equal(scene->placements.count, 1);
    return scene->placements.at;
}

/* `why` is a part of the reason, or NULL if there must be none. */
static inline void expect_verdict(const char *name, const struct gpustat_choice *choice,
                                  enum gpustat_prospect verdict, const char *why)
{
    const char *reason = choice->why_not ? choice->why_not : "(no reason)";
    bool has_reason = why ? strstr(reason, why) != NULL : choice->why_not == NULL;

    if (choice->prospect != verdict || !has_reason)
        fail_msg("%s: verdict %d, '%s'; expected %d, '%s'", name, choice->prospect, reason, verdict,
                 why ? why : "(no reason)");
}

#endif
