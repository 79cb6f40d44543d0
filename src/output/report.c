/* Fills a report with rows, cells and notes. */
#include "report.h"

#include <math.h>

struct gpustat_cell *gpustat_add_row(struct gpustat_report *report, struct gpustat_rows *rows)
{
    struct gpustat_cell *row = gpustat_alloc(report->pool, report->view->column_count, sizeof *row);
    if (!row)
        return NULL;

    struct gpustat_cell **added = GPUSTAT_APPEND(report->pool, rows->at, rows->count);
    if (!added)
        return NULL;

    *added = row;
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
    if (!copy)
        return (struct gpustat_cell){.known = false};

    *copy = list;
    return (struct gpustat_cell){.known = true, .list = copy};
}
