#include "stages.h"

#include <stdlib.h>

#define FIRST_STAGE_SECONDS 30

struct ending {
    int64_t time; /* first, for gpustat_compare_int64 */
    bool is_on_usable_node;
};

struct endings {
    size_t count;
    struct ending *at;
};

static struct endings list_endings(const struct gpustat_board *board, const bool *is_usable)
{
    struct endings endings = {0};

    for (size_t j = 0; j < board->cluster->job_count; j++) {
        const struct gpustat_job *job = &board->cluster->jobs[j];
        if (job->end_time <= 0 || !GPUSTAT_APPEND(board->pool, endings.at, endings.count))
            continue;

        struct ending *ending = &endings.at[endings.count - 1];
        ending->time = job->end_time;
        for (size_t i = 0; i < job->nodes.count && !ending->is_on_usable_node; i++)
            ending->is_on_usable_node = is_usable[job->nodes.at[i]];
    }

    if (endings.count > 1)
        qsort(endings.at, endings.count, sizeof *endings.at, gpustat_compare_int64);
    return endings;
}

struct gpustat_stages gpustat_find_stages(const struct gpustat_board *board, const bool *is_usable)
{
    struct gpustat_stages stages = {0};
    if (board->schedule->flags & GPUSTAT_LINEAR_STAGES)
        return stages;

    struct endings endings = list_endings(board, is_usable);
    int64_t origin = 0;
    int64_t length = FIRST_STAGE_SECONDS;
    bool is_open = false;

    for (size_t i = 0; i < endings.count; i++) {
        const struct ending *ending = &endings.at[i];
        if (!ending->is_on_usable_node)
            continue;
        if (!origin)
            origin = ending->time - ending->time % length + length;

        if (!is_open && !GPUSTAT_APPEND(board->pool, stages.ends, stages.count))
            break;
        stages.ends[stages.count - 1] = ending->time;

        /* Slurm looks at the very next job to end, wherever that runs. */
        int64_t next = i + 1 < endings.count ? ending[1].time : 0;
        is_open = next <= origin + length;
        while (next > origin + length)
            length *= 2;
    }
    return stages;
}

int64_t gpustat_stage_of(const struct gpustat_stages *stages, int64_t time)
{
    for (size_t i = 0; i < stages->count; i++)
        if (stages->ends[i] >= time)
            return stages->ends[i];
    return time;
}
