/* Which limits of a job's QOS and associations bind it, and how much of each is used. */
#include "limits.h"
#include "util/map.h"

#include <string.h>

/* What counts against a limit, beside the new job. */
enum counter {
    NOTHING,
    TRES_HELD,
    TRES_MINUTES_AHEAD,
    TRES_MINUTES_SPENT,
    RUNNING_JOBS,
    SUBMITTED_JOBS,
    WALL_MINUTES,
};

struct rule {
    const char *name;
    const char *resource; /* unless the limit names a TRES */
    enum gpustat_measure measure;
    enum counter counter;
    enum gpustat_whose whose;
    bool for_group; /* it binds from any account above the user; Slurm copies the others down */
    bool scaled;    /* an association's is multiplied by the QOS's LimitFactor */
};

/* clang-format off */
static const struct rule rules[GPUSTAT_LIMIT_NAMES] = {
    [GPUSTAT_GRP_TRES] =
        {"GrpTRES", .counter = TRES_HELD, .for_group = true, .scaled = true},
    [GPUSTAT_GRP_TRES_MINS] =
        {"GrpTRESMins", NULL, GPUSTAT_BUDGET, TRES_MINUTES_SPENT, .for_group = true},
    [GPUSTAT_GRP_TRES_RUN_MINS] =
        {"GrpTRESRunMins", NULL, GPUSTAT_MINUTES, TRES_MINUTES_AHEAD, .for_group = true},
    [GPUSTAT_GRP_JOBS] =
        {"GrpJobs", "jobs", .counter = RUNNING_JOBS, .for_group = true},
    [GPUSTAT_GRP_SUBMIT_JOBS] =
        {"GrpSubmitJobs", "jobs", .counter = SUBMITTED_JOBS, .for_group = true},
    [GPUSTAT_GRP_WALL] =
        {"GrpWall", "minutes", GPUSTAT_BUDGET, WALL_MINUTES, .for_group = true},

    [GPUSTAT_MAX_TRES]          = {"MaxTRES", .scaled = true},
    [GPUSTAT_MAX_TRES_MINS]     = {"MaxTRESMins", .measure = GPUSTAT_MINUTES},
    [GPUSTAT_MAX_TRES_PER_NODE] = {"MaxTRESPerNode", .measure = GPUSTAT_PER_NODE},
    [GPUSTAT_MAX_WALL]          = {"MaxWall", "minutes", .measure = GPUSTAT_MINUTES},
    [GPUSTAT_MAX_JOBS]          = {"MaxJobs", "jobs", .counter = RUNNING_JOBS},
    [GPUSTAT_MAX_SUBMIT_JOBS]   = {"MaxSubmitJobs", "jobs", .counter = SUBMITTED_JOBS},
    [GPUSTAT_MIN_TRES]          = {"MinTRES", .measure = GPUSTAT_AT_LEAST},

    [GPUSTAT_MAX_TRES_PER_USER] =
        {"MaxTRESPerUser", .counter = TRES_HELD, .whose = GPUSTAT_THE_USERS},
    [GPUSTAT_MAX_TRES_PER_ACCOUNT] =
        {"MaxTRESPerAccount", .counter = TRES_HELD, .whose = GPUSTAT_THE_ACCOUNTS},
    [GPUSTAT_MAX_TRES_RUN_MINS_PER_USER] =
        {"MaxTRESRunMinsPerUser", NULL, GPUSTAT_MINUTES, TRES_MINUTES_AHEAD,
         .whose = GPUSTAT_THE_USERS},
    [GPUSTAT_MAX_TRES_RUN_MINS_PER_ACCOUNT] =
        {"MaxTRESRunMinsPerAccount", NULL, GPUSTAT_MINUTES, TRES_MINUTES_AHEAD,
         .whose = GPUSTAT_THE_ACCOUNTS},
    [GPUSTAT_MAX_JOBS_PER_USER] =
        {"MaxJobsPerUser", "jobs", .counter = RUNNING_JOBS, .whose = GPUSTAT_THE_USERS},
    [GPUSTAT_MAX_JOBS_PER_ACCOUNT] =
        {"MaxJobsPerAccount", "jobs", .counter = RUNNING_JOBS, .whose = GPUSTAT_THE_ACCOUNTS},
    [GPUSTAT_MAX_SUBMIT_JOBS_PER_USER] =
        {"MaxSubmitJobsPerUser", "jobs", .counter = SUBMITTED_JOBS, .whose = GPUSTAT_THE_USERS},
    [GPUSTAT_MAX_SUBMIT_JOBS_PER_ACCOUNT] =
        {"MaxSubmitJobsPerAccount", "jobs", .counter = SUBMITTED_JOBS,
         .whose = GPUSTAT_THE_ACCOUNTS},
};
/* clang-format on */

struct search {
    struct gpustat_pool *pool;
    const struct gpustat_job_assoc *assoc;
    struct gpustat_job_limits *job_limits;
    struct gpustat_map set_by_qos; /* "NAME RESOURCE" */
    double limit_factor;
    bool denies; /* a job over a limit is refused, rather than left to wait */
};

/* The record that a limit stands in: one of these two. */
struct owner {
    const struct gpustat_qos *qos;
    const struct gpustat_association *association;
};

static const char *describe(struct gpustat_pool *pool, struct owner owner)
{
    const struct gpustat_association *association = owner.association;

    if (owner.qos)
        return gpustat_print(pool, "QOS %s", owner.qos->name);
    if (association->user)
        return gpustat_print(pool, "user %s in %s", association->user, association->account);
    return gpustat_print(pool, "account %s", association->account);
}

static bool is_account(const char *name, const struct gpustat_association *association)
{
    return name && strcmp(name, association->account) == 0;
}

static struct gpustat_use find_use(const struct search *search, struct owner owner,
                                   enum gpustat_whose whose)
{
    if (!owner.qos)
        return owner.association->use;
    if (whose == GPUSTAT_EVERYONES)
        return owner.qos->use;

    const struct gpustat_association *own = search->assoc->association;
    for (size_t i = 0; i < owner.qos->member_count; i++) {
        const struct gpustat_qos_member *member = &owner.qos->members[i];
        if (whose == GPUSTAT_THE_USERS && !member->account && member->uid == own->uid)
            return member->use;
        if (whose == GPUSTAT_THE_ACCOUNTS && is_account(member->account, own))
            return member->use;
    }
    return (struct gpustat_use){0};
}

static struct gpustat_tres_use find_tres_use(const struct gpustat_use *use, const char *tres)
{
    for (size_t i = 0; tres && i < use->tres_count; i++)
        if (strcmp(use->tres[i].tres, tres) == 0)
            return use->tres[i];
    return (struct gpustat_tres_use){0};
}

static int64_t tres_minutes(const struct search *search, enum counter counter,
                            struct gpustat_tres_use use)
{
    /* A job that costs nothing is not held back by what others have cost. */
    const struct gpustat_qos *qos = search->assoc->job_qos;
    if (qos && qos->usage_factor == 0)
        return 0;

    if (counter == TRES_MINUTES_AHEAD)
        return use.seconds_ahead / 60;

    /* With AccountingStorageEnforce=safe, running jobs are sure of the rest of their time. */
    if (search->assoc->policy->enforces_safe)
        return use.seconds_spent / 60 + use.seconds_ahead / 60;
    return use.seconds_spent / 60;
}

static int64_t count_use(const struct search *search, struct owner owner,
                         const struct gpustat_limit *limit)
{
    const struct rule *rule = &rules[limit->name];
    struct gpustat_use use = find_use(search, owner, rule->whose);

    switch (rule->counter) {
    case TRES_HELD:
        return find_tres_use(&use, limit->tres).held;
    case TRES_MINUTES_AHEAD:
    case TRES_MINUTES_SPENT:
        return tres_minutes(search, rule->counter, find_tres_use(&use, limit->tres));
    case RUNNING_JOBS:
        return use.running_jobs;
    case SUBMITTED_JOBS:
        return use.submitted_jobs;
    case WALL_MINUTES:
        return use.wall_seconds / 60;
    default:
        return 0;
    }
}

/* Slurm counts a node once against a limit, however many of the owner's jobs run on it. */
static struct gpustat_map find_nodes_in_use(const struct search *search,
                                            const struct gpustat_job_limit *job_limit)
{
    const struct gpustat_cluster *cluster = search->assoc->cluster;
    struct gpustat_ids jobs = gpustat_jobs_under(search->pool, cluster, job_limit);
    struct gpustat_map nodes = {0};

    for (size_t j = 0; j < jobs.count; j++) {
        const struct gpustat_job *job = &cluster->jobs[jobs.at[j]];
        for (size_t i = 0; !(job->flags & GPUSTAT_JOB_SUSPENDED) && i < job->nodes.count; i++)
            gpustat_set_add(search->pool, &nodes, cluster->nodes[job->nodes.at[i]].name);
    }
    return nodes;
}

/* A limit that a QOS has set hides its like in the records that come after it. An association's
 * MaxJobs is hidden by a QOS's MaxJobsPerUser or MaxJobsPerAccount, and so on. */
static bool is_overridden(const struct search *search, const struct rule *rule,
                          const char *resource)
{
    static const char *const suffixes[] = {"", "PerUser", "PerAccount"};
    size_t count = strcmp(resource, "jobs") == 0 ? GPUSTAT_COUNT(suffixes) : 1;

    for (size_t i = 0; i < count; i++) {
        const char *key = gpustat_print(search->pool, "%s%s %s", rule->name, suffixes[i], resource);
        if (gpustat_set_has(&search->set_by_qos, key))
            return true;
    }
    return false;
}

/* Whether Slurm gives a job without a time limit the longest that this limit allows. */
static bool sets_time(const struct search *search, const struct gpustat_limit *limit)
{
    const struct rule *rule = &rules[limit->name];
    if (rule->measure != GPUSTAT_MINUTES && rule->measure != GPUSTAT_BUDGET)
        return false;

    /* It looks at TRES-minutes on submission only where it would refuse the job over them. */
    return !limit->tres || (search->denies && rule->whose == GPUSTAT_EVERYONES);
}

static int64_t most_allowed(const struct search *search, struct owner owner,
                            const struct gpustat_limit *limit)
{
    if (owner.qos || !rules[limit->name].scaled)
        return limit->most;

    double scaled = (double)limit->most * search->limit_factor;
    return scaled < (double)GPUSTAT_UNLIMITED ? (int64_t)scaled : GPUSTAT_UNLIMITED;
}

static const struct gpustat_limit_source *source_of(const struct search *search, struct owner owner,
                                                    const struct rule *rule)
{
    struct gpustat_limit_source *source = gpustat_alloc(search->pool, 1, sizeof *source);

    *source = (struct gpustat_limit_source){
        .limit_name = rule->name,
        .policy = search->assoc->policy,
        .qos = owner.qos,
        .association = owner.association,
        .own = search->assoc->association,
        .whose = rule->whose,
        .is_shared = rule->counter != NOTHING,
        .counts_pending = rule->counter == SUBMITTED_JOBS,
        .is_budget = rule->measure == GPUSTAT_BUDGET,
    };
    return source;
}

static void add_limit(struct search *search, struct owner owner, const struct gpustat_limit *limit)
{
    struct gpustat_pool *pool = search->pool;
    const struct rule *rule = &rules[limit->name];
    const char *resource = limit->tres ? limit->tres : rule->resource;

    if (is_overridden(search, rule, resource))
        return;
    if (owner.qos)
        gpustat_set_add(pool, &search->set_by_qos,
                        gpustat_print(pool, "%s %s", rule->name, resource));

    struct gpustat_job_limit job_limit = {
        .name = gpustat_print(pool, "%s of %s", rule->name, describe(pool, owner)),
        .resource = resource,
        .measure = rule->measure,
        .most = most_allowed(search, owner, limit),
        .used = count_use(search, owner, limit),
        .sets_time = sets_time(search, limit),
        .source = source_of(search, owner, rule),
    };

    /* With AccountingStorageEnforce=safe, a job must be able to finish within the budget. */
    if (job_limit.measure == GPUSTAT_BUDGET && search->assoc->policy->enforces_safe) {
        struct gpustat_use use = find_use(search, owner, rule->whose);
        job_limit.measure = GPUSTAT_MINUTES;
        job_limit.committed =
            tres_minutes(search, TRES_MINUTES_AHEAD, find_tres_use(&use, limit->tres));
    }
    if (rule->counter == TRES_HELD && job_limit.used && strcmp(resource, "node") == 0)
        job_limit.nodes_in_use = find_nodes_in_use(search, &job_limit);

    *GPUSTAT_APPEND(pool, search->job_limits->at, search->job_limits->count) = job_limit;
}

static void add_qos(struct search *search, const struct gpustat_qos *qos)
{
    for (size_t i = 0; qos && i < qos->limits.count; i++)
        add_limit(search, (struct owner){.qos = qos}, &qos->limits.at[i]);
}

static void add_association(struct search *search, const struct gpustat_association *association)
{
    for (size_t i = 0; i < association->limits.count; i++) {
        const struct gpustat_limit *limit = &association->limits.at[i];
        if (association->user || rules[limit->name].for_group)
            add_limit(search, (struct owner){.association = association}, limit);
    }
}

static double limit_factor_of(const struct gpustat_qos *first, const struct gpustat_qos *second)
{
    if (first && first->limit_factor > 0)
        return first->limit_factor;
    if (second && second->limit_factor > 0)
        return second->limit_factor;
    return 1;
}

void gpustat_list_limits(struct gpustat_pool *pool, const struct gpustat_job_assoc *assoc,
                         struct gpustat_job_limits *job_limits)
{
    /* The partition's QOS comes before the job's, unless that has OverPartQOS. */
    const struct gpustat_qos *first = assoc->partition_qos;
    const struct gpustat_qos *second = assoc->job_qos;
    if (second && second->over_partition) {
        first = assoc->job_qos;
        second = assoc->partition_qos;
    }

    struct search search = {
        .pool = pool,
        .assoc = assoc,
        .job_limits = job_limits,
        .limit_factor = limit_factor_of(first, second),
        .denies = (!first && !second) || (first && first->denies) || (second && second->denies),
    };

    add_qos(&search, first);
    add_qos(&search, second);
    for (const struct gpustat_association *at = assoc->association; at; at = at->parent)
        add_association(&search, at);
}

const char *gpustat_limit_word(enum gpustat_limit_name name)
{
    return rules[name].name;
}

bool gpustat_name_limit(struct gpustat_span word, struct gpustat_limit *limit)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(rules); i++) {
        bool needs_tres = rules[i].resource == NULL;
        if (gpustat_span_is(word, rules[i].name) && needs_tres == (limit->tres != NULL)) {
            limit->name = (enum gpustat_limit_name)i;
            return true;
        }
    }
    return false;
}
