/* Reads and writes sizes and durations, as Slurm's --mem and --time spell them. */
#include "units.h"

#include "hostlist.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define MAX_AMOUNT 1000000000 /* small enough that no unit makes it overflow */
#define KIB_PER_MIB 1024
#define MIB_PER_GIB 1024
#define MAX_CLOCK_PARTS 3

static bool take_amount(struct gpustat_span *rest, int64_t *amount)
{
    return gpustat_span_digits(rest, amount) && *amount <= MAX_AMOUNT;
}

/* The KiB in a unit such as "G", "GB" or "GiB", which all mean the same; 0 if it is none. */
static int64_t size_unit(struct gpustat_span name)
{
    static const char *const letters[] = {"K", "M", "G", "T"};

    if (name.length == 0)
        return KIB_PER_MIB;

    struct gpustat_span letter = {.at = name.at, .length = 1};
    gpustat_span_advance(&name, 1);

    bool says_bytes = gpustat_span_is_nocase(name, "B") || gpustat_span_is_nocase(name, "iB");
    if (name.length && !says_bytes)
        return 0;

    int64_t kib = 1;
    for (size_t i = 0; i < GPUSTAT_COUNT(letters); i++) {
        if (gpustat_span_is_nocase(letter, letters[i]))
            return kib;
        kib *= 1024;
    }
    return 0;
}

bool gpustat_parse_size(const char *text, int64_t *mib)
{
    struct gpustat_span rest = gpustat_span_of(text);
    int64_t amount = 0;
    if (!take_amount(&rest, &amount))
        return false;

    int64_t unit = size_unit(rest);
    if (unit == 0)
        return false;

    /* Rounded up, so that 1K does not become 0. */
    *mib = (amount * unit + KIB_PER_MIB - 1) / KIB_PER_MIB;
    return true;
}

/* Reads one to three numbers between colons. Returns how many, or 0 if that is not all there is. */
static size_t parse_clock(struct gpustat_span rest, int64_t parts[MAX_CLOCK_PARTS])
{
    for (size_t i = 0; i < MAX_CLOCK_PARTS; i++) {
        if (!take_amount(&rest, &parts[i]))
            return 0;
        if (rest.length == 0)
            return i + 1;
        if (!gpustat_span_skip(&rest, ":"))
            return 0;
    }
    return 0;
}

bool gpustat_parse_duration(const char *text, int64_t *seconds)
{
    struct gpustat_span rest = gpustat_span_of(text);
    if (gpustat_span_is_nocase(rest, "UNLIMITED") || gpustat_span_is_nocase(rest, "INFINITE")) {
        *seconds = GPUSTAT_UNLIMITED;
        return true;
    }

    int64_t days = 0;
    bool has_days = strchr(text, '-') != NULL;
    if (has_days && !(take_amount(&rest, &days) && gpustat_span_skip(&rest, "-")))
        return false;

    int64_t parts[MAX_CLOCK_PARTS] = {0};
    size_t count = parse_clock(rest, parts);
    if (count == 0)
        return false;

    /* The first part is hours after a day count or when there are three, and minutes otherwise. */
    int64_t unit = GPUSTAT_MINUTE_SECONDS;
    if (has_days || count == MAX_CLOCK_PARTS)
        unit = GPUSTAT_HOUR_SECONDS;

    *seconds = days * GPUSTAT_DAY_SECONDS;
    for (size_t i = 0; i < count; i++) {
        *seconds += parts[i] * unit;
        unit /= 60;
    }
    return true;
}

void gpustat_put_size(struct gpustat_buffer *out, int64_t mib)
{
    if (mib < MIB_PER_GIB) {
        gpustat_put_integer(out, mib);
        gpustat_put(out, "M");
        return;
    }

    /* Rounded down, so that a job can ask for what is shown. */
    int64_t tenths = mib % MIB_PER_GIB * 10 / MIB_PER_GIB;

    gpustat_put_integer(out, mib / MIB_PER_GIB);
    if (tenths) {
        gpustat_put(out, ".");
        gpustat_put_integer(out, tenths);
    }
    gpustat_put(out, "G");
}

void gpustat_put_duration(struct gpustat_buffer *out, int64_t seconds)
{
    if (seconds >= GPUSTAT_UNLIMITED) {
        gpustat_put(out, "UNLIMITED");
        return;
    }

    int64_t days = seconds / GPUSTAT_DAY_SECONDS;
    int hours = (int)(seconds / GPUSTAT_HOUR_SECONDS % 24);
    int minutes = (int)(seconds / GPUSTAT_MINUTE_SECONDS % 60);

    if (days > 0)
        gpustat_putf(out, "%" PRId64 "-", days);
    gpustat_putf(out, "%02d:%02d:%02d", hours, minutes, (int)(seconds % 60));
}

void gpustat_put_age(struct gpustat_buffer *out, int64_t seconds)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        {.name = "days", .seconds = GPUSTAT_DAY_SECONDS},
        {.name = "h", .seconds = GPUSTAT_HOUR_SECONDS},
        {.name = "min", .seconds = GPUSTAT_MINUTE_SECONDS},
    };

    /* A unit is used from two of it on, because "1 h" would hide up to half of the age. */
    for (size_t i = 0; i < GPUSTAT_COUNT(units); i++) {
        int64_t amount = seconds / units[i].seconds;
        if (amount >= 2) {
            gpustat_putf(out, "%" PRId64 " %s", amount, units[i].name);
            return;
        }
    }

    /* Another machine's clock may be ahead of this one's. */
    gpustat_putf(out, "%" PRId64 " s", gpustat_max(seconds, 0));
}

void gpustat_put_estimate(struct gpustat_buffer *out, int64_t seconds)
{
    enum {
        HOUR = 60,
        DAY = 24 * HOUR
    };
    static const struct {
        int below, step; /* in minutes */
    } steps[] = {{15, 1}, {HOUR, 5}, {3 * HOUR, 10}, {6 * HOUR, 30}, {2 * DAY, HOUR}, {0, DAY / 2}};

    size_t i = 0;
    while (steps[i].below && seconds / GPUSTAT_MINUTE_SECONDS >= steps[i].below)
        i++;

    int64_t step = (int64_t)steps[i].step * GPUSTAT_MINUTE_SECONDS;
    int64_t minutes = gpustat_max((seconds + step / 2) / step * steps[i].step, seconds > 0);

    if (minutes < HOUR)
        gpustat_putf(out, "%" PRId64 " min", minutes);
    else if (minutes >= (int64_t)2 * DAY)
        gpustat_putf(out, "%" PRId64 "%s days", minutes / DAY, minutes % DAY ? ".5" : "");
    else if (minutes % HOUR)
        gpustat_putf(out, "%" PRId64 " h %" PRId64, minutes / HOUR, minutes % HOUR);
    else
        gpustat_putf(out, "%" PRId64 " h", minutes / HOUR);
}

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
