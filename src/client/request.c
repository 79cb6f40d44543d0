/* From settings to the job that room is wanted for, and whose it is. */
#include "resolve.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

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

int gpustat_make_request(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                         struct gpustat_query *query, struct gpustat_error *error)
{
    struct gpustat_request *request = &query->request;
    request->seconds = settings->time.number;
    request->qos = settings->qos.text;
    request->reservation = settings->reservation.text;
    return read_owner(pool, query, error);
}
