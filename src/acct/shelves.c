/* A row for each job takes 600 bytes, and a report shows few of them. But any run can belong to a
 * job that has had one before, so none can be dropped. They are kept compressed instead, in a
 * twentieth of that, on shelves that each have all runs of their jobs and are summed in turn. */
#include "usage_table.h"
#include "util/unwind.h"

#include <libdeflate.h>

#include <stdlib.h>

#define SHELVES 64
#define BOX_BYTES ((size_t)32 << 10)
#define FASTEST_LEVEL 1

/* In a box, its types follow it, and then its texts. */
struct record {
    struct gpustat_run run;
    struct gpustat_run_details details;
    struct gpustat_gpu_util usage;
    bool has_usage;
};

/* NULL where the record has no such text. */
#define TEXTS_OF(record)                                                                           \
    {                                                                                              \
        &(record)->run.cluster, &(record)->run.job, &(record)->run.user, &(record)->run.account,   \
            &(record)->run.partition, &(record)->details.name, &(record)->details.state,           \
            &(record)->details.raw_id                                                              \
    }

struct box {
    struct gpustat_span packed;
    size_t size;
};

struct shelf {
    struct gpustat_buffer open_box;
    size_t count;
    struct box *boxes;
};

struct gpustat_shelves {
    struct shelf at[SHELVES];
    struct libdeflate_compressor *compressor;
};

static void close_box(struct gpustat_usage_table *table, struct shelf *shelf)
{
    struct gpustat_shelves *shelves = table->shelving->shelves;
    struct gpustat_buffer *box = &shelf->open_box;
    if (box->length == 0)
        return;
    if (!shelves->compressor)
        shelves->compressor = gpustat_checked(libdeflate_alloc_compressor(FASTEST_LEVEL));

    struct gpustat_buffer packed = {0};
    size_t room = libdeflate_deflate_compress_bound(shelves->compressor, box->length);
    gpustat_buffer_reserve(&packed, room);
    size_t length =
        libdeflate_deflate_compress(shelves->compressor, box->data, box->length, packed.data, room);

    *GPUSTAT_APPEND(table->pool, shelf->boxes, shelf->count) =
        (struct box){{gpustat_copy(table->pool, packed.data, length), length}, box->length};
    gpustat_buffer_release(&packed);
    gpustat_buffer_truncate(box, 0);
}

static void put_text(struct gpustat_buffer *box, const char *text)
{
    if (text)
        gpustat_put_bytes(box, text, strlen(text) + 1);
}

static void pack(struct gpustat_buffer *box, const struct gpustat_run *run,
                 const struct gpustat_gpu_util *usage)
{
    struct record record = {*run, *gpustat_details_of(run), .has_usage = usage != NULL};
    if (usage)
        record.usage = *usage;

    /* Addresses would not compress. */
    struct record bare = record;
    const char **texts[] = TEXTS_OF(&bare);
    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        *texts[i] = *texts[i] ? "" : NULL;
    bare.run.comment = (struct gpustat_span){0};
    bare.run.details = NULL;
    bare.details.types.at = NULL;
    gpustat_put_bytes(box, (const char *)&bare, sizeof bare);

    for (size_t i = 0; i < record.details.types.count; i++) {
        struct gpustat_typed_gpus part = record.details.types.at[i];
        part.type = NULL;
        gpustat_put_bytes(box, (const char *)&part, sizeof part);
        put_text(box, record.details.types.at[i].type);
    }

    const char **originals[] = TEXTS_OF(&record);
    for (size_t i = 0; i < GPUSTAT_COUNT(originals); i++)
        put_text(box, *originals[i]);
}

static void shelve(struct gpustat_usage_table *table, const struct gpustat_run *run,
                   const struct gpustat_gpu_util *usage)
{
    struct gpustat_span job = gpustat_span_of(run->job);
    struct shelf *shelf =
        &table->shelving->shelves->at[libdeflate_crc32(0, job.at, job.length) % SHELVES];

    gpustat_note_cluster(table, run->cluster);
    pack(&shelf->open_box, run, usage);
    if (shelf->open_box.length >= BOX_BYTES)
        close_box(table, shelf);
}

void gpustat_close_shelves(struct gpustat_usage_table *table)
{
    for (size_t i = 0; i < SHELVES; i++) {
        close_box(table, &table->shelving->shelves->at[i]);
        gpustat_buffer_release(&table->shelving->shelves->at[i].open_box);
    }
    libdeflate_free_compressor(table->shelving->shelves->compressor);
}

static void take_bytes(const char **at, void *out, size_t size)
{
    memcpy(out, *at, size);
    *at += size;
}

static const char *take_text(const char **at)
{
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

/* The texts are borrowed. */
static void unpack(struct gpustat_pool *pool, const char **at, struct record *record)
{
    struct gpustat_gpu_mix *types = &record->details.types;
    take_bytes(at, record, sizeof *record);

    types->at = gpustat_alloc(pool, types->count, sizeof *types->at);
    for (size_t i = 0; i < types->count; i++) {
        take_bytes(at, &types->at[i], sizeof *types->at);
        types->at[i].type = take_text(at);
    }

    const char **texts[] = TEXTS_OF(record);
    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        if (*texts[i])
            *texts[i] = take_text(at);
    record->run.details = &record->details;
}

struct records {
    size_t count;
    struct record **at;
};

static struct records open_shelf(struct gpustat_pool *pool, const struct shelf *shelf)
{
    struct records records = {0};

    for (size_t i = 0; i < shelf->count; i++) {
        const struct box *box = &shelf->boxes[i];
        char *bytes = gpustat_alloc(pool, box->size, 1);
        struct libdeflate_decompressor *decompressor =
            gpustat_checked(libdeflate_alloc_decompressor());
        libdeflate_deflate_decompress(decompressor, box->packed.at, box->packed.length, bytes,
                                      box->size, NULL);
        libdeflate_free_decompressor(decompressor);

        for (const char *at = bytes; at < bytes + box->size;) {
            struct record *record = gpustat_alloc(pool, 1, sizeof *record);
            unpack(pool, &at, record);
            *GPUSTAT_APPEND(pool, records.at, records.count) = record;
        }
    }
    return records;
}

static void charge(struct gpustat_usage_table *table, const struct record *record)
{
    gpustat_charge_rows(table, &record->run, record->has_usage ? &record->usage : NULL);
}

/* Leaves only the records of the shelf's `top` first rows. Returns how many rows that drops. */
static size_t keep_first(struct gpustat_usage_table *trial, struct records *records,
                         int (*order)(const void *, const void *), size_t top)
{
    struct gpustat_groups *rows = &trial->usage_rows;
    for (size_t i = 0; i < records->count; i++)
        charge(trial, records->at[i]);
    if (rows->count <= top)
        return 0;

    qsort(rows->items, rows->count, sizeof(void *), order);
    for (size_t i = top; i < rows->count; i++)
        ((struct gpustat_usage_row *)rows->items[i])->runs = 0;

    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        const struct gpustat_run *run = &records->at[i]->run;
        struct gpustat_usage_names names = {.job = run->job, .user = run->user};
        if (gpustat_usage_row_named(trial, run->cluster, names)->runs)
            records->at[kept++] = records->at[i];
    }
    records->count = kept;
    return rows->count - top;
}

static void unshelve(struct gpustat_usage_table *table, int (*order)(const void *, const void *),
                     size_t top)
{
    const struct gpustat_usage_table blank = {
        .pool = table->pool, .query = table->query, .usage_report = table->usage_report};
    struct gpustat_usage_table chosen = blank;

    for (size_t s = 0; s < SHELVES; s++) {
        struct gpustat_pool scratch = {0};
        struct gpustat_usage_table trial = blank;
        trial.pool = &scratch;

        struct records records = open_shelf(&scratch, &table->shelving->shelves->at[s]);
        if (top)
            table->rows_left_out += keep_first(&trial, &records, order, top);
        for (size_t i = 0; i < records.count; i++)
            charge(&chosen, records.at[i]);
        gpustat_pool_release(&scratch);
    }
    table->usage_rows = chosen.usage_rows;
}

void gpustat_start_shelving(struct gpustat_usage_table *table)
{
    struct gpustat_shelves *shelves = gpustat_alloc(table->pool, 1, sizeof *shelves);

    table->shelving = gpustat_alloc(table->pool, 1, sizeof *table->shelving);
    *table->shelving = (struct gpustat_shelving){shelve, unshelve, shelves};
}
