/* The top of the status page: what is free of each type, where to ask for it, who may, and after
 * what wait. */
#include "counts.h"
#include "output/charts.h"
#include "sched/fit/fit.h"
#include "status.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PLACES 400
/* With more, the table of places is folded. */
#define MOST_OPEN_PLACES 24
#define MOST_NAMES 4

#define WORDS_COLUMN(key, title, flags, help)                                                      \
    GPUSTAT_COLUMN(key, title, GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_PROSE | (flags), help)

enum {
    TYPE_NAME,
    TYPE_FREE,
    TYPE_PARTITION,
    TYPE_WAIT,
    TYPE_USAGE
};

static const struct gpustat_column type_columns[] = {
    [TYPE_NAME] = GPUSTAT_TYPE_COLUMN,
    [TYPE_FREE] = WORDS_COLUMN("free", "FREE FOR ANYONE", GPUSTAT_KEPT,
                               "available in partitions that are open to all"),
    [TYPE_PARTITION] = WORDS_COLUMN("partition", "ASK IN", 0, "the best partition, for -p"),
    [TYPE_WAIT] = WORDS_COLUMN("wait", "LIKELY WAIT", 0, "of a common job there"),
    [TYPE_USAGE] = GPUSTAT_COLUMN("usage", "USED, UNAVAILABLE, FREE", GPUSTAT_BAR,
                                  GPUSTAT_SHOWN | GPUSTAT_PROSE, "of all its GPUs"),
};

static const struct gpustat_view type_view = {.columns = type_columns,
                                              .column_count = GPUSTAT_COUNT(type_columns)};

enum {
    TYPE,
    PARTITION,
    FREE,
    GPU_MEM,
    WHO,
    WAIT,
    BOUND,
    OPTIONS
};

static const struct gpustat_column place_columns[] = {
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [FREE] = GPUSTAT_COLUMN("available", "FREE", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                            "a GPU can be in several partitions"),
    [GPU_MEM] = GPUSTAT_GPU_MEM_COLUMN(GPUSTAT_IF_ANY),
    [WHO] = GPUSTAT_COLUMN("who", "OPEN TO", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_COMMAND,
                           "by the partition's own lists"),
    [WAIT] = GPUSTAT_COLUMN("wait", "LIKELY WAIT", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_COMMAND,
                            "half of such jobs start within this"),
    [BOUND] = GPUSTAT_COLUMN("wait_p90_s", "9 IN 10 WITHIN", GPUSTAT_SECONDS,
                             GPUSTAT_IF_ANY | GPUSTAT_ESTIMATE, "nine in ten start within this"),
    [OPTIONS] = WORDS_COLUMN("options", "ASK WITH", 0, "for sbatch or srun"),
};

static const struct gpustat_view place_view = {.title = "Where to ask",
                                               .columns = place_columns,
                                               .column_count = GPUSTAT_COUNT(place_columns)};

/* One partition's GPUs of one type, as it is shown. */
struct offer {
    const struct gpustat_gpu_nodes *gpu_nodes;
    const struct gpustat_partition *partition;
    const struct gpustat_type_counts *supply;
    const struct gpustat_fit_row *fit; /* may be NULL */
    bool is_for_anyone;
};

struct offers {
    size_t count;
    struct offer *at;
};

/* "account lab or bio". NULL for a list that names nobody in particular. */
static const char *list_in_words(struct gpustat_pool *pool, const char *noun, const char *list)
{
    struct gpustat_list names = {0};
    if (gpustat_allows_all(list))
        return NULL;

    gpustat_list_split(pool, &names, list);
    if (names.count > MOST_NAMES) {
        names.items[MOST_NAMES - 1] = gpustat_print(pool, "%zu more", names.count - MOST_NAMES + 1);
        names.count = MOST_NAMES;
    }
    return gpustat_print(pool, "%s %s", noun, gpustat_list_join(pool, &names, ", "));
}

static const char *who_may(struct gpustat_pool *pool, const struct offer *offer)
{
    const struct gpustat_partition *partition = offer->partition;
    if (partition->flags & GPUSTAT_PARTITION_NO_SUBMIT)
        return "nobody: it takes no jobs";
    if (partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE)
        return "nobody: it is down";
    if (partition->flags & GPUSTAT_PARTITION_ROOT_ONLY)
        return "only root";
    if (partition->flags & GPUSTAT_PARTITION_NEEDS_RESERVATION)
        return "only jobs with a reservation";

    bool is_open = offer->is_for_anyone;
    const char *const lists[] = {
        list_in_words(pool, "group", partition->allow_groups),
        list_in_words(pool, "account",
                      is_open ? partition->deny_accounts : partition->allow_accounts),
        list_in_words(pool, "QOS", is_open ? partition->deny_qos : partition->allow_qos),
        is_open || !partition->deny_qos
            ? NULL
            : list_in_words(pool, "another QOS than", partition->deny_qos),
    };
    struct gpustat_list parts = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(lists); i++)
        if (lists[i])
            gpustat_list_add(pool, &parts, lists[i]);

    if (parts.count == 0)
        return "anyone";
    return gpustat_print(pool, "%s %s", is_open ? "anyone but" : "only",
                         gpustat_list_join(pool, &parts, is_open ? " or " : " with "));
}

static const char *wait_in_words(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    if (!fit)
        return NULL;

    const struct gpustat_will_run *will_run = &fit->will_run;
    if (will_run->start == GPUSTAT_NEVER)
        return will_run->is_barred ? "unknown" : "a job of 1 GPU cannot run";
    if (will_run->start != GPUSTAT_WAITS)
        return will_run->start == GPUSTAT_STARTS ? "none" : "perhaps none";

    const char *wait = will_run->lacks_nodes ? "until nodes are back" : "unknown";
    if (fit->forecast->wait.p50 != GPUSTAT_NOT_KNOWN)
        wait = gpustat_estimate_text(pool, fit->forecast->wait.p50);
    else if (fit->forecast->horizon >= GPUSTAT_SHORTEST_USEFUL)
        wait = gpustat_print(pool, "over %s", gpustat_estimate_text(pool, fit->forecast->horizon));

    int64_t shorter = gpustat_safe_seconds(&will_run->max_time);
    if (shorter < GPUSTAT_SHORTEST_USEFUL || shorter >= fit->time_limit)
        return wait;

    struct gpustat_buffer text = {0};
    gpustat_putf(&text, "%s; none for a job of ", wait);
    gpustat_put_age(&text, shorter);
    return gpustat_buffer_keep(&text, pool);
}

static const char *type_label(const struct gpustat_report *report,
                              const struct gpustat_gpu_nodes *gpu_nodes,
                              const struct gpustat_type *type)
{
    return gpustat_label_of_type(report, gpu_nodes->cluster->name, type->name, type->inferred);
}

static const char *partition_label(struct gpustat_pool *pool, const struct offer *offer)
{
    if (offer->fit && offer->fit->will_run.is_preemptible)
        return gpustat_print(pool, "%s (preemptible)", offer->partition->name);
    return offer->partition->name;
}

/* Without what is the typical user's own. */
static const char *options_of(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    if (!fit || fit->will_run.start == GPUSTAT_NEVER)
        return NULL;

    struct gpustat_request request = *fit->request;
    request.account = NULL;
    return gpustat_options_text(pool, fit->place, &request, NULL);
}

static void add_place(struct gpustat_report *table, const struct offer *offer)
{
    struct gpustat_pool *pool = table->pool;
    const struct gpustat_counts *counts = &offer->supply->counts;
    struct gpustat_cell *row = gpustat_add_row(table, &table->rows);

    row[TYPE] = gpustat_text(type_label(table, offer->gpu_nodes, offer->supply->type));
    row[PARTITION] = gpustat_text(partition_label(pool, offer));
    row[FREE] = gpustat_integer_if(counts->nodes > 0, counts->available);
    row[GPU_MEM] = gpustat_memory_cell(counts->gpu_mem_mib);
    row[WHO] = gpustat_text(who_may(pool, offer));
    row[WAIT] = gpustat_text(wait_in_words(pool, offer->fit));
    row[OPTIONS] = gpustat_text(options_of(pool, offer->fit));
    if (offer->fit && offer->fit->forecast->wait.p90 > 0)
        row[BOUND] = gpustat_integer(offer->fit->forecast->wait.p90);
}

/* By type; then those for anyone, and in the order of `fit`. */
static int compare_offers(const void *first, const void *second)
{
    const struct offer *a = first;
    const struct offer *b = second;

    const int orders[] = {
        strverscmp(a->supply->type->name, b->supply->type->name),
        gpustat_order(a->supply->type->inferred, b->supply->type->inferred),
        gpustat_order(b->is_for_anyone, a->is_for_anyone),
        gpustat_order(!a->fit, !b->fit),
        a->fit && b->fit ? gpustat_order(a->fit - b->fit, 0) : 0,
        gpustat_order(b->supply->counts.available, a->supply->counts.available),
        strverscmp(a->partition->name, b->partition->name),
    };
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

/* Merged by model, a type can have several rows in a partition. The first is the best. */
static const struct gpustat_fit_row *fit_of(const struct gpustat_fit_rows *fits,
                                            const struct offer *offer)
{
    for (size_t i = 0; i < fits->count; i++)
        if (fits->at[i].place->partition == offer->partition &&
            fits->at[i].place->type->shown == offer->supply->type)
            return &fits->at[i];
    return NULL;
}

static struct offers find_offers(struct gpustat_pool *pool,
                                 const struct gpustat_gpu_nodes *gpu_nodes,
                                 const struct gpustat_supply *supply,
                                 const struct gpustat_common_access *access,
                                 const struct gpustat_fit_rows *fits)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct offers offers = {0};

    for (size_t p = 0; p < cluster->partition_count; p++)
        for (size_t i = 0; i < supply->by_partition[p].count; i++) {
            struct offer offer = {gpu_nodes, &cluster->partitions[p], supply->by_partition[p].at[i],
                                  NULL, access[p].is_for_anyone};
            offer.fit = fit_of(fits, &offer);
            *GPUSTAT_APPEND(pool, offers.at, offers.count) = offer;
        }

    if (offers.count > 1)
        qsort(offers.at, offers.count, sizeof *offers.at, compare_offers);
    return offers;
}

/* Each type's GPUs, as if the other partitions were not there. */
static const struct gpustat_counts *count_for_anyone(struct gpustat_pool *pool,
                                                     const struct gpustat_gpu_nodes *gpu_nodes,
                                                     const struct gpustat_supply *whole,
                                                     const struct gpustat_common_access *access)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct gpustat_gpu_nodes open = *gpu_nodes;
    bool differs = false;

    open.selected = gpustat_alloc(pool, cluster->partition_count, sizeof *open.selected);
    for (size_t p = 0; p < cluster->partition_count; p++) {
        open.selected[p] = gpu_nodes->selected[p] && access[p].is_for_anyone;
        differs |= open.selected[p] != gpu_nodes->selected[p];
    }

    struct gpustat_supply supply = *whole;
    if (differs)
        gpustat_count_supply(pool, &open, &supply);
    return supply.by_type;
}

static void add_type(struct gpustat_report *table, const struct offer *best,
                     const struct gpustat_counts *all, const struct gpustat_counts *open)
{
    struct gpustat_pool *pool = table->pool;
    struct gpustat_cell *row = gpustat_add_row(table, &table->rows);
    struct gpustat_bar *bar = gpustat_alloc(pool, 1, sizeof *bar);
    *bar = (struct gpustat_bar){all->used, gpustat_unavailable(all), all->available};

    const char *free = gpustat_print(pool, "%" PRId64 " of %" PRId64, open->available, all->total);
    if (all->available > open->available)
        free = gpustat_print(pool, "%s, and %" PRId64 " for owners", free,
                             all->available - open->available);

    gpustat_inferred_cell(table, best->supply->type->inferred);
    row[TYPE_NAME] = gpustat_text(type_label(table, best->gpu_nodes, best->supply->type));
    row[TYPE_FREE] = gpustat_text(all->nodes ? free : "unknown");
    row[TYPE_USAGE] = (struct gpustat_cell){.known = all->nodes > 0, .bar = bar};

    bool is_down =
        best->partition->flags & (GPUSTAT_PARTITION_NO_SUBMIT | GPUSTAT_PARTITION_NO_SCHEDULE);
    const char *others = is_down ? "none is up" : "owners only";
    row[TYPE_PARTITION] = gpustat_text(best->is_for_anyone ? partition_label(pool, best) : others);
    if (best->is_for_anyone)
        row[TYPE_WAIT] = gpustat_text(wait_in_words(pool, best->fit));
}

int gpustat_find_places_to_ask(struct gpustat_pool *pool, const struct gpustat_inputs *inputs,
                               struct gpustat_places_to_ask *places, struct gpustat_error *error)
{
    struct gpustat_state *state = inputs->state;
    if (gpustat_find_gpu_clusters(pool, state, inputs->query, &places->clusters,
                                  &(struct gpustat_list){0}, error) < 0)
        return -1;

    places->access = gpustat_alloc(pool, state->cluster_count, sizeof(void *));
    for (size_t c = 0; c < state->cluster_count; c++)
        places->access[c] = gpustat_find_common_access(pool, &state->clusters[c]);
    if (inputs->format != GPUSTAT_HTML)
        return 0;

    places->fits =
        gpustat_forecast_common_jobs(pool, state, &places->clusters, places->access, MOST_PLACES);
    for (size_t c = 0; !state->file && c < state->cluster_count; c++)
        gpustat_keep_plan(pool, places->fits.scheds[c], &state->clusters[c]);
    return 0;
}

void gpustat_chart_places(const struct gpustat_places_to_ask *to_ask, struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    const struct gpustat_gpu_clusters *clusters = &to_ask->clusters;
    struct gpustat_report *types = gpustat_add_table(report, &type_view);
    struct gpustat_report *places = gpustat_add_table(report, &place_view);
    size_t left_out = 0;

    for (size_t c = 0; c < clusters->count; c++) {
        struct gpustat_supply supply;
        gpustat_count_supply(pool, &clusters->at[c], &supply);
        const struct gpustat_common_access *access = to_ask->access[c];
        const struct gpustat_counts *open =
            count_for_anyone(pool, &clusters->at[c], &supply, access);
        struct offers offers = find_offers(pool, &clusters->at[c], &supply, access, &to_ask->fits);

        for (const struct offer *offer = offers.at; offer && offer < offers.at + offers.count;
             offer++) {
            const struct gpustat_type *type = offer->supply->type;
            if (offer == offers.at || offer[-1].supply->type != type)
                add_type(types, offer, &supply.by_type[type->index], &open[type->index]);

            if (offer->fit || offers.count <= MOST_PLACES)
                add_place(places, offer);
            else
                left_out++;
        }
    }

    gpustat_last_block(report)->is_folded = places->rows.count > MOST_OPEN_PLACES;
    if (left_out)
        gpustat_note(places, "%zu more are left out: slurm-gpustat summary", left_out);
    gpustat_note(types,
                 "The wait is a typical user's, for 1 GPU and %d hours or the most allowed. "
                 "For your own job: slurm-gpustat fit",
                 GPUSTAT_COMMON_SECONDS / GPUSTAT_HOUR_SECONDS);
}
