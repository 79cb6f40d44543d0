/* Finds and starts libslurm, for a program that is not one of Slurm's own. */
#include "libslurm.h"
#include "session.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where slurmd or sackd keeps the configuration of a configless cluster. */
#define CONFIGLESS_CONF "/run/slurm/conf/slurm.conf"

/* Slurm sets SLURM_CONF to such a copy inside srun, and for jobs. */
static bool is_configless_copy(const char *path)
{
    return strcmp(path, CONFIGLESS_CONF) == 0 || strstr(path, "/conf-cache/slurm.conf");
}

const char *gpustat_slurm_conf_path(void)
{
    const char *path = getenv("SLURM_CONF");
    if (path && !is_configless_copy(path))
        return path;
    return GPUSTAT_SLURM_CONF;
}

bool gpustat_has_slurm_conf(void)
{
    if (getenv("SLURM_CONF") || getenv("SLURM_CONF_SERVER"))
        return true;
    return access(GPUSTAT_SLURM_CONF, R_OK) == 0 || access(CONFIGLESS_CONF, R_OK) == 0;
}

/* libslurm waits a minute for a missing file to appear. */
static int check_slurm_conf(struct gpustat_error *error)
{
    const char *path = getenv("SLURM_CONF");
    if (!path)
        return 0;

    struct stat status;
    if (access(path, R_OK) == 0 && stat(path, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return 0;
        errno = EISDIR;
    }
    return gpustat_fail(error,
                        "cannot read SLURM_CONF '%s': %s; point it at the cluster's slurm.conf, or "
                        "unset it",
                        path, strerror(errno));
}

static void *open_library(struct gpustat_error *error)
{
    /* Global, because Slurm's plugins take their symbols from it. */
    const int flags = RTLD_LAZY | RTLD_GLOBAL;

    /* The one built against comes first: another of the same name has its own plugins and its own
     * place for slurm.conf. */
    void *library = dlopen(GPUSTAT_SLURM_LIBDIR "/" GPUSTAT_SLURM_SONAME, flags);
    if (!library)
        library = dlopen(GPUSTAT_SLURM_SONAME, flags);
    if (library)
        return library;

    struct gpustat_pool pool = {0};
    gpustat_error_set(error, GPUSTAT_FAILURE,
                      "this program was built for Slurm %s, whose library is not here "
                      "(%s); " GPUSTAT_REBUILD,
                      gpustat_slurm_release(&pool), dlerror());
    gpustat_pool_release(&pool);
    return NULL;
}

struct gpustat_slurm *gpustat_load_slurm(struct gpustat_error *error)
{
    void *library = open_library(error);
    if (!library)
        return NULL;

    struct gpustat_slurm *slurm = gpustat_slurm_open(library, error);
    if (!slurm)
        return NULL;

    /* libslurm has one configuration for the whole process. */
    if (slurm->api.slurm_conf->cluster_name)
        return slurm;

    if (check_slurm_conf(error) < 0) {
        gpustat_slurm_close(slurm);
        return NULL;
    }
    slurm->api.slurm_init(NULL);
    return slurm;
}
