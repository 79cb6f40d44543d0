/* A report's rows and notes on a page. */
#ifndef GPUSTAT_OUTPUT_FORMATS_HTML_TABLE_H
#define GPUSTAT_OUTPUT_FORMATS_HTML_TABLE_H

#include "page.h"

void gpustat_put_html_table(struct gpustat_page *page);
void gpustat_put_html_paragraphs(struct gpustat_buffer *out, const char *opening_tag,
                                 const struct gpustat_list *texts);

#endif
