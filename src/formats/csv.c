/* RFC 4180. */
#include "page.h"

#include <string.h>

static void put_field(struct gpustat_page *page, const char *text, bool is_text)
{
    struct gpustat_buffer *out = page->out;
    bool quoted = strpbrk(text, ",\"\n;") != NULL;
    gpustat_put(out, quoted ? "\"" : "");
    /* A spreadsheet would run such a cell as a formula. */
    char first = text[strspn(text, " \n")];
    if (is_text && first && strchr("=+-@", first))
        gpustat_put(out, "'");
    struct gpustat_buffer piece = {0};
    while (*text) {
        size_t length = strcspn(text, "\"\n");
        gpustat_buffer_truncate(&piece, 0);
        gpustat_put_bytes(&piece, text, length);
        gpustat_put_safe(out, gpustat_buffer_text(&piece), GPUSTAT_SHOW_CONTROLS);
        text += length;
        if (*text)
            gpustat_put(out, *text++ == '"' ? "\"\"" : "\n");
    }
    out->failed |= piece.failed;
    gpustat_buffer_release(&piece);
    gpustat_put(out, quoted ? "\"" : "");
}

void gpustat_write_csv(struct gpustat_page *page)
{
    const struct gpustat_rows *rows = &page->report->rows;
    for (size_t i = 0; !page->style->no_header && i < page->count; i++)
        gpustat_putf(page->out, "%s%s", page->columns[page->chosen[i]].key,
                     i + 1 < page->count ? "," : "\r\n");
    for (size_t r = 0; r < rows->count; r++)
        for (size_t i = 0; i < page->count; i++) {
            enum gpustat_kind kind = page->columns[page->chosen[i]].kind;
            gpustat_buffer_truncate(&page->scratch, 0);
            gpustat_put_exact(&page->scratch, kind, &rows->at[r][page->chosen[i]]);
            put_field(page, gpustat_buffer_text(&page->scratch), !gpustat_is_number(kind));
            /* Readers skip an empty line, and the row with it. */
            if (page->count == 1 && page->scratch.length == 0)
                gpustat_put(page->out, "\"\"");
            gpustat_put(page->out, i + 1 < page->count ? "," : "\r\n");
        }
}
