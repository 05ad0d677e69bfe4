// A counting runtime for generated programs. Each function runs in a process of its own and prints
// what it used, what died when, how many counts it ran and how much was alive; or else a fault.
#include <cstdint>
#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>

struct Object {
    long id, count;
    Object *child; // Its finalizer releases this.
};

namespace {
uint64_t uses, deaths, counts, load, dice;
long made, alive;
bool may_leak;

[[noreturn]] void fail(const char *what) {
    std::printf("FAULT %s\n", what);
    std::fflush(stdout);
    _exit(0);
}

Object *live(Object *o) {
    if (o && o->count <= 0)
        fail("dead object");
    return o;
}

void mix(uint64_t &hash, uint64_t event) { hash = (hash ^ event) * 1099511628211U; }

Object *hold(Object *o, long n) {
    if (live(o))
        o->count += n;
    return o;
}

void drop(Object *o, long n) {
    for (; o && n > 0; n--) {
        if (--live(o)->count > 0)
            continue;
        mix(deaths, uses + o->id);
        o->id = -1;
        alive--;
        drop(o->child, 1);
    }
}
} // namespace

extern "C" {
Object *slots[2];
extern void (*functions[])(Object *, Object *, long);
extern const bool caller_holds;

bool coin() { return (dice = dice * 6364136223846793005U + 1442695040888963407U) >> 63; }
Object *wrap(Object *child) {
    load += ++alive;
    return new Object{made++, 1, hold(child, 1)};
}
Object *make() { return wrap(nullptr); }
void observe(long id) { id < 0 ? fail("use after free") : mix(uses, id); }
void borrow(Object *o) { observe(o ? o->id : 0); }
void consume(Object *o) { borrow(o), drop(o, 1); }
void clobber() { drop(slots[0], 1), slots[0] = slots[1], slots[1] = make(); }
void give_up() { may_leak = true; }
void risky() {
    if (coin())
        clobber(), throw 0;
}

struct Pinned {
    Object *object;
    char token;
};
Pinned pin(Object *o) { return {live(o), 0}; }
void unpin(char) {}

Object *retain_n(Object *o, long n) { return counts++, hold(o, n); }
void release_n(Object *o, long n) { counts++, drop(o, n); }
void rc_retain(Object *o) { retain_n(o, 1); }
void rc_release(Object *o) { release_n(o, 1); }
void NRT_incref(Object *o) { retain_n(o, 1); }
void NRT_decref(Object *o) { release_n(o, 1); }
Object *swift_retain(Object *o) { return retain_n(o, 1); }
Object *swift_retain_n(Object *o, int n) { return retain_n(o, n); }
void swift_release(Object *o) { release_n(o, 1); }
void swift_release_n(Object *o, int n) { release_n(o, n); }
bool swift_isUniquelyReferenced(Object *o) { return live(o) && o->count == 1; }
}

int main() {
    for (auto *function = functions; *function; function++) {
        std::fflush(stdout);
        if (fork()) {
            wait(nullptr);
            continue;
        }
        for (int run = 0; run < 40; run++) {
            slots[0] = make(), slots[1] = make();
            Object *a = run & 1 ? hold(slots[0], 1) : make();
            Object *b = run & 2 ? hold(a, 1) : make();
            (*function)(a, b, 2);
            drop(a, caller_holds), drop(b, caller_holds), drop(slots[0], 1), drop(slots[1], 1);
            if (alive && !may_leak)
                fail("leak");
            load += alive, alive = 0, may_leak = false;
        }
        std::printf("%lx %lx %lu %lu\n", uses, deaths, counts, load);
        std::fflush(stdout);
        _exit(0);
    }
}
