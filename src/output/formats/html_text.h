/* Other people's text, made safe for an element or a quoted attribute of a page. */
#ifndef GPUSTAT_OUTPUT_FORMATS_HTML_TEXT_H
#define GPUSTAT_OUTPUT_FORMATS_HTML_TEXT_H

#include "page.h"

void gpustat_put_html_text(struct gpustat_buffer *out, const char *text);
/* Nothing for NULL. */
void gpustat_put_html_element(struct gpustat_buffer *out, const char *tag, const char *text);

/* The cell as people read it. Overwrites page->scratch. */
void gpustat_put_html_cell(struct gpustat_page *page, const struct gpustat_cell *row,
                           size_t column);

#endif
