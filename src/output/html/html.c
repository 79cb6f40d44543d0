/* One self-contained page, which loads nothing from elsewhere. */
#include "html.h"

#include "util/units.h"

#include <inttypes.h>
#include <string.h>

static const char style_sheet[] = {
#include <page.css.inc>
    0};
static const char script[] = {
#include <page.js.inc>
    0};
static const char script_digest[] = {
#include <page.js.sha256.inc>
};

/* Of any table that a page has beside the report's own. */
#define MOST_COLUMNS_OF_PART 12

static void put_paragraphs(struct gpustat_buffer *out, const char *tag,
                           const struct gpustat_list *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        gpustat_put_html_element(out, tag, texts->items[i]);
        gpustat_put(out, "\n");
    }
}

static void put_prose(struct gpustat_buffer *out, const struct gpustat_prose *prose)
{
    for (size_t i = 0; i < prose->count; i++) {
        if (!*prose->at[i].text)
            continue;

        gpustat_put(out, "<p class=\"answer\">");
        gpustat_put_html_element(out, prose->at[i].is_command ? "code" : "span", prose->at[i].text);
        gpustat_put(out, "</p>\n");
    }
}

static void put_title(struct gpustat_buffer *out, const struct gpustat_report *report)
{
    gpustat_put(out, report->view->title);

    for (size_t i = 0; i < report->clusters.count; i++) {
        gpustat_put(out, i ? ", " : ": ");
        gpustat_put_html_text(out, report->clusters.items[i]);
    }
}

/* The policy has the browser refuse any other script, and any request but for the page itself. The
 * empty icon keeps it from asking for /favicon.ico. */
static void put_head(const struct gpustat_page *page, const char *filters)
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
                     "script-src 'sha256-");
    gpustat_put_base64(out, (struct gpustat_span){script_digest, sizeof script_digest});
    gpustat_put(out, "'\">\n<link rel=\"icon\" href=\"data:,\">\n<title>");

    put_title(out, page->report);
    if (filters) {
        gpustat_put(out, ". ");
        gpustat_put_html_text(out, filters);
    }

    gpustat_putf(out, "</title>\n<style>\n%s", style_sheet);
    for (size_t i = 1; i <= page->count || i <= MOST_COLUMNS_OF_PART; i++)
        gpustat_putf(out, ".wide td:nth-child(%zu) { --label: var(--c%zu) }\n", i, i);
    gpustat_put(out, "</style>\n</head>\n");
}

/* With its zone, which can differ between the ends of a period. */
static const char *minute_text(struct gpustat_pool *pool, int64_t time)
{
    const char *zone = strrchr(gpustat_time_text(pool, time, GPUSTAT_LOCAL_ZONED), ' ');

    return gpustat_print(pool, "%s%s", gpustat_time_text(pool, time, GPUSTAT_LOCAL_MINUTE),
                         gpustat_span_of(zone).at);
}

/* The script rewrites the time of a report that grows old. */
static void put_times(struct gpustat_buffer *out, const struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    const char *as_of = gpustat_time_text(pool, report->time, GPUSTAT_LOCAL_ZONED);

    if (report->is_of_present) {
        gpustat_putf(out, "<p id=\"age\">As of <time datetime=\"%s\">",
                     gpustat_time_text(pool, report->time, GPUSTAT_UTC));
        gpustat_put_html_text(out, as_of);
        gpustat_put(out, "</time>.</p>\n<p id=\"stale\" role=\"alert\" hidden></p>\n");
    } else if (report->since) {
        const char *until = minute_text(pool, report->until ? report->until : report->time);
        gpustat_put_html_element(
            out, "p",
            gpustat_print(pool, "From %s to %s.", minute_text(pool, report->since), until));
    } else {
        gpustat_put_html_element(out, "p", gpustat_print(pool, "As of %s.", as_of));
    }
}

static void put_table_and_notes(struct gpustat_page *page)
{
    gpustat_put_html_table(page);
    put_paragraphs(page->out, "p", &page->report->notes);
    put_prose(page->out, &page->report->close);
}

static void put_block(struct gpustat_page *page, const struct gpustat_block *block, size_t number)
{
    struct gpustat_buffer *out = page->out;
    const char *tag = block->is_folded ? "details" : "section";

    gpustat_putf(out, "<%s id=\"part%zu\">", tag, number);
    if (block->is_folded) {
        gpustat_open_focusable(page, "summary");
        gpustat_put(out, ">");
    }
    gpustat_put_html_element(out, "h2", block->title);
    gpustat_put(out, block->is_folded ? "</summary>\n" : "\n");

    gpustat_put_html_tiles(out, block);
    if (block->has_own_table)
        put_table_and_notes(page);
    if (block->table)
        gpustat_write_part(page, block->table, put_table_and_notes);
    gpustat_put_html_maps(page, block);
    gpustat_put_html_trends(page, block);
    gpustat_put_html_rankings(page, block);

    put_paragraphs(out, "p", &block->notes);
    gpustat_putf(out, "</%s>\n", tag);
}

static void put_links(struct gpustat_page *page, const struct gpustat_charts *charts)
{
    gpustat_put(page->out, "<nav>");

    for (size_t i = charts->end_of_answer + 1; i < charts->count; i++) {
        if (!charts->blocks[i].title)
            continue;

        gpustat_open_focusable(page, "a");
        gpustat_putf(page->out, " href=\"#part%zu\">", i + 1);
        gpustat_put_html_text(page->out, charts->blocks[i].title);
        gpustat_put(page->out, "</a>\n");
    }
    gpustat_put(page->out, "</nav>\n");
}

static void put_blocks(struct gpustat_page *page, const struct gpustat_charts *charts)
{
    for (size_t i = 0; i < charts->count; i++) {
        put_block(page, &charts->blocks[i], i + 1);
        if (i == 0)
            put_paragraphs(page->out, "p class=\"warning\"", &page->report->warnings);
        if (i == charts->end_of_answer)
            put_links(page, charts);
    }
}

static void put_plain_report(struct gpustat_page *page)
{
    put_paragraphs(page->out, "p class=\"warning\"", &page->report->warnings);

    for (size_t i = 0; i < page->count; i++)
        if (gpustat_chosen_column(page, i)->kind == GPUSTAT_BAR)
            gpustat_put_html_cards(page, page->chosen[i]);
    put_table_and_notes(page);
}

static void put_main(struct gpustat_page *page, const char *filters)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<main");
    if (report->charts && report->charts->renews_itself)
        gpustat_putf(out, " data-renews=\"%" PRId64 "\"", report->time);

    gpustat_put(out, ">\n<h1>");
    put_title(out, report);
    gpustat_put_html_element(out, "small", filters);
    gpustat_put(out, "</h1>\n");
    put_times(out, report);
    put_prose(out, &report->lead);

    if (report->charts)
        put_blocks(page, report->charts);
    else
        put_plain_report(page);
    gpustat_put(out, "</main>\n");
}

void gpustat_write_html(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    const char *filters =
        report->filters ? gpustat_print(report->pool, "Only %s", report->filters) : NULL;
    page->ids = gpustat_alloc(report->pool, 1, sizeof *page->ids);

    gpustat_put(page->out, "<!DOCTYPE html>\n<html lang=\"en\">\n");
    put_head(page, filters);
    gpustat_put(page->out, "<body>\n");
    put_main(page, filters);
    gpustat_putf(page->out, "<script>%s</script>\n</body>\n</html>\n", script);
}
