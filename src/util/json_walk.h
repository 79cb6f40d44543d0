/* Walks a JSON text in place and checks its syntax, for texts that come by the million. jansson
 * would build a tree of each, which takes several times as long as all else that is done with it,
 * and would refuse the NaN that Python writes. The short steps are inline for the same reason. */
#ifndef GPUSTAT_UTIL_JSON_WALK_H
#define GPUSTAT_UTIL_JSON_WALK_H

#include "text.h"

#define GPUSTAT_MAX_JSON_DEPTH 32

/* After a fault nothing more is taken, so a caller need only ask at the end. */
struct gpustat_json_walk {
    const char *at, *end;
    int depth;
    bool is_first; /* nothing of the innermost array or object has been taken */
    bool has_failed;
};

static inline struct gpustat_json_walk gpustat_walk_json(struct gpustat_span text)
{
    return (struct gpustat_json_walk){.at = text.at, .end = text.at + text.length};
}

/* Returns false. */
static inline bool gpustat_json_fail(struct gpustat_json_walk *walk)
{
    walk->at = walk->end;
    walk->has_failed = true;
    return false;
}

/* The next character after any spaces, or 0 at the end. */
static inline char gpustat_json_peek(struct gpustat_json_walk *walk)
{
    for (; walk->at < walk->end; walk->at++) {
        char next = *walk->at;
        if (next > ' ' || (next != ' ' && next != '\n' && next != '\t' && next != '\r'))
            return next;
    }
    return 0;
}

static inline bool gpustat_json_take(struct gpustat_json_walk *walk, char wanted)
{
    if (gpustat_json_peek(walk) != wanted)
        return false;

    walk->at++;
    return true;
}

/* Each of these four takes the next value, or its opening bracket, if that is of its kind. */

static inline bool gpustat_json_enter(struct gpustat_json_walk *walk, char opening)
{
    if (!gpustat_json_take(walk, opening))
        return false;

    walk->is_first = true;
    return ++walk->depth <= GPUSTAT_MAX_JSON_DEPTH || gpustat_json_fail(walk);
}

/* Escapes stay in `raw` as they are. */
static inline bool gpustat_json_string(struct gpustat_json_walk *walk, struct gpustat_span *raw)
{
    if (!gpustat_json_take(walk, '"'))
        return false;

    for (const char *at = walk->at; at < walk->end; at++) {
        if (*at == '"') {
            *raw = (struct gpustat_span){.at = walk->at, .length = (size_t)(at - walk->at)};
            walk->at = at + 1;
            return true;
        }
        if (*at == '\\' && at + 1 < walk->end)
            at++;
    }
    return gpustat_json_fail(walk);
}

/* One of Python's words for what is not finite gives NAN. Only a true zero gives 0. */
bool gpustat_json_number(struct gpustat_json_walk *walk, double *number);
bool gpustat_json_boolean(struct gpustat_json_walk *walk, bool *value);

/* Whether the array or object has one more value. If not, leaves it. */
static inline bool gpustat_json_next(struct gpustat_json_walk *walk, char closing)
{
    bool is_first = walk->is_first;
    walk->is_first = false;

    if (gpustat_json_take(walk, closing)) {
        walk->depth--;
        return false;
    }
    return is_first || gpustat_json_take(walk, ',') || gpustat_json_fail(walk);
}

/* The same for an object, and takes the value's key. */
static inline bool gpustat_json_member(struct gpustat_json_walk *walk, struct gpustat_span *key)
{
    if (!gpustat_json_next(walk, '}'))
        return false;

    return (gpustat_json_string(walk, key) && gpustat_json_take(walk, ':')) ||
           gpustat_json_fail(walk);
}

/* Passes over a value of any kind. */
void gpustat_json_skip(struct gpustat_json_walk *walk);

/* Whether the whole text has been taken, and was valid. */
static inline bool gpustat_json_was_whole(struct gpustat_json_walk *walk)
{
    gpustat_json_peek(walk);
    return walk->at == walk->end && !walk->has_failed;
}

/* Takes a string, and appends what it stands for, which is never longer. False unless that is UTF-8
 * without a NUL. */
bool gpustat_json_take_text(struct gpustat_json_walk *walk, struct gpustat_buffer *out);

#endif
