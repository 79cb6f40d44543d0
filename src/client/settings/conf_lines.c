#include "conf_lines.h"

#include "util/text.h"

#include <string.h>

#define MAX_QUOTED 60
#define BLANKS " \t"

static bool is_blank_or_comment(struct gpustat_span text)
{
    text = gpustat_span_trim(text);
    return text.length == 0 || text.at[0] == '#';
}

/* Appends the text up to its comment. Returns whether it goes on in the next line. */
static bool put_content(struct gpustat_buffer *out, struct gpustat_span text)
{
    while (text.length && text.at[0] != '#') {
        if (gpustat_span_skip(&text, "\\#")) {
            gpustat_put(out, "#");
            continue;
        }

        char first = text.at[0];
        text = (struct gpustat_span){text.at + 1, text.length - 1};
        if (first == '\\' && is_blank_or_comment(text))
            return true;
        gpustat_put_bytes(out, &first, 1);
    }
    return false;
}

/* A line ends in LF, CRLF or CR. False once `rest` is empty. */
static bool take_piece(struct gpustat_span *rest, struct gpustat_span *piece)
{
    *piece = (struct gpustat_span){.at = rest->at};
    while (piece->length < rest->length && rest->at[piece->length] != '\n' &&
           rest->at[piece->length] != '\r')
        piece->length++;

    bool has_more = rest->length > 0;
    gpustat_span_advance(rest, piece->length);
    gpustat_span_skip(rest, "\r");
    gpustat_span_skip(rest, "\n");
    return has_more;
}

/* NULL if it holds a NUL. */
static const char *take_whole_line(struct gpustat_pool *pool, struct gpustat_conf_reader *reader)
{
    struct gpustat_buffer content = {0};
    struct gpustat_span piece;
    reader->line_number = reader->lines_read + 1;

    while (take_piece(&reader->rest, &piece)) {
        reader->lines_read++;
        if (!put_content(&content, piece))
            break;
    }

    bool is_text = strlen(gpustat_buffer_text(&content)) == content.length;
    const char *text = gpustat_buffer_keep(&content, pool);
    return is_text ? text : NULL;
}

/* Takes the text up to one of `ends`, and the blanks after it. */
static const char *take_until(struct gpustat_pool *pool, const char **at, const char *ends)
{
    size_t length = strcspn(*at, ends);
    const char *word = gpustat_copy(pool, *at, length);

    *at += length;
    *at += strspn(*at, BLANKS);
    return word;
}

/* Steps over the sign, and the blanks after it, if it comes next. */
static bool take_sign(const char **at, char sign)
{
    if (**at != sign)
        return false;

    *at += 1 + strspn(*at + 1, BLANKS);
    return true;
}

static int take_pair(struct gpustat_pool *pool, const char **at, struct gpustat_conf_pair *pair,
                     struct gpustat_error *error)
{
    struct gpustat_span rest = gpustat_span_trim(gpustat_span_of(*at));
    rest.length = (size_t)gpustat_min((int64_t)rest.length, MAX_QUOTED);

    pair->key = take_until(pool, at, BLANKS "=");
    if (!*pair->key || !take_sign(at, '='))
        return gpustat_fail(error, "'%.*s' is not Key=value; put a value with spaces in quotes",
                            GPUSTAT_SPAN_ARGS(rest));

    bool is_spaced = (*at)[-1] != '=';
    if (take_sign(at, '"')) {
        pair->value = take_until(pool, at, "\"");
        if (!take_sign(at, '"'))
            return gpustat_fail(error, "the quote after %s= is not closed; close it", pair->key);
    } else {
        pair->value = take_until(pool, at, BLANKS);

        /* In "Model= Memory=80G" the second word is the next pair. */
        if (is_spaced && strchr(pair->value, '='))
            pair->value = "";
    }

    if (!*pair->value)
        return gpustat_fail(error, "%s has no value; give one, or remove it", pair->key);
    return 0;
}

int gpustat_read_conf_line(struct gpustat_pool *pool, struct gpustat_conf_reader *reader,
                           struct gpustat_conf_line *line, struct gpustat_error *error)
{
    *line = (struct gpustat_conf_line){0};
    const char *at = take_whole_line(pool, reader);
    if (!at)
        return gpustat_fail(error, "this is not text; write Key=value");

    for (at += strspn(at, BLANKS); *at;) {
        struct gpustat_conf_pair *pair = GPUSTAT_APPEND(pool, line->pairs, line->count);
        if (take_pair(pool, &at, pair, error) < 0)
            return -1;
    }
    return 0;
}
