/* The list of hosts to probe. */
#include "cluster/gres.h"
#include "job_gpus.h"
#include "live.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define HOST_CHARACTERS WORD_CHARACTERS ".-:"
#define USER_CHARACTERS WORD_CHARACTERS ".-@"

/* ssh may hand a name to a shell, through ProxyCommand, so only harmless characters pass. One that
 * starts with a dash could be taken for an option. */
static bool is_plain_name(const char *name, const char *allowed)
{
    if (name[0] == '\0' || name[0] == '-')
        return false;

    return strspn(name, allowed) == strlen(name);
}

struct gpustat_host *gpustat_add_host(struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                                      const char *name, const char *user)
{
    struct gpustat_host *host = GPUSTAT_APPEND(pool, hosts->at, hosts->count);

    *host = (struct gpustat_host){.name = name, .user = user, .processes = -1};

    bool is_plain_host = is_plain_name(name, HOST_CHARACTERS);
    bool is_plain_user = !user || is_plain_name(user, USER_CHARACTERS);
    if (!is_plain_host || !is_plain_user)
        host->failure = "not tried: its name is not a host name";

    return host;
}

#define UNREACHABLE (GPUSTAT_NODE_DOWN | GPUSTAT_NODE_NOT_RESPONDING | GPUSTAT_NODE_POWERED_DOWN)

struct gpustat_wanted_jobs gpustat_wanted_jobs_of(struct gpustat_pool *pool,
                                                  const struct gpustat_query *query)
{
    struct gpustat_wanted_jobs wanted = {.filter = gpustat_job_filter_of(pool, query)};

    for (size_t i = 0; i < query->jobs.count; i++) {
        struct gpustat_job_id *id = GPUSTAT_APPEND(pool, wanted.ids, wanted.id_count);
        gpustat_parse_job_id(query->jobs.items[i], id);
    }
    return wanted;
}

bool gpustat_wants_all_jobs(const struct gpustat_wanted_jobs *wanted)
{
    return wanted->filter.users.count + wanted->filter.accounts.count + wanted->id_count == 0;
}

bool gpustat_wants_job(const struct gpustat_wanted_jobs *wanted, const struct gpustat_job *job)
{
    bool is_named = wanted->id_count == 0;
    for (size_t i = 0; !is_named && i < wanted->id_count; i++)
        is_named = gpustat_job_has_id(job, &wanted->ids[i]);

    return is_named && gpustat_job_passes(&wanted->filter, job);
}

static bool holds_gpus(const struct gpustat_job *job)
{
    for (size_t i = 0; i < job->gres.count; i++) {
        struct gpustat_span rest = gpustat_span_of(job->gres.items[i]);
        for (struct gpustat_gres entry; gpustat_gres_next(&rest, &entry) > 0;)
            if (entry.count)
                return true;
    }
    return false;
}

/* An id may stand for several jobs, of which one that can be probed is enough. */
static int check_named_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                           const char *name, int64_t owner, struct gpustat_error *error)
{
    struct gpustat_job_id id;
    gpustat_parse_job_id(name, &id);

    const struct gpustat_job *last = NULL;
    for (size_t c = 0; c < state->cluster_count; c++) {
        struct gpustat_ids found = gpustat_find_jobs(pool, &state->clusters[c], &id);

        for (size_t i = 0; i < found.count; i++) {
            last = &state->clusters[c].jobs[found.at[i]];
            if ((owner == GPUSTAT_NOT_KNOWN || last->uid == owner) && holds_gpus(last))
                return 0;
        }
    }

    if (!last)
        return gpustat_fail(error, "no job %s" GPUSTAT_IS_NOT_THERE, name);
    if (owner != GPUSTAT_NOT_KNOWN && last->uid != owner)
        return gpustat_fail(
            error, "job %s is not yours but %s's; if you may log in to its nodes, add --ssh", name,
            last->user);
    if (last->flags & GPUSTAT_JOB_PENDING)
        return gpustat_fail(error, "job %s has not started; 'slurm-gpustat why %s' says why", name,
                            name);
    return gpustat_fail(error, "job %s holds no GPU; 'slurm-gpustat jobs' lists those that do",
                        name);
}

int gpustat_check_live_jobs(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query, int64_t owner,
                            struct gpustat_error *error)
{
    for (size_t i = 0; i < query->jobs.count; i++)
        if (check_named_job(pool, state, query->jobs.items[i], owner, error) < 0)
            return -1;
    return 0;
}

void gpustat_add_selected_hosts(struct gpustat_pool *pool,
                                const struct gpustat_gpu_clusters *clusters,
                                struct gpustat_hosts *hosts)
{
    for (size_t s = 0; s < clusters->count; s++) {
        const struct gpustat_gpu_nodes *gpu_nodes = &clusters->at[s];

        for (size_t n = 0; n < gpu_nodes->node_count; n++) {
            if (!gpu_nodes->nodes[n].selected)
                continue;

            struct gpustat_host *host =
                gpustat_add_host(pool, hosts, gpu_nodes->nodes[n].node->name, NULL);
            host->cluster = gpu_nodes->cluster->name;
        }
    }
}

static bool has_chosen_job(const struct gpustat_wanted_jobs *wanted,
                           const struct gpustat_joined_node *joined)
{
    if (gpustat_wants_all_jobs(wanted))
        return true;
    if (!joined)
        return false;

    for (const struct gpustat_gres_alloc *held = joined->gres_allocs; held;
         held = held->next_on_node)
        if (gpustat_wants_job(wanted, held->job))
            return true;
    return false;
}

static const char *why_not_tried(struct gpustat_pool *pool, const struct gpustat_node *node)
{
    const char *why =
        gpustat_print(pool, GPUSTAT_NOT_TRIED ": Slurm has it as %s", gpustat_node_state(node));
    return node->reason ? gpustat_print(pool, "%s: %s", why, node->reason) : why;
}

void gpustat_sift_hosts(const struct gpustat_join *join, const struct gpustat_query *query,
                        struct gpustat_hosts *hosts, struct gpustat_list *warnings)
{
    struct gpustat_wanted_jobs wanted = gpustat_wanted_jobs_of(join->pool, query);
    size_t kept = 0;

    for (size_t i = 0; i < hosts->count; i++) {
        struct gpustat_host host = hosts->at[i];
        const struct gpustat_joined_node *joined = gpustat_joined(join, &host);
        if (!has_chosen_job(&wanted, joined))
            continue;

        if (joined && (joined->node->node->flags & UNREACHABLE))
            host.failure = why_not_tried(join->pool, joined->node->node);
        hosts->at[kept++] = host;
    }

    if (hosts->count && !kept)
        gpustat_warn(join->pool, warnings, "no %s holds a GPU on these nodes",
                     query->only_me ? "job of yours" : "such job");
    hosts->count = kept;
}

static void add_job_host(struct gpustat_pool *pool, const struct gpustat_host *host,
                         const struct gpustat_joined_node *joined,
                         const struct gpustat_job_gpus *job_gpus, struct gpustat_hosts *parted)
{
    struct gpustat_evidence *evidence = gpustat_alloc(pool, 1, sizeof *evidence);
    struct gpustat_host *added = GPUSTAT_APPEND(pool, parted->at, parted->count);

    evidence->job = job_gpus->job;
    evidence->cluster_nodes = joined->cluster_nodes;
    evidence->gpus = job_gpus->is_share ? 0 : job_gpus->gpus;
    *added = *host;
    added->evidence = evidence;

    /* Slurm starts no step in these. */
    if (job_gpus->job->flags & GPUSTAT_JOB_SUSPENDED)
        added->failure = GPUSTAT_NOT_TRIED ": the job is suspended";
    if (job_gpus->job->flags & GPUSTAT_JOB_CONFIGURING)
        added->failure = GPUSTAT_NOT_TRIED ": the job's nodes are still starting";
}

void gpustat_part_hosts_by_job(const struct gpustat_join *join, const struct gpustat_query *query,
                               struct gpustat_hosts *hosts)
{
    struct gpustat_wanted_jobs wanted = gpustat_wanted_jobs_of(join->pool, query);
    struct gpustat_hosts parted = {0};

    for (size_t h = 0; h < hosts->count; h++) {
        const struct gpustat_host *host = &hosts->at[h];
        const struct gpustat_joined_node *joined = gpustat_joined(join, host);
        struct gpustat_node_jobs jobs = gpustat_jobs_on(join->pool, joined);

        for (size_t i = 0; i < jobs.count; i++)
            if (gpustat_wants_job(&wanted, jobs.at[i].job))
                add_job_host(join->pool, host, joined, &jobs.at[i], &parted);
    }
    *hosts = parted;
}
