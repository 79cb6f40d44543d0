/* Whether a job starts at the next pass, from a plan that is given as claims. */
#include "fit_scene.h"

/* Node b is down, so that only a counts. It has one GPU in use, by a job that ends in five hours.
 */
struct example {
    const char *name;
    struct gpustat_claim claims[3]; /* on node a */
    int64_t flags;                  /* of the schedule, beside backfill */
    int64_t most_tested;
    int64_t gpus;
    bool without_backfill;

    /* For a job of two hours, in tier 5. */
    enum gpustat_start start;
    int64_t minutes; /* of the sure window; -1 for no limit */
    int64_t starts_in;
};

#define LINE(tier_)                                                                                \
    {                                                                                              \
        .flags = GPUSTAT_CLAIM_LINE, .amount = 3, .tier = (tier_)                                  \
    }
#define PLAN(tier_, from, to)                                                                      \
    {                                                                                              \
        .flags = GPUSTAT_CLAIM_PLANNED, .tier = (tier_), .start = NOW + (from)*HOUR,               \
        .end = NOW + (to)*HOUR                                                                     \
    }
#define OTHER(kind, from)                                                                          \
    {                                                                                              \
        .flags = GPUSTAT_CLAIM_##kind, .amount = 1, .tier = 5, .start = (from)                     \
    }

/* clang-format off */
static const struct example examples[] = {
    {"no queue", .start = GPUSTAT_STARTS, .minutes = -1},
    {"a queue without a plan here", {LINE(5)}, .start = GPUSTAT_STARTS, .minutes = -1},
    {"in time", {LINE(5), PLAN(5, 5, 9)}, .start = GPUSTAT_STARTS, .minutes = 299},
    {"too long", {LINE(5), PLAN(5, 1, 9)}, .start = GPUSTAT_WAITS, .minutes = 59, .starts_in = 9},
    {"the gap is too short", {LINE(5), PLAN(5, 1, 3), PLAN(5, 4, 8)},
     .start = GPUSTAT_WAITS, .minutes = 59, .starts_in = 8},
    {"the gap will do", {LINE(5), PLAN(5, 1, 3), PLAN(5, 6, 8)},
     .start = GPUSTAT_WAITS, .minutes = 59, .starts_in = 3},
    {"no room until a job ends", .gpus = 4, .start = GPUSTAT_WAITS, .starts_in = 5},

    {"a plan of a lower tier", {LINE(5), PLAN(1, 1, 9)}, .start = GPUSTAT_STARTS, .minutes = -1},
    {"a plan of a higher tier", {LINE(9), PLAN(9, 1, 9)},
     .start = GPUSTAT_WAITS, .minutes = 59, .starts_in = 9},

    {"no backfill", {LINE(5)}, .without_backfill = true, .start = GPUSTAT_WAITS},
    {"no backfill, and nobody ahead", {LINE(1)}, .without_backfill = true,
     .start = GPUSTAT_STARTS, .minutes = -1},

    {"a job that is not planned yet", {LINE(5), OTHER(FLOATING, 0)}, .start = GPUSTAT_MAY_START},
    {"a second plan, later", {LINE(5), OTHER(FLOATING, NOW + 3 * HOUR)},
     .start = GPUSTAT_STARTS, .minutes = 179},
    {"a job has just left", {LINE(5), OTHER(VACATED, 0)}, .start = GPUSTAT_MAY_START},
    {"but nobody waits", {OTHER(VACATED, 0)}, .start = GPUSTAT_STARTS, .minutes = -1},
    {"the pass ended early", {LINE(5), OTHER(UNREACHED, 0)}, .start = GPUSTAT_MAY_START},
    {"past bf_max_job_test", {LINE(5)}, .most_tested = 3, .start = GPUSTAT_MAY_START},
    {"hidden", .flags = GPUSTAT_PLAN_HIDDEN, .start = GPUSTAT_MAY_START},
};
/* clang-format on */

static void check(struct example example)
{
    static uint32_t node_a;
    static const char *gres = "gpu:a100:1(IDX:0)";

    struct gpustat_schedule schedule = {
        .flags = example.flags | (example.without_backfill ? 0 : GPUSTAT_BACKFILLS),
        .interval = 30,
        .resolution = 60,
        .most_tested = example.most_tested,
        .claims = example.claims,
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(example.claims) && example.claims[i].flags; i++)
        example.claims[schedule.claim_count++].nodes = (struct gpustat_ids){1, &node_a};

    struct scene scene = {
        .nodes = {{.cpus_used = 1, .gres_used = gres}, {.flags = GPUSTAT_NODE_DOWN}},
        .partition = {.priority_tier = 5},
        .job = {.user = "bob", .cpus = 1, .gres = {1, &gres}, .end_time = NOW + 5 * HOUR},
        .cluster = {.schedule = &schedule, .slurm_version = "22.05.8"},
        .query = {.request = {.gpus = example.gpus, .seconds = 2 * HOUR}},
    };
    struct gpustat_placement *placement = set_the_scene(&scene);
    gpustat_hold_to_limits(&scene.pool, placement, &(struct gpustat_limits){0}, &scene.warnings);

    int64_t seconds = placement->outlook.window.seconds;
    int64_t minutes = seconds == GPUSTAT_UNLIMITED ? -1 : seconds / MINUTE;
    int64_t start = placement->forecast.start;
    if (placement->outlook.start != example.start || minutes != example.minutes ||
        start != (example.starts_in ? NOW + example.starts_in * HOUR : 0))
        fail_msg("%s: outlook %d, %d minutes, start in %d s", example.name,
                 placement->outlook.start, (int)minutes, (int)(start - NOW));

    gpustat_pool_release(&scene.pool);
}

TEST(each_example)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++)
        check(examples[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_example)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
