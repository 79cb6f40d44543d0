/* Text measured and wrapped in a terminal's cells, under the thread's locale. */
#ifndef GPUSTAT_OUTPUT_FORMATS_WRAP_H
#define GPUSTAT_OUTPUT_FORMATS_WRAP_H

#include "util/text.h"

size_t gpustat_width_of(struct gpustat_span text);

/* Both append `text`, which is safe to show, as lines of at most `width` cells; 0 for any width.
 * The first line is indented by `indent`, and the others by two more. */

/* Breaks at spaces, and a longer word at commas or wherever it must. */
void gpustat_put_wrapped(struct gpustat_buffer *out, const char *text, size_t indent, size_t width);
/* Breaks with a backslash, so that the lines can be pasted. */
void gpustat_put_command(struct gpustat_buffer *out, const char *text, size_t indent, size_t width);

#endif
