#include "support/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t hash_of(tn_text key) { return (uint32_t)XXH3_64bits(key.data, key.size); }

// The entry of `key`, or the empty one where it would go.
static tn_map_entry *find(const tn_map *map, tn_text key, uint32_t hash) {
    for (uint32_t i = hash;; i++) {
        tn_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && tn_text_equal((tn_text){entry->key, entry->size}, key)))
            return entry;
    }
}

void *tn_map_get(const tn_map *map, tn_text key) {
    return map->count ? find(map, key, hash_of(key))->value : NULL;
}

tn_status tn_map_reserve(tn_map *map, tn_arena *arena, size_t count) {
    if (count * 2 <= map->capacity)
        return TN_OK;
    if (count > UINT32_MAX / 4)
        return TN_ERROR_MEMORY;
    tn_map grown = {.count = map->count, .capacity = 16};
    while (grown.capacity < count * 2)
        grown.capacity *= 2;
    TN_NEW(arena, grown.entries, grown.capacity);
    for (uint32_t i = 0; i < map->capacity; i++) {
        tn_map_entry entry = map->entries[i];
        if (entry.key)
            *find(&grown, (tn_text){entry.key, entry.size}, entry.hash) = entry;
    }
    *map = grown;
    return TN_OK;
}

tn_status tn_map_slot(tn_map *map, tn_arena *arena, tn_text key, void ***slot) {
    if (map->count * 2 >= map->capacity)
        TN_TRY(tn_map_reserve(map, arena, (size_t)map->count + 1));
    uint32_t hash = hash_of(key);
    tn_map_entry *entry = find(map, key, hash);
    if (!entry->key) {
        *entry = (tn_map_entry){key.data, (uint32_t)key.size, hash, NULL};
        map->count++;
    }
    *slot = &entry->value;
    return TN_OK;
}

tn_status tn_map_put(tn_map *map, tn_arena *arena, tn_text key, void *value) {
    void **slot;
    TN_TRY(tn_map_slot(map, arena, key, &slot));
    *slot = value;
    return TN_OK;
}
