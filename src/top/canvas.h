/* A screenful as pieces of text. Layout fills it, and the terminal only copies it out. */
#ifndef GPUSTAT_TOP_CANVAS_H
#define GPUSTAT_TOP_CANVAS_H

#include "util/text.h"

enum top_style {
    TOP_PLAIN,
    TOP_STRONG,
    TOP_FAINT,
    TOP_HEADING,
    TOP_SELECTED,
    TOP_ALARM,
    TOP_USED,
    TOP_AVAILABLE,
    TOP_HELD_BACK,
    TOP_DOWN,
    TOP_STYLE_COUNT,
};

struct top_place {
    int line, column;
    int width; /* the most that the text may take */
};

struct top_piece {
    int line, column;
    enum top_style style;
    const char *text; /* within the screen, and safe to show */
};

/* Start it zeroed, with the first three members set. A later piece covers an earlier one. */
struct top_canvas {
    int width, height;
    bool utf8;
    struct gpustat_pool pool;
    size_t count;
    struct top_piece *pieces;
};

/* Cuts the text to its place and to the screen. Returns the column after it. */
int top_put(struct top_canvas *canvas, struct top_place place, enum top_style style,
            const char *text);
/* The same, with the rest of the line for a place. */
int top_put_at(struct top_canvas *canvas, int line, int column, enum top_style style,
               const char *text);
void top_fill_line(struct top_canvas *canvas, int line, enum top_style style);

int top_width_of(const char *text);

#endif
