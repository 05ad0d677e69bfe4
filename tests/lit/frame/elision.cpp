// The first part of `inner` is only just cheap enough to be inlined on a rare path.
// RUN: tenure cc clang++ -std=c++20 -O2 -I %examples -c %s -o %t.o -Rpass=coro 2>&1 | FileCheck %s
// CHECK: inner{{.*}} elided in {{.*}}outer
#include "generator.h"

long next() noexcept;
void use(long) noexcept;
void may_throw(long);

struct Awaiter {
    long value;
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<>) { may_throw(value++); }
    long await_resume() { return value; }
};

inline Generator inner(long a) {
    long b = next();
    co_yield a;
    use(b);
    long c = next();
    co_yield c + 1;
    use(c);
}

Generator outer(long a, long b) {
    co_yield b;
    if (a & 1) {
        co_yield a - 1;
        co_await Awaiter{a * b};
        for (Generator g = inner(b); g.advance();)
            co_yield g.value();
    } else {
        use(b);
    }
    co_yield 0;
}
