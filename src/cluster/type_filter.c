/* Which types --type means: a GRES type by its name, or every spelling of a model. */
#include "gpu_model.h"
#include "gpu_nodes.h"
#include "util/map.h"
#include "util/text.h"

#include <string.h>

/* The types that one word can mean. */
struct meanings {
    struct gpustat_list by_name;  /* those that are called so */
    struct gpustat_list by_model; /* other spellings of the model that is called so */
    bool in_gres;                 /* --gres takes the name: it is not only inferred */
};

void gpustat_offer_type(struct gpustat_pool *pool, struct gpustat_type_names *names,
                        const char *name, bool inferred)
{
    if (gpustat_set_add(pool, &names->seen, name))
        gpustat_list_add(pool, &names->all, name);
    if (!inferred)
        gpustat_set_add(pool, &names->in_gres, name);
}

/* In any letter case. */
static struct meanings *meanings_of(struct gpustat_pool *pool, struct gpustat_groups *index,
                                    const char *word)
{
    const char *key[] = {gpustat_lower_case(pool, word), NULL, NULL};
    bool is_new = false;
    return gpustat_group(pool, index, sizeof(struct meanings), key, &is_new);
}

/* From each word that --type can take to its meanings. */
static struct gpustat_groups index_types(struct gpustat_pool *pool,
                                         const struct gpustat_query *query,
                                         const struct gpustat_type_names *names)
{
    struct gpustat_groups index = {0};

    for (size_t i = 0; i < names->all.count; i++) {
        const char *name = names->all.items[i];
        const char *model_name = gpustat_model_at_site(pool, query, name);

        struct meanings *own = meanings_of(pool, &index, name);
        struct meanings *model = meanings_of(pool, &index, model_name);

        gpustat_list_add(pool, &own->by_name, name);
        if (gpustat_set_has(&names->in_gres, name))
            own->in_gres = true;

        if (model != own)
            gpustat_list_add(pool, &model->by_model, name);
    }
    return index;
}

static void add_all(struct gpustat_pool *pool, struct gpustat_list *list,
                    const struct gpustat_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        gpustat_list_add(pool, list, more->items[i]);
}

static void warn_of_others(struct gpustat_pool *pool, const struct gpustat_list *others,
                           const struct gpustat_list *chosen, struct gpustat_list *warnings)
{
    struct gpustat_map taken = gpustat_set_of(pool, chosen);
    struct gpustat_list left_out = {0};

    for (size_t i = 0; i < others->count; i++)
        if (gpustat_set_add(pool, &taken, others->items[i]))
            gpustat_list_add(pool, &left_out, others->items[i]);

    if (left_out.count)
        gpustat_warn(pool, warnings,
                     "--type leaves out %s, of the same model; name them too to see them",
                     gpustat_list_choices(pool, &left_out));
}

int gpustat_match_types(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_type_names *names, struct gpustat_list *chosen,
                        struct gpustat_list *warnings, struct gpustat_error *error)
{
    if (query->types.count == 0)
        return 0;

    struct gpustat_groups index = index_types(pool, query, names);
    struct gpustat_list others = {0};

    for (size_t i = 0; i < query->types.count; i++) {
        const char *word = query->types.items[i];
        const struct meanings *meanings = meanings_of(pool, &index, word);
        if (meanings->by_name.count == 0 && meanings->by_model.count == 0)
            return gpustat_fail(error, "no GPU type '%s'; the types are: %s", word,
                                gpustat_list_choices(pool, &names->all));

        add_all(pool, chosen, &meanings->by_name);

        /* A name that Slurm has means that type alone, as it does in --gres. */
        if (meanings->in_gres && !query->by_model)
            add_all(pool, &others, &meanings->by_model);
        else
            add_all(pool, chosen, &meanings->by_model);
    }

    /* A type in a request means what it would to sbatch. */
    if (!query->request.type)
        warn_of_others(pool, &others, chosen, warnings);
    return 0;
}

int gpustat_choose_types(struct gpustat_pool *pool, const struct gpustat_query *query,
                         struct gpustat_list *known, struct gpustat_list *chosen,
                         struct gpustat_error *error)
{
    struct gpustat_type_names names = {0};
    for (size_t i = 0; i < known->count; i++)
        gpustat_offer_type(pool, &names, known->items[i], false);

    struct gpustat_list unheard_warnings = {0};
    return gpustat_match_types(pool, query, &names, chosen, &unheard_warnings, error);
}
