/* Saving reports and snapshots, so that private data reaches others only by the admin's choice. */
#ifndef GPUSTAT_STORE_SAVE_H
#define GPUSTAT_STORE_SAVE_H

#include "base/error.h"

/* As in a report. */
struct gpustat_secrecy {
    bool is_private;
    int64_t private_kinds;
};

/* Replaces the file. Sets *closed if it gave it mode 0600 for what it holds. After a failure to
 * write, errno says why. */
int gpustat_save(const char *path, struct gpustat_span text, struct gpustat_secrecy secrecy,
                 bool *closed, struct gpustat_error *error);

#endif
