/* The parts of a page. */
#ifndef GPUSTAT_OUTPUT_HTML_HTML_H
#define GPUSTAT_OUTPUT_HTML_HTML_H

#include "output/charts.h"
#include "output/page.h"

/* Other people's text, made safe for an element or a quoted attribute of a page. */

void gpustat_put_html_text(struct gpustat_buffer *out, const char *text);
/* Nothing for NULL. */
void gpustat_put_html_element(struct gpustat_buffer *out, const char *tag, const char *text);

/* The cell as people read it. Overwrites page->scratch. */
void gpustat_put_html_cell(struct gpustat_page *page, const struct gpustat_cell *row,
                           size_t column);

/* The pictures of a page. */

/* A card for each total and row. `picture` is the position of a bar or series in page->columns. */
void gpustat_put_html_cards(struct gpustat_page *page, size_t picture);

/* With its counts in words. */
void gpustat_put_html_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar);

/* For a report that has charts. */
extern const char gpustat_chart_style[];
void gpustat_put_html_tiles(struct gpustat_buffer *out, const struct gpustat_charts *charts);
/* The trends and the rankings. */
void gpustat_put_html_charts(struct gpustat_page *page);

/* The map of the nodes: a cell for each GPU. */

extern const char gpustat_map_style[];
void gpustat_put_html_maps(struct gpustat_buffer *out, const struct gpustat_charts *charts);

#endif
