/* Asks slurmctld what the site's JobSubmitPlugins make of a job, and of our advice for it. */
#include "readers.h"
#include "sched/fit/fit.h"
#include "sched/will_run.h"
#include "slurm/libslurm.h"

#define MOST_ROWS 5

/* The job as sbatch would read it with these words as its flags. */
static int ask(const struct gpustat_reading *reading, const struct gpustat_fit_row *row,
               const struct gpustat_list *words, struct gpustat_refusal *refusal,
               struct gpustat_error *error)
{
    struct gpustat_pool *pool = reading->pool;
    struct gpustat_job_desc desc = *row->request->desc;
    if (!desc.is_whole)
        desc = (struct gpustat_job_desc){.command = desc.command, .release = desc.release};

    desc.flags = desc.unjudged = desc.remarks = (struct gpustat_list){0};
    if (gpustat_read_words(pool, &desc, words, NULL, error) < 0 ||
        gpustat_settle_job(pool, &desc, error) < 0)
        return -1;

    struct gpustat_submission job = {.cluster = row->cluster,
                                     .desc = &desc,
                                     .uid = row->request->uid,
                                     .gid = row->request->gid,
                                     .can_read_stderr = reading->client->frontend.captures_stderr};
    *refusal = (struct gpustat_refusal){0};
    return gpustat_ask_will_run(reading->client->slurm, pool, &job, refusal, error);
}

/* `partitions` is NULL for the row's own. */
static int ask_advice(const struct gpustat_reading *reading, const struct gpustat_fit_row *row,
                      const char *partitions, struct gpustat_refusal *refusal,
                      struct gpustat_error *error)
{
    struct gpustat_list words =
        gpustat_option_words(reading->pool, row->place, row->request, partitions);
    return ask(reading, row, &words, refusal, error);
}

static bool is_to_be_asked(const struct gpustat_fit_rows *rows, const struct gpustat_fit_row *row)
{
    return !row->asked && row->will_run.start != GPUSTAT_NEVER &&
           rows->scheds[row->cluster]->schedule->has_submit_filter;
}

/* NULL if there is none. */
static struct gpustat_fit_row *next_to_ask(const struct gpustat_fit_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (is_to_be_asked(rows, &rows->at[i]))
            return &rows->at[i];
    return NULL;
}

static void note_answer(struct gpustat_fit_rows *rows, struct gpustat_fit_row *row,
                        const struct gpustat_refusal *refusal)
{
    row->asked = true;

    for (size_t i = 0; refusal->why && i < rows->count; i++) {
        struct gpustat_fit_row *other = &rows->at[i];
        if (other == row ||
            (refusal->is_for_partition && other->place->partition == row->place->partition))
            other->will_run =
                (struct gpustat_will_run){.start = GPUSTAT_NEVER, .why = refusal->why};
    }
}

/* A filter may forbid a type in the GPU options, or --gres. So a script is tried with those options
 * as it has them, and a job given by flags with --gpus. Returns 1 if that passes, and the job is
 * then so. */
static int try_other_spelling(struct gpustat_reading *reading, const struct gpustat_fit_row *row,
                              struct gpustat_error *error)
{
    struct gpustat_job_desc *desc = gpustat_alloc(reading->pool, 1, sizeof *desc);
    struct gpustat_request request = *row->request;
    struct gpustat_fit_row respelled = *row;
    if (request.desc->keeps_gpus || !request.gpus)
        return 0;

    *desc = *request.desc;
    *(desc->is_whole ? &desc->keeps_gpus : &desc->prefers_total) = true;
    request.desc = desc;
    respelled.request = &request;

    struct gpustat_refusal refusal;
    if (ask_advice(reading, &respelled, NULL, &refusal, error) < 0)
        return -1;
    if (refusal.why)
        return 0;

    gpustat_lay_out(desc, desc->size.min_nodes, &reading->query.request);
    gpustat_judge_fit(reading->pool, reading->inputs.fit, &reading->query.request);
    return 1;
}

/* Sets `last` to the latest refusal, unless some row passes. */
static int ask_rows(struct gpustat_reading *reading, const char **last, struct gpustat_error *error)
{
    struct gpustat_fit_rows *rows = reading->inputs.fit;
    struct gpustat_fit_row *row = NULL;
    bool has_passed = false;

    for (int asked = 0; asked < MOST_ROWS && (row = next_to_ask(rows)); asked++) {
        struct gpustat_refusal refusal;
        if (ask_advice(reading, row, NULL, &refusal, error) < 0)
            return -1;

        int is_respelled = asked == 0 && refusal.why && !refusal.is_for_partition
                               ? try_other_spelling(reading, row, error)
                               : 0;
        if (is_respelled < 0)
            return -1;
        if (is_respelled)
            continue;

        note_answer(rows, row, &refusal);
        has_passed = has_passed || !refusal.why;
        *last = has_passed ? NULL : refusal.why;
    }

    /* What refused all of those will hardly pass the rest. */
    for (size_t i = 0; *last && i < rows->count; i++)
        if (is_to_be_asked(rows, &rows->at[i]))
            rows->at[i].will_run = (struct gpustat_will_run){.start = GPUSTAT_NEVER, .why = *last};

    rows->were_asked = true;
    gpustat_sort_fit_rows(rows);
    return 0;
}

/* Many filters know only a partition that stands alone. */
static int ask_list(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_fit_row *best = reading->inputs.fit->at;
    const char *partitions = gpustat_like_partitions(reading->pool, reading->inputs.fit, best);
    struct gpustat_refusal refusal;

    if (!strchr(partitions, ',') || !best->asked || best->will_run.start == GPUSTAT_NEVER)
        return 0;
    if (ask_advice(reading, best, partitions, &refusal, error) < 0)
        return -1;

    best->passed_partitions = refusal.why ? NULL : partitions;
    return 0;
}

int gpustat_ask_submit_filters(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_job_desc *desc = reading->query.request.desc;
    const struct gpustat_fit_row *first = next_to_ask(reading->inputs.fit);
    struct gpustat_list *warnings = &reading->report->warnings;
    if (!first)
        return 0;

    if (!(reading->needs & GPUSTAT_NEEDS_FILTERS) || reading->inputs.state->file) {
        gpustat_warn(reading->pool, warnings,
                     "judged from the records alone: the site's submit filters were not asked");
        return 0;
    }

    struct gpustat_refusal own = {0};
    const char *of_advice = NULL;
    if (desc->script && ask(reading, first, &(struct gpustat_list){0}, &own, error) < 0)
        return -1;
    if (ask_rows(reading, &of_advice, error) < 0 || ask_list(reading, error) < 0)
        return -1;

    if (own.why && of_advice)
        return gpustat_refuse_given(desc, &(struct gpustat_given){0}, error, "%s", own.why);
    reading->inputs.fit->own_refusal = own.why;
    return 0;
}
