/* Sizes, durations and times, in Slurm's spellings. */
#ifndef GPUSTAT_UTIL_UNITS_H
#define GPUSTAT_UTIL_UNITS_H

#include "text.h"

/* A limit that is not set. Small enough to add to a time and to store in JSON. */
#define GPUSTAT_UNLIMITED ((int64_t)1 << 50)

#define GPUSTAT_SIZE_FORMS "a whole number with K, M, G or T, such as 4096M or 100G"
#define GPUSTAT_DURATION_FORMS "MINUTES, MM:SS, HH:MM:SS, D-HH, D-HH:MM, D-HH:MM:SS or UNLIMITED"
#define GPUSTAT_TIME_FORMS                                                                         \
    "YYYY-MM-DD[THH:MM[:SS]], MM/DD[/YY], HH:MM, today, yesterday, now-2hours, or an age such as " \
    "7d"

/* No suffix means MiB. */
bool gpustat_parse_size(const char *text, int64_t *mib);
bool gpustat_parse_duration(const char *text, int64_t *seconds);
/* Local time, unless the text ends in Z or an offset. Days that no calendar has are refused. */
bool gpustat_parse_time(const char *text, int64_t now, int64_t *time);

/* 512M, 62.5G */
void gpustat_put_size(struct gpustat_buffer *out, int64_t mib);
/* [D-]HH:MM:SS */
void gpustat_put_duration(struct gpustat_buffer *out, int64_t seconds);
/* 45 s, 12 min, 3 h, 2 days */
void gpustat_put_age(struct gpustat_buffer *out, int64_t seconds);
/* 25 min, 1 h 40, 14 h, 2.5 days: no finer than an estimate is good for. */
void gpustat_put_estimate(struct gpustat_buffer *out, int64_t seconds);

enum gpustat_clock {
    GPUSTAT_UTC,          /* 2026-12-25T05:00:00Z */
    GPUSTAT_LOCAL,        /* 2026-12-25T06:00 */
    GPUSTAT_LOCAL_MINUTE, /* 2026-12-25 06:00 */
    GPUSTAT_LOCAL_ZONED,  /* 2026-12-25 06:00:00 CET */
};
void gpustat_put_time(struct gpustat_buffer *out, int64_t time, enum gpustat_clock clock);
const char *gpustat_time_text(struct gpustat_pool *pool, int64_t time, enum gpustat_clock clock);

/* A month of the local calendar. */
struct gpustat_month {
    int64_t start, end;
    char name[sizeof "-2147483648-12"]; /* as 2026-12 */
};

/* Makes `month`, which may be zeroed, the one that holds the time. Quick if it is already. */
void gpustat_find_month(struct gpustat_month *month, int64_t time);
/* "2026-11", "last" or "this". */
bool gpustat_parse_month(const char *text, int64_t now, struct gpustat_month *month);

/* Seconds on a clock that never steps, for deadlines. */
double gpustat_monotonic(void);

/* Lengths of time as people write them. */

enum {
    GPUSTAT_MINUTE_SECONDS = 60,
    GPUSTAT_HOUR_SECONDS = 60 * GPUSTAT_MINUTE_SECONDS,
    GPUSTAT_DAY_SECONDS = 24 * GPUSTAT_HOUR_SECONDS,
    GPUSTAT_WEEK_SECONDS = 7 * GPUSTAT_DAY_SECONDS,
};

/* "2h", "1.5 days" or "1h30m". False unless it is more than zero. */
bool gpustat_parse_time_with_units(const char *text, double *seconds);

/* Amounts as they stand in a sentence. Each text is in the pool. */

const char *gpustat_duration_text(struct gpustat_pool *pool, int64_t seconds);
const char *gpustat_estimate_text(struct gpustat_pool *pool, int64_t seconds);
const char *gpustat_size_text(struct gpustat_pool *pool, int64_t mib);

/* "06:10" today, "Tue 06:10" within a week of `now`, and otherwise with its date. */
const char *gpustat_when_text(struct gpustat_pool *pool, int64_t time, int64_t now);

/* Node names as ranges. Sorts the list. */
const char *gpustat_hosts_text(struct gpustat_pool *pool, struct gpustat_list *hosts);

/* The value, quoted if a shell needs that. */
const char *gpustat_shell_word(struct gpustat_pool *pool, const char *value);

#endif
