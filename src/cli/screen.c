#include "cli.h"

#define CURSOR_HOME "\033[H"
#define ERASE_REST_OF_LINE "\033[K"
#define ERASE_REST_OF_SCREEN "\033[J"

/* Without colour codes, and with a UTF-8 character as one. */
static size_t visible_length(struct gpustat_span line)
{
    size_t length = 0;
    bool in_color = false;

    for (size_t i = 0; i < line.length; i++) {
        bool continues_character = (line.at[i] & 0xc0) == 0x80;

        if (line.at[i] == '\033')
            in_color = true;
        else if (in_color)
            in_color = line.at[i] != 'm';
        else if (!continues_character)
            length++;
    }
    return length;
}

/* It overwrites the screen line by line: clearing it first would flicker. */
void cli_put_screen(struct gpustat_buffer *out, struct gpustat_span text, struct winsize size)
{
    size_t width = size.ws_col ? size.ws_col : SIZE_MAX / 2;
    size_t rows = 0;
    size_t left_out = 0;
    gpustat_put(out, CURSOR_HOME);

    for (struct gpustat_span line; gpustat_span_next(&text, '\n', &line);) {
        size_t length = visible_length(line);
        rows += length ? (length + width - 1) / width : 1;
        if (size.ws_row && rows >= size.ws_row) {
            left_out++;
            continue;
        }

        /* At the right margin, erasing would take the last character with it. */
        gpustat_put_bytes(out, line.at, line.length);
        if (length == 0 || length % width != 0)
            gpustat_put(out, ERASE_REST_OF_LINE);
        gpustat_put(out, "\n");
    }

    if (left_out)
        gpustat_putf(out, "(%zu more lines)", left_out);
    gpustat_put(out, ERASE_REST_OF_SCREEN);
}
