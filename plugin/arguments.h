/* The arguments on the plugin's line in plugstack.conf. */
#ifndef GPUSTAT_PLUGIN_ARGUMENTS_H
#define GPUSTAT_PLUGIN_ARGUMENTS_H

#include "client/frontend.h"

/* As SPANK gives them. They last as long as the plugin. */
struct gpustat_plugstack {
    int count;
    char **words;
};

struct gpustat_plugin_arguments {
    struct gpustat_list defaults; /* for the client: "name=value", ended by NULL */
    double timeout;
    const char *warning; /* about a wrong one, which is ignored; or NULL */
};

struct gpustat_plugin_arguments gpustat_read_plugstack(struct gpustat_pool *pool,
                                                       struct gpustat_plugstack line);

#endif
