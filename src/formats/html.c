/* One self-contained page: no script, and nothing to fetch. */
#include "page.h"

#include "gpustat/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char style_sheet[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2027;--dim:#59626e;"
    "--rule:#dde1e6;--used:#3b6fb6;--unavailable:#c98a1b;--available:#22965a}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151a;--card:#1c2128;--ink:#e6e9ed;"
    "--dim:#9ba5b1;--rule:#323a45;--used:#5b8fd6;--unavailable:#d9a441;--available:#43c07f}}\n"
    "*{box-sizing:border-box}body{margin:0 auto;max-width:72rem;padding:1rem;"
    "background:var(--page);color:var(--ink);font:16px/1.45 system-ui,sans-serif;"
    "overflow-wrap:anywhere}\n"
    "h1{font-size:1.6rem;margin:.5rem 0 0}h2{font-size:1.1rem;margin:1.6rem 0 .6rem}\n"
    "p{margin:.3rem 0;color:var(--dim)}\n"
    ".warning{color:var(--ink);border-left:4px solid var(--unavailable);padding-left:.6rem}\n"
    ".cards{display:grid;gap:.7rem;grid-template-columns:repeat(auto-fill,minmax(18rem,1fr))}\n"
    ".card,.scroll{background:var(--card);border:1px solid var(--rule);border-radius:8px}\n"
    ".card{padding:.7rem .9rem}.card h3{font-size:1rem;margin:0}.card p{font-size:.85rem}\n"
    ".card b{color:var(--ink)}\n"
    ".bar{display:flex;gap:2px;height:1rem;margin:.45rem 0;border-radius:4px;overflow:hidden}\n"
    ".bar i{min-width:3px}.used{background:var(--used)}.available{background:var(--available)}\n"
    ".unavailable{background:repeating-linear-gradient(135deg,var(--unavailable) 0 4px,"
    "transparent 4px 6px)}\n"
    ".key{display:inline-block;width:.85em;height:.85em;margin-right:.3em;border-radius:2px}\n"
    ".legend span{margin-right:1em;display:inline-block}\n"
    "svg{display:block;width:100%;height:5rem;margin:.3rem 0;fill:var(--used);"
    "border-top:1px dashed var(--rule)}\n"
    ".card .axis{display:flex;justify-content:space-between;font-size:.75rem}\n"
    ".scroll{overflow-x:auto;margin:1rem 0}table{border-collapse:collapse;width:100%}\n"
    "th,td{padding:.35rem .7rem;text-align:left;white-space:nowrap;"
    "border-bottom:1px solid var(--rule)}\n"
    "th{font-size:.75rem;color:var(--dim)}.n{text-align:right;font-variant-numeric:tabular-nums}\n"
    "tfoot{font-weight:600}\n";

static void put_escaped(struct gpustat_buffer *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    struct gpustat_buffer safe = {0};
    gpustat_put_safe(&safe, text, GPUSTAT_SHOW_CONTROLS);
    for (const char *at = gpustat_buffer_text(&safe); *at;) {
        size_t plain = strcspn(at, special);
        gpustat_put_bytes(out, at, plain);
        at += plain;
        if (*at)
            gpustat_put(out, entities[strchr(special, *at++) - special]);
    }
    out->failed |= safe.failed;
    gpustat_buffer_release(&safe);
}

static void put_cell(struct gpustat_page *page, const struct gpustat_cell *row, size_t column)
{
    gpustat_buffer_truncate(&page->scratch, 0);
    gpustat_put_readable(&page->scratch, page, row, column);
    put_escaped(page->out, gpustat_buffer_text(&page->scratch));
}

static void put_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar)
{
    static const char *const names[] = {"used", "unavailable", "available"};
    const int64_t counts[] = {bar->used, bar->unavailable, bar->available};
    gpustat_put(out, "<div class=\"bar\" aria-hidden=\"true\">");
    for (size_t i = 0; i < GPUSTAT_COUNT(names); i++)
        if (counts[i])
            gpustat_putf(out, "<i class=\"%s\" style=\"flex:%" PRId64 "\"></i>", names[i],
                         counts[i]);
    gpustat_putf(
        out, "</div><p><b>%" PRId64 " available</b>, %" PRId64 " used, %" PRId64 " unavailable</p>",
        bar->available, bar->used, bar->unavailable);
}

static void put_chart(struct gpustat_page *page, const struct gpustat_series *series)
{
    struct gpustat_buffer *out = page->out;
    gpustat_put(out, "<p>GPUs in use, from 0 to ");
    gpustat_put_real(out, series->ceiling);
    gpustat_putf(out,
                 "</p><svg viewBox=\"0 0 %d 100\" preserveAspectRatio=\"none\" role=\"img\" "
                 "aria-label=\"GPUs in use over time\">",
                 GPUSTAT_SERIES_LENGTH * 10);
    for (int i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        double value = series->values[i];
        if (isnan(value))
            continue;
        /* Zero keeps a sliver, which tells it from a gap. */
        int height = 2 + (value > 0 ? (int)round(98 * value / fmax(series->ceiling, value)) : 0);
        gpustat_putf(out, "<rect x=\"%d\" y=\"%d\" width=\"9\" height=\"%d\"><title>", i * 10,
                     100 - height, height);
        gpustat_put_real(out, value);
        gpustat_put(out, "</title></rect>");
    }
    gpustat_put(out, "</svg><p class=\"axis\"><span>");
    gpustat_put_time(out, page->report->since, GPUSTAT_LOCAL);
    gpustat_put(out, "</span><span>");
    gpustat_put_time(out, page->report->until, GPUSTAT_LOCAL);
    gpustat_put(out, "</span></p>");
}

static void put_cards(struct gpustat_page *page, const char *heading,
                      const struct gpustat_rows *rows, size_t picture)
{
    struct gpustat_buffer *out = page->out;
    if (rows->count == 0)
        return;
    gpustat_putf(out, "<h2>%s</h2>\n<div class=\"cards\">\n", heading);
    for (size_t r = 0; r < rows->count; r++) {
        const struct gpustat_cell *row = rows->at[r];
        const char *separator = "";
        gpustat_put(out, "<section class=\"card\"><h3>");
        for (size_t i = 0; i < page->count; i++)
            if ((page->columns[page->chosen[i]].flags & GPUSTAT_LABEL) &&
                row[page->chosen[i]].known) {
                gpustat_put(out, separator);
                put_cell(page, row, page->chosen[i]);
                separator = " &middot; ";
            }
        gpustat_put(out, "</h3>");
        if (!row[picture].known)
            gpustat_put(out, "<p>unknown</p>");
        else if (page->columns[picture].kind == GPUSTAT_BAR)
            put_bar(out, row[picture].bar);
        else
            put_chart(page, row[picture].series);
        gpustat_put(out, "</section>\n");
    }
    gpustat_put(out, "</div>\n");
}

static void put_pictures(struct gpustat_page *page, size_t picture)
{
    const struct gpustat_report *report = page->report;
    if (page->columns[picture].kind == GPUSTAT_BAR)
        gpustat_putf(page->out,
                     "<p class=\"legend\"><span><i class=\"key used\"></i>used</span><span><i "
                     "class=\"key unavailable\"></i>unavailable%s%s</span><span><i class=\"key "
                     "available\"></i>available</span></p>\n",
                     report->unavailable ? ": " : "",
                     report->unavailable ? report->unavailable : "");
    if (!gpustat_totals_repeat_rows(page))
        put_cards(page, "By type", &report->totals, picture);
    for (size_t i = 0; i < report->view->column_count; i++)
        if ((page->columns[i].flags & GPUSTAT_ROWS_ONLY) &&
            gpustat_column_exists(&page->columns[i], report->mode)) {
            put_cards(page, gpustat_print(report->pool, "By %s", page->columns[i].key),
                      &report->rows, picture);
            break;
        }
}

static void put_table_rows(struct gpustat_page *page, const struct gpustat_rows *rows)
{
    bool totals = rows == &page->report->totals;
    gpustat_put(page->out, totals ? "<tfoot>\n" : "<tbody>\n");
    for (size_t r = 0; r < rows->count; r++) {
        gpustat_put(page->out, "<tr>");
        for (size_t i = 0; i < page->count; i++) {
            const struct gpustat_column *column = &page->columns[page->chosen[i]];
            if (gpustat_is_picture(column->kind))
                continue;
            gpustat_put(page->out, gpustat_is_number(column->kind) ? "<td class=\"n\">" : "<td>");
            if (!totals || !(column->flags & GPUSTAT_ROWS_ONLY))
                put_cell(page, rows->at[r], page->chosen[i]);
            else if (i == gpustat_total_position(page))
                gpustat_put(page->out, "Total");
            gpustat_put(page->out, "</td>");
        }
        gpustat_put(page->out, "</tr>\n");
    }
    gpustat_put(page->out, totals ? "</tfoot>\n" : "</tbody>\n");
}

static void put_table(struct gpustat_page *page)
{
    gpustat_put(page->out, "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>");
    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = &page->columns[page->chosen[i]];
        if (gpustat_is_picture(column->kind))
            continue;
        gpustat_putf(page->out, "<th scope=\"col\"%s title=\"",
                     gpustat_is_number(column->kind) ? " class=\"n\"" : "");
        put_escaped(page->out, column->help);
        gpustat_putf(page->out, "\">%s</th>", column->title);
    }
    gpustat_put(page->out, "</tr></thead>\n");
    put_table_rows(page, &page->report->rows);
    if (gpustat_shows_totals(page))
        put_table_rows(page, &page->report->totals);
    gpustat_put(page->out, "</table></div>\n");
}

static void put_paragraphs(struct gpustat_buffer *out, const char *tag,
                           const struct gpustat_list *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        gpustat_put(out, tag);
        put_escaped(out, texts->items[i]);
        gpustat_put(out, "</p>\n");
    }
}

void gpustat_write_html(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;
    const char *title = gpustat_print(report->pool, "%s%s%s", report->view->title,
                                      report->clusters.count ? ": " : "",
                                      gpustat_list_join(report->pool, &report->clusters, ", "));
    gpustat_put(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "style-src 'unsafe-inline'; img-src data:\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n<title>");
    put_escaped(out, title);
    gpustat_putf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", style_sheet);
    put_escaped(out, title);
    gpustat_putf(out, "</h1>\n<p>As of <time datetime=\"%s\">",
                 gpustat_time_text(report->pool, report->time, GPUSTAT_UTC));
    put_escaped(out, gpustat_time_text(report->pool, report->time, GPUSTAT_LOCAL_ZONED));
    gpustat_put(out, "</time></p>\n");
    put_paragraphs(out, "<p class=\"warning\">", &report->warnings);
    for (size_t i = 0; i < page->count; i++)
        if (gpustat_is_picture(page->columns[page->chosen[i]].kind))
            put_pictures(page, page->chosen[i]);
    if (report->rows.count + report->totals.count)
        put_table(page);
    put_paragraphs(out, "<p>", &report->notes);
    gpustat_put(out, "</body>\n</html>\n");
}
