/* Reads text in place, a piece at a time, without copying it and whatever the locale. */
#include "text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define MAX_DIGITS 18 /* any number this long fits an int64_t */

struct gpustat_span gpustat_span_of(const char *text)
{
    if (!text)
        return (struct gpustat_span){.at = ""};
    return (struct gpustat_span){.at = text, .length = strlen(text)};
}

/* NOLINTBEGIN(readability-redundant-declaration): this is how C emits an inline function */
extern inline bool gpustat_span_is(struct gpustat_span span, const char *text);
extern inline bool gpustat_span_skip(struct gpustat_span *span, const char *prefix);
/* NOLINTEND(readability-redundant-declaration) */

bool gpustat_span_is_nocase(struct gpustat_span span, const char *text)
{
    if (strlen(text) != span.length)
        return false;

    return span.length == 0 || strncasecmp(span.at, text, span.length) == 0;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct gpustat_span gpustat_span_trim(struct gpustat_span span)
{
    while (span.length && is_blank(span.at[0]))
        gpustat_span_advance(&span, 1);
    while (span.length && is_blank(span.at[span.length - 1]))
        span.length--;

    return span;
}

bool gpustat_span_next(struct gpustat_span *rest, char separator, struct gpustat_span *piece)
{
    if (rest->length == 0)
        return false;

    const char *end = memchr(rest->at, separator, rest->length);
    if (!end) {
        *piece = *rest;
        gpustat_span_advance(rest, rest->length);
        return true;
    }

    size_t length = (size_t)(end - rest->at);
    *piece = (struct gpustat_span){.at = rest->at, .length = length};
    gpustat_span_advance(rest, length + 1);
    return true;
}

bool gpustat_span_digits(struct gpustat_span *span, int64_t *value)
{
    size_t length = 0;
    int64_t number = 0;

    for (; length < span->length && gpustat_is_digit(span->at[length]); length++) {
        if (length == MAX_DIGITS)
            return false;
        number = number * 10 + (span->at[length] - '0');
    }
    if (length == 0)
        return false;

    gpustat_span_advance(span, length);
    *value = number;
    return true;
}

/* Takes the digits after a decimal point off the front. */
static bool take_fraction(struct gpustat_span *rest, double *fraction)
{
    const char *start = rest->at;
    int64_t digits = 0;
    if (!gpustat_span_digits(rest, &digits))
        return false;

    double scale = 1;
    for (const char *at = start; at < rest->at; at++)
        scale *= 10;

    *fraction = (double)digits / scale;
    return true;
}

bool gpustat_span_decimal(struct gpustat_span *span, double *value)
{
    struct gpustat_span rest = *span;
    int64_t whole = 0;
    double fraction = 0;

    bool has_whole = gpustat_span_digits(&rest, &whole);
    bool has_fraction = gpustat_span_skip(&rest, ".") && take_fraction(&rest, &fraction);
    if (!has_whole && !has_fraction)
        return false;

    *span = rest;
    *value = (double)whole + fraction;
    return true;
}

bool gpustat_span_number(struct gpustat_span span, int64_t *value)
{
    int64_t number = 0;
    if (!gpustat_span_digits(&span, &number) || span.length)
        return false;

    *value = number;
    return true;
}

const char *gpustat_lower_case(struct gpustat_pool *pool, const char *text)
{
    size_t length = strlen(text);
    char *lower = gpustat_alloc(pool, length + 1, 1);

    for (size_t i = 0; i < length; i++)
        lower[i] = (char)tolower((unsigned char)text[i]);
    return lower;
}
