// A model describes the source, and LLVM changes the parameters of private functions.
// RUN: echo "{version: 2, name: cell, format: llvm, conventions: {eat: [held, owned]}, \
// RUN:   counting: {arguments: held, finalizers: hidden, exceptions: none, transfers: known}, \
// RUN:   functions: {retain: retain, release: release, make: {effects: [], result-owns: 1}, \
// RUN:               swallow: {effects: [use, release], operands: [borrow, consume]}}}" > %t.yaml
// RUN: clang -O2 -DRUNTIME -c %s -o %t.o

// RUN: clang -O3 -S -emit-llvm %s -o %t.ll
// RUN: FileCheck %s --check-prefix=RESHAPED < %t.ll
// RUN: tenure --check --model=%t.yaml --remarks=missed %t.ll -o %t.text.ll 2>&1 | FileCheck %s
// RUN: clang -w -O3 %t.text.ll %t.o -o %t && %t | FileCheck %s --check-prefix=OUT
// RESHAPED-DAG: define internal fastcc void @eat(ptr noundef %0)
// RESHAPED-DAG: define internal fastcc void @swallow(ptr noundef %0)
// RESHAPED-DAG: define internal fastcc i64 @read_child(ptr %0)
// CHECK: left alone: a model gives the parameters of a private function by position
// OUT: 1 2 3

// The same after those two passes alone, which leave no sign of their work.
// RUN: clang -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - \
// RUN:   | opt -S -passes='function(sroa),cgscc(function-attrs,argpromotion),deadargelim' -o %t.ll
// RUN: tenure --check --model=%t.yaml --remarks=missed %t.ll -o %t.text.ll 2>&1 | FileCheck %s
// RUN: clang -w %t.text.ll %t.o -o %t && %t | FileCheck %s --check-prefix=OUT

// The plugin keeps such signatures as they are.
// RUN: tenure cc clang -O3 -mllvm -tenure-model=%t.yaml -mllvm -tenure-check \
// RUN:   -Rpass-missed=tenure %s %t.o -o %t 2>&1 | not grep "left alone"
// RUN: %t | FileCheck %s --check-prefix=OUT
#include <stdio.h>

typedef struct cell {
    long references, value;
} cell;

void retain(cell *c), release(cell *c), drop_shared(void);
cell *make(long value);
extern cell *shared;

#ifdef RUNTIME
static cell cells[4];
cell *shared;

cell *make(long value) {
    cells[value] = (cell){1, value};
    return &cells[value];
}

void retain(cell *c) { c->references++; }
void release(cell *c) { c->value = --c->references ? c->value : -1; }
void drop_shared(void) { release(shared); }
#else
#define APART __attribute__((noinline))

APART static void eat(int unused, cell *c) { (void)unused, release(c); }
APART static void swallow(int unused, cell *c) { (void)unused, release(c); }

// The caller holds the slot, and not what is in it.
APART static long read_child(cell **slot) {
    cell *child = *slot;
    retain(child);
    drop_shared();
    long value = child->value;
    release(child);
    return value;
}

#define LEND_TO(callee)                                                                            \
    APART static long lend_to_##callee(long value) {                                               \
        cell *c = make(value);                                                                     \
        retain(c);                                                                                 \
        callee(0, c);                                                                              \
        value = c->value;                                                                          \
        release(c);                                                                                \
        return value;                                                                              \
    }
LEND_TO(eat)
LEND_TO(swallow)

int main(void) {
    cell *slot = shared = make(3);
    long child = read_child(&slot);
    printf("%ld %ld %ld\n", lend_to_eat(1), lend_to_swallow(2), child);
}
#endif
