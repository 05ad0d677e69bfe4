#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

struct box {
    long references, value;
};

static long operations, alive;

box *box_new(long value) {
    box *object = malloc(sizeof *object);
    if (!object)
        abort();
    *object = (box){1, value};
    alive++;
    return object;
}

void box_retain(box *object) {
    operations++;
    object->references++;
}

void box_release(box *object) {
    operations++;
    if (--object->references == 0) {
        alive--;
        free(object);
    }
}

long box_get(box *object) { return object->value; }

void box_print(box *object) { printf("%ld\n", object->value); }

__attribute__((destructor)) static void report(void) {
    printf("%ld count operations, %ld objects left\n", operations, alive);
}
