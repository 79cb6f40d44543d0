/* A small cluster built from plain structs, and what `fit` answers on it. */
#ifndef GPUSTAT_FIT_SCENE_H
#define GPUSTAT_FIT_SCENE_H

#include "unit.h"

#include "cluster/schedule.h"
#include "sched/fit/fit.h"
#include "views/view.h"

extern const struct gpustat_view_entry gpustat_fit_entry;

#define NOW 1800000000
#define MINUTE ((int64_t)60)
#define HOUR ((int64_t)3600)
#define GIB ((int64_t)1024) /* in MiB */
#define ALICE 1001
#define BOB 1002
#define MOST_JOBS 8

/* Nodes a and b, each with 4 a100, 16 CPUs and 64 GiB, in partition gpu. Set what a case changes
 * beforehand; ask_fit fills in the rest. */
struct scene {
    struct gpustat_pool pool;
    struct gpustat_node nodes[2];
    struct gpustat_partition partition;
    struct gpustat_reservation reservation; /* on node a, if it has a name */
    struct gpustat_job jobs[MOST_JOBS];     /* up to the first without a user */
    struct gpustat_schedule schedule;
    struct gpustat_policy policy;
    struct gpustat_past past; /* if it has jobs */
    struct gpustat_cluster cluster;
    struct gpustat_state state;
    struct gpustat_query query;
    struct gpustat_report report;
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
}

/* A job that is not pending runs on node a, unless it has a node. */
static inline size_t complete_jobs(struct scene *scene)
{
    static uint32_t node_a;
    size_t count = 0;

    for (; count < MOST_JOBS && scene->jobs[count].user; count++) {
        struct gpustat_job *job = &scene->jobs[count];
        job->partition = "gpu";
        job->id = (int64_t)count + 1;
        default_to(&job->array_tasks, 1);
        if (!(job->flags & GPUSTAT_JOB_PENDING) && job->nodes.count == 0)
            job->nodes = (struct gpustat_ids){1, &node_a};
    }
    return count;
}

/* Slurm's defaults, with a pass just now. */
static inline void complete_schedule(struct gpustat_schedule *schedule)
{
    default_to(&schedule->flags, GPUSTAT_BACKFILLS);
    default_to(&schedule->last_pass, NOW);
    default_to(&schedule->interval, 30);
    default_to(&schedule->resolution, 60);
    default_to(&schedule->most_tested, 500);
    default_to(&schedule->priority_type, GPUSTAT_PRIORITY_BASIC);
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

/* Gives the request the options that it would have been read from. */
static inline void describe_job(struct scene *scene)
{
    struct gpustat_request *request = &scene->query.request;
    struct gpustat_job_desc *desc = gpustat_alloc(&scene->pool, 1, sizeof *desc);

    gpustat_set_option(&scene->pool, desc, GPUSTAT_OPT_GRES, request->gpus);
    gpustat_set_option(&scene->pool, desc, GPUSTAT_OPT_NODES, request->nodes);
    if (request->cpus)
        gpustat_set_option(&scene->pool, desc, GPUSTAT_OPT_CPUS_PER_TASK, request->cpus);
    if (request->mem_mib)
        gpustat_set_option(&scene->pool, desc, GPUSTAT_OPT_MEM, request->mem_mib);
    assert_int_equal(gpustat_settle_job(&scene->pool, desc, &(struct gpustat_error){0}), 0);
    request->desc = desc;
}

/* Fills the report, which has one row. */
static inline void ask_fit(struct scene *scene)
{
    complete_records(scene);
    complete_schedule(&scene->schedule);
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
    cluster->jobs = scene->jobs;
    cluster->job_count = complete_jobs(scene);
    cluster->schedule = &scene->schedule;
    cluster->policy = &scene->policy;
    cluster->past = scene->past.job_count ? &scene->past : NULL;
    scene->state = (struct gpustat_state){
        .time = NOW, .has_jobs = true, .has_hidden = true, .cluster_count = 1, .clusters = cluster};

    struct gpustat_error error = {0};
    static const struct gpustat_settings none;
    struct gpustat_fit_rows rows;
    struct gpustat_inputs inputs = {
        .settings = &none, .query = &scene->query, .state = &scene->state, .fit = &rows};
    scene->report.pool = &scene->pool;
    describe_job(scene);

    assert_int_equal(gpustat_find_fit(&scene->pool, &scene->state, &scene->query, &rows,
                                      &scene->report.warnings, &error),
                     0);
    assert_int_equal(gpustat_fit_entry.build(&inputs, &scene->report, &error), 0);
    assert_int_equal(scene->report.rows.count, 1);
}

static inline struct gpustat_cell answer(const struct scene *scene, const char *key)
{
    return gpustat_report_cell(&scene->report, scene->report.rows.at[0], key);
}

/* `verdict` is NULL for "now". `why` is a part of the reason, or NULL if there must be none. */
static inline void expect_verdict(const char *name, const struct scene *scene, const char *verdict,
                                  const char *why)
{
    struct gpustat_cell why_not = answer(scene, "why_not");
    const char *reason = why_not.known ? why_not.text : "(no reason)";

    if (why ? !strstr(reason, why) : why_not.known)
        fail_msg("%s: '%s', not '%s'", name, reason, why ? why : "(no reason)");
    expect(name, answer(scene, "verdict").text, verdict ? verdict : "now");
    assert_int_equal(scene->report.status, verdict ? GPUSTAT_NO_ROOM : GPUSTAT_OK);
}

#endif
