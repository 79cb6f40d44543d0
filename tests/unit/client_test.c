/* The library's interface, on the stored snapshot. */
#include "unit.h"

#include "gpustat/gpustat.h"

#include <stdlib.h>
#include <time.h>

#define SNAPSHOT FIXTURES "/snapshot-1.json"
#define FROM "from=" SNAPSHOT

/* Frees the question and closes the client before it returns. */
static struct gpustat_report *run(struct gpustat_client *client, const char *view,
                                  const char *const *settings, struct gpustat_error *error)
{
    struct gpustat_question *question = gpustat_question_new(client, view, settings, error);
    struct gpustat_report *report = gpustat_client_run(client, question, error);

    gpustat_question_free(question);
    gpustat_client_close(client);
    return report;
}

TEST(a_report_outlives_its_client)
{
    const char *settings[] = {FROM, "type=a100", "sort=-gpus,user", NULL};
    struct gpustat_error error = {0};
    struct gpustat_report *report =
        run(gpustat_client_open(NULL, &error), "users", settings, &error);

    assert_non_null(report);
    assert_string_equal(gpustat_report_cell(report, report->rows.at[0], "user").text, "bin");
    assert_int_equal(gpustat_report_cell(report, report->totals.at[0], "gpus").integer, 8);
    assert_false(gpustat_report_cell(report, report->rows.at[0], "account").known);
    assert_false(gpustat_report_cell(report, report->rows.at[0], "nonsense").known);

    struct gpustat_style style = {.format = GPUSTAT_CSV, .columns = "user,gpus"};
    struct gpustat_buffer text = {0};
    assert_int_equal(gpustat_render(report, &style, &text, &error), 0);
    assert_string_equal(text.data, "user,gpus\r\nbin,3\r\ndaemon,3\r\nman,2\r\n");

    gpustat_buffer_release(&text);
    gpustat_report_free(report);
}

TEST(mistakes)
{
    static const char *const cases[][3] = {
        {"sumary", NULL, "no view 'sumary' (did you mean summary?)"},
        {NULL, "partiton=gpu", "no setting 'partiton'"},
        {NULL, "partition", "--partition needs a value"},
        {NULL, "all=no", "--all takes no value"},
        {NULL, "who", "summary has no use for --who"},
        {NULL, "min-cpus=0", "bad --min-cpus '0'"},
        {NULL, "columns=usd", "no column 'usd'"},
        {"allocation", NULL, "allocation needs --job"},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_error error = {0};
        const char *settings[] = {cases[i][1], NULL};

        assert_null(run(gpustat_client_open(NULL, &error), cases[i][0], settings, &error));
        assert_int_equal(error.status, GPUSTAT_USAGE);
        if (!strstr(gpustat_error_text(&error), cases[i][2]))
            fail_msg("'%s' lacks '%s'", gpustat_error_text(&error), cases[i][2]);
        gpustat_error_clear(&error);
    }
}

static int64_t count_available(const struct gpustat_door *frontend, const char *setting)
{
    const char *settings[] = {FROM, "nodelist=busy", setting, NULL};
    struct gpustat_error error = {0};
    struct gpustat_report *report =
        run(gpustat_client_open(frontend, &error), NULL, settings, &error);
    assert_non_null(report);

    int64_t available = gpustat_report_cell(report, report->totals.at[0], "available").integer;
    gpustat_report_free(report);
    return available;
}

TEST(a_frontends_defaults_yield_to_the_caller)
{
    const struct gpustat_door frontend = {.defaults =
                                              (const char *[]){"min-cpus=99", "fanout=2", NULL}};

    assert_int_equal(count_available(NULL, NULL), 4);
    assert_int_equal(count_available(&frontend, NULL), 0);
    assert_int_equal(count_available(&frontend, "min-cpus=1"), 4);
}

TEST(an_embedded_client_reads_no_log)
{
    const char *settings[] = {"log=" FIXTURES "/history-1.jsonl", NULL};
    struct gpustat_error error = {0};

    assert_null(run(gpustat_client_open_embedded(NULL, &error), "history", settings, &error));
    assert_non_null(strstr(gpustat_error_text(&error), "cannot run inside a Slurm command"));
    gpustat_error_clear(&error);
}

TEST(a_relative_time_counts_from_each_run)
{
    const char *settings[] = {"log=" FIXTURES "/history-1.jsonl", "since=1970-01-02",
                              "until=now+9999days", NULL};
    struct gpustat_error error = {0};
    struct gpustat_client *client = gpustat_client_open(NULL, &error);
    struct gpustat_question *question = gpustat_question_new(client, "history", settings, &error);

    struct gpustat_report *first = gpustat_client_run(client, question, &error);
    nanosleep(&(struct timespec){1, 100000000}, NULL);
    struct gpustat_report *second = gpustat_client_run(client, question, &error);
    assert_true(first && second && second->until > first->until && second->since == first->since);

    gpustat_report_free(first);
    gpustat_report_free(second);
    gpustat_question_free(question);
    gpustat_client_close(client);
}

TEST(null_passes_down_a_chain)
{
    struct gpustat_error error = {0};

    assert_null(run(NULL, "nodes", NULL, &error));
    assert_int_equal(error.status, GPUSTAT_OK);
    assert_int_equal(gpustat_question_style(NULL).format, GPUSTAT_TABLE);
    assert_true(gpustat_client_least_interval(NULL) == 0);
}

int main(void)
{
    setenv("SLURM_CONF", "/nonexistent/slurm.conf", 1);
    unsetenv("SLURM_GPUSTAT_CONF");

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_outlives_its_client),
        cmocka_unit_test(mistakes),
        cmocka_unit_test(a_frontends_defaults_yield_to_the_caller),
        cmocka_unit_test(an_embedded_client_reads_no_log),
        cmocka_unit_test(a_relative_time_counts_from_each_run),
        cmocka_unit_test(null_passes_down_a_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
