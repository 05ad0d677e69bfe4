// What a simple compiler emits: each variable has a reference of its own.
#include "runtime.h"

__attribute__((noinline)) static long larger(box *a, box *b) {
    box_retain(a);
    box_retain(b);
    long result = box_get(a) > box_get(b) ? box_get(a) : box_get(b);
    box_release(b);
    box_release(a);
    return result;
}

int main(void) {
    box *low = box_new(3), *high = box_new(4);
    long total = 0;
    for (int i = 0; i < 1000; i++) {
        box *chosen = i % 3 ? low : high;
        box_retain(chosen);
        total += larger(chosen, low);
        box_release(chosen);
    }
    box_release(high);
    box_release(low);
    box *result = box_new(total);
    box_print(result);
    box_release(result);
    return 0;
}
