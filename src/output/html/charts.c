/* Draws rankings, and the keys and scales of any chart. */
#include "html.h"

#include <math.h>

void gpustat_put_html_key(struct gpustat_buffer *out, const char *style, const char *text)
{
    gpustat_putf(out, "<span><i class=\"key %s\"></i>", style);
    gpustat_put_html_text(out, text);
    gpustat_put(out, "</span>");
}

void gpustat_open_at(struct gpustat_buffer *out, const char *tag, const char *property,
                     double share)
{
    gpustat_putf(out, "<%s style=\"%s:", tag, property);
    gpustat_put_real(out, round(share * 1000) / 10);
    gpustat_put(out, "%\">");
}

void gpustat_put_html_scale(struct gpustat_page *page, struct gpustat_scale scale, bool is_upright)
{
    gpustat_putf(page->out, "<div class=\"marks %s\">", is_upright ? "y" : "x");

    /* Side by side, the numbers have room only for every other one. */
    int stride = !is_upright && scale.steps > 2 ? 2 : 1;
    for (int i = 0; i <= scale.steps; i += stride) {
        gpustat_open_at(page->out, "span", is_upright ? "bottom" : "left", (double)i / scale.steps);
        gpustat_putf(page->out, "%s</span>",
                     gpustat_amount_text(page->report->pool, i * scale.step));
    }
    gpustat_put(page->out, "</div>");
}

static void put_ranked(struct gpustat_buffer *out, const struct gpustat_ranked *bar, double most)
{
    gpustat_put_html_element(out, "span", bar->label);

    gpustat_put(out, "<div class=\"track\">");
    gpustat_open_at(out, "i class=\"pale\"", "width", bar->value / most);
    gpustat_put(out, "</i>");
    gpustat_open_at(out, "i class=\"used\"", "width", bar->lesser / most);
    gpustat_put(out, "</i>");

    gpustat_put(out, "</div><span class=\"n\">");
    gpustat_put_html_text(out, bar->text);
    gpustat_put(out, "</span>\n");
}

static void put_ranking(struct gpustat_page *page, const struct gpustat_ranking *ranking)
{
    struct gpustat_buffer *out = page->out;
    double most = 0;
    for (size_t i = 0; i < ranking->count; i++)
        most = fmax(most, ranking->bars[i].value);
    struct gpustat_scale scale = gpustat_scale_for(most);

    gpustat_put(out, "<figure class=\"card\">");
    gpustat_put_html_element(out, "h3", ranking->title);
    gpustat_put(out, "<p class=\"legend\">");
    gpustat_put_html_key(out, "used", ranking->lesser_name);
    gpustat_put_html_key(out, "pale", ranking->value_name);
    gpustat_put(out, "</p>");

    gpustat_put(out, "<div class=\"ranking\">\n");
    for (size_t i = 0; i < ranking->count; i++)
        put_ranked(out, &ranking->bars[i], scale.step * scale.steps);

    gpustat_put(out, "<span></span>");
    gpustat_put_html_scale(page, scale, false);
    gpustat_putf(out, "<span class=\"unit\">%s</span></div></figure>\n", ranking->unit);
}

void gpustat_put_html_rankings(struct gpustat_page *page, const struct gpustat_block *block)
{
    if (block->ranking_count == 0)
        return;

    gpustat_put(page->out, "<div class=\"charts\">\n");
    for (size_t i = 0; i < block->ranking_count; i++)
        put_ranking(page, &block->rankings[i]);
    gpustat_put(page->out, "</div>\n");
}
