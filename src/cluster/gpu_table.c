/* The GPU models that are known by name. The groups are NVIDIA's cards for data centres, for
 * workstations and for consumers, and then AMD's. */
#include "gpu_name.h"
#include "util/pool.h"

#include <stdio.h>
#include <string.h>

#define MIG GPUSTAT_MODEL_MIG
#define TYPE_ONLY GPUSTAT_MODEL_TYPE_ONLY
#define ONE_SIZE GPUSTAT_MODEL_ONE_SIZE
#define NAMESAKES GPUSTAT_MODEL_NAMESAKES

/* Room for any three words of a name. */
#define NAME_SIZE 48

/* clang-format off */
static const struct gpustat_model models[] = {
    {"k20", {5}, 0}, {"k40", {12}, 0}, {"k80", {12, 24}, ONE_SIZE},
    {"m40", {12, 24}, 0}, {"m60", {8, 16}, ONE_SIZE},
    {"p4", {8}, TYPE_ONLY}, {"p40", {24}, 0}, {"p100", {12, 16}, 0},
    {"v100", {16, 32}, 0}, {"v100s", {32}, 0}, {"t4", {16}, 0},
    {"a2", {16}, TYPE_ONLY}, {"a10", {24}, 0}, {"a10g", {24}, 0}, {"a16", {16, 64}, ONE_SIZE},
    {"a30", {24}, MIG}, {"a40", {48}, 0}, {"a100", {40, 80}, MIG}, {"a800", {40, 80}, MIG},
    {"l4", {24}, 0}, {"l20", {48}, 0}, {"l40", {48}, 0}, {"l40s", {48}, 0},
    {"h20", {96, 141}, MIG}, {"h100", {80, 94}, MIG}, {"h200", {141}, MIG}, {"h800", {80, 94}, MIG},
    {"gh200", {96, 120, 144, 480}, MIG},
    {"b100", {192}, MIG}, {"b200", {180, 192}, MIG | ONE_SIZE}, {"b300", {288}, MIG},
    {"gb10", {128}, 0}, {"gb200", {186}, MIG}, {"gb300", {288}, MIG},

    {"p4000", {8}, 0}, {"p5000", {16}, 0}, {"p6000", {24}, 0},
    {"rtx4000", {8}, 0}, {"rtx5000", {16}, 0}, {"rtx6000", {24}, NAMESAKES}, {"rtx8000", {48}, 0},
    {"a400", {4}, 0}, {"a2000", {6, 12}, 0}, {"a4000", {16}, 0}, {"a4500", {20}, 0},
    {"a5000", {24}, 0}, {"a5500", {24}, 0}, {"a6000", {48}, 0},
    {"rtx2000ada", {16}, 0}, {"rtx4000ada", {20}, 0}, {"rtx4500ada", {24}, 0},
    {"rtx5000ada", {32}, 0}, {"rtx6000ada", {48}, 0},
    {"rtxpro4000", {24}, 0}, {"rtxpro4500", {32}, 0}, {"rtxpro5000", {48, 72}, MIG},
    {"rtxpro6000", {96}, MIG},

    {"gtx970", {4}, 0}, {"gtx980", {4}, 0}, {"gtx980ti", {6}, 0},
    {"gtx1060", {3, 6}, 0}, {"gtx1070", {8}, 0}, {"gtx1070ti", {8}, 0}, {"gtx1080", {8}, 0},
    {"gtx1080ti", {11}, 0},
    {"rtx2060", {6, 12}, 0}, {"rtx2070", {8}, 0}, {"rtx2070super", {8}, 0}, {"rtx2080", {8}, 0},
    {"rtx2080super", {8}, 0}, {"rtx2080ti", {11}, 0},
    {"rtx3060", {8, 12}, 0}, {"rtx3070", {8}, 0}, {"rtx3080", {10, 12}, 0}, {"rtx3080ti", {12}, 0},
    {"rtx3090", {24}, 0}, {"rtx3090ti", {24}, 0},
    {"rtx4070", {12}, 0}, {"rtx4070ti", {12}, 0}, {"rtx4080", {16}, 0}, {"rtx4080super", {16}, 0},
    {"rtx4090", {24}, 0}, {"rtx5080", {16}, 0}, {"rtx5090", {32}, 0},
    {"titanx", {12}, 0}, {"titanxp", {12}, 0}, {"titanv", {12, 32}, 0}, {"titanrtx", {24}, 0},

    {"mi50", {16, 32}, 0}, {"mi60", {32}, 0}, {"mi100", {32}, 0}, {"mi210", {64}, 0},
    {"mi250", {64, 128}, ONE_SIZE}, {"mi250x", {64, 128}, ONE_SIZE}, {"mi300a", {128}, 0},
    {"mi300x", {192}, 0}, {"mi325x", {256}, 0}, {"mi350x", {288}, 0}, {"mi355x", {288}, 0},
};
/* clang-format on */

const struct gpustat_model *gpustat_find_model(const char *front, const char *number,
                                               const char *back)
{
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s%s%s", front, number, back);

    for (size_t i = 0; i < GPUSTAT_COUNT(models); i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    return NULL;
}
