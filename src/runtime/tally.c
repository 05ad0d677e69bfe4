// See <tenure/tally.h>.
#include <tenure/tally.h>
#include <time.h>

enum { MAX_PROBES = 64, FIRST_SAMPLE = 256, MAX_PAUSE_NS = 10000000 };

static _Thread_local uint32_t current_call;
static _Thread_local uint64_t last_end;

#define ADD(counter, amount) __atomic_add_fetch(&(counter), amount, __ATOMIC_RELAXED)
// On failure, `expected` becomes what `place` holds.
#define REPLACE(place, expected, new)                                                              \
    __atomic_compare_exchange_n(&(place), &(expected), new, false, __ATOMIC_RELAXED,               \
                                __ATOMIC_RELAXED)

uint32_t tn_tally_set_call(uint32_t call) {
    uint32_t last = current_call;
    current_call = call;
    return last;
}

static tn_tally *find_entry(tn_tally *table, size_t size, uint64_t key) {
    uint64_t start = key * 0x9E3779B97F4A7C15U >> 32;
    for (uint64_t probe = 0; probe < MAX_PROBES && size > 1; probe++) {
        tn_tally *entry = &table[1 + (start + probe) % (size - 1)];
        uint64_t found = __atomic_load_n(&entry->key, __ATOMIC_RELAXED);
        if ((!found && REPLACE(entry->key, found, key)) || found == key)
            return entry;
    }
    return table;
}

void tn_tally_add(tn_tally *table, size_t size, uint32_t site, size_t bytes) {
    tn_tally *entry = find_entry(table, size, (uint64_t)current_call << 32 | site);
    ADD(entry->count, 1);
    ADD(entry->bytes, bytes);
    uint64_t largest = __atomic_load_n(&entry->largest, __ATOMIC_RELAXED);
    while (largest < bytes && !REPLACE(entry->largest, largest, bytes))
        continue;
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t tn_tally_begin_call(tn_call_tally *calls) {
    uint64_t count = ADD(calls->count, 1), now = nanoseconds();
    if (now - last_end < MAX_PAUSE_NS)
        ADD(calls->between, now - last_end);
    if (count < FIRST_SAMPLE || count & (count - 1))
        return now;
    calls->sample();
    return nanoseconds();
}

void tn_tally_end_call(tn_call_tally *calls, uint64_t begun) {
    last_end = nanoseconds();
    ADD(calls->inside, last_end - begun);
}
