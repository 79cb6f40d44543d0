/* From a setting's text to its value. */
#ifndef GPUSTAT_CLIENT_SETTINGS_VALUE_H
#define GPUSTAT_CLIENT_SETTINGS_VALUE_H

#include "views/settings.h"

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

#endif
