/* Pieces of strings, lists of names, and other people's text made safe to show. */
#ifndef GPUSTAT_UTIL_TEXT_H
#define GPUSTAT_UTIL_TEXT_H

#include "gpustat/gpustat.h"
#include "pool.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A growing string. */

/* The short steps are inline, as a table takes several for each of its cells. */
void gpustat_buffer_grow(struct gpustat_buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and a terminator. */
static inline void gpustat_buffer_reserve(struct gpustat_buffer *buffer, size_t extra)
{
    if (!buffer->data || buffer->capacity - buffer->length <= extra)
        gpustat_buffer_grow(buffer, extra);
}

static inline void gpustat_put_bytes(struct gpustat_buffer *buffer, const char *bytes,
                                     size_t length)
{
    if (length == 0)
        return;

    gpustat_buffer_reserve(buffer, length);
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

static inline void gpustat_put(struct gpustat_buffer *buffer, const char *text)
{
    gpustat_put_bytes(buffer, text, strlen(text));
}

static inline void gpustat_buffer_truncate(struct gpustat_buffer *buffer, size_t length)
{
    if (length >= buffer->length)
        return;

    buffer->length = length;
    buffer->data[length] = '\0';
}

void gpustat_put_spaces(struct gpustat_buffer *buffer, size_t count);
void gpustat_put_repeated(struct gpustat_buffer *buffer, const char *text, size_t times);
void gpustat_put_integer(struct gpustat_buffer *buffer, int64_t value);
void gpustat_putf(struct gpustat_buffer *buffer, const char *format, ...) GPUSTAT_PRINTF(2, 3);

/* Moves the text into the pool and releases the buffer. */
const char *gpustat_buffer_keep(struct gpustat_buffer *buffer, struct gpustat_pool *pool);

/* Borrowed bytes, not terminated. */
struct gpustat_span {
    const char *at;
    size_t length;
};

/* For "%.*s". */
#define GPUSTAT_SPAN_ARGS(span) (int)(span).length, (span).at

/* NULL gives the empty span. */
struct gpustat_span gpustat_span_of(const char *text);
bool gpustat_span_is_nocase(struct gpustat_span span, const char *text);
struct gpustat_span gpustat_span_trim(struct gpustat_span span);

/* These two are inline because readers call them with a literal for every field of every row. An
 * empty span may point to NULL, which memcmp must not be given. */
inline bool gpustat_span_is(struct gpustat_span span, const char *text)
{
    size_t length = strlen(text);
    return length == span.length && (length == 0 || memcmp(span.at, text, length) == 0);
}

/* Removes `prefix` if the span starts with it. */
inline bool gpustat_span_skip(struct gpustat_span *span, const char *prefix)
{
    size_t length = strlen(prefix);
    if (length == 0)
        return true;
    if (length > span->length || memcmp(span->at, prefix, length) != 0)
        return false;

    span->at += length;
    span->length -= length;
    return true;
}

/* Takes the text up to the next `separator` off `rest`. False once `rest` is empty. */
bool gpustat_span_next(struct gpustat_span *rest, char separator, struct gpustat_span *piece);
/* Takes 1 to 18 decimal digits off the front. */
bool gpustat_span_digits(struct gpustat_span *span, int64_t *value);
/* The same with a fraction, as in "71.30" or ".5", whatever the locale. */
bool gpustat_span_decimal(struct gpustat_span *span, double *value);
/* True if the whole span is 1 to 18 decimal digits. */
bool gpustat_span_number(struct gpustat_span span, int64_t *value);

/* Borrows `item`. */
void gpustat_list_add(struct gpustat_pool *pool, struct gpustat_list *list, const char *item);
void gpustat_list_add_once(struct gpustat_pool *pool, struct gpustat_list *list, const char *item);
/* Adds the non-empty items of a comma list, which may be NULL. */
void gpustat_list_split(struct gpustat_pool *pool, struct gpustat_list *list, const char *text);
bool gpustat_list_has(const struct gpustat_list *list, const char *item);
/* As a filter: an empty list lets everything through. */
bool gpustat_list_admits(const struct gpustat_list *list, const char *item);
/* As strverscmp does: gpu2 comes before gpu10. */
void gpustat_list_sort(struct gpustat_list *list);
const char *gpustat_list_join(struct gpustat_pool *pool, const struct gpustat_list *list,
                              const char *separator);
/* For a message: the names in order, at most 40 of them, or "none". */
const char *gpustat_list_choices(struct gpustat_pool *pool, struct gpustat_list *list);
/* Looks in a comma list, which may be NULL, without splitting it. */
bool gpustat_commas_have(const char *text, struct gpustat_span item);
bool gpustat_commas_have_any(const char *text, const struct gpustat_list *names);

enum gpustat_escape {
    /* Invalid UTF-8 always becomes U+FFFD. */
    GPUSTAT_KEEP_CONTROLS,
    /* Control and text-direction characters are spelled out, as \x1b or \u202e. */
    GPUSTAT_SHOW_CONTROLS,
    /* The same, and so is everything else outside ASCII. */
    GPUSTAT_ASCII_ONLY,
};
void gpustat_put_safe(struct gpustat_buffer *buffer, const char *text, enum gpustat_escape escape);

/* Borrows all of a buffer's text. */
static inline struct gpustat_span gpustat_buffer_span(const struct gpustat_buffer *buffer)
{
    return (struct gpustat_span){gpustat_buffer_text(buffer), buffer->length};
}

/* The smallest steps of reading a span. They run once a byte, so they are inline. */

static inline bool gpustat_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Takes `count` bytes, which the span must have, off its front. */
static inline void gpustat_span_advance(struct gpustat_span *span, size_t count)
{
    span->at += count;
    span->length -= count;
}

/* Wording. */

/* The ending for "%d job%s". */
static inline const char *gpustat_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* A copy in the pool. */
const char *gpustat_lower_case(struct gpustat_pool *pool, const char *text);

/* As gpustat_put_safe with GPUSTAT_SHOW_CONTROLS, but different texts stay different: a byte that
 * is not UTF-8 is spelled out too, and so is a backslash that would read as such a spelling. */
void gpustat_put_distinct(struct gpustat_buffer *buffer, const char *text);

void gpustat_put_base64(struct gpustat_buffer *out, struct gpustat_span bytes);

/* What a mistyped word was meant to be. */

/* The nearest of `names`, in any letter case, or NULL if none is near. */
const char *gpustat_nearest(struct gpustat_span word, const struct gpustat_list *names);

/* For a message: " (did you mean NAME?)", or "". */
const char *gpustat_suggestion(struct gpustat_pool *pool, struct gpustat_span word,
                               const struct gpustat_list *names);

#endif
