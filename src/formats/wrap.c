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

void gpustat_put_wrapped(struct gpustat_buffer *out, const char *text, size_t indent, size_t width)
{
    struct gpustat_span rest = gpustat_span_of(text);
    for (size_t margin = indent; rest.length; margin = indent + HANGING) {
        size_t length = prose_break(rest, room_after(margin, width));
        gpustat_put_spaces(out, margin);
        gpustat_put_bytes(out, rest.at, length);
        gpustat_put(out, "\n");
        rest = gpustat_span_trim((struct gpustat_span){rest.at + length, rest.length - length});
    }
}

/* Where a line of a command ends. */
struct cut {
    size_t length;
    bool in_word, in_quotes;
};

/* Between two options if that can be, and else after a comma, as in a long list of nodes. */
static struct cut command_break(struct gpustat_span text, bool quoted, size_t room)
{
    struct cut between = {0}, at_comma = {0};
    size_t width = 0;
    for (struct gpustat_span rest = text; rest.length;) {
        size_t at = text.length - rest.length;
        bool may_cut = width + strlen(CONTINUED) <= room || (!between.length && !at_comma.length);
        if (!quoted && rest.length > 1 && memcmp(rest.at, " -", 2) == 0 && may_cut)
            between = (struct cut){.length = at};
        else if (at && rest.at[-1] == ',' && may_cut)
            at_comma = (struct cut){at, true, quoted};

        if (*rest.at == '\\' && !quoted && rest.length > 1)
            width += take_character(&rest);
        else if (*rest.at == '\'')
            quoted = !quoted;
        width += take_character(&rest);

        if (width > room && (between.length || at_comma.length))
            return between.length ? between : at_comma;
    }
    return (struct cut){.length = text.length};
}

void gpustat_put_command(struct gpustat_buffer *out, const char *text, size_t indent, size_t width)
{
    struct gpustat_span rest = gpustat_span_of(text);
    struct cut cut = {0};
    for (size_t margin = indent; rest.length; margin = indent + HANGING) {
        /* A word goes on at the very start of the next line, where its quote opens again. */
        if (cut.in_word)
            gpustat_put(out, cut.in_quotes ? "'" : "");
        else
            gpustat_put_spaces(out, margin);

        cut = command_break(rest, cut.in_quotes, room_after(margin, width));
        gpustat_put_bytes(out, rest.at, cut.length);
        rest = (struct gpustat_span){rest.at + cut.length, rest.length - cut.length};

        if (cut.in_word) {
            gpustat_put(out, cut.in_quotes ? "'\\\n" : "\\\n");
        } else {
            rest = gpustat_span_trim(rest);
            gpustat_put(out, rest.length ? CONTINUED "\n" : "\n");
        }
    }
}
