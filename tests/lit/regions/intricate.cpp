// Any node may point to any other, which is too much to follow. The calls that allocate say so, and
// so do the calls of an inline function that has them, which may be a library's.
// RUN: tenure cc clang++ -O2 -c -mllvm -tenure-check -Rpass-missed=tenure -fno-caret-diagnostics %s -o %t.o 2>&1 | FileCheck %s
#include <cstdlib>

#define FOUR(statement) statement statement statement statement

[[gnu::noinline]] inline void push(void **list) {
    void **node = static_cast<void **>(malloc(sizeof *node));
    if (node)
        *node = *list;
    *list = static_cast<void *>(node);
}

[[gnu::noinline]] inline bool fill() {
    void *list = nullptr;
    // CHECK-DAG: intricate.cpp:[[@LINE+1]]:{{.*}} the function is too intricate to follow
    FOUR(FOUR(FOUR(FOUR(FOUR(push(&list); push(&list);)))))
    return list;
}

[[gnu::noinline]] inline bool fails() { return !fill(); }

int main() {
    // CHECK-DAG: intricate.cpp:[[@LINE+1]]:{{.*}} the function is too intricate to follow
    return fails();
}
