// A hash map from borrowed text to pointers. It is never iterated, so no output depends on it.
#ifndef TN_SUPPORT_MAP_H
#define TN_SUPPORT_MAP_H

#include "support/arena.h"

typedef struct tn_map_entry {
    const char *key;
    uint32_t size, hash;
    void *value;
} tn_map_entry;

// All zeros is an empty map.
typedef struct tn_map {
    tn_map_entry *entries;
    uint32_t count, capacity;
} tn_map;

// Returns NULL if `key` is absent.
void *tn_map_get(const tn_map *map, tn_text key);

// Points `*slot` at the value of `key`, which is NULL if it is new. Valid until the next call.
tn_status tn_map_slot(tn_map *map, tn_arena *arena, tn_text key, void ***slot);

tn_status tn_map_put(tn_map *map, tn_arena *arena, tn_text key, void *value);

// Makes room for `count` keys.
tn_status tn_map_reserve(tn_map *map, tn_arena *arena, size_t count);

#endif
