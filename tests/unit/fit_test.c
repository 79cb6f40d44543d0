/* Where a job fits, case by case. The expected values are those that docs/fit.md promises. */
#include "fit_scene.h"

#define NO_MEM_OPTION (-1)
#define FULL                                                                                       \
    {                                                                                              \
        .gres_used = "gpu:a100:4(IDX:0-3)", .cpus_used = 4, .mem_used_mib = GIB                    \
    }
#define ONE_JOB                                                                                    \
    {                                                                                              \
        .gres_used = "gpu:a100:1(IDX:0)", .cpus_used = 1, .mem_used_mib = GIB                      \
    }

struct example {
    const char *name;

    struct gpustat_request request;
    struct gpustat_node a, b;
    struct gpustat_partition partition;
    struct gpustat_reservation reservation;

    const char *verdict;
    const char *why, *nodes, *options; /* the last two are checked if given */
};

/* clang-format off */
static const struct example examples[] = {
    /* Room */
    {"an idle cluster",
     .nodes = "a,b", .options = "-p gpu --gres=gpu:a100:1 -N 1 --mem=1G"},
    {"the options repeat the request",
     .request = {.gpus = 2, .nodes = 2, .cpus = 4, .seconds = 2 * HOUR, .account = "lab"},
     .options = "-p gpu --gres=gpu:a100:2 -N 2 -c 4 --mem=1G -t 02:00:00 -A lab"},
    {"one node is full",
     .a = FULL, .nodes = "b"},
    {"both are full",
     .a = FULL, .b = FULL, .verdict = "later", .why = "the GPUs are in use"},
    {"two nodes are wanted, and one is full",
     .request = {.nodes = 2}, .a = FULL, .verdict = "later", .why = "only 1 of 2 nodes"},
    {"too few CPUs are free",
     .request = {.cpus = 16}, .a = ONE_JOB, .b = FULL,
     .verdict = "later", .why = "a: only 15 free CPUs"},
    {"a drained node has no room",
     .a = {.flags = GPUSTAT_NODE_DRAIN}, .nodes = "b"},

    /* Too large */
    {"more GPUs than a node has",
     .request = {.gpus = 5}, .verdict = "never", .why = "at most 4 of these GPUs"},
    {"more CPUs",
     .request = {.cpus = 17}, .verdict = "never", .why = "at most 16 CPUs"},
    {"more memory",
     .request = {.mem_mib = 65 * GIB}, .verdict = "never", .why = "at most 64G of memory"},
    {"more nodes",
     .request = {.nodes = 3}, .verdict = "never", .why = "only 2 of its nodes"},

    /* The partition's rules */
    {"over its time limit",
     .request = {.seconds = 2 * HOUR}, .partition = {.max_seconds = HOUR},
     .verdict = "never", .why = "time limit is 01:00:00"},
    {"at its time limit",
     .request = {.seconds = HOUR}, .partition = {.max_seconds = HOUR}},
    {"under its MinNodes",
     .partition = {.min_nodes = 2}, .verdict = "never", .why = "at least 2 nodes"},
    {"over its MaxMemPerNode",
     .request = {.mem_mib = 9 * GIB}, .partition = {.max_mem_per_node = 8 * GIB},
     .verdict = "never", .why = "allows 8G"},
    {"for root only",
     .partition = {.flags = GPUSTAT_PARTITION_ROOT_ONLY}, .verdict = "never", .why = "root"},
    {"for another group",
     .partition = {.allow_groups = "lab"}, .verdict = "never", .why = "group lab"},
    {"whole nodes only",
     .a = ONE_JOB, .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES}, .nodes = "b"},

    /* Defaults */
    {"without --mem a job needs an empty node",
     .request = {.mem_mib = NO_MEM_OPTION}, .a = ONE_JOB, .b = ONE_JOB,
     .verdict = "later", .why = "without --mem a job takes 64G"},
    {"unless there is a default",
     .request = {.mem_mib = NO_MEM_OPTION}, .a = ONE_JOB, .b = ONE_JOB,
     .partition = {.default_mem_per_cpu = GIB}, .nodes = "a,b"},
    {"DefCpuPerGPU",
     .request = {.gpus = 2}, .a = ONE_JOB, .partition = {.default_cpus_per_gpu = 8}, .nodes = "b"},
    {"DefMemPerGPU must be free even if --mem asks for less",
     .a = ONE_JOB, .partition = {.default_mem_per_gpu = 64 * GIB}, .nodes = "b"},
    {"MaxMemPerCPU adds CPUs",
     .request = {.mem_mib = 16 * GIB}, .a = ONE_JOB, .partition = {.max_mem_per_cpu = GIB},
     .nodes = "b"},

    /* Reservations */
    {"the job ends before a reservation",
     .request = {.seconds = HOUR},
     .reservation = {.name = "course", .start = NOW + 2 * HOUR, .end = NOW + 3 * HOUR},
     .nodes = "a,b"},
    {"the job would run into it",
     .request = {.seconds = 3 * HOUR}, .b = FULL,
     .reservation = {.name = "course", .start = NOW + 2 * HOUR, .end = NOW + 3 * HOUR},
     .verdict = "later", .why = "reservation course starts"},
};
/* clang-format on */

static void check(const struct example *example)
{
    struct scene scene = {
        .nodes = {example->a, example->b},
        .partition = example->partition,
        .reservation = example->reservation,
        .query = {.request = example->request},
    };
    ask_fit(&scene);

    expect_verdict(example->name, &scene, example->verdict, example->why);
    if (example->nodes)
        expect(example->name, gpustat_list_join(&scene.pool, answer(&scene, "nodelist").list, ","),
               example->nodes);
    if (example->options)
        expect(example->name, answer(&scene, "options").text, example->options);

    gpustat_pool_release(&scene.pool);
}

TEST(each_example)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++)
        check(&examples[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_example)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
