/* What the worker does for a tab: it puts the tab's question to the client. */
#ifndef GPUSTAT_TOP_FETCH_H
#define GPUSTAT_TOP_FETCH_H

#include "client/frontend.h"

struct top_source {
    struct gpustat_client *client;
    const char *const *settings; /* as they were given to `top`; may be NULL */
    bool names_user;
    enum gpustat_escape escape;
};

/* A worker's task. `context` is a top_source, and the result's `out` a packed table. */
int top_fetch(void *context, int tab, struct gpustat_result *result, struct gpustat_error *error);

#endif
