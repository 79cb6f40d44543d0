/* Jobs as people name them. */
#include "lookup.h"

bool gpustat_parse_job_id(const char *name, struct gpustat_job_id *id)
{
    struct gpustat_span rest = gpustat_span_of(name);
    *id = (struct gpustat_job_id){.task = -1, .component = -1};
    if (!gpustat_span_digits(&rest, &id->id) || id->id == 0)
        return false;

    if (gpustat_span_skip(&rest, "_["))
        return true;
    if (gpustat_span_skip(&rest, "_"))
        return gpustat_span_number(rest, &id->task);
    if (gpustat_span_skip(&rest, "+"))
        return gpustat_span_number(rest, &id->component);
    return rest.length == 0;
}

int gpustat_check_job_ids(const struct gpustat_list *names, struct gpustat_error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        struct gpustat_job_id id;
        if (!gpustat_parse_job_id(names->items[i], &id) || id.id > UINT32_MAX)
            return gpustat_misuse(
                error, "bad job '%s'; give an id as squeue prints it, such as 4711 or 4711_3",
                names->items[i]);
    }
    return 0;
}

bool gpustat_job_has_id(const struct gpustat_job *job, const struct gpustat_job_id *id)
{
    if (id->task >= 0)
        return job->array_id == id->id && job->array_task == id->task;
    if (id->component >= 0)
        return job->het_id == id->id && job->het_offset == id->component;
    return job->id == id->id || job->array_id == id->id || job->het_id == id->id;
}

/* Where Slurm has cut the list short, any task from the first on may be in it. */
static bool has_waiting_task(const struct gpustat_job *job, int64_t task)
{
    int64_t first = 0;
    gpustat_span_number(gpustat_span_of(job->first_task), &first);

    struct gpustat_span rest = gpustat_span_of(job->task_list);
    for (struct gpustat_span range; gpustat_span_next(&rest, ',', &range);) {
        gpustat_span_digits(&range, &first);

        int64_t last = first;
        int64_t step = 1;
        if (gpustat_span_skip(&range, "-"))
            gpustat_span_digits(&range, &last);
        if (gpustat_span_skip(&range, ":"))
            gpustat_span_digits(&range, &step);
        if (task >= first && task <= last && (task - first) % gpustat_max(step, 1) == 0)
            return true;
    }
    return !job->task_list && task >= first;
}

struct gpustat_ids gpustat_find_jobs(struct gpustat_pool *pool,
                                     const struct gpustat_cluster *cluster,
                                     const struct gpustat_job_id *id)
{
    struct gpustat_ids found = {0};
    for (size_t j = 0; j < cluster->job_count; j++)
        if (gpustat_job_has_id(&cluster->jobs[j], id))
            gpustat_ids_add(pool, &found, j);
    if (found.count || id->task < 0 || gpustat_find_ended_job(cluster, id))
        return found;

    /* One record stands for all the tasks that still wait. */
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        if (job->array_id == id->id && job->array_task < 0 && has_waiting_task(job, id->task))
            gpustat_ids_add(pool, &found, j);
    }
    return found;
}

const struct gpustat_ended_job *gpustat_find_ended_job(const struct gpustat_cluster *cluster,
                                                       const struct gpustat_job_id *id)
{
    for (size_t i = 0; cluster->schedule && i < cluster->schedule->ended_count; i++) {
        const struct gpustat_ended_job *job = &cluster->schedule->ended[i];
        bool is_task = job->array_id == id->id && job->array_task == id->task;
        if (id->task >= 0 ? is_task : job->id == id->id)
            return job;
    }
    return NULL;
}

bool gpustat_names_others_jobs(const struct gpustat_state *state, const struct gpustat_query *query)
{
    for (size_t i = 0; i < query->jobs.count; i++) {
        struct gpustat_job_id id;
        if (!gpustat_parse_job_id(query->jobs.items[i], &id))
            continue;
        id.task = -1;

        for (size_t c = 0; c < state->cluster_count; c++)
            for (size_t j = 0; j < state->clusters[c].job_count; j++) {
                const struct gpustat_job *job = &state->clusters[c].jobs[j];
                if (gpustat_job_has_id(job, &id) && job->uid != query->request.uid)
                    return true;
            }
    }
    return false;
}
