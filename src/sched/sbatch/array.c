/* The indexes of --array. */
#include "settle.h"

#include <stdlib.h>

/* "1-9:2" or "7". Returns false if it is neither. */
static bool count_range(struct gpustat_job_desc *desc, struct gpustat_span range)
{
    char *end = NULL;
    gpustat_span_skip(&range, "[");

    int64_t first = strtoll(range.at, &end, 10);
    bool is_range = end != range.at && *end == '-';
    int64_t last = is_range ? strtoll(end + 1, &end, 10) : first;
    int64_t step = is_range && *end == ':' ? strtoll(end + 1, &end, 10) : 1;
    if (end == range.at || end + (*end == ']') != range.at + range.length || first < 0 ||
        last < first || last > INT32_MAX || step < 1)
        return false;

    desc->array_tasks += (last - first) / step + 1;
    desc->last_index = gpustat_max(desc->last_index, last);
    return true;
}

/* "1-9:2,20%4" has six tasks. */
int gpustat_settle_array(const struct gpustat_settling *settling)
{
    struct gpustat_job_desc *desc = settling->desc;
    struct gpustat_span rest = gpustat_span_of(gpustat_given_text(desc, GPUSTAT_OPT_ARRAY));
    bool is_good = *rest.at != '%';

    rest.length = strcspn(rest.at, "%");
    desc->array_tasks = desc->array_limit = desc->last_index = 0;
    if (rest.at[rest.length]) {
        char *end = NULL;
        desc->array_limit = gpustat_min(strtoll(rest.at + rest.length + 1, &end, 10), INT32_MAX);
        is_good = is_good && desc->array_limit >= 0 && !end[*end == ']'];
    }

    for (struct gpustat_span range; is_good && gpustat_span_next(&rest, ',', &range);)
        is_good = !range.length || count_range(desc, range);
    if (is_good)
        return 0;
    return gpustat_refuse_form(desc, &desc->given[GPUSTAT_OPT_ARRAY],
                               "indexes such as 0-9, 1,3,5 or 1-40%8", settling->error);
}
