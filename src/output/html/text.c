/* Escapes text for HTML. */
#include "html.h"

#include <string.h>

#define SPECIAL "&<>\"'"

/* For one of SPECIAL. */
static const char *entity_for(char special)
{
    switch (special) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    default:
        return "&#39;";
    }
}

void gpustat_put_html_text(struct gpustat_buffer *out, const char *text)
{
    struct gpustat_buffer safe = {0};
    gpustat_put_safe(&safe, text, GPUSTAT_SHOW_CONTROLS);

    const char *rest = gpustat_buffer_text(&safe);
    while (*rest) {
        size_t plain = strcspn(rest, SPECIAL);
        gpustat_put_bytes(out, rest, plain);
        rest += plain;

        if (*rest)
            gpustat_put(out, entity_for(*rest++));
    }

    gpustat_buffer_release(&safe);
}

void gpustat_put_html_element(struct gpustat_buffer *out, const char *tag, const char *text)
{
    if (!text)
        return;

    gpustat_putf(out, "<%s>", tag);
    gpustat_put_html_text(out, text);
    gpustat_putf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void gpustat_open_focusable(struct gpustat_page *page, const char *tag)
{
    gpustat_putf(page->out, "<%s id=\"f%zu\"", tag, ++*page->ids);
}
