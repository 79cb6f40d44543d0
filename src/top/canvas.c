#include "layout.h"
#include "output/format.h"

int top_width_of(const char *text)
{
    return (int)gpustat_width_of(gpustat_span_of(text));
}

/* The bytes of as many characters as fit. */
static size_t length_within(const char *text, int width)
{
    size_t length = 0;

    while (text[length]) {
        struct gpustat_span character = {text + length, 1};
        while ((character.at[character.length] & 0xc0) == 0x80)
            character.length++;

        width -= (int)gpustat_width_of(character);
        if (width < 0)
            break;
        length += character.length;
    }
    return length;
}

int top_put(struct top_canvas *canvas, struct top_place place, enum top_style style,
            const char *text)
{
    int room = (int)gpustat_min(place.width, canvas->width - place.column);
    if (place.line < 0 || place.line >= canvas->height || place.column < 0 || room <= 0 || !*text)
        return place.column;

    struct gpustat_buffer safe = {0};
    gpustat_put_safe(&safe, text, canvas->utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY);
    if (top_width_of(gpustat_buffer_text(&safe)) > room) {
        gpustat_buffer_truncate(&safe, length_within(gpustat_buffer_text(&safe), room - 1));
        gpustat_put(&safe, canvas->utf8 ? "…" : ">");
    }

    const char *kept = gpustat_buffer_keep(&safe, &canvas->pool);
    if (GPUSTAT_APPEND(&canvas->pool, canvas->pieces, canvas->count))
        canvas->pieces[canvas->count - 1] =
            (struct top_piece){place.line, place.column, style, kept};
    return place.column + top_width_of(kept);
}

int top_put_at(struct top_canvas *canvas, int line, int column, enum top_style style,
               const char *text)
{
    return top_put(canvas, (struct top_place){line, column, canvas->width}, style, text);
}

void top_fill_line(struct top_canvas *canvas, int line, enum top_style style)
{
    top_put_at(canvas, line, 0, style, gpustat_print(&canvas->pool, "%*s", canvas->width, ""));
}
