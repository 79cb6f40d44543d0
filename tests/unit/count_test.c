/* The counting rule, case by case, on a cluster of one node. The expected values are those that
 * docs/counting.md promises. */
#include "unit.h"

#include "gpustat/count.h"

#include <inttypes.h>

#define NOW 1800000000
#define HOUR 3600
#define GIB 1024 /* in MiB */

/* Unless a case says otherwise, its node has these, with two CPUs to a core. */
#define GRES "gpu:a100:4"
#define CPUS 16
#define MEMORY 65536

#define ONE_GPU_JOB .gres_used = "gpu:a100:1(IDX:0)", .cpus_used = 2, .mem_used_mib = GIB
#define ACTIVE .name = "course", .start = NOW - HOUR, .end = NOW + HOUR
#define OF_GPUS(text) ACTIVE, .flags = GPUSTAT_RESERVATION_GRES, .tres = (text)

struct example {
    const char *name;

    struct gpustat_node node;
    struct gpustat_partition partition;        /* is called "gpu" */
    struct gpustat_partition second_partition; /* if it has a name */
    struct gpustat_reservation reservation;    /* if it has a name */
    uint32_t reserved_cores;                   /* 0: the whole node */
    bool in_no_partition;
    int64_t cluster_flags;

    const char *only_partition; /* -p */
    int64_t min_cpus, min_mem_mib;

    struct gpustat_counts expected; /* but for `total`, `nodes` and `max_per_node` */
    enum gpustat_cause cause;
};

/* clang-format off */
static const struct example examples[] = {
    /* Used and available */
    {"an idle node",
     .expected = {.available = 4}},
    {"a job holds one GPU",
     .node = {ONE_GPU_JOB},
     .expected = {.used = 1, .available = 3}},
    {"untyped GPUs",
     .node = {.gres = "gpu:4", .gres_used = "gpu:(null):3(IDX:0-2)", .cpus_used = 2},
     .expected = {.used = 3, .available = 1}},
    {"two types on a node",
     .node = {.gres = "gpu:a100:2,gpu:v100:4", .cpus_used = 2,
              .gres_used = "gpu:a100:0(IDX:N/A),gpu:v100:1(IDX:2)"},
     .expected = {.used = 1, .available = 5}},
    {"a suspended job keeps its GPU",
     .node = {.gres_used = "gpu:a100:1(IDX:0)", .mem_used_mib = GIB},
     .expected = {.used = 1, .available = 3}},
    {"a powered-down cloud node",
     .node = {.flags = GPUSTAT_NODE_POWERED_DOWN},
     .expected = {.available = 4}},
    {"a cloud node that boots for a job",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_POWERING_UP},
     .expected = {.used = 1, .available = 3}},
    {"planned GPUs are part of the available ones",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_PLANNED},
     .expected = {.used = 1, .available = 3, .planned = 3}},
    {"GRES text that cannot be read",
     .node = {.gres_used = "gpu:a100:1(IDX:0"},
     .expected = {.unknown_nodes = 1}},

    /* Shards and MPS */
    {"idle shards",
     .node = {.gres = GRES ",shard:a100:16",
              .gres_used = "gpu:a100:0(IDX:N/A),shard:a100:0(0/4,0/4,0/4,0/4)"},
     .expected = {.available = 4}},
    {"shards on two GPUs, as from 23.11",
     .node = {.gres = GRES ",shard:a100:16", .cpus_used = 2,
              .gres_used = "gpu:a100:0(IDX:N/A),shard:a100:3(2/4,0/4,1/4,0/4)"},
     .expected = {.used = 2, .available = 2}},
    {"shards on two GPUs, as up to 23.02",
     .node = {.gres = GRES ",shard:a100:16", .cpus_used = 2,
              .gres_used = "gpu:a100:0(IDX:N/A),shard:a100:2(IDX:0,2)"},
     .expected = {.used = 2, .available = 2}},
    {"a GPU held whole beside shards counts once",
     .node = {.gres = GRES ",shard:a100:16", .cpus_used = 4,
              .gres_used = "gpu:a100:1(IDX:1),shard:a100:2(2/4,-/4,0/4,0/4)"},
     .expected = {.used = 2, .available = 2}},
    {"a shard of an untyped GPU without Cores=",
     .node = {.gres = "gpu:4,shard:16", .gres_used = "gpu:0,shard:1", .cpus_used = 2},
     .expected = {.used = 1, .available = 3}},
    {"MPS on one GPU",
     .node = {.gres = "gpu:t4:2,mps:t4:200", .cpus_used = 2,
              .gres_used = "gpu:t4:0(IDX:N/A),mps:t4:50(50/100,0/100)"},
     .expected = {.used = 1, .available = 1}},

    /* Down */
    {"a node that is down",
     .node = {.flags = GPUSTAT_NODE_DOWN},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a draining node's job still uses its GPU",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_DRAIN},
     .expected = {.used = 1, .down = 3}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a failing node",
     .node = {.flags = GPUSTAT_NODE_FAILING},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a silent node",
     .node = {.flags = GPUSTAT_NODE_SILENT},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"an invalid node",
     .node = {.flags = GPUSTAT_NODE_INVALID},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"an unregistered node",
     .node = {.flags = GPUSTAT_NODE_UNREGISTERED},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a node in maintenance",
     .node = {.flags = GPUSTAT_NODE_MAINTENANCE},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a node that powers down",
     .node = {.flags = GPUSTAT_NODE_POWERING_DOWN},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a rebooting node",
     .node = {.flags = GPUSTAT_NODE_REBOOTING},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a node in a state of a later release",
     .node = {.flags = GPUSTAT_NODE_NOT_UNDERSTOOD},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},
    {"a node in no partition",
     .in_no_partition = true,
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NO_PARTITION},
    {"a partition that is down",
     .partition = {.flags = GPUSTAT_PARTITION_NO_SCHEDULE},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_PARTITION_STATE},
    {"a draining partition",
     .partition = {.flags = GPUSTAT_PARTITION_NO_SUBMIT},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_PARTITION_STATE},
    {"a partition in a state of a later release",
     .partition = {.flags = GPUSTAT_PARTITION_NOT_UNDERSTOOD},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_PARTITION_STATE},
    {"a MAINT reservation of some cores takes the whole node down",
     .node = {.flags = GPUSTAT_NODE_MAINTENANCE},
     .reservation = {ACTIVE, .flags = GPUSTAT_RESERVATION_MAINTENANCE}, .reserved_cores = 1,
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_RESERVATION},
    {"down comes before reserved",
     .node = {.flags = GPUSTAT_NODE_DRAIN},
     .reservation = {ACTIVE},
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_NODE_STATE},

    /* Reserved */
    {"a reservation of the whole node",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_RESERVED},
     .reservation = {ACTIVE},
     .expected = {.used = 1, .reserved = 3}, .cause = GPUSTAT_CAUSE_RESERVATION},
    {"a reservation that has not started",
     .reservation = {.name = "course", .start = NOW + HOUR, .end = NOW + HOUR + HOUR},
     .expected = {.available = 4}},
    {"a reservation that has ended",
     .reservation = {.name = "course", .start = NOW - HOUR, .end = NOW - 1},
     .expected = {.available = 4}},
    {"a reservation of all cores but one",
     .node = {.flags = GPUSTAT_NODE_RESERVED},
     .reservation = {ACTIVE}, .reserved_cores = 7,
     .expected = {.available = 4}},
    {"a reservation of the cores that a job leaves",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_RESERVED},
     .reservation = {ACTIVE}, .reserved_cores = 7,
     .expected = {.used = 1, .reserved = 3}, .cause = GPUSTAT_CAUSE_RESERVATION},
    {"a reservation of one GPU",
     .node = {.flags = GPUSTAT_NODE_RESERVED},
     .reservation = {OF_GPUS("cpu=2,gres/gpu:a100=1,gres/gpu=1")}, .reserved_cores = 1,
     .expected = {.available = 3, .reserved = 1}},
    {"a reservation of GPUs leaves other types alone",
     .node = {.gres = "gpu:a100:2,gpu:v100:4", .flags = GPUSTAT_NODE_RESERVED},
     .reservation = {OF_GPUS("cpu=2,gres/gpu:v100=3,gres/gpu=3")}, .reserved_cores = 1,
     .expected = {.available = 3, .reserved = 3}},
    {"a reservation of more GPUs than are idle",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_RESERVED},
     .reservation = {OF_GPUS("cpu=2,gres/gpu=4")}, .reserved_cores = 1,
     .expected = {.used = 1, .reserved = 3}},
    {"a reservation of one GPU on a node without free memory",
     .node = {.cpus_used = 2, .mem_used_mib = MEMORY, .flags = GPUSTAT_NODE_RESERVED},
     .reservation = {OF_GPUS("cpu=2,gres/gpu=1")}, .reserved_cores = 1,
     .expected = {.reserved = 1, .stranded = 3}, .cause = GPUSTAT_CAUSE_MEMORY},
    {"a reservation that PrivateData hides",
     .node = {.flags = GPUSTAT_NODE_RESERVED},
     .cluster_flags = GPUSTAT_PRIVATE_RESERVATIONS,
     .expected = {.reserved = 4}, .cause = GPUSTAT_CAUSE_HIDDEN_RESERVATION},
    {"PrivateData=reservations, and none touches the node",
     .cluster_flags = GPUSTAT_PRIVATE_RESERVATIONS,
     .expected = {.available = 4}},
    {"a ReqResv partition",
     .partition = {.flags = GPUSTAT_PARTITION_NEEDS_RESERVATION},
     .expected = {.reserved = 4}, .cause = GPUSTAT_CAUSE_PARTITION_ACCESS},
    {"a RootOnly partition",
     .partition = {.flags = GPUSTAT_PARTITION_ROOT_ONLY},
     .expected = {.reserved = 4}, .cause = GPUSTAT_CAUSE_PARTITION_ACCESS},
    {"reserved comes before stranded",
     .node = {.flags = GPUSTAT_NODE_RESERVED | GPUSTAT_NODE_COMPLETING},
     .reservation = {ACTIVE},
     .expected = {.reserved = 4}, .cause = GPUSTAT_CAUSE_RESERVATION},

    /* Stranded by other jobs */
    {"a job is completing",
     .node = {.flags = GPUSTAT_NODE_COMPLETING},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_COMPLETING},
    {"--exclusive=user",
     .node = {ONE_GPU_JOB, .flags = GPUSTAT_NODE_OWNED},
     .expected = {.used = 1, .stranded = 3}, .cause = GPUSTAT_CAUSE_OWNED},
    {"--exclusive=topo elsewhere in the block",
     .node = {.flags = GPUSTAT_NODE_BLOCKED},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_BLOCKED},
    {"OverSubscribe=EXCLUSIVE on an idle node",
     .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .expected = {.available = 4}},
    {"OverSubscribe=EXCLUSIVE beside a running job",
     .node = {.cpus_used = 2},
     .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_WHOLE_NODES},
    {"OverSubscribe=EXCLUSIVE beside a suspended job with a GPU",
     .node = {.gres_used = "gpu:a100:1(IDX:0)"},
     .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .expected = {.used = 1, .stranded = 3}, .cause = GPUSTAT_CAUSE_WHOLE_NODES},
    {"OverSubscribe=EXCLUSIVE beside a suspended job without one",
     .node = {.mem_used_mib = GIB},
     .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .expected = {.available = 4}},
    {"ExclusiveUser beside a suspended job without a GPU",
     .node = {.mem_used_mib = GIB},
     .partition = {.flags = GPUSTAT_PARTITION_ONE_USER},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_WHOLE_NODES},
    {"a job keeps this partition off the node",
     .node = {ONE_GPU_JOB, .closed_to = "debug,gpu"},
     .expected = {.used = 1, .stranded = 3}, .cause = GPUSTAT_CAUSE_NEIGHBOURS},
    {"a job keeps another partition off the node",
     .node = {ONE_GPU_JOB, .closed_to = "gpu-shared"},
     .expected = {.used = 1, .available = 3}},

    /* Stranded for want of CPUs */
    {"one free core",
     .node = {.cpus_used = CPUS - 2},
     .expected = {.available = 4}},
    {"no free core",
     .node = {.cpus_used = CPUS},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_CPUS},
    {"just as many free CPUs as --min-cpus",
     .node = {.cpus_used = CPUS - 4}, .min_cpus = 4,
     .expected = {.available = 4}},
    {"fewer free CPUs than --min-cpus",
     .node = {.cpus_used = CPUS - 4}, .min_cpus = 5,
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_CPUS},
    {"MaxCPUsPerNode leaves a core",
     .node = {.cpus_used = 6},
     .partition = {.max_cpus_per_node = 8},
     .expected = {.available = 4}},
    {"MaxCPUsPerNode is used up",
     .node = {.cpus_used = 8},
     .partition = {.max_cpus_per_node = 8},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_CPU_CAP},
    {"MaxCPUsPerNode leaves part of a core",
     .node = {.cpus_used = 8},
     .partition = {.max_cpus_per_node = 9},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_CPU_CAP},
    {"MaxCPUsPerNode counts only the partition's own jobs",
     .node = {.cpus_used = 8, .foreign_cpus = "debug=0,gpu=2"},
     .partition = {.max_cpus_per_node = 8},
     .expected = {.available = 4}},
    {"MaxCPUsPerNode below the size of an EXCLUSIVE node",
     .partition = {.max_cpus_per_node = 8, .flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_CPU_CAP},

    /* Stranded for want of memory */
    {"just 1 GiB of free memory",
     .node = {.cpus_used = 2, .mem_used_mib = MEMORY - GIB},
     .expected = {.available = 4}},
    {"under 1 GiB of free memory",
     .node = {.cpus_used = 2, .mem_used_mib = MEMORY - GIB + 1},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_MEMORY},
    {"--min-mem lowers the threshold",
     .node = {.cpus_used = 2, .mem_used_mib = MEMORY - 512}, .min_mem_mib = 512,
     .expected = {.available = 4}},
    {"--min-mem raises the threshold",
     .node = {ONE_GPU_JOB}, .min_mem_mib = MEMORY,
     .expected = {.used = 1, .stranded = 3}, .cause = GPUSTAT_CAUSE_MEMORY},
    {"memory in use does not matter under CR_Core",
     .node = {.cpus_used = 2, .mem_used_mib = MEMORY},
     .partition = {.flags = GPUSTAT_PARTITION_MEMORY_FREE},
     .expected = {.available = 4}},
    {"RealMemory under 1 GiB",
     .node = {.mem_mib = 1},
     .expected = {.available = 4}},

    /* Overlapping partitions */
    {"a node in two partitions counts once",
     .node = {ONE_GPU_JOB},
     .second_partition = {.name = "debug"},
     .expected = {.used = 1, .available = 3}},
    {"available is better than stranded",
     .node = {ONE_GPU_JOB},
     .partition = {.flags = GPUSTAT_PARTITION_WHOLE_NODES},
     .second_partition = {.name = "debug"},
     .expected = {.used = 1, .available = 3}},
    {"stranded is better than reserved",
     .node = {.cpus_used = CPUS},
     .second_partition = {.name = "admin", .flags = GPUSTAT_PARTITION_ROOT_ONLY},
     .expected = {.stranded = 4}, .cause = GPUSTAT_CAUSE_CPUS},
    {"reserved is better than down",
     .partition = {.flags = GPUSTAT_PARTITION_NO_SCHEDULE},
     .second_partition = {.name = "admin", .flags = GPUSTAT_PARTITION_ROOT_ONLY},
     .expected = {.reserved = 4}, .cause = GPUSTAT_CAUSE_PARTITION_ACCESS},
    {"a partition that -p leaves out does not help",
     .partition = {.flags = GPUSTAT_PARTITION_NO_SCHEDULE},
     .second_partition = {.name = "debug"}, .only_partition = "gpu",
     .expected = {.down = 4}, .cause = GPUSTAT_CAUSE_PARTITION_STATE},
};
/* clang-format on */

static struct gpustat_ids one_id(struct gpustat_pool *pool, size_t id)
{
    struct gpustat_ids ids = {0};
    gpustat_ids_add(pool, &ids, id);
    return ids;
}

static void add_node(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                     struct gpustat_node node)
{
    node.name = "node1";
    node.cpus = CPUS;
    node.cpus_per_core = 2;
    if (!node.gres)
        node.gres = GRES;
    if (!node.mem_mib)
        node.mem_mib = MEMORY;

    *GPUSTAT_APPEND(pool, cluster->nodes, cluster->node_count) = node;
}

static void add_partition(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                          struct gpustat_partition partition)
{
    partition.nodes = one_id(pool, 0);
    if (!partition.name)
        partition.name = "gpu";
    if (!partition.max_cpus_per_node)
        partition.max_cpus_per_node = GPUSTAT_UNLIMITED;

    *GPUSTAT_APPEND(pool, cluster->partitions, cluster->partition_count) = partition;
}

static struct gpustat_cluster cluster_of(struct gpustat_pool *pool, const struct example *example)
{
    struct gpustat_cluster cluster = {.name = "test", .flags = example->cluster_flags};
    add_node(pool, &cluster, example->node);

    if (!example->in_no_partition)
        add_partition(pool, &cluster, example->partition);
    if (example->second_partition.name)
        add_partition(pool, &cluster, example->second_partition);

    if (example->reservation.name) {
        struct gpustat_reservation reservation = example->reservation;
        reservation.nodes = one_id(pool, 0);
        reservation.cores = one_id(pool, example->reserved_cores);
        *GPUSTAT_APPEND(pool, cluster.reservations, cluster.reservation_count) = reservation;
    }
    return cluster;
}

static struct gpustat_query query_of(struct gpustat_pool *pool, const struct example *example)
{
    struct gpustat_query query = {
        .min_cpus = example->min_cpus,
        .min_mem_mib = example->min_mem_mib,
        .has_min_mem = example->min_mem_mib > 0,
    };
    gpustat_list_split(pool, &query.partitions, example->only_partition);
    return query;
}

static struct gpustat_counts count_node(const struct gpustat_survey *survey,
                                        const struct gpustat_verdict *verdict)
{
    const struct gpustat_gpu_node *node = &survey->nodes[0];
    struct gpustat_counts sum = {0};

    for (size_t i = 0; i < node->stock_count; i++) {
        struct gpustat_counts counts;
        if (gpustat_count(survey, node, i, verdict, &counts))
            gpustat_counts_add(&sum, &counts);
    }
    return sum;
}

/* The totals over all partitions and types. */
static struct gpustat_counts count_totals(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey)
{
    struct gpustat_tally tally;
    assert_int_equal(gpustat_tally(pool, survey, &tally), 0);

    struct gpustat_counts sum = {0};
    for (size_t i = 0; i < tally.type_count; i++)
        gpustat_counts_add(&sum, &tally.by_type[i]);
    return sum;
}

static const char *describe(struct gpustat_pool *pool, const struct gpustat_counts *counts)
{
    return gpustat_print(pool,
                         "%" PRId64 " used, %" PRId64 " available (%" PRId64 " planned), %" PRId64
                         " down, %" PRId64 " reserved, %" PRId64 " stranded, %" PRId64
                         " unknown nodes",
                         counts->used, counts->available, counts->planned, counts->down,
                         counts->reserved, counts->stranded, counts->unknown_nodes);
}

static void expect_counts(struct gpustat_pool *pool, const struct example *example,
                          struct gpustat_counts counts)
{
    expect(example->name, describe(pool, &counts), describe(pool, &example->expected));

    int64_t unavailable = counts.down + counts.reserved + counts.stranded;
    assert_int_equal(counts.total, counts.used + counts.available + unavailable);
}

static void check_example(void **state)
{
    const struct example *example = *state;
    struct gpustat_pool pool = {0};
    struct gpustat_cluster cluster = cluster_of(&pool, example);
    struct gpustat_query query = query_of(&pool, example);
    struct gpustat_state records = {.time = NOW, .cluster_count = 1, .clusters = &cluster};

    struct gpustat_surveys surveys;
    struct gpustat_list warnings = {0};
    struct gpustat_error error = {0};
    assert_int_equal(gpustat_survey_state(&pool, &records, &query, &surveys, &warnings, &error), 0);

    const struct gpustat_survey *survey = &surveys.at[0];
    assert_int_equal(survey->node_count, 1);

    struct gpustat_verdict verdict = gpustat_judge_best(survey, &survey->nodes[0], NULL);
    expect_counts(&pool, example, count_node(survey, &verdict));
    expect_counts(&pool, example, count_totals(&pool, survey));
    assert_int_equal(verdict.cause, example->cause);

    gpustat_pool_release(&pool);
}

int main(void)
{
    struct CMUnitTest tests[GPUSTAT_COUNT(examples)];
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++)
        tests[i] = (struct CMUnitTest){
            .name = examples[i].name,
            .test_func = check_example,
            .initial_state = (void *)&examples[i],
        };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
