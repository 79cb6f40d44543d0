/* A hash table from byte strings to pointers, living in a pool. */
#ifndef GPUSTAT_UTIL_MAP_H
#define GPUSTAT_UTIL_MAP_H

#include "text.h"

/* Start it zeroed. */
struct gpustat_map {
    struct gpustat_map_entry *entries;
    size_t count, capacity;
};

/* NULL if the key is absent. */
void *gpustat_map_get(const struct gpustat_map *map, struct gpustat_span key);
/* Copies the key. `value` must not be NULL. */
void gpustat_map_put(struct gpustat_pool *pool, struct gpustat_map *map, struct gpustat_span key,
                     const void *value);

/* A key of several numbers and texts. A text may be NULL. */
void gpustat_put_key(struct gpustat_buffer *key, const int64_t *numbers, size_t number_count,
                     const char *const *texts, size_t text_count);

/* Records of one size, found by a key of a few strings and kept in order of arrival. */
struct gpustat_groups {
    struct gpustat_map map;
    size_t count;
    void **items;
};

#define GPUSTAT_MOST_KEY_PARTS 8

/* Finds the record, or adds a zeroed one and sets *added. A key part may be NULL. */
void *gpustat_group_by(struct gpustat_pool *pool, struct gpustat_groups *groups, size_t size,
                       struct gpustat_list key, bool *added);

static inline void *gpustat_group(struct gpustat_pool *pool, struct gpustat_groups *groups,
                                  size_t size, const char *const key[3], bool *added)
{
    return gpustat_group_by(pool, groups, size, (struct gpustat_list){3, (const char **)key},
                            added);
}

/* A number as the key of a map. It is borrowed. */
static inline struct gpustat_span gpustat_number_key(const int64_t *number)
{
    return (struct gpustat_span){(const char *)number, sizeof *number};
}

/* The same for an address, which stands at `pointer`. */
static inline struct gpustat_span gpustat_pointer_key(const void *pointer)
{
    return (struct gpustat_span){pointer, sizeof(void *)};
}

/* Sets of names, for lists that are too long to scan once for each record. */

/* NULL is in no set. */
static inline bool gpustat_set_has(const struct gpustat_map *set, const char *name)
{
    return name && gpustat_map_get(set, gpustat_span_of(name));
}

/* Returns whether the name is new. */
static inline bool gpustat_set_add(struct gpustat_pool *pool, struct gpustat_map *set,
                                   const char *name)
{
    size_t before = set->count;

    /* A map needs a value other than NULL. */
    gpustat_map_put(pool, set, gpustat_span_of(name), "");
    return set->count > before;
}

static inline struct gpustat_map gpustat_set_of(struct gpustat_pool *pool,
                                                const struct gpustat_list *names)
{
    struct gpustat_map set = {0};

    for (size_t i = 0; i < names->count; i++)
        gpustat_set_add(pool, &set, names->items[i]);
    return set;
}

/* As a filter: an empty set lets everything through. */
static inline bool gpustat_set_admits(const struct gpustat_map *set, const char *name)
{
    return set->count == 0 || gpustat_set_has(set, name);
}

/* The first of `names` that `known` lacks, or NULL. */
static inline const char *gpustat_first_missing(struct gpustat_pool *pool,
                                                const struct gpustat_list *names,
                                                const struct gpustat_list *known)
{
    if (names->count == 0)
        return NULL;

    struct gpustat_map set = gpustat_set_of(pool, known);
    for (size_t i = 0; i < names->count; i++)
        if (!gpustat_set_has(&set, names->items[i]))
            return names->items[i];
    return NULL;
}

#endif
