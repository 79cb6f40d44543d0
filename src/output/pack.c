/* One walk over all that a report points to serves to copy it, to pack it and to unpack it. */
#include "charts.h"
#include "report.h"
#include "util/pool.h"

#define ALIGNMENT 8

struct walk {
    enum {
        COPY_TEXTS,
        PACK,
        UNPACK
    } task;
    bool with_rows;
    struct gpustat_pool *pool;
    struct gpustat_buffer *packed;
    size_t read;
};

/* Each of these two returns where the thing is from now on. While unpacking, the old pointer only
 * tells whether there is one. */
static void *carry_bytes(struct walk *walk, const void *at, size_t size)
{
    if (!at || walk->task == COPY_TEXTS)
        return (void *)at;

    if (walk->task == PACK) {
        gpustat_put_spaces(walk->packed, -walk->packed->length % ALIGNMENT);
        gpustat_put_bytes(walk->packed, at, size);
        return (void *)at;
    }

    walk->read += -walk->read % ALIGNMENT + size;
    return walk->packed->data + walk->read - size;
}

static const char *carry_text(struct walk *walk, const char *text)
{
    if (!text)
        return NULL;
    if (walk->task == COPY_TEXTS)
        return gpustat_copy_of(walk->pool, text);

    if (walk->task == PACK) {
        gpustat_put_bytes(walk->packed, text, strlen(text) + 1);
        return text;
    }

    text = walk->packed->data + walk->read;
    walk->read += strlen(text) + 1;
    return text;
}

#define CARRY(walk, array, count)                                                                  \
    ((array) = carry_bytes(walk, array, (count) * sizeof(__typeof__(*(array)))))
#define CARRY_TEXT(walk, text) ((text) = carry_text(walk, text))

static void carry_list(struct walk *walk, struct gpustat_list *list)
{
    CARRY(walk, list->items, list->count);
    for (size_t i = 0; i < list->count; i++)
        CARRY_TEXT(walk, list->items[i]);
}

static void carry_cell(struct walk *walk, enum gpustat_kind kind, struct gpustat_cell *cell)
{
    if (kind == GPUSTAT_TEXT)
        CARRY_TEXT(walk, cell->text);
    else if (kind == GPUSTAT_SERIES)
        CARRY(walk, cell->series, 1);
    else if (kind == GPUSTAT_BAR)
        CARRY(walk, cell->bar, 1);
    else if ((kind == GPUSTAT_LIST || kind == GPUSTAT_HOSTS) && CARRY(walk, cell->list, 1))
        carry_list(walk, (struct gpustat_list *)cell->list);
}

static void carry_rows(struct walk *walk, const struct gpustat_view *view,
                       struct gpustat_rows *rows)
{
    CARRY(walk, rows->at, rows->count);

    for (size_t r = 0; r < rows->count; r++) {
        CARRY(walk, rows->at[r], view->column_count);
        for (size_t c = 0; c < view->column_count; c++)
            if (rows->at[r][c].known)
                carry_cell(walk, view->columns[c].kind, &rows->at[r][c]);
    }
}

static void carry_prose(struct walk *walk, struct gpustat_prose *prose)
{
    CARRY(walk, prose->at, prose->count);
    for (size_t i = 0; i < prose->count; i++)
        CARRY_TEXT(walk, prose->at[i].text);
}

static void carry_tile(struct walk *walk, struct gpustat_tile *tile)
{
    CARRY_TEXT(walk, tile->label);
    CARRY_TEXT(walk, tile->value);
    CARRY_TEXT(walk, tile->remark);
}

static void carry_map(struct walk *walk, struct gpustat_node_map *map)
{
    CARRY_TEXT(walk, map->title);
    CARRY(walk, map->groups, map->count);
    for (size_t i = 0; i < map->count; i++) {
        CARRY_TEXT(walk, map->groups[i].remark);
        carry_list(walk, &map->groups[i].names);
    }
}

static void carry_trend(struct walk *walk, struct gpustat_trend *trend)
{
    CARRY_TEXT(walk, trend->title);
    CARRY_TEXT(walk, trend->remark);
    CARRY(walk, trend->points, trend->count);
    CARRY(walk, trend->gaps, trend->gap_count);
}

static void carry_ranking(struct walk *walk, struct gpustat_ranking *ranking)
{
    CARRY_TEXT(walk, ranking->title);
    CARRY_TEXT(walk, ranking->unit);
    CARRY_TEXT(walk, ranking->value_name);
    CARRY_TEXT(walk, ranking->lesser_name);

    CARRY(walk, ranking->bars, ranking->count);
    for (size_t i = 0; i < ranking->count; i++) {
        CARRY_TEXT(walk, ranking->bars[i].label);
        CARRY_TEXT(walk, ranking->bars[i].text);
    }
}

static void carry_report(struct walk *walk, struct gpustat_report *report);

#define CARRY_EACH(walk, array, count, carry_one)                                                  \
    do {                                                                                           \
        CARRY(walk, array, count);                                                                 \
        for (size_t each = 0; each < (count); each++)                                              \
            carry_one(walk, &(array)[each]);                                                       \
    } while (0)

static void carry_block(struct walk *walk, struct gpustat_block *block)
{
    CARRY_TEXT(walk, block->title);
    carry_list(walk, &block->notes);
    if (CARRY(walk, block->table, 1))
        carry_report(walk, block->table);

    CARRY_EACH(walk, block->tiles, block->tile_count, carry_tile);
    CARRY_EACH(walk, block->maps, block->map_count, carry_map);
    CARRY_EACH(walk, block->trends, block->trend_count, carry_trend);
    CARRY_EACH(walk, block->rankings, block->ranking_count, carry_ranking);
}

static void carry_report(struct walk *walk, struct gpustat_report *report)
{
    report->pool = walk->pool;
    carry_list(walk, &report->clusters);
    carry_list(walk, &report->notes);
    carry_list(walk, &report->warnings);
    carry_prose(walk, &report->lead);
    carry_prose(walk, &report->close);
    CARRY_TEXT(walk, report->unavailable);
    CARRY_TEXT(walk, report->spare_note);
    CARRY_TEXT(walk, report->by_list);
    CARRY_TEXT(walk, report->filters);

    /* It can be large, and is always the pool's. */
    if (walk->task != COPY_TEXTS)
        CARRY_TEXT(walk, report->document);

    carry_rows(walk, report->view, &report->totals);
    if (walk->with_rows)
        carry_rows(walk, report->view, &report->rows);

    CARRY_EACH(walk, report->sections, report->section_count, carry_report);
    if (CARRY(walk, report->charts, 1)) {
        CARRY_TEXT(walk, report->charts->down_name);
        CARRY_EACH(walk, report->charts->blocks, report->charts->count, carry_block);
    }
}

void gpustat_own_texts(struct gpustat_report *report, bool with_rows)
{
    carry_report(&(struct walk){.task = COPY_TEXTS, .with_rows = with_rows, .pool = report->pool},
                 report);
}

void gpustat_pack_report(struct gpustat_report *report, struct gpustat_buffer *out)
{
    struct walk walk = {.task = PACK, .with_rows = true, .pool = report->pool, .packed = out};

    carry_report(&walk, carry_bytes(&walk, report, sizeof *report));
}

void gpustat_unpack_report(struct gpustat_report *report, struct gpustat_buffer *packed)
{
    struct walk walk = {.task = UNPACK, .with_rows = true, .pool = report->pool, .packed = packed};

    *report = *(struct gpustat_report *)carry_bytes(&walk, report, sizeof *report);
    carry_report(&walk, report);
}
