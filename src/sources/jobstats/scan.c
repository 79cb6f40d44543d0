/* Finds nodes.*.gpu_utilization.* in a summary's JSON while checking its syntax. jansson would
 * build a tree for each job, which takes several times as long as all the rest of reading it, and
 * would refuse the NaN that Python writes. */
#include "gpustat/jobstats.h"

/* Where a value stands in {"nodes": {"gpu01": {"gpu_utilization": {"0": 71.3}}}}. */
enum place {
    ROOT,
    NODES,
    NODE,
    DEVICES,
    READING,
    ELSEWHERE,
};

struct scanner {
    const char *at, *end;
    struct gpustat_usage *usage;
};

static bool scan_value(struct scanner *scanner, enum place place, int depth);

static bool is_space(char character)
{
    return character == ' ' || character == '\n' || character == '\t' || character == '\r';
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static void skip_spaces(struct scanner *scanner)
{
    while (scanner->at < scanner->end && is_space(*scanner->at))
        scanner->at++;
}

/* Takes the very next character, if it is this one. */
static bool take(struct scanner *scanner, char wanted)
{
    if (scanner->at == scanner->end || *scanner->at != wanted)
        return false;

    scanner->at++;
    return true;
}

/* The same after any spaces. */
static inline bool take_token(struct scanner *scanner, char wanted)
{
    skip_spaces(scanner);
    return take(scanner, wanted);
}

/* Takes one digit or more, and sets *nonzero if any is not 0. */
static bool take_digits(struct scanner *scanner, bool *nonzero)
{
    const char *start = scanner->at;

    while (scanner->at < scanner->end && is_digit(*scanner->at)) {
        if (*scanner->at != '0')
            *nonzero = true;
        scanner->at++;
    }

    return scanner->at > start;
}

/* After the opening quote. Escapes stay in `text` as they are. */
static bool scan_string(struct scanner *scanner, struct gpustat_span *text)
{
    const char *start = scanner->at;

    for (const char *at = start; at < scanner->end; at++) {
        if (*at == '"') {
            *text = (struct gpustat_span){.at = start, .length = (size_t)(at - start)};
            scanner->at = at + 1;
            return true;
        }

        if (*at == '\\' && at + 1 < scanner->end)
            at++;
    }

    return false;
}

static bool scan_word(struct scanner *scanner)
{
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity"};
    struct gpustat_span rest = {.at = scanner->at, .length = (size_t)(scanner->end - scanner->at)};

    for (size_t i = 0; i < GPUSTAT_COUNT(words); i++) {
        if (gpustat_span_skip(&rest, words[i])) {
            scanner->at = rest.at;
            return true;
        }
    }

    return false;
}

/* After the "e". No exponent makes a number zero, so its value is of no interest. */
static bool scan_exponent(struct scanner *scanner)
{
    if (!take(scanner, '+'))
        take(scanner, '-');

    bool nonzero = false;
    return take_digits(scanner, &nonzero);
}

static void count_reading(struct gpustat_usage *usage, bool nonzero, bool negative)
{
    /* A negative percentage is no measurement. */
    if (!nonzero)
        usage->zero++;
    else if (!negative)
        usage->busy++;
}

/* A number or a word. Only whether a number is zero counts, so it is never converted. */
static bool scan_scalar(struct scanner *scanner, enum place place)
{
    bool negative = take(scanner, '-');
    bool nonzero = false;

    if (!take_digits(scanner, &nonzero))
        return scan_word(scanner);

    bool has_fraction = take(scanner, '.');
    if (has_fraction && !take_digits(scanner, &nonzero))
        return false;

    bool has_exponent = take(scanner, 'e') || take(scanner, 'E');
    if (has_exponent && !scan_exponent(scanner))
        return false;

    if (place == READING)
        count_reading(scanner->usage, nonzero, negative);

    return true;
}

static enum place place_of_member(enum place object, struct gpustat_span key)
{
    if (object == ROOT && gpustat_span_is(key, "nodes"))
        return NODES;
    if (object == NODES)
        return NODE;
    if (object == NODE && gpustat_span_is(key, "gpu_utilization"))
        return DEVICES;
    if (object == DEVICES)
        return READING;

    return ELSEWHERE;
}

/* After the opening brace. */
static bool scan_object(struct scanner *scanner, enum place place, int depth)
{
    if (depth == GPUSTAT_MAX_SUMMARY_DEPTH)
        return false;
    if (take_token(scanner, '}'))
        return true;

    do {
        struct gpustat_span key;
        if (!take_token(scanner, '"') || !scan_string(scanner, &key))
            return false;
        if (!take_token(scanner, ':'))
            return false;

        if (!scan_value(scanner, place_of_member(place, key), depth + 1))
            return false;
    } while (take_token(scanner, ','));

    return take_token(scanner, '}');
}

/* After the opening bracket. */
static bool scan_array(struct scanner *scanner, int depth)
{
    if (depth == GPUSTAT_MAX_SUMMARY_DEPTH)
        return false;
    if (take_token(scanner, ']'))
        return true;

    do {
        if (!scan_value(scanner, ELSEWHERE, depth + 1))
            return false;
    } while (take_token(scanner, ','));

    return take_token(scanner, ']');
}

static bool scan_value(struct scanner *scanner, enum place place, int depth)
{
    struct gpustat_span text;
    skip_spaces(scanner);

    if (take(scanner, '"'))
        return scan_string(scanner, &text);
    if (take(scanner, '{'))
        return scan_object(scanner, place, depth);
    if (take(scanner, '['))
        return scan_array(scanner, depth);

    return scan_scalar(scanner, place);
}

bool gpustat_scan_summary(struct gpustat_span json, struct gpustat_usage *usage)
{
    struct scanner scanner = {.at = json.at, .end = json.at + json.length, .usage = usage};
    *usage = (struct gpustat_usage){0};

    if (!take_token(&scanner, '{') || !scan_object(&scanner, ROOT, 0))
        return false;

    skip_spaces(&scanner);
    return scanner.at == scanner.end;
}
