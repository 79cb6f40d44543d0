/* The connection to slurmdbd, and the ids of its TRES. */
#include "database.h"
#include "util/signals.h"

#include "acct/usage_table.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define INTERVAL_MS 1

static void switch_on(int socket, int option)
{
    setsockopt(socket, IPPROTO_TCP, option, &(int){1}, sizeof(int));
}

/* The kernel drops TCP_QUICKACK with each request that is sent, in the middle of libslurm's call.
 */
static void *keep_acknowledging(void *context)
{
    const struct gpustat_prompter *prompter = context;
    struct pollfd stop = {.fd = prompter->stop, .events = POLLIN};

    while (poll(&stop, 1, INTERVAL_MS) == 0)
        switch_on(prompter->socket, TCP_QUICKACK);
    return NULL;
}

/* Right before connecting: libslurm does not tell its socket, which will be the next descriptor. */
static void expect_socket(struct gpustat_prompter *prompter)
{
    *prompter = (struct gpustat_prompter){.stop = eventfd(0, EFD_CLOEXEC)};

    prompter->socket = eventfd(0, EFD_CLOEXEC);
    close(prompter->socket);
}

static bool is_connected_to(int socket, uint16_t port)
{
    /* The port is in the same place for both versions of IP. */
    struct sockaddr_in6 peer = {0};
    socklen_t size = sizeof peer;

    return getpeername(socket, (struct sockaddr *)&peer, &size) == 0 &&
           peer.sin6_family != AF_UNIX && ntohs(peer.sin6_port) == port;
}

/* Does nothing unless that descriptor is connected to the port. */
static void start_prompting(struct gpustat_prompter *prompter, uint16_t port)
{
    if (prompter->stop < 0 || !is_connected_to(prompter->socket, port))
        return;
    switch_on(prompter->socket, TCP_NODELAY);

    prompter->is_running = gpustat_start_thread(&prompter->thread, keep_acknowledging, prompter);
}

static void stop_prompting(struct gpustat_prompter *prompter)
{
    if (prompter->is_running) {
        eventfd_write(prompter->stop, 1);
        pthread_join(prompter->thread, NULL);
    }
    if (prompter->stop >= 0)
        close(prompter->stop);
}

int gpustat_connect(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;

    gpustat_complete_libslurm(database->slurm);
    database->clusters = api->slurm_list_create(NULL);
    expect_socket(&database->prompter);

    /* With slurmdbd down this still succeeds, and the first query fails. */
    uint16_t connection_flags = 0;
    database->connection = api->slurmdb_connection_get(&connection_flags);
    if (!database->connection)
        return gpustat_fail_to_ask(database, error);

    start_prompting(&database->prompter, api->slurm_conf->accounting_storage_port);
    return 0;
}

void gpustat_disconnect(void *context)
{
    struct gpustat_database *database = context;
    const struct gpustat_slurm_api *api = &database->slurm->api;

    stop_prompting(&database->prompter);
    if (database->connection)
        api->slurmdb_connection_close(&database->connection);

    api->slurm_list_destroy(database->clusters);
    if (database->users)
        api->slurm_list_destroy(database->users);
}

int gpustat_read_tres_ids(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->table->pool;

    slurmdb_tres_cond_t condition;
    api->slurmdb_init_tres_cond(&condition, false);
    gpustat_begin_query(database);
    void *list = api->slurmdb_tres_get(database->connection, &condition);
    if (!list)
        return gpustat_fail_to_ask(database, error);

    struct gpustat_items records = gpustat_items_of(database->slurm, pool, list);
    for (size_t i = 0; i < records.count; i++)
        gpustat_note_tres_id(pool, &database->tres, records.at[i]);
    api->slurm_list_destroy(list);
    return 0;
}

void gpustat_begin_query(const struct gpustat_database *database)
{
    const struct gpustat_usage_table *table = database->table;
    if (table->progress)
        table->progress(table->context, database->runs, database->share_read);

    /* libslurm leaves errno as it is when the connection breaks. */
    errno = 0;
}

struct gpustat_recorded_cluster *gpustat_recorded_cluster(const struct gpustat_database *database,
                                                          const char *name)
{
    for (size_t i = 0; i < database->table->clusters.count; i++)
        if (gpustat_span_is(gpustat_span_of(name), database->recorded[i].name))
            return &database->recorded[i];
    return NULL;
}

int gpustat_fail_to_ask(const struct gpustat_database *database, struct gpustat_error *error)
{
    if (errno == ESLURM_ACCESS_DENIED)
        return gpustat_fail(error, "slurmdbd denies you its job records; ask an admin to run this");

    if (errno == SLURM_PROTOCOL_AUTHENTICATION_ERROR || errno == ESLURM_AUTH_CRED_INVALID)
        return gpustat_fail(error, "%s", gpustat_auth_advice(database->slurm));

    return gpustat_fail(error, "cannot reach slurmdbd: %s; check it with 'sacctmgr list clusters'",
                        errno > 0 ? database->slurm->api.slurm_strerror(errno)
                                  : "the connection was lost");
}

slurmdb_job_cond_t gpustat_job_condition(const struct gpustat_database *database, int64_t from,
                                         int64_t to)
{
    slurmdb_job_cond_t condition = {
        .cluster_list = database->clusters,
        .userid_list = database->users,
        /* Left at 0, this would be a filter too. */
        .db_flags = SLURMDB_JOB_FLAG_NOTSET,
        /* Also the earlier runs of requeued jobs, and with times that are not clipped. */
        .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC,
        /* 0 would mean midnight. */
        .usage_start = gpustat_max(1, from),
        .usage_end = to,
    };

    /* slurmdbd makes one more query for the steps of each job. */
    if (!database->tres.gpuutil || !gpustat_needs_steps(database->table))
        condition.flags |= JOBCOND_FLAG_NO_STEP;
    return condition;
}

/* Finds the ids of the GPU TRES, and their values in a job's numeric TRES text. */

static void add_type(struct gpustat_pool *pool, struct gpustat_tres_ids *ids, int64_t id,
                     struct gpustat_span type)
{
    struct gpustat_typed_tres *added = GPUSTAT_APPEND(pool, ids->types, ids->type_count);

    added->id = id;
    added->type = gpustat_copy(pool, type.at, type.length);
}

void gpustat_note_tres_id(struct gpustat_pool *pool, struct gpustat_tres_ids *ids,
                          const slurmdb_tres_rec_t *tres)
{
    if (!gpustat_span_is(gpustat_span_of(tres->type), "gres"))
        return;

    struct gpustat_span name = gpustat_span_of(tres->name);
    if (gpustat_span_is(name, "gpu"))
        ids->gpu = tres->id;
    else if (gpustat_span_is(name, "gpuutil"))
        ids->gpuutil = tres->id;
    else if (gpustat_span_is(name, "gpumem"))
        ids->gpumem = tres->id;
    else if (gpustat_span_skip(&name, "gpu:"))
        add_type(pool, ids, tres->id, name);
}

int64_t gpustat_tres_value(const char *text, int64_t id)
{
    if (id == 0)
        return -1;

    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_span item;
    while (gpustat_span_next(&rest, ',', &item)) {
        int64_t key = 0;
        if (!gpustat_span_digits(&item, &key) || key != id || !gpustat_span_skip(&item, "="))
            continue;

        /* Slurm's "none" is NO_VAL64, which has too many digits to pass for a number. */
        int64_t value = 0;
        if (!gpustat_span_number(item, &value))
            return -1;
        return value;
    }
    return -1;
}

int64_t gpustat_gpus_by_ids(const struct gpustat_tres_ids *ids, const char *text)
{
    int64_t typed = 0;
    for (size_t i = 0; i < ids->type_count; i++)
        typed += gpustat_max(0, gpustat_tres_value(text, ids->types[i].id));

    /* gres/gpu includes the typed ones, but a site may track only those. */
    return gpustat_max(typed, gpustat_tres_value(text, ids->gpu));
}

struct gpustat_gpu_mix gpustat_types_by_ids(struct gpustat_pool *pool,
                                            const struct gpustat_tres_ids *ids, const char *text)
{
    struct gpustat_gpu_mix mix = {0};

    for (size_t i = 0; i < ids->type_count; i++) {
        int64_t gpus = gpustat_tres_value(text, ids->types[i].id);
        if (gpus > 0)
            gpustat_add_gpus(pool, &mix,
                             (struct gpustat_typed_gpus){.type = ids->types[i].type, .gpus = gpus});
    }
    return mix;
}
