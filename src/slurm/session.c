/* Binding libslurm, and what a session remembers. */
#include "session.h"

#include "libslurm.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QUOTED(name) #name

const char *gpustat_slurm_release(struct gpustat_pool *pool)
{
    return gpustat_print(pool, "%d.%02d", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                         SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER));
}

int gpustat_slurm_release_number(void)
{
    return SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100 +
           SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER);
}

static bool bind_symbols(struct gpustat_slurm_api *api, void *library)
{
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {
#define ENTRY(name) {QUOTED(name), offsetof(struct gpustat_slurm_api, name)},
        GPUSTAT_SLURM_SYMBOLS(ENTRY)
#undef ENTRY
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return false;
        memcpy((char *)api + symbols[i].offset, &address, sizeof address);
    }
    return true;
}

struct gpustat_slurm *gpustat_slurm_open(void *library, struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = gpustat_checked(calloc(1, sizeof *slurm));

    /* The layout of every record changes between releases. */
    if (bind_symbols(&slurm->api, library) &&
        SLURM_VERSION_MAJOR(slurm->api.slurm_api_version()) == GPUSTAT_SLURM_API)
        return slurm;

    gpustat_error_set(error, GPUSTAT_FAILURE,
                      "this program was built for Slurm %s, but libslurm is of another "
                      "release; " GPUSTAT_REBUILD,
                      gpustat_slurm_release(&slurm->pool));
    gpustat_slurm_close(slurm);
    return NULL;
}

void gpustat_slurm_on_turn(struct gpustat_slurm *slurm, gpustat_turn_hook *hook, void *context)
{
    slurm->on_turn = hook;
    slurm->context = context;
}

int gpustat_turn_to_slurmctld(struct gpustat_slurm *slurm, struct gpustat_error *error)
{
    return slurm->on_turn(slurm->context, GPUSTAT_SLURMCTLD, error);
}

/* slurmdbd's plugin calls functions that libslurm does not export, and the loader then ends the
 * process: when slurmdbd goes away in the middle of a call, and from 26.05 on when it is asked for
 * its settings. Slurm's own commands take them from this library, which lies among the plugins. */
void gpustat_complete_libslurm(struct gpustat_slurm *slurm)
{
    struct gpustat_span folders = gpustat_span_of(slurm->api.slurm_conf->plugindir);

    for (struct gpustat_span folder; !dlsym(RTLD_DEFAULT, "slurmdbd_msg_type_2_str") &&
                                     gpustat_span_next(&folders, ':', &folder);)
        dlopen(gpustat_print(&slurm->pool, "%.*s/libslurmfull.so", GPUSTAT_SPAN_ARGS(folder)),
               RTLD_LAZY | RTLD_GLOBAL);
}

int gpustat_turn_to_slurmdbd(struct gpustat_slurm *slurm, struct gpustat_error *error)
{
    gpustat_complete_libslurm(slurm);
    return slurm->on_turn(slurm->context, GPUSTAT_SLURMDBD, error);
}

void gpustat_forget_replies(struct gpustat_slurm *slurm)
{
    const struct gpustat_slurm_api *api = &slurm->api;

    for (size_t i = 0; i < slurm->count; i++) {
        const struct gpustat_replies *replies = &slurm->replies[i];

        /* Only after work that was abandoned. */
        if (replies->remote && *api->working_cluster_rec == replies->remote)
            *api->working_cluster_rec = NULL;

        api->GPUSTAT_FREE_CONF(replies->conf);
        api->slurm_free_node_info_msg(replies->nodes);
        api->slurm_free_partition_info_msg(replies->partitions);
        api->slurm_free_reservation_info_msg(replies->reservations);
        gpustat_free_jobs(api, replies->jobs);
        api->slurm_free_assoc_mgr_info_msg(replies->limits);
        api->slurm_free_assoc_mgr_info_msg(replies->narrow_limits);
    }
    if (slurm->remotes)
        api->slurm_list_destroy(slurm->remotes);

    gpustat_pool_release(&slurm->read_pool);
    slurm->subject = NULL;
    slurm->remotes = NULL;
    slurm->replies = NULL;
    slurm->count = 0;
}

void gpustat_slurm_close(struct gpustat_slurm *slurm)
{
    if (!slurm)
        return;

    gpustat_forget_replies(slurm);
    gpustat_pool_release(&slurm->pool);
    free(slurm);
}

bool gpustat_is_admin(const slurm_conf_t *conf)
{
    return geteuid() == 0 || geteuid() == conf->slurm_user_id;
}

bool gpustat_uses_slurmdbd(const slurm_conf_t *conf)
{
    return conf->accounting_storage_type && strstr(conf->accounting_storage_type, "slurmdbd");
}

const char *gpustat_controller_of(struct gpustat_pool *pool, const slurm_conf_t *conf)
{
    const char *host = "";
    if (conf->control_cnt && conf->control_machine[0])
        host = conf->control_machine[0];

    return gpustat_print(pool, "%s:%u", host, conf->slurmctld_port);
}

bool gpustat_slurm_is_local(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                            const struct gpustat_cluster *cluster)
{
    const slurm_conf_t *conf = slurm->api.slurm_conf;
    if (!conf->cluster_name || !cluster->controller)
        return false;

    return strcmp(conf->cluster_name, cluster->name) == 0 &&
           strcmp(gpustat_controller_of(pool, conf), cluster->controller) == 0;
}

const char *gpustat_user_name(struct gpustat_slurm *slurm, uint32_t uid)
{
    struct gpustat_span key = {(const char *)&uid, sizeof uid};
    const char *name = gpustat_map_get(&slurm->user_names, key);
    if (name)
        return name;

    struct passwd entry;
    struct passwd *found = NULL;
    char storage[16384];
    if (getpwuid_r(uid, &entry, storage, sizeof storage, &found) == 0 && found)
        name = gpustat_print(&slurm->pool, "%s", found->pw_name);
    else
        name = gpustat_print(&slurm->pool, "%u", uid);

    gpustat_map_put(&slurm->pool, &slurm->user_names, key, name);
    return name;
}

struct gpustat_items gpustat_items_of(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                      void *list)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    struct gpustat_items items = {0};
    if (!list)
        return items;

    size_t count = (size_t)api->slurm_list_count(list);
    items.at = gpustat_alloc(pool, count, sizeof(void *));

    void *iterator = api->slurm_list_iterator_create(list);
    while (items.count < count && (items.at[items.count] = api->slurm_list_next(iterator)))
        items.count++;
    api->slurm_list_iterator_destroy(iterator);
    return items;
}

/* Slurm's defaults: so many tokens every so many seconds. */
#define REFILL_RATE 2
#define REFILL_PERIOD 1
/* Configuration, nodes, partitions and reservations. */
#define SITE_CALLS 4

void gpustat_log_rate_limit(const struct gpustat_slurm *slurm)
{
    gpustat_log_verbosely(&slurm->api);
}

static double parameter(const char *parameters, const char *prefix, int64_t fallback)
{
    struct gpustat_span text = gpustat_span_of(strcasestr(parameters, prefix));
    int64_t value = 0;

    if (text.length) {
        text = gpustat_span_of(text.at + strlen(prefix));
        gpustat_span_digits(&text, &value);
    }
    return (double)(value > 0 ? value : fallback);
}

static double interval_for(const struct gpustat_replies *replies)
{
    const slurm_conf_t *conf = replies->conf;
    const char *parameters = conf ? conf->slurmctld_params : NULL;
    if (!parameters || !strcasestr(parameters, "rl_enable") || !GPUSTAT_HAS_RATE_LIMIT)
        return 0;

    /* The controller exempts them. */
    if (gpustat_is_admin(conf))
        return 0;

    double calls = replies->jobs ? SITE_CALLS + 1 : SITE_CALLS;
    double calls_a_second = parameter(parameters, "rl_refill_rate=", REFILL_RATE) /
                            parameter(parameters, "rl_refill_period=", REFILL_PERIOD);

    /* Half of the calls are left for the user's other commands. */
    return 2 * calls / calls_a_second;
}

double gpustat_least_interval(const struct gpustat_slurm *slurm)
{
    double longest = 0;
    for (size_t i = 0; slurm && i < slurm->count; i++)
        longest = fmax(longest, interval_for(&slurm->replies[i]));
    return longest;
}

void gpustat_learn_addresses(const struct gpustat_slurm *slurm)
{
    const node_info_msg_t *nodes = slurm->replies->nodes;

    for (size_t i = 0; i < nodes->record_count; i++) {
        const node_info_t *node = &nodes->node_array[i];
        if (node->name && node->node_addr && node->node_hostname)
            slurm->api.slurm_reset_alias(node->name, node->node_addr, node->node_hostname);
    }
}

/* Slurm lets no user ping a node, but the owner of a job may ask for its processes. A job without a
 * batch step on the node gets a refusal, which is an answer too. */
bool gpustat_slurmd_answers(const struct gpustat_slurm *slurm, const char *node, int64_t job_id)
{
    slurm_step_id_t step = {
        .job_id = (uint32_t)job_id, .step_id = SLURM_BATCH_SCRIPT, .step_het_comp = NO_VAL};
    job_step_pids_response_msg_t *pids = NULL;

    int result = slurm->api.slurm_job_step_get_pids(&step, (char *)node, &pids);
    return result == SLURM_SUCCESS || result == ESLURM_INVALID_JOB_ID;
}
