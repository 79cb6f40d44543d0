/* The sums of one row of `waste` or `usage`, with the percentiles of its waits. */
#include "usage_table.h"
#include "util/map.h"
#include "util/pool.h"

#include <math.h>
#include <string.h>

/* A bin's waits agree in this many leading bits, and so to one part in 128. */
#define EXACT_BITS 8
#define WORD_BITS 64

static int64_t shortest_in_bin(int64_t seconds)
{
    int bits = WORD_BITS - __builtin_clzll((uint64_t)seconds | 1);
    int dropped = bits > EXACT_BITS ? bits - EXACT_BITS : 0;

    return seconds >> dropped << dropped;
}

/* The first bin with a wait that is at least so long. */
static size_t find_bin(const struct gpustat_waits *waits, int64_t seconds)
{
    if (waits->bin_count == 0)
        return 0;

    /* Waits come in no order, so a branch on the comparison would be mispredicted. */
    size_t low = 0;
    for (size_t count = waits->bin_count; count > 1; count -= count / 2)
        low += waits->bins[low + count / 2].longest < seconds ? count / 2 : 0;
    return low + (waits->bins[low].longest < seconds);
}

static void add_waits(struct gpustat_pool *pool, struct gpustat_waits *waits,
                      struct gpustat_wait_bin added)
{
    int64_t shortest = shortest_in_bin(added.longest);
    size_t at = find_bin(waits, shortest);
    size_t later = waits->bin_count - at;

    if (later == 0 || shortest_in_bin(waits->bins[at].longest) != shortest) {
        GPUSTAT_APPEND(pool, waits->bins, waits->bin_count);
        memmove(&waits->bins[at + 1], &waits->bins[at], later * sizeof *waits->bins);
        waits->bins[at] = (struct gpustat_wait_bin){0};
    }

    waits->bins[at].longest = gpustat_max(waits->bins[at].longest, added.longest);
    waits->bins[at].count += added.count;
    waits->count += added.count;
}

int64_t gpustat_wait_percentile(const struct gpustat_waits *waits, int percent)
{
    int64_t seen = 0;

    for (size_t i = 0; waits && i < waits->bin_count; i++) {
        seen += waits->bins[i].count;
        if (seen * 100 >= waits->count * percent)
            return waits->bins[i].longest;
    }
    return -1;
}

void gpustat_note_cluster(struct gpustat_usage_table *table, const char *cluster)
{
    /* The source may have listed its clusters beforehand. */
    if (table->cluster_set.count == 0)
        table->cluster_set = gpustat_set_of(table->pool, &table->clusters);

    if (cluster && *cluster && gpustat_set_add(table->pool, &table->cluster_set, cluster))
        gpustat_list_add(table->pool, &table->clusters, gpustat_copy_of(table->pool, cluster));
}

/* Slurm's job ids wrap around, so the user is part of a job's identity. */
static const struct {
    size_t offset;
    unsigned by;
} keys[] = {
    {offsetof(struct gpustat_usage_names, job), GPUSTAT_BY_JOB},
    {offsetof(struct gpustat_usage_names, user), GPUSTAT_BY_USER | GPUSTAT_BY_JOB},
    {offsetof(struct gpustat_usage_names, account), GPUSTAT_BY_ACCOUNT},
    {offsetof(struct gpustat_usage_names, partition), GPUSTAT_BY_PARTITION},
    {offsetof(struct gpustat_usage_names, month), GPUSTAT_BY_MONTH},
    {offsetof(struct gpustat_usage_names, size), GPUSTAT_BY_SIZE},
    {offsetof(struct gpustat_usage_names, type), GPUSTAT_BY_TYPE},
};

static const char **name_at(const struct gpustat_usage_names *names, size_t key)
{
    return (const char **)(void *)((char *)names + keys[key].offset);
}

struct gpustat_usage_row *gpustat_usage_row_named(struct gpustat_usage_table *table,
                                                  const char *cluster,
                                                  struct gpustat_usage_names names)
{
    unsigned by = table->query->by ? table->query->by : GPUSTAT_BY_USER;
    const char *parts[1 + GPUSTAT_COUNT(keys)] = {cluster};
    struct gpustat_list key = {1, parts};
    for (size_t i = 0; i < GPUSTAT_COUNT(keys); i++)
        if (by & keys[i].by)
            parts[key.count++] = *name_at(&names, i);

    bool added = false;
    struct gpustat_usage_row *usage_row =
        gpustat_group_by(table->pool, &table->usage_rows, sizeof *usage_row, key, &added);
    if (!added)
        return usage_row;

    for (size_t i = 0; i < GPUSTAT_COUNT(keys); i++)
        if (by & keys[i].by)
            *name_at(&usage_row->names, i) = gpustat_copy_if_any(table->pool, *name_at(&names, i));
    usage_row->cluster = gpustat_copy_if_any(table->pool, cluster);
    gpustat_note_cluster(table, usage_row->cluster);
    return usage_row;
}

const char *gpustat_name_of(const struct gpustat_usage_row *usage_row)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(keys); i++)
        if (*name_at(&usage_row->names, i))
            return *name_at(&usage_row->names, i);
    return NULL;
}

void gpustat_add_time(struct gpustat_usage_row *usage_row, const struct gpustat_usage_row *other,
                      double times)
{
    usage_row->seconds += other->seconds * times;
    usage_row->zero_seconds += other->zero_seconds * times;
    usage_row->measured_seconds += other->measured_seconds * times;
    usage_row->low_seconds += other->low_seconds * times;
    usage_row->mean_seconds += other->mean_seconds * times;
    usage_row->percent_seconds += other->percent_seconds * times;
    usage_row->failed_seconds += other->failed_seconds * times;
    usage_row->timeout_seconds += other->timeout_seconds * times;
    usage_row->preempted_seconds += other->preempted_seconds * times;
    usage_row->unpriced_seconds += other->unpriced_seconds * times;
    usage_row->inferred_seconds += other->inferred_seconds * times;
    usage_row->purged_seconds += other->purged_seconds * times;
    usage_row->cost += other->cost * times;
}

void gpustat_add_wait(struct gpustat_pool *pool, struct gpustat_usage_row *usage_row,
                      struct gpustat_wait_bin wait)
{
    if (!usage_row->waits)
        usage_row->waits = gpustat_alloc(pool, 1, sizeof *usage_row->waits);
    add_waits(pool, usage_row->waits, wait);
}

void gpustat_add_usage_row(struct gpustat_pool *pool, struct gpustat_usage_row *usage_row,
                           const struct gpustat_usage_row *other)
{
    usage_row->runs += other->runs;
    gpustat_add_time(usage_row, other, 1);

    for (size_t i = 0; other->waits && i < other->waits->bin_count; i++)
        gpustat_add_wait(pool, usage_row, other->waits->bins[i]);
}

static void note_latest_run(struct gpustat_pool *pool, struct gpustat_job_facts *job,
                            const struct gpustat_run *run, const struct gpustat_gpu_util *usage)
{
    const struct gpustat_run_details *details = gpustat_details_of(run);

    job->latest_date = run->date;
    job->name = gpustat_copy_if_any(pool, details->name);
    job->state = gpustat_copy_if_any(pool, details->state);
    job->account = gpustat_copy_if_any(pool, run->account);
    job->partition = gpustat_copy_if_any(pool, run->partition);
    job->latest_gpus = run->gpus;
    job->idle_gpus = usage ? gpustat_max(0, gpustat_min(usage->zero, run->gpus - usage->busy)) : 0;
}

void gpustat_note_job(struct gpustat_pool *pool, struct gpustat_usage_row *usage_row,
                      const struct gpustat_run *run, const struct gpustat_gpu_util *usage)
{
    if (!usage_row->job)
        usage_row->job = gpustat_alloc(pool, 1, sizeof *usage_row->job);
    struct gpustat_job_facts *job = usage_row->job;

    if (run->date >= job->latest_date)
        note_latest_run(pool, job, run, usage);
    if (run->date && (!job->date || run->date < job->date))
        job->date = run->date;

    const struct gpustat_run_details *details = gpustat_details_of(run);
    job->gpus = gpustat_max(job->gpus, run->gpus);
    job->peak_util_pct = gpustat_max(job->peak_util_pct, details->peaks.util_pct);

    bool summary_has_memory = usage && usage->peak_mib;
    job->peak_may_be_higher |= !summary_has_memory || usage->memories < run->gpus;
    int64_t peak_mib = summary_has_memory ? usage->peak_mib : details->peaks.mem_mib;
    if (peak_mib > job->peak_mib) {
        job->peak_mib = peak_mib;
        job->peak_is_sum = !summary_has_memory && run->gpus > 1;
        job->peak_is_slurms = !summary_has_memory;
    }

    if (usage)
        job->card_mib = gpustat_max(job->card_mib, usage->card_mib);
}

double gpustat_mean_utilisation(const struct gpustat_usage_row *usage_row)
{
    return usage_row->mean_seconds > 0 ? usage_row->percent_seconds / usage_row->mean_seconds : NAN;
}

double gpustat_cost_of(const struct gpustat_usage_row *usage_row)
{
    return usage_row->unpriced_seconds > 0 ? NAN : usage_row->cost;
}
