// Containers that callees grow, return and free stay off the heap, also when an exception passes.
// RUN: clang -O1 -fno-builtin -c %S/../../generated/heap.c -o %t.heap.o
// RUN: tenure cc clang++ -std=c++20 -O2 -g -mllvm -tenure-check -Rpass=tenure %s %t.heap.o -o %t 2>&1 | FileCheck %s --check-prefix=REMARK --implicit-check-not=/c++/
// RUN: %t | FileCheck %s
// RUN: tenure cc clang++ -std=c++20 -O2 -mllvm -tenure-passes=temporaries %s %t.heap.o -o %t.without
// RUN: %t.without | not FileCheck %s
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

extern "C" long taken, live;

static long checked(long number) {
    if (number < 0)
        throw 1;
    return number;
}
long (*volatile unseen)(long) = checked;

[[gnu::noinline]] std::vector<long> squares(long n) {
    std::vector<long> made;
    for (long i = 0; i < n; i++)
        made.push_back(i * i);
    return made;
}

long returned(long n) {
    // REMARK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} moved to this function's region
    std::vector<long> got = squares(n);
    return unseen(got.back() - 1);
}

// One callee serves an object that stays, and one that does not.
std::vector<long> kept;
long beside_a_kept_one(long n) {
    kept = squares(1);
    long last = squares(n).back();
    std::vector<long>().swap(kept);
    return last;
}

long carried(long n) {
    std::vector<long> now = squares(2), before;
    for (long round = 0; round < 100 * n; round++) {
        before = squares(now.size() % 7 + 1);
        now.swap(before);
    }
    return now.back();
}

long queued(long n) {
    std::deque<long> queue;
    for (long i = 0; i < n; i++)
        queue.push_back(i);
    return queue.front() + queue.back();
}

long joined(long n) {
    // REMARK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} moved to this function's region
    std::string text = std::string(n + 20, 'a') + " and more";
    return text[n] + (long)std::hash<std::string>()(text) % 1;
}

long edited(long n) {
    std::string text = "a number that is long: " + std::to_string(n), digits;
    digits = "00000000000000000000";
    text.insert(0, digits);
    text.replace(1, 2, text, 25, 6);
    digits = digits + text.substr(text.size() - 1) + std::to_string(n);
    return text[n] + std::stol(digits);
}

struct Counter {
    virtual ~Counter() = default;
    virtual long count() const = 0;
};
struct Squares : Counter {
    std::vector<long> all;
    explicit Squares(long n) : all(squares(n)) {}
    long count() const override { return (long)all.size(); }
};
[[gnu::noinline]] long ask(const Counter &counter, const std::function<long(long)> &then) {
    return then(counter.count());
}

long through_pointers(long n) {
    std::unique_ptr<Counter> counter = std::make_unique<Squares>(n);
    return ask(*counter, [n, a = n + 1, b = n + 2](long x) { return x + n * a * b; });
}

long in_nodes(long n) {
    std::map<long, long> map;
    std::list<long> list;
    std::unordered_set<long> set;
    for (long i = 0; i < n; i++)
        map[i % 3] += i, list.push_front(i), set.insert(i % 2);
    return map.begin()->second + list.back() + (long)set.size();
}

long shared(long n) {
    std::shared_ptr<Counter> first = std::make_shared<Squares>(n), second = first;
    std::weak_ptr<Counter> watcher = first;
    first.reset();
    long count = unseen(watcher.lock()->count());
    second.reset();
    return count + watcher.expired();
}

// The index is from the end, which LLVM spells `start + (end - start)`.
[[gnu::noinline]] long last_but_two(const std::vector<long> &all) { return all[all.size() - 3]; }
long from_the_end(long n) { return last_but_two(squares(n)); }

// The vector may be empty, so its length may be a distance from null.
long searched(long n) {
    std::vector<long> all = squares(n), same = all;
    return std::find(all.begin(), all.end(), 4 * n) - all.begin() + (all == same);
}

struct alignas(64) Line {
    long words[8];
};
long aligned(long n) {
    std::vector<char> before(n);
    std::vector<Line> lines;
    for (long i = 0; i < n / 2; i++)
        lines.push_back({{i}});
    return unseen((long)((uintptr_t)lines.data() % 64)) + lines.back().words[0] + before[n / 2];
}

static void show(const char *name, long (*volatile function)(long), long n) {
    long before = taken, held = live, result = -1;
    try {
        result = function(n);
    } catch (int) {
    }
    printf("%s %ld: %ld blocks, %ld leaked\n", name, result, taken - before, live - held);
}

int main() {
    puts("start");
#define SHOW(function, n) show(#function, function, n)
    // Only the exception itself is on the heap, and it gives the area back each time.
    // CHECK-COUNT-3: returned -1: 1 blocks, 0 leaked
    SHOW(returned, 1), SHOW(returned, 1), SHOW(returned, 1);
    SHOW(returned, 9);          // CHECK-NEXT: returned 63: 0 blocks, 0 leaked
    SHOW(returned, 200);        // CHECK-NEXT: returned 39600: {{[2-4]}} blocks, 0 leaked
    SHOW(beside_a_kept_one, 5); // CHECK-NEXT: one 16: 1 blocks, 0 leaked
    SHOW(carried, 3);           // CHECK-NEXT: carried 0: 0 blocks, 0 leaked
    SHOW(queued, 20);           // CHECK-NEXT: queued 19: 0 blocks, 0 leaked
    SHOW(joined, 4);            // CHECK-NEXT: joined 97: 0 blocks, 0 leaked
    SHOW(edited, 4);            // CHECK-NEXT: edited 76: 0 blocks, 0 leaked
    SHOW(through_pointers, 3);  // CHECK-NEXT: pointers 63: 0 blocks, 0 leaked
    SHOW(in_nodes, 5);          // CHECK-NEXT: nodes 5: 0 blocks, 0 leaked
    SHOW(shared, 4);            // CHECK-NEXT: shared 5: 0 blocks, 0 leaked
    SHOW(from_the_end, 6);      // CHECK-NEXT: end 9: 0 blocks, 0 leaked
    SHOW(searched, 9);          // CHECK-NEXT: searched 7: 0 blocks, 0 leaked
    SHOW(aligned, 7);           // CHECK-NEXT: aligned 2: 0 blocks, 0 leaked
}
