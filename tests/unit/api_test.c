// The public API beyond the IR: running out of memory, models, and a caller's own predicate.
#include "harness.h"

// The linker sends the library's allocations here. Number `fuse` fails.
static long fuse = -1;
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size) { return fuse-- ? __real_malloc(size) : NULL; }
void *__wrap_calloc(size_t count, size_t size) {
    return fuse-- ? __real_calloc(count, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

static const char model[] = "version: 1\nname: own\nformat: llvm\nfunctions: {hold: retain}\n";

static char *read_file(const char *name) {
    char *text = NULL;
    FILE *file = fopen(name, "r");
    if (!file)
        abort();
    assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return text;
}

static bool discard(void *user, const char *data, size_t size) {
    (void)user, (void)data, (void)size;
    return true;
}

static tn_status do_everything(tn_context *context, const tn_input *input, tn_module **modules) {
    tn_options options = {.passes = "frame-view,guaranteed,refcount,dead-alloc,frame",
                          .remarks = TN_REMARK_PASSED | TN_REMARK_MISSED,
                          .check = true};
    tn_verdict verdict;
    tn_status status = tn_module_parse(context, input, &modules[0]);
    status = status ? status : tn_module_parse(context, input, &modules[1]);
    status = status ? status : tn_module_check(NULL, modules[0], &verdict);
    status = status ? status : tn_module_run(modules[1], &options);
    status = status ? status : tn_module_check(modules[0], modules[1], &verdict);
    return status ? status : tn_module_write(modules[1], TN_WRITE_DIFF, discard, NULL);
}

// Under the sanitizers each request of an arena is an allocation, and leaks are reported.
TEST(each_allocation_can_fail) {
    static const char *const files[] = {
        "mlir/split.mlir",        "llvm/debug.ll",    "llvm/release-14.ll", "sil/guaranteed.sil",
        "dead-alloc/memref.mlir", "frame/remat.mlir", "frame/slots.ll"};
    tn_context *context = tn_context_new();
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char *text = read_file(files[i]);
        tn_input input = {files[i], text, strlen(text), .split = i == 0};
        long failures = 0;
        for (bool failed = true; failed; failures += failed) {
            tn_module *modules[2] = {0};
            fuse = failures;
            tn_status status = do_everything(context, &input, modules);
            failed = fuse < 0;
            fuse = -1;
            assert_int_equal(status, failed ? TN_ERROR_MEMORY : TN_OK);
            if (failed)
                assert_string_equal(tn_context_error(context)->message, "out of memory");
            tn_module_free(modules[1]);
            tn_module_free(modules[0]);
        }
        assert_true(failures > 0);
        free(text);
    }
    tn_context_free(context);
}

TEST(each_allocation_of_a_context_can_fail) {
    for (long failing = 0, failed = true; failed; failing++) {
        fuse = failing;
        tn_context *context = tn_context_new();
        tn_status status =
            context ? tn_context_add_model(context, "own", model, strlen(model)) : TN_ERROR_MEMORY;
        failed = fuse < 0;
        fuse = -1;
        assert_int_equal(status, failed ? TN_ERROR_MEMORY : TN_OK);
        tn_context_free(context);
    }
}

TEST(a_faulty_model_adds_nothing) {
    static const char faulty[] = "version: 1\nname: own\nformat: llvm\nfunctions:\n"
                                 "  swift_retain: pure\n  other: wrong\n";
    static const char text[] = "define void @f(ptr %p) {\n  call ptr @swift_retain(ptr %p)\n"
                               "  call void @swift_release(ptr %p)\n  ret void\n}\n";
    sample s = {.context = tn_context_new()};
    assert_int_equal(tn_context_add_model(s.context, "own", faulty, strlen(faulty)),
                     TN_ERROR_SYNTAX);
    assert_int_equal(tn_context_error(s.context)->location.line, 6);
    OK(tn_module_parse(s.context, &(tn_input){.text = text, .size = strlen(text)}, &s.module));
    s.function = tn_module_function(s.module, 0);
    OK(tn_module_run(s.module, &(tn_options){0}));
    assert_string_equal(text_of(&s), "define void @f(ptr %p) {\n  ret void\n}\n");
    close_sample(&s);
}

// The proof for so many objects at once runs out of memory.
TEST(a_pass_that_is_taken_back_leaves_the_callers_own_edits) {
    enum { OBJECTS = 6000 };
    static const char *const lines[] = {"  %%v%d = load volatile ptr, ptr %%p\n",
                                        "  call void @NRT_incref(ptr %%v%d)\n",
                                        "  call void @NRT_decref(ptr %%v%d)\n"};
    char *text;
    FILE *stream = open_memstream(&text, &(size_t){0});
    fputs("define void @f(ptr %p) {\n  call void @unwanted()\n", stream);
    for (int i = 0; i < 3 * OBJECTS; i++)
        fprintf(stream, lines[i / OBJECTS], i % OBJECTS);
    fputs("  ret void\n}\n", stream);
    fclose(stream);
    sample s = open_sample(text);
    OK(tn_op_erase(op_at(&s, 0)));
    OK(tn_module_run(s.module, &(tn_options){.passes = "refcount", .check = true}));
    assert_non_null(strstr(text_of(&s), "@NRT_incref(ptr %v0)"));
    assert_null(strstr(s.written, "@unwanted"));
    OK(tn_module_run(s.module, &(tn_options){.passes = "refcount"}));
    assert_null(strstr(text_of(&s), "@NRT_incref(ptr %v0)"));
    close_sample(&s);
    free(text);
}

static bool is_named(const tn_op *op, void *name) {
    tn_text own = tn_op_name(op);
    return own.size == strlen(name) && memcmp(own.data, name, own.size) == 0;
}

TEST(a_predicate_says_what_is_recomputed) {
    char *text = read_file("frame/remat.mlir");
    sample s = open_sample(text);
    OK(tn_module_run(
        s.module,
        &(tn_options){.passes = "remat", .recomputable = is_named, .user = "arith.minsi"}));
    const char *resumed = strstr(text_of(&s), "^resume:");
    assert_non_null(strstr(resumed, "arith.minsi"));
    assert_null(strstr(resumed, "arith.maxsi"));
    close_sample(&s);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_can_fail),
        cmocka_unit_test(each_allocation_of_a_context_can_fail),
        cmocka_unit_test(a_faulty_model_adds_nothing),
        cmocka_unit_test(a_pass_that_is_taken_back_leaves_the_callers_own_edits),
        cmocka_unit_test(a_predicate_says_what_is_recomputed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
