#ifndef GPUSTAT_OUTPUT_FORMATS_HTML_CHARTS_H
#define GPUSTAT_OUTPUT_FORMATS_HTML_CHARTS_H

#include "output/charts.h"
#include "page.h"

/* For a report that has charts. */
extern const char gpustat_chart_style[];
void gpustat_put_html_tiles(struct gpustat_buffer *out, const struct gpustat_charts *charts);
/* The trends and the rankings. */
void gpustat_put_html_charts(struct gpustat_page *page);

#endif
