/* gpustat.conf: a site's own defaults, and what its GPU types mean. */
#ifndef GPUSTAT_CLIENT_SETTINGS_SITE_FILE_H
#define GPUSTAT_CLIENT_SETTINGS_SITE_FILE_H

#include "cluster/site_types.h"

#define GPUSTAT_MAX_SITE_FILE_BYTES ((size_t)1 << 20)
#define GPUSTAT_MAX_SITE_TYPES 1000

/* Start it zeroed. */
struct gpustat_site {
    struct gpustat_list settings; /* "min-cpus=4", each with a valid value */
    struct gpustat_site_types types;
    struct gpustat_list problems; /* a message for each wrong line, which is left out whole */
};

/* Reads SLURM_GPUSTAT_CONF or else, if it exists, the gpustat.conf beside `slurm_conf`. A file that
 * cannot be read is a problem too. */
void gpustat_read_site_file(struct gpustat_pool *pool, const char *slurm_conf,
                            struct gpustat_site *site);
/* `name` is the file's, for messages. */
void gpustat_parse_site_file(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                             struct gpustat_site *site);

#endif
