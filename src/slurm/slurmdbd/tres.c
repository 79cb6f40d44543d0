/* Finds the ids of the GPU TRES, and their values in a job's numeric TRES text. */
#include "database.h"

static void add_type(struct gpustat_pool *pool, struct gpustat_tres_ids *ids, int64_t id,
                     struct gpustat_span type)
{
    struct gpustat_typed_tres *added = GPUSTAT_APPEND(pool, ids->types, ids->type_count);
    if (!added)
        return;

    added->id = id;
    added->type = gpustat_copy(pool, type.at, type.length);
}

void gpustat_note_tres_id(struct gpustat_pool *pool, struct gpustat_tres_ids *ids,
                          const slurmdb_tres_rec_t *tres)
{
    if (!gpustat_span_is(gpustat_span_of(tres->type), "gres"))
        return;

    struct gpustat_span name = gpustat_span_of(tres->name);
    if (gpustat_span_is(name, "gpu"))
        ids->gpu = tres->id;
    else if (gpustat_span_is(name, "gpuutil"))
        ids->gpuutil = tres->id;
    else if (gpustat_span_is(name, "gpumem"))
        ids->gpumem = tres->id;
    else if (gpustat_span_skip(&name, "gpu:"))
        add_type(pool, ids, tres->id, name);
}

int64_t gpustat_tres_value(const char *text, int64_t id)
{
    if (id == 0)
        return -1;

    struct gpustat_span rest = gpustat_span_of(text);
    struct gpustat_span item;
    while (gpustat_span_next(&rest, ',', &item)) {
        int64_t key = 0;
        if (!gpustat_span_digits(&item, &key) || key != id || !gpustat_span_skip(&item, "="))
            continue;

        /* Slurm's "none" is NO_VAL64, which has too many digits to pass for a number. */
        int64_t value = 0;
        if (!gpustat_span_number(item, &value))
            return -1;
        return value;
    }
    return -1;
}

int64_t gpustat_gpus_by_ids(const struct gpustat_tres_ids *ids, const char *text)
{
    int64_t typed = 0;
    for (size_t i = 0; i < ids->type_count; i++)
        typed += gpustat_max(0, gpustat_tres_value(text, ids->types[i].id));

    /* gres/gpu includes the typed ones, but a site may track only those. */
    return gpustat_max(typed, gpustat_tres_value(text, ids->gpu));
}

struct gpustat_gpu_mix gpustat_types_by_ids(struct gpustat_pool *pool,
                                            const struct gpustat_tres_ids *ids, const char *text)
{
    struct gpustat_gpu_mix mix = {0};

    for (size_t i = 0; i < ids->type_count; i++) {
        int64_t gpus = gpustat_tres_value(text, ids->types[i].id);
        if (gpus > 0)
            gpustat_add_gpus(pool, &mix,
                             (struct gpustat_typed_gpus){.type = ids->types[i].type, .gpus = gpus});
    }
    return mix;
}
