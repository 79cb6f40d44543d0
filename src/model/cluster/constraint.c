#include "gpustat/constraint.h"

#include "gpustat/text.h"

#include <string.h>

#define MAX_DEPTH 16

static int read_expression(const char **at, const char *features, int depth);

static int read_term(const char **at, const char *features, int depth)
{
    if (**at == '(') {
        ++*at;
        int holds = depth < MAX_DEPTH ? read_expression(at, features, depth + 1) : -1;
        if (holds < 0 || **at != ')')
            return -1;
        ++*at;
        return holds;
    }
    struct gpustat_span name = {*at, strcspn(*at, "&,|()[]*")};
    *at += name.length;
    name = gpustat_span_trim(name);
    return name.length ? gpustat_commas_have(features, name) : -1;
}

static int read_expression(const char **at, const char *features, int depth)
{
    int holds = read_term(at, features, depth);
    while (holds >= 0 && **at && strchr("&,|", **at)) {
        bool either = *(*at)++ == '|';
        int next = read_term(at, features, depth);
        if (next < 0)
            return -1;
        holds = either ? holds || next : holds && next;
    }
    return holds;
}

int gpustat_constraint_holds(const char *expression, const char *features)
{
    int holds = read_expression(&expression, features, 0);
    return *expression ? -1 : holds;
}
