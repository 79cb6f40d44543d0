/* Fills a report with rows, cells and notes. */
#include "report.h"

#include "charts.h"
#include "util/text.h"

#include <math.h>
#include <string.h>

struct gpustat_cell *gpustat_add_row(struct gpustat_report *report, struct gpustat_rows *rows)
{
    struct gpustat_cell *row = gpustat_alloc(report->pool, report->view->column_count, sizeof *row);

    *GPUSTAT_APPEND(report->pool, rows->at, rows->count) = row;
    return row;
}

void gpustat_note(struct gpustat_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = gpustat_vprint(report->pool, format, arguments);
    va_end(arguments);

    gpustat_list_add_once(report->pool, &report->notes, note);
}

struct gpustat_cell gpustat_real(double value, int decimals)
{
    double scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;

    return (struct gpustat_cell){
        .known = isfinite(value),
        .real = round(value * scale) / scale,
    };
}

struct gpustat_cell gpustat_list_cell(struct gpustat_report *report, struct gpustat_list list)
{
    struct gpustat_list *copy = gpustat_alloc(report->pool, 1, sizeof *copy);

    *copy = list;
    return (struct gpustat_cell){.known = true, .list = copy};
}

static void add_line(struct gpustat_pool *pool, struct gpustat_prose *prose,
                     struct gpustat_line line)
{
    if (line.text)
        *GPUSTAT_APPEND(pool, prose->at, prose->count) = line;
}

void gpustat_say(struct gpustat_pool *pool, struct gpustat_prose *prose, const char *sentence)
{
    add_line(pool, prose, (struct gpustat_line){.text = sentence});
}

void gpustat_say_indented(struct gpustat_pool *pool, struct gpustat_prose *prose,
                          const char *sentence)
{
    add_line(pool, prose, (struct gpustat_line){.text = sentence, .is_indented = true});
}

void gpustat_say_command(struct gpustat_pool *pool, struct gpustat_prose *prose,
                         const char *command)
{
    add_line(pool, prose,
             (struct gpustat_line){.text = command, .is_indented = true, .is_command = true});
}

struct gpustat_block *gpustat_add_block(struct gpustat_report *report, const char *title)
{
    if (!report->charts)
        report->charts = gpustat_alloc(report->pool, 1, sizeof *report->charts);

    struct gpustat_block *block =
        GPUSTAT_APPEND(report->pool, report->charts->blocks, report->charts->count);
    *block = (struct gpustat_block){.title = title};
    return block;
}

struct gpustat_report *gpustat_add_table(struct gpustat_report *report,
                                         const struct gpustat_view *view)
{
    struct gpustat_report *table = gpustat_alloc(report->pool, 1, sizeof *table);

    *table =
        (struct gpustat_report){.pool = report->pool, .view = view, .clusters = report->clusters};
    gpustat_add_block(report, view->title)->table = table;
    return table;
}

#define GROUP_DIGITS 3

const char *const gpustat_gpu_state_keys[GPUSTAT_SHOWN_STATES] = {
    [GPUSTAT_SHOWN_USED] = "used",         [GPUSTAT_SHOWN_AVAILABLE] = "available",
    [GPUSTAT_SHOWN_STRANDED] = "stranded", [GPUSTAT_SHOWN_RESERVED] = "reserved",
    [GPUSTAT_SHOWN_DOWN] = "down",
};

const char *gpustat_amount_text(struct gpustat_pool *pool, double amount)
{
    /* printf would follow a host program's locale to a decimal comma. */
    double tenths = round(amount * 10);
    if (amount < 100 && fmod(tenths, 10) != 0)
        return gpustat_print(pool, "%.0f.%.0f", floor(tenths / 10), fmod(tenths, 10));

    const char *digits = gpustat_print(pool, "%.0f", amount);
    struct gpustat_buffer text = {0};
    for (size_t left = strlen(digits); left > 0; left--) {
        if (text.length && left % GROUP_DIGITS == 0)
            gpustat_put(&text, ",");
        gpustat_put_bytes(&text, digits++, 1);
    }
    return gpustat_buffer_keep(&text, pool);
}

/* Finds the column that a user or a program names. */

bool gpustat_column_exists(const struct gpustat_column *column, unsigned mode)
{
    return (column->modes == 0 || (column->modes & mode)) && !(column->not_in & mode);
}

/* The column's position, or -1. A key wins over another column's title. */
static int position_of(const struct gpustat_view *view, unsigned mode, struct gpustat_span name)
{
    int by_title = -1;

    for (size_t i = 0; i < view->column_count; i++) {
        const struct gpustat_column *column = &view->columns[i];
        if (!gpustat_column_exists(column, mode))
            continue;

        if (gpustat_span_is_nocase(name, column->key))
            return (int)i;
        if (by_title < 0 && gpustat_span_is_nocase(name, column->title))
            by_title = (int)i;
    }
    return by_title;
}

static int fail_to_find(const struct gpustat_view *view, unsigned mode, struct gpustat_span name,
                        struct gpustat_error *error)
{
    struct gpustat_pool pool = {0};
    struct gpustat_list keys = {0};

    for (size_t i = 0; i < view->column_count; i++)
        if (gpustat_column_exists(&view->columns[i], mode))
            gpustat_list_add(&pool, &keys, view->columns[i].key);

    const char *suggestion = gpustat_suggestion(&pool, name, &keys);
    const char *choices = gpustat_list_join(&pool, &keys, ", ");
    gpustat_error_set(error, GPUSTAT_USAGE, "no column '%.*s' in %s%s; the columns are: %s",
                      GPUSTAT_SPAN_ARGS(name), view->name, suggestion, choices);

    gpustat_pool_release(&pool);
    return -1;
}

int gpustat_find_column(const struct gpustat_view *view, unsigned mode, struct gpustat_span name,
                        struct gpustat_error *error)
{
    int position = position_of(view, mode, name);
    if (position < 0)
        return fail_to_find(view, mode, name, error);

    return position;
}

struct gpustat_cell gpustat_report_cell(const struct gpustat_report *report,
                                        const struct gpustat_cell *row, const char *key)
{
    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &report->view->columns[i];
        if (strcmp(column->key, key) == 0 && gpustat_column_exists(column, report->mode))
            return row[i];
    }
    return (struct gpustat_cell){0};
}
