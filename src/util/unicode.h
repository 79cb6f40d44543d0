/* The code points that decoders treat specially. */
#ifndef GPUSTAT_UTIL_UNICODE_H
#define GPUSTAT_UTIL_UNICODE_H

#include <stdbool.h>
#include <stdint.h>

#define GPUSTAT_REPLACEMENT 0xfffdU /* stands for what cannot be decoded */
#define GPUSTAT_LAST_CODE_POINT 0x10ffffU

/* UTF-16 spells a code point above U+FFFF as a high surrogate and a low one, with ten bits in each.
 * Neither is a character by itself. */
static inline bool gpustat_is_high_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdbff;
}

static inline bool gpustat_is_low_surrogate(uint32_t code)
{
    return code >= 0xdc00 && code <= 0xdfff;
}

static inline bool gpustat_is_surrogate(uint32_t code)
{
    return gpustat_is_high_surrogate(code) || gpustat_is_low_surrogate(code);
}

static inline uint32_t gpustat_join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

#endif
