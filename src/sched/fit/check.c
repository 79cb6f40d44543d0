/* What slurmctld would refuse in a job, wherever it is to run. */
#include "fit.h"
#include "sched/queue/backlog.h"
#include "util/map.h"
#include "util/pool.h"

#include <inttypes.h>

int gpustat_check_features(struct gpustat_pool *pool, const struct gpustat_state *state,
                           const char *constraint, struct gpustat_error *error)
{
    struct gpustat_map known = {0};

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t n = 0; n < state->clusters[c].node_count; n++) {
            struct gpustat_span rest = gpustat_span_of(state->clusters[c].nodes[n].features);
            for (struct gpustat_span name; gpustat_span_next(&rest, ',', &name);)
                gpustat_map_put(pool, &known, name, "");
        }

    for (struct gpustat_span name; gpustat_next_feature(&constraint, &name);)
        if (!gpustat_map_get(&known, name))
            return gpustat_fail(
                error, "no feature '%.*s'; 'slurm-gpustat nodes -o node,features' lists them",
                GPUSTAT_SPAN_ARGS(name));
    return 0;
}

static int check_reservation(struct gpustat_pool *pool, const struct gpustat_state *state,
                             const char *name, struct gpustat_error *error)
{
    struct gpustat_list known = {0};

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t r = 0; r < state->clusters[c].reservation_count; r++)
            gpustat_list_add(pool, &known, state->clusters[c].reservations[r].name);
    return gpustat_check_names(pool, "reservation", &(struct gpustat_list){1, &name}, &known,
                               error);
}

/* The names and the GPU types in the nodes' GRES, as Slurm spells them. */
struct gres_words {
    struct gpustat_list names, types;
};

static void add_gres_words(struct gpustat_pool *pool, struct gres_words *words, const char *gres)
{
    struct gpustat_span rest = gpustat_span_of(gres);

    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);) {
        struct gpustat_span name = item;
        struct gpustat_span type = item;
        item.length = (size_t)gpustat_min((int64_t)item.length, (int64_t)strcspn(item.at, "("));
        if (!gpustat_span_next(&item, ':', &name) || !item.length)
            continue;

        gpustat_list_add_once(pool, &words->names, gpustat_copy(pool, name.at, name.length));
        if (gpustat_span_is(name, "gpu") && gpustat_span_next(&item, ':', &type) && item.length &&
            !gpustat_span_is(type, "no_consume"))
            gpustat_list_add_once(pool, &words->types, gpustat_copy(pool, type.at, type.length));
    }
}

static struct gres_words find_gres_words(struct gpustat_pool *pool,
                                         const struct gpustat_state *state)
{
    struct gres_words words = {0};
    struct gpustat_map seen = {0};

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t n = 0; n < state->clusters[c].node_count; n++) {
            const char *gres = state->clusters[c].nodes[n].gres;
            if (gres && gpustat_set_add(pool, &seen, gres))
                add_gres_words(pool, &words, gres);
        }
    return words;
}

/* --type takes any letter case, and a model's name. sbatch takes neither. */
static int check_types(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                       struct gres_words *known, struct gpustat_error *error)
{
    const struct gpustat_given *given = &desc->given[GPUSTAT_OPT_TRES_PER_TASK];
    for (int id = GPUSTAT_FIRST_GPU_OPT; id <= GPUSTAT_LAST_GPU_OPT; id++)
        if (desc->given[id].number)
            given = &desc->given[id];

    for (size_t i = 0; given->source != GPUSTAT_FROM_FLAG && i < desc->size.types.count; i++) {
        const char *type = desc->size.types.items[i];
        if (gpustat_list_has(&known->types, type))
            continue;

        if (!known->types.count)
            return gpustat_refuse_given(desc, given, error,
                                        "no GPU has a type in Slurm here; take '%s' out", type);
        return gpustat_refuse_given(desc, given, error, "no GPU type '%s'; the types are: %s", type,
                                    gpustat_list_choices(pool, &known->types));
    }
    return 0;
}

static int check_gres(struct gpustat_pool *pool, const struct gpustat_state *state,
                      const struct gpustat_query *query, struct gpustat_error *error)
{
    const struct gpustat_job_desc *desc = query->request.desc;
    const struct gpustat_list *others = &desc->size.other_gres;
    bool has_types = desc->script && (query->request.type || desc->size.has_several_types);
    if (!has_types && !others->count)
        return 0;

    struct gres_words known = find_gres_words(pool, state);
    for (size_t i = 0; state->has_hidden && i < others->count; i++) {
        const char *name = gpustat_copy(pool, others->items[i], strcspn(others->items[i], ":="));
        const char *count = strrchr(others->items[i], ':');
        if (!gpustat_list_has(&known.names, name) && !(count && strcmp(count, ":0") == 0))
            return gpustat_refuse_given(desc, &desc->given[GPUSTAT_OPT_GRES], error,
                                        "no GRES '%s'; the GRES are: %s", name,
                                        gpustat_list_choices(pool, &known.names));
    }
    return has_types ? check_types(pool, desc, &known, error) : 0;
}

static int check_array(const struct gpustat_schedule *schedule, const struct gpustat_job_desc *desc,
                       struct gpustat_error *error)
{
    const struct gpustat_given *given = &desc->given[GPUSTAT_OPT_ARRAY];
    if (!desc->array_tasks || !schedule || !schedule->max_array_size)
        return 0;

    if (desc->last_index >= schedule->max_array_size)
        return gpustat_refuse_given(desc, given, error,
                                    "--array goes up to %" PRId64 ", and MaxArraySize allows "
                                    "indexes up to %" PRId64 "; submit it in parts",
                                    desc->last_index, schedule->max_array_size - 1);
    if (schedule->max_array_tasks && desc->array_tasks > schedule->max_array_tasks)
        return gpustat_refuse_given(desc, given, error,
                                    "--array has %" PRId64 " tasks, and max_array_tasks allows "
                                    "%" PRId64 "; submit it in parts",
                                    desc->array_tasks, schedule->max_array_tasks);
    return 0;
}

int gpustat_check_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                      const struct gpustat_query *query, struct gpustat_error *error)
{
    const struct gpustat_job_desc *desc = query->request.desc;
    const char *reservation = query->request.reservation;
    const char *preferred = gpustat_given_text(desc, GPUSTAT_OPT_PREFER);

    if (reservation && check_reservation(pool, state, reservation, error) < 0)
        return -1;
    if (preferred && state->has_hidden && gpustat_check_features(pool, state, preferred, error) < 0)
        return gpustat_refuse_given(desc, &desc->given[GPUSTAT_OPT_PREFER], error, "%s",
                                    gpustat_copy_of(pool, gpustat_error_text(error)));
    if (check_gres(pool, state, query, error) < 0)
        return -1;

    /* Among several clusters, sbatch takes one that accepts the job. */
    if (state->cluster_count != 1)
        return 0;
    if (check_array(state->clusters->schedule, desc, error) < 0)
        return -1;
    return gpustat_check_dependencies(pool, state, desc, error);
}

int gpustat_refuse_placeless(const struct gpustat_query *query, struct gpustat_error *error)
{
    const struct gpustat_request *request = &query->request;
    const struct gpustat_given *partition = &request->desc->given[GPUSTAT_OPT_PARTITION];
    if (!request->desc->script || !partition->option || request->not_understood ||
        query->gpu_mem_mib || (query->types.count && !request->type))
        return 0;

    return gpustat_refuse_given(request->desc, partition, error,
                                "no node in %s has the GPUs and features that it asks for; "
                                "'slurm-gpustat' shows where they are",
                                partition->text);
}

int gpustat_blame_option(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                         struct gpustat_error *error)
{
    static const struct {
        const char *start;
        enum gpustat_option_id id;
    } names[] = {
        {"no partition '", GPUSTAT_OPT_PARTITION},     {"no feature '", GPUSTAT_OPT_CONSTRAINT},
        {"no node '", GPUSTAT_OPT_NODELIST},           {"no node '", GPUSTAT_OPT_EXCLUDE},
        {"no account '", GPUSTAT_OPT_ACCOUNT},         {"no QOS '", GPUSTAT_OPT_QOS},
        {"no reservation '", GPUSTAT_OPT_RESERVATION},
    };
    const char *text = gpustat_copy_of(pool, gpustat_error_text(error));

    for (size_t i = 0; desc && i < GPUSTAT_COUNT(names); i++) {
        const struct gpustat_given *given = &desc->given[names[i].id];
        if (given->option && given->source != GPUSTAT_FROM_FLAG &&
            strncmp(text, names[i].start, strlen(names[i].start)) == 0)
            return gpustat_refuse_given(desc, given, error, "%s", text);
    }
    return -1;
}
