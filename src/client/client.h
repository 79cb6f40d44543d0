/* The insides of a client, and of one run. */
#ifndef GPUSTAT_CLIENT_CLIENT_H
#define GPUSTAT_CLIENT_CLIENT_H

#include "client/settings/table.h"
#include "client/worker/worker.h"
#include "frontend.h"
#include "gpustat/gpustat.h"
#include "slurm/libslurm.h"
#include "util/map.h"
#include "views/view.h"

/* One run, while its inputs are read. */
struct gpustat_reading {
    struct gpustat_client *client;
    const struct gpustat_view_entry *entry;
    const struct gpustat_settings *settings;
    unsigned needs;
    struct gpustat_query query; /* a reader may complete it, as with a default period */

    struct gpustat_pool *pool;     /* the report's */
    struct gpustat_report *report; /* a reader sets its warnings, time and privacy */
    struct gpustat_inputs inputs;
};

/* Reads one kind of input. */
struct gpustat_reader {
    enum gpustat_needs need;
    int (*read)(struct gpustat_reading *reading, struct gpustat_error *error);
};

struct gpustat_client {
    struct gpustat_door frontend;
    bool is_embedded;
    bool is_in_calls;
    const struct gpustat_reader *readers; /* a zeroed one ends them */

    struct gpustat_pool pool;
    struct gpustat_site site;
    struct gpustat_slurm *slurm;     /* NULL until a view needs it */
    struct gpustat_list spared_jobs; /* those in which `live` starts no more steps */
    struct gpustat_buffer past;      /* the last that slurmdbd sent */

    /* For a program that keeps no deadline of its own. */
    struct gpustat_worker worker;
    uint64_t questions;       /* made so far, to number them */
    uint64_t worker_question; /* the one that the worker runs */
    double least_interval;    /* as the worker told it */
};

struct gpustat_client *gpustat_make_client(const struct gpustat_door *frontend,
                                           const struct gpustat_reader *readers, bool is_embedded,
                                           struct gpustat_error *error);

/* Calls to Slurm go between these two. The first tells the front end, and makes client->slurm
 * ready. The second is called even if the first failed, and passes `result` on. */
int gpustat_begin_calls(struct gpustat_client *client, const char *server,
                        struct gpustat_error *error);
int gpustat_end_calls(struct gpustat_client *client, int result, struct gpustat_error *error);

/* The context of these three is a client. The first tells the front end. */
void gpustat_end_probes(void *context);
/* After a run that was abandoned: ends its calls, and drops what may be half read. */
void gpustat_reset_client(void *context);
/* Closes it. */
void gpustat_drop_client(void *client);

void gpustat_tell_progress(const struct gpustat_client *client, const char *text);

/* A run in the client's worker, for a program that keeps no deadline of its own. libslurm can then
 * neither hold that program up, nor end it, nor write to its stderr. */

bool gpustat_needs_worker(const struct gpustat_client *client,
                          const struct gpustat_question *question);

/* Gives the report as gpustat_pack_report has it. */
int gpustat_run_apart(struct gpustat_client *client, const struct gpustat_question *question,
                      struct gpustat_buffer *packed, struct gpustat_error *error);

#endif
