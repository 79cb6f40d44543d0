/* Saving reports and snapshots, so that private data reaches others only by the admin's choice. */
#include "cli.h"

#include "base/place.h"
#include "gpustat/files.h"
#include "gpustat/snapshot.h"
#include "store/privacy.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define OPEN_MODE 0666
#define PRIVATE_MODE 0600

static bool is_replaced(const struct gpustat_place *place)
{
    return place->descriptor < 0 && (!place->exists || S_ISREG(place->status.st_mode));
}

/* `keep_access` says that the old file's mode and owner were chosen with such content in mind. */
static int save(const struct gpustat_place *place, struct gpustat_span text, bool is_private,
                bool keep_access, struct gpustat_error *error)
{
    bool closes =
        is_private && is_replaced(place) && (!place->exists || place->planted || !keep_access);
    int result = gpustat_replace_at(place, text, closes ? PRIVATE_MODE : OPEN_MODE, !closes, error);
    if (result < 0 && errno == EPIPE)
        cli_end_by_sigpipe();
    close(place->folder);

    if (result == 0 && closes) {
        struct gpustat_pool pool = {0};
        cli_say(gpustat_print(&pool,
                              "%s holds what not every user may see, so it has mode 0600; chmod it "
                              "to share it, and later runs keep that mode",
                              place->path));
        gpustat_pool_release(&pool);
    }
    return result;
}

int cli_save_report(const char *path, const struct gpustat_result *result,
                    struct gpustat_error *error)
{
    struct gpustat_place place;
    if (gpustat_find_place(path, &place, error) < 0)
        return -1;
    return save(&place, cli_span(&result->out), result->is_private, true, error);
}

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
    if (gpustat_parse_snapshot(&pool, cli_span(&text), place->path, &old, &ignored) == 0 &&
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
    mode_t mask = umask(0), mode = place->status.st_mode & 0777;
    umask(mask);

    bool only_owner = !(mode & (S_IRGRP | S_IROTH));
    bool narrowed = !(mode & S_IROTH) && mode != (OPEN_MODE & ~mask);
    return only_owner || narrowed || (kinds & ~kinds_in_old_snapshot(place)) == 0;
}

int cli_save_snapshot(const char *path, const struct gpustat_state *state, struct gpustat_span text,
                      struct gpustat_error *error)
{
    struct gpustat_place place;
    if (gpustat_find_place(path, &place, error) < 0)
        return -1;

    int64_t kinds = gpustat_private_kinds(state);
    bool chosen = kinds && place.exists && is_replaced(&place) && access_was_chosen(&place, kinds);
    return save(&place, text, kinds != 0, chosen, error);
}
