/* The lines around a table. */
#ifndef GPUSTAT_OUTPUT_FORMATS_FOOTER_H
#define GPUSTAT_OUTPUT_FORMATS_FOOTER_H

#include "grid.h"

/* The grid may have no columns. `has_bars` says that bars were drawn, and need their legend. */
void gpustat_put_footer(struct gpustat_page *page, const struct gpustat_grid *grid, bool has_bars);

void gpustat_put_prose(const struct gpustat_page *page, const struct gpustat_grid *grid,
                       const struct gpustat_prose *prose);

#endif
