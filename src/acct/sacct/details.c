#include "acct/run.h"
#include "cluster/gres.h"
#include "columns.h"
#include "util/text.h"

#include <math.h>
#include <string.h>

#define KIBI 1024
#define LARGEST_READING 1e15

static struct gpustat_gpu_mix read_types(struct gpustat_pool *pool, struct gpustat_span tres)
{
    struct gpustat_gpu_mix types = {0};

    for (const char *at = tres.at; (at = strstr(at, "gres/gpu:")); at++) {
        struct gpustat_span text = {at, strcspn(at, ",")};
        struct gpustat_gres entry;
        if (gpustat_gres_next(&text, &entry) <= 0 || entry.type.length == 0)
            continue;

        const char *type = gpustat_copy(pool, entry.type.at, entry.type.length);
        gpustat_add_gpus(pool, &types,
                         (struct gpustat_typed_gpus){.type = gpustat_utf8_or_latin1(pool, type),
                                                     .gpus = entry.count});
    }
    return types;
}

/* sacct adds who cancelled a job: "CANCELLED by 1001". */
static const char *read_state(struct gpustat_pool *pool, struct gpustat_span cell)
{
    size_t length = strcspn(cell.at, " ");

    if (length == 0)
        return NULL;
    return length == cell.length ? cell.at : gpustat_copy(pool, cell.at, length);
}

struct gpustat_run_details gpustat_read_details(struct gpustat_pool *pool,
                                                const struct gpustat_sacct_row *row)
{
    struct gpustat_span state = row->at[SACCT_STATE];

    return (struct gpustat_run_details){
        .name = gpustat_utf8_or_latin1(pool, row->at[SACCT_NAME].at),
        .state = read_state(pool, state),
        .raw_id = row->at[SACCT_JOB_RAW].at,
        .types = read_types(pool, row->at[SACCT_TRES]),
    };
}

/* From "cpu=00:01:02,gres/gpumem=1.50G,gres/gpuutil=97". -1 if it is not there. */
static int64_t reading_of(struct gpustat_span rest, const char *key)
{
    static const char units[] = "KMGT";

    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);) {
        double value = 0;
        if (!gpustat_span_skip(&item, key) || !gpustat_span_decimal(&item, &value))
            continue;

        const char *unit = item.length == 1 && *item.at ? strchr(units, *item.at) : NULL;
        if (unit)
            value *= pow(KIBI, (double)(unit - units + 1));
        if ((unit || item.length == 0) && value < LARGEST_READING)
            return (int64_t)ceil(value);
    }
    return -1;
}

void gpustat_read_step(const struct gpustat_sacct_row *row, struct gpustat_peaks *peaks)
{
    gpustat_add_step(peaks, row->at[SACCT_NAME].at,
                     reading_of(row->at[SACCT_PEAKS], "gres/gpuutil="),
                     reading_of(row->at[SACCT_PEAKS], "gres/gpumem="));
}
