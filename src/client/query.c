/* From settings to a query: the filters, as the model wants them. */
#include "client/settings/table.h"
#include "cluster/gres.h"
#include "resolve.h"
#include "util/hostlist.h"
#include "util/text.h"
#include "util/units.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* From settings to the job that room is wanted for, and whose it is. */

#define MAX_GROUPS 1024

/* AllowGroups goes by the group database, not by the groups that this process happens to have. */
static void list_groups(struct gpustat_pool *pool, struct gpustat_request *request)
{
    gid_t gids[MAX_GROUPS];
    int count = MAX_GROUPS;
    getgrouplist(request->user, (gid_t)request->gid, gids, &count);

    for (int i = 0; i < count && i < MAX_GROUPS; i++) {
        const struct group *group = getgrgid(gids[i]);
        if (group)
            gpustat_list_add(pool, &request->groups, gpustat_print(pool, "%s", group->gr_name));
    }
}

static int read_owner(struct gpustat_pool *pool, struct gpustat_query *query,
                      struct gpustat_error *error)
{
    struct gpustat_request *request = &query->request;
    if (query->unknown_users.count)
        return gpustat_fail(error, "no user '%s'; give a login name or a uid",
                            query->unknown_users.items[0]);

    const struct passwd *user =
        query->users.count ? getpwnam(query->users.items[0]) : getpwuid(getuid());
    request->user = gpustat_print(pool, "%s", user ? user->pw_name : "");

    /* One's own job runs under the present group, which newgrp may have changed. */
    request->uid = getuid();
    request->gid = getgid();
    if (user && user->pw_uid != getuid()) {
        request->uid = user->pw_uid;
        request->gid = user->pw_gid;
    }

    if (query->accounts.count == 1)
        request->account = query->accounts.items[0];
    list_groups(pool, request);
    return 0;
}

/* Fills query->request, once the query has its filters. */
static int make_request(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                        struct gpustat_query *query, struct gpustat_error *error)
{
    struct gpustat_request *request = &query->request;
    request->seconds = settings->time.number;
    request->qos = settings->qos.text;
    request->reservation = settings->reservation.text;
    return read_owner(pool, query, error);
}

/* A look-up may go to a directory server. Further names get one only if no record has them. */
#define MAX_LOOKUPS 100

static enum gpustat_by key_named(struct gpustat_span name)
{
    static const char *const names[] = {"user", "account", "partition", "job",
                                        "type", "month",   "size"};

    for (size_t i = 0; i < GPUSTAT_COUNT(names); i++)
        if (gpustat_span_is(name, names[i]))
            return (enum gpustat_by)(GPUSTAT_BY_USER << i);
    return GPUSTAT_BY_DEFAULT;
}

static int read_by(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                   const struct gpustat_value *by, struct gpustat_query *query,
                   struct gpustat_error *error)
{
    struct gpustat_span rest = {entry->by, strcspn(entry->by, ",")};
    if (query->jobs.count)
        rest = gpustat_span_of("job");
    if (by->is_set)
        rest = gpustat_span_of(by->text);

    for (struct gpustat_span name; gpustat_span_next(&rest, ',', &name);) {
        name = gpustat_span_trim(name);
        if (!gpustat_commas_have(entry->by, name) || (query->by && !entry->takes_by_list))
            return gpustat_refuse_value(
                by,
                gpustat_print(pool, "%s%s", gpustat_alternatives(pool, entry->by),
                              entry->takes_by_list ? ", or a list of them" : ""),
                error);

        if (query->by && query->by != key_named(name))
            query->by_list = by->text;
        query->by |= key_named(name);
    }
    return 0;
}

/* As for squeue, a name comes before a uid that looks the same. NULL if there is no such user. */
static const struct passwd *look_up_user(const char *word, size_t position)
{
    int64_t uid = 0;
    bool is_number = gpustat_span_number(gpustat_span_of(word), &uid);

    const struct passwd *entry = NULL;
    if (is_number || position < MAX_LOOKUPS)
        entry = getpwnam(word);
    if (!entry && is_number && uid <= UINT32_MAX)
        entry = getpwuid((uid_t)uid);
    return entry;
}

/* Jobs go by their user's name, or by the uid if it has none. */
static void read_users(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                       struct gpustat_query *query)
{
    const struct gpustat_list *words = &settings->user.list;
    for (size_t i = 0; i < words->count; i++) {
        const struct passwd *entry = look_up_user(words->items[i], i);
        if (entry) {
            gpustat_list_add(pool, &query->users, gpustat_print(pool, "%s", entry->pw_name));
        } else {
            gpustat_list_add(pool, &query->users, words->items[i]);
            gpustat_list_add(pool, &query->unknown_users, words->items[i]);
        }
    }
    if (!settings->me.is_set)
        return;

    const struct passwd *me = getpwuid(getuid());
    if (me)
        gpustat_list_add(pool, &query->users, gpustat_print(pool, "%s", me->pw_name));
    else
        gpustat_list_add(pool, &query->users, gpustat_print(pool, "%u", getuid()));
    query->only_me = words->count == 0;
}

/* Slurm keeps the names of accounts and clusters in lower case, and takes them in any. */
static struct gpustat_list in_lower_case(struct gpustat_pool *pool,
                                         const struct gpustat_list *names)
{
    struct gpustat_list lower = {0};
    for (size_t i = 0; i < names->count; i++)
        gpustat_list_add(pool, &lower, gpustat_lower_case(pool, names->items[i]));
    return lower;
}

static int read_node_filters(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                             struct gpustat_query *query, struct gpustat_error *error)
{
    query->partitions = settings->partition.list;
    query->types = settings->type.list;
    query->gpu_mem_mib = settings->gpu_mem.number;
    query->constraint = settings->constraint.text;

    if (query->constraint && gpustat_constraint_holds(query->constraint, NULL) < 0)
        return gpustat_refuse_value(&settings->constraint,
                                    "features joined by & or |, such as 'h100&ib'", error);

    if (gpustat_hostlist_expand(pool, gpustat_span_of(settings->nodelist.text), &query->nodes,
                                error) < 0 ||
        gpustat_hostlist_expand(pool, gpustat_span_of(settings->exclude.text),
                                &query->excluded_nodes, error) < 0) {
        error->status = GPUSTAT_USAGE;
        return -1;
    }
    return 0;
}

/* To a query, 0 is no time at all. */
static int64_t moment_of(const struct gpustat_value *value, int64_t now)
{
    int64_t moment = 0;
    if (!value->is_set || !gpustat_parse_time(value->text, now, &moment))
        return 0;
    return gpustat_max(moment, 1);
}

/* A month that is not over has no end, as a period without --until has none. */
static int set_month(const struct gpustat_settings *settings, int64_t now,
                     struct gpustat_query *query, struct gpustat_error *error)
{
    struct gpustat_month month;

    if (settings->since.is_set || settings->until.is_set)
        return gpustat_misuse(error, "--month is a whole period; leave out --since and --until");
    if (!gpustat_parse_month(settings->month.text, now, &month))
        return gpustat_refuse_value(&settings->month, "YYYY-MM, last or this", error);
    if (month.start > now)
        return gpustat_misuse(error, "--month '%s' has not begun; give an earlier one",
                              settings->month.text);

    query->since = gpustat_max(month.start, 1);
    query->until = month.end <= now ? month.end : 0;
    return 0;
}

int gpustat_set_period(const struct gpustat_settings *settings, int64_t now,
                       struct gpustat_query *query, struct gpustat_error *error)
{
    if (settings->month.is_set)
        return set_month(settings, now, query, error);

    query->since = moment_of(&settings->since, now);
    query->until = moment_of(&settings->until, now);

    if (query->until && query->since >= query->until)
        return gpustat_misuse(error, "--since '%s' is not before --until '%s'; swap them",
                              settings->since.text, settings->until.text);
    return 0;
}

int gpustat_make_query(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                       const struct gpustat_settings *settings, struct gpustat_query *query,
                       struct gpustat_error *error)
{
    query->all = settings->all.is_set;
    query->by_model = settings->by_model.is_set;
    query->only_available = settings->available.is_set;
    query->who = settings->who.is_set;
    query->per_gpu = settings->per_gpu.is_set;
    query->top = settings->top.number;
    query->below_pct = settings->below.number;
    query->jobs = settings->jobs.list;

    /* Only a threshold that someone chose holds on a node that has less. */
    query->min_cpus = settings->min_cpus.number;
    query->min_mem_mib = settings->min_mem.number;
    query->has_min_mem = settings->min_mem.is_set;

    query->accounts = in_lower_case(pool, &settings->account.list);
    query->clusters = in_lower_case(pool, &settings->clusters.list);
    read_users(pool, settings, query);

    if (read_node_filters(pool, settings, query, error) < 0 ||
        gpustat_set_period(settings, time(NULL), query, error) < 0)
        return -1;
    if (entry->by && read_by(pool, entry, &settings->by, query, error) < 0)
        return -1;
    if (!(entry->needs & GPUSTAT_NEEDS_REQUEST))
        return 0;

    if (!entry->takes_several_owners && (query->users.count > 1 || query->accounts.count > 1))
        return gpustat_misuse(error,
                              "a job has one user and one account; name one of each at most");
    return make_request(pool, settings, query, error);
}
