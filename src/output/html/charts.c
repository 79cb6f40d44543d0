/* Draws tiles, trends and rankings. Only a trend's areas are SVG, which stretches; its labels are
 * HTML, and so keep their size on a phone and on paper. */
#include "html.h"
#include "output/page.h"
#include "util/units.h"

#include <math.h>

/* In a trend's own units. */
#define SIZE 1000

const char gpustat_chart_style[] =
    ".tiles{display:grid;gap:.7rem;margin-top:1rem;"
    "grid-template-columns:repeat(auto-fit,minmax(9.5rem,1fr))}\n"
    ".card strong{display:block;font-size:1.6rem;line-height:1.2}\n"
    ".charts{display:grid;gap:.7rem;"
    "grid-template-columns:repeat(auto-fit,minmax(min(21rem,100%),1fr))}\n"
    "figure{margin:0}.unit,.marks span{font-size:.75rem;color:var(--dim)}\n"
    ".plot{position:relative;height:9rem;margin:.6rem .4rem 1.5rem 2.8rem}\n"
    ".plot svg{display:block;width:100%;height:100%;fill:var(--used);overflow:visible}\n"
    ".plot path{vector-effect:non-scaling-stroke}\n"
    ".plot .grid{stroke:var(--rule);fill:none}.plot .down{fill:url(#hatch)}\n"
    ".plot .gap{fill:var(--dim);opacity:.22}.key.gap{background:var(--dim);opacity:.3}\n"
    ".plot .limit{fill:none;stroke:var(--ink);stroke-width:2}\n"
    ".key.limit{height:0;vertical-align:middle;border-top:2px solid var(--ink);border-radius:0}\n"
    ".marks span{position:absolute;white-space:nowrap}\n"
    ".marks.y span{right:100%;margin-right:.4rem;transform:translateY(50%)}\n"
    ".marks.x span{top:100%;margin-top:.25rem;transform:translateX(-50%)}\n"
    ".ranking{display:grid;grid-template-columns:fit-content(35%) 1fr auto;gap:.3rem .6rem;"
    "align-items:center;margin:.6rem 0 0;font-size:.85rem}\n"
    ".track{position:relative;height:1rem}.track i{position:absolute;height:100%;left:0}\n"
    ".pale{background:var(--used);opacity:.35}\n"
    ".ranking .marks{position:relative;border-top:1px solid var(--dim);margin-bottom:1.2rem}\n"
    ".ranking .unit{grid-column:2;text-align:center}.ranking .n{white-space:nowrap}\n";

static void put_key(struct gpustat_buffer *out, const char *style, const char *text)
{
    gpustat_putf(out, "<span><i class=\"key %s\"></i>", style);
    gpustat_put_html_text(out, text);
    gpustat_put(out, "</span>");
}

/* Leaves the tag open. `property` is set to the share. */
static void open_at(struct gpustat_buffer *out, const char *tag, const char *property, double share)
{
    gpustat_putf(out, "<%s style=\"%s:", tag, property);
    gpustat_put_real(out, round(share * SIZE) * 100 / SIZE);
    gpustat_put(out, "%\">");
}

static void put_scale(struct gpustat_page *page, struct gpustat_scale scale, bool is_upright)
{
    gpustat_putf(page->out, "<div class=\"marks %s\">", is_upright ? "y" : "x");

    /* Side by side, the numbers have room only for every other one. */
    int stride = !is_upright && scale.steps > 2 ? 2 : 1;
    for (int i = 0; i <= scale.steps; i += stride) {
        open_at(page->out, "span", is_upright ? "bottom" : "left", (double)i / scale.steps);
        gpustat_putf(page->out, "%s</span>",
                     gpustat_amount_text(page->report->pool, i * scale.step));
    }
    gpustat_put(page->out, "</div>");
}

static double share_of_period(const struct gpustat_trend *trend, int64_t time)
{
    return fmin(1, (double)(time - trend->since) / (double)(trend->until - trend->since));
}

static int left_of(const struct gpustat_trend *trend, size_t step)
{
    double share = (double)step * trend->step_seconds / (double)(trend->until - trend->since);
    return (int)round(fmin(1, share) * SIZE);
}

static int top_of(struct gpustat_scale scale, double value)
{
    return (int)round(SIZE * (1 - value / (scale.step * scale.steps)));
}

enum layer {
    GAP,
    USED,
    DOWN,
    CAPACITY
};

/* What is down hangs from the line of the capacity. */
static void put_layer(struct gpustat_buffer *out, const struct gpustat_trend *trend,
                      struct gpustat_scale scale, enum layer layer)
{
    static const char *const styles[] = {
        [GAP] = "gap", [USED] = "use", [DOWN] = "down", [CAPACITY] = "limit"};
    bool is_joined = false;

    gpustat_putf(out, "<path class=\"%s\" d=\"", styles[layer]);
    for (size_t i = 0; i < trend->count; i++) {
        const struct gpustat_point *point = &trend->points[i];
        double top = layer == USED ? point->used : point->capacity;
        double bottom = layer == DOWN ? fmax(0, top - point->down) : 0;
        int left = left_of(trend, i);
        if (layer == GAP)
            top = isnan(point->used) ? scale.step * scale.steps : 0;

        if (!isnan(top) && layer == CAPACITY)
            gpustat_putf(out, "%c%d %dH%d", is_joined ? 'L' : 'M', left, top_of(scale, top),
                         left_of(trend, i + 1));
        else if (top > bottom && (layer != DOWN || point->down > 0))
            gpustat_putf(out, "M%d %dH%dV%dH%dz", left, top_of(scale, top), left_of(trend, i + 1),
                         top_of(scale, bottom), left);
        is_joined = !isnan(top);
    }
    gpustat_put(out, "\"/>");
}

static void put_time_marks(struct gpustat_buffer *out, const struct gpustat_trend *trend)
{
    struct gpustat_time_mark marks[GPUSTAT_MOST_TIME_MARKS];
    size_t count = gpustat_mark_times(trend->since, trend->until, marks);

    gpustat_put(out, "<div class=\"marks x\">");
    for (size_t i = 0; i < count; i++) {
        double share = share_of_period(trend, marks[i].time);
        open_at(out, "span", share > 0.95 ? "transform:translateX(-90%);left" : "left", share);
        gpustat_put_html_text(out, marks[i].text);
        gpustat_put(out, "</span>");
    }
    gpustat_put(out, "</div>");
}

static void put_trend(struct gpustat_page *page, const struct gpustat_trend *trend)
{
    struct gpustat_buffer *out = page->out;
    double most = 0;
    for (size_t i = 0; i < trend->count; i++)
        most = fmax(most, fmax(trend->points[i].used, trend->points[i].capacity));
    struct gpustat_scale scale = gpustat_scale_for(most);

    gpustat_put(out, "<figure class=\"card\">");
    gpustat_put_html_element(out, "h3", trend->title);
    gpustat_put_html_element(out, "p", trend->remark);

    gpustat_putf(out,
                 "<div class=\"unit\">GPUs</div><div class=\"plot\"><svg viewBox=\"0 0 %d %d\" "
                 "preserveAspectRatio=\"none\" role=\"img\" aria-label=\"GPUs over time\">"
                 "<path class=\"grid\" d=\"",
                 SIZE, SIZE);
    for (int i = 0; i <= scale.steps; i++)
        gpustat_putf(out, "M0 %dH%d", top_of(scale, i * scale.step), SIZE);
    gpustat_put(out, "\"/>");

    for (enum layer layer = GAP; layer <= CAPACITY; layer++)
        put_layer(out, trend, scale, layer);
    gpustat_put(out, "</svg>");

    put_scale(page, scale, true);
    put_time_marks(out, trend);
    gpustat_put(out, "</div></figure>\n");
}

static void put_trend_legend(struct gpustat_buffer *out, const struct gpustat_charts *charts)
{
    bool has_capacity = false;
    bool has_gaps = false;
    for (size_t t = 0; t < charts->trend_count; t++)
        for (size_t i = 0; i < charts->trends[t].count; i++) {
            has_capacity |= !isnan(charts->trends[t].points[i].capacity);
            has_gaps |= isnan(charts->trends[t].points[i].used) != 0;
        }

    gpustat_put(out, "<p class=\"legend\">");
    put_key(out, "used", "allocated");
    if (has_capacity) {
        put_key(out, "unavailable", charts->down_name);
        put_key(out, "limit", "capacity");
    }
    if (has_gaps)
        put_key(out, "gap", "no samples");
    gpustat_put(out, "<span>Each step is the mean of ");
    gpustat_put_age(out, (int64_t)ceil(charts->trends[0].step_seconds));
    gpustat_put(out, "</span></p>\n");

    gpustat_put(out,
                "<svg style=\"position:absolute;width:0;height:0\" aria-hidden=\"true\">"
                "<pattern id=\"hatch\" width=\"12\" height=\"12\" patternUnits=\"userSpaceOnUse\" "
                "patternTransform=\"skewX(-20)\"><rect width=\"8\" height=\"12\" "
                "style=\"fill:var(--unavailable)\"/></pattern></svg>\n");
}

static void put_ranked(struct gpustat_buffer *out, const struct gpustat_ranking *ranking,
                       const struct gpustat_ranked *bar, double most)
{
    gpustat_put_html_element(out, "span", bar->label);

    gpustat_put(out, "<div class=\"track\">");
    open_at(out, ranking->lesser_name ? "i class=\"pale\"" : "i class=\"used\"", "width",
            bar->value / most);
    gpustat_put(out, "</i>");
    if (ranking->lesser_name) {
        open_at(out, "i class=\"used\"", "width", bar->lesser / most);
        gpustat_put(out, "</i>");
    }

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
    if (ranking->lesser_name) {
        gpustat_put(out, "<p class=\"legend\">");
        put_key(out, "used", ranking->lesser_name);
        put_key(out, "pale", ranking->value_name);
        gpustat_put(out, "</p>");
    }

    gpustat_put(out, "<div class=\"ranking\">\n");
    for (size_t i = 0; i < ranking->count; i++)
        put_ranked(out, ranking, &ranking->bars[i], scale.step * scale.steps);

    gpustat_put(out, "<span></span>");
    put_scale(page, scale, false);
    gpustat_putf(out, "<span class=\"unit\">%s</span></div></figure>\n", ranking->unit);
}

void gpustat_put_html_tiles(struct gpustat_buffer *out, const struct gpustat_charts *charts)
{
    if (charts->tile_count == 0)
        return;

    gpustat_put_html_element(out, "h2", charts->tiles_title);
    gpustat_putf(out, "<div class=\"%s\">\n", charts->tiles[0].bar ? "cards" : "tiles");
    for (size_t i = 0; i < charts->tile_count; i++) {
        const struct gpustat_tile *tile = &charts->tiles[i];

        gpustat_put(out, "<section class=\"card\">");
        gpustat_put_html_element(out, tile->bar ? "h3" : "p", tile->label);
        gpustat_put_html_element(out, "strong", tile->value);
        if (tile->bar)
            gpustat_put_html_bar(out, tile->bar);
        gpustat_put_html_element(out, "p", tile->remark);
        gpustat_put(out, "</section>\n");
    }
    gpustat_put(out, "</div>\n");
}

void gpustat_put_html_charts(struct gpustat_page *page)
{
    const struct gpustat_charts *charts = page->report->charts;
    struct gpustat_buffer *out = page->out;

    if (charts->trend_count) {
        gpustat_put_html_element(out, "h2", charts->trends_title);
        put_trend_legend(out, charts);
        gpustat_put(out, "<div class=\"charts\">\n");
        for (size_t i = 0; i < charts->trend_count; i++)
            put_trend(page, &charts->trends[i]);
        gpustat_put(out, "</div>\n");
    }

    if (charts->ranking_count) {
        gpustat_put_html_element(out, "h2", charts->rankings_title);
        gpustat_put(out, "<div class=\"charts\">\n");
        for (size_t i = 0; i < charts->ranking_count; i++)
            put_ranking(page, &charts->rankings[i]);
        gpustat_put(out, "</div>\n");
    }
}
