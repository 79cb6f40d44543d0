#include "common.h"

#include "gpustat/demand.h"
#include "gpustat/fit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_QUESTIONS 5
/* An estimate this near is the present, on the controller's clock. */
#define SLACK_SECONDS 30

enum {
    CLUSTER,
    PARTITION,
    TYPE,
    VERDICT = TYPE + 2,
    NODELIST,
    START_TIME,
    ASKED,
    OPTIONS,
    WHY_NOT,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [TYPE] = GPUSTAT_TYPE_COLUMNS,
    [VERDICT] = GPUSTAT_COLUMN("verdict", "VERDICT", GPUSTAT_TEXT, GPUSTAT_SHOWN,
                               "now, by_preemption, backfill_possible, later or never"),
    [NODELIST] = GPUSTAT_COLUMN("nodelist", "NODES", GPUSTAT_HOSTS, GPUSTAT_SHOWN,
                                "the nodes with room, or those that Slurm would use"),
    [START_TIME] = GPUSTAT_COLUMN("start_time", "START", GPUSTAT_TIME, GPUSTAT_IF_ANY,
                                  "the scheduler's estimate, unless the verdict is now"),
    [ASKED] = GPUSTAT_COLUMN("asked", "ASKED", GPUSTAT_BOOLEAN, 0,
                             "the scheduler was asked about this row"),
    [OPTIONS] = GPUSTAT_COLUMN("options", "OPTIONS", GPUSTAT_TEXT, GPUSTAT_SHOWN,
                               "what to give srun, sbatch or salloc"),
    [WHY_NOT] = GPUSTAT_COLUMN("why_not", "WHY NOT NOW", GPUSTAT_TEXT,
                               GPUSTAT_IF_ANY | GPUSTAT_PROSE, "what is in the way"),
};

const struct gpustat_view gpustat_fit_view = {
    "fit", "Where the job fits", columns, GPUSTAT_COUNT(columns), NULL, NULL,
};

struct entry {
    struct gpustat_choice choice;
    struct gpustat_line_ahead line;
    const char *options;
    bool settled; /* asking could add nothing */
};

struct entries {
    size_t count;
    struct entry *at;
};

static void apply_queue(struct gpustat_pool *pool, struct entry *entry)
{
    int64_t rivals = entry->line.rivals, ahead = rivals ? rivals : entry->line.elsewhere;
    if (entry->choice.prospect != GPUSTAT_NOW || ahead == 0)
        return;
    entry->choice.prospect = GPUSTAT_BACKFILL_POSSIBLE;
    entry->choice.why_not = gpustat_print(
        pool, "%" PRId64 " job%s %s", ahead, gpustat_plural(ahead),
        rivals ? "waiting ahead"
               : "waiting, none for these nodes: expect a start at the next scheduling pass");
}

static void add_choices(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                        size_t cluster, struct entries *entries)
{
    struct gpustat_tally tally;
    const int64_t *waiting = gpustat_count_waiting(pool, survey->cluster);
    const unsigned char *tenants = gpustat_find_tenants(pool, survey);
    int64_t seconds = survey->query->request.seconds;
    if (!waiting || !tenants || gpustat_tally(pool, survey, &tally) < 0)
        return;
    for (size_t p = 0; p < survey->cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &survey->cluster->partitions[p];
        size_t first = entries->count;
        for (size_t t = 0; t < tally.type_count; t++) {
            if (tally.by_partition[p * tally.type_count + t].nodes == 0)
                continue;
            struct entry *entry = GPUSTAT_APPEND(pool, entries->at, entries->count);
            if (!entry)
                return;
            entry->choice =
                (struct gpustat_choice){.cluster = cluster,
                                        .survey = survey,
                                        .partition = partition,
                                        .type = survey->types.items[t],
                                        .tenants = tenants,
                                        .seconds = seconds ? seconds : partition->default_seconds};
            entry->line = entry == &entries->at[first]
                              ? gpustat_line_ahead(pool, survey->cluster, partition, waiting)
                              : entries->at[first].line;
            entry->options = gpustat_choice_options(pool, &entry->choice);
            gpustat_assess_choice(pool, &entry->choice);
            apply_queue(pool, entry);
            entry->settled = entry->choice.prospect == GPUSTAT_NEVER;
        }
    }
}

static int compare_entries(const void *first, const void *second)
{
    const struct gpustat_choice *a = &((const struct entry *)first)->choice;
    const struct gpustat_choice *b = &((const struct entry *)second)->choice;
    const int orders[] = {
        gpustat_order(a->prospect, b->prospect),
        gpustat_order(a->start ? a->start : INT64_MAX, b->start ? b->start : INT64_MAX),
        gpustat_order(b->asked, a->asked),
        gpustat_order(b->partition->flags & GPUSTAT_PARTITION_DEFAULT,
                      a->partition->flags & GPUSTAT_PARTITION_DEFAULT),
        gpustat_order((int64_t)b->nodes.count, (int64_t)a->nodes.count),
        gpustat_order((int64_t)a->cluster, (int64_t)b->cluster),
        gpustat_natural_compare(a->partition->name, b->partition->name),
        gpustat_natural_compare(a->type->name, b->type->name),
        gpustat_order(a->type->inferred, b->type->inferred),
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static void sort_entries(struct entries *entries)
{
    if (entries->count > 1)
        qsort(entries->at, entries->count, sizeof *entries->at, compare_entries);
}

static void rule_out(struct entry *entry, enum gpustat_prospect prospect, const char *why)
{
    gpustat_rule_out(&entry->choice, prospect, why);
    entry->settled = true;
}

static void apply_estimate(struct gpustat_pool *pool, struct entry *entry,
                           const struct gpustat_answer *answer)
{
    struct gpustat_choice *choice = &entry->choice;
    bool at_once = answer->start <= choice->survey->time + SLACK_SECONDS;
    /* Slurm's estimate puts blocked jobs ahead too. */
    bool inflated = entry->line.any_pending && !entry->line.rivals;
    if (choice->prospect == GPUSTAT_LATER) {
        choice->nodes = answer->nodes;
        if (at_once ? answer->victims.count : inflated && gpustat_only_preempts(choice, answer)) {
            choice->prospect = GPUSTAT_BY_PREEMPTION;
            choice->start = at_once ? answer->start : choice->survey->time;
            return;
        }
        if (at_once && (choice->partition->flags & GPUSTAT_PARTITION_FORCED_SHARING)) {
            /* The records cannot show how often a core is already shared. */
            choice->prospect = GPUSTAT_NOW;
            choice->why_not = NULL;
            apply_queue(pool, entry);
        } else if (at_once) {
            /* Slurm's test overlooks some obstacles, such as a node that one user holds. */
            choice->nodes.count = 0;
            return;
        }
    } else if (choice->prospect == GPUSTAT_NOW && !at_once && !entry->line.any_pending) {
        bool unseen = gpustat_is_hidden(choice->survey->cluster, GPUSTAT_PRIVATE_JOBS);
        choice->prospect = unseen ? GPUSTAT_BACKFILL_POSSIBLE : GPUSTAT_LATER;
        choice->why_not = unseen ? "jobs that PrivateData hides are ahead"
                                 : "the nodes look free, but the scheduler expects a wait";
    }
    choice->start = choice->prospect == GPUSTAT_NOW ? 0 : answer->start;
}

static void apply_answer(struct gpustat_pool *pool, struct entries *entries, struct entry *entry,
                         const struct gpustat_answer *answer)
{
    entry->choice.asked = true;
    if (answer->kind == GPUSTAT_WOULD_START)
        apply_estimate(pool, entry, answer);
    else if (answer->kind != GPUSTAT_NO_ESTIMATE)
        rule_out(entry, GPUSTAT_NEVER, answer->why);
    else if (entry->choice.prospect != GPUSTAT_LATER)
        rule_out(entry, GPUSTAT_LATER, answer->why);
    for (size_t i = 0; answer->kind == GPUSTAT_PARTITION_REFUSED && i < entries->count; i++)
        if (entries->at[i].choice.partition == entry->choice.partition &&
            entries->at[i].choice.prospect != GPUSTAT_NEVER)
            rule_out(&entries->at[i], GPUSTAT_NEVER, answer->why);
}

static int consult(struct gpustat_report *report, const struct gpustat_scheduler *scheduler,
                   struct entries *entries, struct gpustat_error *error)
{
    for (size_t i = 0; i < entries->count; i++) {
        struct entry *entry = &entries->at[i];
        struct gpustat_limits limits = {0};
        if (scheduler->limits(scheduler->context, report->pool, &entry->choice, &limits, error) < 0)
            return -1;
        if (limits.accounts_hidden)
            gpustat_warn(
                report->pool, &report->warnings,
                "PrivateData hides the limits and parents of your account; they are not judged");
        /* The scheduler's estimate takes no account of limits, nor of a partition's lists. */
        entry->settled = gpustat_apply_limits(report->pool, &entry->choice, &limits) ||
                         entry->choice.prospect == GPUSTAT_NEVER;
        apply_queue(report->pool, entry);
    }
    sort_entries(entries);
    for (size_t i = 0, questions = 0; i < entries->count; i++) {
        struct gpustat_answer answer = {0};
        if (entries->at[i].settled)
            continue;
        if (questions++ == MAX_QUESTIONS) {
            gpustat_note(report,
                         "The scheduler was asked about the best %d choices; the others "
                         "are from the records alone",
                         MAX_QUESTIONS);
            break;
        }
        if (scheduler->ask(scheduler->context, report->pool, &entries->at[i].choice, &answer,
                           error) < 0)
            return -1;
        apply_answer(report->pool, entries, &entries->at[i], &answer);
    }
    return 0;
}

static void add_row(struct gpustat_report *report, const struct entry *entry)
{
    static const char *const verdicts[] = {"now", "by_preemption", "backfill_possible", "later",
                                           "never"};
    const struct gpustat_choice *choice = &entry->choice;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
    if (!row)
        return;
    row[CLUSTER] = gpustat_text(choice->survey->cluster->name);
    row[PARTITION] = gpustat_text(choice->partition->name);
    gpustat_set_type(report, &row[TYPE], choice->type->name, choice->type->inferred);
    row[VERDICT] = gpustat_text(verdicts[choice->prospect]);
    row[NODELIST] = gpustat_list_cell(report, choice->nodes);
    row[START_TIME] = gpustat_integer_if(choice->start != 0, choice->start);
    row[ASKED] = gpustat_integer(choice->asked);
    row[OPTIONS] = gpustat_text(entry->options);
    row[WHY_NOT] = gpustat_text(choice->why_not);
    if (choice->prospect == GPUSTAT_BACKFILL_POSSIBLE)
        gpustat_note(report, "backfill_possible: there is room, and a short job may start well "
                             "before Slurm's estimate");
}

int gpustat_fit(const struct gpustat_state *state, const struct gpustat_query *query,
                const struct gpustat_scheduler *scheduler, struct gpustat_report *report,
                bool *fits_now, struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    struct entries entries = {0};
    if (gpustat_begin_report(&gpustat_fit_view, state, query, report, &surveys, error) < 0)
        return -1;
    for (size_t s = 0; s < surveys.count; s++) {
        add_choices(report->pool, &surveys.at[s], s, &entries);
        if (gpustat_is_hidden(surveys.at[s].cluster, GPUSTAT_PRIVATE_JOBS))
            gpustat_warn(report->pool, &report->warnings,
                         "PrivateData may hide jobs that wait ahead of yours");
    }
    if (report->pool->failed)
        return gpustat_no_memory(error);
    if (!scheduler)
        gpustat_warn(report->pool, &report->warnings,
                     "judged from the records alone: the scheduler was not asked about accounts, "
                     "QOS, preemption or start times");
    else if (consult(report, scheduler, &entries, error) < 0)
        return -1;
    sort_entries(&entries);
    for (size_t i = 0; i < entries.count; i++)
        add_row(report, &entries.at[i]);
    *fits_now = entries.count && entries.at[0].choice.prospect == GPUSTAT_NOW;
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}
