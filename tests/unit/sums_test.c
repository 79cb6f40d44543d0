/* When a run's samples are enough for a summary, and the stored sums. */
#include "unit.h"

#include "acct/usage.h"
#include "store/sample_dir.h"

#include <inttypes.h>

static const char *read_back(struct gpustat_pool *pool, const char *summary)
{
    struct gpustat_jobstats reader = {0};
    struct gpustat_gpu_util util;
    assert_int_equal(gpustat_read_jobstats(&reader, gpustat_span_of(summary), &util),
                     GPUSTAT_SUMMARY_READ);
    gpustat_jobstats_release(&reader);

    if (util.zero + util.busy == 0)
        return summary;
    return gpustat_print(pool, "%" PRId64 " at 0, sum %g, peak %" PRId64, util.zero,
                         util.percent_sum, util.peak_mib);
}

TEST(enough_samples)
{
    /* One GPU. Times are in minutes, and the run begins at 0. */
    static const struct {
        const char *name;
        int64_t rounds, samples, unclear, util_sum, gap, seen, end;
        const char *wanted;
    } cases[] = {
        {"two samples", 2, 2, 0, 0, 0, 2, 3, "JS1:Short"},
        {"two in an hour", 2, 2, 0, 100, 0, 2, 60, "JS1:None"},
        {"three", 3, 3, 0, 100, 0, 3, 3, "0 at 0, sum 33.3, peak 7"},
        {"one blip in a week", 10080, 10080, 0, 1, 0, 10080, 10080, "0 at 0, sum 0.1, peak 7"},
        {"a zero with 9% missed", 100, 91, 0, 0, 0, 100, 100, "1 at 0, sum 0, peak 7"},
        {"a zero with 11% missed", 100, 89, 0, 0, 0, 100, 100, "JS1:None"},
        {"a zero with 2% unclear", 100, 98, 2, 0, 0, 100, 100, "JS1:None"},
        {"a zero, first seen late", 80, 80, 0, 0, 20, 100, 100, "JS1:None"},
        {"a zero, last seen early", 80, 80, 0, 0, 0, 80, 100, "JS1:None"},
        {"a mean with 40% missed", 60, 60, 0, 3000, 40, 100, 100, "0 at 0, sum 50, peak 7"},
        {"a mean with 60% missed", 100, 40, 0, 2000, 0, 100, 100, "JS1:None"},
        {"a mean with 4% unclear", 100, 96, 4, 960, 0, 100, 100, "0 at 0, sum 10, peak 7"},
        {"a mean with 6% unclear", 100, 94, 6, 940, 0, 100, 100, "JS1:None"},
        {"an end before the start", 9, 9, 0, 90, 0, 9, -60, "0 at 0, sum 10, peak 7"},
    };
    struct gpustat_pool pool = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_gpu_sums gpu = {.util_sum = cases[i].util_sum, .peak_mib = 7, .card_mib = 9};
        struct gpustat_node_sums node = {.name = "a",
                                         .gpus = 1,
                                         .samples = cases[i].samples,
                                         .unclear = cases[i].unclear,
                                         .each = &gpu};
        struct gpustat_run_sums run = {.rounds = cases[i].rounds,
                                       .gap_s = 60 * cases[i].gap,
                                       .seen = 60 * cases[i].seen,
                                       .node_count = 1,
                                       .nodes = &node};
        struct gpustat_run_record record = {.end = 60 * cases[i].end,
                                            .elapsed = 60 * gpustat_max(0, cases[i].end)};
        expect(cases[i].name, read_back(&pool, gpustat_summarise(&pool, &run, &record)),
               cases[i].wanted);
    }
    gpustat_pool_release(&pool);
}

TEST(format_1)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_buffer stored = {0}, written = {0};
    struct gpustat_sums sums = {0};
    assert_int_equal(gpustat_read_file(FIXTURES "/sums-1.txt", "", 1000, &stored, &error), 0);
    assert_int_equal(gpustat_parse_sums(&pool, gpustat_buffer_span(&stored), "", &sums, &error), 0);

    const struct gpustat_run_sums *idle = gpustat_sums_of_record(&sums, 41, 1798992800, 0);
    assert_true(idle->notified && idle->uid == 1001 && gpustat_idle_seconds(idle) == 7140);

    const struct gpustat_run_sums *ended =
        gpustat_sums_of_record(&sums, 42, 1798996400, 1798999970);
    struct gpustat_run_record record = {.end = 1798999970, .elapsed = 3570, .gpus = 2};
    expect("ended", read_back(&pool, gpustat_summarise(&pool, ended, &record)),
           "0 at 0, sum 133, peak 60000");
    record.gpus = 3;
    expect("a GPU more", gpustat_summarise(&pool, ended, &record), "JS1:None");

    gpustat_put_sums(&written, &sums, sums.runs, sums.count);
    assert_string_equal(written.data, stored.data);

    gpustat_buffer_release(&stored);
    gpustat_buffer_release(&written);
    gpustat_pool_release(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enough_samples),
        cmocka_unit_test(format_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
