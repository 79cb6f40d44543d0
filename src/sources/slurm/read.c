/* The calls to slurmctld that make up a state. */
#include "session.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* Hidden partitions are always fetched, and filtered by the survey: operators get them anyway. */
#define DETAILED (SHOW_ALL | SHOW_DETAIL)

/* Passing a reply's time back asks for a new one only if something has changed. */
#define SINCE(reply) ((reply) ? (reply)->last_update : 0)

static int unchanged_or_fail(struct gpustat_slurm *slurm, const void *old, const char *what,
                             struct gpustat_error *error)
{
    return old && errno == SLURM_NO_CHANGE_IN_DATA ? 0 : gpustat_slurm_fail(slurm, what, error);
}

static int load_site(struct gpustat_slurm *slurm, struct gpustat_replies *r,
                     struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    struct gpustat_replies fresh = {0};
    if (api->slurm_load_ctl_conf(SINCE(r->conf), &fresh.conf) == 0) {
        api->GPUSTAT_FREE_CONF(r->conf);
        r->conf = fresh.conf;
        r->knows_topology = false;
    } else if (unchanged_or_fail(slurm, r->conf, "configuration", error) < 0) {
        return -1;
    }
    if (api->slurm_load_node(SINCE(r->nodes), &fresh.nodes, DETAILED | SHOW_FUTURE) == 0) {
        api->slurm_free_node_info_msg(r->nodes);
        r->nodes = fresh.nodes;
    } else if (unchanged_or_fail(slurm, r->nodes, "nodes", error) < 0) {
        return -1;
    }
    if (api->slurm_load_partitions(SINCE(r->partitions), &fresh.partitions, SHOW_ALL) == 0) {
        api->slurm_free_partition_info_msg(r->partitions);
        r->partitions = fresh.partitions;
    } else if (unchanged_or_fail(slurm, r->partitions, "partitions", error) < 0) {
        return -1;
    }
    if (api->slurm_load_reservations(SINCE(r->reservations), &fresh.reservations) != 0)
        return unchanged_or_fail(slurm, r->reservations, "reservations", error);
    api->slurm_free_reservation_info_msg(r->reservations);
    r->reservations = fresh.reservations;
    return 0;
}

static int load_jobs(struct gpustat_slurm *slurm, struct gpustat_replies *r,
                     struct gpustat_error *error)
{
    job_info_msg_t *jobs = NULL;
    if (slurm->api.slurm_load_jobs(SINCE(r->jobs), &jobs, DETAILED | SHOW_LOCAL) != 0)
        return unchanged_or_fail(slurm, r->jobs, "jobs", error);
    slurm->api.slurm_free_job_info_msg(r->jobs);
    r->jobs = jobs;
    return 0;
}

/* Blocks change a count only beside a job that leaves room on its node, so the call waits for one.
 */
static void note_topology(const struct gpustat_conversion *c, struct gpustat_replies *replies)
{
    struct gpustat_cluster with_blocks = *c->cluster;
    with_blocks.flags |= GPUSTAT_HAS_BLOCKS;
    if (!replies->knows_topology && !gpustat_blocks_matter(c->cluster) &&
        gpustat_blocks_matter(&with_blocks)) {
        replies->has_blocks = gpustat_yaml_has_blocks(&c->slurm->api);
        replies->knows_topology = true;
    }

    if (replies->knows_topology && replies->has_blocks)
        c->cluster->flags |= GPUSTAT_HAS_BLOCKS;
}

static int read_cluster(struct gpustat_conversion *c, struct gpustat_replies *replies,
                        bool with_jobs, struct gpustat_error *error)
{
    if (load_site(c->slurm, replies, error) < 0 ||
        (with_jobs && load_jobs(c->slurm, replies, error) < 0))
        return -1;

    c->now = time(NULL);
    gpustat_convert_nodes(c);
    gpustat_convert_site(c);
    note_topology(c, replies);

    bool neighbours = !c->pool->failed && (gpustat_needs_neighbours(c->pool, c->cluster) ||
                                           gpustat_blocks_matter(c->cluster));
    if (neighbours && !with_jobs && load_jobs(c->slurm, replies, error) < 0)
        return -1;
    if (neighbours || with_jobs)
        gpustat_convert_jobs(c, with_jobs);
    if (neighbours && !c->pool->failed) {
        gpustat_note_neighbours(c->pool, c->cluster);
        gpustat_note_blocks(c->pool, c->cluster);
    }
    if (!with_jobs)
        c->cluster->job_count = 0;
    return c->pool->failed ? gpustat_no_memory(error) : 0;
}

static int check_remotes(const struct gpustat_items *remotes, const struct gpustat_list *names,
                         struct gpustat_error *error)
{
    for (size_t n = 0; n < names->count; n++) {
        bool found = remotes->count && strcmp(names->items[n], "all") == 0;
        for (size_t i = 0; i < remotes->count; i++)
            found |= !strcasecmp(((slurmdb_cluster_rec_t *)remotes->at[i])->name, names->items[n]);
        if (!found)
            return gpustat_fail(error,
                                "cannot find cluster '%s'; -M needs a running slurmdbd at which "
                                "it is registered, see 'sacctmgr list clusters'",
                                names->items[n]);
    }
    return 0;
}

static int find_clusters(struct gpustat_slurm *slurm, const struct gpustat_list *names,
                         struct gpustat_error *error)
{
    struct gpustat_items remotes = {0};
    if (names->count) {
        const char *list =
            gpustat_list_has(names, "all") ? "all" : gpustat_list_join(&slurm->pool, names, ",");
        if (!slurm->remotes)
            slurm->remotes = slurm->api.slurmdb_get_info_cluster((char *)list);
        remotes = gpustat_items_of(slurm, &slurm->pool, slurm->remotes);
        if (check_remotes(&remotes, names, error) < 0)
            return -1;
    }
    size_t count = remotes.count ? remotes.count : 1;
    slurm->replies = gpustat_alloc(&slurm->pool, count, sizeof *slurm->replies);
    if (!slurm->replies)
        return gpustat_no_memory(error);
    slurm->count = count;
    for (size_t i = 0; i < remotes.count; i++)
        slurm->replies[i].remote = remotes.at[i];
    return 0;
}

static int begin_state(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                       const struct gpustat_list *clusters, struct gpustat_state *state,
                       struct gpustat_error *error)
{
    if (slurm->count == 0 && find_clusters(slurm, clusters, error) < 0)
        return -1;
    *state = (struct gpustat_state){
        .time = time(NULL),
        .has_hidden = true,
        .cluster_count = slurm->count,
        .clusters = gpustat_alloc(pool, slurm->count, sizeof *state->clusters),
    };
    return state->clusters ? 0 : gpustat_no_memory(error);
}

int gpustat_slurm_read(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                       const struct gpustat_list *clusters, bool with_jobs,
                       struct gpustat_state *state, struct gpustat_error *error)
{
    int result = begin_state(slurm, pool, clusters, state, error);
    slurmdb_cluster_rec_t *previous = *slurm->api.working_cluster_rec;
    for (size_t i = 0; result == 0 && i < slurm->count; i++) {
        struct gpustat_conversion c = {slurm, pool, &slurm->replies[i], &state->clusters[i],
                                       0,     NULL};
        *slurm->api.working_cluster_rec = slurm->replies[i].remote;
        result = read_cluster(&c, &slurm->replies[i], with_jobs, error);
        state->time = c.now;
    }
    *slurm->api.working_cluster_rec = previous;
    state->has_jobs = with_jobs;
    return result;
}

int gpustat_slurm_read_job(struct gpustat_slurm *slurm, struct gpustat_pool *pool, uint32_t job_id,
                           struct gpustat_state *state, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    if (begin_state(slurm, pool, &(struct gpustat_list){0}, state, error) < 0)
        return -1;
    struct gpustat_replies *r = slurm->replies;
    if (gpustat_load_job(api, &r->jobs, job_id, DETAILED) != 0)
        return gpustat_slurm_fail(slurm, "job", error);
    uint32_t leader = r->jobs->record_count == 1 ? r->jobs->job_array->het_job_id : 0;
    /* Only the leader's id brings all components, and srun may name any of them. */
    if (leader && leader != job_id) {
        api->slurm_free_job_info_msg(r->jobs);
        r->jobs = NULL;
        if (gpustat_load_job(api, &r->jobs, leader, DETAILED) != 0)
            return gpustat_slurm_fail(slurm, "job", error);
    }
    slurm_job_info_t *job = r->jobs->job_array;
    /* Most jobs have one node, and then the controller need not pack them all. */
    bool single = r->jobs->record_count == 1 && job->num_nodes == 1 && job->nodes &&
                  job->node_inx && job->node_inx[0] >= 0;
    if ((single ? api->slurm_load_node_single(&r->nodes, job->nodes, DETAILED)
                : api->slurm_load_node(0, &r->nodes, DETAILED)) != 0)
        return gpustat_slurm_fail(slurm, "nodes", error);
    if (single)
        job->node_inx[0] = job->node_inx[1] = 0;
    struct gpustat_conversion c = {slurm, pool, r, state->clusters, state->time, NULL};
    gpustat_convert_nodes(&c);
    gpustat_convert_jobs(&c, true);
    state->clusters->name = api->slurm_conf->cluster_name;
    state->has_jobs = true;
    return pool->failed ? gpustat_no_memory(error) : 0;
}
