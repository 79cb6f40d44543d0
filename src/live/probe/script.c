/* The script that runs on each host, made of the vendors' commands. */
#include "connection.h"
#include "vendor.h"

#include <math.h>

extern const struct gpustat_vendor gpustat_nvidia, gpustat_amd;

/* NVIDIA is first, as a host with its cards may also have AMD graphics in its processor. */
const struct gpustat_vendor *const gpustat_vendors[] = {&gpustat_nvidia, &gpustat_amd, NULL};

struct gpustat_device gpustat_unread_device(void)
{
    return (struct gpustat_device){
        .power_w = NAN, .util_pct = NAN, .mem_used_mib = NAN, .mem_total_mib = NAN};
}

struct gpustat_device *gpustat_add_device(struct gpustat_pool *pool, struct gpustat_sample *sample,
                                          int64_t index)
{
    if (sample->device_count == GPUSTAT_MAX_DEVICES)
        return NULL;

    struct gpustat_device *device = GPUSTAT_APPEND(pool, sample->devices, sample->device_count);

    *device = gpustat_unread_device();
    device->index = index;
    return device;
}

void gpustat_list_process(struct gpustat_pool *pool, struct gpustat_sample *sample, size_t device,
                          int64_t pid)
{
    struct gpustat_process process = {.device = device, .pid = pid, .uid = GPUSTAT_NOT_KNOWN};
    gpustat_add_process(pool, &sample->processes, process);
}

/* Over ssh the script passes through a login shell that may be csh, so it is one line, and has
 * neither ' nor !. */

/* Prints a process's user, and that line of its cgroups which names a step, or else the last. Both
 * are empty for one that is gone, or hidden. */
#define OWNER                                                                                      \
    "owner() { u=; c=; "                                                                           \
    "while read -r k u r; do [ \"$k\" = Uid: ] && break; done </proc/$2/status; "                  \
    "while read -r l; do c=$l; case $l in */job_*|*/step_*) break;; esac; done </proc/$2/cgroup; " \
    "printf \"%s\\n\" \"" GPUSTAT_MARK "$1 $u $c\"; } 2>/dev/null; "

#define OWNERS                                                                                     \
    "owners() { IFS=\"$IFS,/\"; seen=; for p in $a; do "                                           \
    "case $seen in *\" $p \"*) continue;; esac; "                                                  \
    "[ \"$p\" -gt 0 ] 2>/dev/null && seen=\"$seen $p \" && owner \"$p\" \"$p\"; "                  \
    "done; IFS=$blanks; }; blanks=$IFS; "

#define STEP "$SLURM_STEP_ID;$SLURM_STEP_GPUS;${CUDA_VISIBLE_DEVICES:-$ROCR_VISIBLE_DEVICES}"

/* The empty echo puts the marker on a line of its own. */
static void put_vendor(struct gpustat_buffer *out, const struct gpustat_vendor *vendor)
{
    gpustat_putf(out, "if %s; then echo " GPUSTAT_MARK "gpus %s; ", vendor->is_present,
                 vendor->name);

    gpustat_putf(out, "%s; s=$?; echo; echo " GPUSTAT_MARK "processes $s; ", vendor->gpus);
    gpustat_putf(out, "[ $s = %d ] && exit 0; ", GPUSTAT_EXIT_HUNG);

    gpustat_putf(out, "a=$(%s); s=$?; printf \"%%s\\n\" \"$a\"; echo " GPUSTAT_MARK "end $s; ",
                 vendor->processes);
    gpustat_putf(out, "[ $s = %d ] && exit 0; owners; fi; ", GPUSTAT_EXIT_HUNG);
}

const char *gpustat_probe_script(struct gpustat_pool *pool, int seconds, int samples)
{
    struct gpustat_buffer out = {0};

    gpustat_put(&out, "trap \"exit 0\" HUP INT QUIT USR1 USR2 ALRM TERM; " OWNER OWNERS);
    gpustat_putf(&out, "limit=; command -v timeout >/dev/null && limit=\"timeout -s KILL %d\"; ",
                 seconds);
    gpustat_putf(&out, "n=%d; s=; echo; echo \"" GPUSTAT_MARK "begin $n;" STEP "\"; ", samples);
    gpustat_put(&out, "owner login $$; ");

    gpustat_put(&out, "while :; do ");
    for (const struct gpustat_vendor *const *vendor = gpustat_vendors; *vendor; vendor++)
        put_vendor(&out, *vendor);
    gpustat_putf(&out, "n=$((n - 1)); [ $n -gt 0 ] && [ \"$s\" ] || exit 0; sleep %d; done",
                 GPUSTAT_SAMPLE_SECONDS);

    return gpustat_buffer_keep(&out, pool);
}
