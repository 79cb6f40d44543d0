/* quota: the limits that bind the user, and who uses them up. */
#include "common.h"
#include "limits/limits.h"
#include "output/report.h"
#include "util/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    CLUSTER,
    SCOPE,
    NAME,
    ACCOUNT,
    LIMIT_NAME,
    RESOURCE,
    UNIT,
    LIMIT,
    USED,
    LEFT,
    HOLDERS,
    NEXT_FREE,
    NEXT_AMOUNT,
    COMMITTED,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [SCOPE] = GPUSTAT_NAME_COLUMN("scope", "SCOPE", "user, account, qos or partition"),
    [NAME] = GPUSTAT_NAME_COLUMN("name", "NAME", "the name of that"),
    [ACCOUNT] = GPUSTAT_COLUMN("account", "ACCOUNT", GPUSTAT_TEXT, GPUSTAT_IF_ANY,
                               "the account in which it counts, if it is only one"),
    [LIMIT_NAME] = GPUSTAT_NAME_COLUMN("limit_name", "LIMIT", "Slurm's name for the limit"),
    [RESOURCE] = GPUSTAT_NAME_COLUMN("resource", "RESOURCE", "a TRES, jobs or time"),
    [UNIT] = GPUSTAT_COLUMN("unit", "UNIT", GPUSTAT_TEXT, 0,
                            "minutes, MiB or MiB-minutes; none for a count"),
    [LIMIT] =
        GPUSTAT_COLUMN("limit", "MAX", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT, "its value"),
    [USED] = GPUSTAT_COLUMN("used", "USED", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                            "how much is in use; none for a limit on each job"),
    [LEFT] = GPUSTAT_COLUMN("left", "LEFT", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                            "how much a new job can have"),
    [HOLDERS] = GPUSTAT_COLUMN("holders", "HELD BY", GPUSTAT_LIST, GPUSTAT_IF_ANY,
                               "the users whose jobs count against it"),
    [NEXT_FREE] = GPUSTAT_COLUMN("next_free", "NEXT FREE", GPUSTAT_TIME, 0,
                                 "the earliest time limit among those jobs"),
    [NEXT_AMOUNT] =
        GPUSTAT_COLUMN("next_free_amount", "FREES", GPUSTAT_INTEGER, 0, "how much comes free then"),
    [COMMITTED] = GPUSTAT_COLUMN("committed", "COMMITTED", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                                 "of a budget's use, what running jobs may still take"),
};

static const struct gpustat_view view = {
    .name = "quota",
    .title = "Your limits",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

static bool is_in_own_association(const struct gpustat_limit_source *source)
{
    return source->own && source->association == source->own;
}

static void set_scope(struct gpustat_cell *row, const struct gpustat_quota *quota)
{
    const struct gpustat_limit_source *source = quota->limit.source;
    const char *scope = "account";
    const char *name = source->association ? source->association->account : NULL;

    if (quota->partition) {
        scope = "partition";
        name = quota->partition->name;
    } else if (source->qos) {
        scope = "qos";
        name = source->qos->name;
    } else if (is_in_own_association(source)) {
        scope = "user";
        name = source->own->user;
    }

    row[SCOPE] = gpustat_text(scope);
    row[NAME] = gpustat_text(name);
    if (is_in_own_association(source) || (source->own && source->whose == GPUSTAT_THE_ACCOUNTS))
        row[ACCOUNT] = gpustat_text(source->own->account);
}

/* NULL for a plain count. */
static const char *unit_of(const struct gpustat_job_limit *limit)
{
    bool is_memory = strcmp(limit->resource, "mem") == 0;

    if (limit->measure == GPUSTAT_MINUTES || limit->measure == GPUSTAT_BUDGET)
        return is_memory ? "MiB-minutes" : "minutes";
    return is_memory ? "MiB" : NULL;
}

/* The table has no room for the times, and most matter only once a limit is nearly used up. */
static void note_next_free(struct gpustat_report *report, const struct gpustat_quota *quota)
{
    struct gpustat_pool *pool = report->pool;
    const struct gpustat_job_limit *limit = &quota->limit;
    if (!limit->source->is_budget && (!quota->next_free || limit->used * 2 < limit->most))
        return;

    const char *words = gpustat_limit_in_words(pool, limit, NULL);
    if (!limit->source->is_budget)
        words = gpustat_print(
            pool, "%s; %s will come free by %s", words,
            quota->next_amount > 0 ? gpustat_print(pool, "%" PRId64, quota->next_amount) : "some",
            gpustat_when_text(pool, quota->next_free, report->time));

    gpustat_note(report, "%c%s.", toupper((unsigned char)words[0]), words + (words[0] != '\0'));
}

static void add_row(struct gpustat_report *report, const struct gpustat_cluster *cluster,
                    const struct gpustat_quota *quota, bool sees_jobs)
{
    const struct gpustat_job_limit *limit = &quota->limit;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

    row[CLUSTER] = gpustat_text(cluster->name);
    set_scope(row, quota);
    row[LIMIT_NAME] = gpustat_text(limit->source->limit_name);
    row[RESOURCE] =
        gpustat_text(strcmp(limit->resource, "minutes") == 0 ? "time" : limit->resource);

    const char *unit = unit_of(limit);
    row[UNIT] = gpustat_text(unit);
    if (unit)
        gpustat_note(report, "%s counts %s.", limit->source->limit_name, unit);

    row[LIMIT] = gpustat_integer(limit->most);
    row[USED] = gpustat_integer_if(limit->source->is_shared, limit->used);
    row[COMMITTED] = gpustat_integer_if(limit->committed, limit->committed);
    row[LEFT] = gpustat_integer_if(limit->measure != GPUSTAT_AT_LEAST,
                                   gpustat_max(0, limit->most - limit->used));

    bool is_personal =
        limit->source->whose == GPUSTAT_THE_USERS || is_in_own_association(limit->source);
    row[HOLDERS] = gpustat_list_cell(report, quota->holders);
    if (!sees_jobs && !is_personal && limit->used)
        gpustat_warn(report->pool, &report->warnings,
                     "PrivateData may hide other people's jobs; they are in USED, but not among "
                     "the holders");

    row[NEXT_FREE] = gpustat_time_cell(quota->next_free);
    row[NEXT_AMOUNT] =
        gpustat_integer_if(quota->next_free && quota->next_amount > 0, quota->next_amount);
    note_next_free(report, quota);
}

static const char *why_none(struct gpustat_pool *pool, const struct gpustat_policy *policy,
                            const struct gpustat_request *request)
{
    if (!policy->has_accounting)
        return "There are no limits: this cluster has no accounting.";
    if (policy->enforces_associations && !gpustat_has_associations(policy, request->uid))
        return gpustat_print(pool, "%s has no account on this cluster, and so cannot submit jobs.",
                             request->user);
    if (!policy->enforces_limits)
        return "There are no limits: this cluster does not enforce any.";
    return gpustat_print(pool, "There are no limits on %s in the partitions with GPUs.",
                         request->user);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    for (size_t s = 0; s < clusters.count; s++) {
        const struct gpustat_cluster *cluster = clusters.at[s].cluster;
        struct gpustat_quotas quotas = gpustat_find_quotas(report->pool, &clusters.at[s]);

        for (size_t i = 0; i < quotas.count; i++)
            add_row(report, cluster, &quotas.at[i],
                    !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS));

        if (quotas.doubt)
            gpustat_warn(report->pool, &report->warnings, "there may be more limits: %s",
                         quotas.doubt);
        else if (quotas.count == 0 && cluster->policy)
            gpustat_say(report->pool, &report->lead,
                        why_none(report->pool, cluster->policy, &inputs->query->request));
    }

    return gpustat_sort(report, "cluster,-scope,name,account,resource,limit_name", error);
}

const struct gpustat_view_entry gpustat_quota_entry = {
    .view = &view,
    .help = "the limits that bind you, and who uses them up",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_JOB_FILTERS
    "partition,qos,from,iterate",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST | GPUSTAT_NEEDS_FRESH,
    .build = build,
};
