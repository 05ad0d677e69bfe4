// A module may get areas in two runs, and a call that could be a jump stays one.
// RUN: tenure cc clang -O2 -DFIRST -c -emit-llvm %s -o %t.first.bc
// RUN: tenure cc clang -O2 -flto -c %s -o %t.second.o
// RUN: tenure cc clang -O2 -flto -fuse-ld=lld %t.first.bc %t.second.o -o %t && %t
// RUN: tenure cc clang -O2 -fpseudo-probe-for-profiling %s %t.first.bc -o %t && %t
#include <stdlib.h>

typedef long step(long left, int width);
step in_first, in_second, assuming, testing;
extern step *volatile next;

static long same(long number) { return number; }
static long (*volatile unseen)(long) = same;

static inline __attribute__((always_inline)) long work(int width) {
    long total = 0;
    for (int round = 0; round < width; round++) {
        long *cells = malloc((size_t)width * sizeof *cells);
        for (int i = 0; i < width; i++)
            cells[i] = round + i;
        total += cells[unseen(round)];
        free(cells);
    }
    return total;
}

#ifdef FIRST
long in_first(long left, int width) { return work(width) + left; }
#else
step *volatile next;
long in_second(long left, int width) { return work(width) * left; }

long assuming(long left, int width) {
    if (!left || work(width) != 6)
        return left;
    long found = next(left - 1, width);
    __builtin_assume((found & 1) == 0);
    return found;
}

long testing(long left, int width) {
    if (!left || work(width) != 6)
        return left;
    long found = next(left - 1, width);
    return __builtin_constant_p(found) ? unseen(found) + 1 : found;
}

int main(void) {
    int width = (int)unseen(3);
    next = assuming;
    long left = next(1000000, width);
    next = testing;
    left += next(1000000, width);
    return left != 0 || in_first(1, width) != 7 || in_second(2, width) != 12;
}
#endif
