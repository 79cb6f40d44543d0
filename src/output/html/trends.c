/* Draws GPUs over time. Only the areas are SVG, which stretches; the labels are HTML, and so keep
 * their size on a phone and on paper. */
#include "html.h"
#include "util/units.h"

#include <math.h>
#include <string.h>

/* Of a plot, in its own units. */
#define SIZE 1000
/* More would overlap on a phone. */
#define MOST_MARK_CHARACTERS 36

enum layer {
    USED,
    DOWN,
    CAPACITY,
    WAITING,
    LIMITED,
    LAYERS
};

static const char *const styles[LAYERS] = {"used", "unavailable", "capacity", "waiting", "limited"};

static const char *name_of(const struct gpustat_page *page, enum layer layer)
{
    static const char *const names[LAYERS] = {"allocated", NULL, "capacity", "waiting for room",
                                              "held by a limit"};

    return layer == DOWN ? page->report->charts->down_name : names[layer];
}

static double value_of(const struct gpustat_point *point, enum layer layer)
{
    const double values[LAYERS] = {point->used, isnan(point->capacity) ? NAN : point->down,
                                   point->capacity, point->waiting, point->limited};
    return values[layer];
}

/* NAN if the trend has no such layer. */
static double most_of(const struct gpustat_trend *trend, enum layer layer)
{
    double most = NAN;

    for (size_t i = 0; i < trend->count; i++)
        most = fmax(most, value_of(&trend->points[i], layer));
    return most;
}

static double share_of_period(const struct gpustat_trend *trend, double seconds)
{
    return fmin(1, seconds / (double)(trend->until - trend->since));
}

static int left_of(const struct gpustat_trend *trend, double seconds)
{
    return (int)round(share_of_period(trend, seconds) * SIZE);
}

static int top_of(struct gpustat_scale scale, double value)
{
    return (int)round(SIZE * (1 - value / (scale.step * scale.steps)));
}

/* What is down hangs from the line of the capacity. */
static void put_layer(struct gpustat_buffer *out, const struct gpustat_trend *trend,
                      struct gpustat_scale scale, enum layer layer)
{
    bool is_line = layer == CAPACITY || layer == LIMITED;
    bool is_joined = false;

    gpustat_putf(out, "<path class=\"%s\" d=\"", styles[layer]);
    for (size_t i = 0; i < trend->count; i++) {
        const struct gpustat_point *point = &trend->points[i];
        double value = value_of(point, layer);
        double top = layer == DOWN ? point->capacity : value;
        int left = left_of(trend, (double)i * trend->step_seconds);
        int right = left_of(trend, (double)(i + 1) * trend->step_seconds);

        if (value > 0 && is_line)
            gpustat_putf(out, "%c%d %dH%d", is_joined ? 'L' : 'M', left, top_of(scale, top), right);
        else if (value > 0)
            gpustat_putf(out, "M%d %dH%dV%dH%dz", left, top_of(scale, top), right,
                         top_of(scale, fmax(0, top - value)), left);
        is_joined = value > 0;
    }
    gpustat_put(out, "\"/>");
}

/* They cover the layers, since a step's mean is of the samples that it has. */
static void put_gaps(struct gpustat_buffer *out, const struct gpustat_trend *trend,
                     enum layer layer)
{
    bool is_gap[SIZE + 1] = {0};

    for (size_t i = 0; i < trend->gap_count; i++) {
        int left = left_of(trend, (double)(trend->gaps[i].since - trend->since));
        int right = left_of(trend, (double)(trend->gaps[i].until - trend->since));
        for (int x = left < SIZE ? left : SIZE - 1; x < SIZE && (x <= left || x < right); x++)
            is_gap[x] = true;
    }
    for (size_t i = 0; i < trend->count; i++)
        for (int x = left_of(trend, (double)i * trend->step_seconds);
             isnan(value_of(&trend->points[i], layer)) &&
             x < left_of(trend, (double)(i + 1) * trend->step_seconds);
             x++)
            is_gap[x] = true;

    gpustat_put(out, "<path class=\"gap\" d=\"");
    for (int x = 0; x < SIZE; x++) {
        int left = x;
        while (is_gap[x])
            x++;
        if (x > left)
            gpustat_putf(out, "M%d 0H%dV%dH%dz", left, x, SIZE, left);
    }
    gpustat_put(out, "\"/>");
}

static void put_time_marks(struct gpustat_buffer *out, const struct gpustat_trend *trend)
{
    struct gpustat_time_mark marks[GPUSTAT_MOST_TIME_MARKS];
    size_t count = gpustat_mark_times(trend->since, trend->until, marks);
    size_t stride = count && (count + 1) * strlen(marks->text) > MOST_MARK_CHARACTERS ? 2 : 1;

    gpustat_put(out, "<div class=\"marks x\">");
    for (size_t i = 0; i < count; i += stride) {
        double share = share_of_period(trend, (double)(marks[i].time - trend->since));
        gpustat_open_at(out, "span", share > 0.95 ? "transform:translateX(-80%);left" : "left",
                        share);
        gpustat_put_html_text(out, marks[i].text);
        gpustat_put(out, "</span>");
    }
    gpustat_put(out, "</div>");
}

/* Demand can be many times the capacity, so it has a plot of its own. */
static void put_plot(struct gpustat_page *page, const struct gpustat_trend *trend, enum layer first,
                     enum layer last)
{
    struct gpustat_buffer *out = page->out;
    const char *unit = first == USED ? "GPUs" : "GPUs that jobs wait for";
    struct gpustat_scale scale =
        gpustat_scale_for(fmax(most_of(trend, first), most_of(trend, last)));
    if (first == WAITING)
        scale = (struct gpustat_scale){scale.step * scale.steps, 1};

    gpustat_putf(out, "<div class=\"unit\">%s</div>", unit);
    gpustat_open_focusable(page, "div");
    gpustat_putf(out,
                 " class=\"plot%s\" tabindex=\"0\" role=\"img\" aria-label=\"%s over time; the "
                 "table below has the values\"><svg viewBox=\"0 0 %d %d\" "
                 "preserveAspectRatio=\"none\"><path class=\"grid\" d=\"",
                 first == USED ? "" : " demand", unit, SIZE, SIZE);
    for (int i = 0; i <= scale.steps; i++)
        gpustat_putf(out, "M0 %dH%d", top_of(scale, i * scale.step), SIZE);
    gpustat_put(out, "\"/>");

    for (enum layer layer = first; layer <= last && layer < LAYERS; layer++)
        put_layer(out, trend, scale, layer);
    put_gaps(out, trend, first);
    gpustat_put(out, "</svg>");

    gpustat_put_html_scale(page, scale, true);
    put_time_marks(out, trend);
    gpustat_put(out, "</div>");
}

static void put_values(struct gpustat_page *page, const struct gpustat_trend *trend,
                       const bool has[LAYERS])
{
    struct gpustat_buffer *out = page->out;

    gpustat_put(out, "<output></output><details>");
    gpustat_open_focusable(page, "summary");
    gpustat_put(out, ">Values</summary><table><thead><tr><th>from");
    for (enum layer layer = USED; layer < LAYERS; layer++)
        if (has[layer])
            gpustat_putf(out, "<th>%s", name_of(page, layer));
    gpustat_put(out, "<tbody>");

    for (size_t i = 0; i < trend->count; i++) {
        gpustat_put(out, "\n<tr><td>");
        gpustat_put_time(out, trend->since + (int64_t)((double)i * trend->step_seconds),
                         GPUSTAT_LOCAL_MINUTE);

        for (enum layer layer = USED; layer < LAYERS; layer++) {
            double value = value_of(&trend->points[i], layer);
            if (has[layer])
                gpustat_put(out, isnan(value) ? "<td>unknown" : "<td>");
            if (has[layer] && !isnan(value))
                gpustat_put_real(out, round(value * 10) / 10);
        }
    }
    gpustat_put(out, "</table></details>");
}

static void put_trend(struct gpustat_page *page, const struct gpustat_trend *trend)
{
    struct gpustat_buffer *out = page->out;
    bool has[LAYERS];
    for (enum layer layer = USED; layer < LAYERS; layer++)
        has[layer] = !isnan(most_of(trend, layer));

    gpustat_put(out, "<figure class=\"card\">");
    gpustat_put_html_element(out, "h3", trend->title);
    gpustat_put_html_element(out, "p", trend->remark);

    if (has[USED])
        put_plot(page, trend, USED, CAPACITY);
    if (most_of(trend, WAITING) > 0 || most_of(trend, LIMITED) > 0)
        put_plot(page, trend, WAITING, LIMITED);
    else if (has[WAITING])
        gpustat_put(out, "<p>The log shows no job that waited for these.</p>");
    put_values(page, trend, has);
    gpustat_put(out, "</figure>\n");
}

static void put_legend(struct gpustat_page *page, const struct gpustat_block *block)
{
    struct gpustat_buffer *out = page->out;
    bool has[LAYERS] = {0};
    bool has_gaps = false;

    for (const struct gpustat_trend *trend = block->trends;
         trend < block->trends + block->trend_count; trend++) {
        has_gaps |= trend->gap_count > 0 ||
                    (isnan(trend->points->waiting) && !isnan(most_of(trend, WAITING)));
        for (enum layer layer = USED; layer < LAYERS; layer++)
            has[layer] |= !isnan(most_of(trend, layer));
    }

    gpustat_put(out, "<p class=\"legend\">");
    for (enum layer layer = USED; layer < LAYERS; layer++)
        if (has[layer])
            gpustat_put_html_key(out, styles[layer], name_of(page, layer));
    if (has_gaps)
        gpustat_put_html_key(out, "gap", "not in the log");

    gpustat_put(out, "<span>Each step is the mean of ");
    gpustat_put_age(out, (int64_t)ceil(block->trends->step_seconds));
    gpustat_put(out, "; point at one, or use the arrow keys.</span></p>\n");
}

static bool is_first_with_trends(const struct gpustat_charts *charts,
                                 const struct gpustat_block *block)
{
    const struct gpustat_block *first = charts->blocks;

    while (first->trend_count == 0)
        first++;
    return first == block;
}

void gpustat_put_html_trends(struct gpustat_page *page, const struct gpustat_block *block)
{
    struct gpustat_buffer *out = page->out;
    if (block->trend_count == 0)
        return;

    if (is_first_with_trends(page->report->charts, block))
        gpustat_put(out, "<svg style=\"position:absolute;width:0;height:0\" aria-hidden=\"true\">"
                         "<pattern id=\"hatch\" width=\"12\" height=\"12\" "
                         "patternUnits=\"userSpaceOnUse\" patternTransform=\"skewX(-20)\"><rect "
                         "width=\"8\" height=\"12\" style=\"fill:var(--unavailable)\"/></pattern>"
                         "</svg>\n");
    put_legend(page, block);

    gpustat_put(out, "<div class=\"charts\">\n");
    for (size_t i = 0; i < block->trend_count; i++)
        put_trend(page, &block->trends[i]);
    gpustat_put(out, "</div>\n");
}
