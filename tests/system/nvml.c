/* A stand-in for libnvidia-ml.so.1, under the real nvidia-smi. Each line of the file that
 * $GPUSTAT_NVML names is a GPU:
 *
 *     MILLIWATTS PERCENT MIB_USED MIG_MODE PID
 *
 * A negative figure is the error that NVML gives in its place, and pid 0 is no process. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
#define MAX_GPUS 8
#define MIB ((uint64_t)1 << 20)

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
    DRIVER_NOT_LOADED = 9
};

struct gpu {
    long milliwatts, percent, mib_used, mig_mode, pid;
};

static struct gpu gpus[MAX_GPUS];
static unsigned gpu_count;

/* NVML fixes these names and signatures, and has no header here. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static int status_of(long figure)
{
    return figure < 0 ? (int)-figure : SUCCESS;
}

static int put_text(char *to, unsigned size, const char *text)
{
    (void)snprintf(to, size, "%s", text);
    return SUCCESS;
}

EXPORTED int nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    const char *path = getenv("GPUSTAT_NVML");
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        return DRIVER_NOT_LOADED;

    char line[200];
    for (gpu_count = 0; gpu_count < MAX_GPUS && fgets(line, sizeof line, file); gpu_count++) {
        struct gpu *gpu = &gpus[gpu_count];
        char *rest = line;
        gpu->milliwatts = strtol(rest, &rest, 10);
        gpu->percent = strtol(rest, &rest, 10);
        gpu->mib_used = strtol(rest, &rest, 10);
        gpu->mig_mode = strtol(rest, &rest, 10);
        gpu->pid = strtol(rest, &rest, 10);
    }
    (void)fclose(file);
    return SUCCESS;
}

EXPORTED int nvmlShutdown(void)
{
    return SUCCESS;
}

EXPORTED int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    return put_text(version, size, "1.0");
}

EXPORTED int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = gpu_count;
    return SUCCESS;
}

EXPORTED int nvmlDeviceGetIndex(const struct gpu *gpu, unsigned *index)
{
    *index = (unsigned)(gpu - gpus);
    return SUCCESS;
}

EXPORTED int nvmlDeviceGetName(const struct gpu *gpu, char *name, unsigned size)
{
    (void)gpu;
    return put_text(name, size, "NVIDIA H100 80GB HBM3");
}

EXPORTED int nvmlDeviceGetUUID(const struct gpu *gpu, char *uuid, unsigned size)
{
    (void)snprintf(uuid, size, "GPU-00000000-0000-0000-0000-%012td", gpu - gpus);
    return SUCCESS;
}

EXPORTED int nvmlDeviceGetPowerUsage(const struct gpu *gpu, unsigned *milliwatts)
{
    *milliwatts = (unsigned)gpu->milliwatts;
    return status_of(gpu->milliwatts);
}

EXPORTED int nvmlDeviceGetUtilizationRates(const struct gpu *gpu, unsigned rates[2])
{
    rates[0] = (unsigned)gpu->percent;
    return status_of(gpu->percent);
}

struct memory {
    unsigned version;
    uint64_t total, reserved, free, used;
};

EXPORTED int nvmlDeviceGetMemoryInfo_v2(const struct gpu *gpu, struct memory *memory)
{
    memory->total = 81559 * MIB;
    memory->used = (uint64_t)gpu->mib_used * MIB;
    return status_of(gpu->mib_used);
}

EXPORTED int nvmlDeviceGetMigMode(const struct gpu *gpu, unsigned *current, unsigned *pending)
{
    *current = *pending = (unsigned)gpu->mig_mode;
    return status_of(gpu->mig_mode);
}

EXPORTED int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct gpu **gpu)
{
    *gpu = &gpus[index];
    return SUCCESS;
}

/* A process's record starts with its pid. */
static int list_processes(const struct gpu *gpu, unsigned *count, unsigned *pid)
{
    *count = gpu->pid > 0;
    if (gpu->pid > 0)
        *pid = (unsigned)gpu->pid;
    return status_of(gpu->pid);
}

static int refuse(void)
{
    return NOT_SUPPORTED;
}

typedef void (*any_function)(void);

/* nvidia-smi reaches some functions only by their place in a table, which starts with its size. */
EXPORTED int nvmlInternalGetExportTable(const void **found, const void *id)
{
    enum {
        GET_HANDLE = 81,
        LIST_PROCESSES = 213,
        ENTRIES = 512
    };
    static union {
        size_t size;
        any_function function;
    } table[ENTRIES];
    (void)id;

    table[0].size = sizeof table;
    for (size_t i = 1; i < ENTRIES; i++)
        table[i].function = (any_function)refuse;
    table[GET_HANDLE].function = (any_function)nvmlDeviceGetHandleByIndex_v2;
    table[LIST_PROCESSES].function = (any_function)list_processes;

    *found = table;
    return SUCCESS;
}
