/* Reads the time in one cell of an export, in whatever format and locale it was saved. */
#include "times.h"

#include "util/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define LONGEST_TIME 64
#define LONGEST_ISO_TIME 96

#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_NO_BREAK_SPACE "\xe2\x80\xaf"

/* What may stand between a date and its clock. */
#define BEFORE_CLOCK " ,T-_"
#define DOTS_IN_DATE 2

/* Seconds since 1970 have this many digits from 1973 on. */
#define MIN_EPOCH_DIGITS 9
#define MAX_EPOCH_DIGITS 11

/* A spreadsheet counts days from 1899-12-30. These are 1970 and 2100. */
#define SERIAL_OF_EPOCH 25569
#define LAST_SERIAL 73051

/* A time as it is being rewritten. */
struct tidy_time {
    char *text;
    size_t length;
    size_t date_dots;
    bool in_clock;
};

/* Any kind of space comes back as a plain one. */
static char take_character(struct gpustat_span *rest)
{
    if (gpustat_span_skip(rest, NO_BREAK_SPACE) || gpustat_span_skip(rest, NARROW_NO_BREAK_SPACE))
        return ' ';

    rest->length--;
    return *rest->at++;
}

static bool starts_clock(const struct tidy_time *tidy, char character)
{
    if (character != ' ')
        return character == ':';

    return tidy->date_dots >= DOTS_IN_DATE || memchr(tidy->text, '/', tidy->length);
}

/* The dots of "25. 12. 2026." lose their spaces, and the last one goes. */
static void take_dot_in_date(struct tidy_time *tidy, struct gpustat_span *rest)
{
    if (tidy->date_dots == DOTS_IN_DATE)
        return;

    tidy->text[tidy->length++] = '.';
    tidy->date_dots++;
    *rest = gpustat_span_trim(*rest);
}

/* The dot of "20.00" is a colon, but that of "20:00:00.5" starts a fraction, which goes. */
static void take_dot_in_clock(struct tidy_time *tidy, struct gpustat_span *rest)
{
    const char *first_colon = memchr(tidy->text, ':', tidy->length);
    const char *last_colon = memrchr(tidy->text, ':', tidy->length);
    bool has_seconds = first_colon != last_colon;
    int64_t fraction = 0;

    if (has_seconds)
        gpustat_span_digits(rest, &fraction);
    else
        tidy->text[tidy->length++] = ':';
}

static void take_dot(struct tidy_time *tidy, struct gpustat_span *rest)
{
    /* As in "p.m." or "Dec.". */
    bool ends_abbreviation = tidy->length && isalpha((unsigned char)tidy->text[tidy->length - 1]);
    if (ends_abbreviation)
        return;

    if (tidy->in_clock)
        take_dot_in_clock(tidy, rest);
    else
        take_dot_in_date(tidy, rest);
}

/* Takes out what locales add to a time. The result is terminated, and lies in `room`. */
static struct gpustat_span tidy_up(struct gpustat_span rest, char room[static LONGEST_TIME])
{
    struct tidy_time tidy = {.text = room};

    while (rest.length && tidy.length + 1 < LONGEST_TIME) {
        char character = take_character(&rest);
        if (character == '.') {
            take_dot(&tidy, &rest);
            continue;
        }

        if (starts_clock(&tidy, character))
            tidy.in_clock = true;
        room[tidy.length++] = character;
    }

    room[tidy.length] = '\0';
    return (struct gpustat_span){.at = room, .length = tidy.length};
}

/* As every parse_ function here, it gives -1 for text that is not of its kind. */
static int64_t parse_iso(const char *text)
{
    int64_t time = 0;
    if (!gpustat_parse_time(text, 0, &time))
        return -1;

    return time;
}

/* A date in strptime's `format`, and whatever clock follows it. */
static int64_t parse_as(const char *text, const char *format)
{
    struct tm date = {0};
    const char *rest = strptime(text, format, &date);
    if (!rest)
        return -1;

    size_t gap = strspn(rest, BEFORE_CLOCK);
    if (*rest && gap == 0)
        return -1;

    const char *clock = rest + gap;
    char iso[LONGEST_ISO_TIME];
    (void)snprintf(iso, sizeof iso, "%04d-%02d-%02d%s%s", date.tm_year + 1900, date.tm_mon + 1,
                   date.tm_mday, *clock ? " " : "", clock);

    return parse_iso(iso);
}

/* `formats` ends in NULL. */
static int64_t parse_any(const char *text, const char *const *formats)
{
    for (; *formats; formats++) {
        int64_t time = parse_as(text, *formats);
        if (time >= 0)
            return time;
    }

    return -1;
}

/* Takes the digits after a decimal mark, however many they are. */
static double take_fraction(struct gpustat_span *text)
{
    double fraction = 0;
    double scale = 0.1;

    while (text->length && isdigit((unsigned char)*text->at)) {
        fraction += scale * (*text->at - '0');
        scale /= 10;
        text->at++;
        text->length--;
    }

    return fraction;
}

/* The time at which local clocks show what clocks in UTC show at `wall`. */
static int64_t from_wall_clock(time_t wall)
{
    struct tm shown;
    if (!gmtime_r(&wall, &shown))
        return -1;

    shown.tm_isdst = -1;
    return mktime(&shown);
}

/* "46381.3333", where a date's cell was formatted as a number. It is in local time. */
static int64_t parse_serial(struct gpustat_span text, bool *has_clock)
{
    int64_t serial = 0;
    if (!gpustat_span_digits(&text, &serial))
        return -1;
    if (serial <= SERIAL_OF_EPOCH || serial > LAST_SERIAL)
        return -1;

    double part_of_day = 0;
    *has_clock = gpustat_span_skip(&text, ".") || gpustat_span_skip(&text, ",");
    if (*has_clock)
        part_of_day = take_fraction(&text);
    if (text.length)
        return -1;

    int64_t midnight = (serial - SERIAL_OF_EPOCH) * GPUSTAT_SACCT_DAY_SECONDS;
    int64_t seconds = llround(part_of_day * GPUSTAT_SACCT_DAY_SECONDS);

    return from_wall_clock(midnight + seconds);
}

/* The forms that leave no doubt which number is the day. */
static int64_t parse_certain(struct gpustat_span text, bool *has_clock)
{
    /* Dots put the day first in every country that uses them. */
    static const char *const formats[] = {
        "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y",
        "%d %b %Y", "%d %b %y", "%b %d, %Y", "%b %d %Y", "%d/%b/%Y", "%d/%b/%y", NULL,
    };

    /* sacct's words for a job that has not started or ended. */
    if (text.length == 0 || gpustat_commas_have("Unknown,None", text))
        return 0;

    int64_t time = gpustat_looks_like_iso_date(text) ? parse_iso(text.at) : -1;
    if (time >= 0)
        return time;

    /* sacct writes seconds since 1970 under SLURM_TIME_FORMAT=%s. */
    bool may_be_epoch = text.length >= MIN_EPOCH_DIGITS && text.length <= MAX_EPOCH_DIGITS;
    if (may_be_epoch && gpustat_span_number(text, &time)) {
        *has_clock = true;
        return time;
    }

    time = parse_any(text.at, formats);
    if (time >= 0)
        return time;

    return parse_serial(text, has_clock);
}

/* -1 if they are no digits. */
static inline int two_digits(const char *text)
{
    if (text[0] < '0' || text[0] > '9' || text[1] < '0' || text[1] > '9')
        return -1;
    return (text[0] - '0') * 10 + (text[1] - '0');
}

static int64_t midnight_of(struct gpustat_known_days *days, const char *date)
{
    int number = (two_digits(date + strlen("YY")) * 12 + two_digits(date + strlen("YYYY-"))) * 31 +
                 two_digits(date + strlen("YYYY-MM-"));
    struct gpustat_known_day *day = &days->at[(unsigned)number % GPUSTAT_KNOWN_DAYS];
    if (memcmp(day->date, date, sizeof day->date) == 0)
        return day->midnight;

    char last_second[] = "YYYY-MM-DDT23:59:59";
    char first_second[] = "YYYY-MM-DDT00:00:00";
    memcpy(day->date, date, sizeof day->date);
    memcpy(first_second, date, sizeof day->date);
    memcpy(last_second, date, sizeof day->date);

    day->midnight = parse_iso(first_second);
    if (parse_iso(last_second) != day->midnight + GPUSTAT_SACCT_DAY_SECONDS - 1)
        day->midnight = -1;
    return day->midnight;
}

/* Exactly as sacct writes it. mktime looks at the zone's file on every call, so it is asked once
 * for each day. */
static int64_t parse_usual(struct gpustat_known_days *days, struct gpustat_span text)
{
    if (text.length != strlen("YYYY-MM-DDTHH:MM:SS") || !gpustat_looks_like_iso_date(text))
        return -1;

    const char *clock = text.at + strlen("YYYY-MM-DDT");
    int hour = two_digits(clock);
    int minute = two_digits(clock + strlen("HH:"));
    int second = two_digits(clock + strlen("HH:MM:"));
    if (clock[-1] != 'T' || clock[strlen("HH")] != ':' || clock[strlen("HH:MM")] != ':')
        return -1;
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59)
        return -1;

    int64_t midnight = midnight_of(days, text.at);
    return midnight < 0 ? -1 : midnight + ((int64_t)hour * 60 + minute) * 60 + second;
}

bool gpustat_read_cell_time(struct gpustat_known_days *days, struct gpustat_span text,
                            struct gpustat_cell_time *time)
{
    static const char *const month_first[] = {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y", NULL};
    static const char *const day_first[] = {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y", NULL};

    int64_t usual = parse_usual(days, text);
    if (usual >= 0) {
        *time = (struct gpustat_cell_time){
            .at = {usual, usual}, .has_clock = true, .has_seconds = true};
        return true;
    }

    char room[LONGEST_TIME];
    text = tidy_up(text, room);
    time->has_clock = memchr(text.at, ':', text.length) != NULL;
    time->has_seconds =
        memchr(text.at, ':', text.length) != memrchr(text.at, ':', text.length) ||
        (text.length >= MIN_EPOCH_DIGITS && gpustat_span_number(text, &(int64_t){0}));

    int64_t certain = parse_certain(text, &time->has_clock);
    if (certain >= 0) {
        time->at[GPUSTAT_MONTH_FIRST] = certain;
        time->at[GPUSTAT_DAY_FIRST] = certain;
        return true;
    }

    time->at[GPUSTAT_MONTH_FIRST] = parse_any(text.at, month_first);
    time->at[GPUSTAT_DAY_FIRST] = parse_any(text.at, day_first);

    return time->at[GPUSTAT_MONTH_FIRST] >= 0 || time->at[GPUSTAT_DAY_FIRST] >= 0;
}
