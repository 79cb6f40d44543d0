/* What the formats share. */
#ifndef GPUSTAT_OUTPUT_PAGE_H
#define GPUSTAT_OUTPUT_PAGE_H

#include "format.h"

#include <stddef.h>
#include <stdint.h>

/* A report with its columns chosen. */
struct gpustat_page {
    const struct gpustat_report *report;
    const struct gpustat_style *style;
    const struct gpustat_column *columns; /* all of the view's */
    size_t count;
    size_t *chosen; /* positions in `columns` */
    struct gpustat_buffer *out;
    struct gpustat_buffer scratch; /* for a format's own use */
    bool is_part;                  /* of another report's page */
    size_t *ids;                   /* how many a page has given out */
};

static inline const struct gpustat_column *gpustat_chosen_column(const struct gpustat_page *page,
                                                                 size_t position)
{
    return &page->columns[page->chosen[position]];
}

/* Empties page->scratch, and returns it. */
static inline struct gpustat_buffer *gpustat_empty_scratch(struct gpustat_page *page)
{
    gpustat_buffer_truncate(&page->scratch, 0);
    return &page->scratch;
}

void gpustat_write_table(struct gpustat_page *page);
void gpustat_write_json(struct gpustat_page *page);
void gpustat_write_csv(struct gpustat_page *page);
void gpustat_write_prometheus(struct gpustat_page *page);
void gpustat_write_html(struct gpustat_page *page);

/* Sets `chosen`, by the style's names or else by default. */
int gpustat_choose_columns(struct gpustat_page *page, struct gpustat_error *error);
/* Calls `write` with a page for another report, in the same format and with its default columns. */
void gpustat_write_part(const struct gpustat_page *whole, const struct gpustat_report *report,
                        void (*write)(struct gpustat_page *page));

/* A cell for people. Without the header there is no legend for marks: a script is reading. */
static inline void gpustat_put_readable(struct gpustat_buffer *out, const struct gpustat_page *page,
                                        const struct gpustat_cell *row, size_t column)
{
    if (page->style->no_header)
        gpustat_put_unmarked_cell(out, &page->columns[column], &row[column]);
    else
        gpustat_put_cell(out, page->report, row, column);
}

/* The position in `chosen` of the column that can say TOTAL; `count` if totals cannot be shown. */
size_t gpustat_total_position(const struct gpustat_page *page);
/* Whether the totals only say again what the rows say, as for a single partition. */
bool gpustat_totals_repeat_rows(struct gpustat_page *page);
/* Whether a table for people has them. */
bool gpustat_shows_totals(struct gpustat_page *page);

static inline bool gpustat_is_picture(enum gpustat_kind kind)
{
    return kind == GPUSTAT_BAR || kind == GPUSTAT_SERIES;
}

/* Ends a terminal's colour or bold type. */
#define GPUSTAT_PLAIN_TEXT "\033[0m"

/* The bar in a terminal, and its legend. */
#define GPUSTAT_BAR_WIDTH 15
void gpustat_put_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar, bool utf8,
                     bool color);
void gpustat_put_legend(struct gpustat_buffer *out, const char *unavailable, bool utf8, bool color);

/* `width` divides GPUSTAT_SERIES_LENGTH. */
void gpustat_put_sparkline(struct gpustat_buffer *out, const struct gpustat_series *series,
                           size_t width, bool utf8);

/* Round numbers and round times for the axes of a chart. */

/* From 0 to steps * step. */
struct gpustat_scale {
    double step;
    int steps;
};

/* One that reaches `most`. */
struct gpustat_scale gpustat_scale_for(double most);

#define GPUSTAT_MOST_TIME_MARKS 5

struct gpustat_time_mark {
    int64_t time;
    char text[32];
};

/* Whole hours, days, months or years of local time. Returns how many. */
size_t gpustat_mark_times(int64_t since, int64_t until,
                          struct gpustat_time_mark marks[GPUSTAT_MOST_TIME_MARKS]);

/* For one end of a period of that length. */
struct gpustat_time_mark gpustat_mark_end(int64_t time, int64_t length);

#endif
