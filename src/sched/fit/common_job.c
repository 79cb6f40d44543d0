/* What becomes of a common job: one GPU for some hours, by a typical user of its partition. */
#include "fit.h"

#include "cluster/lookup.h"
#include "cluster/schedule.h"
#include "limits/limits.h"

#include <stdlib.h>
#include <string.h>

/* The typical user is the middle one, by priority, of so many who have lately had jobs there. */
#define MOST_USERS 9
/* Of a stranger, who has no jobs and no association. */
#define NOBODYS_UID ((int64_t)UINT32_MAX - 2)

/* A page is written every minute, and has no reader who waits for more. */
#define PART_OF_WORK 4

#define SHUT                                                                                       \
    (GPUSTAT_PARTITION_NO_SUBMIT | GPUSTAT_PARTITION_NO_SCHEDULE | GPUSTAT_PARTITION_ROOT_ONLY |   \
     GPUSTAT_PARTITION_NEEDS_RESERVATION)

/* A QOS is everyone's if so many of the users' associations have it. */
#define NEARLY_ALL 0.9

struct qos_count {
    const char *name;
    size_t associations;
};

static struct gpustat_list usual_qos(struct gpustat_pool *pool, const struct gpustat_policy *policy)
{
    struct gpustat_groups counts = {0};
    size_t users = 0;

    for (size_t i = 0; policy && i < policy->association_count; i++) {
        const struct gpustat_association *association = &policy->associations[i];
        if (!association->user || !association->is_default || association->uid == 0)
            continue;

        users++;
        for (size_t q = 0; q < association->allowed_qos.count; q++) {
            const char *key[3] = {association->allowed_qos.items[q]};
            struct qos_count *count = gpustat_group(pool, &counts, sizeof *count, key, &(bool){0});
            *count = (struct qos_count){key[0], count->associations + 1};
        }
    }

    struct gpustat_list usual = {0};
    for (size_t i = 0; i < counts.count; i++) {
        const struct qos_count *count = counts.items[i];
        if ((double)count->associations >= NEARLY_ALL * (double)users)
            gpustat_list_add(pool, &usual, count->name);
    }
    if (counts.count == 0)
        gpustat_list_add(pool, &usual, "normal");
    return usual;
}

static struct gpustat_common_access access_to(const struct gpustat_cluster *cluster,
                                              const struct gpustat_partition *partition,
                                              const struct gpustat_list *usual)
{
    const char *qos = NULL;

    for (size_t i = 0; !qos && i < usual->count; i++)
        if (gpustat_is_admitted(&(struct gpustat_list){1, &usual->items[i]}, partition->allow_qos,
                                partition->deny_qos))
            qos = usual->items[i];
    bool takes_any_qos = gpustat_allows_all(partition->allow_qos) && !partition->deny_qos;

    const char *root = "root";
    struct gpustat_list accounts = {gpustat_lists_follow_tree(cluster), &root};
    return (struct gpustat_common_access){
        .is_for_anyone = !(partition->flags & SHUT) && (qos || takes_any_qos) &&
                         gpustat_allows_all(partition->allow_groups) &&
                         gpustat_is_admitted(&accounts, partition->allow_accounts, NULL),
        .qos = takes_any_qos ? NULL : qos,
    };
}

const struct gpustat_common_access *
gpustat_find_common_access(struct gpustat_pool *pool, const struct gpustat_cluster *cluster)
{
    struct gpustat_list usual = usual_qos(pool, cluster->policy);
    struct gpustat_common_access *access =
        gpustat_alloc(pool, cluster->partition_count, sizeof *access);

    for (size_t p = 0; p < cluster->partition_count; p++)
        access[p] = access_to(cluster, &cluster->partitions[p], &usual);
    return access;
}

/* A job of each of some users. */
struct users {
    size_t count;
    const struct gpustat_job *jobs[MOST_USERS];
};

static void add_user(struct users *users, const struct gpustat_job *job)
{
    if (users->count == MOST_USERS || job->uid == 0)
        return;

    for (size_t i = 0; i < users->count; i++)
        if (users->jobs[i]->uid == job->uid)
            return;
    users->jobs[users->count++] = job;
}

/* One for each of the cluster's partitions, and a last one for them all. */
static struct users *find_users(struct gpustat_pool *pool, const struct gpustat_cluster *cluster)
{
    struct users *users = gpustat_alloc(pool, cluster->partition_count + 1, sizeof *users);
    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    size_t past_count = cluster->past ? cluster->past->job_count : 0;

    /* The past first: those who have jobs now are more often the heavy users. */
    for (size_t j = 0; j < past_count + cluster->job_count; j++) {
        const struct gpustat_job *job =
            j < past_count ? &cluster->past->jobs[j] : &cluster->jobs[j - past_count];
        const struct gpustat_partition *partition =
            gpustat_map_get(&partitions, gpustat_span_of(job->partition));

        if (partition)
            add_user(&users[partition - cluster->partitions], job);
        add_user(&users[cluster->partition_count], job);
    }
    return users;
}

/* Of an Allow list. NULL if it lets in all. */
static const char *first_of(struct gpustat_pool *pool, const char *list)
{
    if (gpustat_allows_all(list))
        return NULL;
    return gpustat_copy(pool, list, strcspn(list, ","));
}

/* `job` is one of the user's. Without it, the job is a stranger's that Slurm has let in. */
static struct gpustat_candidate common_job(const struct gpustat_sched *sched,
                                           const struct gpustat_place *place,
                                           const struct gpustat_job *job)
{
    const struct gpustat_partition *partition = place->partition;
    struct gpustat_request request = {
        .gpus = 1,
        .nodes = 1,
        .seconds = gpustat_min(GPUSTAT_COMMON_SECONDS, partition->max_seconds),
        .uid = job ? job->uid : NOBODYS_UID,
        .user = job ? job->user : "",
        .account = job ? job->account : first_of(sched->pool, partition->allow_accounts),
        .is_submitted = !job,
    };
    gpustat_list_split(sched->pool, &request.groups, gpustat_span_of(partition->allow_groups).at);

    if (gpustat_gives_all_memory(partition))
        request.mem_mib = GPUSTAT_COMMON_MEM_MIB;
    return gpustat_candidate_in(sched, place, &request);
}

static int by_priority(const void *first, const void *second)
{
    const struct gpustat_candidate *a = first;
    const struct gpustat_candidate *b = second;

    int order = gpustat_order(a->key.priority, b->key.priority);
    return order ? order : gpustat_order(a->request.uid, b->request.uid);
}

/* The partition may need `qos` for the user's default. A QOS may allow less time than the
 * partition, and a node may have less memory. */
static void judge(const struct gpustat_sched *sched, struct gpustat_candidate *candidate,
                  const char *qos, struct gpustat_fit_row *row)
{
    row->will_run = gpustat_starts_now(sched, candidate);
    if (row->will_run.is_barred && qos) {
        candidate->request.qos = qos;
        gpustat_submit(sched, candidate);
        row->will_run = gpustat_starts_now(sched, candidate);
    }
    if (row->will_run.start != GPUSTAT_NEVER || row->will_run.is_barred)
        return;

    candidate->request.seconds = candidate->request.mem_mib = 0;
    gpustat_submit(sched, candidate);
    row->will_run = gpustat_starts_now(sched, candidate);
}

/* As by bf_max_job_user, for a user with many jobs in the queue. */
static bool waits_behind_own_jobs(const struct gpustat_sched *sched,
                                  const struct gpustat_candidate *candidate)
{
    return gpustat_commas_have("bf_max_job_user,bf_max_job_user_part,bf_max_job_assoc",
                               gpustat_span_of(gpustat_find_avail(sched, candidate).bf_stop));
}

/* From the middle down and then from the top, past those whom their own limits or jobs stop. */
static void judge_typical_user(const struct gpustat_sched *sched, const struct users *users,
                               const char *qos, struct gpustat_fit_row *row)
{
    if (!qos)
        qos = first_of(sched->pool, row->place->partition->allow_qos);

    struct gpustat_candidate candidates[MOST_USERS + 1];
    size_t count = users->count;
    for (size_t i = 0; i < count; i++)
        candidates[i] = common_job(sched, row->place, users->jobs[i]);
    qsort(candidates, count, sizeof *candidates, by_priority);
    candidates[count] = common_job(sched, row->place, NULL);

    struct gpustat_candidate *chosen = candidates;
    for (size_t i = 0; i <= count; i++) {
        chosen = &candidates[i < count ? (count + count / 2 - i) % count : count];
        judge(sched, chosen, qos, row);
        if (!row->will_run.limit && !row->will_run.is_barred &&
            (row->will_run.start != GPUSTAT_WAITS || !waits_behind_own_jobs(sched, chosen)))
            break;
    }

    struct gpustat_request *request = gpustat_alloc(sched->pool, 1, sizeof *request);
    *request = chosen->request;
    row->request = request;
    row->time_limit = chosen->time_limit;
    row->will_run.nodes.at = NULL;
}

/* The forecast's work goes to the first. */
static int by_weight(const void *first, const void *second)
{
    const struct gpustat_place *a = ((const struct gpustat_fit_row *)first)->place;
    const struct gpustat_place *b = ((const struct gpustat_fit_row *)second)->place;

    const int orders[] = {
        gpustat_order(b->partition->flags & GPUSTAT_PARTITION_DEFAULT,
                      a->partition->flags & GPUSTAT_PARTITION_DEFAULT),
        gpustat_order((int64_t)b->nodes.count, (int64_t)a->nodes.count),
        strverscmp(a->partition->name, b->partition->name),
        strverscmp(a->type->name, b->type->name),
    };
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

static void add_rows(struct gpustat_pool *pool, struct gpustat_fit_rows *rows,
                     const struct gpustat_common_access *const *access, bool for_anyone)
{
    size_t first = rows->count;

    for (size_t c = 0; c < rows->state->cluster_count; c++)
        for (size_t i = 0; i < rows->places[c].count; i++) {
            const struct gpustat_place *place = &rows->places[c].at[i];
            if (!(place->partition->flags & SHUT) &&
                access[c][place->partition - rows->state->clusters[c].partitions].is_for_anyone ==
                    for_anyone)
                *GPUSTAT_APPEND(pool, rows->at, rows->count) =
                    (struct gpustat_fit_row){.place = place, .cluster = c};
        }

    if (rows->count > first)
        qsort(rows->at + first, rows->count - first, sizeof *rows->at, by_weight);
}

struct gpustat_fit_rows
gpustat_forecast_common_jobs(struct gpustat_pool *pool, const struct gpustat_state *state,
                             const struct gpustat_gpu_clusters *clusters,
                             const struct gpustat_common_access *const *access, size_t most_places)
{
    struct users **users = gpustat_alloc(pool, clusters->count, sizeof(void *));
    struct gpustat_fit_rows rows = {
        .state = state,
        .scheds = gpustat_alloc(pool, clusters->count, sizeof(void *)),
        .places = gpustat_alloc(pool, clusters->count, sizeof *rows.places),
    };
    for (size_t c = 0; c < clusters->count; c++) {
        rows.scheds[c] = gpustat_model_scheduler(pool, &clusters->at[c], state->has_jobs);
        rows.places[c] = gpustat_find_places(pool, &clusters->at[c]);
        users[c] = find_users(pool, &state->clusters[c]);
    }

    add_rows(pool, &rows, access, true);
    add_rows(pool, &rows, access, false);
    if (rows.count > most_places)
        rows.count = most_places;

    for (size_t i = 0; i < rows.count; i++) {
        struct gpustat_fit_row *row = &rows.at[i];
        const struct gpustat_cluster *cluster = &state->clusters[row->cluster];
        size_t partition = (size_t)(row->place->partition - cluster->partitions);
        const struct users *own = &users[row->cluster][partition];
        if (own->count == 0)
            own = &users[row->cluster][cluster->partition_count];

        judge_typical_user(rows.scheds[row->cluster], own, access[row->cluster][partition].qos,
                           row);
    }

    gpustat_forecast_fits(&rows, 1, gpustat_forecast_work(state) / PART_OF_WORK);
    return rows;
}
