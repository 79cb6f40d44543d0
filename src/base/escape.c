#include "utf8.h"

#define REPLACEMENT 0xfffdU

/* Steps over one character. A byte that starts no valid sequence reads as U+FFFD. */
static uint32_t next_character(const unsigned char **cursor)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (*cursor)++;
    if (*at < 0x80)
        return *at;
    if (*at < 0xc2 || *at > 0xf4)
        return REPLACEMENT;
    int more = 1 + (*at >= 0xe0) + (*at >= 0xf0);
    uint32_t code = *at & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | (at[i] & 0x3fU);
    }
    if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return REPLACEMENT;
    *cursor += more;
    return code;
}

/* Characters that move a terminal's cursor or reorder the text around them. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void gpustat_put_utf8(struct gpustat_buffer *buffer, uint32_t code_point)
{
    static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    char bytes[4];
    for (size_t i = more; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3f));
    bytes[0] = (char)(lead[more] | code_point);
    gpustat_put_bytes(buffer, bytes, more + 1);
}

void gpustat_put_safe(struct gpustat_buffer *buffer, const char *text, enum gpustat_escape escape)
{
    const unsigned char *at = (const unsigned char *)text;
    while (*at) {
        const unsigned char *plain = at;
        while (*at >= 0x20 && *at < 0x7f)
            at++;
        gpustat_put_bytes(buffer, (const char *)plain, (size_t)(at - plain));
        if (!*at)
            break;
        uint32_t code = next_character(&at);
        if (escape == GPUSTAT_KEEP_CONTROLS ||
            (escape == GPUSTAT_SHOW_CONTROLS && !is_control(code)))
            gpustat_put_utf8(buffer, code);
        else if (code < 0xa0)
            gpustat_putf(buffer, "\\x%02x", code);
        else
            gpustat_putf(buffer, "\\u%04x", code);
    }
}

static bool is_stray_byte(uint32_t code, const unsigned char *start, const unsigned char *end)
{
    return code == REPLACEMENT && end == start + 1;
}

const char *gpustat_utf8_or_latin1(struct gpustat_pool *pool, const char *text)
{
    bool valid = true;
    for (const unsigned char *at = (const unsigned char *)text; valid && *at;) {
        const unsigned char *start = at;
        uint32_t code = next_character(&at);
        valid = !is_stray_byte(code, start, at);
    }
    if (valid)
        return text;

    struct gpustat_buffer utf8 = {0};
    for (; *text; text++)
        gpustat_put_utf8(&utf8, (unsigned char)*text);
    return gpustat_buffer_keep(&utf8, pool);
}

void gpustat_put_distinct(struct gpustat_buffer *buffer, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const unsigned char *start = at;
        uint32_t code = next_character(&at);
        bool looks_escaped = code == '\\' && (*at == 'x' || *at == 'u');

        if (is_stray_byte(code, start, at))
            gpustat_putf(buffer, "\\udc%02x", *start);
        else if (is_control(code) || looks_escaped)
            gpustat_putf(buffer, code < 0xa0 ? "\\x%02x" : "\\u%04x", code);
        else
            gpustat_put_bytes(buffer, (const char *)start, (size_t)(at - start));
    }
}
