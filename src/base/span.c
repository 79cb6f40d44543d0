#include "gpustat/text.h"

#include <string.h>
#include <strings.h>

#define MAX_DIGITS 18

struct gpustat_span gpustat_span_of(const char *text)
{
    return (struct gpustat_span){text ? text : "", text ? strlen(text) : 0};
}

bool gpustat_span_is(struct gpustat_span span, const char *text)
{
    return strlen(text) == span.length &&
           (span.length == 0 || memcmp(span.at, text, span.length) == 0);
}

bool gpustat_span_is_nocase(struct gpustat_span span, const char *text)
{
    return strlen(text) == span.length &&
           (span.length == 0 || strncasecmp(span.at, text, span.length) == 0);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct gpustat_span gpustat_span_trim(struct gpustat_span span)
{
    while (span.length && is_blank(span.at[0]))
        span = (struct gpustat_span){span.at + 1, span.length - 1};
    while (span.length && is_blank(span.at[span.length - 1]))
        span.length--;
    return span;
}

bool gpustat_span_skip(struct gpustat_span *span, const char *prefix)
{
    size_t length = 0;
    for (; prefix[length]; length++)
        if (length == span->length || span->at[length] != prefix[length])
            return false;
    span->at += length;
    span->length -= length;
    return true;
}

bool gpustat_span_next(struct gpustat_span *rest, char separator, struct gpustat_span *piece)
{
    if (rest->length == 0)
        return false;
    const char *end = memchr(rest->at, separator, rest->length);
    *piece = (struct gpustat_span){rest->at, end ? (size_t)(end - rest->at) : rest->length};
    size_t taken = piece->length + (end != NULL);
    rest->at += taken;
    rest->length -= taken;
    return true;
}

bool gpustat_span_digits(struct gpustat_span *span, int64_t *value)
{
    size_t length = 0;
    int64_t number = 0;
    for (; length < span->length && span->at[length] >= '0' && span->at[length] <= '9'; length++) {
        if (length == MAX_DIGITS)
            return false;
        number = number * 10 + (span->at[length] - '0');
    }
    if (length == 0)
        return false;
    span->at += length;
    span->length -= length;
    *value = number;
    return true;
}

bool gpustat_span_decimal(struct gpustat_span *span, double *value)
{
    struct gpustat_span rest = *span;
    int64_t whole = 0, fraction = 0;
    bool found = gpustat_span_digits(&rest, &whole);
    double scale = 1;
    if (gpustat_span_skip(&rest, ".")) {
        size_t before = rest.length;
        found |= gpustat_span_digits(&rest, &fraction);
        for (size_t i = rest.length; i < before; i++)
            scale *= 10;
    }
    if (!found)
        return false;
    *span = rest;
    *value = (double)whole + (double)fraction / scale;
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
