/* The one rule for who may read a file that we write: private data is closed to others on every
 * write, unless it is shared. */
#ifndef GPUSTAT_STORE_SAVE_H
#define GPUSTAT_STORE_SAVE_H

#include "util/error.h"

#include <sys/stat.h>

#define GPUSTAT_CLOSED_NOTE                                                                        \
    "%s holds what not every user may see, so it has mode 0600; --share opens it"

struct gpustat_secrecy {
    bool is_private; /* the content */
    bool is_shared;  /* --share */
    bool is_public;  /* --public */
};

enum gpustat_access {
    GPUSTAT_KEEP_MODE,
    GPUSTAT_CLOSE, /* to GPUSTAT_CLOSED_MODE, and it becomes the writer's */
    GPUSTAT_OPEN,  /* to all that the umask allows */
};

#define GPUSTAT_CLOSED_MODE 0600
#define GPUSTAT_OPEN_MODE 0666

/* `old` is NULL for a new file. */
enum gpustat_access gpustat_access_for(struct gpustat_secrecy secrecy, const struct stat *old);

/* Replaces the file. Sets *closed if that has closed it, and it was not before. After a failure to
 * write, errno says why. */
int gpustat_save(const char *path, struct gpustat_span text, struct gpustat_secrecy secrecy,
                 bool *closed, struct gpustat_error *error);

#endif
