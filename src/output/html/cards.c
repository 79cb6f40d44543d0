/* The cards of a page, with their bars and their map of the nodes. */
#include "html.h"

#include <inttypes.h>

/* Draws bars on cards. Their classes are those of the style sheet in html.c. */

static void put_bar_part(struct gpustat_buffer *out, const char *name, int64_t count)
{
    /* The style sheet gives every part a least width, so an empty one must not be there. */
    if (count == 0)
        return;

    gpustat_putf(out, "<i class=\"%s\" style=\"flex:%" PRId64 "\"></i>", name, count);
}

void gpustat_put_html_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar)
{
    /* A screen reader gets the same from the sentence below. */
    gpustat_put(out, "<div class=\"bar\" aria-hidden=\"true\">");
    put_bar_part(out, "used", bar->used);
    put_bar_part(out, "unavailable", bar->unavailable);
    put_bar_part(out, "available", bar->available);
    gpustat_put(out, "</div>");

    gpustat_putf(out, "<p><b>%" PRId64 " available</b>, ", bar->available);
    gpustat_putf(out, "%" PRId64 " used, ", bar->used);
    gpustat_putf(out, "%" PRId64 " unavailable</p>", bar->unavailable);
}

/* The row's names, such as its partition and type. */
static void put_card_title(struct gpustat_page *page, const struct gpustat_cell *row)
{
    const char *separator = "";

    gpustat_put(page->out, "<h3>");
    for (size_t i = 0; i < page->count; i++) {
        size_t column = page->chosen[i];
        if (!(page->columns[column].flags & GPUSTAT_LABEL) || !row[column].known)
            continue;

        gpustat_put(page->out, separator);
        gpustat_put_html_cell(page, row, column);
        separator = " &middot; ";
    }
    gpustat_put(page->out, "</h3>");
}

static void put_card(struct gpustat_page *page, const struct gpustat_cell *row, size_t picture)
{
    gpustat_put(page->out, "<section class=\"card\">");
    put_card_title(page, row);

    if (row[picture].known)
        gpustat_put_html_bar(page->out, row[picture].bar);
    else
        gpustat_put(page->out, "<p>unknown</p>");

    gpustat_put(page->out, "</section>\n");
}

static void put_cards_by(struct gpustat_page *page, const char *grouping,
                         const struct gpustat_rows *rows, size_t picture)
{
    if (rows->count == 0)
        return;

    gpustat_putf(page->out, "<h2>By %s</h2>\n", grouping);

    gpustat_put(page->out, "<div class=\"cards\">\n");
    for (size_t i = 0; i < rows->count; i++)
        put_card(page, rows->at[i], picture);
    gpustat_put(page->out, "</div>\n");
}

static void put_legend(struct gpustat_buffer *out, const char *unavailable)
{
    gpustat_put(out, "<p class=\"legend\">");
    gpustat_put(out, "<span><i class=\"key used\"></i>used</span>");

    gpustat_put(out, "<span><i class=\"key unavailable\"></i>unavailable");
    if (unavailable)
        gpustat_putf(out, ": %s", unavailable);
    gpustat_put(out, "</span>");

    gpustat_put(out, "<span><i class=\"key available\"></i>available</span>");
    gpustat_put(out, "</p>\n");
}

/* What the rows have and the totals lack, such as "partition"; or NULL. */
static const char *grouping_of_rows(const struct gpustat_report *report)
{
    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &report->view->columns[i];
        if ((column->flags & GPUSTAT_ROWS_ONLY) && gpustat_column_exists(column, report->mode))
            return column->key;
    }
    return NULL;
}

void gpustat_put_html_cards(struct gpustat_page *page, size_t picture)
{
    const struct gpustat_report *report = page->report;

    put_legend(page->out, report->unavailable);
    if (!gpustat_totals_repeat_rows(page))
        put_cards_by(page, "type", &report->totals, picture);

    const char *grouping = grouping_of_rows(report);
    if (grouping)
        put_cards_by(page, grouping, &report->rows, picture);
}

/* With more, the names would hide the picture. */
#define MOST_NAMED_NODES 200
/* No real node has more, and a snapshot's count can be anything. */
#define MOST_CELLS 128

/* Each state has a shape of its own, and a class that is its initial. */
const char gpustat_map_style[] =
    ".map{display:flex;flex-wrap:wrap;gap:.45rem .7rem;margin:.4rem 0;font-size:.75rem}\n"
    ".map span{display:flex;flex-wrap:wrap;gap:2px}.map i,.legend i.g{width:12px;height:12px}\n"
    ".map.dense{gap:4px 5px}.dense span{gap:1px}.map.dense i{width:6px;height:9px}\n"
    ".legend i.g{display:inline-block;margin-right:.3em}\n"
    ".u{background:var(--used)}.a{border:2px solid var(--available)}.dense .a{border-width:1px}\n"
    ".s{background:linear-gradient(transparent 55%,var(--unavailable) 55%)}\n"
    ".r{background:repeating-linear-gradient(var(--dim) 0 2px,transparent 2px 4px)}\n"
    ".d{background:linear-gradient(45deg,transparent 40%,#e0443e 40% 60%,transparent 60%),"
    "linear-gradient(135deg,transparent 40%,#e0443e 40% 60%,transparent 60%)}\n"
    ".maps{display:flex;flex-wrap:wrap;gap:.7rem}.maps .card{flex:1 1 auto;min-width:0}\n";

static void put_description(struct gpustat_buffer *out, const struct gpustat_mapped_node *node)
{
    const char *separator = ": ";
    gpustat_put_html_text(out, node->name);

    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++) {
        if (node->gpus[state] == 0)
            continue;
        gpustat_putf(out, "%s%" PRId64 " %s", separator, node->gpus[state],
                     gpustat_gpu_state_keys[state]);
        separator = ", ";
    }

    if (node->remark) {
        gpustat_put(out, "; ");
        gpustat_put_html_text(out, node->remark);
    }
}

static void put_node(struct gpustat_buffer *out, const struct gpustat_mapped_node *node,
                     bool is_named)
{
    /* A screen reader takes the title for the picture's name. */
    gpustat_put(out, "<div role=\"img\" title=\"");
    put_description(out, node);
    gpustat_put(out, "\">");
    if (is_named)
        gpustat_put_html_text(out, node->name);

    gpustat_put(out, "<span>");
    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++)
        for (int64_t i = 0; i < node->gpus[state] && i < MOST_CELLS; i++)
            gpustat_putf(out, "<i class=%c></i>", gpustat_gpu_state_keys[state][0]);
    gpustat_put(out, "</span></div>\n");
}

static void put_map_legend(struct gpustat_buffer *out)
{
    gpustat_put(out, "<p class=\"legend\">");
    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++) {
        const char *key = gpustat_gpu_state_keys[state];
        gpustat_putf(out, "<span><i class=\"g %c\"></i>%s</span>", key[0], key);
    }
    gpustat_put(out, "</p>\n");
}

void gpustat_put_html_maps(struct gpustat_buffer *out, const struct gpustat_charts *charts)
{
    size_t nodes = 0;
    for (size_t i = 0; i < charts->map_count; i++)
        nodes += charts->maps[i].count;
    if (nodes == 0)
        return;

    gpustat_put(out, "<h2>Nodes</h2>\n");
    put_map_legend(out);

    bool are_named = nodes <= MOST_NAMED_NODES;
    gpustat_put(out, "<div class=\"maps\">\n");
    for (size_t i = 0; i < charts->map_count; i++) {
        gpustat_put(out, "<section class=\"card\">");
        gpustat_put_html_element(out, "h3", charts->maps[i].title);
        gpustat_putf(out, "<div class=\"map%s\">\n", are_named ? "" : " dense");
        for (size_t n = 0; n < charts->maps[i].count; n++)
            put_node(out, &charts->maps[i].nodes[n], are_named);
        gpustat_put(out, "</div></section>\n");
    }
    gpustat_put(out, "</div>\n");
}
