/* SampleDir: the folder in which `sample` keeps its sums. docs/files.md has the format. */
#ifndef GPUSTAT_STORE_SAMPLE_DIR_H
#define GPUSTAT_STORE_SAMPLE_DIR_H

#include "acct/sums.h"
#include "util/files.h"

#define GPUSTAT_MAX_SUMS_BYTES ((size_t)256 << 20)

/* `name` is the file's, for messages. */
int gpustat_parse_sums(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                       struct gpustat_sums *sums, struct gpustat_error *error);
/* With these of its runs, but for those that are settled. */
void gpustat_put_sums(struct gpustat_buffer *out, const struct gpustat_sums *sums,
                      struct gpustat_run_sums *const *runs, size_t count);

/* The sums as far as this user may see them. They are empty if there has been no round. */
int gpustat_load_sums(struct gpustat_pool *pool, const char *folder, struct gpustat_sums *sums,
                      struct gpustat_error *error);

/* For a round. Start it with both descriptors at -1. */
struct gpustat_sample_dir {
    struct gpustat_target file;
    int lock;
};

/* Makes the folder, takes its lock and loads the sums; a dry run only loads them. Returns 0 if
 * another round has the lock, and 1 otherwise. */
int gpustat_open_sample_dir(struct gpustat_pool *pool, const char *folder, bool is_dry_run,
                            struct gpustat_sample_dir *dir, struct gpustat_sums *sums,
                            struct gpustat_error *error);
/* Also after a failure. */
void gpustat_close_sample_dir(void *dir);

/* All of them in one step, so that a round counts whole or not at all. */
int gpustat_save_sums(const struct gpustat_sample_dir *dir, const struct gpustat_sums *sums,
                      bool is_private, struct gpustat_error *error);

/* Where the sums are private, gives each user a file of their own runs. Removes any other. */
int gpustat_save_users_sums(const struct gpustat_sample_dir *dir, const struct gpustat_sums *sums,
                            bool is_private, struct gpustat_error *error);

#endif
