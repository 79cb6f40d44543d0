/* The SPANK plugins of this machine's sbatch. */
#include "libslurm.h"
#include "util/files.h"
#include "util/pool.h"
#include "util/text.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#define MAX_BYTES ((size_t)1 << 20)
#define MOST_FILES 64

static const char *beside(struct gpustat_pool *pool, const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');

    if (*name == '/' || !slash)
        return name;
    return gpustat_print(pool, "%.*s/%s", (int)(slash - file), file, name);
}

static void add_included(struct gpustat_pool *pool, struct gpustat_list *files, const char *pattern)
{
    glob_t found = {0};

    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            gpustat_list_add(pool, files, gpustat_copy_of(pool, found.gl_pathv[i]));
    globfree(&found);
}

static void read_lines(struct gpustat_pool *pool, const char *path, struct gpustat_span text,
                       struct gpustat_list *files, struct gpustat_spank_plugins *plugins)
{
    for (struct gpustat_span rest, line; gpustat_span_next(&text, '\n', &rest);) {
        if (!gpustat_span_next(&rest, '#', &line) || !(line = gpustat_span_trim(line)).length)
            continue;

        if (gpustat_span_skip(&line, "include")) {
            line = gpustat_span_trim(line);
            add_included(pool, files, beside(pool, path, gpustat_copy(pool, line.at, line.length)));
        } else if (memmem(line.at, line.length, "gpustat", strlen("gpustat"))) {
            plugins->may_have_ours = true;
        } else {
            plugins->may_have_others = true;
        }
    }
}

struct gpustat_spank_plugins gpustat_find_spank_plugins(struct gpustat_pool *pool, const char *path)
{
    static const struct gpustat_spank_plugins unknown = {true, true};
    struct gpustat_spank_plugins plugins = {0};
    struct gpustat_list files = {0};

    /* A configless client gets its files from the controller. */
    const char *conf = gpustat_slurm_conf_path();
    if (access(conf, R_OK) < 0)
        return unknown;

    gpustat_list_add(pool, &files, beside(pool, conf, path ? path : "plugstack.conf"));
    for (size_t i = 0; i < files.count; i++) {
        struct gpustat_buffer text = {0};
        struct gpustat_error ignored = {0};
        if (access(files.items[i], F_OK) < 0 && errno == ENOENT)
            continue;

        if (i == MOST_FILES ||
            gpustat_read_file(files.items[i], "", MAX_BYTES, &text, &ignored) < 0)
            plugins = unknown;
        read_lines(pool, files.items[i], gpustat_buffer_span(&text), &files, &plugins);

        gpustat_buffer_release(&text);
        gpustat_error_clear(&ignored);
        if (plugins.may_have_ours && plugins.may_have_others)
            break;
    }
    return plugins;
}
