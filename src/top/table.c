/* A report as flat text, and the order of its rows. */
#include "state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The bytes are a head, the columns, the values, and then the texts with their terminators. */

struct head {
    int64_t time, from_snapshot;
    size_t row_count, column_count, warning_count, note_count;
};

struct packer {
    const struct gpustat_report *report;
    enum gpustat_escape escape;
    struct head head;
    size_t *chosen; /* positions among the view's columns */
    struct top_column *columns;
    struct gpustat_buffer values, texts, cell;
};

/* Returns its width. */
static size_t put_text(struct packer *packer, const char *text)
{
    struct gpustat_buffer *texts = &packer->texts;
    size_t start = texts->length;

    gpustat_put_safe(texts, text, packer->escape);
    size_t width = gpustat_width_of(gpustat_span_of(gpustat_buffer_text(texts) + start));
    gpustat_put_bytes(texts, "", 1);
    return width;
}

static void choose_columns(struct packer *packer)
{
    const struct gpustat_report *report = packer->report;

    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &report->view->columns[i];
        if (!gpustat_column_exists(column, report->mode) || column->kind == GPUSTAT_BAR ||
            column->mark)
            continue;

        packer->chosen[packer->head.column_count] = i;
        packer->columns[packer->head.column_count++] = (struct top_column){
            .is_number = gpustat_is_number(column->kind),
            .is_label = column->flags & GPUSTAT_LABEL,
            .is_command = column->flags & GPUSTAT_COMMAND,
            .is_empty = true,
        };
        put_text(packer, column->key);
        put_text(packer, column->title);
    }
}

/* A hint at another command is of no use here. */
static void put_note(struct packer *packer, const char *note)
{
    if (!*note || strstr(note, "slurm-gpustat "))
        return;

    put_text(packer, note);
    packer->head.note_count++;
}

static void put_remarks(struct packer *packer)
{
    const struct gpustat_report *report = packer->report;

    put_text(packer, gpustat_list_join(report->pool, &report->clusters, ", "));
    for (size_t i = 0; i < report->warnings.count; i++)
        put_text(packer, report->warnings.items[i]);
    packer->head.warning_count = report->warnings.count;

    for (size_t i = 0; report->rows.count == 0 && i < report->lead.count; i++)
        put_note(packer, report->lead.at[i].text);
    for (size_t i = 0; i < report->notes.count; i++)
        put_note(packer, report->notes.items[i]);
}

static double value_of(enum gpustat_kind kind, const struct gpustat_cell *cell)
{
    if (!cell->known || !(gpustat_is_number(kind) || kind == GPUSTAT_TIME))
        return NAN;
    return kind == GPUSTAT_REAL ? cell->real : (double)cell->integer;
}

static bool earns_its_column(const struct gpustat_report *report,
                             const struct gpustat_column *column, const struct gpustat_cell *cell)
{
    if (column->flags & GPUSTAT_IF_SEVERAL)
        return report->clusters.count > 1;
    if (column->flags & GPUSTAT_IF_ANY)
        return gpustat_says_something(column, cell);
    return cell->known;
}

static void put_row(struct packer *packer, const struct gpustat_cell *row, bool is_total)
{
    const struct gpustat_report *report = packer->report;

    for (size_t i = 0; i < packer->head.column_count; i++) {
        size_t position = packer->chosen[i];
        const struct gpustat_column *column = &report->view->columns[position];
        struct top_column *packed = &packer->columns[i];

        gpustat_buffer_truncate(&packer->cell, 0);
        if (is_total && (column->flags & GPUSTAT_ROWS_ONLY))
            gpustat_put(&packer->cell, TOP_ALL);
        else if (column->kind == GPUSTAT_TIME && row[position].known)
            gpustat_put(&packer->cell,
                        gpustat_when_text(report->pool, row[position].integer, report->time));
        else
            gpustat_put_cell(&packer->cell, report, row, position);

        size_t width = put_text(packer, gpustat_buffer_text(&packer->cell));
        packed->width = width > packed->width ? width : packed->width;
        packed->is_empty &= !earns_its_column(report, column, &row[position]);

        double value = value_of(column->kind, &row[position]);
        gpustat_put_bytes(&packer->values, (const char *)&value, sizeof value);
    }
    packer->head.row_count++;
}

static void move_into(struct gpustat_buffer *out, struct gpustat_buffer *part)
{
    gpustat_put_bytes(out, gpustat_buffer_text(part), part->length);
    gpustat_buffer_release(part);
}

void top_pack(struct gpustat_buffer *out, const struct gpustat_report *report, bool with_totals,
              enum gpustat_escape escape)
{
    size_t most = report->view->column_count;
    struct packer packer = {
        .report = report,
        .escape = escape,
        .head = {.time = report->time, .from_snapshot = report->from_snapshot},
        .chosen = gpustat_alloc(report->pool, most, sizeof *packer.chosen),
        .columns = gpustat_alloc(report->pool, most, sizeof *packer.columns),
    };

    choose_columns(&packer);
    put_remarks(&packer);
    for (size_t i = 0; i < report->rows.count; i++)
        put_row(&packer, report->rows.at[i], false);
    for (size_t i = 0; with_totals && i < report->totals.count; i++)
        put_row(&packer, report->totals.at[i], true);

    gpustat_put_bytes(out, (const char *)&packer.head, sizeof packer.head);
    gpustat_put_bytes(out, (const char *)packer.columns,
                      packer.head.column_count * sizeof *packer.columns);
    move_into(out, &packer.values);
    move_into(out, &packer.texts);
    gpustat_buffer_release(&packer.cell);
}

void top_unpack(struct top_table *table, struct gpustat_buffer bytes)
{
    struct head head;
    memcpy(&head, bytes.data, sizeof head);
    size_t cell_count = head.row_count * head.column_count;
    size_t text_count =
        2 * head.column_count + 1 + head.warning_count + head.note_count + cell_count;

    const char **texts = gpustat_checked(calloc(text_count, sizeof *texts));
    struct top_column *columns = (void *)(bytes.data + sizeof head);
    const double *values = (const void *)(columns + head.column_count);
    const char *text = (const char *)(values + cell_count);
    for (size_t i = 0; i < text_count; i++, text += strlen(text) + 1)
        texts[i] = text;

    for (size_t i = 0; i < head.column_count; i++) {
        columns[i].key = texts[2 * i];
        columns[i].title = texts[2 * i + 1];
    }

    const char **remarks = texts + 2 * head.column_count;
    top_release_table(table);
    *table = (struct top_table){
        .bytes = bytes,
        .time = head.time,
        .from_snapshot = head.from_snapshot,
        .row_count = head.row_count,
        .column_count = head.column_count,
        .warning_count = head.warning_count,
        .note_count = head.note_count,
        .columns = columns,
        .values = values,
        .texts = texts,
        .clusters = remarks[0],
        .warnings = remarks + 1,
        .notes = remarks + 1 + head.warning_count,
        .cells = remarks + 1 + head.warning_count + head.note_count,
    };
}

void top_release_table(struct top_table *table)
{
    gpustat_buffer_release(&table->bytes);
    free((void *)table->texts);
    *table = (struct top_table){0};
}

int top_find_column(const struct top_table *table, struct gpustat_span key)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (gpustat_span_is(key, table->columns[i].key))
            return (int)i;
    return -1;
}

const char *top_text_of(const struct top_table *table, size_t row, const char *key)
{
    int column = top_find_column(table, gpustat_span_of(key));
    return column < 0 ? "" : top_cell(table, row, (size_t)column);
}

struct ordering {
    const struct top_table *table;
    size_t column;
    int direction;
};

static bool is_unknown(const char *text)
{
    return !*text || strcmp(text, "-") == 0;
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct ordering *by = context;
    size_t a = *(const size_t *)first;
    size_t b = *(const size_t *)second;
    const char *text_a = top_cell(by->table, a, by->column);
    const char *text_b = top_cell(by->table, b, by->column);
    if (is_unknown(text_a) != is_unknown(text_b))
        return is_unknown(text_a) ? 1 : -1;

    double value_a = top_value(by->table, a, by->column);
    double value_b = top_value(by->table, b, by->column);
    int order =
        isnan(value_a) ? strverscmp(text_a, text_b) : (value_a > value_b) - (value_a < value_b);
    return order ? order * by->direction : gpustat_order((int64_t)a, (int64_t)b);
}

void top_order_rows(const struct top_table *table, int column, bool is_reversed, size_t *rows)
{
    for (size_t i = 0; i < table->row_count; i++)
        rows[i] = column < 0 && is_reversed ? table->row_count - 1 - i : i;
    if (column < 0)
        return;

    struct ordering by = {table, (size_t)column,
                          table->columns[column].is_number != is_reversed ? -1 : 1};
    qsort_r(rows, table->row_count, sizeof *rows, compare_rows, &by);
}

/* In "gpu,short", and in "n1:0-1,n2:3". */
static bool has_item(const char *list, const char *wanted)
{
    struct gpustat_span rest = gpustat_span_of(list);

    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);)
        if (gpustat_span_skip(&item, wanted) && (item.length == 0 || *item.at == ':'))
            return true;
    return false;
}

/* A row's texts lie one after the other. */
static bool has_word(const struct top_table *table, size_t row, struct gpustat_span word)
{
    const char *last = top_cell(table, row, table->column_count - 1);
    const char *end = last + strlen(last);

    for (const char *at = top_cell(table, row, 0); at < end; at++)
        if ((*at | ' ') == (*word.at | ' ') && strncasecmp(at, word.at, word.length) == 0)
            return true;
    return false;
}

bool top_row_matches(const struct top_table *table, size_t row, const struct top_match *match)
{
    for (size_t i = 0; i < TOP_MOST_LINKS; i++)
        if (match->columns[i] >= 0 && *match->wanted[i] &&
            !has_item(top_cell(table, row, (size_t)match->columns[i]), match->wanted[i]))
            return false;

    struct gpustat_span rest = gpustat_span_of(match->filter);
    for (struct gpustat_span word; gpustat_span_next(&rest, ' ', &word);)
        if (word.length && !has_word(table, row, word))
            return false;
    return true;
}

void top_identify_row(struct gpustat_buffer *identity, const struct top_table *table, size_t row)
{
    gpustat_buffer_truncate(identity, 0);

    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].is_label)
            gpustat_putf(identity, "%s\n", top_cell(table, row, i));
}

bool top_row_is(const struct top_table *table, size_t row, const struct gpustat_buffer *identity)
{
    struct gpustat_span rest = gpustat_buffer_span(identity);

    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].is_label &&
            !(gpustat_span_skip(&rest, top_cell(table, row, i)) && gpustat_span_skip(&rest, "\n")))
            return false;
    return true;
}
