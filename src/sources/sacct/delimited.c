#include "delimited.h"

#include <errno.h>
#include <string.h>

/* A quote that is not closed within this many lines was a stray one. */
#define MAX_QUOTED_LINES 100
/* A line this long may never end. */
#define MAX_DROPPED_BYTES ((size_t)64 << 20)

/* The closing quote of a field that opens with one at `at`, or NULL. */
static const char *closing_quote(const char *at, const char *end)
{
    for (at++; (at = memchr(at, '"', (size_t)(end - at))); at += 2)
        if (at + 1 == end || at[1] != '"')
            return at;
    return NULL;
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\r'))
        at++;
    return at;
}

/* Whether the text ends inside a quoted field. sacct itself never quotes, so with its bar a quote
 * cannot join lines. */
static bool ends_in_quotes(struct gpustat_span text, char delimiter)
{
    const char *at = text.at, *end = at + text.length;
    if (!delimiter || delimiter == '|' || !memchr(at, '"', text.length))
        return false;
    for (; at; at = memchr(at, delimiter, (size_t)(end - at)), at = at ? at + 1 : NULL) {
        at = skip_spaces(at, end);
        if (at < end && *at == '"' && !(at = closing_quote(at, end)))
            return true;
    }
    return false;
}

static int read_more(struct gpustat_delimited *reader)
{
    struct gpustat_buffer *window = &reader->window;
    if (reader->start)
        memmove(window->data, window->data + reader->start, window->length - reader->start);
    gpustat_buffer_truncate(window, window->length - reader->start);
    reader->start = 0;
    return gpustat_read_text(&reader->text, window);
}

/* Sets *end to the offset, from the unread part, of the first line end at or after `from`; or to
 * the length of what is left. An overlong line is dropped as it is read. */
static int find_line_end(struct gpustat_delimited *reader, size_t from, size_t *end)
{
    for (size_t dropped = 0;;) {
        const char *text = gpustat_buffer_text(&reader->window) + reader->start;
        size_t length = reader->window.length - reader->start;
        if (!reader->line_end &&
            (reader->text.ended || length > 4096 || memchr(text, '\n', length)))
            reader->line_end =
                memchr(text, '\r', length) && !memchr(text, '\n', length) ? '\r' : '\n';
        const char *found = reader->line_end && from < length
                                ? memchr(text + from, reader->line_end, length - from)
                                : NULL;
        *end = found ? (size_t)(found - text) : length;
        if (found || reader->text.ended)
            return 0;
        if (length > GPUSTAT_MAX_RECORD_BYTES) {
            reader->too_long = true;
            reader->start += length;
            dropped += length;
            length = 0;
        }
        if (dropped > MAX_DROPPED_BYTES) {
            errno = EMSGSIZE;
            return -1;
        }

        from = reader->line_end ? length : 0;
        if (read_more(reader) < 0)
            return -1;
    }
}

static struct gpustat_span unread(const struct gpustat_delimited *reader, size_t length)
{
    return (struct gpustat_span){gpustat_buffer_text(&reader->window) + reader->start, length};
}

int gpustat_next_record(struct gpustat_delimited *reader)
{
    size_t first_end = 0;
    reader->too_long = false;
    if (find_line_end(reader, 0, &first_end) < 0)
        return -1;
    size_t end = first_end;
    int64_t lines = 1;
    while (!reader->too_long && ends_in_quotes(unread(reader, end), reader->delimiter)) {
        if (lines == MAX_QUOTED_LINES || reader->start + end == reader->window.length) {
            end = first_end;
            lines = 1;
            break;
        }
        if (find_line_end(reader, end + 1, &end) < 0)
            return -1;
        lines++;
    }
    bool at_end = reader->start + end == reader->window.length;
    reader->record = unread(reader, reader->too_long ? 0 : end);
    reader->start += end + !at_end;
    reader->line = reader->next_line + 1;
    reader->next_line += lines;
    return !at_end || end || reader->too_long;
}

/* Copies one field without its quotes, and returns where the record goes on. */
static const char *copy_field(const char *at, const char *end, char delimiter, char **out)
{
    const char *open = skip_spaces(at, end);
    const char *close = open < end && *open == '"' ? closing_quote(open, end) : NULL;
    const char *after = close ? skip_spaces(close + 1, end) : NULL;
    if (after && (after == end || *after == delimiter)) {
        for (at = open + 1; at < close; at += 1 + (*at == '"'))
            *(*out)++ = *at;
        return after;
    }
    after = memchr(at, delimiter, (size_t)(end - at));
    *out = mempcpy(*out, at, (size_t)((after ? after : end) - at));
    return after ? after : end;
}

/* A spreadsheet that did not split a line at its bars saves it quoted as one cell, or padded with
 * its own delimiter. `room` takes the line's length. */
static struct gpustat_span unwrap(struct gpustat_span line, char *room)
{
    while (line.length && strchr(",;\r", line.at[line.length - 1]))
        line.length--;
    const char *end = line.at + line.length;
    if (line.length < 2 || line.at[0] != '"' || closing_quote(line.at, end) != end - 1)
        return line;
    char *out = room;
    copy_field(line.at, end, '|', &out);
    return (struct gpustat_span){room, (size_t)(out - room)};
}

bool gpustat_split_record(struct gpustat_span record, char delimiter,
                          struct gpustat_buffer *storage, struct gpustat_fields *fields)
{
    if (!gpustat_buffer_reserve(storage, 2 * record.length + 1))
        return false;
    if (delimiter == '|')
        record = unwrap(record, storage->data + record.length + 1);
    const char *at = record.at, *end = at + record.length;
    char *out = storage->data;
    for (fields->count = 0; fields->count < GPUSTAT_MAX_FIELDS; at++) {
        char *start = out;
        at = copy_field(at, end, delimiter, &out);
        struct gpustat_span field =
            gpustat_span_trim((struct gpustat_span){start, (size_t)(out++ - start)});
        start[field.at + field.length - start] = '\0';
        fields->at[fields->count++] = field;
        if (at == end)
            break;
    }
    return true;
}

void gpustat_delimited_release(struct gpustat_delimited *reader)
{
    gpustat_buffer_release(&reader->window);
    gpustat_buffer_release(&reader->text.raw);
}
