// A libFuzzer target for the reader of FORMAT with the default passes behind it, or for the model
// loader where FORMAT is TN_FORMAT_AUTO. Beyond crashes, it finds output that is not sound IR.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure/ir.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool to_stream(void *stream, const char *data, size_t size) {
    return fwrite(data, 1, size, stream) == size;
}

// A run that is not final finds the bodies read, which takes none of the readers' short cuts.
static bool read_bodies(tn_module *module) {
    tn_region *body;
    for (size_t i = 0; tn_module_function(module, i); i++)
        if (tn_function_body(tn_module_function(module, i), &body) != TN_OK)
            return false;
    return true;
}

static bool are_same(tn_input a, tn_input b) {
    return a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}

// The caller frees what is put in `out`, which may be NULL.
static bool process(tn_context *context, tn_input input, tn_options options, tn_input *out) {
    tn_module *module;
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    bool done = tn_module_parse(context, &input, &module) == TN_OK &&
                (options.final || read_bodies(module)) &&
                tn_module_run(module, &options) == TN_OK &&
                tn_module_write(module, out ? 0 : input.size % 3, to_stream, stream) == TN_OK;
    fclose(stream);
    tn_module_free(module);
    if (out)
        *out = (tn_input){.text = text, .size = size, .format = input.format};
    else
        free(text);
    return done;
}

static void require(bool holds, const char *what, const tn_context *context) {
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", what, tn_context_error(context)->message);
    abort();
}

static void find_errors(tn_context *context, tn_input input) {
    tn_module *module;
    tn_verdict verdict;
    require(tn_module_parse(context, &input, &module) == TN_OK &&
                tn_module_check(NULL, module, &verdict) == TN_OK,
            "sound IR cannot be checked", context);
    tn_module_free(module);
}

static void fuzz_reader(tn_context *context, tn_input input) {
    tn_options verify = {.passes = "verify"};
    tn_options then_verify = {.passes = "guaranteed,refcount,dead-alloc,frame,verify"};
    tn_options usual = {.remarks = TN_REMARK_PASSED | TN_REMARK_MISSED, .final = true};
    tn_input same, optimised, verified = {0};
    bool is_sound = process(context, input, verify, &same);
    bool is_optimised = process(context, input, usual, &optimised);
    if (is_sound) {
        require(are_same(same, input), "the text changed", context);
        require(is_optimised, "sound IR is refused", context);
        require(process(context, input, then_verify, &verified), "the result is not sound",
                context);
        require(are_same(optimised, verified), "the result depends on the way of reading", context);
        // Without a dialect's grammar, text that is no MLIR can be read in more than one way.
        require(input.format == TN_FORMAT_MLIR || process(context, optimised, verify, NULL),
                "the output is not sound", context);
        find_errors(context, input);
    }
    process(context, input, (tn_options){.check = true, .final = true}, NULL);
    process(context, input, (tn_options){.passes = "frame-view,kernel-alloc,rename"}, NULL);
    free((void *)same.text);
    free((void *)verified.text);
    free((void *)optimised.text);
}

// A model may give any role to the names in these.
static void fuzz_model(const char *text, size_t size) {
    static const char *const samples[] = {
        "define ptr @f(ptr %p) {\n %q = call ptr @a(ptr %p)\n call void @b(ptr %q, i32 2)\n"
        " %r = call ptr @c()\n call void @d(ptr %p)\n ret ptr %r\n}\n",
        "func.func @f(%p: i1) {\n %q = x.a %p : i1\n x.b %q {n = 1} : i1\n x.c {\n x.d\n }\n"
        " x.e %p, ^b\n^b:\n return\n}\n",
        "sil @f : $(A) -> () {\nbb0(%0 : $A):\n %1 = a %0 : $A\n b %1 : $A\n %3 = c\n"
        " return %3 : $()\n}\n"};
    tn_context *context = tn_context_new();
    bool is_loaded = tn_context_add_model(context, "model", text, size) == TN_OK;
    for (size_t i = 0; is_loaded && i < sizeof samples / sizeof *samples; i++)
        process(context, (tn_input){.text = samples[i], .size = strlen(samples[i])},
                (tn_options){.check = true}, NULL);
    tn_context_free(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tn_context *context;
    context = context ? context : tn_context_new();
    if (FORMAT == TN_FORMAT_AUTO)
        fuzz_model((const char *)data, size);
    else
        fuzz_reader(context, (tn_input){NULL, (const char *)data, size, FORMAT});
    return 0;
}
