// A program may override what a shared library exports, so the library's own calls must stay.
// RUN: tenure cc clang -O2 -fPIC -S -emit-llvm %s -o - | not grep '\.region'
// RUN: tenure cc clang -O2 -fPIC -fvisibility=hidden -S -emit-llvm %s -o - | FileCheck %s
// RUN: tenure cc clang -O2 -S -emit-llvm %s -o - | FileCheck %s
// RUN: tenure cc clang -O2 -fsanitize=address -S -emit-llvm %s -o - | not grep '\.region'
// RUN: tenure cc clang -Os -S -emit-llvm %s -o - | not grep '\.region'
// RUN: tenure cc clang -O2 -flto -S -emit-llvm %s -o - | not grep '\.region'
#include <stdlib.h>
#include <string.h>

char *make(size_t size);
long middle(size_t size);

__attribute__((noinline)) char *make(size_t size) { return memset(malloc(size), 1, size); }

// It calls nothing unseen, so its region is a fixed slot.
// CHECK-LABEL: define {{.*}} @middle(
// CHECK: alloca [2016 x i8]
// CHECK-NOT: tenure.charge
// CHECK: call {{.*}} @make.region(
long middle(size_t size) {
    char *text = make(size);
    long found = (unsigned char)text[size / 2];
    free(text);
    return found;
}
