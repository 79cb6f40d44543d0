/* Lists of names, as arrays and as the comma lists that Slurm keeps them in. */
#include "text.h"

#include <stdlib.h>
#include <string.h>

static int compare_items(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_sorted(const struct gpustat_list *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (strverscmp(list->items[i - 1], list->items[i]) > 0)
            return false;
    return true;
}

void gpustat_list_sort(struct gpustat_list *list)
{
    /* Slurm's nodes mostly come in order. */
    if (!is_sorted(list))
        qsort(list->items, list->count, sizeof *list->items, compare_items);
}

#define MAX_CHOICES 40

void gpustat_list_add(struct gpustat_pool *pool, struct gpustat_list *list, const char *item)
{
    *GPUSTAT_APPEND(pool, list->items, list->count) = item;
}

void gpustat_list_add_once(struct gpustat_pool *pool, struct gpustat_list *list, const char *item)
{
    if (!gpustat_list_has(list, item))
        gpustat_list_add(pool, list, item);
}

void gpustat_list_split(struct gpustat_pool *pool, struct gpustat_list *list, const char *text)
{
    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_span item;

    while (gpustat_span_next(&rest, ',', &item)) {
        item = gpustat_span_trim(item);
        if (item.length)
            gpustat_list_add(pool, list, gpustat_copy(pool, item.at, item.length));
    }
}

bool gpustat_list_has(const struct gpustat_list *list, const char *item)
{
    if (!item)
        return false;

    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], item) == 0)
            return true;
    return false;
}

bool gpustat_list_admits(const struct gpustat_list *list, const char *item)
{
    return list->count == 0 || gpustat_list_has(list, item);
}

const char *gpustat_list_join(struct gpustat_pool *pool, const struct gpustat_list *list,
                              const char *separator)
{
    struct gpustat_buffer text = {0};

    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            gpustat_put(&text, separator);
        gpustat_put(&text, list->items[i]);
    }

    return gpustat_buffer_keep(&text, pool);
}

const char *gpustat_list_choices(struct gpustat_pool *pool, struct gpustat_list *list)
{
    if (list->count == 0)
        return "none";

    gpustat_list_sort(list);
    if (list->count <= MAX_CHOICES)
        return gpustat_list_join(pool, list, ", ");

    struct gpustat_list first = {.count = MAX_CHOICES, .items = list->items};
    const char *shown = gpustat_list_join(pool, &first, ", ");
    return gpustat_print(pool, "%s and %zu more", shown, list->count - MAX_CHOICES);
}

bool gpustat_commas_have(const char *text, struct gpustat_span item)
{
    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_span piece;

    while (gpustat_span_next(&rest, ',', &piece))
        if (piece.length == item.length && memcmp(piece.at, item.at, item.length) == 0)
            return true;
    return false;
}

bool gpustat_commas_have_any(const char *text, const struct gpustat_list *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (gpustat_commas_have(text, gpustat_span_of(names->items[i])))
            return true;
    return false;
}
