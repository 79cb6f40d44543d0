/* One self-contained page: no script, and nothing to fetch. */
#include "html.h"

#include "output/charts.h"
#include "output/page.h"
#include "util/units.h"

#include <inttypes.h>
#include <string.h>

/* Escapes text for HTML. */

#define SPECIAL "&<>\"'"

/* For one of SPECIAL. */
static const char *entity_for(char special)
{
    switch (special) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    default:
        return "&#39;";
    }
}

void gpustat_put_html_text(struct gpustat_buffer *out, const char *text)
{
    struct gpustat_buffer safe = {0};
    gpustat_put_safe(&safe, text, GPUSTAT_SHOW_CONTROLS);

    const char *rest = gpustat_buffer_text(&safe);
    while (*rest) {
        size_t plain = strcspn(rest, SPECIAL);
        gpustat_put_bytes(out, rest, plain);
        rest += plain;

        if (*rest)
            gpustat_put(out, entity_for(*rest++));
    }

    gpustat_buffer_release(&safe);
}

void gpustat_put_html_element(struct gpustat_buffer *out, const char *tag, const char *text)
{
    if (!text)
        return;

    gpustat_putf(out, "<%s>", tag);
    gpustat_put_html_text(out, text);
    gpustat_putf(out, "</%s>", tag);
}

void gpustat_put_html_cell(struct gpustat_page *page, const struct gpustat_cell *row, size_t column)
{
    struct gpustat_buffer *text = gpustat_empty_scratch(page);

    gpustat_put_readable(text, page, row, column);
    gpustat_put_html_text(page->out, gpustat_buffer_text(text));
}

/* The attribute that aligns numbers to the right or lets long texts wrap, or "". */
static const char *alignment_of(const struct gpustat_column *column)
{
    if (gpustat_is_number(column->kind))
        return " class=\"n\"";
    if ((column->flags & GPUSTAT_PROSE) || column->kind == GPUSTAT_HOSTS)
        return " class=\"w\"";
    return "";
}

static void put_table_head(struct gpustat_page *page)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<thead><tr>");
    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (gpustat_is_picture(column->kind))
            continue;

        gpustat_putf(out, "<th scope=\"col\"%s title=\"", alignment_of(column));
        gpustat_put_html_text(out, column->help);
        gpustat_putf(out, "\">%s</th>", column->title);
    }
    gpustat_put(out, "</tr></thead>\n");
}

static void put_row(struct gpustat_page *page, const struct gpustat_cell *row, bool is_total)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<tr>");
    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (gpustat_is_picture(column->kind))
            continue;

        gpustat_put(out, "<td");
        gpustat_put(out, alignment_of(column));
        gpustat_put(out, ">");

        bool has_value = !is_total || !(column->flags & GPUSTAT_ROWS_ONLY);
        if (has_value)
            gpustat_put_html_cell(page, row, page->chosen[i]);
        else if (i == gpustat_total_position(page))
            gpustat_put(out, "Total");

        gpustat_put(out, "</td>");
    }
    gpustat_put(out, "</tr>\n");
}

static void put_html_table(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;

    /* With a tabindex, a wide table can be scrolled from the keyboard. */
    gpustat_put(out, "<div class=\"scroll\" tabindex=\"0\"><table>\n");
    put_table_head(page);

    gpustat_put(out, "<tbody>\n");
    for (size_t i = 0; i < report->rows.count; i++)
        put_row(page, report->rows.at[i], false);
    gpustat_put(out, "</tbody>\n");

    if (gpustat_shows_totals(page)) {
        gpustat_put(out, "<tfoot>\n");
        for (size_t i = 0; i < report->totals.count; i++)
            put_row(page, report->totals.at[i], true);
        gpustat_put(out, "</tfoot>\n");
    }

    gpustat_put(out, "</table></div>\n");
}

static void put_html_paragraphs(struct gpustat_buffer *out, const char *opening_tag,
                                const struct gpustat_list *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        gpustat_put(out, opening_tag);
        gpustat_put_html_text(out, texts->items[i]);
        gpustat_put(out, "</p>\n");
    }
}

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
    ".cards{display:grid;gap:.7rem;grid-template-columns:repeat(auto-fill,minmax(16rem,1fr))}\n"
    ".card,.scroll{background:var(--card);border:1px solid var(--rule);border-radius:8px}\n"
    ".card{padding:.7rem .9rem}.card h3{font-size:1rem;margin:0}.card p{font-size:.85rem}\n"
    ".card b{color:var(--ink)}\n"
    ".bar{display:flex;gap:2px;height:1rem;margin:.45rem 0;border-radius:4px;overflow:hidden}\n"
    ".bar i{min-width:3px}.used{background:var(--used)}.available{background:var(--available)}\n"
    ".unavailable{background:repeating-linear-gradient(135deg,var(--unavailable) 0 4px,"
    "transparent 4px 6px)}\n"
    ".key{display:inline-block;width:.85em;height:.85em;margin-right:.3em;border-radius:2px}\n"
    ".legend span{margin-right:1em;display:inline-block}\n"
    ".scroll{overflow-x:auto;margin:1rem 0}table{border-collapse:collapse;width:100%}\n"
    "th,td{padding:.35rem .7rem;text-align:left;white-space:nowrap;"
    "border-bottom:1px solid var(--rule)}\n"
    "th{font-size:.75rem;color:var(--dim)}.n{text-align:right;font-variant-numeric:tabular-nums}\n"
    "tfoot{font-weight:600}td.w{white-space:normal;min-width:7rem}\n"
    "@media(max-width:30rem){th,td{padding:.3rem .35rem;font-size:.8rem}th{font-size:.65rem}}\n"
    "@media print{:root{color-scheme:light;--page:#fff;--card:#fff;--ink:#000;--dim:#444;"
    "--rule:#ccc;font-size:12px}body{padding:0;font-size:1rem;print-color-adjust:exact;"
    "-webkit-print-color-adjust:exact}.card,tr{break-inside:avoid}h2,.legend{break-after:avoid}"
    ".scroll{overflow:visible;border:0}th,td{padding:.25rem .35rem;white-space:normal}"
    "th{overflow-wrap:anywhere}td{overflow-wrap:break-word}}\n";

/* The policy has the browser refuse any script or request, and the empty icon keeps it from asking
 * for /favicon.ico. */
static const char fixed_head[] =
    "<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

static void put_prose(struct gpustat_buffer *out, const struct gpustat_prose *prose)
{
    for (size_t i = 0; i < prose->count; i++) {
        if (!*prose->at[i].text)
            continue;

        gpustat_put(out, prose->at[i].is_command ? "<p><code>" : "<p>");
        gpustat_put_html_text(out, prose->at[i].text);
        gpustat_put(out, prose->at[i].is_command ? "</code></p>\n" : "</p>\n");
    }
}

static const char *title_of(const struct gpustat_report *report)
{
    if (report->clusters.count == 0)
        return report->view->title;

    const char *clusters = gpustat_list_join(report->pool, &report->clusters, ", ");
    return gpustat_print(report->pool, "%s: %s", report->view->title, clusters);
}

static int64_t reload_seconds(const struct gpustat_report *report)
{
    return report->charts ? report->charts->reload_seconds : 0;
}

static void put_head(struct gpustat_buffer *out, const struct gpustat_report *report,
                     const char *title)
{
    gpustat_put(out, "<head>\n");
    gpustat_put(out, fixed_head);
    if (reload_seconds(report))
        gpustat_putf(out, "<meta http-equiv=\"refresh\" content=\"%" PRId64 "\">\n",
                     reload_seconds(report));

    gpustat_put(out, "<title>");
    gpustat_put_html_text(out, title);
    gpustat_put(out, "</title>\n");

    gpustat_putf(out, "<style>\n%s", style_sheet);
    if (report->charts)
        gpustat_putf(out, "%s%s", gpustat_chart_style, gpustat_map_style);
    gpustat_put(out, "</style>\n</head>\n");
}

static void put_time_of_data(struct gpustat_buffer *out, const struct gpustat_report *report)
{
    const char *utc = gpustat_time_text(report->pool, report->time, GPUSTAT_UTC);
    const char *local = gpustat_time_text(report->pool, report->time, GPUSTAT_LOCAL_ZONED);

    /* The zone's name comes from the environment. */
    gpustat_putf(out, "<p>As of <time datetime=\"%s\">", utc);
    gpustat_put_html_text(out, local);
    gpustat_put(out, "</time>");

    if (reload_seconds(report))
        gpustat_putf(out, ", when Slurm was read. This page reloads every %" PRId64 " s.",
                     reload_seconds(report));
    gpustat_put(out, "</p>\n");
}

static void put_panel(struct gpustat_page *page)
{
    gpustat_put_html_element(page->out, "h2", page->report->view->title);

    if (page->report->rows.count)
        put_html_table(page);
    put_html_paragraphs(page->out, "<p>", &page->report->notes);
}

static void put_charts(struct gpustat_page *page)
{
    const struct gpustat_charts *charts = page->report->charts;

    gpustat_put_html_tiles(page->out, charts);
    for (size_t i = 0; i < charts->panel_count; i++)
        gpustat_write_part(page, &charts->panels[i], put_panel);

    gpustat_put_html_maps(page->out, charts);
    gpustat_put_html_charts(page);
    gpustat_put_html_element(page->out, "h2", charts->table_title);
}

static void put_body(struct gpustat_page *page, const char *title)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<body>\n<h1>");
    gpustat_put_html_text(out, title);
    gpustat_put(out, "</h1>\n");

    put_time_of_data(out, report);
    put_html_paragraphs(out, "<p class=\"warning\">", &report->warnings);
    put_prose(out, &report->lead);
    if (report->charts)
        put_charts(page);

    for (size_t i = 0; !report->charts && i < page->count; i++)
        if (gpustat_chosen_column(page, i)->kind == GPUSTAT_BAR)
            gpustat_put_html_cards(page, page->chosen[i]);

    bool has_table = !report->charts || report->charts->table_title;
    if (has_table && (report->rows.count || report->totals.count))
        put_html_table(page);

    put_html_paragraphs(out, "<p>", &report->notes);
    put_prose(out, &report->close);
    gpustat_put(out, "</body>\n");
}

void gpustat_write_html(struct gpustat_page *page)
{
    const char *title = title_of(page->report);

    gpustat_put(page->out, "<!DOCTYPE html>\n<html lang=\"en\">\n");
    put_head(page->out, page->report, title);
    put_body(page, title);
    gpustat_put(page->out, "</html>\n");
}
