/* Cells as text. */
#include "format.h"
#include "util/hostlist.h"
#include "util/units.h"

#include <math.h>

#define EXACT_DECIMALS 4
#define READABLE_DECIMALS 1
#define LEAST_WHOLE 100

enum trailing_zeros {
    KEEP_ZEROS,
    DROP_ZEROS,
};

/* The point is written here, because printf would follow a host program's locale to a comma. */
static void put_fixed(struct gpustat_buffer *out, double value, int decimals,
                      enum trailing_zeros zeros)
{
    double scale = pow(10, decimals);
    double scaled = round(fabs(value) * scale);
    int fraction = (int)fmod(scaled, scale);

    /* What rounds to zero has no sign. */
    if (value < 0 && scaled > 0)
        gpustat_put(out, "-");
    gpustat_putf(out, "%.0f", floor(scaled / scale));

    if (zeros == DROP_ZEROS) {
        while (decimals > 0 && fraction % 10 == 0) {
            fraction /= 10;
            decimals--;
        }
    }
    if (decimals > 0)
        gpustat_putf(out, ".%0*d", decimals, fraction);
}

void gpustat_put_real(struct gpustat_buffer *out, double value)
{
    put_fixed(out, value, EXACT_DECIMALS, DROP_ZEROS);
}

static void put_list(struct gpustat_buffer *out, const struct gpustat_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            gpustat_put(out, ",");
        gpustat_put(out, list->items[i]);
    }
}

/* A gap keeps its place between the commas. */
static void put_series(struct gpustat_buffer *out, const struct gpustat_series *series)
{
    for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        if (i > 0)
            gpustat_put(out, ",");
        if (!isnan(series->values[i]))
            gpustat_put_real(out, series->values[i]);
    }
}

void gpustat_put_exact(struct gpustat_buffer *out, enum gpustat_kind kind,
                       const struct gpustat_cell *cell)
{
    if (!cell->known)
        return;

    switch (kind) {
    case GPUSTAT_TEXT:
        gpustat_put(out, cell->text);
        break;
    case GPUSTAT_REAL:
        gpustat_put_real(out, cell->real);
        break;
    case GPUSTAT_BOOLEAN:
        gpustat_put(out, cell->integer ? "true" : "false");
        break;
    case GPUSTAT_TIME:
        gpustat_put_time(out, cell->integer, GPUSTAT_UTC);
        break;
    case GPUSTAT_LIST:
    case GPUSTAT_HOSTS:
        put_list(out, cell->list);
        break;
    case GPUSTAT_SERIES:
        put_series(out, cell->series);
        break;
    case GPUSTAT_BAR:
        break;
    default:
        gpustat_put_integer(out, cell->integer);
    }
}

/* 45s, 12m, 3.5h, 2.0d */
static void put_rough_time(struct gpustat_buffer *out, int64_t seconds)
{
    static const struct {
        const char *letter;
        int64_t seconds, up_to;
        int decimals;
    } units[] = {{"s", 1, 60, 0}, {"m", 60, 60, 0}, {"h", 3600, 48, 1}, {"d", 86400, 0, 1}};

    size_t i = 0;
    while (units[i].up_to && seconds >= units[i].seconds * units[i].up_to)
        i++;

    put_fixed(out, (double)seconds / (double)units[i].seconds, units[i].decimals, KEEP_ZEROS);
    gpustat_put(out, units[i].letter);
}

static int decimals_of(const struct gpustat_column *column, double value)
{
    if ((column->flags & GPUSTAT_ROUGH) && value >= LEAST_WHOLE)
        return 0;
    return column->decimals ? column->decimals : READABLE_DECIMALS;
}

static void put_rounded(struct gpustat_buffer *out, const struct gpustat_column *column,
                        const struct gpustat_cell *cell)
{
    enum gpustat_kind kind = column->kind;
    if (!cell->known)
        return;

    switch (kind) {
    case GPUSTAT_REAL:
        put_fixed(out, cell->real, decimals_of(column, cell->real), KEEP_ZEROS);
        break;
    case GPUSTAT_BOOLEAN:
        gpustat_put(out, cell->integer ? "yes" : "no");
        break;
    case GPUSTAT_TIME:
        gpustat_put_time(out, cell->integer, GPUSTAT_LOCAL);
        break;
    case GPUSTAT_SECONDS:
        if (column->flags & GPUSTAT_ROUGH)
            put_rough_time(out, cell->integer);
        else if (!(column->flags & GPUSTAT_ESTIMATE))
            gpustat_put_duration(out, cell->integer);
        else if (cell->integer)
            gpustat_put_estimate(out, cell->integer);
        break;
    case GPUSTAT_MIB:
        gpustat_put_size(out, cell->integer);
        break;
    case GPUSTAT_HOSTS:
        gpustat_hostlist_compress(out, cell->list);
        break;
    default:
        gpustat_put_exact(out, kind, cell);
    }
}

/* What the view's next column adds to this one, as "*" to the default partition; or NULL. */
static const char *mark_after(const struct gpustat_view *view, const struct gpustat_cell *row,
                              size_t column)
{
    size_t next = column + 1;
    if (next == view->column_count || !view->columns[next].mark)
        return NULL;
    if (!row[next].known || !row[next].integer)
        return NULL;

    return view->columns[next].mark;
}

void gpustat_put_unmarked_cell(struct gpustat_buffer *out, const struct gpustat_column *column,
                               const struct gpustat_cell *cell)
{
    size_t start = out->length;
    put_rounded(out, column, cell);

    bool is_empty = out->length == start;
    if (is_empty && !(column->flags & GPUSTAT_PROSE))
        gpustat_put(out, "-");
}

void gpustat_put_cell(struct gpustat_buffer *out, const struct gpustat_report *report,
                      const struct gpustat_cell *row, size_t column)
{
    gpustat_put_unmarked_cell(out, &report->view->columns[column], &row[column]);

    const char *mark = mark_after(report->view, row, column);
    if (mark)
        gpustat_put(out, mark);
}

bool gpustat_says_something(const struct gpustat_column *column, const struct gpustat_cell *cell)
{
    enum gpustat_kind kind = column->kind;
    if (!cell->known)
        return false;
    if (kind == GPUSTAT_INTEGER || (column->flags & GPUSTAT_ESTIMATE))
        return cell->integer != 0;
    if (kind == GPUSTAT_BOOLEAN)
        return cell->integer;
    if (kind == GPUSTAT_LIST)
        return cell->list->count > 0;
    return true;
}
