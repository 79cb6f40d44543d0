#include "layout.h"

#include <math.h>

static const struct {
    const char *key;
    const char *utf8, *ascii;
    enum top_style style;
} states[] = {
    {"used", "■", "#", TOP_USED},          {"available", "□", ".", TOP_AVAILABLE},
    {"stranded", "s", "s", TOP_HELD_BACK}, {"reserved", "r", "r", TOP_HELD_BACK},
    {"down", "x", "x", TOP_DOWN},
};

#define STATE_COUNT GPUSTAT_COUNT(states)

/* Even one GPU in a thousand gets a cell. The largest part makes up for the rounding. */
static void scale(double cells[STATE_COUNT], double total, int width)
{
    double taken = 0;
    size_t largest = 0;

    for (size_t i = 0; i < STATE_COUNT; i++) {
        cells[i] = cells[i] > 0 ? fmax(1, round(cells[i] * width / total)) : 0;
        taken += cells[i];
        if (cells[i] > cells[largest])
            largest = i;
    }
    cells[largest] = fmax(1, cells[largest] + width - taken);
}

void top_put_gpus(struct top_canvas *canvas, struct top_place place, const struct top_table *table,
                  size_t row, bool fills)
{
    double cells[STATE_COUNT];
    double total = 0;

    for (size_t i = 0; i < STATE_COUNT; i++) {
        int column = top_find_column(table, gpustat_span_of(states[i].key));
        cells[i] = column < 0 ? 0 : fmax(0, top_value(table, row, (size_t)column));
        total += cells[i];
    }
    if (total == 0) {
        top_put(canvas, place, TOP_PLAIN, "?");
        return;
    }
    if (fills || total > place.width)
        scale(cells, total, place.width);

    for (size_t i = 0; i < STATE_COUNT; i++) {
        struct gpustat_buffer run = {0};
        gpustat_put_repeated(&run, canvas->utf8 ? states[i].utf8 : states[i].ascii,
                             (size_t)cells[i]);
        top_put(canvas, place, states[i].style, gpustat_buffer_text(&run));
        gpustat_buffer_release(&run);

        place.column += (int)cells[i];
        place.width -= (int)cells[i];
    }
}

void top_put_legend(struct top_canvas *canvas, int line)
{
    int column = 1;

    for (size_t i = 0; i < STATE_COUNT; i++) {
        const char *glyph = canvas->utf8 ? states[i].utf8 : states[i].ascii;
        column = top_put_at(canvas, line, column, states[i].style, glyph);
        column = top_put_at(canvas, line, column + 1, TOP_FAINT, states[i].key) + 2;
    }
}
