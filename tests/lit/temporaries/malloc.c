// RUN: clang -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | opt -S -passes=sroa > %t.ll
// RUN: tenure --check %t.ll -o %t.after.ll && FileCheck %s < %t.after.ll
// RUN: clang -O2 %t.ll -o %t.before && %t.before > %t.expected
// RUN: clang -O2 %t.after.ll -o %t.after && %t.after | diff %t.expected -
// RUN: clang -O0 -fsanitize=address %t.after.ll -o %t.checked && %t.checked | diff %t.expected -
// RUN: tenure cc clang -O2 -g -Rpass=tenure -Rpass-missed=tenure %s -o %t.plugin 2>&1 | FileCheck %s --check-prefix=PLUGIN
// RUN: %t.plugin | diff %t.expected -
// PLUGIN-NOT: left alone
// PLUGIN: allocation moved to the stack, whenever it has at most 1024 bytes
// PLUGIN-NOT: left alone
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// These are external, so that each stays a function of its own.
long constant(long rounds), any_size(long count), carried(long count);
void chain(long count);

static void fill(long *cells, long count, long seed) {
    for (long i = 0; i < count; i++)
        cells[i] = seed + i;
}

static long sum(const long *cells, long count) {
    long total = 0;
    for (long i = 0; i < count; i++)
        total = total * 3 % 1000003 + cells[i];
    return total;
}

// CHECK-LABEL: @constant(
// CHECK: alloca [32 x i8], align 16
// CHECK-NOT: @malloc
// CHECK-NOT: @free
// CHECK: ret i64
long constant(long rounds) {
    long total = 0;
    for (long round = 0; round < rounds; round++) {
        long *cells = malloc(3 * sizeof *cells);
        fill(cells, 3, round);
        total += sum(cells, 3);
        free(cells);
    }
    return total;
}

// CHECK-LABEL: @any_size(
// CHECK: [[SLOT:%tn[0-9]+]] = alloca [1024 x i8]
// CHECK: icmp ule i64 %{{.*}}, 1024
// CHECK: @malloc
// CHECK: icmp eq ptr %{{.*}}, [[SLOT]]
// CHECK: @free
long any_size(long count) {
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): zero is among the sizes tested.
    long *cells = malloc(count * sizeof *cells);
    fill(cells, count, 7);
    long total = sum(cells, count);
    free(cells);
    return total;
}

// CHECK-LABEL: @carried(
// CHECK-COUNT-2: alloca [1024 x i8]
long carried(long count) {
    long *state = malloc(count * sizeof *state);
    fill(state, count, 1);
    for (int round = 0; round < 9; round++) {
        long *next = malloc(count * sizeof *next);
        for (long i = 0; i < count; i++)
            next[i] = state[count - 1 - i] + round;
        free(state);
        state = next;
    }
    long total = sum(state, count);
    free(state);
    return total;
}

// More are alive at once than there are slots, and the heap takes the rest.
// CHECK-LABEL: @chain(
// CHECK: alloca [16 x i8]
// CHECK: @malloc
struct link {
    struct link *next;
    struct link *unless_third;
};
void chain(long count) {
    struct link *head = NULL;
    for (long i = 0; i < count; i++) {
        struct link *link = malloc(sizeof *link);
        link->next = head;
        link->unless_third = i % 3 ? head : NULL;
        head = link;
    }
    for (struct link *next; head; head = next) {
        next = head->next;
        puts(head->unless_third ? "odd" : "third");
        free(head);
    }
}

int main(void) {
    printf("%ld\n", constant(5));
    static const long counts[] = {0, 1, 127, 128, 129, 5000};
    for (int i = 0; i < 6; i++)
        printf("%ld %ld\n", any_size(counts[i]), carried(counts[i]));
    chain(7);
}
