/* Holds a feature expression against one node's features. Each reader moves `*at` past what it has
 * read, and returns 1 if that holds, 0 if not, or MALFORMED. */
#include "gres.h"
#include "util/text.h"

#include <string.h>

#define MAX_DEPTH 16
#define MALFORMED (-1)

static int read_expression(const char **at, const char *features, int depth);

static int read_parentheses(const char **at, const char *features, int depth)
{
    if (depth >= MAX_DEPTH)
        return MALFORMED;

    ++*at;
    int holds = read_expression(at, features, depth + 1);
    if (holds == MALFORMED || **at != ')')
        return MALFORMED;

    ++*at;
    return holds;
}

static int read_term(const char **at, const char *features, int depth)
{
    if (**at == '(')
        return read_parentheses(at, features, depth);

    /* Slurm's brackets and counts speak of a job's nodes together and mean nothing for one node.
     * They end a name, and as nothing reads them they make the expression malformed. */
    struct gpustat_span name = {.at = *at, .length = strcspn(*at, "&,|()[]*")};
    *at += name.length;

    name = gpustat_span_trim(name);
    if (name.length == 0)
        return MALFORMED;
    return gpustat_commas_have(features, name);
}

/* Left to right: "and" binds no tighter than "or". */
static int read_expression(const char **at, const char *features, int depth)
{
    int holds = read_term(at, features, depth);
    if (holds == MALFORMED)
        return MALFORMED;

    while (**at == '&' || **at == ',' || **at == '|') {
        bool is_or = **at == '|';
        ++*at;

        int next = read_term(at, features, depth);
        if (next == MALFORMED)
            return MALFORMED;

        if (is_or)
            holds = holds || next;
        else
            holds = holds && next;
    }
    return holds;
}

int gpustat_constraint_holds(const char *expression, const char *features)
{
    const char *rest = expression;
    int holds = read_expression(&rest, features, 0);

    if (*rest != '\0')
        return MALFORMED;
    return holds;
}
