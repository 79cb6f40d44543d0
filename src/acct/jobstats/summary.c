/* A run's Jobstats summary, from its AdminComment to its readings. */
#include "scan.h"

#include "util/unwind.h"

#include <libdeflate.h>

/* Takes the base64 and the gzip off a Jobstats summary, to get at its JSON. */

#define FIRST_ROOM ((size_t)4096)

#define MAX_PADDING 2
#define GROUP_CHARACTERS 4
#define GROUP_BYTES 3
#define GROUP_MASK 0xffffffU

/* The six bits that a character stands for, or all bits set. */
static uint32_t sextet_of(char character)
{
    /* One more than the value, so that 0 is for all other characters. */
    static const uint8_t table[UINT8_MAX + 1] = {
        ['+'] = 63, 0,  0,  0,  64, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 0,  0,  0,  0,  0,
        0,          0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18,
        19,         20, 21, 22, 23, 24, 25, 26, 0,  0,  0,  0,  0,  0,  27, 28, 29, 30, 31, 32,
        33,         34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52,
    };

    return table[(unsigned char)character] - 1U;
}

/* Writes three bytes. What it returns has bits beyond GROUP_MASK if a character is no base64. */
static inline uint32_t decode_group(const char *text, char *bytes)
{
    uint32_t bits = sextet_of(text[0]) << 18 | sextet_of(text[1]) << 12 | sextet_of(text[2]) << 6 |
                    sextet_of(text[3]);

    bytes[0] = (char)(bits >> 16);
    bytes[1] = (char)(bits >> 8);
    bytes[2] = (char)bits;
    return bits;
}

static struct gpustat_span without_padding(struct gpustat_span text)
{
    for (int i = 0; i < MAX_PADDING; i++)
        if (text.length && text.at[text.length - 1] == '=')
            text.length--;

    return text;
}

bool gpustat_decode_base64(struct gpustat_span text, struct gpustat_buffer *out)
{
    text = without_padding(text);

    /* Four characters make three bytes, and one left over makes none. */
    size_t left_over = text.length % GROUP_CHARACTERS;
    if (left_over == 1)
        return false;

    gpustat_buffer_reserve(out, text.length + GROUP_BYTES);
    char *end = out->data + out->length;
    size_t whole = text.length - left_over;
    uint32_t all_bits = 0;
    for (size_t i = 0; i < whole; i += GROUP_CHARACTERS, end += GROUP_BYTES)
        all_bits |= decode_group(text.at + i, end);

    if (left_over) {
        char last[] = "AAAA";
        memcpy(last, text.at + whole, left_over);
        all_bits |= decode_group(last, end);
        end += left_over - 1;
    }

    *end = '\0';
    out->length = (size_t)(end - out->data);
    return all_bits <= GROUP_MASK;
}

/* From reader->packed to reader->json, whose room doubles until it fits or reaches the limit. */
static bool inflate_packed(struct gpustat_jobstats *reader)
{
    if (!reader->decompressor)
        reader->decompressor = gpustat_checked(libdeflate_alloc_decompressor());

    struct gpustat_buffer *json = &reader->json;
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;

    for (size_t room = FIRST_ROOM;
         result == LIBDEFLATE_INSUFFICIENT_SPACE && room <= GPUSTAT_MAX_SUMMARY_BYTES; room *= 2) {
        json->length = 0;
        gpustat_buffer_reserve(json, room);
        result = libdeflate_gzip_decompress(reader->decompressor, reader->packed.data,
                                            reader->packed.length, json->data, room, &json->length);
    }
    return result == LIBDEFLATE_SUCCESS;
}

static bool read_summary(struct gpustat_jobstats *reader, struct gpustat_span base64,
                         struct gpustat_gpu_util *usage)
{
    if (base64.length > GPUSTAT_MAX_SUMMARY_BYTES)
        return false;

    gpustat_buffer_truncate(&reader->packed, 0);
    if (!gpustat_decode_base64(base64, &reader->packed))
        return false;
    if (!inflate_packed(reader))
        return false;

    struct gpustat_span json = {.at = reader->json.data, .length = reader->json.length};
    return gpustat_scan_summary(json, reader->below_pct, usage);
}

enum gpustat_summary_kind gpustat_read_jobstats(struct gpustat_jobstats *reader,
                                                struct gpustat_span comment,
                                                struct gpustat_gpu_util *usage)
{
    *usage = (struct gpustat_gpu_util){0};

    comment = gpustat_span_trim(comment);
    if (!gpustat_span_skip(&comment, "JS1:"))
        return GPUSTAT_NO_SUMMARY;

    /* Jobstats' words for a job that it has no measurements of. */
    if (gpustat_span_is(comment, "Short") || gpustat_span_is(comment, "None"))
        return GPUSTAT_SUMMARY_READ;

    if (read_summary(reader, comment, usage))
        return GPUSTAT_SUMMARY_READ;

    /* The readings that came before the damage do not count. */
    *usage = (struct gpustat_gpu_util){0};
    return GPUSTAT_SUMMARY_DAMAGED;
}

void gpustat_jobstats_release(struct gpustat_jobstats *reader)
{
    libdeflate_free_decompressor(reader->decompressor);
    reader->decompressor = NULL;

    gpustat_buffer_release(&reader->packed);
    gpustat_buffer_release(&reader->json);
}
