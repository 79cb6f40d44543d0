/* Reads a point in time, as sacct's --starttime spells it, as ISO 8601 does, or as an age; and
 * tells it. */
#include "text.h"
#include "units.h"
#include "unwind.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The seconds in a unit such as "h", "min" or "days"; 0 if it is none. */
static int64_t time_unit(struct gpustat_span name)
{
    static const struct {
        const char *names;
        int64_t seconds;
    } units[] = {
        {.names = "s,sec,secs,second,seconds", .seconds = 1},
        {.names = "m,min,mins,minute,minutes", .seconds = GPUSTAT_MINUTE_SECONDS},
        {.names = "h,hr,hrs,hour,hours", .seconds = GPUSTAT_HOUR_SECONDS},
        {.names = "d,day,days", .seconds = GPUSTAT_DAY_SECONDS},
        {.names = "w,week,weeks", .seconds = GPUSTAT_WEEK_SECONDS},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(units); i++)
        if (gpustat_commas_have(units[i].names, name))
            return units[i].seconds;
    return 0;
}

/* Takes a word in small letters, and the blanks around it, off the front. */
static struct gpustat_span take_word(struct gpustat_span *rest)
{
    *rest = gpustat_span_trim(*rest);

    struct gpustat_span word = {
        .at = rest->at,
        .length = strspn(rest->at, "abcdefghijklmnopqrstuvwxyz"),
    };

    *rest = gpustat_span_trim(gpustat_span_of(word.at + word.length));
    return word;
}

bool gpustat_parse_time_with_units(const char *text, double *seconds)
{
    struct gpustat_span rest = gpustat_span_of(text);
    double sum = 0;

    while (rest.length) {
        double amount = 0;
        if (!gpustat_span_decimal(&rest, &amount))
            return false;

        int64_t unit = time_unit(take_word(&rest));
        if (unit == 0)
            return false;

        sum += amount * (double)unit;
    }

    *seconds = sum;
    return sum > 0;
}

#define MAX_LENGTH 64
#define MAX_OFFSET_SECONDS ((int64_t)200 * 366 * GPUSTAT_DAY_SECONDS)

#define TM_1970 70

/* "7d" or "2hours", in seconds. A number without a unit is seconds, where that is allowed. */
static bool parse_offset(struct gpustat_span rest, bool needs_unit, int64_t *seconds)
{
    int64_t amount = 0;
    if (!gpustat_span_digits(&rest, &amount))
        return false;

    int64_t unit = 1;
    if (needs_unit || rest.length)
        unit = time_unit(rest);
    if (unit == 0 || amount > MAX_OFFSET_SECONDS / unit)
        return false;

    *seconds = amount * unit;
    return true;
}

/* "now", "now-2hours", "now+60", or an age such as "7d". */
static bool parse_relative(struct gpustat_span rest, int64_t now, int64_t *time)
{
    bool is_age = !gpustat_span_skip(&rest, "now");
    if (!is_age && rest.length == 0) {
        *time = now;
        return true;
    }

    bool ahead = false;
    if (!is_age) {
        ahead = gpustat_span_skip(&rest, "+");
        if (!ahead && !gpustat_span_skip(&rest, "-"))
            return false;
    }

    /* An age needs its unit, because a bare "1225" is a date. */
    int64_t offset = 0;
    if (!parse_offset(rest, is_age, &offset))
        return false;

    *time = ahead ? now + offset : now - offset;
    return true;
}

/* Each take_ function returns what follows its part of the text, or NULL. */

/* By the first of the formats that suits. The host's locale has no say in "pm". */
static const char *take_any(const char *text, const char *const *formats, struct tm *tm)
{
    locale_t c_locale = gpustat_checked(newlocale(LC_TIME_MASK, "C", (locale_t)0));
    const char *rest = NULL;

    for (const struct tm before = *tm; !rest && *formats; formats++) {
        *tm = before;
        rest = strptime_l(text, *formats, tm, c_locale);
    }

    freelocale(c_locale);
    return rest;
}

/* `tm` holds today. It may be left on day 0 or 32, which mktime and timegm carry over. */
static const char *take_day_name(const char *text, struct tm *tm)
{
    static const struct {
        const char *name;
        int days_ahead;
        int hour;
    } days[] = {
        {.name = "today"},
        {.name = "yesterday", .days_ahead = -1},
        {.name = "tomorrow", .days_ahead = 1},
        {.name = "midnight"},
        {.name = "noon", .hour = 12},
    };

    struct gpustat_span rest = gpustat_span_of(text);
    for (size_t i = 0; i < GPUSTAT_COUNT(days); i++) {
        if (gpustat_span_skip(&rest, days[i].name)) {
            tm->tm_mday += days[i].days_ahead;
            tm->tm_hour = days[i].hour;
            return rest.at;
        }
    }
    return NULL;
}

static const char *take_date(const char *text, struct tm *tm)
{
    static const char *const usual[] = {"%Y-%m-%d", "%m/%d/%y", "%m/%d", "%m.%d.%y", "%m.%d", NULL};

    /* strptime would also make a date of "48". */
    size_t digits = strspn(text, "0123456789");
    const char *const unparted[] = {digits == 4 ? "%m%d" : digits == 6 ? "%m%d%y" : NULL, NULL};

    const char *rest = take_any(text, usual, tm);
    if (!rest)
        rest = take_any(text, unparted, tm);

    /* February 30 would become a day in March. */
    struct tm carried = *tm;
    timegm(&carried);
    return tm->tm_year >= TM_1970 && carried.tm_mday == tm->tm_mday ? rest : NULL;
}

static const char *take_time_of_day(const char *text, struct tm *tm)
{
    static const char *const formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S am", "%H:%M am",
                                          "%H:%M:%S",    "%H:%M",    NULL};

    /* strptime would also take a time that was cut short, as "10:0". */
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++)
        if (!gpustat_is_digit(colon[1]) || !gpustat_is_digit(colon[2]))
            return NULL;

    const char *rest = take_any(text, formats, tm);
    return tm->tm_sec < GPUSTAT_MINUTE_SECONDS ? rest : NULL;
}

/* A day, a time of day, or both. A zone can only follow a time of day. */
static bool parse_absolute(const char *text, int64_t now, int64_t *time)
{
    struct tm tm;
    if (!localtime_r(&(time_t){now}, &tm))
        return false;

    /* The day that is named may be on the other side of a change to summer time. */
    tm = (struct tm){
        .tm_year = tm.tm_year, .tm_mon = tm.tm_mon, .tm_mday = tm.tm_mday, .tm_isdst = -1};

    const char *rest = text;
    bool has_time_of_day = text[strspn(text, "0123456789")] == ':';
    if (!has_time_of_day) {
        rest = take_day_name(text, &tm);
        rest = rest ? rest : take_date(text, &tm);
        if (!rest || (*rest && !strchr("t -", *rest)))
            return false;
        has_time_of_day = *rest;
        rest += has_time_of_day;
    }
    if (has_time_of_day && !(rest = take_time_of_day(rest, &tm)))
        return false;

    if (!*rest) {
        *time = mktime(&tm);
        return true;
    }

    struct tm zone = {0};
    rest = *rest == 'z' ? rest + 1 : strptime(rest, "%z", &zone);
    *time = timegm(&tm) - zone.tm_gmtoff;
    return rest && !*rest && labs(zone.tm_gmtoff) < GPUSTAT_DAY_SECONDS;
}

/* "1M" is more likely a month than a minute, so it is refused before its case is lost. */
static bool may_mean_months(struct gpustat_span text)
{
    if (text.length < 2)
        return false;

    const char *last = text.at + text.length - 1;
    return *last == 'M' && gpustat_is_digit(last[-1]);
}

/* tolower would follow the locale. */
static char lower_case(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return (char)(letter - 'A' + 'a');
    return letter;
}

bool gpustat_parse_time(const char *text, int64_t now, int64_t *time)
{
    struct gpustat_span rest = gpustat_span_trim(gpustat_span_of(text));
    if (rest.length > MAX_LENGTH || may_mean_months(rest))
        return false;

    char lower[MAX_LENGTH + 1] = "";
    for (size_t i = 0; i < rest.length; i++)
        lower[i] = lower_case(rest.at[i]);
    rest.at = lower;

    /* Slurm's spelling of a Unix time stamp. */
    if (gpustat_span_skip(&rest, "uts"))
        return gpustat_span_number(rest, time) && *time <= MAX_OFFSET_SECONDS;

    return parse_relative(rest, now, time) || parse_absolute(lower, now, time);
}

#define MAX_TEXT_LENGTH 96

/* A time that struct tm cannot hold comes out as nothing. */
void gpustat_put_time(struct gpustat_buffer *out, int64_t time, enum gpustat_clock clock)
{
    const time_t seconds = time;
    struct tm tm = {0};
    char text[MAX_TEXT_LENGTH];
    size_t length = 0;

    if (clock == GPUSTAT_UTC && gmtime_r(&seconds, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &tm);
    else if (clock == GPUSTAT_LOCAL && localtime_r(&seconds, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M", &tm);
    else if (clock == GPUSTAT_LOCAL_MINUTE && localtime_r(&seconds, &tm))
        length = strftime(text, sizeof text, "%Y-%m-%d %H:%M", &tm);
    else if (localtime_r(&seconds, &tm))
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
