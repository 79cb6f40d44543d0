/* Finds nodes.*.gpu_utilization.* in a summary's JSON while checking its syntax. jansson would
 * build a tree for each job, which takes several times as long as all the rest of reading it, and
 * would refuse the NaN that Python writes. */
#include "gpustat/jobstats.h"

/* Where a value stands. */
enum place {
    ROOT,
    NODES,
    NODE,
    DEVICES,
    READING,
    ELSEWHERE
};

struct scanner {
    const char *at, *end;
    struct gpustat_usage *usage;
};

/* The next character that is not a space, or NUL at the end. */
static char peek(struct scanner *s)
{
    while (s->at < s->end && (*s->at == ' ' || *s->at == '\n' || *s->at == '\t' || *s->at == '\r'))
        s->at++;
    return (char)(s->at < s->end ? *s->at : '\0');
}

static bool take(struct scanner *s, char c)
{
    bool found = peek(s) == c;
    s->at += found;
    return found;
}

static bool scan_string(struct scanner *s, struct gpustat_span *text)
{
    if (!take(s, '"'))
        return false;
    for (const char *at = s->at; at < s->end; at++) {
        if (*at == '"') {
            *text = (struct gpustat_span){s->at, (size_t)(at - s->at)};
            s->at = at + 1;
            return true;
        }
        at += *at == '\\' && at + 1 < s->end;
    }
    return false;
}

static bool take_digits(struct scanner *s, bool *nonzero)
{
    const char *start = s->at;
    for (; s->at < s->end && *s->at >= '0' && *s->at <= '9'; s->at++)
        *nonzero |= *s->at != '0';
    return s->at > start;
}

static bool take_one_of(struct scanner *s, char a, char b)
{
    bool found = s->at < s->end && (*s->at == a || *s->at == b);
    s->at += found;
    return found;
}

static bool scan_word(struct scanner *s)
{
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity"};
    struct gpustat_span rest = {s->at, (size_t)(s->end - s->at)};
    for (size_t i = 0; i < GPUSTAT_COUNT(words); i++)
        if (gpustat_span_skip(&rest, words[i])) {
            s->at = rest.at;
            return true;
        }
    return false;
}

static bool scan_scalar(struct scanner *s, enum place place)
{
    bool negative = take_one_of(s, '-', '-'), nonzero = false, ignored = false;
    if (!take_digits(s, &nonzero))
        return scan_word(s);
    if (take_one_of(s, '.', '.') && !take_digits(s, &nonzero))
        return false;
    if (take_one_of(s, 'e', 'E')) {
        take_one_of(s, '+', '-');
        if (!take_digits(s, &ignored))
            return false;
    }
    /* A negative percentage is no measurement. */
    s->usage->zero += place == READING && !nonzero;
    s->usage->busy += place == READING && nonzero && !negative;
    return true;
}

static enum place place_of(enum place object, struct gpustat_span key)
{
    if (object >= READING || (object == ROOT && !gpustat_span_is(key, "nodes")) ||
        (object == NODE && !gpustat_span_is(key, "gpu_utilization")))
        return ELSEWHERE;
    return object + 1;
}

static bool scan_value(struct scanner *s, enum place place, int depth)
{
    struct gpustat_span key;
    char first = peek(s), last = first == '{' ? '}' : ']';
    if (first == '"')
        return scan_string(s, &key);
    if (first != '{' && first != '[')
        return scan_scalar(s, place);
    s->at++;
    if (depth == GPUSTAT_MAX_SUMMARY_DEPTH)
        return false;
    if (take(s, last))
        return true;
    do {
        if (first == '{' && (!scan_string(s, &key) || !take(s, ':')))
            return false;
        if (!scan_value(s, first == '{' ? place_of(place, key) : ELSEWHERE, depth + 1))
            return false;
    } while (take(s, ','));
    return take(s, last);
}

bool gpustat_scan_summary(struct gpustat_span json, struct gpustat_usage *usage)
{
    struct scanner s = {json.at, json.at + json.length, usage};
    *usage = (struct gpustat_usage){0};
    return peek(&s) == '{' && scan_value(&s, ROOT, 0) && !peek(&s) && s.at == s.end;
}
