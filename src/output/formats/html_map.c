#include "output/html/html.h"

#include <inttypes.h>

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

static void put_legend(struct gpustat_buffer *out)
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
    put_legend(out);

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
