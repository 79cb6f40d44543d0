/* sacct prints the whole of a job that ran in its period at all, so the exports of two months
 * share the jobs that ran across the turn. */
#include "acct/run.h"
#include "tally.h"
#include "util/map.h"
#include "util/pool.h"

#include <stdlib.h>
#include <string.h>

#define FNV_OFFSET_BASIS 14695981039346656037U
#define FNV_PRIME 1099511628211U

struct counted {
    int64_t key, seconds;
};

/* A requeued job has one id for several runs, and `sacct -T` cuts a run in two, so the start is
 * part of the key. It counts by the minute, as a spreadsheet may have dropped the seconds. */
static int64_t key_of(const struct gpustat_run *run)
{
    const char *const names[] = {run->cluster, run->job, run->user};
    uint64_t key = FNV_OFFSET_BASIS;

    for (size_t i = 0; i < GPUSTAT_COUNT(names); i++) {
        for (const char *at = names[i]; *at; at++)
            key = (key ^ (unsigned char)*at) * FNV_PRIME;
        key *= FNV_PRIME;
    }
    return (int64_t)key ^ (run->start / 60);
}

static void enter_rest(struct gpustat_joined *joined, struct gpustat_usage_table *table,
                       const struct gpustat_run *run)
{
    struct gpustat_run rest = *run;
    int64_t key = key_of(run);
    const int64_t *counted = gpustat_map_get(&joined->earlier, gpustat_number_key(&key));

    if (counted) {
        joined->matched_without_start |= run->start == 0;
        if (run->seconds <= *counted)
            return;

        /* It still ran when the earlier export was made, which had no State to tell that. */
        rest.seconds -= *counted;
        rest.start += rest.start ? *counted : 0;
        rest.eligible = 0;
    }

    struct counted entry = {.key = key, .seconds = rest.seconds};
    if (run->gpus > 0)
        gpustat_put_bytes(&joined->current, (const char *)&entry, sizeof entry);
    gpustat_add_run(table, &rest);
}

void gpustat_enter_once(struct gpustat_joined *joined, struct gpustat_usage_table *table,
                        const struct gpustat_run *run)
{
    struct gpustat_span state = gpustat_span_of(gpustat_details_of(run)->state);
    bool has_ended = !gpustat_span_is(state, "RUNNING") && !gpustat_span_is(state, "SUSPENDED");
    if (has_ended || run->gpus == 0) {
        enter_rest(joined, table, run);
        return;
    }

    struct gpustat_run *held =
        GPUSTAT_APPEND(&joined->pool, joined->running, joined->running_count);
    *held = *run;
    gpustat_copy_run(&joined->pool, held);
}

static int longest_first(const void *first, const void *second)
{
    const struct gpustat_run *a = first;
    const struct gpustat_run *b = second;

    return gpustat_order(b->seconds, a->seconds);
}

void gpustat_enter_running(struct gpustat_joined *joined, struct gpustat_usage_table *table)
{
    if (joined->running_count > 1)
        qsort(joined->running, joined->running_count, sizeof *joined->running, longest_first);

    /* Each is held against all before it, as if it were an export of its own. */
    for (size_t i = 0; i < joined->running_count; i++) {
        if (joined->is_joined)
            gpustat_begin_next_export(joined);
        enter_rest(joined, table, &joined->running[i]);
    }
}

void gpustat_begin_next_export(struct gpustat_joined *joined)
{
    for (size_t at = 0; at < joined->current.length; at += sizeof(struct counted)) {
        struct counted entry;
        memcpy(&entry, joined->current.data + at, sizeof entry);

        int64_t *seconds = gpustat_map_get(&joined->earlier, gpustat_number_key(&entry.key));
        if (!seconds)
            seconds = gpustat_alloc(&joined->pool, 1, sizeof *seconds);

        *seconds += entry.seconds;
        gpustat_map_put(&joined->pool, &joined->earlier, gpustat_number_key(&entry.key), seconds);
    }

    joined->is_joined = true;
    gpustat_buffer_truncate(&joined->current, 0);
}

void gpustat_joined_release(struct gpustat_joined *joined)
{
    gpustat_buffer_release(&joined->current);
    gpustat_pool_release(&joined->pool);
}
