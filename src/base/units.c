/* Sizes and durations. */
#include "gpustat/units.h"

#include <inttypes.h>
#include <string.h>

#define MAX_AMOUNT 1000000000

bool gpustat_parse_size(const char *text, int64_t *mib)
{
    static const char units[] = {'K', 'M', 'G', 'T'};
    struct gpustat_span rest = gpustat_span_of(text);
    int64_t amount = 0;
    if (!gpustat_span_digits(&rest, &amount) || amount > MAX_AMOUNT)
        return false;
    const char *unit = rest.length ? memchr(units, rest.at[0] & ~0x20, sizeof units) : units + 1;
    struct gpustat_span tail = gpustat_span_of(rest.length ? rest.at + 1 : "");
    if (!unit ||
        (tail.length && !gpustat_span_is_nocase(tail, "B") && !gpustat_span_is_nocase(tail, "iB")))
        return false;
    *mib = unit == units ? (amount + 1023) / 1024 : amount << (10 * (unit - units - 1));
    return true;
}

bool gpustat_parse_duration(const char *text, int64_t *seconds)
{
    static const int64_t scale[] = {3600, 60, 1};
    struct gpustat_span rest = gpustat_span_of(text);
    if (gpustat_span_is_nocase(rest, "UNLIMITED") || gpustat_span_is_nocase(rest, "INFINITE")) {
        *seconds = GPUSTAT_UNLIMITED;
        return true;
    }
    int64_t days = 0, parts[3] = {0};
    bool has_days = strchr(text, '-') != NULL;
    if (has_days &&
        (!gpustat_span_digits(&rest, &days) || days > MAX_AMOUNT || !gpustat_span_skip(&rest, "-")))
        return false;
    size_t count = 0;
    do {
        if (count == 3 || !gpustat_span_digits(&rest, &parts[count]) || parts[count] > MAX_AMOUNT)
            return false;
        count++;
    } while (gpustat_span_skip(&rest, ":"));
    if (rest.length)
        return false;
    /* The first part is hours after a day count or when there are three, and minutes otherwise. */
    size_t first = has_days || count == 3 ? 0 : 1;
    *seconds = days * 86400;
    for (size_t i = 0; i < count; i++)
        *seconds += parts[i] * scale[first + i];
    return true;
}

void gpustat_put_size(struct gpustat_buffer *out, int64_t mib)
{
    gpustat_put_integer(out, mib < 1024 ? mib : mib / 1024);
    /* Rounded down, so that a job can ask for what is shown. */
    int64_t tenths = mib % 1024 * 10 / 1024;
    if (mib >= 1024 && tenths) {
        gpustat_put(out, ".");
        gpustat_put_integer(out, tenths);
    }
    gpustat_put(out, mib < 1024 ? "M" : "G");
}

void gpustat_put_duration(struct gpustat_buffer *out, int64_t seconds)
{
    if (seconds >= GPUSTAT_UNLIMITED) {
        gpustat_put(out, "UNLIMITED");
        return;
    }
    if (seconds >= 86400)
        gpustat_putf(out, "%" PRId64 "-", seconds / 86400);
    gpustat_putf(out, "%02d:%02d:%02d", (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60),
                 (int)(seconds % 60));
}

void gpustat_put_age(struct gpustat_buffer *out, int64_t seconds)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t i = 0;
    while (i + 1 < GPUSTAT_COUNT(units) && seconds < 2 * units[i].seconds)
        i++;
    gpustat_putf(out, "%" PRId64 " %s", gpustat_max(seconds, 0) / units[i].seconds, units[i].name);
}
