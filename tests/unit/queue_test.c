/* What becomes of a new job among others, case by case. Each node has one GPU in use: a's for five
 * hours, and b's for eight. The job asks for two hours, unless a case says otherwise. */
#include "fit_scene.h"

struct example {
    const char *name;
    struct gpustat_job waiting[MOST_JOBS - 2];
    struct gpustat_schedule schedule;
    struct gpustat_request request;
    struct gpustat_reservation reservation;
    int64_t cluster_flags;
    const char *release;

    const char *verdict, *why;
    int64_t minutes;  /* the longest time limit with which it starts; 0 for none, or for any */
    int64_t in_hours; /* its start, if it must wait and that is known */
};

/* clang-format off */
#define WAITS(owner, gpus, hours, ...) \
    {.user = #owner, .uid = (owner), .flags = GPUSTAT_JOB_PENDING, .per_node = "gres:gpu:" #gpus, \
     .mem_mib = GIB, .seconds = (hours) * HOUR, .eligible_time = NOW, __VA_ARGS__}
#define WHOLE(owner, ...) WAITS(owner, 4, 4, __VA_ARGS__)
#define PLAIN .priority = 50
#define SEEN(nodes, hours) \
    {.user = "bob", .uid = BOB, .flags = GPUSTAT_JOB_PENDING, .per_node = "gres:gpu:4", PLAIN, \
     .seconds = 4 * HOUR, .eligible_time = NOW - HOUR, .planned_nodes = (nodes), \
     .start_time = NOW + (hours) * HOUR}
#define BOTH_PLANNED {WHOLE(BOB, PLAIN), WHOLE(BOB, PLAIN)}
#define LONG {.seconds = 20 * HOUR}
#define BY_SIZE .priority_type = GPUSTAT_PRIORITY_MULTIFACTOR, .weight_job_size = 1000, \
    .cluster_nodes = 2, .cluster_cpus = 32
#define MANY(id) WHOLE(BOB, PLAIN, .array_id = (id), .array_tasks = 1000)
#define DEEP .bf_max_job_array_resv = 1000, .most_tested = 5000, .bf_window = 1000000
#define KEPT "backfill_possible"
#define TOO_SHORT KEPT, "free only for"

static const struct example examples[] = {
    {"no queue", .verdict = NULL},
    {"one plan leaves the other node", {WHOLE(BOB, PLAIN)}, .request = LONG},
    {"in time", BOTH_PLANNED, .minutes = 479},
    {"too long", BOTH_PLANNED, .request = LONG, .verdict = TOO_SHORT, .minutes = 479, .in_hours = 9},
    {"no room until a job ends", .request = {.gpus = 4}, .verdict = "later", "in use", .in_hours = 5},
    {"jobs ahead take the idle GPUs", {WAITS(BOB, 3, 1, PLAIN), WAITS(BOB, 3, 3, PLAIN)},
     .verdict = "later", "waiting jobs", .in_hours = 1},
    {"a held job is not ahead", {WHOLE(BOB, PLAIN), {.user = "bob", .per_node = "gres:gpu:4",
     .flags = GPUSTAT_JOB_PENDING | GPUSTAT_JOB_BLOCKED}}, .request = LONG},

    /* Arrays */
    {"an array has a plan on every node", {WHOLE(BOB, PLAIN, .array_id = 3, .array_tasks = 2)},
     .request = LONG, .verdict = TOO_SHORT, .minutes = 479, .in_hours = 9},
    {"unless its throttle lets only one task run",
     {WHOLE(BOB, PLAIN, .array_id = 3, .array_tasks = 30, .array_limit = 1)}, .request = LONG},
    {"or backfill plans only one", {WHOLE(BOB, PLAIN, .array_id = 3, .array_tasks = 30)},
     {.bf_max_job_array_resv = 1}, .request = LONG},

    {"thousands of plans", {MANY(3), MANY(4), MANY(5)}, {DEEP}, .minutes = 479, .release = "22.05.8"},

    /* Order */
    {"a higher priority passes the plans", BOTH_PLANNED, {BY_SIZE}, .request = LONG},
    {"a lower one does not", {WHOLE(BOB, .priority = 900), WHOLE(BOB, .priority = 900)}, {BY_SIZE},
     .request = LONG, .verdict = TOO_SHORT, .minutes = 479, .in_hours = 9},

    /* Slurm's own plan */
    {"it wins where it is current", {SEEN("b", 1), SEEN("a", 3)}, .minutes = 179},
    {"a job that it left without a plan keeps nothing", {SEEN("b", 8), SEEN(NULL, 0)}, .request = LONG},
    {"one on a node that is gone is none", {SEEN("gone", 1), WHOLE(BOB, PLAIN), WHOLE(BOB, PLAIN)},
     .request = LONG, .verdict = TOO_SHORT, .minutes = 479, .in_hours = 9, .release = "22.05.8"},
    {"it is hidden", .schedule = {.flags = GPUSTAT_PLAN_HIDDEN}, .cluster_flags = GPUSTAT_PRIVATE_JOBS,
     .verdict = KEPT, "PrivateData"},

    /* SchedulerParameters */
    {"no backfill", {WHOLE(BOB, PLAIN)}, {.flags = GPUSTAT_TIERS_PREEMPT},
     .verdict = KEPT, "kept for jobs", .in_hours = 5},
    {"bf_max_job_user", {WHOLE(ALICE, PLAIN), WHOLE(ALICE, PLAIN)}, {.bf_max_job_user = 2},
     .verdict = KEPT, "bf_max_job_user=2", .in_hours = 5},
    {"another user's jobs do not count for it", BOTH_PLANNED, {.bf_max_job_user = 2}, .minutes = 479},
    {"and those past it keep nothing", BOTH_PLANNED, {.bf_max_job_user = 1}, .request = LONG},
    {"bf_max_job_part", BOTH_PLANNED, {.bf_max_job_part = 2},
     .verdict = KEPT, "bf_max_job_part=2", .in_hours = 5},
    {"bf_max_job_test", BOTH_PLANNED, {.most_tested = 2},
     .verdict = KEPT, "bf_max_job_test=2", .in_hours = 5},
    {"bf_window", BOTH_PLANNED, {.bf_window = 360}, .request = LONG},
    {"bf_resolution", BOTH_PLANNED, {.resolution = 7 * HOUR}, .minutes = 179},
    {"bf_min_age_reserve", BOTH_PLANNED, {.bf_min_age_reserve = HOUR}, .request = LONG},
    {"bf_min_prio_reserve", BOTH_PLANNED, {.bf_min_prio_reserve = 51}, .request = LONG},
    {"bf_job_part_count_reserve", BOTH_PLANNED, {.bf_job_part_count_reserve = 1}, .request = LONG},

    /* Reservations */
    {"a magnetic one draws the job in", {WAITS(BOB, 3, 9, PLAIN)},
     .reservation = {.name = "r", .users = "alice", .is_magnetic = true, .start = NOW, .end = NOW + 3 * HOUR},
     .minutes = 179},
    {"from 25.11, only one that is over in time", {WAITS(BOB, 3, 9, PLAIN)}, .release = "25.11.1",
     .reservation = {.name = "r", .users = "alice", .is_magnetic = true, .start = NOW, .end = NOW + HOUR},
     .verdict = "later", "waiting jobs", .in_hours = 1},
    {"and never another's job", {WAITS(BOB, 3, 9, PLAIN)},
     .reservation = {.name = "r", .users = "-alice,-BOB", .is_magnetic = true, .start = NOW, .end = NOW + 3 * HOUR},
     .verdict = "later", "waiting jobs", .in_hours = 3},
    {"one for a QOS", .request = {.reservation = "r", .qos = "low"},
     .reservation = {.name = "r", .qos = "high", .start = NOW, .end = NOW + 3 * HOUR},
     .verdict = "never", "is for others"},
    {"one for a partition", .request = {.reservation = "r"},
     .reservation = {.name = "r", .partitions = "gpu", .start = NOW, .end = NOW + 3 * HOUR}, .minutes = 179},

    /* Through time */
    {"a dependent job goes ahead once it is free",
     {WHOLE(BOB, PLAIN), {.user = "bob", .per_node = "gres:gpu:4", .priority = 60, .seconds = 2 * HOUR,
      .flags = GPUSTAT_JOB_PENDING | GPUSTAT_JOB_BLOCKED, .dependency = "afterok:1(unfulfilled)"}},
     {.flags = GPUSTAT_TIERS_PREEMPT}, .verdict = KEPT, "kept for jobs", .in_hours = 7},
};
/* clang-format on */

static void check(const struct example *example)
{
    static uint32_t node_b = 1;
    static const char *gres = "gpu:a100:1(IDX:0)";

    const struct gpustat_node node = {.cpus_used = 1, .gres_used = gres};
    struct scene scene = {
        .nodes = {node, node},
        .reservation = example->reservation,
        .schedule = example->schedule,
        .cluster = {.flags = example->cluster_flags, .slurm_version = example->release},
        .query = {.request = example->request},
    };
    default_to(&scene.query.request.seconds, 2 * HOUR);

    scene.jobs[0] = (struct gpustat_job){
        .user = "bob", .cpus = 1, .gres = {1, &gres}, .end_time = NOW + 5 * HOUR};
    scene.jobs[1] = scene.jobs[0];
    scene.jobs[1].nodes = (struct gpustat_ids){1, &node_b};
    scene.jobs[1].end_time = NOW + 8 * HOUR;
    memcpy(&scene.jobs[2], example->waiting, sizeof example->waiting);

    ask_fit(&scene);
    expect_verdict(example->name, &scene, example->verdict, example->why);

    struct gpustat_cell longest = answer(&scene, "max_time_s");
    struct gpustat_cell start = answer(&scene, "start_time");
    int64_t minutes = longest.known ? longest.integer / MINUTE : 0;
    int64_t wait = start.known ? (start.integer - NOW) / MINUTE : 0;

    /* A start comes with the next pass. */
    if (minutes != example->minutes || wait < example->in_hours * 60 ||
        wait > example->in_hours * 60 + 1)
        fail_msg("%s: up to %d minutes, and a start in %d", example->name, (int)minutes, (int)wait);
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
