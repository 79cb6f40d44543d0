/* Measures text in a terminal's cells, and breaks prose and commands into lines. */
#include "format.h"
#include "util/text.h"

#include <string.h>
#include <wchar.h>

#define HANGING_INDENT 2
#define CONTINUED " \\"

static bool is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

/* What the locale cannot read, or does not know, counts as one cell. */
static size_t take_wide_character(struct gpustat_span *text)
{
    wchar_t character = 0;
    mbstate_t state = {0};

    /* Its failures are (size_t)-1 and (size_t)-2. */
    size_t bytes = mbrtowc(&character, text->at, text->length, &state);
    if (bytes > text->length) {
        gpustat_span_advance(text, 1);
        return 1;
    }
    gpustat_span_advance(text, bytes);

    int cells = wcwidth(character);
    if (cells < 0)
        return 1;
    return (size_t)cells;
}

/* Takes one character off the front, and returns its width. */
static size_t take_character(struct gpustat_span *text)
{
    if (!is_ascii(*text->at))
        return take_wide_character(text);

    gpustat_span_advance(text, 1);
    return 1;
}

size_t gpustat_width_of(struct gpustat_span text)
{
    size_t width = 0;

    while (text.length)
        width += take_character(&text);
    return width;
}

/* Never 0, so that every line takes some of the text. */
static size_t room_after(size_t indent, size_t width)
{
    if (width == 0)
        return SIZE_MAX;
    if (width <= indent)
        return 1;
    return width - indent;
}

/* The longest first line, in bytes, for each way to end it; 0 if that way is not open. */
struct prose_breaks {
    size_t before_space;
    size_t after_comma;
    size_t anywhere;
};

static struct prose_breaks find_prose_breaks(struct gpustat_span text, size_t room)
{
    struct prose_breaks breaks = {0};
    struct gpustat_span rest = text;
    size_t width = 0;

    while (rest.length) {
        char first = *rest.at;
        if (first == ' ')
            breaks.before_space = breaks.anywhere;

        /* The first character is taken even if it is too wide. */
        width += take_character(&rest);
        if (width > room && breaks.anywhere)
            break;

        breaks.anywhere = text.length - rest.length;
        if (first == ',')
            breaks.after_comma = breaks.anywhere;
    }
    return breaks;
}

/* The bytes of `text` that go on one line. */
static size_t prose_break(struct gpustat_span text, size_t room)
{
    struct prose_breaks breaks = find_prose_breaks(text, room);
    if (breaks.anywhere == text.length)
        return text.length;

    /* A space near the start would leave the line almost empty, so a comma comes before it. */
    if (breaks.before_space > breaks.anywhere / 2)
        return breaks.before_space;
    if (breaks.after_comma)
        return breaks.after_comma;
    if (breaks.before_space)
        return breaks.before_space;
    return breaks.anywhere;
}

void gpustat_put_wrapped(struct gpustat_buffer *out, const char *text, size_t indent, size_t width)
{
    struct gpustat_span rest = gpustat_span_of(text);
    size_t margin = indent;

    while (rest.length) {
        size_t length = prose_break(rest, room_after(margin, width));

        gpustat_put_spaces(out, margin);
        gpustat_put_bytes(out, rest.at, length);
        gpustat_put(out, "\n");

        gpustat_span_advance(&rest, length);
        rest = gpustat_span_trim(rest);
        margin = indent + HANGING_INDENT;
    }
}

/* Where a line of a command ends. */
struct cut {
    size_t length;
    bool in_word;
    bool in_quotes;
};

static bool option_follows(struct gpustat_span rest)
{
    return gpustat_span_skip(&rest, " -");
}

/* Takes one character off the front as a shell reads it, with the backslash that protects it, and
 * returns their width. `quoted` follows the single quotes. */
static size_t take_shell_character(struct gpustat_span *rest, bool *quoted)
{
    size_t width = 0;

    if (*rest->at == '\\' && !*quoted && rest->length > 1)
        width = take_character(rest);
    else if (*rest->at == '\'')
        *quoted = !*quoted;

    return width + take_character(rest);
}

/* Between two options if that can be, and else after a comma, as in a long list of nodes. */
static struct cut command_break(struct gpustat_span text, bool quoted, size_t room)
{
    struct cut between_options = {0};
    struct cut after_comma = {0};
    struct gpustat_span rest = text;
    size_t width = 0;

    while (rest.length) {
        size_t length = text.length - rest.length;

        /* A cut that makes the line too long is still better than none. */
        bool has_cut = between_options.length || after_comma.length;
        if (!has_cut || width + strlen(CONTINUED) <= room) {
            if (!quoted && option_follows(rest))
                between_options = (struct cut){.length = length};
            else if (length > 0 && text.at[length - 1] == ',')
                after_comma = (struct cut){.length = length, .in_word = true, .in_quotes = quoted};
        }

        width += take_shell_character(&rest, &quoted);
        if (width <= room)
            continue;

        if (between_options.length)
            return between_options;
        if (after_comma.length)
            return after_comma;
    }

    return (struct cut){.length = text.length};
}

/* A word goes on at the very start of the next line, where its quote opens again. */
static void start_command_line(struct gpustat_buffer *out, struct cut previous, size_t margin)
{
    if (previous.in_quotes)
        gpustat_put(out, "'");
    if (!previous.in_word)
        gpustat_put_spaces(out, margin);
}

static void end_command_line(struct gpustat_buffer *out, struct cut cut, bool is_last)
{
    /* Inside single quotes, a shell would keep the backslash and the newline. */
    if (cut.in_quotes)
        gpustat_put(out, "'");

    if (cut.in_word)
        gpustat_put(out, "\\");
    else if (!is_last)
        gpustat_put(out, CONTINUED);

    gpustat_put(out, "\n");
}

void gpustat_put_command(struct gpustat_buffer *out, const char *text, size_t indent, size_t width)
{
    struct gpustat_span rest = gpustat_span_of(text);
    struct cut cut = {0};
    size_t margin = indent;

    while (rest.length) {
        start_command_line(out, cut, margin);

        cut = command_break(rest, cut.in_quotes, room_after(margin, width));
        gpustat_put_bytes(out, rest.at, cut.length);

        gpustat_span_advance(&rest, cut.length);
        if (!cut.in_word)
            rest = gpustat_span_trim(rest);

        end_command_line(out, cut, rest.length == 0);
        margin = indent + HANGING_INDENT;
    }
}
