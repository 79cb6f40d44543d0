/* Cuts delimited text into records and fields, by a spreadsheet's rules of quoting. */
#include "columns.h"

#include <errno.h>
#include <string.h>

/* A quote that is not closed within this many lines was a stray one. */
#define MAX_QUOTED_LINES 100

/* A line this long may never end. */
#define MAX_DROPPED_BYTES ((size_t)64 << 20)

/* This much text without a newline is enough to tell how the file ends its lines. */
#define LINE_END_SAMPLE_BYTES 4096

static struct gpustat_span span_between(const char *start, const char *end)
{
    return (struct gpustat_span){.at = start, .length = (size_t)(end - start)};
}

static const char *find(const char *at, const char *end, char wanted)
{
    return memchr(at, wanted, (size_t)(end - at));
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\r'))
        at++;

    return at;
}

/* The quote that closes the one at `open`, or NULL. Two in a row stand for one in the text. */
static const char *closing_quote(const char *open, const char *end)
{
    const char *quote = find(open + 1, end, '"');
    while (quote && quote + 1 < end && quote[1] == '"')
        quote = find(quote + 2, end, '"');

    return quote;
}

/* Whether the text ends inside a quoted field, so that the record goes on in the next line. */
static bool ends_in_quotes(struct gpustat_span text, char delimiter)
{
    /* sacct itself never quotes, so in its own text a quote cannot join lines. */
    if (!delimiter || gpustat_is_saccts(delimiter))
        return false;

    const char *at = text.at;
    const char *end = at + text.length;
    if (!find(at, end, '"'))
        return false;

    for (;;) {
        at = skip_spaces(at, end);
        if (at < end && *at == '"') {
            at = closing_quote(at, end);
            if (!at)
                return true;
        }

        at = find(at, end, delimiter);
        if (!at)
            return false;
        at++;
    }
}

static size_t unread_length(const struct gpustat_delimited *reader)
{
    return reader->window.length - reader->start;
}

/* The next `length` bytes. They move when more is read. */
static struct gpustat_span peek(const struct gpustat_delimited *reader, size_t length)
{
    const char *window = gpustat_buffer_text(&reader->window);

    return (struct gpustat_span){.at = window + reader->start, .length = length};
}

/* Drops the part of the window that has been read, so that memory does not grow with the file. */
static int read_more(struct gpustat_delimited *reader)
{
    struct gpustat_buffer *window = &reader->window;
    size_t length = unread_length(reader);

    if (reader->start)
        memmove(window->data, window->data + reader->start, length);
    gpustat_buffer_truncate(window, length);
    reader->start = 0;

    return gpustat_read_text(&reader->text, window);
}

/* What ends the lines of a file that starts with this text, or 0 if it is too early to say. */
static char detect_line_end(struct gpustat_span text, bool is_whole_file)
{
    if (memchr(text.at, '\n', text.length))
        return '\n';
    if (!is_whole_file && text.length <= LINE_END_SAMPLE_BYTES)
        return 0;
    if (memchr(text.at, '\r', text.length))
        return '\r';

    return '\n';
}

/* Sets *end to the offset, from the unread part, of the first line end at or after `from`; or to
 * the length of what is left. An overlong line is dropped as it is read. */
static int find_line_end(struct gpustat_delimited *reader, size_t from, size_t *end)
{
    size_t dropped = 0;

    for (;;) {
        struct gpustat_span text = peek(reader, unread_length(reader));
        if (!reader->line_end)
            reader->line_end = detect_line_end(text, reader->text.ended);

        const char *found = NULL;
        if (reader->line_end && from < text.length)
            found = memchr(text.at + from, reader->line_end, text.length - from);

        *end = found ? (size_t)(found - text.at) : text.length;
        if (found || reader->text.ended)
            return 0;

        if (text.length > GPUSTAT_MAX_RECORD_BYTES) {
            reader->too_long = true;
            reader->start += text.length;
            dropped += text.length;
        }
        if (dropped > MAX_DROPPED_BYTES) {
            errno = EMSGSIZE;
            return -1;
        }

        if (reader->line_end)
            from = unread_length(reader);
        if (read_more(reader) < 0)
            return -1;
    }
}

/* As find_line_end, for a record. Returns how many lines it has, or -1. */
static int find_record_end(struct gpustat_delimited *reader, size_t *end)
{
    if (find_line_end(reader, 0, end) < 0)
        return -1;

    size_t first_line_end = *end;
    int lines = 1;

    while (!reader->too_long && ends_in_quotes(peek(reader, *end), reader->delimiter)) {
        bool is_stray_quote = lines == MAX_QUOTED_LINES || *end == unread_length(reader);
        if (is_stray_quote) {
            *end = first_line_end;
            return 1;
        }

        if (find_line_end(reader, *end + 1, end) < 0)
            return -1;
        lines++;
    }

    return lines;
}

void gpustat_shorten_delimiters(struct gpustat_delimited *reader)
{
    struct gpustat_span rest = reader->record;
    char *start = reader->window.data + (rest.at - reader->window.data);
    char *out = start;

    while (rest.length) {
        if (*rest.at == *reader->own.at && gpustat_span_skip(&rest, reader->own.at)) {
            *out++ = GPUSTAT_OWN_DELIMITER;
        } else {
            *out++ = *rest.at++;
            rest.length--;
        }
    }
    reader->record.length = (size_t)(out - start);
}

int gpustat_next_record(struct gpustat_delimited *reader)
{
    reader->too_long = false;

    size_t length = 0;
    int lines = find_record_end(reader, &length);
    if (lines < 0)
        return -1;

    reader->record = peek(reader, reader->too_long ? 0 : length);
    reader->line = reader->lines_read + 1;
    reader->lines_read += lines;

    bool has_line_end = length != unread_length(reader);
    reader->start += length;
    if (has_line_end)
        reader->start++;
    if (reader->own.length && reader->record.length)
        gpustat_shorten_delimiters(reader);

    return has_line_end || length > 0 || reader->too_long;
}

/* Copies what stands between two quotes, and returns the end of the copy. */
static char *copy_quoted(const char *open, const char *close, char *out)
{
    for (const char *at = open + 1; at < close; at++) {
        *out++ = *at;
        if (*at == '"')
            at++;
    }

    return out;
}

/* Copies one field to *out, which it advances, and returns where the record goes on. Quotes count
 * only if they enclose the whole field. */
static const char *copy_field(const char *at, const char *end, char delimiter, char **out)
{
    const char *open = skip_spaces(at, end);
    const char *close = NULL;
    if (open < end && *open == '"')
        close = closing_quote(open, end);

    if (close) {
        const char *after = skip_spaces(close + 1, end);
        if (after == end || *after == delimiter) {
            *out = copy_quoted(open, close, *out);
            return after;
        }
    }

    const char *field_end = find(at, end, delimiter);
    if (!field_end)
        field_end = end;

    *out = mempcpy(*out, at, (size_t)(field_end - at));
    return field_end;
}

/* A spreadsheet that did not split a line at its bars saves it quoted as one cell, or padded with
 * its own delimiter. `room` must be as long as the line. */
static struct gpustat_span unwrap_cell(struct gpustat_span line, char *room)
{
    while (line.length && strchr(",;\r", line.at[line.length - 1]))
        line.length--;

    if (line.length < 2 || line.at[0] != '"')
        return line;

    const char *last = line.at + line.length - 1;
    if (closing_quote(line.at, last + 1) != last)
        return line;

    return span_between(room, copy_quoted(line.at, last, room));
}

/* Writes the terminator at `end` at the latest. */
static struct gpustat_span trim_and_terminate(char *start, const char *end)
{
    struct gpustat_span field = gpustat_span_trim(span_between(start, end));
    size_t indent = (size_t)(field.at - start);

    start[indent + field.length] = '\0';
    return field;
}

void gpustat_split_record(struct gpustat_span record, char delimiter,
                          struct gpustat_buffer *storage, struct gpustat_fields *fields)
{
    /* The fields come first in the storage, and an unwrapped line after them. */
    size_t room_for_fields = record.length + 1;
    gpustat_buffer_reserve(storage, room_for_fields + record.length);

    if (delimiter == '|')
        record = unwrap_cell(record, storage->data + room_for_fields);

    const char *at = record.at;
    const char *end = at + record.length;
    char *out = storage->data;

    fields->count = 0;
    while (fields->count < GPUSTAT_MAX_FIELDS) {
        char *start = out;
        at = copy_field(at, end, delimiter, &out);
        fields->at[fields->count++] = trim_and_terminate(start, out);
        if (at == end)
            break;

        /* The terminator has taken the delimiter's place. */
        at++;
        out++;
    }
}

void gpustat_delimited_release(struct gpustat_delimited *reader)
{
    gpustat_buffer_release(&reader->window);
    gpustat_release_reader(&reader->text);
}
