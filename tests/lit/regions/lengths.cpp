// A vector that is carried round a loop has a constant length, unless a round may change it.
// RUN: tenure cc clang++ -std=c++20 -O2 -S -emit-llvm %s -o - | FileCheck %s
// RUN: clang++ -std=c++20 -O2 -S -emit-llvm %s -o - | not FileCheck %s
// RUN: tenure cc clang++ -std=c++20 -O2 -S -emit-llvm -fsanitize=leak %s -o - | not FileCheck %s
// RUN: clang++ -std=c++20 -O2 %s -o %t.plain && %t.plain > %t.expected
// RUN: tenure cc clang++ -std=c++20 -O2 -mllvm -tenure-check %s -o %t && %t | diff %t.expected -
#include <cstdio>
#include <vector>

using State = std::vector<long>;

template <class Step> [[gnu::always_inline]] inline size_t length_after(long rounds, Step step) {
    State state = {1, 2, 3};
    for (long round = 0; round < rounds; round++)
        state = step(state, round);
    return state.size();
}

extern "C" {
// CHECK-LABEL: define {{.*}} @copied(
// CHECK: ret i64 3
size_t copied(long rounds) {
    return length_after(rounds, [](State next, long) { return next; });
}

// CHECK-LABEL: define {{.*}} @sized(
// CHECK: ret i64 3
size_t sized(long rounds) {
    return length_after(rounds, [](const State &last, long) { return State(last.size()); });
}

// CHECK-LABEL: define {{.*}} @longer(
size_t longer(long rounds) {
    return length_after(rounds, [](const State &last, long) { return State(last.size() + 1); });
}

size_t halved(long rounds) {
    return length_after(rounds, [](const State &last, long) { return State(last.size() / 2); });
}

size_t sometimes_empty(long rounds) {
    return length_after(rounds,
                        [](const State &last, long round) { return round == 2 ? State() : last; });
}

size_t sometimes_shorter(long rounds) {
    return length_after(rounds, [](State next, long round) {
        if (round % 3 == 1 && !next.empty())
            next.pop_back();
        return next;
    });
}

size_t shorter_if_three(long rounds) {
    return length_after(
        rounds, [](const State &last, long) { return last.size() == 3 ? State(2) : State(3); });
}
}

int main() {
    for (volatile long rounds = 0; rounds < 6; rounds = rounds + 1)
        for (auto function :
             {copied, sized, longer, halved, sometimes_empty, sometimes_shorter, shorter_if_three})
            printf("%zu\n", function(rounds));
}
