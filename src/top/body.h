/* The middle of the screen, in each of its forms. Each keeps the page's scrolling within bounds. */
#ifndef GPUSTAT_TOP_BODY_H
#define GPUSTAT_TOP_BODY_H

#include "canvas.h"
#include "geometry.h"

void top_lay_out_rows(struct top_canvas *canvas, struct top_state *state,
                      const struct top_geometry *geometry);

void top_lay_out_details(struct top_canvas *canvas, struct top_state *state);
void top_lay_out_help(struct top_canvas *canvas, struct top_state *state);
/* Why there are no rows. */
void top_lay_out_absence(struct top_canvas *canvas, const struct top_state *state);

#endif
