#include "times.h"

#include "gpustat/units.h"
#include "model/usage/ledger.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DAY 86400
#define LONGEST_TIME 64
/* Two times that have lost their seconds may be this much further apart than the job ran. */
#define ROUNDING 120
/* A spreadsheet counts days from 1899-12-30. These are 1970 and 2100. */
#define SERIAL_OF_EPOCH 25569
#define LAST_SERIAL 73051

struct gpustat_waiting_run {
    struct gpustat_run as[GPUSTAT_DATE_ORDERS];
};

/* Takes out what locales add to a time: other spaces, "p.m.", "25. 12. 2026.", "20.00" and
 * fractions of a second. */
static struct gpustat_span tidy(struct gpustat_span text, char result[static LONGEST_TIME])
{
    size_t length = 0, dots = 0;
    bool in_clock = false;
    while (text.length && length + 1 < LONGEST_TIME) {
        char c = ' ';
        if (!gpustat_span_skip(&text, "\xc2\xa0") && !gpustat_span_skip(&text, "\xe2\x80\xaf")) {
            c = *text.at++;
            text.length--;
        }

        bool after_letter = length && isalpha((unsigned char)result[length - 1]);
        if (c != '.') {
            in_clock |= c == ':' || (c == ' ' && (dots >= 2 || memchr(result, '/', length)));
            result[length++] = c;
        } else if (after_letter || (!in_clock && dots == 2)) {
            continue;
        } else if (!in_clock) {
            result[length++] = c;
            dots++;
            text = gpustat_span_trim(text);
        } else if (memchr(result, ':', length) != memrchr(result, ':', length)) {
            gpustat_span_digits(&text, &(int64_t){0});
        } else {
            result[length++] = ':';
        }
    }
    result[length] = '\0';
    return (struct gpustat_span){result, length};
}

/* The date in the format, and whatever clock follows it. -1 if it is not. */
static int64_t parse_as(const char *text, const char *format)
{
    struct tm tm = {0};
    const char *clock = strptime(text, format, &tm);
    if (!clock || (*clock && !strchr(" ,T", *clock)))
        return -1;

    char iso[96];
    int64_t time = 0;
    clock += strspn(clock, " ,T");
    (void)snprintf(iso, sizeof iso, "%04d-%02d-%02d%s%s", tm.tm_year + 1900, tm.tm_mon + 1,
                   tm.tm_mday, *clock ? " " : "", clock);
    return gpustat_parse_time(iso, 0, &time) ? time : -1;
}

static int64_t parse_any(const char *text, const char *const *formats)
{
    int64_t time = -1;
    for (; *formats && time < 0; formats++)
        time = parse_as(text, *formats);
    return time;
}

/* "46381.3333", where a date's cell was formatted as a number. It is in local time. */
static int64_t parse_serial(struct gpustat_span text, bool *has_clock)
{
    int64_t days = 0;
    double part = 0;
    if (!gpustat_span_digits(&text, &days) || days <= SERIAL_OF_EPOCH || days > LAST_SERIAL)
        return -1;

    *has_clock = gpustat_span_skip(&text, ".") || gpustat_span_skip(&text, ",");
    for (double scale = 0.1; *has_clock && text.length && strchr("0123456789", *text.at);) {
        part += scale * (*text.at - '0');
        scale /= 10;
        text = (struct gpustat_span){text.at + 1, text.length - 1};
    }

    struct tm tm;
    time_t wall = (days - SERIAL_OF_EPOCH) * DAY + llround(part * DAY);
    if (text.length || !gmtime_r(&wall, &tm))
        return -1;
    tm.tm_isdst = -1;
    return mktime(&tm);
}

static int64_t parse_certain(struct gpustat_span text, bool *has_clock)
{
    /* Dots put the day first in every country that uses them. */
    static const char *const formats[] = {
        "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y",
        "%d %b %y", "%b %d, %Y", "%b %d %Y", "%d/%b/%Y", "%d/%b/%y", NULL};
    int64_t time = 0;
    if (text.length == 0 || gpustat_commas_have("Unknown,None", text))
        return 0;
    if (text.length >= 10 && text.at[4] == '-')
        return gpustat_parse_time(text.at, 0, &time) ? time : -1;

    /* SLURM_TIME_FORMAT=%s */
    if (text.length >= 9 && text.length <= 11 && gpustat_span_number(text, &time)) {
        *has_clock = true;
        return time;
    }

    time = parse_any(text.at, formats);
    return time >= 0 ? time : parse_serial(text, has_clock);
}

bool gpustat_read_cell_time(struct gpustat_span text, struct gpustat_cell_time *time)
{
    static const char *const formats[GPUSTAT_DATE_ORDERS][5] = {
        [GPUSTAT_MONTH_FIRST] = {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"},
        [GPUSTAT_DAY_FIRST] = {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"},
    };
    char tidied[LONGEST_TIME];
    text = tidy(text, tidied);

    time->has_clock = memchr(text.at, ':', text.length) != NULL;
    int64_t certain = parse_certain(text, &time->has_clock);
    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++)
        time->at[order] = certain >= 0 ? certain : parse_any(text.at, formats[order]);
    return time->at[GPUSTAT_MONTH_FIRST] >= 0 || time->at[GPUSTAT_DAY_FIRST] >= 0;
}

static double share_from(const struct gpustat_calendar *calendar, struct gpustat_run run,
                         int64_t start)
{
    run.start = start;
    run.end = start + run.seconds;
    return gpustat_share_inside(calendar->ledger->query, &run);
}

/* With days alone, the run is put in the middle of where it can have been. Returns whether that
 * guess changes its share of the period. */
static bool place_within_days(const struct gpustat_calendar *calendar, struct gpustat_run *run)
{
    int64_t first_day = run->start ? run->start : run->end - run->seconds;
    int64_t end_day = run->end ? run->end : first_day + run->seconds;
    int64_t earliest = gpustat_max(first_day, end_day - run->seconds);
    int64_t latest = gpustat_min(first_day, end_day - run->seconds) + DAY - 1;

    run->start = (earliest + latest) / 2;
    run->end = run->start + run->seconds;
    return share_from(calendar, *run, earliest) != share_from(calendar, *run, latest);
}

struct cells {
    struct gpustat_cell_time start, end, submit;
};

/* Returns whether the result is a guess that matters. */
static bool place(const struct gpustat_calendar *calendar, const struct cells *cells, size_t order,
                  struct gpustat_run *run)
{
    int64_t submit = cells->submit.at[order];
    run->start = cells->start.at[order];
    run->end = cells->end.at[order];

    /* After a resize, Slurm 22.05 starts a record that repeats the job's time so far. */
    if (run->start > 0 && submit > run->start) {
        run->seconds = gpustat_max(0, run->seconds - (submit - run->start));
        run->start = submit;
    }

    if (!cells->start.has_clock && !cells->end.has_clock)
        return (run->start || run->end) && place_within_days(calendar, run);
    if (!cells->start.has_clock)
        run->start = run->end - run->seconds;
    if (!cells->end.has_clock)
        run->end = run->start + run->seconds;
    return false;
}

/* A day above 12 gives the order away, and so does a run past midnight that would otherwise have
 * taken a month. */
static void look_for_order(struct gpustat_calendar *calendar, const struct cells *cells,
                           int64_t seconds, bool possible[GPUSTAT_DATE_ORDERS])
{
    bool agrees[GPUSTAT_DATE_ORDERS];
    int64_t tolerance = cells->start.has_clock && cells->end.has_clock ? ROUNDING : DAY;
    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++) {
        int64_t start = cells->start.at[order], end = cells->end.at[order];
        possible[order] = start >= 0 && end >= 0;
        agrees[order] =
            possible[order] && start && end && llabs(end - start - seconds) <= tolerance;
    }

    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++)
        if (agrees[order] && !agrees[!order])
            possible[!order] = false;
    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++)
        calendar->shown[order] |= possible[order] && !possible[!order];
}

void gpustat_calendar_see(struct gpustat_calendar *calendar, struct gpustat_span date)
{
    const struct gpustat_query *query = calendar->ledger->query;
    bool year_first = date.length >= 10 && date.at[4] == '-';
    struct gpustat_cell_time time;
    if (!(query->since || query->until) || year_first || !gpustat_read_cell_time(date, &time))
        return;

    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++)
        calendar->shown[order] |= time.at[!order] < 0;
}

static void keep_waiting(struct gpustat_calendar *calendar, struct gpustat_waiting_run waiting)
{
    struct gpustat_pool *pool = &calendar->pool;
    struct gpustat_run *run = &waiting.as[0];
    const char **texts[] = {&run->cluster, &run->job, &run->user, &run->account, &run->partition};
    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        *texts[i] = gpustat_copy(pool, *texts[i], strlen(*texts[i]));
    run->comment.at = gpustat_copy(pool, run->comment.at, run->comment.length);

    struct gpustat_run other = *run;
    other.start = waiting.as[1].start;
    other.end = waiting.as[1].end;
    other.seconds = waiting.as[1].seconds;
    waiting.as[1] = other;

    struct gpustat_waiting_run *slot =
        GPUSTAT_APPEND(pool, calendar->waiting, calendar->waiting_count);
    if (slot && !pool->failed)
        *slot = waiting;
    calendar->ledger->pool->failed |= pool->failed;
}

const char *gpustat_calendar_add(struct gpustat_calendar *calendar, const struct gpustat_run *run,
                                 struct gpustat_span start, struct gpustat_span end,
                                 const struct gpustat_span *submit)
{
    const struct gpustat_query *query = calendar->ledger->query;
    bool has_period = query->since || query->until, possible[GPUSTAT_DATE_ORDERS];
    struct cells cells = {0};
    if (!has_period && !submit) {
        gpustat_ledger_add(calendar->ledger, run);
        return NULL;
    }

    bool readable =
        gpustat_read_cell_time(start, &cells.start) && gpustat_read_cell_time(end, &cells.end);
    if (submit)
        gpustat_read_cell_time(*submit, &cells.submit);
    look_for_order(calendar, &cells, run->seconds, possible);
    if (has_period && (!readable || (!possible[0] && !possible[1])))
        return "Start or End is not a time such as 2026-12-25T08:00:00";
    if (has_period && !cells.start.at[0] && !cells.end.at[0] && run->seconds)
        return "it has neither Start nor End";

    struct gpustat_waiting_run both = {{*run, *run}};
    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++)
        if (possible[order])
            calendar->approximate |= place(calendar, &cells, order, &both.as[order]);

    bool matters =
        possible[0] && possible[1] &&
        (gpustat_share_inside(query, &both.as[0]) != gpustat_share_inside(query, &both.as[1]) ||
         both.as[0].seconds != both.as[1].seconds);
    if (matters && !calendar->example)
        calendar->example =
            gpustat_print(calendar->ledger->pool, "%s", start.length ? start.at : end.at);

    if (!matters)
        gpustat_ledger_add(calendar->ledger, &both.as[possible[0] ? 0 : 1]);
    else if (calendar->shown[0] || calendar->shown[1])
        gpustat_ledger_add(calendar->ledger, &both.as[calendar->shown[0] ? 0 : 1]);
    else
        keep_waiting(calendar, both);
    return NULL;
}

int gpustat_calendar_settle(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error)
{
    int result = 0;
    if (calendar->example && calendar->shown[0] == calendar->shown[1])
        result = gpustat_fail(error,
                              "%s does not show whether the day or the month comes first in '%s'; "
                              "save its dates as YYYY-MM-DD HH:MM:SS",
                              name, calendar->example);

    for (size_t i = 0; result == 0 && i < calendar->waiting_count; i++)
        gpustat_ledger_add(calendar->ledger, &calendar->waiting[i].as[calendar->shown[0] ? 0 : 1]);

    gpustat_pool_release(&calendar->pool);
    *calendar = (struct gpustat_calendar){calendar->ledger, .approximate = calendar->approximate};
    return result;
}
