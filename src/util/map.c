/* A hash table with linear probing. Nothing is ever removed, so a free entry ends every search. */
#include "map.h"

#include <string.h>

#define FIRST_CAPACITY 16                /* a power of two, as every later one is */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U /* in 64 bits */

#define USUAL_KEY_LENGTH 256

struct gpustat_map_entry {
    const char *key;
    const void *value; /* NULL in a free entry */
    uint32_t length;
    uint32_t hash;
};

/* A product's high bits depend on all of its input, and the low ones choose the entry. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ (hash >> 32);
}

/* A word at a time, since a key can be a list of thousands of nodes. */
static uint32_t hash_of(struct gpustat_span key)
{
    uint64_t hash = key.length;
    uint64_t word = 0;
    size_t i = 0;

    for (; i + sizeof word <= key.length; i += sizeof word) {
        memcpy(&word, key.at + i, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; i < key.length; i++)
        word = word << 8 | (unsigned char)key.at[i];
    return (uint32_t)mix(mix(hash, word), 0);
}

static bool has_key(const struct gpustat_map_entry *entry, struct gpustat_span key, uint32_t hash)
{
    if (entry->hash != hash || entry->length != key.length)
        return false;

    /* An empty span may point to NULL, which memcmp must not be given. */
    return key.length == 0 || memcmp(entry->key, key.at, key.length) == 0;
}

/* The key's entry, or the free one where it belongs. The map must have a free entry. */
static struct gpustat_map_entry *find(const struct gpustat_map *map, struct gpustat_span key,
                                      uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct gpustat_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || has_key(entry, key, hash))
            return entry;
    }
}

void *gpustat_map_get(const struct gpustat_map *map, struct gpustat_span key)
{
    if (map->count == 0)
        return NULL;

    const struct gpustat_map_entry *entry = find(map, key, hash_of(key));
    return (void *)entry->value;
}

static void enlarge(struct gpustat_pool *pool, struct gpustat_map *map)
{
    struct gpustat_map larger = {.count = map->count, .capacity = map->capacity * 2};
    if (larger.capacity == 0)
        larger.capacity = FIRST_CAPACITY;

    larger.entries = gpustat_alloc(pool, larger.capacity, sizeof *larger.entries);

    for (size_t i = 0; i < map->capacity; i++) {
        const struct gpustat_map_entry *entry = &map->entries[i];
        if (!entry->value)
            continue;

        struct gpustat_span key = {.at = entry->key, .length = entry->length};
        *find(&larger, key, entry->hash) = *entry;
    }

    *map = larger;
}

/* Searches grow long once three entries in four are taken. */
static bool is_crowded(const struct gpustat_map *map)
{
    return map->count * 4 >= map->capacity * 3;
}

void gpustat_map_put(struct gpustat_pool *pool, struct gpustat_map *map, struct gpustat_span key,
                     const void *value)
{
    if (is_crowded(map))
        enlarge(pool, map);

    uint32_t hash = hash_of(key);
    struct gpustat_map_entry *entry = find(map, key, hash);
    bool is_new = !entry->value;

    const char *kept_key = entry->key;
    if (is_new)
        kept_key = gpustat_copy(pool, key.at, key.length);

    *entry = (struct gpustat_map_entry){
        .key = kept_key,
        .value = value,
        .length = (uint32_t)key.length,
        .hash = hash,
    };
    if (is_new)
        map->count++;
}

static void *add_group(struct gpustat_pool *pool, struct gpustat_groups *groups, size_t size,
                       struct gpustat_span key)
{
    void *record = gpustat_alloc(pool, 1, size);

    *GPUSTAT_APPEND(pool, groups->items, groups->count) = record;
    gpustat_map_put(pool, &groups->map, key, record);
    return record;
}

void *gpustat_group_by(struct gpustat_pool *pool, struct gpustat_groups *groups, size_t size,
                       struct gpustat_list key, bool *added)
{
    /* Each part keeps its terminator, so that "ab", "c" differs from "a", "bc". */
    struct gpustat_span parts[GPUSTAT_MOST_KEY_PARTS];
    size_t length = 0;
    for (size_t i = 0; i < key.count; i++) {
        parts[i] = gpustat_span_of(key.items[i]);
        length += parts[i].length + 1;
    }

    /* Most calls find their record, and should leave nothing in the pool. */
    char on_stack[USUAL_KEY_LENGTH];
    char *bytes = on_stack;
    if (length > sizeof on_stack)
        bytes = gpustat_alloc(pool, length, 1);

    char *end = bytes;
    for (size_t i = 0; i < key.count; i++)
        end = mempcpy(end, parts[i].at, parts[i].length + 1);

    struct gpustat_span joined = {.at = bytes, .length = length};
    void *record = gpustat_map_get(&groups->map, joined);
    *added = !record;
    if (record)
        return record;

    return add_group(pool, groups, size, joined);
}

void gpustat_put_key(struct gpustat_buffer *key, const int64_t *numbers, size_t number_count,
                     const char *const *texts, size_t text_count)
{
    gpustat_put_bytes(key, (const char *)numbers, number_count * sizeof *numbers);

    for (size_t i = 0; i < text_count; i++) {
        struct gpustat_span text = gpustat_span_of(texts[i]);
        gpustat_put_bytes(key, text.at, text.length + 1);
    }
}
