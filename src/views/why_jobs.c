#include "why_jobs.h"

#include "cluster/lookup.h"
#include "output/report.h"
#include "util/text.h"
#include "util/units.h"

struct chooser {
    const struct gpustat_inputs *inputs;
    struct gpustat_report *report;
    struct gpustat_ids *chosen;
    struct gpustat_map seen;
};

/* Only a table and a page have a place for sentences. */
static void remark(const struct chooser *chooser, const char *sentence)
{
    const struct gpustat_settings *settings = chooser->inputs->settings;
    struct gpustat_report *report = chooser->report;

    if (settings->json.is_set || settings->format.is_set || settings->columns.is_set ||
        settings->noheader.is_set || settings->output.is_set)
        gpustat_warn(report->pool, &report->warnings, "%s", sentence);
    else
        gpustat_say(report->pool, &report->lead, sentence);
}

static const char *describe_started(struct gpustat_report *report,
                                    const struct gpustat_cluster *cluster,
                                    const struct gpustat_job *job, const char *name)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_list nodes = {0};
    for (size_t i = 0; i < job->nodes.count; i++)
        gpustat_list_add(pool, &nodes, cluster->nodes[job->nodes.at[i]].name);

    const char *state =
        job->flags & GPUSTAT_JOB_SUSPENDED ? "has started, and is suspended" : "is running";
    return gpustat_print(pool, "Job %s %s on %s.", name, state, gpustat_hosts_text(pool, &nodes));
}

/* Returns whether the cluster knows of the job. */
static bool choose_named(struct chooser *chooser, size_t position, const char *name)
{
    const struct gpustat_cluster *cluster = &chooser->inputs->state->clusters[position];
    struct gpustat_report *report = chooser->report;
    struct gpustat_pool *pool = report->pool;
    struct gpustat_job_id id;
    gpustat_parse_job_id(name, &id);

    struct gpustat_ids found = gpustat_find_jobs(pool, cluster, &id);
    bool any_waits = false;
    for (size_t i = 0; i < found.count; i++) {
        if (!(cluster->jobs[found.at[i]].flags & GPUSTAT_JOB_PENDING))
            continue;
        any_waits = true;
        if (gpustat_set_add(pool, &chooser->seen,
                            gpustat_print(pool, "%zu %u", position, found.at[i])))
            gpustat_ids_add(pool, &chooser->chosen[position], found.at[i]);
    }

    const struct gpustat_ended_job *ended = gpustat_find_ended_job(cluster, &id);
    if (found.count && !any_waits)
        remark(chooser, describe_started(report, cluster, &cluster->jobs[found.at[0]], name));
    else if (found.count == 0 && ended)
        remark(chooser, gpustat_print(pool, "Job %s ended at %s: %s.", name,
                                      gpustat_when_text(pool, ended->end_time, report->time),
                                      gpustat_lower_case(pool, ended->state)));
    return found.count || ended;
}

static int choose_all_named(struct chooser *chooser, struct gpustat_error *error)
{
    const struct gpustat_state *state = chooser->inputs->state;
    const struct gpustat_list *names = &chooser->inputs->query->jobs;
    struct gpustat_pool *pool = chooser->report->pool;
    struct gpustat_list unknown = {0};

    for (size_t i = 0; i < names->count; i++) {
        bool is_known = false;
        for (size_t c = 0; c < state->cluster_count; c++)
            is_known = choose_named(chooser, c, names->items[i]) || is_known;
        if (!is_known)
            gpustat_list_add(pool, &unknown, names->items[i]);
    }
    if (unknown.count == 0)
        return 0;

    bool may_be_hidden = gpustat_is_hidden(state->clusters, GPUSTAT_PRIVATE_JOBS);
    const char *message = gpustat_print(
        pool, "no job %s: it %sdoes not exist, or ended a while ago; sacct -j lists ended jobs",
        gpustat_list_join(pool, &unknown, ", "), may_be_hidden ? "is someone else's, " : "");
    if (unknown.count == names->count)
        return gpustat_fail(error, "%s", message);

    gpustat_warn(pool, &chooser->report->warnings, "%s", message);
    return 0;
}

static int check_partitions(const struct chooser *chooser, struct gpustat_error *error)
{
    const struct gpustat_state *state = chooser->inputs->state;
    const struct gpustat_list *wanted = &chooser->inputs->settings->partition.list;
    struct gpustat_list known = {0};

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t p = 0; p < state->clusters[c].partition_count; p++) {
            const struct gpustat_partition *partition = &state->clusters[c].partitions[p];
            if (!(partition->flags & GPUSTAT_PARTITION_HIDDEN) ||
                gpustat_list_has(wanted, partition->name))
                gpustat_list_add(chooser->report->pool, &known, partition->name);
        }
    return gpustat_check_names(chooser->report->pool, "partition", wanted, &known, error);
}

static void choose_users(struct chooser *chooser)
{
    const struct gpustat_inputs *inputs = chooser->inputs;
    const struct gpustat_query *query = inputs->query;
    const struct gpustat_list *partitions = &inputs->settings->partition.list;
    struct gpustat_pool *pool = chooser->report->pool;
    struct gpustat_job_filter filter = gpustat_job_filter_of(pool, query);
    bool is_own = query->users.count + query->accounts.count == 0;
    size_t count = 0;

    for (size_t c = 0; c < inputs->state->cluster_count; c++) {
        for (size_t j = 0; j < inputs->state->clusters[c].job_count; j++) {
            const struct gpustat_job *job = &inputs->state->clusters[c].jobs[j];
            if (!(job->flags & GPUSTAT_JOB_PENDING) || (is_own && job->uid != query->request.uid))
                continue;

            if (gpustat_job_passes(&filter, job) &&
                (partitions->count == 0 || gpustat_commas_have_any(job->partition, partitions)))
                gpustat_ids_add(pool, &chooser->chosen[c], j);
        }
        count += chooser->chosen[c].count;
    }
    if (count)
        return;

    const char *whose =
        is_own ? query->request.user : gpustat_list_join(pool, &query->users, " or ");
    if (query->accounts.count)
        whose = gpustat_print(pool, "%s%saccount %s", whose, *whose ? " in " : "",
                              gpustat_list_join(pool, &query->accounts, " or "));
    gpustat_say(pool, &chooser->report->lead,
                gpustat_print(pool, "No job of %s is waiting.", whose));

    if (!is_own && !query->only_me &&
        gpustat_is_hidden(inputs->state->clusters, GPUSTAT_PRIVATE_JOBS))
        gpustat_warn(pool, &chooser->report->warnings, "PrivateData may hide other people's jobs");
}

static int check_reasons(const struct chooser *chooser, struct gpustat_error *error)
{
    const struct gpustat_state *state = chooser->inputs->state;

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t i = 0; i < chooser->chosen[c].count; i++)
            if (!state->clusters[c].jobs[chooser->chosen[c].at[i]].reason)
                return gpustat_fail(error,
                                    "the snapshot does not say why jobs wait; take a new one");
    return 0;
}

const struct gpustat_ids *gpustat_choose_waiting_jobs(const struct gpustat_inputs *inputs,
                                                      struct gpustat_report *report,
                                                      struct gpustat_error *error)
{
    struct chooser chooser = {
        .inputs = inputs,
        .report = report,
        .chosen = gpustat_alloc(report->pool, inputs->state->cluster_count, sizeof *chooser.chosen),
    };

    if (check_partitions(&chooser, error) < 0 || choose_all_named(&chooser, error) < 0)
        return NULL;
    if (inputs->query->jobs.count == 0)
        choose_users(&chooser);
    return check_reasons(&chooser, error) < 0 ? NULL : chooser.chosen;
}

enum gpustat_past_wanted gpustat_why_wants_past(const struct gpustat_inputs *inputs)
{
    struct gpustat_pool pool = {0};
    struct gpustat_report unread = {.pool = &pool};
    struct gpustat_error ignored = {0};
    const struct gpustat_ids *chosen = gpustat_choose_waiting_jobs(inputs, &unread, &ignored);
    enum gpustat_past_wanted wanted = GPUSTAT_NO_PAST;

    for (size_t c = 0; chosen && c < inputs->state->cluster_count; c++)
        for (size_t i = 0; i < chosen[c].count; i++)
            if (inputs->state->clusters[c].jobs[chosen[c].at[i]].priority)
                wanted = GPUSTAT_PAST;

    gpustat_error_clear(&ignored);
    gpustat_pool_release(&pool);
    return wanted;
}
