/* The one rule for who may read a file that we write: private data is closed to others on every
 * write, unless it is shared. */
#ifndef GPUSTAT_STORE_SAVE_H
#define GPUSTAT_STORE_SAVE_H

#include "cluster/cluster.h"
#include "cluster/query.h"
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

/* What Slurm keeps from some users, and so a file must not hand to all. save.h acts on it. */

#define GPUSTAT_PRIVATE_SITE (GPUSTAT_PRIVATE_NODES | GPUSTAT_PRIVATE_PARTITIONS)
#define GPUSTAT_PRIVATE_ANY                                                                        \
    (GPUSTAT_PRIVATE_SITE | GPUSTAT_PRIVATE_JOBS | GPUSTAT_PRIVATE_RESERVATIONS |                  \
     GPUSTAT_PRIVATE_LIMITS)

/* Whether PrivateData covers anything in the state of the kinds in `shown`, which are
 * GPUSTAT_PRIVATE flags. */
bool gpustat_holds_private_data(const struct gpustat_state *state, int64_t shown);

/* The same for a report, which can also show a partition that AllowGroups hides from others. */
bool gpustat_report_is_private(const struct gpustat_state *state, const struct gpustat_query *query,
                               int64_t shown);

/* Takes out the jobs and the reservations that PrivateData covers. */
void gpustat_drop_private(struct gpustat_state *state);

/* Whether what is read from this file must be taken for private: a log or an export does not say
 * what PrivateData was, so its mode speaks for it. A pipe has none. */
bool gpustat_is_closed_input(const char *path);

/* Partitions that AllowGroups hides from everyone outside some groups. */

/* Whether AllowGroups keeps some users from seeing the partition. */
bool gpustat_is_for_groups(const struct gpustat_partition *partition);
/* The ids of those groups, as a comma list. Empty if this machine knows none of them. */
const char *gpustat_allowed_gids(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition);

/* Marks as hidden the partitions that AllowGroups hides from this user, as sinfo does. */
void gpustat_hide_from_outsiders(struct gpustat_pool *pool, struct gpustat_state *state);
/* Whether a snapshot left out a partition that AllowGroups lets this user see. */
bool gpustat_lacks_own_partitions(struct gpustat_pool *pool, const struct gpustat_state *state);

#endif
