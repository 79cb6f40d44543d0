#include "cluster/gres.h"
#include "session.h"
#include "util/units.h"

#include <math.h>
#include <string.h>

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* The number in "gres:gpu:4096" or "gres/gpu:4", or 0. */
static int64_t amount_per_gpu(const char *text)
{
    if (!text)
        return 0;

    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_gres entry;
    return gpustat_gres_next(&rest, &entry) > 0 ? gpustat_min(entry.count, INT32_MAX) : 0;
}

static void convert_memory(const slurm_job_info_t *record, struct gpustat_job *job)
{
    uint64_t mib = record->pn_min_memory & ~MEM_PER_CPU;
    job->mem_per_gpu_mib = amount_per_gpu(record->mem_per_tres);
    if (job->mem_per_gpu_mib || mib > INT32_MAX)
        return;

    if (record->pn_min_memory & MEM_PER_CPU)
        job->mem_per_cpu_mib = (int64_t)mib;
    else
        job->mem_mib = (int64_t)mib;

    /* 0 is all of a node's memory. */
    if (mib == 0 && (record->bitflags & JOB_MEM_SET))
        job->exclusive = 1;
}

/* Whether a list of TRES such as "gres:gpu:2,gres:nic:1" has a GRES other than GPUs. */
static bool has_other_gres(const char *text)
{
    for (const char *at = text; at && (at = strstr(at, "gres")); at++)
        if (at[strlen("gres")] && strncmp(at + strlen("gres:"), "gpu", strlen("gpu")) != 0)
            return true;
    return false;
}

static const char *other_demand_of(const slurm_job_info_t *record)
{
    if (unless_empty(record->licenses))
        return "licences";
    if (unless_empty(record->burst_buffer))
        return "a burst buffer";
    if (record->deadline || (record->time_min && record->time_min < NO_VAL))
        return "a deadline or a least time";
    if (record->contiguous == 1 || record->req_switch || record->tres_per_socket)
        return "a layout";
    if (record->pn_min_tmp_disk && record->pn_min_tmp_disk < NO_VAL)
        return "disk space";
    if (has_other_gres(record->tres_per_node) || has_other_gres(record->tres_per_job))
        return "other GRES";
    return gpustat_job_picks_neighbours(record) ? "a choice of neighbours" : NULL;
}

int64_t gpustat_time_limit_of(uint32_t minutes)
{
    if (minutes == INFINITE)
        return GPUSTAT_UNLIMITED;
    return minutes == NO_VAL ? 0 : (int64_t)minutes * GPUSTAT_MINUTE_SECONDS;
}

void gpustat_convert_waiting(const struct gpustat_conversion *conversion,
                             const slurm_job_info_t *record, struct gpustat_job *job)
{
    job->seconds = gpustat_time_limit_of(record->time_limit);
    job->cpus_per_node = record->pn_min_cpus < NO_VAL16 ? record->pn_min_cpus : 0;
    job->cpus_per_gpu = amount_per_gpu(record->cpus_per_tres);
    job->exclusive = gpustat_job_takes_whole_nodes(record);
    job->reservation = unless_empty(record->resv_name);
    job->dependency = unless_empty(record->dependency);
    job->other_demand = other_demand_of(record);
    convert_memory(record, job);

    const char *tasks = unless_empty(record->array_task_str);
    if (tasks && strspn(tasks, "0123456789"))
        job->first_task = gpustat_copy(conversion->pool, tasks, strspn(tasks, "0123456789"));
    if (tasks && !strstr(tasks, "..."))
        job->task_list = tasks;

    job->reason =
        conversion->slurm->api.GPUSTAT_REASON_STRING((enum job_state_reason)record->state_reason);
    job->reason_detail = unless_empty(record->state_desc);
    job->priority = record->priority;
    job->nice = record->nice < NO_VAL ? gpustat_max(0, (int64_t)record->nice - NICE_OFFSET) : 0;

    job->start_time = record->start_time;
    job->planned_nodes = unless_empty(record->sched_nodes);
}

/* The MiB in "cpu=4,mem=62.50G,node=1", or 0. */
static int64_t memory_in(const char *tres)
{
    static const char units[] = "MGTP";
    const char *found = tres ? strstr(tres, ",mem=") : NULL;
    if (!found)
        return 0;

    struct gpustat_span text = gpustat_span_of(found + strlen(",mem="));
    double amount = 0;
    gpustat_span_decimal(&text, &amount);

    const char *unit = text.length ? strchr(units, text.at[0]) : NULL;
    if (unit)
        amount = ldexp(amount, 10 * (int)(unit - units));
    return (int64_t)fmin(amount, INT32_MAX);
}

void gpustat_convert_running(const slurm_job_info_t *record, struct gpustat_job *job)
{
    job->preemptable_time = record->preemptable_time;
    job->seconds = gpustat_time_limit_of(record->time_limit);
    job->start_time = record->start_time;
    if (job->nodes.count)
        job->mem_mib = memory_in(record->tres_alloc_str) / (int64_t)job->nodes.count;
}
