// An owner gives its region back before a tail call, so an endless chain takes no stack, and each
// of its links has a region. A call that the compiler leaves a call gets the stack back too.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: tenure cc clang++ -O2 -mllvm -tenure-check %s %t.heap.o -o %t && %t | FileCheck %s
// RUN: tenure cc clang++ -O3 -g -fstack-protector-strong %s %t.heap.o -o %t && %t | FileCheck %s
// RUN: tenure cc clang++ -O2 -flto -fuse-ld=lld %s %t.heap.o -o %t && %t | FileCheck %s
#include <cassert>
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <vector>

extern "C" long taken;

static long total;
static char *lowest, *highest;
static long (*volatile next)(long);
static void (*volatile next_of_nothing)(long);
static void (*volatile fill)(long *) = [](long *place) { *place = 1; };

[[gnu::noinline]] static void note_depth() {
    char *here = static_cast<char *>(__builtin_frame_address(0));
    lowest = lowest && lowest < here ? lowest : here;
    highest = highest > here ? highest : here;
}

[[gnu::always_inline]] static inline void work(long n) {
    note_depth();
    std::vector<long> numbers;
    for (long i = 0; i < n % 7; i++)
        numbers.push_back(i);
    for (long number : numbers)
        total += number;
}

// The compiler finds what the table holds only when it has unrolled the loop.
#define FILL_TABLE                                                                                 \
    long table[64];                                                                                \
    for (long i = 0; i < 64; i++)                                                                  \
        table[i] = i;

static long with_result(long n) {
    if (n % 5 == 1)
        return next(n - 1);
    work(n);
    return n ? next(n - 1) : 7;
}

static void with_slot(long n) {
    long own;
    work(n);
    if (n)
        return next_of_nothing(n - 1);
    fill(&own);
    total += own;
}

static long throwing_at_the_end(long n) {
    work(n);
    if (!n)
        throw std::range_error("the end");
    return next(n - 1);
}

// It is marked as a tail call, but a constant is returned after it.
static long with_constant(long n) {
    work(n);
    if (n)
        next(n - 1);
    return 3;
}

static long catching(long n) {
    try {
        work(n);
        next = throwing_at_the_end;
        return next(n) + 1;
    } catch (const std::exception &) {
        return -1;
    }
}

// A slot that `<<` may have kept stops the last call from being a tail call.
static long printing(long n) {
    work(n);
    std::cout << n << ' ' << total << std::endl;
    return 0;
}

// The last call of a handler is no tail call: the function returns a number after it,
static long handling(long n) try {
    long own = n;
    FILL_TABLE
    if (table[n] == 8)
        fill(&own);
    work(n);
    return own;
} catch (const std::exception &) {
    return -1;
}

// or may have let a slot be kept.
static void handling_with_slot(long n) try {
    long own;
    fill(&own);
    work(n + own);
} catch (const std::exception &e) {
    puts(e.what());
}

// What the last call is given stays on the heap, with all that it leads to. The rest does not.
struct Node {
    Node *left, *right;
    long *number;
};

static void add_and_free(Node *tree) {
    if (!tree)
        return;
    add_and_free(tree->left);
    add_and_free(tree->right);
    total += *tree->number;
    delete tree->number;
    delete tree;
}

static void freeing_a_tree(long n) {
    Node *tree = nullptr;
    for (long i = 1; i <= n; i++)
        tree = new Node{tree, nullptr, new long(100 * i)};
    work(n);
    add_and_free(tree);
}

// ---- Before these last calls a region cannot be given back

struct Large {
    long words[400];
};
static long sum_of(Large large) { return large.words[0] + large.words[200] + large.words[399]; }
static long (*volatile by_value)(Large) = sum_of;

static long copying_from_the_stack(long n) {
    work(n);
    auto *large = static_cast<Large *>(__builtin_alloca(n * sizeof(Large)));
    for (long i = 0; i < 400; i++)
        large->words[i] = i + n;
    return by_value(*large);
}

static long kept_in_dead_code(long n) {
    long own = n;
    if (__builtin_constant_p(n))
        fill(&own);
    work(n);
    return n ? next(n - 1) : 7;
}

static long checked_afterwards(long n) {
    FILL_TABLE
    work(n);
    long result = n ? next(n - 1) : 7;
    assert(table[7] == 7);
    return result;
}

static long kept_if_table_is_wrong(long n) {
    long own = n;
    FILL_TABLE
    if (table[7] == 8)
        fill(&own);
    work(n);
    return n ? next(n - 1) : 7;
}

static long adding_nothing(long n) {
    work(n);
    long result = n ? next(n - 1) : 7;
    total += __builtin_constant_p(n);
    return result;
}

static void show(long (*function)(long), long n, long most_bytes) {
    long before = taken;
    total = 0;
    lowest = highest = nullptr;
    next = function;
    long result = next(n);
    printf("%ld %ld: %ld blocks, %s\n", result, total, taken - before,
           highest - lowest <= most_bytes ? "shallow" : "deep");
}

int main() {
    puts("start");
    next_of_nothing = with_slot;
    show(with_result, 700000, 256); // CHECK: 7 2800000: 0 blocks, shallow
    // CHECK-NEXT: 0 3500001: 0 blocks, shallow
    show([](long n) { return next_of_nothing(n), 0L; }, 700000, 256);
    show(with_constant, 700, 700L * 160); // CHECK-NEXT: 3 3500: 0 blocks, shallow
    show(catching, 700003, 2048);         // CHECK-NEXT: -1 3500007: 2 blocks, shallow
    show(printing, 6, 0);                 // CHECK-NEXT: 6 15
    // CHECK-NEXT: 0 15: 0 blocks
    show(handling, 6, 0);                                         // CHECK-NEXT: 6 15: 0 blocks
    show([](long n) { return handling_with_slot(n), 0L; }, 5, 0); // CHECK-NEXT: 0 15: 0 blocks
    next_of_nothing = freeing_a_tree;                             // CHECK-NEXT: 0 2115: 12 blocks
    show([](long n) { return next_of_nothing(n), 0L; }, 6, 0);
    show(copying_from_the_stack, 2, 0); // CHECK-NEXT: 605 1: 2 blocks
    show(kept_in_dead_code, 700, 256);  // CHECK-NEXT: 7 3500: {{[0-9]+}} blocks, shallow
    // CHECK-COUNT-3: 7 3500: {{[0-9]+}} blocks, shallow
    for (auto function : {checked_afterwards, kept_if_table_is_wrong, adding_nothing})
        show(function, 700, 256);
}
