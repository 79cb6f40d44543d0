#include "holders.h"

#include "model/cluster/lookup.h"

struct sums {
    struct gpustat_pool *pool;
    enum gpustat_by by;
    struct gpustat_groups holders;
    struct gpustat_holder *totals; /* for each type */
};

static void add_to(struct gpustat_holder *holder, const struct gpustat_holding *holding)
{
    holder->type = holding->stock->type->shown;
    holder->gpus += holding->gpus;
    holder->shares += gpustat_max(holding->shares, 0);
    holder->shares_unknown |= holding->shares < 0;
    holder->has_hidden |= !holding->job;
    /* A job's holdings are next to each other. */
    holder->jobs += holding->job && holding->job != holder->last_job;
    holder->last_job = holding->job;
}

static const char *name_of(const struct sums *sums, const struct gpustat_job *job)
{
    if (!job)
        return GPUSTAT_HIDDEN;
    if (sums->by == GPUSTAT_BY_JOB)
        return gpustat_job_name(sums->pool, job);
    return sums->by == GPUSTAT_BY_ACCOUNT ? job->account : job->user;
}

static void add_holding(struct sums *sums, const struct gpustat_holding *holding)
{
    const struct gpustat_type *type = holding->stock->type->shown;
    const char *name = name_of(sums, holding->job);
    bool added = false;
    struct gpustat_holder *holder =
        gpustat_group(sums->pool, &sums->holders, sizeof *holder,
                      (const char *[]){name, type->name, type->untyped ? "untyped" : NULL}, &added);
    if (!holder)
        return;
    holder->name = name;
    add_to(holder, holding);
    add_to(&sums->totals[type->index], holding);
    if (sums->by != GPUSTAT_BY_JOB)
        return;
    const struct gpustat_holding **slot =
        GPUSTAT_APPEND(sums->pool, holder->holdings, holder->holding_count);
    if (slot)
        *slot = holding;
}

static void add_hidden(struct sums *sums, const struct gpustat_survey *survey,
                       const struct gpustat_holdings *holdings)
{
    struct gpustat_holdings hidden = gpustat_find_unexplained(sums->pool, survey, holdings);
    for (size_t i = 0; i < hidden.count; i++)
        add_holding(sums, &hidden.at[i]);
}

static int add_survey(const struct gpustat_survey *survey, enum gpustat_by by,
                      gpustat_holder_row *add_row, struct gpustat_report *report)
{
    const struct gpustat_query *query = survey->query;
    struct gpustat_holdings holdings;
    struct sums sums = {.pool = report->pool, .by = by};
    sums.totals = gpustat_alloc(report->pool, survey->types.count, sizeof *sums.totals);
    if (!sums.totals ||
        gpustat_find_holdings(report->pool, survey, &holdings, &report->warnings) < 0)
        return -1;

    struct gpustat_job_filter filter = gpustat_job_filter_of(report->pool, query);
    for (size_t i = 0; i < holdings.count; i++)
        if (gpustat_job_passes(&filter, holdings.at[i].job))
            add_holding(&sums, &holdings.at[i]);
    size_t visible = sums.holders.count;
    if (query->users.count + query->accounts.count == 0)
        add_hidden(&sums, survey, &holdings);
    if (sums.holders.count > visible)
        gpustat_note(report, GPUSTAT_HIDDEN ": jobs that PrivateData hides, or of hidden "
                                            "partitions (-a shows those)");
    else if (query->users.count + query->accounts.count && !query->only_me &&
             gpustat_is_hidden(survey->cluster, GPUSTAT_PRIVATE_JOBS))
        gpustat_warn(report->pool, &report->warnings,
                     "PrivateData may hide other people's jobs from you");
    for (size_t i = 0; i < sums.holders.count; i++)
        add_row(report, survey, sums.holders.items[i]);
    for (size_t t = 0; t < survey->types.count; t++) {
        sums.totals[t].is_total = true;
        if (sums.totals[t].type)
            add_row(report, survey, &sums.totals[t]);
    }
    return 0;
}

int gpustat_report_holders(const struct gpustat_view *view, const struct gpustat_state *state,
                           const struct gpustat_query *query, enum gpustat_by by,
                           gpustat_holder_row *add_row, struct gpustat_report *report,
                           struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    if (gpustat_begin_report(view, state, query, report, &surveys, error) < 0)
        return -1;
    for (size_t s = 0; s < surveys.count; s++)
        if (add_survey(&surveys.at[s], by, add_row, report) < 0)
            return gpustat_no_memory(error);
    if (report->rows.count == 0)
        gpustat_note(report, "No job that you can see holds these GPUs");
    return 0;
}

struct gpustat_cell *gpustat_add_holder(struct gpustat_report *report,
                                        const struct gpustat_survey *survey,
                                        const struct gpustat_holder *holder, size_t type_at)
{
    struct gpustat_cell *row =
        gpustat_add_row(report, holder->is_total ? &report->totals : &report->rows);
    if (!row)
        return NULL;
    row[0] = gpustat_text(survey->cluster->name);
    gpustat_set_type(report, &row[type_at], holder->type->name, holder->type->inferred);
    row[type_at + 2] = gpustat_integer(holder->gpus);
    row[type_at + 3] = gpustat_integer_if(!holder->shares_unknown, holder->shares);
    return row;
}
