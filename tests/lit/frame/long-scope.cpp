// CoroSplit gives up on a long scope and keeps the object in the frame, where it can share a field.
// RUN: clang++ -std=c++20 -O2 -I %examples -c %s -o %t.o -Rpass=coro-split 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: tenure cc clang++ -std=c++20 -O2 -I %examples -c %s -o %t.o -Rpass=coro-split 2>&1 | FileCheck %s
#include "generator.h"

long next() noexcept;
void use(long) noexcept;
char *fill(char *) noexcept;

#define TWICE(code) code code
#define MANY_BLOCKS TWICE(TWICE(TWICE(TWICE(TWICE(if (next()) use(0);)))))

// BEFORE-DAG: marked{{.*}}frame_size=10{{..}},
// CHECK-DAG: marked{{.*}}frame_size={{..}},
Generator marked() {
    {
        char text[1000];
        fill(text);
        MANY_BLOCKS
    }
    co_yield 0;
}

// `text` cannot be marked, so `other` must not leave their field for the buffer.
// BEFORE-DAG: sharing{{.*}}frame_size=10{{..}},
// CHECK-DAG: sharing{{.*}}frame_size=10{{..}},
Generator sharing() {
    long length;
    {
        char text[1000];
        length = fill(text) - text;
        MANY_BLOCKS
    }
    long a = next(), b = next();
    co_yield length;
    use(a), use(b), use(length);
    char other[1000];
    fill(other);
    co_yield 0;
    fill(other);
}
