#include "gpuutil.h"

#include "gpustat/gpu_model.h"
#include "gpustat/gres.h"
#include "gpustat/hostlist.h"
#include "sources/jobstats/enter.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_INTERVAL 30
#define NODE_TIMEOUT 2
#define PROTOCOL_23_11 40
#define PROTOCOL_24_05 41

/* GPUs that Slurm can measure either all or not at all: those of a type, or of an untyped node. */
struct kind {
    const char *name;
    bool was_read; /* above 0, by a job that had no other kind */
    bool named_in_warning;
};

/* What a job's GPUs were, as far as the records tell. */
struct hardware {
    size_t kind_count;
    struct kind **kinds;
    bool has_mig;
    bool has_24_05_0; /* or may have */
};

/* The zeros of one bill on one set of kinds. */
struct zeros {
    struct gpustat_open_time time;
    int64_t runs;
    size_t kind_count;
    struct kind **kinds;
};

enum reading {
    UNMEASURED,
    ZERO,
    ZERO_UNSAMPLED,
    BUSY,
};

int64_t gpustat_tres_value(const char *text, int64_t id)
{
    for (struct gpustat_span rest = gpustat_span_of(text), item;
         id && gpustat_span_next(&rest, ',', &item);) {
        int64_t key = 0, value = 0;
        if (gpustat_span_digits(&item, &key) && key == id && gpustat_span_skip(&item, "="))
            return gpustat_span_number(item, &value) ? value : -1;
    }
    return -1;
}

/* From "30" or "energy=10,task=30". */
static int64_t task_interval(struct gpustat_span frequencies, int64_t otherwise)
{
    int64_t seconds = 0;
    for (struct gpustat_span item; gpustat_span_next(&frequencies, ',', &item);) {
        if (item.length > 5 && gpustat_span_is_nocase((struct gpustat_span){item.at, 5}, "task="))
            item = (struct gpustat_span){item.at + 5, item.length - 5};
        if (gpustat_span_digits(&item, &seconds))
            return seconds;
    }
    return otherwise;
}

/* The database keeps a job's own interval only in its command line. */
static int64_t interval_asked(const char *command_line, int64_t otherwise)
{
    const char *option = command_line ? strstr(command_line, " --acctg") : NULL;
    if (!option)
        return otherwise;

    option += 1 + strcspn(option + 1, "= ");
    option += strspn(option, "= '\"");
    return task_interval((struct gpustat_span){option, strcspn(option, " ")}, otherwise);
}

/* gpuutil is a peak over all of a task's GPUs, so it speaks for the whole job or not at all. */
static enum reading read_steps(const struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                               const slurmdb_job_rec_t *job)
{
    const char *site = util->slurm->api.slurm_conf->job_acct_gather_freq;
    int64_t job_interval =
        interval_asked(job->submit_line, task_interval(gpustat_span_of(site), DEFAULT_INTERVAL));
    struct gpustat_items steps = gpustat_items_of(util->slurm, scratch, job->steps);
    bool any_zero = false, any_unsampled = false, any_unmeasured = job->end == 0;

    for (size_t i = 0; i < steps.count; i++) {
        const slurmdb_step_rec_t *step = steps.at[i];
        int64_t peak = gpustat_tres_value(step->stats.tres_usage_in_max, util->id);
        if (peak > 0)
            return BUSY;

        /* The extern step holds only what ssh logins run, and may rightly have no reading. */
        if (peak < 0) {
            any_unmeasured |= step->step_id.step_id != SLURM_EXTERN_CONT;
            continue;
        }

        /* Slurm samples as a step starts and then once an interval; 0 switches that off. */
        int64_t interval = interval_asked(step->submit_line, job_interval);
        any_unsampled |= interval == 0 || step->elapsed <= interval;
        any_zero = true;
    }

    if (!any_zero || any_unmeasured)
        return UNMEASURED;
    return any_unsampled ? ZERO_UNSAMPLED : ZERO;
}

/* The database does not say which GPUs a node has. The controller does, if it is up. */
static const node_info_t *find_node(struct gpustat_gpuutil *util, const char *cluster,
                                    const char *name)
{
    const struct gpustat_slurm_api *api = &util->slurm->api;
    if (!gpustat_span_is(gpustat_span_of(cluster), api->slurm_conf->cluster_name))
        return NULL;

    if (!util->asked_for_nodes) {
        uint16_t timeout = api->slurm_conf->msg_timeout;
        api->slurm_conf->msg_timeout = NODE_TIMEOUT;
        if (api->slurm_load_node(0, &util->node_reply, SHOW_ALL) != 0)
            util->node_reply = NULL;
        api->slurm_conf->msg_timeout = timeout;
        util->asked_for_nodes = true;

        for (size_t i = 0; util->node_reply && i < util->node_reply->record_count; i++) {
            const node_info_t *node = &util->node_reply->node_array[i];
            gpustat_map_put(util->ledger->pool, &util->nodes, gpustat_span_of(node->name), node);
        }
    }
    return gpustat_map_get(&util->nodes, gpustat_span_of(name));
}

static void add_kind(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                     struct hardware *hardware, const char *cluster, const char *name)
{
    bool added = false;
    struct kind *kind = gpustat_group(util->ledger->pool, &util->kinds, sizeof *kind,
                                      (const char *[]){cluster, name, NULL}, &added);
    if (!kind)
        return;
    if (added)
        kind->name = gpustat_copy(util->ledger->pool, name, strlen(name));

    /* Nodes of one type come in a row, and a repeat further apart does no harm. */
    if (hardware->kind_count && hardware->kinds[hardware->kind_count - 1] == kind)
        return;
    struct kind **slot = GPUSTAT_APPEND(scratch, hardware->kinds, hardware->kind_count);
    if (slot)
        *slot = kind;
}

/* On a node of several types, the job may have had any of them. */
static void add_kinds_of_node(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                              struct hardware *hardware, const char *cluster, const char *name)
{
    const node_info_t *node = find_node(util, cluster, name);
    struct gpustat_span rest = gpustat_span_of(node ? node->gres : NULL);
    bool typed = false;
    for (struct gpustat_gres entry; gpustat_gres_next(&rest, &entry) > 0;) {
        if (entry.kind != GPUSTAT_GRES_GPU || entry.type.length == 0)
            continue;
        const char *type = gpustat_copy(scratch, entry.type.at, entry.type.length);
        hardware->has_mig |= gpustat_is_mig_type(type);
        add_kind(util, scratch, hardware, cluster, type);
        typed = true;
    }

    if (!typed)
        add_kind(util, scratch, hardware, cluster, gpustat_print(scratch, "those of %s", name));
}

static int protocol_of(const struct gpustat_gpuutil *util, const char *cluster)
{
    const uint16_t *version = gpustat_map_get(&util->releases, gpustat_span_of(cluster));
    return version ? *version >> 8 : 0;
}

static struct hardware find_hardware(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                                     const slurmdb_job_rec_t *job, int64_t gpus)
{
    struct hardware hardware = {0};
    int64_t typed = 0;
    for (size_t i = 0; i < util->type_count; i++) {
        int64_t count = gpustat_tres_value(job->tres_alloc_str, util->types[i].id);
        if (count <= 0)
            continue;
        typed += count;
        hardware.has_mig |= gpustat_is_mig_type(util->types[i].type);
        add_kind(util, scratch, &hardware, job->cluster, util->types[i].type);
    }

    bool needs_version = gpus > 1 && protocol_of(util, job->cluster) == PROTOCOL_24_05;
    if (typed >= gpus && !needs_version)
        return hardware;

    struct gpustat_list hosts = {0};
    struct gpustat_error ignored = {0};
    gpustat_hostlist_expand(scratch, gpustat_span_of(job->nodes), &hosts, &ignored);
    gpustat_error_clear(&ignored);

    for (size_t i = 0; i < hosts.count; i++) {
        const node_info_t *node = find_node(util, job->cluster, hosts.items[i]);
        bool known_good = node && node->version && strcmp(node->version, "24.05.0") != 0;
        hardware.has_24_05_0 |= needs_version && !known_good;
        if (typed < gpus)
            add_kinds_of_node(util, scratch, &hardware, job->cluster, hosts.items[i]);
    }
    return hardware;
}

static enum gpustat_doubt doubt_of(const struct gpustat_gpuutil *util,
                                   const struct gpustat_run *run, enum reading reading,
                                   const struct hardware *hardware)
{
    if (hardware->has_mig)
        return GPUSTAT_DOUBT_MIG;
    if (reading == ZERO_UNSAMPLED)
        return GPUSTAT_DOUBT_UNSAMPLED;
    if (hardware->has_24_05_0 ||
        (run->gpus > 1 && protocol_of(util, run->cluster) == PROTOCOL_23_11))
        return GPUSTAT_DOUBT_LAST_GPU;
    return hardware->kind_count ? GPUSTAT_NO_DOUBT : GPUSTAT_DOUBT_NEVER_READ;
}

/* Whether its kinds can be measured shows only at the period's end. */
static void put_aside(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                      struct gpustat_open_time time, const struct hardware *hardware)
{
    struct gpustat_pool *pool = util->ledger->pool;
    struct gpustat_list unread = {0};
    for (size_t i = 0; i < hardware->kind_count; i++)
        if (!hardware->kinds[i]->was_read)
            gpustat_list_add(scratch, &unread, hardware->kinds[i]->name);
    if (unread.count == 0) {
        gpustat_ledger_mark_zero(util->ledger, time);
        return;
    }

    bool added = false;
    const char *key[] = {time.bill->cluster, time.bill->name,
                         gpustat_list_join(scratch, &unread, ",")};
    struct zeros *zeros = gpustat_group(pool, &util->zeros, sizeof *zeros, key, &added);
    if (!zeros)
        return;

    for (size_t i = 0; added && i < hardware->kind_count; i++) {
        struct kind **slot = GPUSTAT_APPEND(pool, zeros->kinds, zeros->kind_count);
        if (slot)
            *slot = hardware->kinds[i];
    }
    zeros->time.bill = time.bill;
    zeros->time.seconds += time.seconds;
    zeros->runs++;
}

void gpustat_gpuutil_add(struct gpustat_gpuutil *util, struct gpustat_pool *scratch,
                         const slurmdb_job_rec_t *job, struct gpustat_run *run)
{
    enum reading reading = run->gpus > 0 && util->id ? read_steps(util, scratch, job) : UNMEASURED;
    if (reading == BUSY)
        run->fallback.busy = run->gpus;
    struct gpustat_open_time time = gpustat_ledger_enter(util->ledger, run);

    /* Any job's reading is evidence, whatever the filters. */
    if (reading == BUSY) {
        struct hardware hardware = find_hardware(util, scratch, job, run->gpus);
        if (hardware.kind_count == 1)
            hardware.kinds[0]->was_read = true;
    }
    if (reading == BUSY || reading == UNMEASURED || !time.bill)
        return;

    struct hardware hardware = find_hardware(util, scratch, job, run->gpus);
    enum gpustat_doubt doubt = doubt_of(util, run, reading, &hardware);
    if (doubt == GPUSTAT_NO_DOUBT)
        put_aside(util, scratch, time, &hardware);
    else
        util->doubted[doubt]++;
}

/* Lists the kinds that no job read above 0. */
static struct gpustat_list settle_zeros(struct gpustat_gpuutil *util)
{
    struct gpustat_list unread = {0};
    for (size_t z = 0; z < util->zeros.count; z++) {
        const struct zeros *zeros = util->zeros.items[z];
        bool proven = true;
        for (size_t i = 0; i < zeros->kind_count; i++) {
            struct kind *kind = zeros->kinds[i];
            if (!kind->was_read && !kind->named_in_warning)
                gpustat_list_add(util->ledger->pool, &unread, kind->name);
            kind->named_in_warning = true;
            proven &= kind->was_read;
        }

        if (proven)
            gpustat_ledger_mark_zero(util->ledger, zeros->time);
        else
            util->doubted[GPUSTAT_DOUBT_NEVER_READ] += zeros->runs;
    }
    return unread;
}

void gpustat_gpuutil_finish(struct gpustat_gpuutil *util, struct gpustat_list *warnings)
{
    struct gpustat_pool *pool = util->ledger->pool;
    struct gpustat_list unread = settle_zeros(util);
    const char *causes[GPUSTAT_DOUBT_COUNT] = {
        [GPUSTAT_DOUBT_MIG] = "NVML has no utilisation for MIG slices",
        [GPUSTAT_DOUBT_UNSAMPLED] =
            "a step ended before Slurm took a sample (JobAcctGatherFrequency)",
        [GPUSTAT_DOUBT_LAST_GPU] = "Slurm 23.11 and 24.05.0 record only the last of several GPUs",
        [GPUSTAT_DOUBT_NEVER_READ] = gpustat_print(
            pool, "no job read above 0 on such GPUs (%s), so Slurm may be unable to measure them",
            unread.count ? gpustat_list_choices(pool, &unread) : "of no known type"),
    };

    for (size_t i = GPUSTAT_NO_DOUBT + 1; i < GPUSTAT_DOUBT_COUNT; i++)
        if (util->doubted[i])
            gpustat_warn(pool, warnings,
                         "%" PRId64 " job%s with gres/gpuutil=0 counted as unknown: %s",
                         util->doubted[i], util->doubted[i] == 1 ? "" : "s", causes[i]);
    util->slurm->api.slurm_free_node_info_msg(util->node_reply);
}
