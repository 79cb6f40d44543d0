/* The memory of GPUs, from the names that sites give them. */
#include "unit.h"

#include "cluster/gpu_model.h"

#define GIB 1024

struct example {
    const char *type, *features;
    int64_t gb;       /* 0 for unknown */
    int64_t least_gb; /* if it is */
};

/* clang-format off */
static const struct example examples[] = {
    /* In the type. */
    {"a100-40gb", .gb = 40}, {"a100_80gb", .gb = 80}, {"NVIDIA_H100_80GB_HBM3", .gb = 80},
    {"v100_32", .gb = 32}, {"h100_nvl", .gb = 94}, {"mi100_34gb", .gb = 32},
    {"48gb", .gb = 48}, {"newcard_64gb", .gb = 64}, {"a100_80gb", "40gb", .gb = 80},

    /* A slice has its own. */
    {"a100_3g.20gb", "a100-40g", .gb = 20}, {"h200_3g.71gb", .gb = 71}, {"1g.10gb", .gb = 10},
    {"nvidia_a100_80gb_pcie_3g.40gb", .gb = 40}, {"rtx_pro_6000_2g.48gb", .gb = 48},
    {"a100_3g", "80gb", .gb = 0}, {"a100_mig", "80gb", .gb = 0},

    /* In the features. */
    {"a100", "ib,a100-80g", .gb = 80}, {"a100", "cuda40gb", .gb = 40},
    {"a100", "GPU_SKU:A100,GPU_MEM:40GB", .gb = 40}, {"v100", "gpu_mem:32GB", .gb = 32},
    {"a100", "vram16,vram40,vram80", .gb = 80}, {"untyped", "vram24gb", .gb = 24},
    {"untyped", "gpuram48gb", .gb = 48}, {"a100l", "80gb", .gb = 80}, {"v100", "32gb", .gb = 32},

    /* Features that speak of something else. */
    {"a100", "512gb,cuda12,gpu8,ib100g", .least_gb = 40}, {"untyped", "256gb,mem_32gb", .gb = 0},
    {"a100", "v100-32g", .least_gb = 40}, {"l40s", "vram24", .gb = 48},

    /* Models of one size. A board's is not a GPU's. */
    {"t4", .gb = 16}, {"l40s", .gb = 48}, {"h200", .gb = 141}, {"b200", .gb = 180},
    {"rtx_5000_ada", .gb = 32}, {"rtx_pro_6000_blackwell", .gb = 96}, {"rtx2080ti", .gb = 11},
    {"k80", .gb = 12}, {"a16", .gb = 16}, {"mi250x", .gb = 64}, {"quadro_rtx_6000", .gb = 24},

    /* Models of several. */
    {"v100", .least_gb = 16}, {"a100", .least_gb = 40}, {"h100", .least_gb = 80},
    {"teslap100", .least_gb = 12}, {"gh200_480gb", .least_gb = 96}, {"rtx6000", .least_gb = 24},
    {"mystery", .gb = 0},
};
/* clang-format on */

TEST(each_example)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(examples); i++) {
        const struct example *example = &examples[i];
        struct gpustat_gpu_memory memory =
            gpustat_find_gpu_memory(NULL, example->type, example->features);

        if (memory.mib != example->gb * GIB ||
            memory.least_mib != (example->gb + example->least_gb) * GIB)
            fail_msg("%s, example %zu: %d GB, at least %d", example->type, i,
                     (int)(memory.mib / GIB), (int)(memory.least_mib / GIB));
    }
}

TEST(the_site_comes_first)
{
    struct gpustat_site_type types[] = {{.name = "a100_40gb", .mem_mib = 1000},
                                        {.name = "big", .model = "h200"}};
    const struct gpustat_site_types site = {GPUSTAT_COUNT(types), types};

    assert_int_equal(gpustat_find_gpu_memory(&site, "A100_40gb", "80gb").mib, 1000);
    assert_int_equal(gpustat_find_gpu_memory(&site, "big", NULL).mib, 141 * GIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_example),
        cmocka_unit_test(the_site_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
