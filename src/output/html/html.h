/* The parts of a page. Their classes are those of page.css. */
#ifndef GPUSTAT_OUTPUT_HTML_HTML_H
#define GPUSTAT_OUTPUT_HTML_HTML_H

#include "output/charts.h"
#include "output/page.h"

/* Other people's text, made safe for an element or a quoted attribute of a page. */

void gpustat_put_html_text(struct gpustat_buffer *out, const char *text);
/* Nothing for NULL. `tag` may have attributes. */
void gpustat_put_html_element(struct gpustat_buffer *out, const char *tag, const char *text);

/* Leaves a tag open, with an id by which the reader's focus finds it again in a newer page. */
void gpustat_open_focusable(struct gpustat_page *page, const char *tag);

/* Nothing if the report has no rows. */
void gpustat_put_html_table(struct gpustat_page *page);

/* Pictures. */

void gpustat_put_html_bar(struct gpustat_buffer *out, const struct gpustat_bar *bar);
/* A card for each total and row. `picture` is the position of a bar in page->columns. */
void gpustat_put_html_cards(struct gpustat_page *page, size_t picture);

/* Each does nothing for a block without any. */
void gpustat_put_html_tiles(struct gpustat_buffer *out, const struct gpustat_block *block);
void gpustat_put_html_maps(struct gpustat_page *page, const struct gpustat_block *block);
void gpustat_put_html_trends(struct gpustat_page *page, const struct gpustat_block *block);
void gpustat_put_html_rankings(struct gpustat_page *page, const struct gpustat_block *block);

/* What charts share. */

void gpustat_put_html_key(struct gpustat_buffer *out, const char *style, const char *text);
/* Opens a tag whose `property` is the share, in percent. */
void gpustat_open_at(struct gpustat_buffer *out, const char *tag, const char *property,
                     double share);
void gpustat_put_html_scale(struct gpustat_page *page, struct gpustat_scale scale, bool is_upright);

#endif
