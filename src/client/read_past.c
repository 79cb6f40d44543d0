/* Gets what the forecast learns from: the jobs that have lately ended, and the fair share of those
 * who have jobs. The past is handed about, and kept, as a snapshot that holds nothing else.
 * Whatever goes wrong with the past, the view still answers. */
#include "limits/policy.h"
#include "readers.h"
#include "sched/fit/fit.h"
#include "sched/will_run.h"
#include "slurm/libslurm.h"
#include "store/save.h"
#include "store/snapshot.h"
#include "util/files.h"
#include "util/map.h"
#include "util/text.h"
#include "util/units.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEPT_SECONDS = GPUSTAT_HOUR_SECONDS,
    /* So that not every question waits for a slurmdbd that hangs. */
    FAILURE_KEPT_SECONDS = 5 * GPUSTAT_MINUTE_SECONDS,
};

/* slurmdbd has half of the deadline, and is asked for no more once half of that is gone. */
#define PART_OF_DEADLINE 0.5

struct search {
    struct gpustat_reading *reading;
    struct gpustat_cluster *cluster;
    struct gpustat_buffer *text; /* what the client remembers */
};

static bool is_fresh(const struct gpustat_past *past, int64_t now)
{
    return llabs(now - past->until) <
           (past->flags & GPUSTAT_PAST_FAILED ? FAILURE_KEPT_SECONDS : KEPT_SECONDS);
}

/* Returns whether the snapshot had a past that will do. */
static bool take_from_text(const struct search *search, struct gpustat_span text)
{
    struct gpustat_cluster *cluster = search->cluster;
    struct gpustat_state state = {0};
    struct gpustat_error ignored = {0};
    if (text.length == 0 ||
        gpustat_parse_snapshot(search->reading->pool, text, "", &state, &ignored) < 0)
        state.cluster_count = 0;
    gpustat_error_clear(&ignored);

    for (size_t c = 0; c < state.cluster_count; c++) {
        const struct gpustat_cluster *other = &state.clusters[c];
        if (other->past && is_fresh(other->past, search->reading->inputs.state->time) &&
            strcmp(other->name, cluster->name) == 0 &&
            gpustat_span_is(gpustat_span_of(other->controller),
                            gpustat_span_of(cluster->controller).at))
            cluster->past = other->past;
    }
    return cluster->past != NULL;
}

static bool take_from_file(const struct search *search, const char *path)
{
    /* Opening a pipe could wait for ever. */
    struct stat status;
    if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;

    struct gpustat_buffer text = {0};
    struct gpustat_error ignored = {0};
    bool is_taken =
        gpustat_read_file(path, "cache", GPUSTAT_MAX_SNAPSHOT_BYTES, &text, &ignored) == 0 &&
        take_from_text(search, gpustat_buffer_span(&text));

    gpustat_error_clear(&ignored);
    gpustat_buffer_release(&text);
    return is_taken;
}

static void write_past(const struct search *search, struct gpustat_past *past,
                       struct gpustat_buffer *out)
{
    struct gpustat_cluster bare = {
        .name = search->cluster->name, .controller = search->cluster->controller, .past = past};
    struct gpustat_state state = {
        .time = past->until, .has_jobs = true, .cluster_count = 1, .clusters = &bare};

    gpustat_write_snapshot(&state, out);
}

static double seconds_for_slurmdbd(const struct search *search)
{
    return search->reading->settings->timeout.seconds * PART_OF_DEADLINE;
}

/* In the worker. */
static int send_past(void *context, int unused, struct gpustat_result *result,
                     struct gpustat_error *error)
{
    (void)unused;
    const struct search *search = context;
    struct gpustat_past past;

    if (gpustat_read_past_jobs(search->reading->client->slurm, search->reading->pool,
                               search->cluster, seconds_for_slurmdbd(search) * PART_OF_DEADLINE,
                               &past, error) < 0)
        return -1;
    write_past(search, &past, &result->out);
    return 0;
}

static void ask_slurmdbd(struct search *search)
{
    struct gpustat_worker worker = {
        .task = send_past, .context = search, .server = GPUSTAT_SLURMDBD};
    struct gpustat_result reply = {0};
    struct gpustat_error ignored = {0};

    if (gpustat_worker_call(&worker, 0, seconds_for_slurmdbd(search), &reply, &ignored) < 0) {
        int64_t now = search->reading->inputs.state->time;
        gpustat_buffer_truncate(&reply.out, 0);
        write_past(search,
                   &(struct gpustat_past){.flags = GPUSTAT_PAST_FAILED, .since = now, .until = now},
                   &reply.out);
    }

    gpustat_buffer_truncate(search->text, 0);
    gpustat_put_bytes(search->text, reply.out.data, reply.out.length);

    gpustat_worker_stop(&worker);
    gpustat_result_release(&reply);
    gpustat_error_clear(&ignored);
}

/* Makes the folder. NULL unless it is then this user's own. Root makes none in another's folder,
 * such as the home that sudo hands on. */
static const char *own_folder(struct gpustat_pool *pool, const char *parent, const char *name)
{
    struct stat status;
    if (!parent || *parent != '/' ||
        (geteuid() == 0 && stat(parent, &status) == 0 && status.st_uid))
        return NULL;

    const char *path = gpustat_print(pool, "%s/%s", parent, name);
    mkdir(path, S_IRWXU);
    return stat(path, &status) == 0 && status.st_uid == geteuid() ? path : NULL;
}

/* NULL if the user has no cache. */
static const char *own_cache_file(struct gpustat_pool *pool, const char *cluster)
{
    const char *folder = getenv("XDG_CACHE_HOME");
    if (folder && *folder == '/')
        mkdir(folder, S_IRWXU);
    else
        folder = own_folder(pool, getenv("HOME"), ".cache");

    folder = own_folder(pool, folder, "slurm-gpustat");
    return folder && !strchr(cluster, '/') ? gpustat_print(pool, "%s/past-%s.json", folder, cluster)
                                           : NULL;
}

static void find_past(struct search *search, bool may_ask)
{
    struct gpustat_reading *reading = search->reading;
    if (take_from_text(search, gpustat_buffer_span(search->text)))
        return;

    const char *path = own_cache_file(reading->pool, search->cluster->name);
    if (take_from_file(search, path) || take_from_file(search, reading->settings->cache.text) ||
        !may_ask)
        return;

    ask_slurmdbd(search);
    struct gpustat_error ignored = {0};
    if (take_from_text(search, gpustat_buffer_span(search->text)) && path)
        gpustat_save(path, gpustat_buffer_span(search->text),
                     (struct gpustat_secrecy){.is_private = true}, &(bool){false}, &ignored);
    gpustat_error_clear(&ignored);
}

static void list_users(struct gpustat_pool *pool, struct gpustat_map *seen,
                       const struct gpustat_job *jobs, size_t count, struct gpustat_list *users)
{
    for (size_t i = 0; i < count; i++)
        if (gpustat_set_add(pool, seen, jobs[i].user))
            gpustat_list_add(pool, users, jobs[i].user);
}

/* An answer of "now" needs only the associations of its own user. */
static int widen_policy(struct gpustat_reading *reading, size_t position,
                        struct gpustat_error *error)
{
    struct gpustat_pool *pool = reading->pool;
    const struct gpustat_cluster *cluster = &reading->inputs.state->clusters[position];
    struct gpustat_map seen = {0};
    struct gpustat_list users = {0};

    if (reading->query.request.user)
        gpustat_list_add(pool, &users, reading->query.request.user);
    list_users(pool, &seen, cluster->jobs, cluster->job_count, &users);
    if (cluster->past)
        list_users(pool, &seen, cluster->past->jobs, cluster->past->job_count, &users);

    int result = gpustat_begin_calls(reading->client, GPUSTAT_SLURMCTLD, error);
    if (result == 0)
        result = gpustat_widen_policy(reading->client->slurm, pool, &users, reading->inputs.state,
                                      position, error);
    if (gpustat_end_calls(reading->client, result, error) <= 0 || !reading->inputs.fit)
        return result;

    const struct gpustat_sched **sched = &reading->inputs.fit->scheds[position];
    *sched = gpustat_model_scheduler(pool, (*sched)->gpu_nodes, true);
    return 0;
}

int gpustat_read_past(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_state *state = reading->inputs.state;
    enum gpustat_past_wanted wanted = reading->entry->wants_past(&reading->inputs);

    /* A snapshot must give the same rows as Slurm would. */
    for (size_t c = 0; wanted == GPUSTAT_NO_PAST && c < state->cluster_count; c++)
        state->clusters[c].past = NULL;
    if (wanted == GPUSTAT_NO_PAST || state->file)
        return 0;

    for (size_t c = 0; c < state->cluster_count; c++) {
        struct gpustat_cluster *cluster = &state->clusters[c];
        if (!cluster->policy || !cluster->policy->has_accounting ||
            gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS))
            continue;

        find_past(&(struct search){reading, cluster, &reading->client->past},
                  wanted == GPUSTAT_PAST);
        if (wanted == GPUSTAT_PAST && widen_policy(reading, c, error) < 0)
            return -1;
    }
    return 0;
}
