/* The list of hosts to probe. */
#include "live.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define HOST_CHARACTERS WORD_CHARACTERS ".-:"
#define USER_CHARACTERS WORD_CHARACTERS ".-@"

/* ssh may hand a name to a shell, through ProxyCommand, so only harmless characters pass. One that
 * starts with a dash could be taken for an option. */
static bool is_plain_name(const char *name, const char *allowed)
{
    if (name[0] == '\0' || name[0] == '-')
        return false;

    return strspn(name, allowed) == strlen(name);
}

struct gpustat_host *gpustat_add_host(struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                                      const char *name, const char *user)
{
    struct gpustat_host *host = GPUSTAT_APPEND(pool, hosts->at, hosts->count);
    if (!host)
        return NULL;

    *host = (struct gpustat_host){.name = name, .user = user, .processes = -1};

    bool is_plain_host = is_plain_name(name, HOST_CHARACTERS);
    bool is_plain_user = !user || is_plain_name(user, USER_CHARACTERS);
    if (!is_plain_host || !is_plain_user)
        host->failure = "not tried: its name is not a host name";

    return host;
}
