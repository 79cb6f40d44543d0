/* Where a job fits, case by case: from the records, and then with the scheduler's answer. The
 * expected values are those that docs/fit.md promises. */
#include "fit_scene.h"

#include "model/fit/estimate.h"

#define NO_MEM_OPTION (-1)
#define FULL                                                                                       \
    {                                                                                              \
        .gres_used = "gpu:a100:4(IDX:0-3)", .cpus_used = 4, .mem_used_mib = GIB                    \
    }
#define ONE_JOB                                                                                    \
    {                                                                                              \
        .gres_used = "gpu:a100:1(IDX:0)", .cpus_used = 1, .mem_used_mib = GIB                      \
    }
#define WAITING                                                                                    \
    {                                                                                              \
        .user = "bob", .uid = BOB, .flags = GPUSTAT_JOB_PENDING                                    \
    }
#define HELD                                                                                       \
    {                                                                                              \
        .user = "bob", .uid = BOB, .flags = GPUSTAT_JOB_PENDING | GPUSTAT_JOB_BLOCKED              \
    }

struct example {
    const char *name;

    struct gpustat_request request;
    struct gpustat_node a, b;
    struct gpustat_partition partition;
    struct gpustat_reservation reservation;
    struct gpustat_job job;
    int64_t cluster_flags;

    struct gpustat_answer answer;
    bool is_asked, has_victim;

    enum gpustat_prospect verdict;
    const char *why, *nodes, *options; /* the last two are checked if given */
    int64_t start;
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
     .a = FULL, .b = FULL, .verdict = GPUSTAT_LATER, .why = "the GPUs are in use"},
    {"two nodes are wanted, and one is full",
     .request = {.nodes = 2}, .a = FULL, .verdict = GPUSTAT_LATER, .why = "only 1 of 2 nodes"},
    {"too few CPUs are free",
     .request = {.cpus = 16}, .a = ONE_JOB, .b = FULL,
     .verdict = GPUSTAT_LATER, .why = "a: only 15 free CPUs"},
    {"a drained node has no room",
     .a = {.flags = GPUSTAT_NODE_DRAIN}, .nodes = "b"},

    /* Too large */
    {"more GPUs than a node has",
     .request = {.gpus = 5}, .verdict = GPUSTAT_NEVER, .why = "at most 4 of these GPUs"},
    {"more CPUs",
     .request = {.cpus = 17}, .verdict = GPUSTAT_NEVER, .why = "at most 16 CPUs"},
    {"more memory",
     .request = {.mem_mib = 65 * GIB}, .verdict = GPUSTAT_NEVER, .why = "at most 64G of memory"},
    {"more nodes",
     .request = {.nodes = 3}, .verdict = GPUSTAT_NEVER, .why = "only 2 of its nodes"},

    /* The partition's rules */
    {"over its time limit",
     .request = {.seconds = 2 * HOUR}, .partition = {.max_seconds = HOUR},
     .verdict = GPUSTAT_NEVER, .why = "time limit is 01:00:00"},
    {"at its time limit",
     .request = {.seconds = HOUR}, .partition = {.max_seconds = HOUR}},
    {"under its MinNodes",
     .partition = {.min_nodes = 2}, .verdict = GPUSTAT_NEVER, .why = "at least 2 nodes"},
    {"over its MaxMemPerNode",
     .request = {.mem_mib = 9 * GIB}, .partition = {.max_mem_per_node = 8 * GIB},
     .verdict = GPUSTAT_NEVER, .why = "allows 8G"},
    {"for root only",
     .partition = {.flags = GPUSTAT_PARTITION_ROOT_ONLY}, .verdict = GPUSTAT_NEVER, .why = "root"},
    {"for another group",
     .partition = {.allow_groups = "lab"}, .verdict = GPUSTAT_NEVER, .why = "group lab"},
    {"whole nodes only",
     .a = ONE_JOB, .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES}, .nodes = "b"},

    /* Defaults */
    {"without --mem a job needs an empty node",
     .request = {.mem_mib = NO_MEM_OPTION}, .a = ONE_JOB, .b = ONE_JOB,
     .verdict = GPUSTAT_LATER, .why = "without --mem a job takes 64G"},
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

    /* Reservations and the queue */
    {"the job ends before a reservation",
     .request = {.seconds = HOUR},
     .reservation = {.name = "course", .start = NOW + 2 * HOUR, .end = NOW + 3 * HOUR},
     .nodes = "a,b"},
    {"the job would run into it",
     .request = {.seconds = 3 * HOUR}, .b = FULL,
     .reservation = {.name = "course", .start = NOW + 2 * HOUR, .end = NOW + 3 * HOUR},
     .verdict = GPUSTAT_LATER, .why = "reservation course starts"},
    {"a job waits",
     .job = WAITING, .verdict = GPUSTAT_BACKFILL_POSSIBLE, .why = "1 job waiting ahead"},
    {"a held job is not ahead",
     .job = HELD},

    /* The scheduler's answer */
    {"it agrees that there is room",
     .is_asked = true, .answer = {.start = NOW + 1}},
    {"it expects a wait on nodes that look free",
     .is_asked = true, .answer = {.start = NOW + HOUR},
     .verdict = GPUSTAT_LATER, .why = "the scheduler expects a wait", .start = NOW + HOUR},
    {"the same, where jobs are private",
     .cluster_flags = GPUSTAT_PRIVATE_JOBS, .is_asked = true, .answer = {.start = NOW + HOUR},
     .verdict = GPUSTAT_BACKFILL_POSSIBLE, .why = "PrivateData", .start = NOW + HOUR},
    {"a held job inflates its estimate",
     .job = HELD, .is_asked = true, .answer = {.start = NOW + HOUR}},
    {"it says when there will be room",
     .a = FULL, .b = FULL, .is_asked = true, .answer = {.start = NOW + HOUR},
     .verdict = GPUSTAT_LATER, .why = "in use", .start = NOW + HOUR},
    {"it would preempt",
     .a = FULL, .b = FULL, .is_asked = true, .answer = {.start = NOW}, .has_victim = true,
     .verdict = GPUSTAT_BY_PREEMPTION, .why = "in use", .start = NOW},
    {"it overlooks what the records show",
     .a = FULL, .b = FULL, .is_asked = true, .answer = {.start = NOW},
     .verdict = GPUSTAT_LATER, .why = "in use"},
    {"it knows that cores can be shared again",
     .a = {.cpus_used = 16}, .b = FULL, .partition = {.flags = GPUSTAT_PARTITION_FORCED_SHARING},
     .is_asked = true, .answer = {.start = NOW}},
    {"it has no estimate",
     .is_asked = true, .answer = {.kind = GPUSTAT_NO_ESTIMATE, .why = "busy"},
     .verdict = GPUSTAT_LATER, .why = "busy", .nodes = ""},
    {"it refuses the job",
     .is_asked = true, .answer = {.kind = GPUSTAT_REFUSED, .why = "too odd"},
     .verdict = GPUSTAT_NEVER, .why = "too odd"},
    {"it refuses the partition",
     .is_asked = true, .answer = {.kind = GPUSTAT_PARTITION_REFUSED, .why = "no access"},
     .verdict = GPUSTAT_NEVER, .why = "no access"},
};
/* clang-format on */

static void check(const struct example *example)
{
    struct scene scene = {
        .nodes = {example->a, example->b},
        .partition = example->partition,
        .reservation = example->reservation,
        .job = example->job,
        .cluster = {.flags = example->cluster_flags},
        .query = {.request = example->request},
    };
    struct gpustat_placement *placement = set_the_scene(&scene);

    if (example->is_asked) {
        struct gpustat_answer answer = example->answer;
        if (example->has_victim)
            gpustat_ids_add(&scene.pool, &answer.victims, 7);
        assert_ptr_equal(gpustat_next_to_ask(&scene.placements), placement);
        gpustat_take_answer(&scene.pool, &scene.placements, placement, &answer);
        assert_null(gpustat_next_to_ask(&scene.placements));
    }

    expect_verdict(example->name, &placement->choice, example->verdict, example->why);
    if (placement->choice.start != example->start)
        fail_msg("%s: the start is %lld", example->name, (long long)placement->choice.start);
    if (example->nodes)
        expect(example->name, gpustat_list_join(&scene.pool, &placement->choice.nodes, ","),
               example->nodes);
    if (example->options)
        expect(example->name, placement->options, example->options);

    gpustat_pool_release(&scene.pool);
}

TEST(each_example)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++)
        check(&examples[i]);
}

TEST(the_scheduler_is_asked_five_times_at_most)
{
    struct gpustat_placement all[GPUSTAT_MAX_QUESTIONS + 2] = {{.settled = true}};
    struct gpustat_placements placements = {GPUSTAT_COUNT(all), all};

    for (size_t i = 1; i <= 5; i++) {
        assert_ptr_equal(gpustat_next_to_ask(&placements), &all[i]);
        all[i].choice.asked = true;
    }

    assert_null(gpustat_next_to_ask(&placements));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_example),
        cmocka_unit_test(the_scheduler_is_asked_five_times_at_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
