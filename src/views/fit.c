#include "common.h"

#include "gpustat/fit.h"
#include "model/queue/feature_index.h"
#include "model/queue/line_ahead.h"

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
    [VERDICT] = GPUSTAT_COLUMN("verdict", "VERDICT", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                               "now, by_preemption, backfill_possible, later or never"),
    [NODELIST] = GPUSTAT_COLUMN("nodelist", "NODES", GPUSTAT_HOSTS, GPUSTAT_SHOWN,
                                "the nodes with room, or those that Slurm would use"),
    [START_TIME] = GPUSTAT_COLUMN("start_time", "START", GPUSTAT_TIME, GPUSTAT_IF_ANY,
                                  "the scheduler's estimate, unless the verdict is now"),
    [ASKED] = GPUSTAT_COLUMN("asked", "ASKED", GPUSTAT_BOOLEAN, 0,
                             "the scheduler was asked about this row"),
    [OPTIONS] = GPUSTAT_COLUMN("options", "OPTIONS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_COMMAND,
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

/* Adds an entry like `model` for each type that its partition has. `entry_of` is scratch space,
 * with a place for each of the survey's types. */
static void add_partition(struct gpustat_pool *pool, const struct entry *model, size_t *entry_of,
                          struct entries *entries)
{
    const struct gpustat_survey *survey = model->choice.survey;
    const struct gpustat_ids *nodes = &model->choice.partition->nodes;
    size_t first = entries->count;

    for (size_t n = 0; n < nodes->count; n++) {
        const struct gpustat_gpu_node *node = survey->by_id[nodes->at[n]];
        for (size_t i = 0; node && node->selected && !node->unreadable && i < node->stock_count;
             i++) {
            const struct gpustat_type *type = node->stocks[i].type;
            size_t *number =
                &entry_of[type->index]; /* from 1; up to `first`, another partition's */
            if (!type->selected)
                continue;

            if (*number <= first) {
                struct entry *added = GPUSTAT_APPEND(pool, entries->at, entries->count);
                if (!added)
                    return;
                *added = *model;
                added->choice.type = type;
                *number = entries->count;
            }
            gpustat_ids_add(pool, &entries->at[*number - 1].choice.candidates, nodes->at[n]);
        }
    }
}

static void judge_from_records(struct gpustat_pool *pool, struct entry *entry)
{
    entry->options = gpustat_choice_options(pool, &entry->choice);
    gpustat_assess_choice(pool, &entry->choice);
    apply_queue(pool, entry);
    entry->settled = entry->choice.prospect == GPUSTAT_NEVER;
}

static void add_choices(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                        size_t cluster, bool records_only, struct entries *entries)
{
    const int64_t *waiting = gpustat_count_waiting(pool, survey->cluster);
    struct gpustat_lines *lines =
        waiting ? gpustat_find_lines(pool, survey->cluster, waiting) : NULL;
    size_t *entry_of = gpustat_alloc(pool, survey->types.count, sizeof *entry_of);
    struct entry model = {.choice = {.cluster = cluster,
                                     .survey = survey,
                                     .tenants = gpustat_find_tenants(pool, survey),
                                     .strays = gpustat_alloc(pool, 1, sizeof(struct gpustat_map)),
                                     .without_shares = records_only}};
    int64_t seconds = survey->query->request.seconds;

    for (size_t p = 0; p < survey->cluster->partition_count && !pool->failed; p++) {
        const struct gpustat_partition *partition = &survey->cluster->partitions[p];
        if (!survey->selected[p])
            continue;

        size_t first = entries->count;
        model.choice.partition = partition;
        model.choice.seconds = seconds ? seconds : partition->default_seconds;
        model.line = gpustat_line_in(lines, partition);
        add_partition(pool, &model, entry_of, entries);
        for (size_t i = first; i < entries->count; i++)
            judge_from_records(pool, &entries->at[i]);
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

/* Without -M, Slurm offers a job to every cluster of a federation. */
static void warn_of_siblings(struct gpustat_report *report, const struct gpustat_query *query,
                             const struct gpustat_cluster *cluster)
{
    if (cluster->siblings && query->clusters.count == 0)
        gpustat_warn(report->pool, &report->warnings,
                     "this answers for cluster %s alone, and its federation may start the job "
                     "sooner; add -M %s,%s",
                     cluster->name, cluster->name, cluster->siblings);
}

/* A feature that no node has is a wrong name, as it is to sbatch, and not a lack of room. */
static int check_features(struct gpustat_pool *pool, const struct gpustat_surveys *surveys,
                          const char *constraint, struct gpustat_error *error)
{
    struct gpustat_map known = {0};
    for (size_t s = 0; constraint && s < surveys->count; s++) {
        const struct gpustat_cluster *cluster = surveys->at[s].cluster;
        for (size_t n = 0; n < cluster->node_count; n++)
            for (struct gpustat_span rest = gpustat_span_of(cluster->nodes[n].features), name;
                 gpustat_span_next(&rest, ',', &name);)
                gpustat_map_put(pool, &known, name, "");
    }

    for (struct gpustat_span name; constraint && gpustat_next_feature(&constraint, &name);)
        if (!gpustat_map_get(&known, name))
            return gpustat_fail(
                error, "no feature '%.*s'; 'slurm-gpustat nodes -o node,features' lists them",
                GPUSTAT_SPAN_ARGS(name));
    return 0;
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
        add_choices(report->pool, &surveys.at[s], s, !scheduler, &entries);
        warn_of_siblings(report, query, surveys.at[s].cluster);
        if (gpustat_is_hidden(surveys.at[s].cluster, GPUSTAT_PRIVATE_JOBS))
            gpustat_warn(report->pool, &report->warnings,
                         "PrivateData may hide jobs that wait ahead of yours");
    }
    if (report->pool->failed)
        return gpustat_no_memory(error);

    /* A snapshot may lack the hidden nodes that have a feature. */
    bool knows_all = state->has_hidden || entries.count == 0;
    if (knows_all && check_features(report->pool, &surveys, query->constraint, error) < 0)
        return -1;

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
