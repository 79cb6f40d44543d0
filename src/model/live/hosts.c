/* The list of hosts to probe. */
#include "gpustat/live.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* ssh may hand a name to a shell, through ProxyCommand, so only harmless characters pass. */
static bool is_plain_name(const char *name, const char *allowed)
{
    return *name && *name != '-' && name[strspn(name, allowed)] == '\0';
}

struct gpustat_host *gpustat_add_host(struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                                      const char *name, const char *user)
{
    struct gpustat_host *at = GPUSTAT_APPEND(pool, hosts->at, hosts->count);
    if (!at)
        return NULL;
    *at = (struct gpustat_host){.name = name, .user = user, .processes = -1};
    if (!is_plain_name(name, LETTERS ".-:") || (user && !is_plain_name(user, LETTERS ".-@")))
        at->failure = "not tried: its name is not a host name";
    return at;
}
