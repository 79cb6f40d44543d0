#include "save.h"

#include "base/buffer_span.h"
#include "base/files.h"
#include "base/place.h"
#include "privacy.h"
#include "snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define OPEN_MODE 0666
#define PRIVATE_MODE 0600

/* The kinds of private data for which the old snapshot was once closed to others. */
static int64_t kinds_in_old_snapshot(const struct gpustat_place *place)
{
    struct gpustat_text_reader reader = {.fd = gpustat_open_place(place, O_RDONLY | O_NONBLOCK, 0)};
    struct gpustat_buffer text = {0};
    while (text.length <= GPUSTAT_MAX_SNAPSHOT_BYTES && gpustat_read_text(&reader, &text) > 0)
        continue;
    close(reader.fd);

    struct gpustat_pool pool = {0};
    struct gpustat_error ignored = {0};
    struct gpustat_state old;
    int64_t kinds = 0;
    if (gpustat_parse_snapshot(&pool, gpustat_buffer_span(&text), place->path, &old, &ignored) ==
            0 &&
        (old.marked_private || gpustat_holds_private_data(&old)))
        kinds = gpustat_private_kinds(&old);

    gpustat_error_clear(&ignored);
    gpustat_pool_release(&pool);
    gpustat_buffer_release(&text);
    gpustat_buffer_release(&reader.raw);
    return kinds;
}

/* A snapshot that was open to all while it held nothing private says nothing of what the admin
 * wants now that it does. */
static bool access_was_chosen(const struct gpustat_place *place, int64_t kinds)
{
    mode_t mask = umask(0);
    umask(mask);

    mode_t mode = place->status.st_mode & 0777;
    bool only_owner = !(mode & (S_IRGRP | S_IROTH));
    bool narrowed = !(mode & S_IROTH) && mode != (OPEN_MODE & ~mask);
    return only_owner || narrowed || (kinds & ~kinds_in_old_snapshot(place)) == 0;
}

static bool must_close(const struct gpustat_place *place, struct gpustat_secrecy secrecy)
{
    bool is_device = place->descriptor >= 0 || (place->exists && !S_ISREG(place->status.st_mode));
    if (!secrecy.is_private || is_device)
        return false;
    if (!place->exists || place->planted)
        return true;

    /* Only a snapshot says what it held before. */
    return secrecy.private_kinds && !access_was_chosen(place, secrecy.private_kinds);
}

int gpustat_save(const char *path, struct gpustat_span text, struct gpustat_secrecy secrecy,
                 bool *closed, struct gpustat_error *error)
{
    struct gpustat_place place;
    if (gpustat_find_place(path, &place, error) < 0)
        return -1;

    *closed = must_close(&place, secrecy);
    mode_t mode = *closed ? PRIVATE_MODE : OPEN_MODE;
    int result = gpustat_replace_at(&place, text, mode, !*closed, error);

    int cause = errno;
    close(place.folder);
    errno = cause;
    return result;
}
