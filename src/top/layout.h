#ifndef GPUSTAT_TOP_LAYOUT_H
#define GPUSTAT_TOP_LAYOUT_H

#include "canvas.h"
#include "state.h"

/* The whole screen, at the state's size. The caller releases its pool. This may scroll the page. */
struct top_canvas top_lay_out(struct top_state *state, int64_t now);

#endif
