/* Pictures for a terminal. The glyphs alone tell the parts apart; colour only helps. */
#include "output/page.h"

#include <math.h>

#define BLUE "\033[34m"
#define YELLOW "\033[33m"
#define BOLD_GREEN "\033[1;32m"

#define TOP_LEVEL 7 /* of a sparkline */
#define OUTAGE_SHARE 0.5

enum {
    USED,
    UNAVAILABLE,
    AVAILABLE,
    PARTS
};

static const struct {
    const char *name;
    const char *utf8;
    const char *ascii;
    const char *color;
} parts[PARTS] = {
    [USED] = {.name = "used", .utf8 = "█", .ascii = "#", .color = BLUE},
    [UNAVAILABLE] = {.name = "unavailable", .utf8 = "▒", .ascii = "x", .color = YELLOW},
    [AVAILABLE] = {.name = "available", .utf8 = "░", .ascii = ".", .color = BOLD_GREEN},
};

static void put_part(struct gpustat_buffer *out, size_t part, int64_t width, bool utf8, bool color)
{
    if (width == 0)
        return;

    const char *glyph = utf8 ? parts[part].utf8 : parts[part].ascii;

    if (color)
        gpustat_put(out, parts[part].color);
    gpustat_put_repeated(out, glyph, (size_t)width);
    if (color)
        gpustat_put(out, GPUSTAT_PLAIN_TEXT);
}

/* The cells for `count` GPUs of `total`, rounded. Even one GPU in a thousand gets a cell. */
static int64_t width_of_part(int64_t count, int64_t total)
{
    if (count <= 0)
        return 0;

    int64_t nearest = (count * GPUSTAT_BAR_WIDTH + total / 2) / total;
    return gpustat_max(1, nearest);
}

void gpustat_put_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar, bool utf8,
                     bool color)
{
    const int64_t counts[PARTS] = {
        [USED] = bar->used,
        [UNAVAILABLE] = bar->unavailable,
        [AVAILABLE] = bar->available,
    };
    int64_t total = bar->used + bar->unavailable + bar->available;
    if (total <= 0)
        return;

    int64_t widths[PARTS];
    int64_t taken = 0;
    size_t widest = 0;
    for (size_t i = 0; i < PARTS; i++) {
        widths[i] = width_of_part(counts[i], total);
        taken += widths[i];
        if (counts[i] >= counts[widest])
            widest = i;
    }

    /* The widest part makes up for the rounding, since it shows least there. */
    widths[widest] += GPUSTAT_BAR_WIDTH - taken;

    for (size_t i = 0; i < PARTS; i++)
        put_part(out, i, widths[i], utf8, color);
}

void gpustat_put_legend(struct gpustat_buffer *out, const char *unavailable, bool utf8, bool color)
{
    for (size_t i = 0; i < PARTS; i++) {
        if (i > 0)
            gpustat_put(out, "  ");

        put_part(out, i, 1, utf8, color);
        gpustat_putf(out, " %s", parts[i].name);
        if (i == UNAVAILABLE && unavailable)
            gpustat_putf(out, " (%s)", unavailable);
    }

    gpustat_put(out, "\n");
}

/* The mean of the known ones, or NAN. */
static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    size_t known = 0;

    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i])) {
            sum += values[i];
            known++;
        }
    }

    if (known == 0)
        return NAN;
    return sum / (double)known;
}

/* The lowest level is for zero alone. */
static size_t level_of(double value, double ceiling)
{
    if (value <= 0)
        return 0;

    double level = round(TOP_LEVEL * value / fmax(ceiling, value));
    return (size_t)fmax(1, level);
}

static const char *glyph_for(double value, double ceiling, bool utf8)
{
    static const char *const blocks[TOP_LEVEL + 1] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[TOP_LEVEL + 1] = {"_", ".", ":", "-", "=", "+", "*", "#"};

    if (isnan(value))
        return " ";

    size_t level = level_of(value, ceiling);
    return utf8 ? blocks[level] : ascii[level];
}

void gpustat_put_sparkline(struct gpustat_buffer *out, const struct gpustat_series *series,
                           size_t width, bool utf8)
{
    size_t steps_per_cell = GPUSTAT_SERIES_LENGTH / width;

    for (size_t i = 0; i < width; i++) {
        double value = mean_of(&series->values[i * steps_per_cell], steps_per_cell);
        double unavailable = 0;
        for (size_t step = 0; step < steps_per_cell; step++)
            unavailable = fmax(unavailable, series->unavailable[i * steps_per_cell + step]);

        bool is_outage = unavailable > 0 && unavailable >= series->ceiling * OUTAGE_SHARE;
        gpustat_put(out, is_outage ? "x" : glyph_for(value, series->ceiling, utf8));
    }
}
