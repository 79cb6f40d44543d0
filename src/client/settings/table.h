/* Reading settings: their values, and the site file. */
#ifndef GPUSTAT_CLIENT_SETTINGS_TABLE_H
#define GPUSTAT_CLIENT_SETTINGS_TABLE_H

#include "cluster/gpu_model.h"
#include "views/settings.h"

/* From a setting's text to its value. */

/* Takes the text, which it borrows, unless the value was set by something stronger. */
void gpustat_offer_value(struct gpustat_pool *pool, struct gpustat_value *value,
                         const struct gpustat_setting *setting, const char *text,
                         enum gpustat_set_by set_by);

/* Fills the typed member from the text. `label` is how the setting was spelled, for the message. */
int gpustat_parse_value(struct gpustat_pool *pool, struct gpustat_value *value, const char *label,
                        struct gpustat_error *error);

/* Fails, naming the forms that the flag takes. */
int gpustat_refuse_value(const struct gpustat_value *value, const char *forms,
                         struct gpustat_error *error);

/* "a, b or c", from a comma list. */
const char *gpustat_alternatives(struct gpustat_pool *pool, const char *commas);

/* gpustat.conf: a site's own defaults, and what its GPU types mean. */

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
