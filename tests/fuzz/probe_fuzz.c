/* The input is a host's stdout, and its stderr too. The host has three jobs, and is read as from
 * outside them and as from inside each. */
#include "common.h"

#include "live/live.h"
#include "live/probe/connection.h"
#include "live/probe/transport.h"

#include <math.h>

#define JOB_COUNT 3

static uint32_t on_the_node[] = {0};
static const char *held[JOB_COUNT] = {"gpu:2(IDX:0-1)", "gpu:1(IDX:2)", "shard:1(0/2,0/2,0/2,1/2)"};
static const int64_t whole_gpus[JOB_COUNT] = {2, 1, 0};

static struct gpustat_node node = {
    .name = "n",
    .gres = "gpu:4,shard:8",
    .gres_used = "gpu:3(IDX:0-2),shard:1(0/2,0/2,0/2,1/2)",
    .cpus = 16,
    .cpus_per_core = 1,
};
static struct gpustat_partition partition = {.name = "gpu", .nodes = {1, on_the_node}};
static struct gpustat_job jobs[JOB_COUNT];
static struct gpustat_cluster cluster = {
    .name = "demo",
    .slurm_version = "24.11.5",
    .node_count = 1,
    .nodes = &node,
    .partition_count = 1,
    .partitions = &partition,
    .job_count = JOB_COUNT,
    .jobs = jobs,
};
static struct gpustat_state state = {.has_jobs = true, .cluster_count = 1, .clusters = &cluster};

static void make_jobs(void)
{
    for (int i = 0; i < JOB_COUNT; i++)
        jobs[i] = (struct gpustat_job){
            .user = "ann",
            .partition = "gpu",
            .id = i + 1,
            .sluid = (uint64_t)i + 1,
            .uid = 1000 + i,
            .array_tasks = 1,
            .nodes = {1, on_the_node},
            .gres = {1, &held[i]},
        };
}

static struct gpustat_host read_host(struct gpustat_pool *pool, struct gpustat_span text,
                                     struct gpustat_evidence *evidence)
{
    struct gpustat_host host = {.name = "n", .evidence = evidence};
    gpustat_read_outcome(pool, text, NULL, &host);
    if (!host.logged_in && !host.failure) {
        struct gpustat_transport ssh;
        REQUIRE(gpustat_ssh_transport(pool, "ssh", 1, 1, &ssh, &(struct gpustat_error){0}) == 0);
        host.failure = ssh.explain(pool, text, text);
    }

    REQUIRE((host.failure != NULL) == (host.device_count == 0));

    for (size_t i = 0; i < host.device_count; i++) {
        double percent = host.devices[i].util_pct;
        REQUIRE(isnan(percent) || (percent >= 0 && percent <= 100));
    }
    return host;
}

/* Returns the number of rows. */
static size_t show(struct gpustat_pool *pool, struct gpustat_state *slurm,
                   struct gpustat_query query, struct gpustat_hosts hosts)
{
    struct gpustat_report report = {.pool = pool};
    struct gpustat_inputs inputs = {.query = &query, .state = slurm, .hosts = &hosts};

    REQUIRE(fuzz_view("live", inputs, &report));
    return report.rows.count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gpustat_pool pool = {0};
    struct gpustat_span text = {(const char *)data, size};
    const struct gpustat_query by_node = {.per_gpu = size % 2};
    const struct gpustat_query by_job = {.by = GPUSTAT_BY_JOB};
    make_jobs();

    struct gpustat_host outside = read_host(&pool, text, NULL);
    show(&pool, size % 3 ? &state : NULL, by_node, (struct gpustat_hosts){1, &outside});
    REQUIRE(show(&pool, &state, by_job, (struct gpustat_hosts){1, &outside}) >= JOB_COUNT);

    struct gpustat_evidence evidence[JOB_COUNT];
    struct gpustat_host inside[JOB_COUNT];
    for (size_t i = 0; i < JOB_COUNT; i++) {
        evidence[i] = (struct gpustat_evidence){.job = &jobs[i], .gpus = whole_gpus[i]};
        inside[i] = read_host(&pool, text, &evidence[i]);
    }
    show(&pool, &state, by_node, (struct gpustat_hosts){JOB_COUNT, inside});
    REQUIRE(show(&pool, &state, by_job, (struct gpustat_hosts){JOB_COUNT, inside}) == JOB_COUNT);

    gpustat_pool_release(&pool);
    return 0;
}
