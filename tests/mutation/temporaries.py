"""Random C functions with heap temporaries, of `malloc` and of a runtime that is like Numba's."""

import random

PRELUDE = """
typedef struct { long count; void (*destroy)(long *); long unused, *data, size, more; } Object;
void observe(long), keep(long *), NRT_incref(Object *), NRT_decref(Object *);
int coin(void);
long length(void), *NRT_MemInfo_varsize_realloc(Object *, long);
Object *NRT_MemInfo_alloc_aligned(long, int), *NRT_MemInfo_new_varsize_dtor(long, void *);
void *malloc(unsigned long), free(void *);
extern long *saved;
#define HELPER __attribute__((noinline)) static
HELPER void fill(long *p, long n, long seed) { while (n--) p[n] = seed + n; }
HELPER long sum(long *p, long n) { return n ? p[0] * 3 + p[n - 1] : 0; }
HELPER long *same(long *p) { return p; }
HELPER void save(long **p) { saved = *p; }
HELPER void drop(long *p) { free(p); }
HELPER void destroy(long *data) { observe(*data); }
"""
# Each function runs in a process of its own. Freed blocks and the dead stack are scribbled on.
RUNTIME = """
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
typedef struct { long count; void (*destroy)(long *); long unused, *data, size, more; } Object;
extern void (*functions[])(void);
unsigned long checksum, dice, blocks, used;
long *saved, *kept;
_Alignas(64) char heap[1 << 26];
void *__wrap_malloc(unsigned long n) {
    char *p = heap + used + 64;
    used += (n + 127) / 64 * 64, blocks++, ((long *)p)[-1] = n;
    return memset(p, 0xab, n);
}
// Refuses every third area, and scribbles on each that comes back.
void *tn_area_take(unsigned long n) {
    _Alignas(64) static char pool[1 << 20];
    static unsigned long count;
    return ++count % 3 ? memset(pool + count % 32 * 32768, 0xcd, n) : 0;
}
void tn_area_give(void *area, unsigned long n) { area && memset(area, 0xee, n); }
void __wrap_free(char *p) {
    if (p && (p < heap || p > heap + used))
        _exit(1);
    if (p)
        blocks--, memset(p, 0xdd, ((long *)p)[-1]);
}
void observe(long value) { checksum = checksum * 1000003 + value + 1; }
void keep(long *p) { kept = p; }
int coin(void) { return (dice = dice * 6364136223846793005 + 1) >> 63; }
long length(void) {
    static const long lengths[] = {0, 1, 3, 32, 33, 64, 65, 128, 129, 130, 137, 300};
    return lengths[(coin(), dice >> 40) % 12];
}
Object *NRT_MemInfo_new_varsize_dtor(long size, void *destroy) {
    Object *o = __wrap_malloc(sizeof *o);
    *o = (Object){1, destroy, 0, __wrap_malloc(size), size};
    return o;
}
Object *NRT_MemInfo_alloc_aligned(long size, int align) {
    return NRT_MemInfo_new_varsize_dtor(size, 0);
}
long *NRT_MemInfo_varsize_realloc(Object *o, long size) {
    long *data = memcpy(__wrap_malloc(size), o->data, size < o->size ? size : o->size);
    __wrap_free((char *)o->data);
    return o->size = size, o->data = data;
}
void NRT_incref(Object *o) { o && o->count++; }
void NRT_decref(Object *o) {
    if (!o || --o->count)
        return;
    if (o->destroy)
        o->destroy(o->data);
    __wrap_free((char *)o->data), __wrap_free((char *)o);
}
void scribble(void) { char junk[20000]; memset(junk, 0x55, sizeof junk); }
int main(void) {
    for (int i = 0, status; functions[i]; i++) {
        if (fork()) {
            if (wait(&status), status)
                puts("FAULT"), fflush(stdout);
            continue;
        }
        for (int run = alarm(5); run < 48; run++) {
            saved = kept = 0;
            scribble(), functions[i](), scribble();
            observe(saved ? *saved : 0), observe(kept ? *kept : 0);
        }
        printf("%lx %ld\\n", checksum, blocks), fflush(stdout), _exit(0);
    }
}
"""
ROUNDS = "for (int i = 0; i < 4; i++)"
STATEMENTS = f"""
long *p = malloc(24); fill(p, 3, 7); INNER observe(sum(same(p), 3)); free(p);

long n = length(), *p = malloc(n * 8); fill(p, n, 5); INNER observe(sum(p, n)); free(p);

long *p = malloc(24); fill(p, 3, 1); ESCAPE

long *p = malloc(24), *q = malloc(24), *r = coin() ? p : q;
fill(p, 3, 1); fill(q, 3, 2); observe(*r); free(r); free(r == p ? q : p);

long *p = 0;
{ROUNDS} {{ long *q = malloc(24); fill(q, 3, i); observe(p ? *p : 0); free(p); p = q; }}
free(p);

long n = length(); Object *o = NRT_MemInfo_alloc_aligned(n * 8, 32); fill(o->data, n, 3);
NRT_incref(o); INNER NRT_decref(o);
observe(sum(o->data, o->size / 8)); observe((long)o->data % 32 == 0); NRT_decref(o);

Object *o = 0;
{ROUNDS} {{
    long n = length() + 1; Object *q = NRT_MemInfo_alloc_aligned(n * 8, 32);
    fill(q->data, n, i); observe(o ? *o->data : 0);
    if (coin()) {{ NRT_decref(o); o = q; }} else NRT_decref(q);
}}
NRT_decref(o);

long n = length() + 1;
{ROUNDS} {{
    Object *o = NRT_MemInfo_alloc_aligned(n * 8, 32); fill(o->data, n, i); n += coin();
    NRT_incref(o); NRT_decref(o); observe(*o->data); NRT_decref(o);
}}

Object *o = NRT_MemInfo_new_varsize_dtor(8, destroy); *o->data = 9;
NRT_incref(o); INNER NRT_decref(o); observe(4); NRT_decref(o);

Object *o = NRT_MemInfo_new_varsize_dtor(8, destroy); *o->data = 6;
{ROUNDS} {{
    long n = length() + 1; fill(NRT_MemInfo_varsize_realloc(o, n * 8) + 1, n - 1, i);
    observe(sum(o->data, o->size / 8));
}}
NRT_decref(o);
""".split("\n\n")
ESCAPES = ["keep(p);", "saved = same(p);", "long *q = p; save(&q);", "observe(*p); drop(p);"]


def statement(rng, depth):
    inner = statement(rng, depth + 1) if depth < 1 and rng.random() < 0.5 else ""
    text = rng.choice(STATEMENTS).replace("INNER", inner).replace("ESCAPE", rng.choice(ESCAPES))
    return f"{rng.choice(['', '', ROUNDS, 'if (coin())'])} {{ {text} }}"


def program(seed, count):
    rng, names = random.Random(seed), [f"f{i}" for i in range(count)]
    text = PRELUDE
    for name in names:
        text += f"void {name}(void) {{ {statement(rng, 0)}\n{statement(rng, 0)} }}\n"
    return text + f"void (*functions[])(void) = {{{', '.join(names)}, 0}};\n"
