/* The pictures of a page. */
#ifndef GPUSTAT_OUTPUT_FORMATS_HTML_CARDS_H
#define GPUSTAT_OUTPUT_FORMATS_HTML_CARDS_H

#include "page.h"

/* A card for each total and row. `picture` is the position of a bar or series in page->columns. */
void gpustat_put_html_cards(struct gpustat_page *page, size_t picture);

/* With its counts in words. */
void gpustat_put_html_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar);

#endif
