/* The order in which people expect numbered names: gpu2 before gpu10. */
#include "text.h"

#include <stdlib.h>
#include <string.h>

static const char *skip_zeros(const char *digits)
{
    while (*digits == '0')
        digits++;
    return digits;
}

/* Compares the numbers that start both strings, and steps over them if they are equal. It goes
 * digit by digit, because they may be too long for any integer. */
static int compare_numbers(const char **rest_a, const char **rest_b)
{
    const char *a = skip_zeros(*rest_a);
    const char *b = skip_zeros(*rest_b);

    int first_difference = 0;
    for (; gpustat_is_digit(*a) && gpustat_is_digit(*b); a++, b++)
        if (first_difference == 0)
            first_difference = *a - *b;

    /* The longer number is the larger. */
    if (gpustat_is_digit(*a))
        return 1;
    if (gpustat_is_digit(*b))
        return -1;

    *rest_a = a;
    *rest_b = b;
    return first_difference;
}

int gpustat_natural_compare(const char *a, const char *b)
{
    if (a == b)
        return 0;

    const char *rest_a = a;
    const char *rest_b = b;

    while (*rest_a || *rest_b) {
        int order = 0;
        if (gpustat_is_digit(*rest_a) && gpustat_is_digit(*rest_b))
            order = compare_numbers(&rest_a, &rest_b);
        else
            order = (unsigned char)*rest_a++ - (unsigned char)*rest_b++;

        if (order)
            return order;
    }

    /* gpu1 and gpu01 are different nodes. */
    return strcmp(a, b);
}

static int compare_items(const void *a, const void *b)
{
    return gpustat_natural_compare(*(const char *const *)a, *(const char *const *)b);
}

static bool is_sorted(const struct gpustat_list *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (gpustat_natural_compare(list->items[i - 1], list->items[i]) > 0)
            return false;
    return true;
}

void gpustat_list_sort(struct gpustat_list *list)
{
    /* Slurm's nodes mostly come in order. */
    if (!is_sorted(list))
        qsort(list->items, list->count, sizeof *list->items, compare_items);
}
