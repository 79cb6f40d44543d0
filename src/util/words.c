#include "hostlist.h"
#include "units.h"

#include <string.h>
#include <time.h>

const char *gpustat_duration_text(struct gpustat_pool *pool, int64_t seconds)
{
    struct gpustat_buffer text = {0};

    gpustat_put_duration(&text, seconds);
    return gpustat_buffer_keep(&text, pool);
}

const char *gpustat_estimate_text(struct gpustat_pool *pool, int64_t seconds)
{
    struct gpustat_buffer text = {0};

    gpustat_put_estimate(&text, seconds);
    return gpustat_buffer_keep(&text, pool);
}

const char *gpustat_size_text(struct gpustat_pool *pool, int64_t mib)
{
    struct gpustat_buffer text = {0};

    gpustat_put_size(&text, mib);
    return gpustat_buffer_keep(&text, pool);
}

const char *gpustat_when_text(struct gpustat_pool *pool, int64_t time, int64_t now)
{
    static const char *const days[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    struct tm then;
    struct tm today;

    bool is_near =
        time > now - GPUSTAT_DAY_SECONDS && time < now + GPUSTAT_WEEK_SECONDS - GPUSTAT_DAY_SECONDS;
    if (!is_near || !localtime_r(&(time_t){time}, &then) || !localtime_r(&(time_t){now}, &today))
        return gpustat_time_text(pool, time, GPUSTAT_LOCAL);

    if (then.tm_yday == today.tm_yday)
        return gpustat_print(pool, "%02d:%02d", then.tm_hour, then.tm_min);
    return gpustat_print(pool, "%s %02d:%02d", days[then.tm_wday], then.tm_hour, then.tm_min);
}

const char *gpustat_hosts_text(struct gpustat_pool *pool, struct gpustat_list *hosts)
{
    struct gpustat_buffer ranges = {0};

    gpustat_list_sort(hosts);
    gpustat_hostlist_compress(&ranges, hosts);
    return gpustat_buffer_keep(&ranges, pool);
}

const char *gpustat_shell_word(struct gpustat_pool *pool, const char *value)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:+/@";
    if (value[strspn(value, plain)] == '\0')
        return value;

    struct gpustat_buffer out = {0};
    gpustat_put(&out, "'");
    for (const char *at = value; *at; at++) {
        if (*at == '\'')
            gpustat_put(&out, "'\\''");
        else
            gpustat_put_bytes(&out, at, 1);
    }

    gpustat_put(&out, "'");
    return gpustat_buffer_keep(&out, pool);
}
