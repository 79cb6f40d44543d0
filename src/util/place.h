/* Where a write to a path would land, found without following another user's symlink.
 *
 * The path is walked one name at a time from open folders, and the writer works from the last of
 * them. So nothing that is swapped in after the check can redirect the write. */
#ifndef GPUSTAT_UTIL_PLACE_H
#define GPUSTAT_UTIL_PLACE_H

#include "error.h"

#include <linux/limits.h>
#include <sys/stat.h>

struct gpustat_place {
    const char *path; /* as given, for messages */
    int folder;       /* opened with O_PATH */
    char name[NAME_MAX + 1];
    int descriptor; /* this process's own that the path names, as /dev/stdout does; or -1 */
    bool exists;
    bool through_proc; /* `name` is the kernel's link to a pipe or socket */
    bool shared;       /* an ordinary user other than this one can add names to the folder */
    bool planted;      /* the file is such a user's, in a folder that they can write to */
    struct stat status;
};

/* Follows the links of root and of this user, and fails on anyone else's. After success the caller
 * closes place->folder. */
int gpustat_find_place(const char *path, struct gpustat_place *place, struct gpustat_error *error);
/* As open(2), but fails if the name has become a link since. */
int gpustat_open_place(const struct gpustat_place *place, int flags, mode_t mode);

/* Replaces the file atomically. The new one takes the old one's mode and owner if `keep_access`,
 * and otherwise gets `mode` less the umask. Devices and pipes are simply written to. */
int gpustat_replace_at(const struct gpustat_place *place, struct gpustat_span content, mode_t mode,
                       bool keep_access, struct gpustat_error *error);

/* Sets the error from errno, and returns -1. */
int gpustat_fail_to_write(const char *path, struct gpustat_error *error);

#endif
