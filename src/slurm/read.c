/* The calls to slurmctld that make up a state. */
#include "cluster/lookup.h"
#include "cluster/schedule.h"
#include "libslurm.h"
#include "session.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* Hidden partitions are always fetched, and filtered later: operators get them anyway. Only
 * with SHOW_DETAIL does Slurm say which GRES are in use. */
#define DETAILED (SHOW_ALL | SHOW_DETAIL)

/* Passing a reply's time back asks for a new one only if something has changed. */
#define SINCE(reply) ((reply) ? (reply)->last_update : 0)

/* Slurm says that nothing has changed by failing. */
static int unchanged_or_fail(struct gpustat_slurm *slurm, const void *old, const char *what,
                             struct gpustat_error *error)
{
    if (old && errno == SLURM_NO_CHANGE_IN_DATA)
        return 0;
    return gpustat_slurm_fail(slurm, what, error);
}

static int load_configuration(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                              struct gpustat_error *error)
{
    slurm_conf_t *fresh = NULL;
    if (slurm->api.slurm_load_ctl_conf(SINCE(replies->conf), &fresh) != 0)
        return unchanged_or_fail(slurm, replies->conf, "configuration", error);

    slurm->api.GPUSTAT_FREE_CONF(replies->conf);
    replies->conf = fresh;
    return 0;
}

static int load_nodes(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                      struct gpustat_error *error)
{
    /* Without SHOW_FUTURE those nodes come nameless, and could not be told from hidden ones. */
    node_info_msg_t *fresh = NULL;
    if (slurm->api.slurm_load_node(SINCE(replies->nodes), &fresh, DETAILED | SHOW_FUTURE) != 0)
        return unchanged_or_fail(slurm, replies->nodes, "nodes", error);

    slurm->api.slurm_free_node_info_msg(replies->nodes);
    replies->nodes = fresh;
    return 0;
}

static int load_partitions(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                           struct gpustat_error *error)
{
    partition_info_msg_t *fresh = NULL;
    if (slurm->api.slurm_load_partitions(SINCE(replies->partitions), &fresh, SHOW_ALL) != 0)
        return unchanged_or_fail(slurm, replies->partitions, "partitions", error);

    slurm->api.slurm_free_partition_info_msg(replies->partitions);
    replies->partitions = fresh;
    return 0;
}

static int load_reservations(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                             struct gpustat_error *error)
{
    reserve_info_msg_t *fresh = NULL;
    if (slurm->api.slurm_load_reservations(SINCE(replies->reservations), &fresh) != 0)
        return unchanged_or_fail(slurm, replies->reservations, "reservations", error);

    slurm->api.slurm_free_reservation_info_msg(replies->reservations);
    replies->reservations = fresh;
    return 0;
}

/* Backfill changes its plan without marking the jobs as changed. */
static time_t jobs_since(const job_info_msg_t *reply, bool for_plan)
{
    for (size_t i = 0; for_plan && reply && i < reply->record_count; i++)
        if ((reply->job_array[i].job_state & JOB_STATE_BASE) == JOB_PENDING)
            return 0;
    return SINCE(reply);
}

static int load_jobs(struct gpustat_slurm *slurm, struct gpustat_replies *replies, bool for_plan,
                     struct gpustat_error *error)
{
    /* SHOW_LOCAL keeps out the jobs of a federation's other clusters. */
    job_info_msg_t *fresh = NULL;
    if (slurm->api.slurm_load_jobs(jobs_since(replies->jobs, for_plan), &fresh,
                                   DETAILED | SHOW_LOCAL) != 0)
        return unchanged_or_fail(slurm, replies->jobs, "jobs", error);

    gpustat_free_jobs(&slurm->api, replies->jobs);
    replies->jobs = fresh;
    return 0;
}

static int load_site(struct gpustat_slurm *slurm, struct gpustat_replies *replies,
                     struct gpustat_error *error)
{
    /* The usage in these changes with every job, and Slurm cannot say whether it has. */
    slurm->api.slurm_free_assoc_mgr_info_msg(replies->limits);
    slurm->api.slurm_free_assoc_mgr_info_msg(replies->narrow_limits);
    replies->limits = replies->narrow_limits = NULL;

    if (load_configuration(slurm, replies, error) < 0)
        return -1;
    if (load_nodes(slurm, replies, error) < 0)
        return -1;
    if (load_partitions(slurm, replies, error) < 0)
        return -1;
    return load_reservations(slurm, replies, error);
}

static int read_cluster(struct gpustat_conversion *c, struct gpustat_replies *replies,
                        struct gpustat_extent extent, struct gpustat_error *error)
{
    bool has_jobs = extent.jobs || extent.plan;
    if (load_site(c->slurm, replies, error) < 0)
        return -1;
    if (has_jobs && load_jobs(c->slurm, replies, extent.plan || extent.max_time, error) < 0)
        return -1;

    c->now = time(NULL);
    gpustat_convert_nodes(c);
    gpustat_convert_site(c);

    /* The jobs are the largest reply, so a count fetches them only where nothing else can decide.
     */
    bool with_plan = extent.plan || (extent.max_time && gpustat_plan_matters(c->cluster));
    bool jobs_decide =
        gpustat_needs_neighbours(c->pool, c->cluster) || gpustat_blocks_matter(c->cluster);
    if ((jobs_decide || with_plan) && !has_jobs &&
        load_jobs(c->slurm, replies, with_plan, error) < 0)
        return -1;

    if (jobs_decide || with_plan || has_jobs)
        gpustat_convert_jobs(c, extent.jobs);
    if (jobs_decide) {
        gpustat_note_neighbours(c->pool, c->cluster);
        gpustat_note_blocks(c->pool, c->cluster);
    }
    if (with_plan)
        gpustat_convert_schedule(c);

    return 0;
}

static bool has_remote(const struct gpustat_items *remotes, const char *name)
{
    if (strcmp(name, "all") == 0)
        return remotes->count > 0;

    for (size_t i = 0; i < remotes->count; i++) {
        const slurmdb_cluster_rec_t *remote = remotes->at[i];
        if (strcasecmp(remote->name, name) == 0)
            return true;
    }
    return false;
}

/* slurmdbd knows where the controllers are. It passes over names that it does not know. */
static int find_remotes(struct gpustat_slurm *slurm, const struct gpustat_list *names,
                        struct gpustat_items *remotes, struct gpustat_error *error)
{
    const char *wanted = "all";
    if (!gpustat_list_has(names, "all"))
        wanted = gpustat_list_join(&slurm->read_pool, names, ",");

    if (gpustat_turn_to_slurmdbd(slurm, error) < 0)
        return -1;
    slurm->remotes = slurm->api.slurmdb_get_info_cluster((char *)wanted);
    *remotes = gpustat_items_of(slurm, &slurm->read_pool, slurm->remotes);

    for (size_t i = 0; i < names->count; i++)
        if (!has_remote(remotes, names->items[i]))
            return gpustat_fail(error,
                                "cannot find cluster '%s'; -M needs a running slurmdbd at which "
                                "it is registered, see 'sacctmgr list clusters'",
                                names->items[i]);
    return gpustat_turn_to_slurmctld(slurm, error);
}

/* Makes room for the replies of the named clusters, or of the local one. */
static int start_afresh(struct gpustat_slurm *slurm, const struct gpustat_list *names,
                        struct gpustat_error *error)
{
    gpustat_forget_replies(slurm);

    struct gpustat_items remotes = {0};
    if (names->count && find_remotes(slurm, names, &remotes, error) < 0)
        return -1;

    size_t count = remotes.count ? remotes.count : 1;
    slurm->replies = gpustat_alloc(&slurm->read_pool, count, sizeof *slurm->replies);

    slurm->count = count;
    for (size_t i = 0; i < remotes.count; i++)
        slurm->replies[i].remote = remotes.at[i];
    return 0;
}

static void begin_state(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                        bool with_jobs, struct gpustat_state *state)
{
    *state = (struct gpustat_state){
        .time = time(NULL),
        .has_jobs = with_jobs,
        .has_hidden = true,
        .cluster_count = slurm->count,
        .clusters = gpustat_alloc(pool, slurm->count, sizeof *state->clusters),
    };
}

int gpustat_read_clusters(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_list *clusters, struct gpustat_extent extent,
                          struct gpustat_state *state, struct gpustat_error *error)
{
    /* The last replies can be brought up to date only if they are of the same clusters. */
    const char *subject = gpustat_list_join(pool, clusters, ",");
    if (!slurm->subject || strcmp(slurm->subject, subject) != 0) {
        if (start_afresh(slurm, clusters, error) < 0)
            return -1;
        slurm->subject = gpustat_print(&slurm->read_pool, "%s", subject);
    }

    /* libslurm sends each call to the controller that this global names. */
    slurmdb_cluster_rec_t **addressee = slurm->api.working_cluster_rec;
    slurmdb_cluster_rec_t *previous = *addressee;

    begin_state(slurm, pool, extent.jobs, state);

    int result = 0;
    for (size_t i = 0; result == 0 && i < slurm->count; i++) {
        struct gpustat_replies *replies = &slurm->replies[i];
        struct gpustat_conversion c = {
            .slurm = slurm, .pool = pool, .replies = replies, .cluster = &state->clusters[i]};

        *addressee = replies->remote;
        result = read_cluster(&c, replies, extent, error);
        state->time = c.now;
    }

    *addressee = previous;
    return result;
}

/* Slurm answers alike for a job that PrivateData hides. */
static int fail_for_job(struct gpustat_slurm *slurm, uint32_t job_id, struct gpustat_error *error)
{
    if (errno == ESLURM_INVALID_JOB_ID)
        return gpustat_fail(error, "no job %" PRIu32 GPUSTAT_IS_NOT_THERE, job_id);
    return gpustat_slurm_fail(slurm, "job", error);
}

static int load_one_job(struct gpustat_slurm *slurm, uint32_t job_id, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    struct gpustat_replies *replies = slurm->replies;
    if (gpustat_load_job(api, &replies->jobs, job_id, DETAILED) != 0)
        return fail_for_job(slurm, job_id, error);
    if (replies->jobs->record_count != 1)
        return 0;

    /* Only the leader's id brings all components, and srun may name any of them. */
    uint32_t leader = replies->jobs->job_array->het_job_id;
    if (leader == 0 || leader == job_id)
        return 0;

    gpustat_free_jobs(api, replies->jobs);
    replies->jobs = NULL;
    if (gpustat_load_job(api, &replies->jobs, leader, DETAILED) != 0)
        return gpustat_slurm_fail(slurm, "job", error);
    return 0;
}

static int load_nodes_of_job(struct gpustat_slurm *slurm, struct gpustat_error *error)
{
    struct gpustat_replies *replies = slurm->replies;
    slurm_job_info_t *job = replies->jobs->job_array;
    bool has_one_node = replies->jobs->record_count == 1 && job->num_nodes == 1 && job->nodes &&
                        job->node_inx && job->node_inx[0] >= 0;
    if (!has_one_node)
        return load_nodes(slurm, replies, error);

    /* Most jobs have one node, and then the controller need not pack them all. */
    if (slurm->api.slurm_load_node_single(&replies->nodes, job->nodes, DETAILED) != 0)
        return gpustat_slurm_fail(slurm, "nodes", error);

    /* The job knows its node by the position among all, and here it is the only one. */
    job->node_inx[0] = 0;
    job->node_inx[1] = 0;
    return 0;
}

int gpustat_slurm_read_job(struct gpustat_slurm *slurm, struct gpustat_pool *pool, uint32_t job_id,
                           struct gpustat_state *state, struct gpustat_error *error)
{
    if (start_afresh(slurm, &(struct gpustat_list){0}, error) < 0)
        return -1;
    if (load_one_job(slurm, job_id, error) < 0 || load_nodes_of_job(slurm, error) < 0)
        return -1;
    begin_state(slurm, pool, true, state);

    struct gpustat_conversion c = {
        .slurm = slurm,
        .pool = pool,
        .replies = slurm->replies,
        .cluster = state->clusters,
        .now = state->time,
    };
    gpustat_convert_nodes(&c);
    gpustat_convert_jobs(&c, true);
    state->clusters->name = slurm->api.slurm_conf->cluster_name;

    /* The job is there, so PrivateData has hidden nothing that was asked for. */
    state->clusters->flags = gpustat_cluster_flags(slurm->api.slurm_conf) | GPUSTAT_READ_BY_ADMIN;

    return 0;
}

int64_t gpustat_most_steps(const struct gpustat_slurm *slurm)
{
    return slurm->api.slurm_conf->max_step_cnt;
}

bool gpustat_steps_reset_clocks(const struct gpustat_slurm *slurm)
{
    return gpustat_applies_gpu_freq(slurm->api.slurm_conf);
}

/* The call that finds the other clusters of a federation. */

static const char *list_siblings(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                 const slurmdb_federation_rec_t *federation, const char *own)
{
    struct gpustat_items members = gpustat_items_of(slurm, pool, federation->cluster_list);
    struct gpustat_list names = {0};

    for (size_t i = 0; i < members.count; i++) {
        const slurmdb_cluster_rec_t *member = members.at[i];
        if (member->name && strcasecmp(member->name, own) != 0)
            gpustat_list_add(pool, &names, member->name);
    }
    if (names.count == 0)
        return NULL;

    gpustat_list_sort(&names);
    return gpustat_list_join(pool, &names, ",");
}

int gpustat_read_siblings(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          struct gpustat_state *state, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &slurm->api;
    int result = 0;

    for (size_t i = 0; result == 0 && i < slurm->count; i++) {
        /* A federation is made in slurmdbd. */
        if (!gpustat_uses_slurmdbd(slurm->replies[i].conf))
            continue;

        void *federation = NULL;
        *api->working_cluster_rec = slurm->replies[i].remote;
        if (api->slurm_load_federation(&federation) != 0)
            result = gpustat_slurm_fail(slurm, "federation", error);
        *api->working_cluster_rec = NULL;

        if (federation) {
            struct gpustat_cluster *cluster = &state->clusters[i];
            cluster->siblings = list_siblings(slurm, pool, federation, cluster->name);
            api->slurm_destroy_federation_rec(federation);
        }
    }
    return result;
}
