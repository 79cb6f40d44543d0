/* Decides which zeros of gres/gpuutil count as idle time, and says why the others do not. */
#include "gpuutil.h"

#include "gpuutil_steps.h"

#include "sources/jobstats/enter.h"

#include <inttypes.h>

/* The zeros of one bill on one set of kinds. */
struct zeros {
    struct gpustat_open_time time;
    int64_t runs;
    size_t kind_count;
    struct gpustat_gpu_kind **kinds;
};

struct gpustat_gpuutil gpustat_gpuutil_start(struct gpustat_slurm *slurm,
                                             struct gpustat_ledger *ledger,
                                             const struct gpustat_tres_ids *tres)
{
    return (struct gpustat_gpuutil){
        .slurm = slurm,
        .ledger = ledger,
        .tres = tres,
        .hardware = {.slurm = slurm, .pool = ledger->pool, .tres = tres},
    };
}

/* The doubt that the job's own records raise about its zero. */
static enum gpustat_doubt doubt_of(enum gpustat_job_reading reading,
                                   const struct gpustat_job_hardware *hardware)
{
    if (hardware->has_mig)
        return GPUSTAT_DOUBT_MIG;
    if (reading == GPUSTAT_READ_ZERO_UNSAMPLED)
        return GPUSTAT_DOUBT_UNSAMPLED;
    if (hardware->only_last_gpu_recorded)
        return GPUSTAT_DOUBT_LAST_GPU;
    if (hardware->kind_count == 0)
        return GPUSTAT_DOUBT_NEVER_READ;
    return GPUSTAT_NO_DOUBT;
}

/* The names of the kinds that no job has read above 0 so far. */
static struct gpustat_list unread_kinds(struct gpustat_pool *pool,
                                        const struct gpustat_job_hardware *hardware)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; i < hardware->kind_count; i++)
        if (!hardware->kinds[i]->was_read)
            gpustat_list_add(pool, &names, hardware->kinds[i]->name);
    return names;
}

static void keep_kinds(struct gpustat_pool *pool, struct zeros *zeros,
                       const struct gpustat_job_hardware *hardware)
{
    for (size_t i = 0; i < hardware->kind_count; i++) {
        struct gpustat_gpu_kind **slot = GPUSTAT_APPEND(pool, zeros->kinds, zeros->kind_count);
        if (slot)
            *slot = hardware->kinds[i];
    }
}

/* Counts the time as idle if Slurm has shown that it can measure all of the job's kinds. If not, a
 * later job may still show it, so the time waits for the period's end. */
static void add_zero(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                     struct gpustat_open_time time, const struct gpustat_job_hardware *hardware)
{
    struct gpustat_list unread = unread_kinds(scratch, hardware);
    if (unread.count == 0) {
        gpustat_ledger_mark_zero(util->ledger, time);
        return;
    }

    struct gpustat_pool *pool = util->ledger->pool;
    const char *awaited = gpustat_list_join(scratch, &unread, ",");
    const char *key[3] = {time.bill->cluster, time.bill->name, awaited};
    bool added = false;
    struct zeros *zeros = gpustat_group(pool, &util->zeros, sizeof *zeros, key, &added);
    if (!zeros)
        return;

    if (added)
        keep_kinds(pool, zeros, hardware);
    zeros->time.bill = time.bill;
    zeros->time.seconds += time.seconds;
    zeros->runs++;
}

static void add_busy_run(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                         const slurmdb_job_rec_t *job, struct gpustat_run *run)
{
    run->fallback.busy = run->gpus;
    gpustat_ledger_enter(util->ledger, run);

    /* Any job's reading is evidence, whatever the filters. But of several kinds, any one may have
     * given it. */
    struct gpustat_job_hardware hardware =
        gpustat_find_hardware(&util->hardware, scratch, job, run->gpus);
    if (hardware.kind_count == 1)
        hardware.kinds[0]->was_read = true;
}

void gpustat_gpuutil_add(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                         const slurmdb_job_rec_t *job, struct gpustat_run *run)
{
    enum gpustat_job_reading reading = GPUSTAT_READ_NOTHING;
    if (run->gpus > 0 && util->tres->gpuutil)
        reading = gpustat_read_steps(util->slurm, scratch, job, util->tres->gpuutil);

    if (reading == GPUSTAT_READ_BUSY) {
        add_busy_run(util, scratch, job, run);
        return;
    }

    struct gpustat_open_time time = gpustat_ledger_enter(util->ledger, run);
    if (reading == GPUSTAT_READ_NOTHING || !time.bill)
        return;

    struct gpustat_job_hardware hardware =
        gpustat_find_hardware(&util->hardware, scratch, job, run->gpus);
    enum gpustat_doubt doubt = doubt_of(reading, &hardware);
    if (doubt == GPUSTAT_NO_DOUBT)
        add_zero(util, scratch, time, &hardware);
    else
        util->doubted[doubt]++;
}

/* Adds to `unread` those of the zeros' kinds that no job read above 0, each only once. */
static void settle_zeros(struct gpustat_gpuutil *util, const struct zeros *zeros,
                         struct gpustat_list *unread)
{
    bool is_proven = true;

    for (size_t i = 0; i < zeros->kind_count; i++) {
        struct gpustat_gpu_kind *kind = zeros->kinds[i];
        if (kind->was_read)
            continue;

        is_proven = false;
        if (!kind->named_in_warning)
            gpustat_list_add(util->ledger->pool, unread, kind->name);
        kind->named_in_warning = true;
    }

    if (is_proven)
        gpustat_ledger_mark_zero(util->ledger, zeros->time);
    else
        util->doubted[GPUSTAT_DOUBT_NEVER_READ] += zeros->runs;
}

static const char *explain_never_read(struct gpustat_pool *pool, struct gpustat_list *unread)
{
    const char *kinds = "of no known type";
    if (unread->count)
        kinds = gpustat_list_choices(pool, unread);

    return gpustat_print(
        pool, "no job read above 0 on such GPUs (%s), so Slurm may be unable to measure them",
        kinds);
}

static void warn_of_doubts(const struct gpustat_gpuutil *util, struct gpustat_list *unread,
                           struct gpustat_list *warnings)
{
    struct gpustat_pool *pool = util->ledger->pool;
    const char *causes[GPUSTAT_DOUBT_COUNT] = {
        [GPUSTAT_DOUBT_MIG] = "NVML has no utilisation for MIG slices",
        [GPUSTAT_DOUBT_UNSAMPLED] =
            "a step ended before Slurm took a sample (JobAcctGatherFrequency)",
        [GPUSTAT_DOUBT_LAST_GPU] = "Slurm 23.11 and 24.05.0 record only the last of several GPUs",
        [GPUSTAT_DOUBT_NEVER_READ] = explain_never_read(pool, unread),
    };

    for (size_t doubt = GPUSTAT_NO_DOUBT + 1; doubt < GPUSTAT_DOUBT_COUNT; doubt++) {
        int64_t runs = util->doubted[doubt];
        if (runs)
            gpustat_warn(pool, warnings,
                         "%" PRId64 " job%s with gres/gpuutil=0 counted as unknown: %s", runs,
                         runs == 1 ? "" : "s", causes[doubt]);
    }
}

void gpustat_gpuutil_finish(struct gpustat_gpuutil *util, struct gpustat_list *warnings)
{
    struct gpustat_list unread = {0};
    for (size_t i = 0; i < util->zeros.count; i++)
        settle_zeros(util, util->zeros.items[i], &unread);

    warn_of_doubts(util, &unread, warnings);
    gpustat_hardware_finder_release(&util->hardware);
}
