#include "unit.h"

#include "acct/sacct/times.h"
#include "util/units.h"

#include <stdio.h>

#include <stdlib.h>
#include <time.h>

struct example {
    const char *text;
    int64_t value; /* -1 if it is refused */
};

static void check(bool (*parse)(const char *, int64_t *), const struct example *examples,
                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value = 0;
        if ((parse(examples[i].text, &value) ? value : -1) != examples[i].value)
            fail_msg("'%s' was misread", examples[i].text);
    }
}

TEST(sizes)
{
    static const struct example examples[] = {
        {"0", 0},          {"4096", 4096}, {"100G", 102400}, {"100gb", 102400},
        {"2TiB", 2097152}, {"1025K", 2},   {"12Q", -1},      {"1.5G", -1},
        {"G", -1},         {"-1", -1},     {"1GG", -1},      {"99999999999T", -1}};
    check(gpustat_parse_size, examples, GPUSTAT_COUNT(examples));
}

TEST(durations)
{
    static const struct example examples[] = {{"90", 5400},
                                              {"1:30", 90},
                                              {"4:00:00", 14400},
                                              {"2-3", 183600},
                                              {"2-3:04", 183840},
                                              {"2-03:04:05", 183845},
                                              {"unlimited", GPUSTAT_UNLIMITED},
                                              {"4h", -1},
                                              {"1:2:3:4", -1},
                                              {"-5", -1},
                                              {"1-", -1},
                                              {"", -1}};
    check(gpustat_parse_duration, examples, GPUSTAT_COUNT(examples));
}

TEST(times)
{
    /* It is 2026-12-25 06:00 in a zone one hour ahead of UTC. */
    static const char *const cases[][2] = {{"2026-12-01", "2026-11-30T23:00:00Z"},
                                           {"2026-07-01T12:30", "2026-07-01T10:30:00Z"},
                                           {"2026-12-01T12:30:15Z", "2026-12-01T12:30:15Z"},
                                           {"2026-12-01T12:30:15-05:30", "2026-12-01T18:00:15Z"},
                                           {"12/24", "2026-12-23T23:00:00Z"},
                                           {"122425", "2025-12-23T23:00:00Z"},
                                           {"12.24.25", "2025-12-23T23:00:00Z"},
                                           {"12/24-13:05", "2026-12-24T12:05:00Z"},
                                           {"3:15 PM", "2026-12-25T14:15:00Z"},
                                           {"yesterday", "2026-12-23T23:00:00Z"},
                                           {"noon", "2026-12-25T11:00:00Z"},
                                           {"now", "2026-12-25T05:00:00Z"},
                                           {"now-2hours", "2026-12-25T03:00:00Z"},
                                           {"NOW-1Days", "2026-12-24T05:00:00Z"},
                                           {"2026-12-1", "2026-11-30T23:00:00Z"},
                                           {"2026-1-15T08:00", "2026-01-15T07:00:00Z"},
                                           {"uts1700000000", "2023-11-14T22:13:20Z"},
                                           {"1M", "-"},
                                           {"now+90", "2026-12-25T05:01:30Z"},
                                           {"7d", "2026-12-18T05:00:00Z"},
                                           {"2024-02-29", "2024-02-28T23:00:00Z"},
                                           {"2026-02-31", "-"},
                                           {"2026-02-29", "-"},
                                           {"02/31", "-"},
                                           {"25:00", "-"},
                                           {"7", "-"},
                                           {"7x", "-"},
                                           {"teatime", "-"},
                                           {"now-", "-"},
                                           {"2026-12-01T", "-"}};
    struct gpustat_pool pool = {0};
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        int64_t time = 0;
        bool read = gpustat_parse_time(cases[i][0], 1798174800, &time);
        expect(cases[i][0], read ? gpustat_time_text(&pool, time, GPUSTAT_UTC) : "-", cases[i][1]);
    }
    gpustat_pool_release(&pool);
}

TEST(a_serial_date_has_only_digits)
{
    static struct gpustat_known_days days;
    static const char cut[] = {'4', '6', '3', '8', '1', '.', '2', '\0', '5', '\0'};
    struct gpustat_cell_time time;

    assert_true(gpustat_read_cell_time(&days, gpustat_span_of("46381.25"), &time));
    assert_false(gpustat_read_cell_time(&days, (struct gpustat_span){cut, sizeof cut - 1}, &time));
}

TEST(a_remembered_day_reads_as_a_new_one)
{
    static struct gpustat_known_days days;
    uint64_t seed = 1;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);

    /* The last days of March, when clocks change, and of February, which do not all exist. */
    for (int round = 0; round < ROUNDS; round++) {
        char text[64];
        int year = 2020 + pick(&seed, 9);
        int month = 2 + pick(&seed, 2);
        int day = 24 + pick(&seed, 8);
        (void)snprintf(text, sizeof text, "%d-%02d-%02dT%02d:30:59", year, month, day,
                       pick(&seed, 24));

        int64_t wanted = 0;
        struct gpustat_cell_time time;
        bool exists = gpustat_parse_time(text, 0, &wanted);
        assert_int_equal(gpustat_read_cell_time(&days, gpustat_span_of(text), &time), exists);
        assert_true(!exists || time.at[GPUSTAT_DAY_FIRST] == wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes), cmocka_unit_test(durations),
                                       cmocka_unit_test(times),
                                       cmocka_unit_test(a_serial_date_has_only_digits),
                                       cmocka_unit_test(a_remembered_day_reads_as_a_new_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
