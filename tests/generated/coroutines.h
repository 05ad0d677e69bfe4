// What generated coroutines are made of. All that they compute goes into one checksum. Frames are
// scribbled on when they are made and freed, and the dead stack at every resumption.
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#define OPAQUE [[gnu::noinline]] inline
using Word = unsigned long;
using Handle = std::coroutine_handle<>;

inline Word checksum, dice;
inline const Word table[4] = {3, 1, 4, 1};
OPAQUE void out(Word value) noexcept { checksum = checksum * 1000003 + value + 1; }
OPAQUE Word in() noexcept { return (dice = dice * 6364136223846793005 + 1) >> 40; }
OPAQUE Word risky(Word value) { return in() % 9 ? value + 1 : throw value; }
OPAQUE void scribble() noexcept {
    char junk[6000];
    std::memset(junk, 0x55, sizeof junk);
    asm volatile("" ::"r"(junk) : "memory");
}

// ---- Objects

template <class T, int N> struct Row {
    T items[N];
    void fill(Word seed) {
        for (int i = 0; i < N; i++)
            items[i] = T((seed + i * 5) & 127);
    }
    Word sum() const {
        Word total = 0;
        for (T item : items)
            total = total * 3 + Word(item);
        return total;
    }
    T &at(Word index) { return items[index % N]; }
};
template <class R> OPAQUE void fill(R &row, Word seed) noexcept { row.fill(seed); }
template <class R> OPAQUE Word sum(const R &row) noexcept { return row.sum(); }
template <class R> OPAQUE Word sum_of_copy(R row) { return risky(row.sum()); }
template <class R> OPAQUE R make(Word seed) {
    R row;
    row.fill(risky(seed));
    return row;
}
template <class R> struct Table {
    Word count;
    R first, second;
    void fill(Word seed) { count = seed, first.fill(seed), second.fill(seed + 1); }
};

struct Span {
    char *first, *end;
};
OPAQUE char *spell(Span span, Word value) noexcept {
    do
        *span.first++ = char('0' + value % 10);
    while ((value /= 10) && span.first < span.end);
    return span.first;
}

// While one exists, every resumption changes the word that it watches.
inline struct Watch *watches;
struct Watch {
    Watch *next;
    Word *word;
    explicit Watch(Word *word) noexcept : next(watches), word(word) { watches = this; }
    [[gnu::noinline]] ~Watch() {
        Watch **link = &watches;
        while (*link != this)
            link = &(*link)->next;
        *link = next;
        out(*word);
    }
};
OPAQUE void poke() noexcept {
    for (Watch *watch = watches; watch; watch = watch->next)
        out(*watch->word += 3);
}

struct Shape {
    Word sides[5] = {in()};
    virtual Word area() const = 0;
};
template <int N> struct Polygon : Shape {
    [[gnu::noinline]] Polygon() {}
    [[gnu::noinline]] Word area() const override { return sides[0] * N; }
};
inline Word ask(const Shape &shape) { return shape.area(); }

// ---- Awaiters

inline Handle pending;
inline Word *mailbox;

struct Pause : std::suspend_always {
    void await_suspend(Handle handle) noexcept { pending = handle; }
};
// Is often ready, so that a coroutine may finish in its first call.
struct Mail {
    Word value;
    bool await_ready() noexcept { return in() % 3 == 0; }
    void await_suspend(Handle handle) { risky(value), pending = handle, mailbox = &value; }
    Word await_resume() { return risky(value); }
};
struct Into : std::suspend_always {
    Word *word;
    void await_suspend(Handle handle) noexcept { pending = handle, mailbox = word, *word = 1; }
};
struct Perhaps : std::suspend_always {
    bool await_suspend(Handle handle) noexcept { return in() & 1 && (pending = handle, true); }
};
template <class R> struct Receive : Pause {
    R await_resume() { return make<R>(in()); }
};

// ---- Coroutines

struct Promise {
    Word result = 0;
    [[gnu::noinline]] static void *operator new(std::size_t size) {
        return std::memset(std::malloc(size), 0xab, size);
    }
    [[gnu::noinline]] static void operator delete(void *frame, std::size_t size) {
        std::memset(frame, 0xdd, size);
        asm volatile("" ::"r"(frame) : "memory");
        std::free(frame);
    }
    void return_value(Word value) noexcept { out(result = value); }
    void unhandled_exception() noexcept { out(77); }
};

// Starts at once, frees itself, and returns a word in a register.
struct Eager {
    static inline Handle latest;
    Word ticket;
    struct promise_type : Promise {
        Word seed;
        promise_type(Word seed, auto &&...) : seed(seed) {}
        Eager get_return_object() {
            latest = std::coroutine_handle<promise_type>::from_promise(*this);
            return {seed + in()};
        }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
    };
    void start() { out(ticket); }
    void cancel() { latest.destroy(); }
};

// Starts when it is awaited, and may be elided into the one that awaits it.
struct Task {
    struct promise_type : Promise {
        Handle next = std::noop_coroutine();
        struct Final : std::suspend_always {
            Handle await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                return self.promise().next;
            }
        };
        Task get_return_object() {
            return Task{std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Final final_suspend() noexcept { return {}; }
    };
    struct Awaiter : std::suspend_always {
        std::coroutine_handle<promise_type> handle;
        Handle await_suspend(Handle parent) noexcept {
            return handle.promise().next = parent, handle;
        }
        Word await_resume() noexcept { return handle.promise().result; }
    };
    std::coroutine_handle<promise_type> handle;
    explicit Task(std::coroutine_handle<promise_type> handle) : handle(handle) {}
    Task(const Task &) = delete;
    ~Task() { handle.destroy(); }
    Awaiter operator co_await() noexcept { return {{}, handle}; }
    void start() { handle.resume(); }
    void cancel() {}
};

// Destroys the coroutine at its first suspend, then at its second, and so on until it finishes.
template <class F> [[gnu::noinline]] void drive(const char *name, F *function) {
    checksum = 0;
    for (Word seed = 1; seed <= 6; seed++) {
        for (int limit = 0, is_cut_short = true; is_cut_short; limit++) {
            dice = seed * 77;
            Row<long, 5> row;
            row.fill(in());
            auto coroutine = function(seed, unsigned(in()), row);
            coroutine.start();
            for (int step = 0; pending && step < limit; step++) {
                Handle handle = pending;
                if (mailbox)
                    *mailbox += in();
                pending = {}, mailbox = nullptr;
                poke();
                scribble();
                handle.resume();
            }
            if ((is_cut_short = bool(pending)))
                scribble(), coroutine.cancel();
            pending = {}, mailbox = nullptr;
        }
    }
    std::printf("%s %lx\n", name, checksum);
}
