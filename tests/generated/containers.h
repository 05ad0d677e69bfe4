// What the programs of test_containers.py are made of, and their driver. The driver's heap and the
// dead stack are poisoned, and it prints a line for each call: its result, the blocks that it took
// and those that it leaked.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

using Numbers = std::vector<unsigned>;
using Call = std::function<unsigned(unsigned)>;

struct Shape {
    virtual ~Shape() = default;
    virtual unsigned area() const = 0;
};
struct Square : Shape {
    unsigned side;
    explicit Square(unsigned n) : side(n) {}
    unsigned area() const override { return side * side; }
};
struct Polygon : Shape {
    Numbers sides;
    explicit Polygon(unsigned n) : sides(n % 9, n) {}
    unsigned area() const override { return sides.empty() ? 0 : sides.back(); }
};

struct Tree {
    unsigned value;
    std::unique_ptr<Tree> left, right;
};

// A container of the user's own, on C's allocator.
struct Buffer {
    unsigned *items = nullptr, count = 0;
    Buffer() = default;
    Buffer(Buffer &&other) noexcept { swap(other); }
    Buffer &operator=(Buffer &&other) noexcept { return swap(other), *this; }
    ~Buffer() { free(items); }
    void swap(Buffer &other) { std::swap(items, other.items), std::swap(count, other.count); }
    [[gnu::noinline]] void push(unsigned item) {
        items = static_cast<unsigned *>(realloc(items, ++count * sizeof *items));
        items[count - 1] = item;
    }
    const unsigned *begin() const { return items; }
    const unsigned *end() const { return items + count; }
};

struct alignas(64) Wide {
    unsigned lanes[16];
};

// These are in another file.
void fail_if(bool), keep(Numbers &), keep(Buffer &), keep(std::unique_ptr<Shape>);
extern Numbers kept_numbers;
extern Buffer kept_buffer;
extern std::string kept_text;
extern Call kept_call;
extern std::unique_ptr<Shape> kept_shape;
extern unsigned (*const functions[])(unsigned, Numbers &);

template <class Items> unsigned digest(const Items &items) {
    unsigned total = 1;
    for (auto item : items)
        total = total * 31 + item;
    return total;
}

[[gnu::noinline]] inline Numbers count_to(unsigned n) {
    Numbers made;
    for (unsigned i = 0; i < n; i++)
        made.push_back(i * n);
    return made;
}

[[gnu::noinline]] inline Numbers operator+(Numbers a, const Numbers &b) {
    a.insert(a.end(), b.begin(), b.begin() + std::min<size_t>(b.size(), 5));
    return a;
}

[[gnu::noinline]] inline void trade(Numbers &a, Numbers &b) { a.swap(b); }
[[gnu::noinline]] inline unsigned call_twice(const Call &call) { return call(call(1)); }

inline std::unique_ptr<Tree> grow(unsigned depth) {
    auto tree = std::make_unique<Tree>(Tree{depth});
    if (depth)
        tree->left = grow(depth - 1), tree->right = grow(depth / 2);
    return tree;
}

inline unsigned weigh(const Tree *tree) {
    return tree ? tree->value + 2 * weigh(tree->left.get()) + weigh(tree->right.get()) : 0;
}

// Moves an object as bytes, from the last to the first.
[[gnu::noinline]] inline void trade_bytes(void *a, void *b, long size) {
    for (char *x = static_cast<char *>(a) + size, *y = static_cast<char *>(b) + size; size--;)
        std::swap(*--x, *--y);
}

#ifdef DRIVER
#include <malloc.h>

Numbers kept_numbers;
Buffer kept_buffer;
std::string kept_text;
Call kept_call;
std::unique_ptr<Shape> kept_shape;

void fail_if(bool fails) {
    if (fails)
        throw 7U;
}
void keep(Numbers &numbers) { numbers.swap(kept_numbers); }
void keep(Buffer &buffer) { buffer.swap(kept_buffer); }
void keep(std::unique_ptr<Shape> shape) { kept_shape = std::move(shape); }

static void poison_stack() {
    volatile unsigned char dead[1 << 14];
    for (volatile unsigned char &byte : dead)
        byte = 0xA5;
}

extern "C" long taken, live;

int main() {
    void (*volatile poison)() = poison_stack;
    puts("result taken leaked");
    for (unsigned f = 0; functions[f]; f++) {
        for (unsigned n : {0, 1, 2, 3, 5, 8, 17, 40, 243, 244, 245, 300}) {
            unsigned result = 0;
            long taken_before = taken, live_before = live;
            {
                Numbers given(n % 4, n);
                poison();
                try {
                    result = functions[f](n, given);
                } catch (unsigned thrown) {
                    result = thrown;
                }
                poison();
                result +=
                    digest(given) + digest(kept_numbers) + digest(kept_buffer) + digest(kept_text);
                result += (kept_call ? kept_call(2) : 0) + (kept_shape ? kept_shape->area() : 0);
                kept_numbers = Numbers(), kept_buffer = Buffer(), kept_call = {}, kept_shape = {};
                std::string().swap(kept_text);
            }
            printf("%u %ld %ld\n", result, taken - taken_before, live - live_before);
        }
    }
}
#endif
