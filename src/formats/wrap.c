#include "wrap.h"

#include <string.h>
#include <wchar.h>

#define HANGING 2
#define CONTINUED " \\"

/* Takes one character off the front, and returns its width. */
static size_t take_character(struct gpustat_span *text)
{
    wchar_t character = 0;
    size_t bytes = 1;
    if (*text->at & 0x80)
        bytes = mbrtowc(&character, text->at, text->length, &(mbstate_t){0});
    if (bytes > text->length)
        bytes = 1;
    text->at += bytes;
    text->length -= bytes;

    int cells = character ? wcwidth(character) : 1;
    return cells < 0 ? 1 : (size_t)cells;
}

size_t gpustat_width_of(struct gpustat_span text)
{
    size_t width = 0;
    while (text.length)
        width += take_character(&text);
    return width;
}

static size_t room_after(size_t indent, size_t width)
{
    if (width == 0)
        return SIZE_MAX;
    return width > indent ? width - indent : 1;
}

/* The bytes of `text` that go on one line. */
static size_t prose_break(struct gpustat_span text, size_t room)
{
    size_t at_space = 0, at_comma = 0, anywhere = 0, width = 0;
    for (struct gpustat_span rest = text; rest.length;) {
        char first = *rest.at;
        if (first == ' ')
            at_space = anywhere;
        width += take_character(&rest);
        if (width > room && anywhere)
            break;

        anywhere = text.length - rest.length;
        if (first == ',')
            at_comma = anywhere;
    }

    if (anywhere == text.length)
        return anywhere;
    /* A space near the start would leave the line almost empty. */
    if (at_space > anywhere / 2 || (at_space && !at_comma))
        return at_space;
    return at_comma ? at_comma : anywhere;
}

/* The same for a command. An option that is longer than a line stays whole. */
static size_t command_break(struct gpustat_span text, size_t room)
{
    size_t found = 0, width = 0;
    bool quoted = false;
    for (struct gpustat_span rest = text; rest.length;) {
        bool between_options = !quoted && rest.length > 1 && memcmp(rest.at, " -", 2) == 0;
        if (between_options && (!found || width + strlen(CONTINUED) <= room))
            found = text.length - rest.length;
        if (*rest.at == '\\' && !quoted && rest.length > 1)
            width += take_character(&rest);
        else if (*rest.at == '\'')
            quoted = !quoted;

        width += take_character(&rest);
        if (width > room && found)
            return found;
    }
    return text.length;
}

static void put_lines(struct gpustat_buffer *out, const char *text, size_t indent, size_t width,
                      size_t (*find_break)(struct gpustat_span, size_t), const char *continued)
{
    struct gpustat_span rest = gpustat_span_of(text);
    for (size_t margin = indent; rest.length; margin = indent + HANGING) {
        size_t length = find_break(rest, room_after(margin, width));
        gpustat_put_spaces(out, margin);
        gpustat_put_bytes(out, rest.at, length);

        rest = gpustat_span_trim((struct gpustat_span){rest.at + length, rest.length - length});
        gpustat_put(out, rest.length ? continued : "");
        gpustat_put(out, "\n");
    }
}

void gpustat_put_wrapped(struct gpustat_buffer *out, const char *text, size_t indent, size_t width)
{
    put_lines(out, text, indent, width, prose_break, "");
}

void gpustat_put_command(struct gpustat_buffer *out, const char *text, size_t indent, size_t width)
{
    put_lines(out, text, indent, width, command_break, CONTINUED);
}
