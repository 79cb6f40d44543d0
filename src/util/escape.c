/* Makes other people's text safe to show: valid UTF-8 that a terminal will not obey. mbrtowc would
 * follow the locale, which in srun and under cron is C. */
#include "text.h"

#define REPLACEMENT 0xfffdU /* stands for what cannot be decoded */
#define LAST_CODE_POINT 0x10ffffU
#define ASCII_END 0x80
#define CONTROLS_END 0xa0 /* DEL and the C1 controls come before it */

/* After its lead byte, a UTF-8 sequence has up to three trailing bytes of the form 10xxxxxx. */
#define MAX_TRAILING 3
#define TRAILING_MARK 0x80U
#define TRAILING_BITS 6
#define TRAILING_MASK 0x3fU

/* The kinds of sequence, by their number of trailing bytes. */
static const struct {
    uint32_t lead_mark;
    uint32_t smallest; /* a code point below it has a shorter spelling, the only valid one */
} sequences[MAX_TRAILING + 1] = {
    {.lead_mark = 0x00, .smallest = 0},
    {.lead_mark = 0xc0, .smallest = 0x80},
    {.lead_mark = 0xe0, .smallest = 0x800},
    {.lead_mark = 0xf0, .smallest = 0x10000},
};

/* How many bytes follow this one, which is not ASCII; 0 if it starts no sequence. */
static size_t trailing_after(unsigned char lead)
{
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    if (lead < 0xe0)
        return 1;
    if (lead < 0xf0)
        return 2;
    return 3;
}

/* Steps over one character. A byte that starts no valid sequence reads as U+FFFD. */
static uint32_t next_character(const unsigned char **cursor)
{
    const unsigned char *at = (*cursor)++;
    if (*at < ASCII_END)
        return *at;

    size_t trailing = trailing_after(*at);
    if (trailing == 0)
        return REPLACEMENT;

    /* The terminator is no trailing byte, so this never reads past it. */
    uint32_t code = *at & ~sequences[trailing].lead_mark;
    for (size_t i = 1; i <= trailing; i++) {
        if ((at[i] & ~TRAILING_MASK) != TRAILING_MARK)
            return REPLACEMENT;
        code = code << TRAILING_BITS | (at[i] & TRAILING_MASK);
    }

    bool in_range = code >= sequences[trailing].smallest && code <= LAST_CODE_POINT;
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (!in_range || is_surrogate)
        return REPLACEMENT;

    *cursor += trailing;
    return code;
}

/* Tells an invalid byte from a U+FFFD that the text itself holds, in three bytes. */
static bool is_stray_byte(uint32_t code, const unsigned char *start, const unsigned char *end)
{
    return code == REPLACEMENT && end == start + 1;
}

static bool is_printable_ascii(unsigned char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* Characters that move a terminal's cursor or reorder the text around them. */
static bool is_control(uint32_t code)
{
    if (code < CONTROLS_END)
        return !is_printable_ascii((unsigned char)code);

    bool breaks_or_overrides = code >= 0x2028 && code <= 0x202e;
    bool isolates = code >= 0x2066 && code <= 0x2069;
    return breaks_or_overrides || isolates;
}

static void spell_out(struct gpustat_buffer *buffer, uint32_t code)
{
    if (code < CONTROLS_END)
        gpustat_putf(buffer, "\\x%02x", code);
    else
        gpustat_putf(buffer, "\\u%04x", code);
}

/* For a character other than printable ASCII. */
static bool must_spell_out(uint32_t code, enum gpustat_escape escape)
{
    if (escape == GPUSTAT_SHOW_CONTROLS)
        return is_control(code);
    return escape == GPUSTAT_ASCII_ONLY;
}

void gpustat_put_safe(struct gpustat_buffer *buffer, const char *text, enum gpustat_escape escape)
{
    const unsigned char *at = (const unsigned char *)text;

    while (*at) {
        /* Most texts are one such run. */
        const unsigned char *plain = at;
        while (is_printable_ascii(*at))
            at++;
        gpustat_put_bytes(buffer, (const char *)plain, (size_t)(at - plain));
        if (!*at)
            break;

        const unsigned char *start = at;
        uint32_t code = next_character(&at);
        if (must_spell_out(code, escape))
            spell_out(buffer, code);
        else if (code == REPLACEMENT)
            gpustat_put(buffer, "\xef\xbf\xbd");
        else
            gpustat_put_bytes(buffer, (const char *)start, (size_t)(at - start));
    }
}

void gpustat_put_distinct(struct gpustat_buffer *buffer, const char *text)
{
    const unsigned char *at = (const unsigned char *)text;

    while (*at) {
        const unsigned char *start = at;
        uint32_t code = next_character(&at);
        bool looks_escaped = code == '\\' && (*at == 'x' || *at == 'u');

        /* A stray byte is spelled as a surrogate, which no valid character can be. */
        if (is_stray_byte(code, start, at))
            gpustat_putf(buffer, "\\udc%02x", *start);
        else if (is_control(code) || looks_escaped)
            spell_out(buffer, code);
        else
            gpustat_put_bytes(buffer, (const char *)start, (size_t)(at - start));
    }
}

void gpustat_put_base64(struct gpustat_buffer *out, struct gpustat_span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < bytes.length; at += 3) {
        unsigned char group[3] = {0};
        size_t count = bytes.length - at < 3 ? bytes.length - at : 3;
        memcpy(group, bytes.at + at, count);

        int bits = group[0] << 16 | group[1] << 8 | group[2];
        for (size_t i = 0; i < 4; i++)
            gpustat_put_bytes(out, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
}
