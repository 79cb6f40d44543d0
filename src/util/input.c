/* Reads the files that users name, in the encodings that editors and spreadsheets save them in. */
#include "files.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define CHUNK ((size_t)64 * 1024)
#define UNIT ((size_t)2)          /* the bytes in a unit of UTF-16 */
#define TELLING_LENGTH (2 * UNIT) /* enough of a file to tell its encoding */

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF16_BE_BOM "\xfe\xff"
#define UTF16_LE_BOM "\xff\xfe"

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *gpustat_input_name(const char *path)
{
    return is_stdin(path) ? "standard input" : path;
}

static int fail_to_read(const char *path, const char *what, struct gpustat_error *error)
{
    return gpustat_fail(error, "cannot read the %s %s: %s; check the name and its permissions",
                        what, gpustat_input_name(path), strerror(errno));
}

/* One that a shell made for `|` or `<(...)` has a writer, and ends with it. */
static bool is_named_pipe(int fd, const struct stat *status)
{
    struct statfs place;
    return S_ISFIFO(status->st_mode) && fstatfs(fd, &place) == 0 && place.f_type != PIPEFS_MAGIC;
}

int gpustat_open_input(const char *path, const char *what, struct gpustat_error *error)
{
    /* Standard input is copied, so that the caller can close whatever it gets. */
    int fd = is_stdin(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                            : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_to_read(path, what, error);

    /* A folder opens like any file, and would fail only when it is read. */
    if (S_ISDIR(status.st_mode)) {
        close(fd);
        errno = EISDIR;
        return fail_to_read(path, what, error);
    }
    if (is_stdin(path))
        return fd;

    if (is_named_pipe(fd, &status)) {
        close(fd);
        return gpustat_fail(error,
                            "the %s %s is a named pipe, which may never end; name a file, or give "
                            "- and pipe it in",
                            what, path);
    }
    fcntl(fd, F_SETFL, 0);
    return fd;
}

const char *gpustat_packer_of(struct gpustat_span start)
{
    static const struct {
        const char *name;
        const char *magic;
    } packers[] = {
        {.name = "gzip", .magic = "\x1f\x8b"},
        {.name = "xz", .magic = "\xfd\x37\x7a\x58\x5a"},
        {.name = "bzip2", .magic = "BZh9"},
        {.name = "zstd", .magic = "\x28\xb5\x2f\xfd"},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(packers); i++)
        if (gpustat_span_skip(&start, packers[i].magic))
            return packers[i].name;
    return NULL;
}

static uint32_t unit_at(const char *at, bool big_endian)
{
    uint32_t first = (unsigned char)at[0];
    uint32_t second = (unsigned char)at[1];

    if (big_endian)
        return first << 8 | second;
    return second << 8 | first;
}

/* Appends `rest` as UTF-8. A character that the chunk's end has cut stays in `rest`. */
static void decode_utf16(const struct gpustat_text_reader *reader, struct gpustat_span *rest,
                         struct gpustat_buffer *out)
{
    while (rest->length >= UNIT) {
        uint32_t code = unit_at(rest->at, reader->big_endian);

        if (gpustat_is_high_surrogate(code) && rest->length >= 2 * UNIT) {
            uint32_t next = unit_at(rest->at + UNIT, reader->big_endian);
            if (gpustat_is_low_surrogate(next)) {
                code = gpustat_join_surrogates(code, next);
                gpustat_span_advance(rest, UNIT);
            }
        } else if (gpustat_is_high_surrogate(code) && !reader->ended) {
            return;
        }

        if (gpustat_is_surrogate(code))
            code = GPUSTAT_REPLACEMENT;
        gpustat_put_utf8(out, code);
        gpustat_span_advance(rest, UNIT);
    }
}

/* Whether the text starts with two characters of ASCII in UTF-16, each with its NUL at `side`. */
static bool has_nuls_at(struct gpustat_span text, size_t side)
{
    if (text.length < TELLING_LENGTH)
        return false;

    size_t other = 1 - side;
    return !text.at[side] && text.at[other] && !text.at[UNIT + side] && text.at[UNIT + other];
}

/* Takes the BOM off the file's first bytes. Without one, the NULs beside ASCII give UTF-16 away. */
static void detect_encoding(struct gpustat_text_reader *reader, struct gpustat_span *start)
{
    if (gpustat_span_skip(start, UTF16_BE_BOM) || has_nuls_at(*start, 0)) {
        reader->utf16 = true;
        reader->big_endian = true;
    } else if (gpustat_span_skip(start, UTF16_LE_BOM) || has_nuls_at(*start, 1)) {
        reader->utf16 = true;
    } else {
        while (gpustat_span_skip(start, UTF8_BOM))
            continue;
    }
}

static int read_chunk(struct gpustat_text_reader *reader)
{
    struct gpustat_buffer *raw = &reader->raw;
    if (!gpustat_buffer_reserve(raw, CHUNK)) {
        errno = ENOMEM;
        return -1;
    }

    ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, raw->data + raw->length, CHUNK));
    if (got < 0)
        return -1;

    raw->length += (size_t)got;
    reader->bytes_read += got;
    reader->ended = got == 0;
    return 0;
}

/* Moves what can be decoded from reader->raw to `out`. */
static void decode_chunk(struct gpustat_text_reader *reader, struct gpustat_buffer *out)
{
    struct gpustat_buffer *raw = &reader->raw;
    struct gpustat_span rest = {.at = raw->data, .length = raw->length};

    if (!reader->started)
        detect_encoding(reader, &rest);
    reader->started = true;

    if (reader->utf16) {
        decode_utf16(reader, &rest, out);
        memmove(raw->data, rest.at, rest.length);
        raw->length = rest.length;
    } else {
        gpustat_put_bytes(out, rest.at, rest.length);
        raw->length = 0;
    }
}

int gpustat_read_text(struct gpustat_text_reader *reader, struct gpustat_buffer *out)
{
    if (reader->ended)
        return 0;
    if (read_chunk(reader) < 0)
        return -1;

    /* A pipe may bring its first bytes one at a time. */
    bool can_tell_encoding = reader->raw.length >= TELLING_LENGTH || reader->ended;
    if (!reader->started && !can_tell_encoding)
        return 1;

    decode_chunk(reader, out);
    if (out->failed) {
        errno = ENOMEM;
        return -1;
    }
    return 1;
}

static int fail_over_limit(const char *path, const char *what, size_t limit,
                           struct gpustat_error *error)
{
    return gpustat_fail(error, "%s is over the limit of %zu MiB for a %s; check the name",
                        gpustat_input_name(path), limit >> 20, what);
}

static int read_to_end(struct gpustat_text_reader *reader, const char *path, const char *what,
                       size_t limit, struct gpustat_buffer *out, struct gpustat_error *error)
{
    struct stat status;
    if (fstat(reader->fd, &status) == 0 && status.st_size > (off_t)limit)
        return fail_over_limit(path, what, limit, error);

    /* A pipe has no size, so the bytes are counted as well. */
    while (!reader->ended) {
        if (gpustat_read_text(reader, out) < 0)
            return fail_to_read(path, what, error);
        if (reader->bytes_read > (int64_t)limit)
            return fail_over_limit(path, what, limit, error);
    }
    return 0;
}

static int read_whole(struct gpustat_text_reader reader, const char *path, const char *what,
                      size_t limit, struct gpustat_buffer *out, struct gpustat_error *error)
{
    reader.fd = gpustat_open_input(path, what, error);
    if (reader.fd < 0)
        return -1;

    int result = read_to_end(&reader, path, what, limit, out, error);

    gpustat_buffer_release(&reader.raw);
    close(reader.fd);
    return result;
}

int gpustat_read_file(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                      struct gpustat_error *error)
{
    return read_whole((struct gpustat_text_reader){0}, path, what, limit, out, error);
}

int gpustat_read_bytes(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                       struct gpustat_error *error)
{
    return read_whole((struct gpustat_text_reader){.started = true}, path, what, limit, out, error);
}
