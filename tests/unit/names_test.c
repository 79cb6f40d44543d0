/* GPU models, feature expressions, host ranges and escaping. */
#include "unit.h"

#include "cluster/gpu_model.h"
#include "cluster/gres.h"
#include "util/hostlist.h"

TEST(models_of_types)
{
    static const char *const cases[][2] = {
        {"nvidia_h100_80gb_hbm3", "h100"},
        {"H100-PCIE", "h100"},
        {"a40", "a40"},
        {"rtx_a400", "a400"},
        {"a4000", "a4000"},
        {"l4", "l4"},
        {"NVIDIA_L40S", "l40s"},
        {"gh200", "gh200"},
        {"rtx_2080-ti", "rtx2080ti"},
        {"2080ti", "rtx2080ti"},
        {"3090", "rtx3090"},
        {"quadro_rtx_6000", "rtx6000"},
        {"rtx_6000_ada", "rtx6000ada"},
        {"nvidia_a100_1g.10gb", "a100_1g.10gb"},
        {"1g.10gb", "1g.10gb"},
        {"a100_mig", "a100_mig"},
        {"a100_80gb", "a100"},
        {"Future_X9", "future_x9"},
        {"a6000_ada", "rtx6000ada"},
        {"RTX-A6000", "a6000"},
        {"rtxa5000", "a5000"},
        {"ada6000", "rtx6000ada"},
        {"5000_ada", "rtx5000ada"},
        {"nvidia_rtx_4000_ada_generation", "rtx4000ada"},
        {"rtx_6000_pro", "rtxpro6000"},
        {"pro6000", "rtxpro6000"},
        {"6000pro_maxq", "rtxpro6000"},
        {"rtx6000_blackwell", "rtxpro6000"},
        {"nvidia_rtx_pro_6000_blackwell_server_edition", "rtxpro6000"},
        {"rtx_pro_6000_2g.48gb", "rtxpro6000_2g.48gb"},
        {"rtx5000", "rtx5000"},
        {"a100l", "a100"},
        {"a100_prod", "a100"},
        {"v100l", "v100"},
        {"teslav100", "v100"},
        {"teslap100", "p100"},
        {"Tesla_V100S-PCIE-32GB", "v100s"},
        {"v100-sxm2-16gb", "v100"},
        {"v100d32q", "v100"},
        {"k20m", "k20"},
        {"a100-40", "a100"},
        {"a100_4", "a100"},
        {"a100_x4", "a100"},
        {"a100_sxm4_80gb", "a100"},
        {"a100sxm4", "a100"},
        {"h100_nvl_96gb", "h100"},
        {"nvidia_gh200_480gb", "gh200"},
        {"l40_s", "l40s"},
        {"980gtx", "gtx980"},
        {"geforce_rtx_2080_super", "rtx2080super"},
        {"1080Ti", "gtx1080ti"},
        {"titan_xp", "titanxp"},
        {"rtx_titan", "titanrtx"},
        {"amd_instinct_mi355_oam", "mi355x"},
        {"mi250x", "mi250x"},
        {"a100_10g", "a100_10gb"},
        {"a100-20", "a100_20gb"},
        {"a100_3g", "a100_3g"},
        {"h100-47", "h100_47gb"},
        {"h100_40gb", "h100_40gb"},
        {"a100l.2g.20gb", "a100_2g.20gb"},
        {"a100_1g_10gb", "a100_1g.10gb"},
        {"nvidia_a100_80gb_pcie_3g.40gb", "a100_3g.40gb"},
        {"a100_1c.3g.40gb", "a100_1c.3g.40gb"},
        {"h200_1g.18gb+me", "h200_1g.18gb+me"},
    };
    struct gpustat_pool pool = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        expect(cases[i][0], gpustat_model_of_type(&pool, cases[i][0]), cases[i][1]);
    gpustat_pool_release(&pool);
}

TEST(names_in_doubt_are_left_alone)
{
    static const char *const names[] = {"rtx6000_96gb",
                                        "rtx_6000_bw",
                                        "a6000_pro",
                                        "rtx_4000_sff_ada",
                                        "rtx4090_laptop",
                                        "rtx4090d",
                                        "rtx_4070_ti_super",
                                        "k20x",
                                        "a100x",
                                        "a100_v100",
                                        "a40-8q",
                                        "grid_v100d-8q",
                                        "mi300",
                                        "quadro_6000",
                                        "radeon_pro_5000",
                                        "a_100",
                                        "rx5090",
                                        "mi300x_cpx",
                                        "a100_80gb_40gb",
                                        "a100-3-40",
                                        "a100_sliced",
                                        "intel_arc_pro_a40",
                                        "a6000_bw",
                                        "ampere_rtx6000",
                                        "p6000_blackwell",
                                        "titanx_p",
                                        "k20_x",
                                        "ti_1080",
                                        "rtx2080_s",
                                        "rtx4090_d",
                                        "grace_h100",
                                        "rtx_pro_6000_1g.24gb-me"};
    struct gpustat_pool pool = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(names); i++)
        expect(names[i], gpustat_model_of_type(&pool, names[i]), names[i]);
    gpustat_pool_release(&pool);
}

TEST(slices)
{
    assert_true(gpustat_is_mig_type("h100-47") && gpustat_is_mig_type("a100l.2g.20gb"));
    assert_true(gpustat_is_mig_type("1g.10gb") && gpustat_is_mig_type("a100mig"));
    assert_false(gpustat_is_mig_type("a100-40g") || gpustat_is_mig_type("v100_16gb"));
}

TEST(models_of_features)
{
    static const char *const cases[][2] = {
        {"ib,H100", "h100"}, {"GPU_SKU:A100_SXM4,a100-80g", "a100"},
        {"a100,v100", "-"},  {"rack_a10,ib", "-"},
        {"3090", "-"},       {"xh100", "-"},
        {"", "-"},           {"a100_10g", "-"},
        {"a2,p4", "-"},      {"GPU_SKU:RTX_2080Ti,GPU_MEM:11GB", "rtx2080ti"},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        const char *model = gpustat_model_of_features(cases[i][0], &(struct gpustat_span){0});
        expect(cases[i][0], model ? model : "-", cases[i][1]);
    }
}

TEST(constraints)
{
    static const struct {
        const char *expression;
        int holds;
    } cases[] = {{"ib", 1},       {"i", 0},    {"ib&h100", 1},
                 {"ib,x", 0},     {"x|ib", 1}, {"ib|x&y", 0},
                 {"ib|(x&y)", 1}, {"ib&", -1}, {"(ib", -1},
                 {"ib*2", -1},    {"", -1},    {"(((((((((((((((((ib)))))))))))))))))", -1}};
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++)
        assert_int_equal(gpustat_constraint_holds(cases[i].expression, "h100,ib"), cases[i].holds);
}

TEST(host_ranges)
{
    static const char *const cases[][3] = {
        {"g[08-10,3],x", "g08,g09,g10,g3,x", "g[08-10,3],x"},
        {"g[9-11]", "g9,g10,g11", "g[9-11]"},
        {"r[1-2]n[1-2]-ib", "r1n1-ib,r1n2-ib,r2n1-ib,r2n2-ib", "r1n1-ib,r1n2-ib,r2n1-ib,r2n2-ib"},
        {"g9,g010", "g9,g010", "g[9,010]"},
    };
    static const char *const bad[] = {
        "g[1", "g1]", "g[]", "g[2-1]", "g[a]", "g[1,]", "g[0-9999999999]"};
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_list hosts = {0};
        struct gpustat_buffer ranges = {0};
        assert_int_equal(
            gpustat_hostlist_expand(&pool, gpustat_span_of(cases[i][0]), &hosts, &error), 0);
        expect(cases[i][0], gpustat_list_join(&pool, &hosts, ","), cases[i][1]);
        gpustat_hostlist_compress(&ranges, &hosts);
        expect(cases[i][1], gpustat_buffer_keep(&ranges, &pool), cases[i][2]);
    }
    for (size_t i = 0; i < GPUSTAT_COUNT(bad); i++)
        assert_int_equal(gpustat_hostlist_expand(&pool, gpustat_span_of(bad[i]),
                                                 &(struct gpustat_list){0}, &error),
                         -1);
    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
}

TEST(natural_order)
{
    struct gpustat_pool pool = {0};
    struct gpustat_list names = {0};
    gpustat_list_split(&pool, &names, "g10,g2,g02,g,g1b,a99999999999999999999,a100,g1");
    gpustat_list_sort(&names);
    assert_string_equal(gpustat_list_join(&pool, &names, ","),
                        "a100,a99999999999999999999,g,g02,g1,g1b,g2,g10");
    gpustat_pool_release(&pool);
}

TEST(other_peoples_text)
{
    static const char *const cases[][2] = {
        {"a\033[2J\r\n", "a\\x1b[2J\\x0d\\x0a"},
        {"\xc2\x9b", "\\x9b"},
        {"é\xff", "é\xef\xbf\xbd"},
        {"\xe2\x80\xae"
         "x\xe2\x80\xac",
         "\\u202ex\\u202c"},
        {"\xc0\xaf", "\xef\xbf\xbd\xef\xbf\xbd"},
        {"😀", "😀"},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(cases); i++) {
        struct gpustat_buffer safe = {0};
        gpustat_put_safe(&safe, cases[i][0], GPUSTAT_SHOW_CONTROLS);
        assert_string_equal(safe.data, cases[i][1]);
        gpustat_buffer_release(&safe);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_of_types), cmocka_unit_test(names_in_doubt_are_left_alone),
        cmocka_unit_test(slices),          cmocka_unit_test(models_of_features),
        cmocka_unit_test(constraints),     cmocka_unit_test(host_ranges),
        cmocka_unit_test(natural_order),   cmocka_unit_test(other_peoples_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
