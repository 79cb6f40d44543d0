/* The table of settings, the views' use of it, and the site file's syntax. */
#include "unit.h"

#include "client/frontend.h"
#include "client/settings/table.h"

#include <inttypes.h>

TEST(each_setting_has_its_own_name_letter_and_value)
{
    size_t with_value = 0;
    for (size_t i = 0; i < gpustat_setting_count; i++)
        with_value += !gpustat_setting_table[i].job_option;
    assert_int_equal(with_value * sizeof(struct gpustat_value), sizeof(struct gpustat_settings));

    for (size_t i = 0; i < gpustat_setting_count; i++)
        for (size_t j = 0; j < i; j++) {
            const struct gpustat_setting *a = &gpustat_setting_table[i];
            const struct gpustat_setting *b = &gpustat_setting_table[j];
            assert_string_not_equal(a->name, b->name);
            assert_true(a->job_option || b->job_option || a->offset != b->offset);
            assert_true(!a->letter || a->letter != b->letter);
        }
}

static void check_default(const struct gpustat_setting *setting, const char *text)
{
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    struct gpustat_value value = {0};

    gpustat_offer_value(&pool, &value, setting, text, GPUSTAT_SET_BY_DEFAULT);
    if (gpustat_parse_value(&pool, &value, setting->name, &error) < 0)
        fail_msg("%s", gpustat_error_text(&error));
    gpustat_pool_release(&pool);
}

TEST(views_name_settings_that_exist_and_have_valid_defaults)
{
    for (const struct gpustat_view_entry *const *entry = gpustat_views; *entry; entry++)
        for (struct gpustat_span rest = gpustat_span_of((*entry)->takes), name;
             gpustat_span_next(&rest, ',', &name);) {
            const struct gpustat_setting *setting = gpustat_find_setting(name);
            if (!setting)
                fail_msg("%s takes '%.*s'", (*entry)->view->name, GPUSTAT_SPAN_ARGS(name));
            else if (gpustat_default_in(*entry, setting))
                check_default(setting, gpustat_default_in(*entry, setting));
        }
}

/* The settings, the types and the problems, on one line. */
static const char *read_site(struct gpustat_pool *pool, struct gpustat_span text)
{
    struct gpustat_site site = {0};
    gpustat_parse_site_file(pool, text, "f", &site);

    struct gpustat_list parts = site.settings;
    for (size_t i = 0; i < site.types.count; i++) {
        const struct gpustat_site_type *type = &site.types.at[i];
        gpustat_list_add(pool, &parts,
                         gpustat_print(pool, "%s: %s %" PRId64 " %g", type->name,
                                       type->model ? type->model : "-", type->mem_mib, type->rate));
    }
    for (size_t i = 0; i < site.problems.count; i++)
        gpustat_list_add(pool, &parts, site.problems.items[i]);
    return gpustat_list_join(pool, &parts, " | ");
}

TEST(site_files)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"# only a comment\n\n  \t\n", ""},
        {"MinCPUs=4", "min-cpus=4"},
        {"mincpus=4  # as --min-cpus\r\nMINMEM=16G\r\n", "min-cpus=4 | min-mem=16G"},
        {"  MinCPUs = 4\tMinMem =16G", "min-cpus=4 | min-mem=16G"},
        {"SSH=\"ssh -J jump\" Fanout=8", "ssh=ssh -J jump | fanout=8"},
        {"Cache=/var/\\\r\ncache\r\n", "cache=/var/cache"},
        {"# rates\rType=a Rate=1.50\rType=b \\\r Rate=2\r\n", "a: - 0 1.5 | b: - 0 2"},
        {"Share=yes", "share=yes"},
        {"Cache=/a\\#b#c", "cache=/a#b"},
        {"Type=a100l Model=a100 Memory=80G Rate=1.50", "a100l: a100 81920 1.5"},
        {"Type=a \\\n  Model=a100 \\ # more\n  Rate=0\nFanout=2", "fanout=2 | a: a100 0 0"},
        {"Type=a Model=a100\ntype=A rate=2\nType=b", "a: a100 0 2 | b: - 0 nan"},

        {"\nMinCPUs=four\nMinMem=1G",
         "min-mem=1G | f, line 2: bad MinCPUs 'four'; give a whole number from 1 to 65535"},
        {"Type=a \\\n Rate=1\nMinMem=1G Fanout=0",
         "a: - 0 1 | f, line 3: bad Fanout '0'; give a whole number from 1 to 4096"},
        {"MinCPU=4",
         "f, line 1: no key 'MinCPU' (did you mean MinCPUs?); the keys are: Cache, "
         "Fanout, HistoryLog, HostTimeout, IdleAfter, IdleExempt, IdleProgram, MaxAge, MinCPUs, "
         "MinMem, SSH, SampleDir, Share, Timeout, Type"},
        {"MinCPUs 4", "f, line 1: 'MinCPUs 4' is not Key=value; put a value with spaces in quotes"},
        {"Type=a Model= Memory=80G", "f, line 1: Model has no value; give one, or remove it"},
        {"MinCPUs=", "f, line 1: MinCPUs has no value; give one, or remove it"},
        {"SSH=\"ssh", "f, line 1: the quote after SSH= is not closed; close it"},
        {"Cache=state.json", "f, line 1: bad Cache 'state.json'; give a path that starts with /"},
        {"Rate=1", "f, line 1: Rate belongs on a line that starts with Type=NAME; move it there"},
        {"Type=a Rate=1,50",
         "f, line 1: bad Rate '1,50'; give the price of a GPU-hour, such as 1.50"},
        {"Type=a,b Rate=1", "f, line 1: bad Type 'a,b'; give each type a line of its own"},
        {"\r\rType=\"a100 Rate=1.50\"", "f, line 3: bad Type 'a100 Rate=1.50'; give one name, and "
                                        "leave the other keys outside its quotes"},
        {"Type=a Model=\"a100 Rate=1\"", "f, line 1: bad Model 'a100 Rate=1'; give one name, and "
                                         "leave the other keys outside its quotes"},
        {"Type=a MinCPUs=1",
         "f, line 1: a Type line has no key 'MinCPUs'; it takes Model, Memory and Rate"},
    };

    struct gpustat_pool pool = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        expect(cases[i][0], read_site(&pool, gpustat_span_of(cases[i][0])), cases[i][1]);

    expect("a NUL", read_site(&pool, (struct gpustat_span){"MinCPUs=4\0x", 11}),
           "f, line 1: this is not text; write Key=value");
    gpustat_pool_release(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_setting_has_its_own_name_letter_and_value),
        cmocka_unit_test(views_name_settings_that_exist_and_have_valid_defaults),
        cmocka_unit_test(site_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
