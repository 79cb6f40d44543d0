/* Reading and replacing whole files. */
#ifndef GPUSTAT_UTIL_FILES_H
#define GPUSTAT_UTIL_FILES_H

#include "error.h"

#include <dirent.h>
#include <iconv.h>
#include <linux/limits.h>
#include <sys/stat.h>

/* Returns -1 with errno set. */
int gpustat_write_all(int fd, const char *bytes, size_t length);

/* Opens a file for reading; "-" is a copy of stdin. `what` is its kind, for messages. */
int gpustat_open_input(const char *path, const char *what, struct gpustat_error *error);
/* "standard input" for "-". */
const char *gpustat_input_name(const char *path);

/* The program that unpacks a file that starts with these bytes, or NULL. */
const char *gpustat_packer_of(struct gpustat_span start);

bool gpustat_has_utf16_bom(struct gpustat_span start);

/* Reads text as editors save it: without its BOM, and as UTF-8 if that said UTF-16. */
struct gpustat_text_reader {
    int fd;
    bool started, ended, is_utf16;
    iconv_t decoder;
    int64_t bytes_read;
    struct gpustat_buffer raw; /* read but not yet decoded */
};
/* Appends more text to `out`. Returns 1, 0 at the end, or -1 with errno set. The caller closes the
 * file. */
int gpustat_read_text(struct gpustat_text_reader *reader, struct gpustat_buffer *out);
/* That errno in words. */
const char *gpustat_why_unread(void);
void gpustat_release_reader(struct gpustat_text_reader *reader);
/* All of a file that way, refusing more than `limit` bytes. */
int gpustat_read_file(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                      struct gpustat_error *error);
/* The same for a file that is open, which it closes. */
int gpustat_read_opened(int fd, const char *path, const char *what, size_t limit,
                        struct gpustat_buffer *out, struct gpustat_error *error);
/* As gpustat_read_file, byte for byte. */
int gpustat_read_bytes(const char *path, const char *what, size_t limit, struct gpustat_buffer *out,
                       struct gpustat_error *error);

/* Where a write to a path would land, found without following another user's symlink.
 *
 * The path is walked one name at a time from open folders, and the writer works from the last of
 * them. So nothing that is swapped in after the check can redirect the write. */

struct gpustat_target {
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
int gpustat_find_target(const char *path, struct gpustat_target *target,
                        struct gpustat_error *error);
/* Whether an ordinary user other than this one could change the file, or put another there. */
bool gpustat_others_can_replace(const struct gpustat_target *target);
/* As open(2), but fails if the name has become a link since. */
int gpustat_open_target(const struct gpustat_target *target, int flags, mode_t mode);

/* For readdir, from a target's `folder`. NULL on failure. */
DIR *gpustat_list_folder(int folder);

/* Replaces the file atomically. The new one takes the old one's mode and owner if `keep_access`,
 * and otherwise gets `mode` less the umask. Devices and pipes are simply written to. */
int gpustat_replace_at(const struct gpustat_target *target, struct gpustat_span content,
                       mode_t mode, bool keep_access, struct gpustat_error *error);

/* Sets the error from errno, and returns -1. */
int gpustat_fail_to_write(const char *path, struct gpustat_error *error);

#endif
