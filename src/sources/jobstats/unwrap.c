/* Unwraps a Jobstats summary. */
#include "gpustat/jobstats.h"

#include <stdlib.h>
#include <zlib.h>

#define GZIP_WINDOW (16 + MAX_WBITS)
#define FIRST_ROOM ((size_t)4096)

/* The six bits that a character stands for, or -1. */
static int sextet(unsigned char c)
{
    /* From '+' to 'z', each plus one. */
    static const unsigned char table[] = {
        63, 0,  0,  0,  64, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 0,  0,  0,  0,  0,
        0,  0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18,
        19, 20, 21, 22, 23, 24, 25, 26, 0,  0,  0,  0,  0,  0,  27, 28, 29, 30, 31, 32,
        33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52};
    unsigned position = c - (unsigned)'+';
    return position < sizeof table ? table[position] - 1 : -1;
}

bool gpustat_decode_base64(struct gpustat_span text, struct gpustat_buffer *out)
{
    for (int i = 0; i < 2 && text.length && text.at[text.length - 1] == '='; i++)
        text.length--;
    if (text.length % 4 == 1 || !gpustat_buffer_reserve(out, text.length))
        return false;
    char *end = out->data + out->length;
    uint32_t bits = 0;
    int held = 0, invalid = 0;
    for (size_t i = 0; i < text.length; i++) {
        int value = sextet((unsigned char)text.at[i]);
        invalid |= value;
        bits = bits << 6 | ((uint32_t)value & 63);
        if ((held += 6) >= 8)
            *end++ = (char)(bits >> (held -= 8));
    }
    out->length = (size_t)(end - out->data);
    *end = '\0';
    return invalid >= 0;
}

static bool reset_stream(struct gpustat_jobstats *reader)
{
    if (reader->stream)
        return inflateReset(reader->stream) == Z_OK;
    reader->stream = calloc(1, sizeof *reader->stream);
    return reader->stream && inflateInit2(reader->stream, GZIP_WINDOW) == Z_OK;
}

static bool inflate_packed(struct gpustat_jobstats *reader)
{
    struct gpustat_buffer *json = &reader->json;
    if (!reset_stream(reader))
        return false;
    z_stream *stream = reader->stream;
    stream->next_in = (unsigned char *)reader->packed.data;
    stream->avail_in = (unsigned)reader->packed.length;
    json->length = 0;
    for (size_t room = FIRST_ROOM; gpustat_buffer_reserve(json, room); room = json->length) {
        stream->next_out = (unsigned char *)json->data + json->length;
        stream->avail_out = (unsigned)room;
        int result = inflate(stream, Z_FINISH);
        json->length += room - stream->avail_out;
        if (result != Z_BUF_ERROR || stream->avail_out || json->length >= GPUSTAT_MAX_SUMMARY_BYTES)
            return result == Z_STREAM_END;
    }
    return false;
}

enum gpustat_summary_kind gpustat_read_jobstats(struct gpustat_jobstats *reader,
                                                struct gpustat_span comment,
                                                struct gpustat_usage *usage)
{
    *usage = (struct gpustat_usage){0};
    comment = gpustat_span_trim(comment);
    if (!gpustat_span_skip(&comment, "JS1:"))
        return GPUSTAT_NO_SUMMARY;
    if (gpustat_span_is(comment, "Short") || gpustat_span_is(comment, "None"))
        return GPUSTAT_SUMMARY_READ;
    gpustat_buffer_truncate(&reader->packed, 0);
    if (comment.length <= GPUSTAT_MAX_SUMMARY_BYTES &&
        gpustat_decode_base64(comment, &reader->packed) && inflate_packed(reader) &&
        gpustat_scan_summary((struct gpustat_span){reader->json.data, reader->json.length}, usage))
        return GPUSTAT_SUMMARY_READ;
    *usage = (struct gpustat_usage){0};
    return GPUSTAT_SUMMARY_DAMAGED;
}

void gpustat_jobstats_release(struct gpustat_jobstats *reader)
{
    if (reader->stream)
        inflateEnd(reader->stream);
    free(reader->stream);
    gpustat_buffer_release(&reader->packed);
    gpustat_buffer_release(&reader->json);
    reader->stream = NULL;
}
