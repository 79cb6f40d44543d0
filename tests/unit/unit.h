/* cmocka, and seeded randomness for the property tests. */
#ifndef GPUSTAT_UNIT_H
#define GPUSTAT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/error.h"

#include <string.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define ROUNDS 5000

/* A number below `limit`, from a generator that is the same on every machine. */
static inline int pick(uint64_t *seed, int limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((*seed >> 33) % (uint64_t)limit);
}

#define PICK_FROM(seed, array) ((array)[pick(seed, (int)GPUSTAT_COUNT(array))])

/* Names the input when a table's row fails. */
static inline void expect(const char *input, const char *got, const char *wanted)
{
    if (strcmp(got, wanted) != 0)
        fail_msg("'%s' gave '%s', not '%s'", input, got, wanted);
}

#endif
