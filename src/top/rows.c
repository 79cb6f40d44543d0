#include "state.h"
#include "util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
    int order = isnan(value_a) ? gpustat_natural_compare(text_a, text_b)
                               : (value_a > value_b) - (value_a < value_b);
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
