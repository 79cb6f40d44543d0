#include "peaks.h"

#include "base/copy.h"
#include "base/plural.h"
#include "bill.h"
#include "model/cluster/gpu_model.h"

#include <inttypes.h>

#define MIB ((int64_t)1 << 20)

/* Why a zero proves nothing. */
enum doubt {
    NO_DOUBT,
    DOUBT_MIG,
    DOUBT_UNSAMPLED,
    DOUBT_LAST_GPU,
    DOUBT_NEVER_READ,
    DOUBT_COUNT,
};

struct kind {
    const char *name;
    bool was_read; /* above 0, by a job that had no other kind */
    bool named_in_warning;
};

/* The zeros of one bill that wait for a reading above 0 on these kinds. */
struct zeros {
    struct gpustat_bill *bill;
    double seconds;
    int64_t runs;
    struct gpustat_list kinds;
};

struct gpustat_proof {
    struct gpustat_groups kinds; /* by cluster and name */
    struct gpustat_groups zeros;
    int64_t doubted[DOUBT_COUNT]; /* runs */
};

bool gpustat_is_probe_step(const char *name)
{
    return gpustat_span_is(gpustat_span_of(name), GPUSTAT_PROBE_STEP);
}

void gpustat_add_step(struct gpustat_peaks *peaks, struct gpustat_step step)
{
    peaks->util_pct = gpustat_max(peaks->util_pct, step.util_pct);
    peaks->mem_mib = gpustat_max(peaks->mem_mib, (step.mem_bytes + MIB - 1) / MIB);
    peaks->memory_was_sampled |= step.mem_bytes > 0 && step.was_sampled;

    /* The extern step holds only what ssh logins run, and may rightly have no reading. */
    if (step.util_pct < 0 && !step.is_extern)
        peaks->any_unmeasured = true;
    if (step.util_pct == 0)
        peaks->any_zero = true;
    if (step.util_pct == 0 && !step.was_sampled)
        peaks->any_unsampled = true;
}

void gpustat_add_kind_of_type(struct gpustat_pool *pool, struct gpustat_peaks *peaks,
                              const char *type)
{
    if (gpustat_is_mig_type(type))
        peaks->has_mig = true;
    gpustat_list_add_once(pool, &peaks->kinds, type);
}

/* A peak speaks for the whole job or not at all. */
static bool is_fully_read(const struct gpustat_run_details *details)
{
    return gpustat_has_reading(&details->peaks) && !details->peaks.any_unmeasured &&
           !details->is_running;
}

/* The doubt that the job's own records raise. */
static enum doubt doubt_of(const struct gpustat_peaks *peaks)
{
    if (peaks->has_mig)
        return DOUBT_MIG;
    if (peaks->any_unsampled)
        return DOUBT_UNSAMPLED;
    if (peaks->only_last_gpu_recorded)
        return DOUBT_LAST_GPU;
    if (peaks->kinds.count == 0)
        return DOUBT_NEVER_READ;
    return NO_DOUBT;
}

bool gpustat_peaked_below(const struct gpustat_run *run, int64_t percent)
{
    const struct gpustat_run_details *details = gpustat_details_of(run);
    const struct gpustat_peaks *peaks = &details->peaks;

    return peaks->util_pct > 0 && peaks->util_pct < percent && is_fully_read(details) &&
           doubt_of(peaks) == NO_DOUBT;
}

static bool has_proof(struct gpustat_ledger *ledger)
{
    if (!ledger->proof)
        ledger->proof = gpustat_alloc(ledger->pool, 1, sizeof *ledger->proof);
    return ledger->proof != NULL;
}

/* NULL when memory runs out. */
static struct kind *kind_named(struct gpustat_ledger *ledger, const char *cluster, const char *name)
{
    const char *key[3] = {cluster, name};
    bool added = false;
    struct kind *kind =
        gpustat_group(ledger->pool, &ledger->proof->kinds, sizeof *kind, key, &added);

    if (kind && added)
        kind->name = gpustat_copy_of(ledger->pool, name);
    return kind;
}

void gpustat_learn_from_peaks(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    /* Of several kinds, any one may have given the reading. */
    const struct gpustat_peaks *peaks = &gpustat_details_of(run)->peaks;
    if (peaks->util_pct <= 0 || peaks->kinds.count != 1 || !has_proof(ledger))
        return;

    struct kind *kind = kind_named(ledger, run->cluster, peaks->kinds.items[0]);
    if (kind)
        kind->was_read = true;
}

static void mark_zero(struct gpustat_ledger *ledger, struct gpustat_bill *bill, double seconds)
{
    static const struct gpustat_bill idle = {
        .zero_seconds = 1, .measured_seconds = 1, .low_seconds = 1, .judged_seconds = 1};

    gpustat_add_time(bill, &idle, seconds);
    gpustat_add_time(&ledger->total, &idle, seconds);
}

/* A later job may still show that Slurm can measure the kind, so the time waits for the end. */
static void keep_zero(struct gpustat_ledger *ledger, const struct gpustat_list *kinds,
                      struct gpustat_bill *bill, double seconds)
{
    struct gpustat_buffer names = {0};
    for (size_t i = 0; i < kinds->count; i++)
        gpustat_putf(&names, "%s,", kinds->items[i]);

    const char *key[3] = {bill->cluster, bill->name, gpustat_buffer_text(&names)};
    bool added = false;
    struct zeros *zeros =
        gpustat_group(ledger->pool, &ledger->proof->zeros, sizeof *zeros, key, &added);
    ledger->pool->failed |= names.failed;
    gpustat_buffer_release(&names);
    if (!zeros)
        return;

    for (size_t i = 0; added && i < kinds->count; i++)
        gpustat_list_add(ledger->pool, &zeros->kinds,
                         gpustat_copy_of(ledger->pool, kinds->items[i]));
    zeros->bill = bill;
    zeros->seconds += seconds;
    zeros->runs++;
}

static bool were_all_read(struct gpustat_ledger *ledger, const char *cluster,
                          const struct gpustat_list *kinds)
{
    for (size_t i = 0; i < kinds->count; i++) {
        const struct kind *kind = kind_named(ledger, cluster, kinds->items[i]);
        if (!kind || !kind->was_read)
            return false;
    }
    return true;
}

void gpustat_weigh_zero(struct gpustat_ledger *ledger, const struct gpustat_run *run,
                        struct gpustat_bill *bill, double seconds)
{
    const struct gpustat_run_details *details = gpustat_details_of(run);
    const struct gpustat_peaks *peaks = &details->peaks;
    if (peaks->util_pct > 0 || !is_fully_read(details) || !has_proof(ledger))
        return;

    enum doubt doubt = doubt_of(peaks);
    if (doubt != NO_DOUBT)
        ledger->proof->doubted[doubt]++;
    else if (were_all_read(ledger, run->cluster, &peaks->kinds))
        mark_zero(ledger, bill, seconds);
    else
        keep_zero(ledger, &peaks->kinds, bill, seconds);
}

/* Adds to `unread` those of the zeros' kinds that no job read above 0, each only once. */
static void settle(struct gpustat_ledger *ledger, const struct zeros *zeros,
                   struct gpustat_list *unread)
{
    if (were_all_read(ledger, zeros->bill->cluster, &zeros->kinds)) {
        mark_zero(ledger, zeros->bill, zeros->seconds);
        return;
    }

    ledger->proof->doubted[DOUBT_NEVER_READ] += zeros->runs;
    for (size_t i = 0; i < zeros->kinds.count; i++) {
        struct kind *kind = kind_named(ledger, zeros->bill->cluster, zeros->kinds.items[i]);
        if (!kind || kind->was_read || kind->named_in_warning)
            continue;

        gpustat_list_add(ledger->pool, unread, kind->name);
        kind->named_in_warning = true;
    }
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

void gpustat_settle_zeros(struct gpustat_ledger *ledger, struct gpustat_list *warnings)
{
    struct gpustat_proof *proof = ledger->proof;
    if (!proof)
        return;

    struct gpustat_list unread = {0};
    for (size_t i = 0; i < proof->zeros.count; i++)
        settle(ledger, proof->zeros.items[i], &unread);

    const char *causes[DOUBT_COUNT] = {
        [DOUBT_MIG] = "NVML has no utilisation for MIG slices",
        [DOUBT_UNSAMPLED] = "a step ended before Slurm took a sample (JobAcctGatherFrequency)",
        [DOUBT_LAST_GPU] = "Slurm 23.11 and 24.05.0 record only the last of several GPUs",
        [DOUBT_NEVER_READ] = explain_never_read(ledger->pool, &unread),
    };
    for (size_t doubt = NO_DOUBT + 1; doubt < DOUBT_COUNT; doubt++) {
        int64_t runs = proof->doubted[doubt];
        if (runs)
            gpustat_warn(ledger->pool, warnings,
                         "%" PRId64 " job%s with gres/gpuutil=0 counted as unknown: %s", runs,
                         gpustat_plural(runs), causes[doubt]);
    }

    /* A ledger can be given several sources in turn. */
    *proof = (struct gpustat_proof){.kinds = proof->kinds};
}
