// The pool from which JIT-compiled code takes its areas: see <tenure/areas.h>.
//
// Each thread has its own, and hands it out like a stack. A coroutine library may end functions in
// any order, and even on another thread. So an area that is not the topmost stays taken until the
// pool is empty, and a pool with an area in use outlives its thread.
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <tenure/areas.h>

enum { POOL_BYTES = 256 << 10, AREA_ALIGN = 64 };

// It stands at the start of the pool's own memory, of which only the touched pages cost anything.
typedef struct pool {
    size_t top, in_use; // The offset of the free part; the number of areas that are taken.
} pool;

static _Thread_local pool *own_pool;
static pthread_key_t at_thread_exit;
static bool has_key;

static void free_pool(void *ended) {
    own_pool = NULL;
    if (!((pool *)ended)->in_use)
        munmap(ended, POOL_BYTES);
}

static void make_key(void) { has_key = pthread_key_create(&at_thread_exit, free_pool) == 0; }

static __attribute__((noinline)) pool *make_pool(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    pool *made =
        has_key ? mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                : MAP_FAILED;
    if (made == MAP_FAILED)
        return NULL;
    made->top = AREA_ALIGN;
    pthread_setspecific(at_thread_exit, made);
    return own_pool = made;
}

static size_t rounded(size_t bytes) { return (bytes + AREA_ALIGN - 1) / AREA_ALIGN * AREA_ALIGN; }

void *tn_area_take(size_t bytes) {
    pool *p = own_pool ? own_pool : make_pool();
    if (!p || bytes > POOL_BYTES - p->top)
        return NULL;
    char *area = (char *)p + p->top;
    p->top += rounded(bytes);
    p->in_use++;
    return area;
}

void tn_area_give(void *area, size_t bytes) {
    pool *p = own_pool;
    size_t offset = (uintptr_t)area - (uintptr_t)p;
    if (!p || offset >= POOL_BYTES)
        return;
    if (--p->in_use == 0)
        p->top = AREA_ALIGN;
    else if (offset + rounded(bytes) == p->top)
        p->top = offset;
}

// ---- Regions

enum { SLOTS = 16, HEADER_BYTES = 64 };
// The count of a slot that nothing uses. No run of releases gets from here to zero.
#define UNUSED ((uint64_t)1 << 62)

typedef struct region {
    size_t used; // The slots beyond these have never been touched.
    struct {
        _Alignas(AREA_ALIGN) uint64_t header[HEADER_BYTES / sizeof(uint64_t)];
        char data[TN_REGION_OBJECT_BYTES];
    } slots[SLOTS];
} region;

static _Thread_local void *offered;

void *tn_region_open(void) {
    region *opened = tn_area_take(sizeof *opened);
    if (opened)
        opened->used = 0;
    return opened;
}

void tn_region_close(void *opened) { tn_area_give(opened, sizeof(region)); }

void tn_region_offer(void *opened) { offered = opened; }

void *tn_region_claim(void) {
    void *claimed = offered;
    offered = NULL;
    return claimed;
}

void *tn_region_make(void *claimed, size_t bytes, size_t header_code) {
    region *r = claimed;
    size_t slot = 0;
    if (!r || bytes > TN_REGION_OBJECT_BYTES)
        return NULL;
    while (slot < r->used && r->slots[slot].header[0] != UNUSED)
        slot++;
    if (slot == SLOTS)
        return NULL;
    r->used += slot == r->used;
    const uint64_t words[] = {[TN_HEADER_ZERO] = 0,
                              [TN_HEADER_COUNT] = UNUSED + 1,
                              [TN_HEADER_DATA] = (uintptr_t)r->slots[slot].data,
                              [TN_HEADER_SIZE] = bytes};
    for (uint64_t *word = r->slots[slot].header; header_code; header_code >>= TN_HEADER_CODE_BITS)
        *word++ = words[header_code % (1 << TN_HEADER_CODE_BITS)];
    return r->slots[slot].header;
}
