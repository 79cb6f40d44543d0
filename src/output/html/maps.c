/* The map of the nodes: a line for those that are doing the same, with a cell for each GPU. */
#include "html.h"

#include <inttypes.h>

/* More names than these are folded away. A browser's search still finds them. */
#define MOST_OPEN_NAMES 12
/* A snapshot's count can be anything. */
#define MOST_CELLS 16

static void put_state(struct gpustat_buffer *out, const struct gpustat_like_nodes *nodes)
{
    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++)
        for (int64_t i = 0; i < nodes->gpus[state] && i < MOST_CELLS; i++)
            gpustat_putf(out, "<i class=%c></i>", gpustat_gpu_state_keys[state][0]);

    const char *separator = "";
    gpustat_put(out, " <span class=\"state\">");
    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++) {
        if (nodes->gpus[state] == 0)
            continue;
        gpustat_putf(out, "%s%" PRId64 " %s", separator, nodes->gpus[state],
                     gpustat_gpu_state_keys[state]);
        separator = ", ";
    }

    if (nodes->remark) {
        gpustat_put(out, *separator ? "; " : "");
        gpustat_put_html_text(out, nodes->remark);
    }
    gpustat_put(out, "</span>");
}

static void put_group(struct gpustat_page *page, const struct gpustat_like_nodes *nodes)
{
    struct gpustat_buffer *out = page->out;
    bool is_folded = nodes->names.count > MOST_OPEN_NAMES;

    gpustat_put(out, is_folded ? "<details class=\"like\">" : "<div class=\"like\">");
    if (is_folded) {
        gpustat_open_focusable(page, "summary");
        gpustat_putf(out, ">%zu nodes ", nodes->names.count);
    }
    put_state(out, nodes);
    gpustat_put(out, is_folded ? "</summary>" : "");

    gpustat_put_html_element(out, "div class=\"names\"",
                             gpustat_list_join(page->report->pool, &nodes->names, " "));
    gpustat_put(out, is_folded ? "</details>\n" : "</div>\n");
}

void gpustat_put_html_maps(struct gpustat_page *page, const struct gpustat_block *block)
{
    struct gpustat_buffer *out = page->out;
    if (block->map_count == 0)
        return;

    gpustat_put(out, "<label hidden>Find a node <input id=\"find\" type=\"search\"></label>"
                     "<output id=\"found\"></output>\n<div class=\"charts\">\n");
    for (size_t i = 0; i < block->map_count; i++) {
        gpustat_put(out, "<div class=\"card\">");
        gpustat_put_html_element(out, "h3", block->maps[i].title);
        for (size_t g = 0; g < block->maps[i].count; g++)
            put_group(page, &block->maps[i].groups[g]);
        gpustat_put(out, "</div>\n");
    }
    gpustat_put(out, "</div>\n");
}
