/* The one place that knows ncurses. */
#ifndef GPUSTAT_TOP_TERMINAL_H
#define GPUSTAT_TOP_TERMINAL_H

#include "canvas.h"
#include "keys.h"
#include "util/error.h"

/* From here to top_close_terminal, a signal that ends the program restores the terminal first. */
int top_open_terminal(bool with_color, struct gpustat_error *error);
void top_close_terminal(void);

/* Gives the terminal back until the next top_draw. */
void top_leave_terminal(void);
/* At the start, and after each resize or suspension. */
void top_fit_terminal(int *width, int *height);

void top_draw(const struct top_canvas *canvas);
/* False if none is waiting. */
bool top_read_key(struct top_key *key);

#endif
