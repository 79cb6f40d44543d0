/* The job in a cgroup's path. Slurm's paths are
 *
 *     v1              /slurm/uid_1000/job_42/step_0
 *     v2              /system.slice/slurmstepd.scope/job_42/step_0/user/task_0
 *     v2 from 26.05   /system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0
 */
#include "vendor.h"

#include <string.h>

#define SLUID_DIGITS 13
#define BITS_PER_DIGIT 5

/* An "s" and Crockford's base 32. 0 for anything else. */
static uint64_t read_sluid(struct gpustat_span name)
{
    static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    if (!gpustat_span_skip(&name, "s") || name.length != SLUID_DIGITS)
        return 0;

    uint64_t sluid = 0;
    for (size_t i = 0; i < name.length; i++) {
        const char *digit = memchr(digits, name.at[i], sizeof digits - 1);
        if (!digit)
            return 0;
        sluid = sluid << BITS_PER_DIGIT | (uint64_t)(digit - digits);
    }
    return sluid;
}

struct gpustat_cgroup gpustat_read_cgroup(struct gpustat_span line)
{
    struct gpustat_cgroup cgroup = {.is_known = line.length > 0};

    for (struct gpustat_span name; gpustat_span_next(&line, '/', &name);) {
        /* systemd lets a user name what is below this folder. */
        if (gpustat_span_skip(&name, "user@"))
            break;

        cgroup.sluid = read_sluid(name);
        int64_t id = 0;
        if (gpustat_span_skip(&name, "job_") && gpustat_span_number(name, &id))
            cgroup.job_id = id;

        if (gpustat_is_in_some_job(cgroup))
            break;
    }
    return cgroup;
}
