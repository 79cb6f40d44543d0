/* free: what the user can start now, and for how long. */
#include "common.h"
#include "output/report.h"
#include "sched/free/offers.h"
#include "sched/will_run.h"
#include "util/pool.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_OBSTACLES 3

/* A shell that is forgotten holds its GPU until its time limit. */
enum {
    SHELL_SECONDS = 4 * GPUSTAT_HOUR_SECONDS
};

enum {
    CLUSTER,
    PARTITION,
    IS_DEFAULT,
    TYPE,
    INFERRED,
    GPU_MEM,
    GPUS,
    PREEMPTS,
    MAX_PER_NODE,
    MAX_TIME,
    PREEMPTIBLE,
    STARTS_NOW,
    ACCOUNT,
    QOS,
    RESERVATION,
    NOTE,
    LIMITED_BY,
    OPTIONS,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [IS_DEFAULT] = GPUSTAT_DEFAULT_COLUMN,
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [GPU_MEM] = GPUSTAT_GPU_MEM_COLUMN(GPUSTAT_IF_ANY),
    [GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                            "GPUs that you can have for that long"),
    [PREEMPTS] = GPUSTAT_COLUMN("preempts", "PREEMPTS", GPUSTAT_BOOLEAN, 0,
                                "some of them would be taken from other jobs", .mark = "+"),
    [MAX_PER_NODE] = GPUSTAT_COLUMN("max_per_node", "MAX/NODE", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "the most of them for one job on one node"),
    [MAX_TIME] =
        GPUSTAT_COLUMN("max_time_s", "FOR UP TO", GPUSTAT_SECONDS, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                       "the longest time limit; none if any will do"),
    [PREEMPTIBLE] = GPUSTAT_PREEMPTIBLE_COLUMN,
    [STARTS_NOW] = GPUSTAT_COLUMN("starts_now", "SURE", GPUSTAT_BOOLEAN, 0,
                                  "true, or unknown if the plan or the limits are"),
    [ACCOUNT] = GPUSTAT_COLUMN("account", "ACCOUNT", GPUSTAT_TEXT, 0, "the job's account"),
    [QOS] = GPUSTAT_COLUMN("qos", "QOS", GPUSTAT_TEXT, 0, "the job's QOS"),
    [RESERVATION] = GPUSTAT_COLUMN("reservation", "RESERVATION", GPUSTAT_TEXT, 0,
                                   "the reservation of yours that has the GPUs"),
    [NOTE] = GPUSTAT_COLUMN("note", "NOTE", GPUSTAT_TEXT, GPUSTAT_IF_ANY | GPUSTAT_PROSE,
                            "which of the last three it needs, beside your defaults"),
    [LIMITED_BY] = GPUSTAT_COLUMN("limited_by", "LIMITED BY", GPUSTAT_TEXT, GPUSTAT_SHOWN,
                                  "why it is not more, or for longer"),
    [OPTIONS] = GPUSTAT_COLUMN("options", "OPTIONS", GPUSTAT_TEXT, GPUSTAT_COMMAND,
                               "what to give srun or sbatch for one GPU"),
};

static const struct gpustat_view view = {
    .name = "free",
    .title = "What you can start now",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

static const char *describe_limits(struct gpustat_pool *pool, const struct gpustat_offer *offer)
{
    struct gpustat_list parts = {0};

    if (offer->limit)
        gpustat_list_add(pool, &parts, offer->limit);
    if (offer->doubt)
        gpustat_list_add(pool, &parts, "not sure");
    else if (offer->max_time.cause)
        gpustat_list_add_once(pool, &parts, offer->max_time.cause);
    else
        gpustat_list_add(pool, &parts, "no time limit");
    return gpustat_list_join(pool, &parts, "; ");
}

static const char *describe_terms(struct gpustat_pool *pool, const struct gpustat_request *request)
{
    const char *const terms[][2] = {{"-A ", request->account},
                                    {"--qos=", request->qos},
                                    {"--reservation=", request->reservation}};
    struct gpustat_list parts = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(terms); i++)
        if (terms[i][1])
            gpustat_list_add(
                pool, &parts,
                gpustat_print(pool, "%s%s", terms[i][0], gpustat_shell_word(pool, terms[i][1])));
    if (parts.count == 0)
        return NULL;
    return gpustat_print(pool, "with %s", gpustat_list_join(pool, &parts, " "));
}

static void add_row(struct gpustat_report *report, const struct gpustat_offer *offer)
{
    const struct gpustat_place *place = offer->place;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

    row[CLUSTER] = gpustat_text(place->gpu_nodes->cluster->name);
    row[PARTITION] = gpustat_text(place->partition->name);
    row[IS_DEFAULT] = gpustat_default_cell(place->partition);
    row[TYPE] = gpustat_text(place->type->name);
    row[INFERRED] = gpustat_inferred_cell(report, place->type->inferred);
    row[GPU_MEM] = gpustat_memory_cell(offer->gpu_mem_mib);

    row[GPUS] = gpustat_integer(offer->gpus);
    row[MAX_PER_NODE] = gpustat_integer(offer->max_per_node);
    row[MAX_TIME] = gpustat_limit_cell(offer->doubt ? 0 : offer->max_time.seconds);
    row[STARTS_NOW] = gpustat_integer_if(!offer->doubt, true);
    row[PREEMPTIBLE] = gpustat_preemptible_cell(report, offer->is_preemptible);
    row[PREEMPTS] = gpustat_integer(offer->preempts);

    row[ACCOUNT] = gpustat_text(offer->account);
    row[QOS] = gpustat_text(offer->qos);
    row[RESERVATION] = gpustat_text(offer->request.reservation);
    row[NOTE] = gpustat_text(describe_terms(report->pool, &offer->request));
    row[LIMITED_BY] = gpustat_text(describe_limits(report->pool, offer));
    row[OPTIONS] = gpustat_text(offer->options);

    if (offer->preempts)
        gpustat_note(report, "+ some of them by preempting other jobs");
    if (offer->doubt)
        gpustat_warn(report->pool, &report->warnings, GPUSTAT_CANNOT_TELL, offer->doubt);
}

static int count_terms(const struct gpustat_request *request)
{
    return (request->account != NULL) + (request->qos != NULL) + (request->reservation != NULL);
}

/* The safest first, and the steps of one type from the longest down. */
static int compare_offers(const void *first, const void *second)
{
    const struct gpustat_offer *a = first;
    const struct gpustat_offer *b = second;
    const struct gpustat_partition *one = a->place->partition;
    const struct gpustat_partition *other = b->place->partition;

    const int orders[] = {
        gpustat_order(a->doubt != NULL, b->doubt != NULL),
        gpustat_order(a->is_preemptible, b->is_preemptible),
        gpustat_order(other->priority_tier, one->priority_tier),
        gpustat_order(other->flags & GPUSTAT_PARTITION_DEFAULT,
                      one->flags & GPUSTAT_PARTITION_DEFAULT),
        strverscmp(a->place->gpu_nodes->cluster->name, b->place->gpu_nodes->cluster->name),
        strverscmp(one->name, other->name),
        strverscmp(a->place->type->name, b->place->type->name),
        gpustat_order(count_terms(&a->request), count_terms(&b->request)),
        gpustat_order(b->max_time.seconds, a->max_time.seconds),
        strverscmp(a->options, b->options),
    };
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

/* The first that leaves time to do something, if any does. */
static const struct gpustat_offer *offer_to_paste(const struct gpustat_offers *offers)
{
    for (size_t i = 0; i < offers->count; i++)
        if (!offers->at[i].doubt && offers->at[i].max_time.seconds >= GPUSTAT_HOUR_SECONDS)
            return &offers->at[i];
    return offers->at;
}

static void say_command(struct gpustat_report *report, const struct gpustat_offer *offer)
{
    struct gpustat_pool *pool = report->pool;
    const struct gpustat_node_grant *share = &offer->share;
    struct gpustat_request request = offer->request;

    request.seconds = gpustat_min(request.seconds ? request.seconds : SHELL_SECONDS,
                                  gpustat_safe_seconds(&offer->max_time));

    gpustat_say(pool, &report->close,
                gpustat_print(pool,
                              "To %s a shell with %" PRId64 " GPU%s, %" PRId64
                              " CPU%s (-c) and %s of memory (--mem):",
                              offer->doubt ? "try" : "start", share->gpus,
                              gpustat_plural(share->gpus), share->cpus, gpustat_plural(share->cpus),
                              gpustat_size_text(pool, share->mem_mib)));
    gpustat_say_command(pool, &report->close,
                        gpustat_print(pool, "srun %s --pty bash",
                                      gpustat_options_text(pool, offer->place, &request, NULL)));
}

static void add_close(struct gpustat_report *report, const struct gpustat_offers *offers)
{
    struct gpustat_pool *pool = report->pool;
    if (offers->count) {
        say_command(report, offer_to_paste(offers));
        return;
    }

    if (offers->refusal && !offers->has_access) {
        gpustat_say(pool, &report->lead,
                    gpustat_print(pool, "You can start no GPU job (%s).", offers->refusal));
        return;
    }

    gpustat_say(pool, &report->lead, "You can start no GPU job now.");
    if (offers->unreached)
        gpustat_say_indented(pool, &report->lead,
                             gpustat_print(pool, "GPUs are idle, but %s.", offers->unreached));
    for (size_t i = 0; i < offers->obstacles.count && i < MOST_OBSTACLES; i++)
        gpustat_say_indented(
            pool, &report->lead,
            gpustat_print(pool, "GPUs are idle, but %s.", offers->obstacles.items[i]));

    if (offers->obstacles.count)
        gpustat_note(report, "When some come free: slurm-gpustat quota");
    else
        gpustat_note(report, "When a job would start: slurm-gpustat fit");
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    struct gpustat_offers offers = {0};
    for (size_t s = 0; s < clusters.count; s++) {
        const struct gpustat_sched *sched =
            gpustat_model_scheduler(report->pool, &clusters.at[s], inputs->state->has_jobs);

        gpustat_warn_of_order(sched, &report->warnings);
        gpustat_find_offers(sched, &offers);
    }

    if (offers.count > 1)
        qsort(offers.at, offers.count, sizeof *offers.at, compare_offers);
    for (size_t i = 0; i < offers.count; i++)
        add_row(report, &offers.at[i]);

    add_close(report, &offers);
    report->status = offers.count ? GPUSTAT_OK : GPUSTAT_NO_ROOM;
    return 0;
}

const struct gpustat_view_entry gpustat_free_entry = {
    .view = &view,
    .help = "what you can start now, and for how long",
    .example = "free",
    .example_help = "what can I start now?",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS
        GPUSTAT_NODE_FILTERS GPUSTAT_JOB_FILTERS GPUSTAT_THRESHOLDS "time,qos,exclude,iterate",
    .job_command = GPUSTAT_SBATCH,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_ANY_JOBS | GPUSTAT_NEEDS_PLAN |
             GPUSTAT_NEEDS_POLICY | GPUSTAT_NEEDS_REQUEST,
    .names_reservations = true,
    .build = build,
};
