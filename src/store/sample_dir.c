#include "sample_dir.h"

#include "save.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define SUMS "sums"
#define LOCK "lock"
#define USER_PREFIX "user-"
#define USER_DRAFT USER_PREFIX "draft"

#define FOLDER_MODE 0755
#define OPEN_MODE 0644

static int fail_to_read(const char *path, struct gpustat_error *error)
{
    return gpustat_fail(error, "cannot read %s: %s; check SampleDir", path, strerror(errno));
}

/* Takes the result of open(2), and closes the file. One that is not there has no sums. */
static int load(struct gpustat_pool *pool, int fd, const char *path, struct gpustat_sums *sums,
                struct gpustat_error *error)
{
    if (fd < 0)
        return errno == ENOENT ? 0 : fail_to_read(path, error);

    struct gpustat_buffer text = {0};
    int result = gpustat_read_opened(fd, path, "sums", GPUSTAT_MAX_SUMS_BYTES, &text, error);
    if (result == 0)
        result = gpustat_parse_sums(pool, gpustat_buffer_span(&text), path, sums, error);

    gpustat_buffer_release(&text);
    return result;
}

int gpustat_load_sums(struct gpustat_pool *pool, const char *folder, struct gpustat_sums *sums,
                      struct gpustat_error *error)
{
    const char *path = gpustat_print(pool, "%s/" SUMS, folder);
    if (access(path, R_OK) < 0 && errno == EACCES)
        path = gpustat_print(pool, "%s/" USER_PREFIX "%u", folder, geteuid());

    return load(pool, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), path, sums, error);
}

static int make_folder(const char *path, struct gpustat_error *error)
{
    struct gpustat_target folder;
    if (gpustat_find_target(path, &folder, error) < 0)
        return -1;

    /* Whatever the umask, users must get at their figures. */
    int result = 0;
    if (mkdirat(folder.folder, folder.name, FOLDER_MODE) == 0)
        fchmodat(folder.folder, folder.name, FOLDER_MODE, AT_SYMLINK_NOFOLLOW);
    else if (errno != EEXIST)
        result = gpustat_fail_to_write(path, error);

    close(folder.folder);
    return result;
}

/* A file that only we can open: anyone could lock the folder itself, and so stop all rounds. */
static int take_lock(struct gpustat_sample_dir *dir, struct gpustat_error *error)
{
    dir->lock = openat(dir->file.folder, LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                       GPUSTAT_CLOSED_MODE);
    if (dir->lock >= 0 && flock(dir->lock, LOCK_EX | LOCK_NB) == 0)
        return 1;
    return errno == EWOULDBLOCK ? 0 : gpustat_fail_to_write(dir->file.path, error);
}

int gpustat_open_sample_dir(struct gpustat_pool *pool, const char *folder, bool is_dry_run,
                            struct gpustat_sample_dir *dir, struct gpustat_sums *sums,
                            struct gpustat_error *error)
{
    if (is_dry_run && access(folder, F_OK) < 0 && errno == ENOENT)
        return 1;

    struct gpustat_target file;
    const char *path = gpustat_print(pool, "%s/" SUMS, folder);
    if ((!is_dry_run && make_folder(folder, error) < 0) ||
        gpustat_find_target(path, &file, error) < 0)
        return -1;
    dir->file = file;

    /* What stands in it ends up in the site's accounting. */
    if (gpustat_others_can_replace(&file))
        return gpustat_fail(error,
                            "will not keep samples in %s: another user owns it or its sums, or can "
                            "write there; mend that with chown and chmod go-w",
                            folder);

    int result = is_dry_run ? 1 : take_lock(dir, error);
    if (result == 1 &&
        load(pool, gpustat_open_target(&file, O_RDONLY | O_NONBLOCK, 0), path, sums, error) < 0)
        return -1;
    return result;
}

void gpustat_close_sample_dir(void *dir)
{
    struct gpustat_sample_dir *opened = dir;

    close(opened->lock);
    close(opened->file.folder);
}

int gpustat_save_sums(const struct gpustat_sample_dir *dir, const struct gpustat_sums *sums,
                      bool is_private, struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};
    gpustat_put_sums(&text, sums, sums->runs, sums->count);

    int result = gpustat_replace_at(&dir->file, gpustat_buffer_span(&text),
                                    is_private ? GPUSTAT_CLOSED_MODE : OPEN_MODE, false, error);
    gpustat_buffer_release(&text);
    return result;
}

/* Each user's own. These files are only copies, which no round reads. */

struct owner {
    const char *file;
    size_t count;
    struct gpustat_run_sums **runs;
};

static struct gpustat_groups find_owners(struct gpustat_pool *pool, const struct gpustat_sums *sums,
                                         struct gpustat_map *files)
{
    struct gpustat_groups owners = {0};

    for (size_t i = 0; i < sums->count; i++) {
        if (sums->runs[i]->is_settled)
            continue;

        const char *key[3] = {gpustat_print(pool, USER_PREFIX "%" PRId64, sums->runs[i]->uid)};
        struct owner *owner = gpustat_group(pool, &owners, sizeof *owner, key, &(bool){false});
        owner->file = key[0];
        *GPUSTAT_APPEND(pool, owner->runs, owner->count) = sums->runs[i];
        gpustat_set_add(pool, files, owner->file);
    }
    return owners;
}

static void remove_other_users(int folder, const struct gpustat_map *files)
{
    DIR *entries = gpustat_list_folder(folder);
    if (!entries)
        return;

    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct gpustat_span name = gpustat_span_of(entry->d_name);
        if (gpustat_span_skip(&name, USER_PREFIX) && gpustat_span_number(name, &(int64_t){0}) &&
            !gpustat_set_has(files, entry->d_name))
            unlinkat(folder, entry->d_name, 0);
    }
    closedir(entries);
}

/* Returns false with errno set. */
static bool hand_over(int folder, const struct gpustat_buffer *text, const struct owner *owner)
{
    unlinkat(folder, USER_DRAFT, 0);
    int fd = openat(folder, USER_DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (fd < 0)
        return false;

    bool is_written = gpustat_write_all(fd, text->data, text->length) == 0 &&
                      fchown(fd, (uid_t)owner->runs[0]->uid, (gid_t)-1) == 0;
    return close(fd) == 0 && is_written && renameat(folder, USER_DRAFT, folder, owner->file) == 0;
}

int gpustat_save_users_sums(const struct gpustat_sample_dir *dir, const struct gpustat_sums *sums,
                            bool is_private, struct gpustat_error *error)
{
    struct gpustat_pool pool = {0};
    struct gpustat_buffer text = {0};
    struct gpustat_map files = {0};
    struct gpustat_groups owners = {0};

    /* Only root can give a file away. */
    if (is_private && geteuid() == 0)
        owners = find_owners(&pool, sums, &files);
    remove_other_users(dir->file.folder, &files);

    int result = 0;
    for (size_t i = 0; i < owners.count && result == 0; i++) {
        const struct owner *owner = owners.items[i];
        gpustat_buffer_truncate(&text, 0);
        gpustat_put_sums(&text, sums, owner->runs, owner->count);
        if (!hand_over(dir->file.folder, &text, owner))
            result = gpustat_fail(error, "cannot write %s in SampleDir: %s", owner->file,
                                  strerror(errno));
    }

    gpustat_buffer_release(&text);
    gpustat_pool_release(&pool);
    return result;
}
