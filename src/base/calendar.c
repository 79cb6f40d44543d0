/* Points in time. */
#include "gpustat/units.h"

#include "time_units.h"

#include <string.h>
#include <time.h>

#define MAX_LENGTH 64
#define MAX_OFFSET_SECONDS ((int64_t)200 * 366 * 86400)

/* Takes a number of `fewest` to `most` digits off the front. */
static bool take(struct gpustat_span *rest, size_t fewest, size_t most, int *value)
{
    struct gpustat_span front = {rest->at, rest->length < most ? rest->length : most};
    int64_t number = 0;
    if (!gpustat_span_digits(&front, &number) || (size_t)(front.at - rest->at) < fewest)
        return false;
    *rest = (struct gpustat_span){front.at, rest->length - (size_t)(front.at - rest->at)};
    *value = (int)number;
    return true;
}

/* "7d" or "2hours", in seconds. A bare number is seconds, where `bare` allows it. */
static bool parse_offset(struct gpustat_span rest, bool bare, int64_t *seconds)
{
    int64_t amount = 0;
    if (!gpustat_span_digits(&rest, &amount))
        return false;

    int64_t unit = bare && rest.length == 0 ? 1 : gpustat_time_unit(rest);
    if (unit == 0 || amount > MAX_OFFSET_SECONDS / unit)
        return false;

    *seconds = amount * unit;
    return true;
}

static bool parse_relative(struct gpustat_span rest, int64_t now, int64_t *time)
{
    int64_t offset = 0;
    bool named = gpustat_span_skip(&rest, "now");
    bool ahead = named && gpustat_span_skip(&rest, "+");
    if (named && !ahead && rest.length == 0) {
        *time = now;
        return true;
    }
    if ((named && !ahead && !gpustat_span_skip(&rest, "-")) || !parse_offset(rest, named, &offset))
        return false;
    *time = ahead ? now + offset : now - offset;
    return true;
}

static bool take_word(struct gpustat_span *rest, struct tm *tm)
{
    static const struct {
        const char *name;
        int days, hour;
    } words[] = {{"today", 0, 0},
                 {"yesterday", -1, 0},
                 {"tomorrow", 1, 0},
                 {"midnight", 0, 0},
                 {"noon", 0, 12}};
    for (size_t i = 0; i < GPUSTAT_COUNT(words); i++)
        if (gpustat_span_skip(rest, words[i].name)) {
            tm->tm_mday += words[i].days;
            tm->tm_hour = words[i].hour;
            return true;
        }
    return false;
}

static bool set_date(struct tm *tm, int year, int month, int day)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1970 || month < 1 || month > 12 || day < 1 ||
        day > days[month - 1] + (leap && month == 2))
        return false;
    tm->tm_year = year - 1900;
    tm->tm_mon = month - 1;
    tm->tm_mday = day;
    return true;
}

/* YYYY-MM-DD, or MMDD[YY] with optional slashes or dots. */
static bool take_date(struct gpustat_span *rest, struct tm *tm)
{
    int year = tm->tm_year + 1900, month = 0, day = 0;
    if (rest->length > 7 && rest->at[4] == '-' && memchr(rest->at + 6, '-', 2))
        return take(rest, 4, 4, &year) && gpustat_span_skip(rest, "-") &&
               take(rest, 1, 2, &month) && gpustat_span_skip(rest, "-") && take(rest, 1, 2, &day) &&
               set_date(tm, year, month, day);
    if (!take(rest, 1, 2, &month))
        return false;
    bool separated = gpustat_span_skip(rest, "/") || gpustat_span_skip(rest, ".");
    if (!take(rest, separated ? 1 : 2, 2, &day))
        return false;
    if (separated && (gpustat_span_skip(rest, "/") || gpustat_span_skip(rest, "."))) {
        if (!take(rest, 2, 2, &year))
            return false;
        year += 2000;
    } else if (!separated && take(rest, 2, 2, &year)) {
        year += 2000;
    }
    return set_date(tm, year, month, day);
}

static bool take_clock(struct gpustat_span *rest, struct tm *tm)
{
    if (!take(rest, 1, 2, &tm->tm_hour) || !gpustat_span_skip(rest, ":") ||
        !take(rest, 2, 2, &tm->tm_min) ||
        (gpustat_span_skip(rest, ":") && !take(rest, 2, 2, &tm->tm_sec)))
        return false;
    struct gpustat_span half = gpustat_span_trim(*rest);
    bool afternoon = gpustat_span_is_nocase(half, "PM");
    if (afternoon || gpustat_span_is_nocase(half, "AM")) {
        if (tm->tm_hour > 12)
            return false;
        tm->tm_hour = tm->tm_hour % 12 + (afternoon ? 12 : 0);
        rest->length = 0;
    }
    return tm->tm_hour < 24 && tm->tm_min < 60 && tm->tm_sec < 60;
}

/* "Z" or "+01:00", as seconds east of UTC. */
static bool take_zone(struct gpustat_span *rest, int *east)
{
    struct gpustat_span at = *rest;
    int hours = 0, minutes = 0;
    bool west = gpustat_span_skip(&at, "-");
    if (!west && !gpustat_span_skip(&at, "+"))
        return gpustat_span_skip(rest, "z");
    if (!take(&at, 2, 2, &hours))
        return false;
    gpustat_span_skip(&at, ":");
    if (!take(&at, 2, 2, &minutes) || hours > 23 || minutes > 59)
        return false;
    *east = (west ? -60 : 60) * (hours * 60 + minutes);
    *rest = at;
    return true;
}

bool gpustat_parse_time(const char *text, int64_t now, int64_t *time)
{
    char lower[MAX_LENGTH];
    struct gpustat_span rest = gpustat_span_trim(gpustat_span_of(text));
    /* "1M" is more likely a month than a minute. */
    if (rest.length > sizeof lower ||
        (rest.length > 1 && rest.at[rest.length - 1] == 'M' && rest.at[rest.length - 2] <= '9'))
        return false;
    for (size_t i = 0; i < rest.length; i++)
        lower[i] = (char)(rest.at[i] >= 'A' && rest.at[i] <= 'Z' ? rest.at[i] | 0x20 : rest.at[i]);
    rest.at = lower;
    if (gpustat_span_skip(&rest, "uts"))
        return gpustat_span_number(rest, time) && *time <= MAX_OFFSET_SECONDS;
    if (parse_relative(rest, now, time))
        return true;
    struct tm tm;
    if (!localtime_r(&(time_t){now}, &tm))
        return false;
    tm.tm_hour = tm.tm_min = tm.tm_sec = 0;
    tm.tm_isdst = -1;
    bool has_clock = memchr(rest.at, ':', rest.length < 3 ? rest.length : 3) != NULL;
    if (!has_clock) {
        if (!take_word(&rest, &tm) && !take_date(&rest, &tm))
            return false;
        has_clock = gpustat_span_skip(&rest, "t") || gpustat_span_skip(&rest, " ") ||
                    gpustat_span_skip(&rest, "-");
    }
    if (has_clock && !take_clock(&rest, &tm))
        return false;
    int east = 0;
    bool zoned = has_clock && take_zone(&rest, &east);
    if (rest.length)
        return false;
    *time = zoned ? timegm(&tm) - east : mktime(&tm);
    return true;
}

void gpustat_put_time(struct gpustat_buffer *out, int64_t time, enum gpustat_clock clock)
{
    struct tm tm = {0};
    char text[96];
    size_t length = 0;
    if (clock == GPUSTAT_UTC && gmtime_r(&(time_t){time}, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &tm);
    else if (clock == GPUSTAT_LOCAL && localtime_r(&(time_t){time}, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M", &tm);
    else if (localtime_r(&(time_t){time}, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %Z", &tm);
    gpustat_put_bytes(out, text, length);
}

const char *gpustat_time_text(struct gpustat_pool *pool, int64_t time, enum gpustat_clock clock)
{
    struct gpustat_buffer text = {0};
    gpustat_put_time(&text, time, clock);
    return gpustat_buffer_keep(&text, pool);
}

double gpustat_monotonic(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
