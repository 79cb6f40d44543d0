/* Cells as text. */
#include "page.h"

#include "base/set.h"
#include "gpustat/hostlist.h"
#include "gpustat/units.h"

#include <math.h>

/* printf would follow the decimal comma of a host program's locale. */
static void put_fixed(struct gpustat_buffer *out, double value, int decimals, bool trim)
{
    double scale = pow(10, decimals), scaled = round(fabs(value) * scale);
    int fraction = (int)fmod(scaled, scale);
    gpustat_putf(out, "%s%.0f", value < 0 && scaled > 0 ? "-" : "", floor(scaled / scale));
    for (; trim && decimals > 0 && fraction % 10 == 0; decimals--)
        fraction /= 10;
    if (decimals)
        gpustat_putf(out, ".%0*d", decimals, fraction);
}

void gpustat_put_real(struct gpustat_buffer *out, double value)
{
    put_fixed(out, value, 4, true);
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
        for (size_t i = 0; i < cell->list->count; i++) {
            gpustat_put(out, i ? "," : "");
            gpustat_put(out, cell->list->items[i]);
        }
        break;
    case GPUSTAT_SERIES:
        for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
            gpustat_put(out, i ? "," : "");
            if (!isnan(cell->series->values[i]))
                gpustat_put_real(out, cell->series->values[i]);
        }
        break;
    case GPUSTAT_BAR:
        break;
    default:
        gpustat_put_integer(out, cell->integer);
    }
}

static void put_rounded(struct gpustat_buffer *out, enum gpustat_kind kind,
                        const struct gpustat_cell *cell)
{
    switch (kind) {
    case GPUSTAT_REAL:
        put_fixed(out, cell->real, 1, false);
        break;
    case GPUSTAT_BOOLEAN:
        gpustat_put(out, cell->integer ? "yes" : "no");
        break;
    case GPUSTAT_TIME:
        gpustat_put_time(out, cell->integer, GPUSTAT_LOCAL);
        break;
    case GPUSTAT_SECONDS:
        gpustat_put_duration(out, cell->integer);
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

void gpustat_put_readable(struct gpustat_buffer *out, const struct gpustat_page *page,
                          const struct gpustat_cell *row, size_t column)
{
    size_t start = out->length, next = column + 1;
    if (row[column].known)
        put_rounded(out, page->columns[column].kind, &row[column]);
    if (out->length == start && !(page->columns[column].flags & GPUSTAT_PROSE))
        gpustat_put(out, "-");
    /* Without the header there is no legend, and a script is reading. */
    if (!page->style->no_header && next < page->report->view->column_count &&
        page->columns[next].mark && row[next].known && row[next].integer)
        gpustat_put(out, page->columns[next].mark);
}

size_t gpustat_total_position(const struct gpustat_page *page)
{
    for (size_t i = 0; !page->style->no_header && i < page->count; i++)
        if (page->columns[page->chosen[i]].flags & GPUSTAT_ROWS_ONLY)
            return i;
    return page->count;
}

/* The values that a row has in common with a total, as one text. */
static const char *summed_values(struct gpustat_page *page, const struct gpustat_cell *row)
{
    gpustat_buffer_truncate(&page->scratch, 0);
    for (size_t i = 0; i < page->report->view->column_count; i++)
        if (!(page->columns[i].flags & GPUSTAT_ROWS_ONLY)) {
            gpustat_put_exact(&page->scratch, page->columns[i].kind, &row[i]);
            gpustat_put(&page->scratch, "\n");
        }
    return gpustat_buffer_text(&page->scratch);
}

bool gpustat_totals_repeat_rows(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    if (report->totals.count != report->rows.count)
        return false;

    struct gpustat_map rows = {0};
    for (size_t r = 0; r < report->rows.count; r++)
        gpustat_set_add(report->pool, &rows, summed_values(page, report->rows.at[r]));
    for (size_t t = 0; t < report->totals.count; t++)
        if (!gpustat_set_has(&rows, summed_values(page, report->totals.at[t])))
            return false;
    return true;
}

bool gpustat_shows_totals(struct gpustat_page *page)
{
    return page->report->totals.count && gpustat_total_position(page) < page->count &&
           !gpustat_totals_repeat_rows(page);
}

bool gpustat_is_number(enum gpustat_kind kind)
{
    return kind == GPUSTAT_INTEGER || kind == GPUSTAT_REAL || kind == GPUSTAT_SECONDS ||
           kind == GPUSTAT_MIB;
}
