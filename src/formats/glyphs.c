/* Pictures for a terminal. The glyphs alone tell the parts apart; colour only helps. */
#include "page.h"

#include <math.h>

enum {
    USED,
    UNAVAILABLE,
    AVAILABLE,
    PARTS
};

static const struct {
    const char *name, *utf8, *ascii, *color;
} parts[PARTS] = {
    [USED] = {"used", "█", "#", "\033[34m"},
    [UNAVAILABLE] = {"unavailable", "▒", "x", "\033[33m"},
    [AVAILABLE] = {"available", "░", ".", "\033[1;32m"},
};

static void put_part(struct gpustat_buffer *out, size_t part, int64_t width, bool utf8, bool color)
{
    if (width == 0)
        return;
    gpustat_put(out, color ? parts[part].color : "");
    gpustat_put_repeated(out, utf8 ? parts[part].utf8 : parts[part].ascii, (size_t)width);
    gpustat_put(out, color ? "\033[0m" : "");
}

void gpustat_put_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar, bool utf8,
                     bool color)
{
    const int64_t counts[PARTS] = {bar->used, bar->unavailable, bar->available};
    int64_t total = counts[USED] + counts[UNAVAILABLE] + counts[AVAILABLE];
    int64_t widths[PARTS] = {0}, spare = GPUSTAT_BAR_WIDTH;
    size_t widest = 0;
    if (total <= 0)
        return;
    /* Even one GPU in a thousand gets a cell, at the expense of the widest part. */
    for (size_t i = 0; i < PARTS; i++) {
        if (counts[i] > 0)
            widths[i] = gpustat_max(1, (counts[i] * GPUSTAT_BAR_WIDTH + total / 2) / total);
        spare -= widths[i];
        if (counts[i] >= counts[widest])
            widest = i;
    }
    widths[widest] += spare;
    for (size_t i = 0; i < PARTS; i++)
        put_part(out, i, widths[i], utf8, color);
}

void gpustat_put_legend(struct gpustat_buffer *out, const char *unavailable, bool utf8, bool color)
{
    for (size_t i = 0; i < PARTS; i++) {
        put_part(out, i, 1, utf8, color);
        gpustat_putf(out, " %s", parts[i].name);
        if (i == UNAVAILABLE && unavailable)
            gpustat_putf(out, " (%s)", unavailable);
        gpustat_put(out, i + 1 < PARTS ? "  " : "\n");
    }
}

/* The mean of the known ones, or NAN. */
static double mean_of(const double *values, size_t count)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            sum += values[i];
            known++;
        }
    return known > 0 ? sum / known : NAN;
}

void gpustat_put_sparkline(struct gpustat_buffer *out, const struct gpustat_series *series,
                           size_t width, bool utf8)
{
    static const char *const levels[2][8] = {{"_", ".", ":", "-", "=", "+", "*", "#"},
                                             {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    size_t steps = GPUSTAT_SERIES_LENGTH / width;
    for (size_t i = 0; i < width; i++) {
        double value = mean_of(&series->values[i * steps], steps);
        /* The lowest level is for zero alone. */
        double level = value > 0 ? fmax(1, round(7 * value / fmax(series->ceiling, value))) : 0;
        gpustat_put(out, isnan(value) ? " " : levels[utf8][(size_t)level]);
    }
}
