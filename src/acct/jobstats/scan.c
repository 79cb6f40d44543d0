/* Finds each GPU's utilisation and memory in a summary's JSON while checking its syntax. jansson
 * would build a tree for each job, which takes several times as long as all the rest of reading it,
 * and would refuse the NaN that Python writes. */
#include "scan.h"

#include <math.h>

#define MIB (1024.0 * 1024)
#define LARGEST_MIB (1024.0 * 1024)

/* Where a value stands in {"nodes": {"gpu01": {"gpu_utilization": {"0": 71.3}}}}. */
enum place {
    ROOT,
    NODES,
    NODE,
    UTILISATIONS,
    UTILISATION,
    USED_MEMORIES,
    USED_MEMORY,
    TOTAL_MEMORIES,
    TOTAL_MEMORY,
    ELSEWHERE,
};

struct scanner {
    const char *at, *end;
    int64_t below_pct;
    struct gpustat_gpu_util *usage;
};

static bool scan_value(struct scanner *scanner, enum place place, int depth);

static bool is_space(char character)
{
    if (character > ' ')
        return false;
    return character == ' ' || character == '\n' || character == '\t' || character == '\r';
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline void skip_spaces(struct scanner *scanner)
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

/* Takes one digit or more, and appends them to the number. */
static bool take_digits(struct scanner *scanner, double *number)
{
    const char *start = scanner->at;

    for (; scanner->at < scanner->end && is_digit(*scanner->at); scanner->at++)
        *number = *number * 10 + (*scanner->at - '0');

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

/* After the "e". */
static bool scan_exponent(struct scanner *scanner, double *exponent)
{
    bool negative = !take(scanner, '+') && take(scanner, '-');
    double digits = 0;
    if (!take_digits(scanner, &digits))
        return false;

    *exponent += negative ? -digits : digits;
    return true;
}

static void count_utilisation(const struct scanner *scanner, double percent, bool is_zero)
{
    struct gpustat_gpu_util *usage = scanner->usage;
    if (is_zero) {
        usage->zero++;
        return;
    }

    usage->busy++;
    usage->percent_sum += fmin(percent, 100);
    if (percent < (double)scanner->below_pct)
        usage->low++;
}

static void keep_most(int64_t *mib, double bytes)
{
    if (bytes / MIB <= LARGEST_MIB)
        *mib = gpustat_max(*mib, (int64_t)ceil(bytes / MIB));
}

static void take_reading(const struct scanner *scanner, enum place place, double digits,
                         double exponent)
{
    /* Dividing gives 12.5 exactly, where multiplying by 0.1 would not. */
    double value = digits;
    if (exponent != 0 && digits != 0)
        value = exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);

    scanner->usage->memories += place == USED_MEMORY && value / MIB <= LARGEST_MIB;
    if (place == UTILISATION)
        count_utilisation(scanner, value, digits == 0);
    else if (place == USED_MEMORY)
        keep_most(&scanner->usage->peak_mib, value);
    else
        keep_most(&scanner->usage->card_mib, value);
}

/* A number or a word. strtod would follow the locale. */
static bool scan_scalar(struct scanner *scanner, enum place place)
{
    bool negative = take(scanner, '-');
    double digits = 0;
    double exponent = 0;

    if (!take_digits(scanner, &digits))
        return scan_word(scanner);

    if (take(scanner, '.')) {
        const char *fraction = scanner->at;
        if (!take_digits(scanner, &digits))
            return false;
        exponent = -(double)(scanner->at - fraction);
    }

    bool has_exponent = take(scanner, 'e') || take(scanner, 'E');
    if (has_exponent && !scan_exponent(scanner, &exponent))
        return false;

    /* A negative value is no measurement. */
    bool is_reading = place == UTILISATION || place == USED_MEMORY || place == TOTAL_MEMORY;
    if (is_reading && (!negative || digits == 0))
        take_reading(scanner, place, digits, exponent);
    return true;
}

static enum place place_in_node(struct gpustat_span key)
{
    if (!gpustat_span_skip(&key, "gpu_"))
        return ELSEWHERE;

    if (gpustat_span_is(key, "utilization"))
        return UTILISATIONS;
    if (gpustat_span_is(key, "used_memory"))
        return USED_MEMORIES;
    return gpustat_span_is(key, "total_memory") ? TOTAL_MEMORIES : ELSEWHERE;
}

static enum place place_of_member(enum place object, struct gpustat_span key)
{
    switch (object) {
    case ROOT:
        return gpustat_span_is(key, "nodes") ? NODES : ELSEWHERE;
    case NODES:
        return NODE;
    case NODE:
        return place_in_node(key);
    case UTILISATIONS:
        return UTILISATION;
    case USED_MEMORIES:
        return USED_MEMORY;
    case TOTAL_MEMORIES:
        return TOTAL_MEMORY;
    default:
        return ELSEWHERE;
    }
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

bool gpustat_scan_summary(struct gpustat_span json, int64_t below_pct,
                          struct gpustat_gpu_util *usage)
{
    struct scanner scanner = {json.at, json.at + json.length, below_pct, usage};
    *usage = (struct gpustat_gpu_util){0};

    if (!take_token(&scanner, '{') || !scan_object(&scanner, ROOT, 0))
        return false;

    skip_spaces(&scanner);
    return scanner.at == scanner.end;
}
