// What the unit tests share.
#ifndef TN_TESTS_HARNESS_H
#define TN_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure/ir.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, TN_OK)
#define TEST(name) static void name(__attribute__((unused)) void **state)

// A module with its context and the body of its first function.
typedef struct sample {
    tn_context *context;
    tn_module *module;
    tn_function *function;
    tn_region *body;
    char *written;
} sample;

static inline sample open_sample(const char *text) {
    sample s = {.context = tn_context_new()};
    OK(tn_module_parse(s.context, &(tn_input){.text = text, .size = strlen(text)}, &s.module));
    s.function = tn_module_function(s.module, 0);
    OK(tn_function_body(s.function, &s.body));
    return s;
}

static inline bool to_stream(void *stream, const char *data, size_t size) {
    return fwrite(data, 1, size, stream) == size;
}

// Verifies the function, and gives the module's text.
static inline const char *text_of(sample *s) {
    size_t size;
    free(s->written);
    FILE *stream = open_memstream(&s->written, &size);
    OK(tn_function_verify(s->function));
    OK(tn_module_write(s->module, 0, to_stream, stream));
    fclose(stream);
    return s->written;
}

static inline void close_sample(sample *s) {
    free(s->written);
    tn_module_free(s->module);
    tn_context_free(s->context);
}

// Operation number `index` in the order of the text.
static inline tn_op *op_at(const sample *s, int index) {
    tn_op *op = tn_walk_first(s->body);
    while (index-- > 0)
        op = tn_walk_next(op);
    return op;
}

// A seeded number below `limit`.
static inline uint32_t roll(uint64_t *seed, size_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 33) % limit);
}

#endif
