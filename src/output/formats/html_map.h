/* The map of the nodes: a cell for each GPU. */
#ifndef GPUSTAT_OUTPUT_FORMATS_HTML_MAP_H
#define GPUSTAT_OUTPUT_FORMATS_HTML_MAP_H

#include "output/charts.h"

extern const char gpustat_map_style[];
void gpustat_put_html_maps(struct gpustat_buffer *out, const struct gpustat_charts *charts);

#endif
