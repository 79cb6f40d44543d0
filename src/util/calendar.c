/* Reads a point in time, as sacct's --starttime spells it, as ISO 8601 does, or as an age.
 *
 * Each take_ function consumes what it has read from the front of `rest`. */
#include "text.h"
#include "units.h"

#include <string.h>
#include <time.h>

/* Reads lengths of time that name their units. */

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

#define FIRST_YEAR 1970
#define TM_FIRST_YEAR 1900
#define CENTURY 2000 /* of a year in two digits */

struct date {
    int year;
    int month; /* 1 to 12 */
    int day;
};

/* A number of `fewest` to `most` digits. On failure nothing is taken. */
static bool take_number(struct gpustat_span *rest, size_t fewest, size_t most, int *value)
{
    struct gpustat_span front = *rest;
    if (front.length > most)
        front.length = most;

    int64_t number = 0;
    if (!gpustat_span_digits(&front, &number))
        return false;

    size_t digits = (size_t)(front.at - rest->at);
    if (digits < fewest)
        return false;

    gpustat_span_advance(rest, digits);
    *value = (int)number;
    return true;
}

/* One byte, if it is among `choices`. */
static bool take_one_of(struct gpustat_span *rest, const char *choices)
{
    if (rest->length == 0 || !strchr(choices, rest->at[0]))
        return false;

    gpustat_span_advance(rest, 1);
    return true;
}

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
        ahead = rest.at[0] == '+';
        if (!take_one_of(&rest, "+-"))
            return false;
    }

    /* An age needs its unit, because a bare "1225" is a date. */
    int64_t offset = 0;
    if (!parse_offset(rest, is_age, &offset))
        return false;

    *time = ahead ? now + offset : now - offset;
    return true;
}

/* `tm` holds today. It may be left on day 0 or 32, which mktime and timegm carry over. */
static bool take_day_name(struct gpustat_span *rest, struct tm *tm)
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

    for (size_t i = 0; i < GPUSTAT_COUNT(days); i++) {
        if (gpustat_span_skip(rest, days[i].name)) {
            tm->tm_mday += days[i].days_ahead;
            tm->tm_hour = days[i].hour;
            return true;
        }
    }
    return false;
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (is_leap && month == 2)
        return 29;
    return days[month - 1];
}

/* mktime would turn February 30 into a day in March. */
static bool is_in_calendar(struct date date)
{
    if (date.year < FIRST_YEAR || date.month < 1 || date.month > 12)
        return false;
    return date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

/* The second dash tells "2026-12-25" from "1225-10:00", a short date with a time of day. */
static bool starts_with_year(struct gpustat_span text)
{
    if (text.length < strlen("YYYY-M-D") || text.at[4] != '-')
        return false;
    return text.at[6] == '-' || text.at[7] == '-';
}

/* YYYY-MM-DD */
static bool take_iso_date(struct gpustat_span *rest, struct date *date)
{
    if (!take_number(rest, 4, 4, &date->year) || !gpustat_span_skip(rest, "-"))
        return false;
    if (!take_number(rest, 1, 2, &date->month) || !gpustat_span_skip(rest, "-"))
        return false;
    return take_number(rest, 1, 2, &date->day);
}

static bool take_short_year(struct gpustat_span *rest, struct date *date)
{
    int year = 0;
    if (!take_number(rest, 2, 2, &year))
        return false;

    date->year = CENTURY + year;
    return true;
}

/* MM/DD[/YY], MM.DD[.YY] or MMDD[YY]. Without a year, date->year stays as it is. */
static bool take_short_date(struct gpustat_span *rest, struct date *date)
{
    if (!take_number(rest, 1, 2, &date->month))
        return false;

    if (take_one_of(rest, "/.")) {
        if (!take_number(rest, 1, 2, &date->day))
            return false;
        return !take_one_of(rest, "/.") || take_short_year(rest, date);
    }

    if (!take_number(rest, 2, 2, &date->day))
        return false;
    take_short_year(rest, date);
    return true;
}

static bool take_date(struct gpustat_span *rest, struct tm *tm)
{
    struct date date = {.year = tm->tm_year + TM_FIRST_YEAR};

    bool taken = false;
    if (starts_with_year(*rest))
        taken = take_iso_date(rest, &date);
    else
        taken = take_short_date(rest, &date);
    if (!taken || !is_in_calendar(date))
        return false;

    tm->tm_year = date.year - TM_FIRST_YEAR;
    tm->tm_mon = date.month - 1;
    tm->tm_mday = date.day;
    return true;
}

/* Applies a final "am" or "pm", if there is one. False if the hour does not go with it. */
static bool take_half_of_day(struct gpustat_span *rest, struct tm *tm)
{
    struct gpustat_span half = gpustat_span_trim(*rest);
    bool is_afternoon = gpustat_span_is(half, "pm");
    if (!is_afternoon && !gpustat_span_is(half, "am"))
        return true;
    if (tm->tm_hour > 12)
        return false;

    tm->tm_hour %= 12;
    if (is_afternoon)
        tm->tm_hour += 12;

    rest->length = 0;
    return true;
}

/* HH:MM[:SS][am|pm] */
static bool take_time_of_day(struct gpustat_span *rest, struct tm *tm)
{
    if (!take_number(rest, 1, 2, &tm->tm_hour) || !gpustat_span_skip(rest, ":"))
        return false;
    if (!take_number(rest, 2, 2, &tm->tm_min))
        return false;
    if (gpustat_span_skip(rest, ":") && !take_number(rest, 2, 2, &tm->tm_sec))
        return false;
    if (!take_half_of_day(rest, tm))
        return false;

    return tm->tm_hour < 24 && tm->tm_min < 60 && tm->tm_sec < 60;
}

/* "z", "+01:00" or "-0500", as seconds east of UTC. */
static bool parse_zone(struct gpustat_span rest, int *east)
{
    if (gpustat_span_is(rest, "z")) {
        *east = 0;
        return true;
    }

    bool is_west = gpustat_span_skip(&rest, "-");
    if (!is_west && !gpustat_span_skip(&rest, "+"))
        return false;

    int hours = 0;
    if (!take_number(&rest, 2, 2, &hours) || hours > 23)
        return false;
    gpustat_span_skip(&rest, ":");

    int minutes = 0;
    if (!take_number(&rest, 2, 2, &minutes) || minutes > 59 || rest.length)
        return false;

    *east = hours * GPUSTAT_HOUR_SECONDS + minutes * GPUSTAT_MINUTE_SECONDS;
    if (is_west)
        *east = -*east;
    return true;
}

static bool start_of_today(int64_t now, struct tm *tm)
{
    if (!localtime_r(&(time_t){now}, tm))
        return false;

    tm->tm_hour = 0;
    tm->tm_min = 0;
    tm->tm_sec = 0;
    /* The day that is named may be on the other side of a change to summer time. */
    tm->tm_isdst = -1;
    return true;
}

static bool starts_with_hour(struct gpustat_span text)
{
    return text.length > 2 && (text.at[1] == ':' || text.at[2] == ':');
}

/* A day, a time of day, or both. A zone can only follow a time of day. */
static bool parse_absolute(struct gpustat_span rest, int64_t now, int64_t *time)
{
    struct tm tm;
    if (!start_of_today(now, &tm))
        return false;

    bool has_time_of_day = starts_with_hour(rest);
    if (!has_time_of_day) {
        if (!take_day_name(&rest, &tm) && !take_date(&rest, &tm))
            return false;
        has_time_of_day = take_one_of(&rest, "t -");
    }
    if (has_time_of_day && !take_time_of_day(&rest, &tm))
        return false;

    if (rest.length == 0) {
        *time = mktime(&tm);
        return true;
    }

    int east = 0;
    if (!has_time_of_day || !parse_zone(rest, &east))
        return false;

    *time = timegm(&tm) - east;
    return true;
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

    char lower[MAX_LENGTH];
    for (size_t i = 0; i < rest.length; i++)
        lower[i] = lower_case(rest.at[i]);
    rest.at = lower;

    /* Slurm's spelling of a Unix time stamp. */
    if (gpustat_span_skip(&rest, "uts"))
        return gpustat_span_number(rest, time) && *time <= MAX_OFFSET_SECONDS;

    return parse_relative(rest, now, time) || parse_absolute(rest, now, time);
}

/* Tells the time: as text, and for deadlines. */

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
