#include "run.h"

#include "util/pool.h"

#include <string.h>

const struct gpustat_run_details *gpustat_details_of(const struct gpustat_run *run)
{
    static const struct gpustat_run_details none = {0};
    return run->details ? run->details : &none;
}

void gpustat_add_gpus(struct gpustat_pool *pool, struct gpustat_gpu_mix *mix,
                      struct gpustat_typed_gpus part)
{
    for (size_t i = 0; i < mix->count; i++) {
        if (strcmp(mix->at[i].type, part.type) == 0) {
            mix->at[i].gpus += part.gpus;
            return;
        }
    }

    struct gpustat_typed_gpus *added = GPUSTAT_APPEND(pool, mix->at, mix->count);
    if (added)
        *added = part;
}

int64_t gpustat_gpus_in(const struct gpustat_gpu_mix *mix, const char *type)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < mix->count; i++)
        if (!type || strcmp(mix->at[i].type, type) == 0)
            gpus += mix->at[i].gpus;
    return gpus;
}

/* NULL stays NULL. */
static void copy_text(struct gpustat_pool *pool, const char **text)
{
    if (*text)
        *text = gpustat_copy_of(pool, *text);
}

static const struct gpustat_run_details *copy_details(struct gpustat_pool *pool,
                                                      const struct gpustat_run_details *details)
{
    struct gpustat_run_details *copy = gpustat_alloc(pool, 1, sizeof *copy);
    if (!copy)
        return NULL;

    *copy = *details;
    copy_text(pool, &copy->name);
    copy_text(pool, &copy->state);
    copy_text(pool, &copy->raw_id);

    copy->types = (struct gpustat_gpu_mix){0};
    for (size_t i = 0; i < details->types.count; i++) {
        struct gpustat_typed_gpus part = details->types.at[i];
        part.type = gpustat_copy_of(pool, part.type);
        gpustat_add_gpus(pool, &copy->types, part);
    }

    return copy;
}

void gpustat_copy_run(struct gpustat_pool *pool, struct gpustat_run *run)
{
    copy_text(pool, &run->cluster);
    copy_text(pool, &run->job);
    copy_text(pool, &run->user);
    copy_text(pool, &run->account);
    copy_text(pool, &run->partition);

    run->comment.at = gpustat_copy(pool, run->comment.at, run->comment.length);
    run->details = copy_details(pool, gpustat_details_of(run));
}
