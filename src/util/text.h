/* Pieces of strings, lists of names, and other people's text made safe to show. */
#ifndef GPUSTAT_UTIL_TEXT_H
#define GPUSTAT_UTIL_TEXT_H

#include "buffer.h"

#include <string.h>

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
/* Natural order. */
void gpustat_list_sort(struct gpustat_list *list);
const char *gpustat_list_join(struct gpustat_pool *pool, const struct gpustat_list *list,
                              const char *separator);
/* For a message: the names in order, at most 40 of them, or "none". */
const char *gpustat_list_choices(struct gpustat_pool *pool, struct gpustat_list *list);
/* Looks in a comma list, which may be NULL, without splitting it. */
bool gpustat_commas_have(const char *text, struct gpustat_span item);
bool gpustat_commas_have_any(const char *text, const struct gpustat_list *names);

/* Like strcmp, but gpu2 comes before gpu10. Only equal strings compare equal. */
int gpustat_natural_compare(const char *a, const char *b);

enum gpustat_escape {
    /* Invalid UTF-8 always becomes U+FFFD. */
    GPUSTAT_KEEP_CONTROLS,
    /* Control and text-direction characters are spelled out, as \x1b or \u202e. */
    GPUSTAT_SHOW_CONTROLS,
    /* The same, and so is everything else outside ASCII. */
    GPUSTAT_ASCII_ONLY,
};
void gpustat_put_safe(struct gpustat_buffer *buffer, const char *text, enum gpustat_escape escape);
void gpustat_put_utf8(struct gpustat_buffer *buffer, uint32_t code_point);

#endif
