#include "gpustat/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK ((size_t)64 * 1024)

const char *gpustat_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static int fail_to_read(const char *path, const char *what, struct gpustat_error *error)
{
    return gpustat_fail(error, "cannot read the %s %s: %s; check the name and its permissions",
                        what, gpustat_input_name(path), strerror(errno));
}

int gpustat_open_input(const char *path, const char *what, struct gpustat_error *error)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        fd = -1;
        errno = EISDIR;
    }
    return fd < 0 ? fail_to_read(path, what, error) : fd;
}

const char *gpustat_packer_of(struct gpustat_span start)
{
    static const char *const signs[][2] = {{"\x1f\x8b", "gzip"},
                                           {"\xfd"
                                            "7zXZ",
                                            "xz"},
                                           {"BZh9", "bzip2"},
                                           {"\x28\xb5\x2f\xfd", "zstd"}};
    for (size_t i = 0; i < GPUSTAT_COUNT(signs); i++)
        if (gpustat_span_skip(&start, signs[i][0]))
            return signs[i][1];
    return NULL;
}

static uint32_t unit_at(const struct gpustat_text_reader *reader, size_t offset)
{
    const unsigned char *at = (const unsigned char *)reader->raw.data + offset;
    return reader->big_endian ? (uint32_t)at[0] << 8 | at[1] : (uint32_t)at[1] << 8 | at[0];
}

/* Decodes from `start` on, and returns how far it got: a character may be cut by the chunk's end.
 */
static size_t decode_utf16(const struct gpustat_text_reader *reader, size_t start,
                           struct gpustat_buffer *out)
{
    for (; start + 2 <= reader->raw.length; start += 2) {
        uint32_t code = unit_at(reader, start);
        bool high = code >= 0xd800 && code < 0xdc00, has_next = start + 4 <= reader->raw.length;
        if (high && !has_next && !reader->ended)
            break;
        if (high && has_next && (unit_at(reader, start + 2) & 0xfc00) == 0xdc00) {
            start += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(reader, start) & 0x3ff));
        }
        gpustat_put_utf8(out, code >= 0xd800 && code < 0xe000 ? 0xfffd : code);
    }
    return start;
}

/* Returns the length of the BOM. Without one, the NULs beside ASCII give UTF-16 away. */
static size_t detect_encoding(struct gpustat_text_reader *reader)
{
    const char *at = reader->raw.data;
    struct gpustat_span front = {at, reader->raw.length};
    bool bare = front.length >= 4 && !at[0] != !at[1] && !at[0] == !at[2] && !at[1] == !at[3];
    reader->started = true;
    reader->big_endian = gpustat_span_skip(&front, "\xfe\xff") || (bare && !at[0]);
    reader->utf16 = reader->big_endian || gpustat_span_skip(&front, "\xff\xfe") || bare;
    while (!reader->utf16 && gpustat_span_skip(&front, "\xef\xbb\xbf"))
        continue;
    return reader->raw.length - front.length;
}

int gpustat_read_text(struct gpustat_text_reader *reader, struct gpustat_buffer *out)
{
    struct gpustat_buffer *raw = &reader->raw;
    if (reader->ended)
        return 0;
    ssize_t got = -1;
    errno = ENOMEM;
    if (gpustat_buffer_reserve(raw, CHUNK))
        got = TEMP_FAILURE_RETRY(read(reader->fd, raw->data + raw->length, CHUNK));
    if (got < 0)
        return -1;
    raw->length += (size_t)got;
    reader->bytes_read += got;
    reader->ended = got == 0;
    if (!reader->started && raw->length < 4 && !reader->ended)
        return 1;
    size_t start = reader->started ? 0 : detect_encoding(reader), end = raw->length;
    if (reader->utf16)
        end = decode_utf16(reader, start, out);
    else
        gpustat_put_bytes(out, raw->data + start, end - start);
    raw->length -= end;
    memmove(raw->data, raw->data + end, raw->length);
    errno = ENOMEM;
    return out->failed ? -1 : 1;
}

int gpustat_read_file(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                      struct gpustat_error *error)
{
    struct gpustat_text_reader reader = {.fd = gpustat_open_input(path, what, error)};
    if (reader.fd < 0)
        return -1;
    struct stat status;
    bool too_large = fstat(reader.fd, &status) == 0 && status.st_size > (off_t)limit;
    int result = 1;
    while (!too_large && (result = gpustat_read_text(&reader, out)) > 0)
        too_large = reader.bytes_read > (int64_t)limit;
    if (too_large)
        result = gpustat_fail(error, "%s is over the limit of %zu MiB for a %s; check the name",
                              gpustat_input_name(path), limit >> 20, what);
    else if (result < 0)
        result = fail_to_read(path, what, error);
    gpustat_buffer_release(&reader.raw);
    close(reader.fd);
    return result;
}
