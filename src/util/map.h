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
/* Copies the key. `value` must not be NULL. Sets pool->failed on failure. */
void gpustat_map_put(struct gpustat_pool *pool, struct gpustat_map *map, struct gpustat_span key,
                     const void *value);

/* A key of several numbers and texts. A text may be NULL. */
void gpustat_put_key(struct gpustat_buffer *key, const int64_t *numbers, size_t number_count,
                     const char *const *texts, size_t text_count);

/* Records of one size, found by a key of up to three strings and kept in order of arrival. */
struct gpustat_groups {
    struct gpustat_map map;
    size_t count;
    void **items;
};

/* Finds the record, or adds a zeroed one and sets *added. A key part may be NULL. Returns NULL
 * when memory runs out. */
void *gpustat_group(struct gpustat_pool *pool, struct gpustat_groups *groups, size_t size,
                    const char *const key[3], bool *added);

#endif
