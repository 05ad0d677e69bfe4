// Each allocation here must stay on the heap, and its remark says why.
// RUN: tenure cc clang -O2 -g -c -mllvm -tenure-check -Rpass=tenure -Rpass-missed=tenure -fno-caret-diagnostics %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=moved
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-*,clang-diagnostic-*,performance-no-int-to-ptr)
#define APART __attribute__((noinline))
void unseen(void *);
void borrow(__attribute__((noescape)) void *);
long next(long);
void *kept;
uintptr_t number;

APART static char *make(size_t size) { return memset(malloc(size), 1, size); }
APART static void keep(void *pointer) { kept = pointer; }

void given_away(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to unseen, which may keep or free it
    unseen(make(size));
}

void stored(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} keep stores or uses it where it cannot be followed
    keep(make(size));
}

void perhaps_freed(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to borrow
    borrow(make(size));
}

void held_by_what_is_lent(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to borrow
    char *holder[] = {make(size)};
    borrow(holder);
}

void stored_through_a_parameter(char ***out, size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to the caller
    **out = make(size);
}

typedef struct pair {
    long tag;
    char *text;
} pair;
APART static void copy(void *to, const void *from, size_t size) { memcpy(to, from, size); }
APART static void copy_backwards(char *to, const char *end, long size) {
    while (size--)
        ((volatile char *)to)[size] = *--end;
}

void copied(pair *out, size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to the caller
    pair local = {1, make(size)};
    copy(out, &local, size);
}

void copied_from_its_end(pair *out, long size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    pair local[3] = {{1, make((size_t)size)}};
    copy_backwards((char *)out, (char *)&local[2], size);
}

char *brought_along_by_realloc(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} does not suit the stack
    char **holder = calloc(500, sizeof *holder);
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to the caller
    holder[size / 2] = make(size);
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} does not suit the stack
    holder = realloc(holder, 8000); // NOLINT(bugprone-suspicious-realloc-usage)
    char *found = holder[size / 3];
    free(holder);
    return found;
}

typedef union word {
    char *pointer;
    uintptr_t bits;
} word;
APART static uintptr_t tagged(const word *w) { return w->bits | 1; }

void read_as_a_number(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    word w = {make(size)};
    number = tagged(&w);
}

APART static uintptr_t distance(const char *to, const char *from) {
    return (uintptr_t)to - (uintptr_t)from;
}

// The difference from null is the address itself.
void measured_from_null(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} distance stores or uses it
    char *text = size % 3 ? make(size) : NULL;
    number = distance(text, size % 2 ? text : NULL);
}

void measured_from_another(size_t size, const char *base) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    number = distance(make(size), base);
}

APART static void free_all(int count, ...) {
    va_list pointers;
    va_start(pointers, count);
    while (count--)
        free(va_arg(pointers, void *));
    va_end(pointers);
}

void among_variable_arguments(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to free_all
    free_all(1, make(size));
}

// A copy would jump to the labels of the original.
APART static long interpret(const unsigned char *code, char *text) {
    static const void *const labels[] = {&&add, &&end};
    long total = 0;
    goto *labels[*code++];
add:
    total += text[total];
    goto *labels[*code++];
end:
    free(text);
    return total;
}

long freed_after_a_computed_goto(const unsigned char *code, size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} a call that cannot be given a region
    return interpret(code, make(size)) + 1;
}

APART static void drop(char *text) { number += (uintptr_t)text[0], free(text); }
APART static void drop_quietly(char *text) { free(text); }
APART static void call(void (*function)(char *), char *text) { function(text), number++; }

void freed_by_one_of_two(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} a call that cannot be given a region
    call(size % 2 ? drop : drop_quietly, make(size));
}

void freed_by_one_that_is_unknown(void (*function)(char *), size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} given to a function that may keep it
    call(size % 2 ? drop : function, make(size));
}

// These fill the registers, so with one more parameter they could not jump to each other.
APART static long pong(char *text, long n, __int128 a, __int128 b);
APART static long ping(char *text, long n, __int128 a, __int128 b) {
    if (n > 0)
        return pong(text, n - 1, b + text[0], a);
    free(text);
    return (long)((a ^ b) >> 40);
}
APART static long pong(char *text, long n, __int128 a, __int128 b) {
    return ping(text, n, a * 3, b);
}

long freed_after_tail_calls(size_t size, long n) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} a call that cannot be given a region
    return ping(make(size), n, n, size) + 1;
}

APART static long look_last(char *text) {
    long first = (unsigned char)text[0];
    free(text);
    return next(first);
}

long given_to_a_tail_call(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} must stay a tail call
    char *text = make(size);
    return look_last(text);
}

APART static char *take_atomically(char **from) {
    return __atomic_exchange_n(from, 0, __ATOMIC_SEQ_CST);
}
APART static uintptr_t read_atomically(uintptr_t *from) {
    return __atomic_load_n(from, __ATOMIC_SEQ_CST);
}
APART static void put_atomically(void **to, void *what) {
    (void)__atomic_exchange_n(to, what, __ATOMIC_SEQ_CST);
}

void exchanged_out(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} take_atomically stores or uses it
    pair local = {1, make(size)};
    kept = take_atomically(&local.text);
}

void loaded_atomically(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} read_atomically stores or uses it
    pair local = {1, make(size)};
    number = read_atomically((uintptr_t *)&local.text);
}

void exchanged_in(size_t size) {
    void *local = 0;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} put_atomically stores or uses it
    put_atomically(&local, make(size));
    kept = local;
}

APART static char *rebase(char *start, const char *end) { return start + (end - start); }
APART static char *stretch(char *start, const char *end) {
    return (char *)((char (*)[3])start + (end - start));
}

void rebased(size_t size) {
    char *start = make(size); // It is the end that gets out.
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    kept = rebase(start, make(size));
}

void stretched(size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    char *four[] = {0, 0, 0, make(size)};
    kept = *(char **)stretch((char *)&four[0], (char *)&four[1]);
}

// With a start of null, that gives `end` again.
APART static char *shifted(char *base, const char *start, const char *end) {
    return base + 16 + ((((uintptr_t)end - (uintptr_t)start) & -16) - 16);
}

void rebuilt_from_a_distance(char *null, size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    char *text = make(size);
    kept = shifted(null, size % 2 ? text : 0, text);
}

APART static void note_distance_if_after(const char *at, const char *from, size_t count) {
    if (from < at && next(at < from + count))
        number = (uintptr_t)at - (uintptr_t)from;
}

void half_guarded(const char *from, size_t size) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stays on the heap
    char *text = make(size);
    note_distance_if_after(text, from, size);
    free(text);
}

// Without a sign, -8 is above 0.
APART static void note_byte(const char *from, size_t plus, size_t minus) {
    if (minus < plus)
        number = number * 256 + (unsigned char)from[(long)(plus - minus)];
}

void gone_back(size_t size, size_t plus, size_t minus) {
    struct {
        char *text, letters[8];
        // CHECK-DAG: :[[@LINE+1]]:{{.*}} note_byte stores or uses it
    } local = {make(size), ""};
    note_byte(local.letters, plus, minus);
    free(local.text);
}

APART static char *make_large(size_t size) { return memset(malloc(5000), 1, size); }

void made_by_a_library(size_t size) {
    void *bytes;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} no model describes what posix_memalign allocates
    if (!posix_memalign(&bytes, 64, size))
        unseen(bytes);
}

long too_large(size_t size) {
    char *text = make_large(size);
    long first = (unsigned char)text[size / 2];
    free(text);
    return first;
}
// NOLINTEND(clang-analyzer-*,clang-diagnostic-*,performance-no-int-to-ptr)
