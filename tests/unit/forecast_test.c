/* The forecast, on two nodes whose future can be worked out by hand. */
#include "fit_scene.h"

#include "util/units.h"

#include <stdlib.h>

#define LIMIT (10 * HOUR)
#define PAST_JOBS 400

static uint32_t both_nodes[] = {0, 1};
static const char *all_gpus[] = {"gpu:a100:4(IDX:0-3)", "gpu:a100:4(IDX:0-3)"};

/* Bob's job has had both nodes for so long. */
static struct scene *full_scene(int64_t elapsed)
{
    struct scene *scene = calloc(1, sizeof *scene);
    assert_non_null(scene);

    scene->jobs[0] = (struct gpustat_job){.user = "bob",
                                          .uid = BOB,
                                          .nodes = {2, both_nodes},
                                          .gres = {2, all_gpus},
                                          .cpus = 2,
                                          .seconds = LIMIT,
                                          .submit_time = NOW - elapsed,
                                          .start_time = NOW - elapsed,
                                          .end_time = NOW - elapsed + LIMIT};
    for (size_t i = 0; i < 2; i++)
        scene->nodes[i] = (struct gpustat_node){.gres_used = all_gpus[i], .cpus_used = 1};

    scene->query.request.seconds = LIMIT;
    scene->past.jobs = gpustat_alloc(&scene->pool, PAST_JOBS, sizeof *scene->past.jobs);
    scene->past.until = NOW;
    return scene;
}

static void release(struct scene *scene)
{
    gpustat_pool_release(&scene->pool);
    free(scene);
}

/* Jobs that ran so long, each submitted alone. In no partition, they do not come again. */
static struct gpustat_job *add_past(struct scene *scene, size_t count, int64_t uid, int64_t seconds)
{
    struct gpustat_job *first = &scene->past.jobs[scene->past.job_count];

    for (size_t i = 0; i < count; i++) {
        int64_t start = NOW - LIMIT - (int64_t)(1 + scene->past.job_count++) * 20 * MINUTE;
        first[i] = (struct gpustat_job){.user = "someone",
                                        .uid = uid,
                                        .seconds = LIMIT,
                                        .submit_time = start,
                                        .eligible_time = start,
                                        .start_time = start,
                                        .end_time = start + seconds};
    }
    return first;
}

static struct gpustat_job waiting_job(int64_t priority)
{
    return (struct gpustat_job){.user = "bob",
                                .uid = BOB,
                                .flags = GPUSTAT_JOB_PENDING,
                                .node_count = 2,
                                .per_node = "gres/gpu:4",
                                .mem_mib = GIB,
                                .seconds = LIMIT,
                                .priority = priority,
                                .submit_time = NOW - 5 * MINUTE,
                                .eligible_time = NOW};
}

static void expect_minutes(const struct scene *scene, const char *key, int64_t least, int64_t most)
{
    assert_true(answer(scene, key).known);
    assert_in_range(answer(scene, key).integer / MINUTE, least, most);
}

static void with_no_past_jobs_use_a_fifth_of_their_limits(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 115, 150);
    expect_minutes(scene, "wait_p90_s", 420, 510);
    assert_int_equal(answer(scene, "start_time").integer, NOW + LIMIT);
    assert_string_equal(answer(scene, "basis").text, "built_in");
    release(scene);
}

static void each_users_own_habit_counts(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 40, BOB, HOUR);
    add_past(scene, 40, ALICE, 5 * HOUR);
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 57, 64);
    expect_minutes(scene, "finish_p50_s", 340, 380);
    assert_string_equal(answer(scene, "basis").text, "own_jobs");
    assert_string_equal(answer(scene, "starts").text, "in 1 h");
    release(scene);
}

static void a_newcomer_is_taken_to_be_like_everyone(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 200, BOB + 1, 8 * HOUR);
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 460, 500);
    assert_string_equal(answer(scene, "basis").text, "all_jobs");
    release(scene);
}

static void only_a_users_latest_jobs_count(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 40, BOB, HOUR);
    add_past(scene, 200, BOB, 8 * HOUR);
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 57, 64);
    release(scene);
}

static void a_job_that_has_outlived_the_short_ones_is_a_long_one(void **state)
{
    (void)state;
    struct scene *scene = full_scene(2 * HOUR);
    add_past(scene, 10, BOB, 8 * HOUR);
    add_past(scene, 30, BOB, HOUR);
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 335, 385);
    release(scene);
}

static void a_sibling_that_has_ended_says_most(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 40, BOB, 8 * HOUR);
    struct gpustat_job *sibling = add_past(scene, 1, BOB, HOUR);
    scene->jobs[0].submit_time = sibling->submit_time;
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 57, 64);
    release(scene);
}

static void jobs_ahead_take_their_turns(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 200, BOB, HOUR);
    scene->jobs[1] = waiting_job(100);
    scene->jobs[2] = waiting_job(99);
    ask_fit(scene);

    expect_minutes(scene, "wait_p50_s", 170, 192);
    assert_true(answer(scene, "start_time").integer >= NOW + 3 * LIMIT);
    release(scene);
}

/* The wait of a job for both nodes, where small jobs have kept coming. */
static int64_t wait_among_arrivals(int64_t priority_type, int64_t weight_age)
{
    struct scene *scene = full_scene(0);
    add_past(scene, 40, BOB, HOUR);

    struct gpustat_job *jobs = add_past(scene, 300, BOB + 1, HOUR);
    for (size_t i = 0; i < 300; i++) {
        jobs[i].partition = "gpu";
        jobs[i].per_job = "gres/gpu:1";
        jobs[i].mem_mib = GIB;
        jobs[i].priority = 1000;
    }

    scene->schedule = (struct gpustat_schedule){
        .priority_type = priority_type, .weight_age = weight_age, .max_age = 10 * HOUR};
    scene->query.request.gpus = 4;
    scene->query.request.nodes = 2;
    ask_fit(scene);

    int64_t wait = answer(scene, "wait_p50_s").integer;
    release(scene);
    return wait / MINUTE;
}

static void later_jobs_count_until_age_puts_the_job_ahead_of_them(void **state)
{
    (void)state;

    assert_in_range(wait_among_arrivals(GPUSTAT_PRIORITY_BASIC, 0), 57, 64);
    assert_in_range(wait_among_arrivals(GPUSTAT_PRIORITY_MULTIFACTOR, 0), 24 * 60, 7 * 24 * 60);
    assert_in_range(wait_among_arrivals(GPUSTAT_PRIORITY_MULTIFACTOR, 5000), 2 * 60, 5 * 60);
}

/* Bob is ahead of alice, with six jobs to go, until he has used more than she has. */
static int64_t wait_by_fair_share(int64_t alices_usage, bool is_fair_tree)
{
    struct scene *scene = full_scene(0);
    struct gpustat_association associations[] = {
        {.id = 1, .account = "root", .raw_usage = alices_usage},
        {.id = 2,
         .parent_id = 1,
         .account = "root",
         .user = "alice",
         .uid = ALICE,
         .is_default = true,
         .level_share = GPUSTAT_MILLION / 2,
         .raw_usage = alices_usage,
         .priority_part = (int64_t)(is_fair_tree ? 500 : 250) * GPUSTAT_MILLION},
        {.id = 3,
         .parent_id = 1,
         .account = "root",
         .user = "bob",
         .uid = BOB,
         .is_default = true,
         .level_share = GPUSTAT_MILLION / 2,
         .priority_part = (int64_t)1000 * GPUSTAT_MILLION},
    };
    scene->policy = (struct gpustat_policy){.has_accounting = true,
                                            .gives_priority = true,
                                            .has_records = true,
                                            .association_count = 3,
                                            .associations = associations};
    gpustat_link_associations(&scene->pool, &scene->policy);
    scene->schedule = (struct gpustat_schedule){.priority_type = GPUSTAT_PRIORITY_MULTIFACTOR,
                                                .weight_fair_share = 1000,
                                                .is_fair_tree = is_fair_tree};

    add_past(scene, 200, BOB, HOUR);
    for (size_t i = 1; i <= 6; i++)
        scene->jobs[i] = waiting_job(1000);
    ask_fit(scene);

    int64_t wait = answer(scene, "wait_p50_s").integer;
    release(scene);
    return wait / MINUTE;
}

static void fair_share_moves_as_jobs_run(void **state)
{
    (void)state;

    /* Each of his jobs is billed two CPUs. */
    for (int is_fair_tree = 0; is_fair_tree <= 1; is_fair_tree++) {
        assert_in_range(wait_by_fair_share(5 * HOUR, is_fair_tree), 170, 192);
        assert_in_range(wait_by_fair_share(1000 * HOUR, is_fair_tree), 400, 445);
    }
}

static void an_array_goes_in_rounds(void **state)
{
    (void)state;
    static const struct {
        int64_t tasks, throttle, now, rounds;
        const char *words;
    } cases[] = {
        {6, 0, 6, 1, "6 tasks on a100 in gpu: all start now."},
        {24, 0, 8, 3,
         "24 tasks on a100 in gpu: 8 start now, and about 8 run at a time (as GPUs come free)."},
        {12, 3, 3, 4, "12 tasks on a100 in gpu: 3 start now, and 3 run at a time (your %3)."},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct scene *scene = full_scene(0);
        scene->jobs[0].user = NULL;
        memset(scene->nodes, 0, sizeof scene->nodes);
        add_past(scene, 200, ALICE, HOUR);
        scene->query.request.array_tasks = cases[i].tasks;
        scene->query.request.array_limit = cases[i].throttle;
        ask_fit(scene);

        assert_int_equal(answer(scene, "tasks_now").integer, cases[i].now);
        assert_true(answer(scene, "gpu_hours").real == 10.0 * (double)cases[i].tasks);
        expect_minutes(scene, "wait_p90_s", 0, 0);
        expect_minutes(scene, "finish_p50_s", 58 * cases[i].rounds, 66 * cases[i].rounds);
        assert_string_equal(scene->report.lead.at[0].text, cases[i].words);
        release(scene);
    }
}

static void a_queue_too_long_to_follow_has_no_number(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 200, BOB, MINUTE);
    scene->jobs[1] = waiting_job(100);
    scene->jobs[1].array_id = 2;
    scene->jobs[1].array_tasks = 1000000;
    ask_fit(scene);

    assert_false(answer(scene, "wait_p50_s").known || answer(scene, "wait_p90_s").known);
    expect_minutes(scene, "horizon_s", 60, (int64_t)28 * 24 * 60);
    assert_non_null(
        strstr(scene->report.lead.at[0].text, "Must wait on a100 in gpu; the forecast was cut"));
    assert_non_null(strstr(scene->report.warnings.items[0], "cut short"));
    release(scene);
}

static void a_change_to_a_job_that_cannot_run_has_its_forecast(void **state)
{
    (void)state;
    struct scene *scene = full_scene(0);
    add_past(scene, 200, BOB, HOUR);
    scene->query.request.gpus = 8;
    ask_fit(scene);

    assert_string_equal(
        scene->report.lead.at[1].text,
        "With its GPUs split over 2 nodes, it likely starts in about 1 h on a100 in gpu:");
    release(scene);
}

static void estimates_are_rounded_for_people(void **state)
{
    (void)state;
    static const struct {
        int64_t seconds;
        const char *text;
    } cases[] = {{5, "1 min"},         {7 * MINUTE + 29, "7 min"}, {23 * MINUTE, "25 min"},
                 {58 * MINUTE, "1 h"}, {98 * MINUTE, "1 h 40"},    {260 * MINUTE, "4 h 30"},
                 {47 * HOUR, "47 h"},  {48 * HOUR - 1, "2 days"},  {61 * HOUR, "2.5 days"}};
    struct gpustat_pool pool = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        assert_string_equal(gpustat_estimate_text(&pool, cases[i].seconds), cases[i].text);
    gpustat_pool_release(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_past_jobs_use_a_fifth_of_their_limits),
        cmocka_unit_test(each_users_own_habit_counts),
        cmocka_unit_test(a_newcomer_is_taken_to_be_like_everyone),
        cmocka_unit_test(only_a_users_latest_jobs_count),
        cmocka_unit_test(a_job_that_has_outlived_the_short_ones_is_a_long_one),
        cmocka_unit_test(a_sibling_that_has_ended_says_most),
        cmocka_unit_test(jobs_ahead_take_their_turns),
        cmocka_unit_test(later_jobs_count_until_age_puts_the_job_ahead_of_them),
        cmocka_unit_test(fair_share_moves_as_jobs_run),
        cmocka_unit_test(an_array_goes_in_rounds),
        cmocka_unit_test(a_queue_too_long_to_follow_has_no_number),
        cmocka_unit_test(a_change_to_a_job_that_cannot_run_has_its_forecast),
        cmocka_unit_test(estimates_are_rounded_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
