#include "gpustat/map.h"

#include <string.h>

struct gpustat_map_entry {
    const char *key;
    const void *value;
    uint32_t length, hash;
};

static uint32_t hash_of(struct gpustat_span key)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < key.length; i++)
        hash = (hash ^ (unsigned char)key.at[i]) * 16777619U;
    return hash ^ hash >> 16;
}

static struct gpustat_map_entry *find(const struct gpustat_map *map, struct gpustat_span key,
                                      uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct gpustat_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || (entry->hash == hash && entry->length == key.length &&
                              (key.length == 0 || memcmp(entry->key, key.at, key.length) == 0)))
            return entry;
    }
}

void *gpustat_map_get(const struct gpustat_map *map, struct gpustat_span key)
{
    return map->count ? (void *)find(map, key, hash_of(key))->value : NULL;
}

static bool enlarge(struct gpustat_pool *pool, struct gpustat_map *map)
{
    struct gpustat_map larger = {NULL, map->count, map->capacity ? map->capacity * 2 : 16};
    larger.entries = gpustat_alloc(pool, larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct gpustat_map_entry *entry = &map->entries[i];
        if (entry->value)
            *find(&larger, (struct gpustat_span){entry->key, entry->length}, entry->hash) = *entry;
    }
    *map = larger;
    return true;
}

void gpustat_map_put(struct gpustat_pool *pool, struct gpustat_map *map, struct gpustat_span key,
                     const void *value)
{
    if (map->count * 4 >= map->capacity * 3 && !enlarge(pool, map))
        return;
    uint32_t hash = hash_of(key);
    struct gpustat_map_entry *entry = find(map, key, hash);
    const char *copy = entry->value ? entry->key : gpustat_copy(pool, key.at, key.length);
    if (pool->failed)
        return;
    map->count += !entry->value;
    *entry = (struct gpustat_map_entry){copy, value, (uint32_t)key.length, hash};
}

static void *add_group(struct gpustat_pool *pool, struct gpustat_groups *groups, size_t size,
                       struct gpustat_span key)
{
    void *record = gpustat_alloc(pool, 1, size);
    void **added = record ? GPUSTAT_APPEND(pool, groups->items, groups->count) : NULL;
    if (!added)
        return NULL;
    *added = record;
    gpustat_map_put(pool, &groups->map, key, record);
    return record;
}

void *gpustat_group(struct gpustat_pool *pool, struct gpustat_groups *groups, size_t size,
                    const char *const key[3], bool *added)
{
    struct gpustat_span parts[3] = {gpustat_span_of(key[0]), gpustat_span_of(key[1]),
                                    gpustat_span_of(key[2])};
    size_t length = parts[0].length + parts[1].length + parts[2].length + 3;
    char small[256];
    char *joined = length <= sizeof small ? small : gpustat_alloc(pool, length, 1);
    if (!joined)
        return NULL;
    char *end = joined;
    for (size_t i = 0; i < 3; i++)
        end = mempcpy(end, parts[i].at, parts[i].length + 1);
    void *record = gpustat_map_get(&groups->map, (struct gpustat_span){joined, length});
    *added = !record;
    return record ? record : add_group(pool, groups, size, (struct gpustat_span){joined, length});
}
