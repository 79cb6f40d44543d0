/* Reads the files that users name, which editors and spreadsheets may have saved with a BOM. */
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

#define UTF8_BOM "\xef\xbb\xbf"

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *gpustat_input_name(const char *path)
{
    return is_stdin(path) ? "standard input" : path;
}

const char *gpustat_why_unread(void)
{
    return errno == EILSEQ ? "it is neither UTF-8 nor UTF-16 with a BOM" : strerror(errno);
}

static int fail_to_read(const char *path, const char *what, struct gpustat_error *error)
{
    const char *advice =
        errno == EILSEQ ? "save it as UTF-8" : "check the name and its permissions";
    return gpustat_fail(error, "cannot read the %s %s: %s; %s", what, gpustat_input_name(path),
                        gpustat_why_unread(), advice);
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

bool gpustat_has_utf16_bom(struct gpustat_span start)
{
    return gpustat_span_skip(&start, "\xff\xfe") || gpustat_span_skip(&start, "\xfe\xff");
}

static int read_chunk(struct gpustat_text_reader *reader)
{
    struct gpustat_buffer *raw = &reader->raw;
    gpustat_buffer_reserve(raw, CHUNK);

    ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, raw->data + raw->length, CHUNK));
    if (got < 0)
        return -1;

    raw->length += (size_t)got;
    reader->bytes_read += got;
    reader->ended = got == 0;
    return 0;
}

static int read_bom(struct gpustat_text_reader *reader, struct gpustat_span *start)
{
    reader->started = true;
    while (gpustat_span_skip(start, UTF8_BOM))
        continue;

    /* UTF-16 without a BOM would fail later, for a cause that misleads. */
    if (start->length > 1 && !start->at[0] != !start->at[1]) {
        errno = EILSEQ;
        return -1;
    }
    if (!gpustat_has_utf16_bom(*start))
        return 0;

    reader->decoder = iconv_open("UTF-8", "UTF-16");
    reader->is_utf16 = (intptr_t)reader->decoder != -1;
    return reader->is_utf16 ? 0 : -1;
}

/* A character that the chunk's end has cut stays in reader->raw. */
static int decode_chunk(struct gpustat_text_reader *reader, struct gpustat_buffer *out)
{
    struct gpustat_buffer *raw = &reader->raw;
    size_t room = 2 * raw->length;
    gpustat_buffer_reserve(out, room);

    char *rest = raw->data;
    char *end = out->data + out->length;
    size_t result = iconv(reader->decoder, &rest, &raw->length, &end, &room);

    *end = '\0';
    out->length = (size_t)(end - out->data);
    memmove(raw->data, rest, raw->length);
    return result == SIZE_MAX && errno != EINVAL ? -1 : 1;
}

int gpustat_read_text(struct gpustat_text_reader *reader, struct gpustat_buffer *out)
{
    if (reader->ended)
        return 0;
    if (read_chunk(reader) < 0)
        return -1;

    /* A pipe may bring its first bytes one at a time. */
    struct gpustat_span text = {reader->raw.data, reader->raw.length};
    if (!reader->started && text.length < strlen(UTF8_BOM) && !reader->ended)
        return 1;
    if (!reader->started && read_bom(reader, &text) < 0)
        return -1;
    if (reader->is_utf16)
        return decode_chunk(reader, out);

    gpustat_put_bytes(out, text.at, text.length);
    reader->raw.length = 0;
    return 1;
}

void gpustat_release_reader(struct gpustat_text_reader *reader)
{
    if (reader->is_utf16)
        iconv_close(reader->decoder);
    gpustat_buffer_release(&reader->raw);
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
    if (reader.fd < 0)
        return -1;

    GPUSTAT_ON_UNWIND(gpustat_close_fd, &reader.fd);
    int result = read_to_end(&reader, path, what, limit, out, error);

    gpustat_release_reader(&reader);
    close(reader.fd);
    return result;
}

int gpustat_read_opened(int fd, const char *path, const char *what, size_t limit,
                        struct gpustat_buffer *out, struct gpustat_error *error)
{
    return read_whole((struct gpustat_text_reader){.fd = fd}, path, what, limit, out, error);
}

int gpustat_read_file(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                      struct gpustat_error *error)
{
    return gpustat_read_opened(gpustat_open_input(path, what, error), path, what, limit, out,
                               error);
}

int gpustat_read_bytes(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                       struct gpustat_error *error)
{
    struct gpustat_text_reader reader = {.fd = gpustat_open_input(path, what, error),
                                         .started = true};
    return read_whole(reader, path, what, limit, out, error);
}
