// RUN: clang -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | opt -S -passes=sroa > %t.ll
// RUN: tenure --check --passes=dead-alloc %t.ll | FileCheck %s
// RUN: tenure --check %t.ll | lli | FileCheck %s --check-prefix=OUT
// OUT: 7 0 1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// CHECK-LABEL: define {{.*}}@only_written(
// CHECK-NOT: {{call|store|alloca}}
// CHECK: ret void
static void only_written(size_t size) {
    char local[64];
    char *heap = malloc(size);
    memset(local, 1, sizeof local);
    memcpy(heap, local, size);
    heap[1] = 2;
    free(heap);
}

// CHECK-LABEL: define {{.*}}@read_through_a_slot(
// CHECK: @calloc
// CHECK: store i32 7
static int read_through_a_slot(int index) {
    int *slots[2];
    int *heap = calloc(1, sizeof *heap);
    slots[index] = heap;
    *heap = 7;
    int value = *slots[index];
    free(heap);
    return value;
}

// CHECK-LABEL: define {{.*}}@written_as_volatile(
// CHECK: @malloc
// CHECK: store volatile
static int written_as_volatile(void) {
    int *heap = malloc(sizeof *heap);
    *(volatile int *)heap = 1;
    free(heap);
    return 0;
}

// CHECK-LABEL: define {{.*}}@addresses_are_compared(
// CHECK-COUNT-2: @malloc
static int addresses_are_compared(void) {
    char *a = malloc(1), *b = malloc(1);
    int differ = a != b;
    free(a);
    free(b);
    return differ;
}

int main(void) {
    only_written(8);
    int first = read_through_a_slot(1), second = written_as_volatile();
    printf("%d %d %d\n", first, second, addresses_are_compared());
}
