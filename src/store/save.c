#include "save.h"

#include "util/files.h"

#include <errno.h>
#include <unistd.h>

static bool is_closed(const struct stat *file)
{
    return file && (file->st_mode & ALLPERMS) == GPUSTAT_CLOSED_MODE;
}

enum gpustat_access gpustat_access_for(struct gpustat_secrecy secrecy, const struct stat *old)
{
    if (secrecy.is_private && !secrecy.is_shared)
        return GPUSTAT_CLOSE;

    /* An earlier write may have closed what is now meant for others. Any other mode was chosen. */
    bool is_for_others = secrecy.is_private || secrecy.is_public;
    return !old || (is_for_others && is_closed(old)) ? GPUSTAT_OPEN : GPUSTAT_KEEP_MODE;
}

int gpustat_save(const char *path, struct gpustat_span text, struct gpustat_secrecy secrecy,
                 bool *closed, struct gpustat_error *error)
{
    struct gpustat_target target;
    if (gpustat_find_target(path, &target, error) < 0)
        return -1;

    const struct stat *old = target.exists ? &target.status : NULL;
    enum gpustat_access access = gpustat_access_for(secrecy, old);
    bool is_device = target.descriptor >= 0 || (old && !S_ISREG(old->st_mode));
    *closed =
        access == GPUSTAT_CLOSE && !is_device && !(is_closed(old) && old->st_uid == geteuid());

    mode_t mode = access == GPUSTAT_CLOSE ? GPUSTAT_CLOSED_MODE : GPUSTAT_OPEN_MODE;
    int result = gpustat_replace_at(&target, text, mode, access == GPUSTAT_KEEP_MODE, error);

    int cause = errno;
    close(target.folder);
    errno = cause;
    return result;
}
