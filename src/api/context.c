// Contexts: the models, and the last error.
#include "api/context.h"

#include <stdlib.h>

tn_context *tn_context_new(void) {
    tn_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->reporter.diagnostic.message = "";
    if (tn_models_init(&context->models) == TN_OK)
        return context;
    tn_context_free(context);
    return NULL;
}

void tn_context_free(tn_context *context) {
    if (context)
        tn_arena_free(&context->models.arena);
    free(context);
}

const tn_diagnostic *tn_context_error(const tn_context *context) {
    return &context->reporter.diagnostic;
}

tn_status tn_context_add_model(tn_context *context, const char *file, const char *text,
                               size_t size) {
    tn_text model = {size ? text : "", size};
    tn_status status = tn_models_add(&context->models, model, &context->reporter.error);
    return tn_report(&context->reporter, status, file, model);
}

const tn_description *tn_context_model(const tn_context *context, size_t index) {
    return index < context->models.list.count ? &context->models.list.items[index] : NULL;
}
