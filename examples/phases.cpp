// A coroutine in phases: what one phase keeps across its suspends, the next no longer needs.
#include "generator.h"
#include <cstdio>
#include <cstdlib>

[[gnu::noinline]] long sample() {
    static long state = 1;
    return state = state * 48271 % 2147483647;
}

[[gnu::noinline]] Generator phases(int rounds) {
    long low = sample() % 100, high = sample() % 100, step = sample() % 7;
    for (int i = 0; i < rounds; i++)
        co_yield low + high * i + step;
    long gain = sample() % 100, bias = sample() % 100, limit = sample() % 1000;
    for (int i = 0; i < rounds; i++)
        co_yield (gain * i + bias) % (limit + 1);
}

int main(int count, char **arguments) {
    long total = 0;
    for (Generator g = phases(count > 1 ? std::atoi(arguments[1]) : 10); g.advance();)
        total += g.value();
    std::printf("%ld\n", total);
}
