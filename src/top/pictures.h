/* GPUs as cells. Each state has a glyph of its own, so colour only helps. */
#ifndef GPUSTAT_TOP_PICTURES_H
#define GPUSTAT_TOP_PICTURES_H

#include "canvas.h"
#include "sheet.h"

/* A cell for each of the row's GPUs. They are scaled to the place if they are more, or if `fills`.
 */
void top_put_gpus(struct top_canvas *canvas, struct top_place place, const struct top_sheet *sheet,
                  size_t row, bool fills);

void top_put_legend(struct top_canvas *canvas, int line);

#endif
