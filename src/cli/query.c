/* From options to a query: the filters, and the job that `fit` is asked about. */
#include "cli.h"

#include "gpustat/constraint.h"
#include "gpustat/hostlist.h"

#include <ctype.h>
#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_GROUPS 1024
/* A look-up may go to a directory server. Further names get one only if no record has them. */
#define MAX_LOOKUPS 100

static int read_by(struct cli *cli, struct gpustat_error *error)
{
    static const char *const names[] = {[GPUSTAT_BY_USER] = "user",
                                        [GPUSTAT_BY_ACCOUNT] = "account",
                                        [GPUSTAT_BY_PARTITION] = "partition",
                                        [GPUSTAT_BY_JOB] = "job"};
    struct gpustat_list choices = {0};
    gpustat_list_split(&cli->pool, &choices, cli->command->by);
    if (choices.count == 0)
        return 0;
    const char *by = cli->given[OPT_BY] ? cli->given[OPT_BY] : choices.items[0];
    if (!gpustat_list_has(&choices, by))
        return cli_refuse(cli, OPT_BY, gpustat_list_join(&cli->pool, &choices, " or "), error);
    for (size_t i = GPUSTAT_BY_USER; i < GPUSTAT_COUNT(names); i++)
        if (strcmp(by, names[i]) == 0)
            cli->query.by = (enum gpustat_by)i;
    return 0;
}

static void read_users(struct cli *cli)
{
    struct gpustat_list *users = &cli->query.users;
    gpustat_list_split(&cli->pool, users, cli->given[OPT_USER]);
    size_t named = users->count;
    cli->query.only_me = cli->given[OPT_ME] && named == 0;
    if (cli->given[OPT_ME])
        gpustat_list_add(&cli->pool, users, gpustat_print(&cli->pool, "%u", getuid()));
    for (size_t i = 0; i < users->count; i++) {
        int64_t uid = 0;
        bool numeric = gpustat_span_number(gpustat_span_of(users->items[i]), &uid);
        const struct passwd *entry = NULL;
        if (i < named && (numeric || i < MAX_LOOKUPS))
            entry = getpwnam(users->items[i]);
        if (!entry && numeric && uid <= UINT32_MAX)
            entry = getpwuid((uid_t)uid);
        if (entry)
            users->items[i] = gpustat_print(&cli->pool, "%s", entry->pw_name);
        else if (i < named)
            gpustat_list_add(&cli->pool, &cli->query.strangers, users->items[i]);
    }
}

static const char *lower_case(struct cli *cli, const char *text)
{
    struct gpustat_buffer lower = {0};
    for (; text && *text; text++)
        gpustat_put_bytes(&lower, &(char){(char)tolower((unsigned char)*text)}, 1);
    return gpustat_buffer_keep(&lower, &cli->pool);
}

/* Slurm keeps the names of accounts and clusters in lower case, and takes them in any. */
static void read_lower_case(struct cli *cli, const char *text, struct gpustat_list *names)
{
    gpustat_list_split(&cli->pool, names, lower_case(cli, text));
}

/* As for sinfo, the environment can stand in for -M where a controller is asked. */
static const char *clusters_given(const struct cli *cli)
{
    if (cli->given[OPT_CLUSTERS] || cli->given[OPT_FROM] ||
        !(cli->command->options & CLI_BIT(OPT_ALL)))
        return cli->given[OPT_CLUSTERS];
    return getenv("SLURM_CLUSTERS");
}

int cli_read_filters(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_query *query = &cli->query;
    gpustat_list_split(&cli->pool, &query->partitions, cli->given[OPT_PARTITION]);
    gpustat_list_split(&cli->pool, &query->types, cli->given[OPT_TYPE]);
    read_lower_case(cli, cli->given[OPT_ACCOUNT], &query->accounts);
    read_lower_case(cli, clusters_given(cli), &query->clusters);
    read_users(cli);
    query->constraint = cli->given[OPT_CONSTRAINT];
    query->all = cli->given[OPT_ALL];
    query->by_model = cli->given[OPT_BY_MODEL];
    query->only_available = cli->given[OPT_AVAILABLE];
    query->who = cli->given[OPT_WHO];
    query->per_gpu = cli->given[OPT_PER_GPU];
    query->has_min_mem = cli->given[OPT_MIN_MEM];
    if (query->constraint && gpustat_constraint_holds(query->constraint, NULL) < 0)
        return cli_refuse(cli, OPT_CONSTRAINT, "features joined by & or |, such as 'h100&ib'",
                          error);
    if (gpustat_hostlist_expand(&cli->pool, gpustat_span_of(cli->given[OPT_NODELIST]),
                                &query->nodes, error) < 0) {
        error->status = GPUSTAT_USAGE;
        return -1;
    }
    if (cli_read_number(cli, OPT_MIN_CPUS, 1, UINT16_MAX, &query->min_cpus, error) < 0 ||
        cli_read_size(cli, OPT_MIN_MEM, &query->min_mem_mib, error) < 0 ||
        cli_read_number(cli, OPT_TOP, 0, INT32_MAX, &query->top, error) < 0 ||
        cli_read_time(cli, OPT_SINCE, &query->since, error) < 0 ||
        cli_read_time(cli, OPT_UNTIL, &query->until, error) < 0)
        return -1;
    if (query->until && query->since >= query->until)
        return gpustat_misuse(error, "--since '%s' is not before --until '%s'; swap them",
                              cli->given[OPT_SINCE], cli->given[OPT_UNTIL]);
    return read_by(cli, error);
}

static int read_gpus(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_request *request = &cli->query.request;
    struct gpustat_span text = gpustat_span_of(cli->given[OPT_GPUS] ? cli->given[OPT_GPUS] : "1");
    gpustat_span_skip(&text, "gpu:");
    const char *colon = strrchr(text.at, ':');
    if (colon)
        request->type = gpustat_copy(&cli->pool, text.at, (size_t)(colon - text.at));
    if (!gpustat_span_number(colon ? gpustat_span_of(colon + 1) : text, &request->gpus) ||
        request->gpus < 1 || request->gpus > UINT16_MAX || colon == text.at)
        return cli_refuse(cli, OPT_GPUS, "N or TYPE:N with N from 1, such as 2 or a100:2", error);
    if (request->type && cli->given[OPT_TYPE])
        return gpustat_misuse(error, "--gpus names a type already; leave --type out");
    if (request->type)
        gpustat_list_add(&cli->pool, &cli->query.types, request->type);
    return 0;
}

static int read_requester(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_query *query = &cli->query;
    if (query->users.count > 1 || query->accounts.count > 1)
        return gpustat_misuse(error,
                              "a job has one user and one account; name one of each at most");
    const struct passwd *user =
        query->users.count ? getpwnam(query->users.items[0]) : getpwuid(getuid());
    if (query->strangers.count)
        return gpustat_fail(error, "no user '%s'; give a login name or a uid",
                            query->strangers.items[0]);
    query->request.uid = user ? user->pw_uid : getuid();
    query->request.gid = user && query->request.uid != getuid() ? user->pw_gid : getgid();
    query->request.user = gpustat_print(&cli->pool, "%s", user ? user->pw_name : "");
    query->request.account = query->accounts.count ? query->accounts.items[0] : NULL;
    query->request.qos = cli->given[OPT_QOS];
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;
    getgrouplist(query->request.user, (gid_t)query->request.gid, groups, &count);
    for (int i = 0; i < count && i < MAX_GROUPS; i++) {
        const struct group *group = getgrgid(groups[i]);
        if (group)
            gpustat_list_add(&cli->pool, &query->request.groups,
                             gpustat_print(&cli->pool, "%s", group->gr_name));
    }
    return 0;
}

static int read_time_limit(struct cli *cli, int64_t *seconds, struct gpustat_error *error)
{
    const char *text = lower_case(cli, cli->given[OPT_TIME]);
    double spoken = 0;
    if (cli_parse_spoken_time(text, &spoken))
        *seconds = (int64_t)fmin(fmax(round(spoken), 1), (double)GPUSTAT_UNLIMITED);
    else if (!gpustat_parse_duration(text, seconds))
        return cli_refuse(cli, OPT_TIME, "a time such as 90m, 2h or 3d, or " GPUSTAT_DURATION_FORMS,
                          error);

    /* As Slurm does: whole minutes, and 0 for no limit. */
    bool unlimited = *seconds == 0 || *seconds / 60 > INT32_MAX;
    *seconds = unlimited ? GPUSTAT_UNLIMITED : (*seconds + 59) / 60 * 60;
    return 0;
}

int cli_read_request(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_request *request = &cli->query.request;
    request->nodes = 1;
    if (read_gpus(cli, error) < 0 ||
        cli_read_number(cli, OPT_CPUS, 1, INT16_MAX, &request->cpus, error) < 0 ||
        cli_read_number(cli, OPT_NODES, 1, GPUSTAT_MAX_HOSTS, &request->nodes, error) < 0 ||
        cli_read_size(cli, OPT_MEM, &request->mem_mib, error) < 0)
        return -1;
    request->all_memory = cli->given[OPT_MEM] && request->mem_mib == 0;
    if (cli->given[OPT_TIME] && read_time_limit(cli, &request->seconds, error) < 0)
        return -1;
    return read_requester(cli, error);
}
