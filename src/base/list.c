#include "gpustat/text.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CHOICES 40

void gpustat_list_add(struct gpustat_pool *pool, struct gpustat_list *list, const char *item)
{
    const char **added = GPUSTAT_APPEND(pool, list->items, list->count);
    if (added)
        *added = item;
}

void gpustat_list_add_once(struct gpustat_pool *pool, struct gpustat_list *list, const char *item)
{
    if (!gpustat_list_has(list, item))
        gpustat_list_add(pool, list, item);
}

void gpustat_list_split(struct gpustat_pool *pool, struct gpustat_list *list, const char *text)
{
    struct gpustat_span rest = gpustat_span_of(text), item;
    while (gpustat_span_next(&rest, ',', &item)) {
        item = gpustat_span_trim(item);
        if (item.length)
            gpustat_list_add(pool, list, gpustat_copy(pool, item.at, item.length));
    }
}

bool gpustat_list_has(const struct gpustat_list *list, const char *item)
{
    for (size_t i = 0; item && i < list->count; i++)
        if (strcmp(list->items[i], item) == 0)
            return true;
    return false;
}

bool gpustat_list_admits(const struct gpustat_list *list, const char *item)
{
    return list->count == 0 || gpustat_list_has(list, item);
}

static int compare_items(const void *a, const void *b)
{
    return gpustat_natural_compare(*(const char *const *)a, *(const char *const *)b);
}

void gpustat_list_sort(struct gpustat_list *list)
{
    /* Slurm's nodes mostly come in order. */
    size_t ordered = 1;
    while (ordered < list->count &&
           compare_items(&list->items[ordered - 1], &list->items[ordered]) <= 0)
        ordered++;

    if (ordered < list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_items);
}

const char *gpustat_list_join(struct gpustat_pool *pool, const struct gpustat_list *list,
                              const char *separator)
{
    struct gpustat_buffer text = {0};
    for (size_t i = 0; i < list->count; i++) {
        gpustat_put(&text, i ? separator : "");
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
    struct gpustat_list first = {MAX_CHOICES, list->items};
    return gpustat_print(pool, "%s and %zu more", gpustat_list_join(pool, &first, ", "),
                         list->count - MAX_CHOICES);
}

bool gpustat_commas_have(const char *text, struct gpustat_span item)
{
    struct gpustat_span rest = gpustat_span_of(text), piece;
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

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Compares the numbers that start both strings, of any length, and steps over them. */
static int compare_numbers(const char **a, const char **b)
{
    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;
    int first_difference = 0;
    for (; is_digit(**a) && is_digit(**b); ++*a, ++*b)
        if (!first_difference)
            first_difference = **a - **b;
    int longer = is_digit(**a) - is_digit(**b);
    return longer ? longer : first_difference;
}

int gpustat_natural_compare(const char *a, const char *b)
{
    if (a == b)
        return 0;
    for (const char *x = a, *y = b; *x || *y;) {
        int order = is_digit(*x) && is_digit(*y) ? compare_numbers(&x, &y)
                                                 : (unsigned char)*x++ - (unsigned char)*y++;
        if (order)
            return order;
    }
    return strcmp(a, b);
}
