/* Who uses a limit up, and how to say so. */
#include "cluster/gres.h"
#include "cluster/lookup.h"
#include "limits.h"
#include "util/units.h"

#include <inttypes.h>
#include <string.h>

/* The names of an account and of those below it. None for a user's association. */
static struct gpustat_map accounts_under(struct gpustat_pool *pool,
                                         const struct gpustat_limit_source *source)
{
    const struct gpustat_policy *policy = source->policy;
    const struct gpustat_association *top = source->association;
    struct gpustat_map names = {0};
    if (!top || top->user)
        return names;

    for (size_t i = 0; i < policy->association_count; i++)
        if (gpustat_descends_from(&policy->associations[i], top))
            gpustat_set_add(pool, &names, policy->associations[i].account);
    return names;
}

/* A job counts against its partition's QOS as well as its own. */
static bool runs_under(const struct gpustat_job *job, const struct gpustat_map *partitions,
                       const struct gpustat_qos *qos)
{
    if (gpustat_span_is(gpustat_span_of(job->qos), qos->name))
        return true;

    const struct gpustat_partition *partition = gpustat_partition_of(partitions, job);
    return partition && gpustat_span_is(gpustat_span_of(partition->qos), qos->name);
}

static bool is_among(const struct gpustat_job *job, const struct gpustat_limit_source *source)
{
    if ((job->flags & GPUSTAT_JOB_PENDING) && !source->counts_pending)
        return false;

    if (source->whose == GPUSTAT_THE_USERS)
        return job->uid == source->own->uid;
    if (source->whose == GPUSTAT_THE_ACCOUNTS)
        return gpustat_span_is(gpustat_span_of(job->account), source->own->account);
    return true;
}

struct gpustat_ids gpustat_jobs_under(struct gpustat_pool *pool,
                                      const struct gpustat_cluster *cluster,
                                      const struct gpustat_job_limit *limit)
{
    const struct gpustat_limit_source *source = limit->source;
    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    struct gpustat_map accounts = accounts_under(pool, source);
    struct gpustat_ids found = {0};

    for (size_t j = 0; source->is_shared && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (!is_among(job, source))
            continue;

        bool counts = false;
        if (source->qos)
            counts = runs_under(job, &partitions, source->qos);
        else
            counts = job->association == source->association->id ||
                     gpustat_set_has(&accounts, job->account);

        if (counts && gpustat_amount_held(job, limit->resource) != 0)
            gpustat_ids_add(pool, &found, j);
    }
    return found;
}

/* `type` is empty for any. */
static int64_t gpus_held(const struct gpustat_job *job, struct gpustat_span type)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < job->gres.count; i++) {
        struct gpustat_span rest = gpustat_span_of(job->gres.items[i]);
        for (struct gpustat_gres entry; gpustat_gres_next(&rest, &entry) > 0;)
            if (entry.kind == GPUSTAT_GRES_GPU &&
                (type.length == 0 || gpustat_span_is_nocase(entry.type, type.at)))
                gpus += entry.count;
    }
    return gpus;
}

/* Whether the resource is "gres/gpu" or "gres/gpu:TYPE". */
static bool names_gpus(const char *resource, struct gpustat_span *type)
{
    *type = gpustat_span_of(resource);
    return gpustat_span_skip(type, "gres/gpu") && (!type->length || gpustat_span_skip(type, ":"));
}

int64_t gpustat_amount_held(const struct gpustat_job *job, const char *resource)
{
    struct gpustat_span type;
    if (names_gpus(resource, &type))
        return gpus_held(job, type);

    if (strcmp(resource, "jobs") == 0)
        return gpustat_max(job->array_tasks, 1);
    if (strcmp(resource, "cpu") == 0)
        return job->cpus;
    if (strcmp(resource, "mem") == 0)
        return job->mem_mib * (int64_t)job->nodes.count;
    return -1;
}

/* "GPUs", "a100 GPU-minutes", "submitted jobs" */
static const char *noun_of(struct gpustat_pool *pool, const struct gpustat_job_limit *limit)
{
    static const char *const nouns[][3] = {
        {"cpu", "CPUs", "CPU-minutes"},          {"node", "nodes", "node-minutes"},
        {"mem", "MiB of memory", "MiB-minutes"}, {"billing", "billing units", "billing-minutes"},
        {"minutes", "minutes", "minutes"},       {"gres/gpu", "GPUs", "GPU-minutes"},
    };
    bool in_minutes = limit->measure == GPUSTAT_MINUTES || limit->measure == GPUSTAT_BUDGET;

    if (strcmp(limit->resource, "jobs") == 0)
        return limit->source->counts_pending ? "submitted jobs" : "running jobs";
    for (size_t i = 0; i < GPUSTAT_COUNT(nouns); i++)
        if (strcmp(limit->resource, nouns[i][0]) == 0)
            return nouns[i][in_minutes ? 2 : 1];

    struct gpustat_span type;
    if (names_gpus(limit->resource, &type))
        return gpustat_print(pool, "%s %s", type.at, in_minutes ? "GPU-minutes" : "GPUs");
    return gpustat_print(pool, "%s%s", limit->resource, in_minutes ? "-minutes" : "");
}

static const char *setter_of(struct gpustat_pool *pool, const struct gpustat_limit_source *source,
                             const char *owner)
{
    if (source->qos)
        return gpustat_print(pool, "QOS %s", source->qos->name);
    if (source->association->user)
        return gpustat_print(pool, "%s%s limit in account %s", owner ? owner : "your",
                             owner ? "'s" : "", source->association->account);
    return gpustat_print(pool, "account %s", source->association->account);
}

const char *gpustat_maximum_in_words(struct gpustat_pool *pool,
                                     const struct gpustat_job_limit *limit, const char *owner)
{
    const char *setter = setter_of(pool, limit->source, owner);

    if (limit->source->is_shared)
        return gpustat_print(pool, "%s allows only %" PRId64 " %s", setter, limit->most,
                             noun_of(pool, limit));
    if (strcmp(limit->resource, "minutes") == 0)
        return gpustat_print(pool, "%s allows %s for a job", setter,
                             gpustat_duration_text(pool, limit->most * GPUSTAT_MINUTE_SECONDS));

    const char *verb = limit->measure == GPUSTAT_AT_LEAST ? "requires" : "allows";
    const char *unit = limit->measure == GPUSTAT_PER_NODE ? "on a node" : "for a job";
    return gpustat_print(pool, "%s %s %" PRId64 " %s %s", setter, verb, limit->most,
                         noun_of(pool, limit), unit);
}

static const char *hours_text(struct gpustat_pool *pool, int64_t minutes)
{
    int64_t tenths = gpustat_max(minutes, 0) / 6;

    if (tenths >= 100 || tenths % 10 == 0)
        return gpustat_print(pool, "%" PRId64, tenths / 10);
    return gpustat_print(pool, "%" PRId64 ".%" PRId64, tenths / 10, tenths % 10);
}

/* "2 of 90 GPU-hours, with 80 more committed to running jobs and 8 left" */
static const char *budget_in_words(struct gpustat_pool *pool, const struct gpustat_job_limit *limit)
{
    const char *noun = noun_of(pool, limit);
    const char *committed = "";

    if (limit->committed)
        committed = gpustat_print(pool, "%s more committed to running jobs and ",
                                  hours_text(pool, limit->committed));
    return gpustat_print(pool, "%s of %s %.*shours, with %s%s left",
                         hours_text(pool, limit->used - limit->committed),
                         hours_text(pool, limit->most), (int)(strlen(noun) - strlen("minutes")),
                         noun, committed, hours_text(pool, limit->most - limit->used));
}

const char *gpustat_limit_in_words(struct gpustat_pool *pool, const struct gpustat_job_limit *limit,
                                   const char *owner)
{
    const struct gpustat_limit_source *source = limit->source;
    if (!source->is_shared || (limit->used == 0 && !source->is_budget))
        return gpustat_maximum_in_words(pool, limit, owner);

    const char *setter = setter_of(pool, source, owner);
    const char *verb = source->is_budget ? "has used" : "holds";
    const char *amount = source->is_budget
                             ? budget_in_words(pool, limit)
                             : gpustat_print(pool, "%" PRId64 " of %" PRId64 " %s", limit->used,
                                             limit->most, noun_of(pool, limit));

    bool is_personal = source->whose == GPUSTAT_THE_USERS || source->association == source->own;
    if (is_personal && owner)
        return gpustat_print(pool, "%s %s %s (%s)", owner, verb, amount, setter);
    if (is_personal)
        return gpustat_print(pool, "you %s %s (%s)", source->is_budget ? "have used" : "hold",
                             amount, setter);

    if (source->whose == GPUSTAT_THE_ACCOUNTS)
        return gpustat_print(pool, "account %s %s %s (%s)", source->own->account, verb, amount,
                             setter);
    return gpustat_print(pool, "%s %s %s", setter, verb, amount);
}

const char *gpustat_limit_as_set(struct gpustat_pool *pool, const struct gpustat_job_limit *limit)
{
    const char *verb = limit->measure == GPUSTAT_AT_LEAST ? "requires" : "allows";
    const char *use = "";

    if (limit->committed)
        use = gpustat_print(pool, ", with %" PRId64 " spent and %" PRId64 " committed",
                            limit->used - limit->committed, limit->committed);
    else if (limit->used)
        use = gpustat_print(pool, ", with %" PRId64 " %s", limit->used,
                            limit->source->is_budget ? "spent" : "in use");
    return gpustat_print(pool, "%s %s %s=%" PRId64 "%s", limit->name, verb, limit->resource,
                         limit->most, use);
}
