/* Takes runs to the usage table in batches. Inflating their summaries is over half of all the work,
 * so a second thread does that for one batch while the source fills the next. */
#include "acct/usage_table.h"
#include "util/signals.h"
#include "util/unwind.h"

#include <stdatomic.h>

#define BATCH_RUNS 1024
#define BATCH_BYTES ((size_t)1 << 20)
#define CACHE_LINE 64

struct item {
    struct gpustat_run run;
    bool is_measured;
    enum gpustat_summary_kind kind;
    struct gpustat_gpu_util usage;
};

struct batch {
    struct gpustat_pool pool;
    size_t count, bytes;
    struct item *items;
};

struct gpustat_batches {
    struct batch filling;
    struct gpustat_jobstats own_reader;
    bool has_helper;
    pthread_t helper;

    char apart[CACHE_LINE]; /* from what the helper writes */
    struct batch measuring;
    atomic_size_t next; /* of its items, the first that neither thread has taken */
    struct gpustat_jobstats helpers_reader;
};

static void measure(struct gpustat_jobstats *reader, struct item *item)
{
    item->kind = gpustat_read_jobstats(reader, item->run.comment, &item->usage);
    item->is_measured = true;
}

static void measure_the_rest(struct gpustat_batches *batches, struct gpustat_jobstats *reader)
{
    for (size_t i; (i = atomic_fetch_add(&batches->next, 1)) < batches->measuring.count;)
        measure(reader, &batches->measuring.items[i]);
}

/* If memory runs out, it leaves its item to the main thread. */
static void *help(void *context)
{
    struct gpustat_batches *batches = context;
    GPUSTAT_BOUNDARY(&(struct gpustat_error){0}, NULL);

    measure_the_rest(batches, &batches->helpers_reader);
    return NULL;
}

static void wait_for_helper(struct gpustat_batches *batches)
{
    if (batches->has_helper)
        pthread_join(batches->helper, NULL);
    batches->has_helper = false;
}

static void charge(struct gpustat_usage_table *table, struct item *item)
{
    if (!item->is_measured)
        measure(&table->batches->own_reader, item);

    table->has_summaries |= item->kind != GPUSTAT_NO_SUMMARY;
    if (item->kind == GPUSTAT_SUMMARY_DAMAGED && table->damaged++ == 0)
        table->first_damaged = gpustat_print(table->pool, "%s", item->run.job);

    /* What a summary leaves unknown stays so. */
    gpustat_charge_run(table, &item->run, item->kind == GPUSTAT_NO_SUMMARY ? NULL : &item->usage);
}

/* Moves each batch on by one stage. */
static void advance(struct gpustat_usage_table *table, bool wants_helper)
{
    struct gpustat_batches *batches = table->batches;
    measure_the_rest(batches, &batches->own_reader);
    wait_for_helper(batches);

    struct batch measured = batches->measuring;
    batches->measuring = batches->filling;
    batches->filling = (struct batch){0};
    batches->next = 0;
    batches->has_helper = wants_helper && gpustat_start_thread(&batches->helper, help, batches);

    for (size_t i = 0; i < measured.count; i++)
        charge(table, &measured.items[i]);
    gpustat_pool_release(&measured.pool);
}

void gpustat_add_run(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    if (!gpustat_wants_run(table, run))
        return;

    if (!table->batches) {
        table->batches = gpustat_alloc(table->pool, 1, sizeof *table->batches);
        table->batches->own_reader.below_pct = table->query->below_pct;
        table->batches->helpers_reader.below_pct = table->query->below_pct;
    }

    struct batch *batch = &table->batches->filling;
    if (!batch->items)
        batch->items = gpustat_alloc(&batch->pool, BATCH_RUNS, sizeof *batch->items);

    struct item *item = &batch->items[batch->count++];
    item->run = *run;
    gpustat_copy_run(&batch->pool, &item->run);

    batch->bytes += run->comment.length;
    if (batch->count == BATCH_RUNS || batch->bytes > BATCH_BYTES)
        advance(table, batch->bytes > 0);
}

void gpustat_finish_runs(struct gpustat_usage_table *table)
{
    if (!table->batches)
        return;

    advance(table, false);
    advance(table, false);
}

void gpustat_release_usage(void *context)
{
    struct gpustat_usage_table *table = context;
    struct gpustat_batches *batches = table->batches;
    if (!batches)
        return;

    wait_for_helper(batches);
    gpustat_pool_release(&batches->filling.pool);
    gpustat_pool_release(&batches->measuring.pool);
    gpustat_jobstats_release(&batches->own_reader);
    gpustat_jobstats_release(&batches->helpers_reader);
    table->batches = NULL;
}
