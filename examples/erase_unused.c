// A pass of your own, on the public headers alone: erases pure operations that nothing uses.
//
//     cc erase_unused.c $(pkg-config --cflags --libs tenure) -o erase_unused
//     ./erase_unused < input.mlir
#include <stdio.h>
#include <stdlib.h>
#include <tenure/ir.h>

static bool is_unused(const tn_op *op) {
    for (size_t i = 0; i < tn_op_result_count(op); i++)
        if (!tn_value_has_no_use(tn_op_result(op, i)))
            return false;
    return tn_op_is_pure(op);
}

// Going backwards, an operation is met after the users in its block.
static void erase_unused(const tn_region *region) {
    for (tn_block *block = tn_region_first_block(region); block; block = tn_block_next(block)) {
        for (tn_op *op = tn_block_last_op(block), *previous; op; op = previous) {
            previous = tn_op_previous(op);
            if (is_unused(op) && tn_op_erase(op) == TN_OK)
                continue;
            for (tn_region *inner = tn_op_first_region(op); inner; inner = tn_region_next(inner))
                erase_unused(inner);
        }
    }
}

static bool print(void *stream, const char *data, size_t size) {
    return fwrite(data, 1, size, stream) == size;
}

static tn_status run(tn_module *module) {
    tn_function *function;
    for (size_t i = 0; (function = tn_module_function(module, i)); i++) {
        tn_region *body;
        tn_status status = tn_function_body(function, &body);
        if (status != TN_OK)
            return status;
        erase_unused(body);
    }
    return tn_module_write(module, 0, print, stdout);
}

int main(void) {
    static char text[1 << 24];
    tn_input input = {.file = "<stdin>", .text = text, .size = fread(text, 1, sizeof text, stdin)};
    tn_context *context = tn_context_new();
    tn_module *module = NULL;
    if (!context)
        return EXIT_FAILURE;
    bool failed = tn_module_parse(context, &input, &module) != TN_OK || run(module) != TN_OK;
    if (failed)
        fprintf(stderr, "line %u: %s\n", tn_context_error(context)->location.line,
                tn_context_error(context)->message);
    tn_module_free(module);
    tn_context_free(context);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
