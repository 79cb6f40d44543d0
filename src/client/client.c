/* A client's life, and its dealings with the program around it. */
#include "client.h"

#include "slurm/libslurm.h"

#include <dlfcn.h>
#include <stdlib.h>

static int check_site(const struct gpustat_client *client, struct gpustat_error *error)
{
    /* Inside srun, an admin's slip must not cost anyone the report. */
    if (client->site.problems.count && !client->is_embedded)
        return gpustat_fail(error, "%s", client->site.problems.items[0]);
    return 0;
}

void gpustat_drop_client(void *client)
{
    gpustat_client_close(client);
}

struct gpustat_client *gpustat_make_client(const struct gpustat_door *frontend,
                                           const struct gpustat_reader *readers, bool is_embedded,
                                           struct gpustat_error *error)
{
    GPUSTAT_BOUNDARY(error, NULL);
    struct gpustat_client *client = gpustat_checked(calloc(1, sizeof *client));
    GPUSTAT_ON_UNWIND(gpustat_drop_client, client);

    if (frontend)
        client->frontend = *frontend;
    client->readers = readers;
    client->is_embedded = is_embedded;

    gpustat_read_site_file(&client->pool, gpustat_slurm_conf_path(), &client->site);
    if (check_site(client, error) < 0) {
        gpustat_client_close(client);
        return NULL;
    }
    return client;
}

void gpustat_client_close(struct gpustat_client *client)
{
    if (!client)
        return;

    gpustat_worker_stop(&client->worker);
    gpustat_slurm_close(client->slurm);
    gpustat_buffer_release(&client->past);
    gpustat_pool_release(&client->pool);
    free(client);
}

static int turn_to(void *client, const char *server, struct gpustat_error *error)
{
    gpustat_end_calls(client, 0, error);
    return gpustat_begin_calls(client, server, error);
}

int gpustat_begin_calls(struct gpustat_client *client, const char *server,
                        struct gpustat_error *error)
{
    const struct gpustat_door *frontend = &client->frontend;

    client->is_in_calls = true;
    if (frontend->before_slurm && frontend->before_slurm(frontend->context, server, error) < 0)
        return -1;
    if (client->slurm)
        return 0;

    if (client->is_embedded)
        client->slurm = gpustat_slurm_open(RTLD_DEFAULT, error);
    else
        client->slurm = gpustat_load_slurm(error);
    if (!client->slurm)
        return -1;

    gpustat_slurm_on_turn(client->slurm, turn_to, client);
    if (frontend->captures_stderr)
        gpustat_log_rate_limit(client->slurm);
    return 0;
}

int gpustat_end_calls(struct gpustat_client *client, int result, struct gpustat_error *error)
{
    client->is_in_calls = false;
    if (client->frontend.after_slurm)
        client->frontend.after_slurm(client->frontend.context, result < 0 ? error : NULL);
    return result;
}

void gpustat_end_probes(void *context)
{
    const struct gpustat_client *client = context;

    if (client->frontend.after_probes)
        client->frontend.after_probes(client->frontend.context);
}

void gpustat_reset_client(void *context)
{
    struct gpustat_client *client = context;

    if (client->is_in_calls)
        gpustat_end_calls(client, 0, NULL);
    gpustat_worker_stop(&client->worker);
    gpustat_slurm_close(client->slurm);
    client->slurm = NULL;
    gpustat_buffer_release(&client->past);
}

void gpustat_tell_progress(const struct gpustat_client *client, const char *text)
{
    if (client->frontend.progress)
        client->frontend.progress(client->frontend.context, text);
}

double gpustat_client_least_interval(const struct gpustat_client *client)
{
    if (!client)
        return 0;
    return client->slurm ? gpustat_least_interval(client->slurm) : client->least_interval;
}
