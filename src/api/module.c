// Modules: reading, running passes and writing.
#include "api/checking.h"
#include "api/context.h"
#include "format/formats.h"
#include "format/writer.h"
#include "pass/passes.h"

#include <stdlib.h>

static tn_status read_outline(tn_module *module, tn_models *models, const tn_input *input,
                              tn_arena *scratch) {
    tn_error *error = &module->reporter->error;
    tn_text file;
    TN_TRY(tn_arena_copy(&module->arena, tn_text_of(module->file), &file));
    TN_NEW(&module->arena, module->results, 1);
    if (module->text.size > TN_MAX_INPUT)
        return TN_FAIL(error, TN_ERROR_SYNTAX, NULL, "the input is larger than 2 GiB");
    const char *newline = memchr(module->text.data, '\n', module->text.size);
    module->newline = newline && newline > module->text.data && newline[-1] == '\r' ? "\r\n" : "\n";
    TN_TRY(tn_choose_format(input->format, file, module->text, error, &module->format));
    TN_TRY(tn_models_need(models, module->format->id, error));
    module->areas = models->of[module->format->id].stack.has_pool ? TN_AREAS_POOL : TN_AREAS_NONE;
    TN_TRY(module->format->read_outline(module, scratch, error));
    TN_EACH (outline, module->outlines) {
        (*outline)->index = module->bodies.count;
        TN_PUSH(&module->arena, module->bodies, *outline);
    }
    module->file = file.data;
    return TN_OK;
}

tn_status tn_module_parse(tn_context *context, const tn_input *input, tn_module **out) {
    tn_text text = {input->size ? input->text : "", input->size};
    const char *file = input->file ? input->file : "<input>";
    tn_module *module = malloc(sizeof *module);
    tn_arena scratch = {0};
    tn_status status = TN_ERROR_MEMORY;
    if (module) {
        *module = (tn_module){.models = &context->models,
                              .reporter = &context->reporter,
                              .file = file,
                              .text = text,
                              .split = input->split};
        status = read_outline(module, &context->models, input, &scratch);
    }
    tn_arena_free(&scratch);
    *out = status == TN_OK ? module : NULL;
    if (status != TN_OK)
        tn_module_free(module);
    return tn_report(&context->reporter, status, file, text);
}

void tn_module_free(tn_module *module) {
    if (!module)
        return;
    TN_EACH (function, module->bodies)
        tn_arena_free(&(*function)->own_arena);
    TN_EACH (outline, module->outlines)
        tn_arena_free(&(*outline)->own_arena);
    if (module->results)
        TN_EACH (arena, module->results->arenas)
            tn_arena_free(*arena);
    tn_arena_free(&module->arena);
    free(module);
}

tn_status tn_module_run(tn_module *module, const tn_options *options) {
    tn_validator validator;
    tn_status status =
        options->check ? tn_make_validator(module, &module->arena, &validator) : TN_OK;
    if (status == TN_OK)
        status = tn_pipeline_run(module, options, options->check ? &validator : NULL,
                                 &module->reporter->error);
    return tn_module_report(module, status);
}

enum { BATCH_BYTES = 1 << 15 };

// Joins short pieces, since a sink in another language costs much for each call.
static bool pour(tn_texts pieces, char *batch, tn_sink *sink, void *user) {
    size_t size = 0;
    TN_EACH (piece, pieces) {
        if (size && size + piece->size > BATCH_BYTES) {
            if (!sink(user, batch, size))
                return false;
            size = 0;
        }
        if (piece->size > BATCH_BYTES) {
            if (!sink(user, piece->data, piece->size))
                return false;
        } else if (piece->size) {
            memcpy(batch + size, piece->data, piece->size);
            size += piece->size;
        }
    }
    return !size || sink(user, batch, size);
}

static tn_status write_all(tn_module *module, unsigned flags, tn_sink *sink, void *user,
                           tn_arena *arena) {
    tn_error *error = &module->reporter->error;
    tn_texts pieces = {0};
    if (flags & TN_WRITE_STRIP_COMMENTS && flags & TN_WRITE_DIFF)
        return TN_FAIL(error, TN_ERROR_REFUSED, NULL, "a diff cannot leave out comments");
    TN_EACH (outline, module->outlines)
        TN_TRY(tn_render(*outline, arena, &pieces, error));
    bool changed = false;
    TN_EACH (function, module->bodies)
        changed |= (*function)->changed;
    if (changed && module->format->finish_module)
        TN_TRY(module->format->finish_module(module, arena, &pieces));
    if (flags & TN_WRITE_STRIP_COMMENTS)
        TN_TRY(tn_strip_comments(module, arena, &pieces));
    if (flags & TN_WRITE_DIFF)
        TN_TRY(tn_diff(module, arena, &pieces));
    char *batch;
    TN_NEW(arena, batch, BATCH_BYTES);
    return pour(pieces, batch, sink, user)
               ? TN_OK
               : TN_FAIL(error, TN_ERROR_OUTPUT, NULL, "the output was refused");
}

tn_status tn_module_write(tn_module *module, unsigned flags, tn_sink *sink, void *user) {
    tn_arena arena = {0};
    tn_status status = write_all(module, flags, sink, user, &arena);
    tn_arena_free(&arena);
    return tn_module_report(module, status);
}

size_t tn_module_remark_count(const tn_module *module) { return module->results->remarks.count; }

tn_remark tn_module_remark(const tn_module *module, size_t index) {
    return index < module->results->remarks.count ? module->results->remarks.items[index]
                                                  : (tn_remark){0};
}

const tn_frame_row *tn_module_frame_row(const tn_module *module, size_t index) {
    return index < module->results->rows.count ? &module->results->rows.items[index] : NULL;
}

tn_statistic tn_module_statistic(const tn_module *module, size_t index) {
    static const char *const names[TN_COUNTERS] = {
        [TN_RETAINS_ERASED] = "retains-erased",
        [TN_RELEASES_ERASED] = "releases-erased",
        [TN_RETAINS_INSERTED] = "retains-inserted",
        [TN_RELEASES_INSERTED] = "releases-inserted",
        [TN_COUNTS_KEPT] = "counts-kept",
        [TN_SCOPES_ERASED] = "scopes-erased",
        [TN_ALLOCATIONS_ERASED] = "allocations-erased",
        [TN_ALLOCATIONS_ON_STACK] = "allocations-on-stack",
        [TN_ALLOCATIONS_REUSING] = "allocations-reusing",
        [TN_VALUES_RECOMPUTED] = "values-recomputed",
        [TN_FRAME_BYTES_SAVED] = "frame-bytes-saved-estimate",
        [TN_FUNCTIONS_READ] = "functions-read",
        [TN_FUNCTIONS_CHANGED] = "functions-changed",
        [TN_FUNCTIONS_SKIPPED] = "functions-skipped",
    };
    return index < TN_COUNTERS ? (tn_statistic){names[index], module->results->counters[index]}
                               : (tn_statistic){0};
}

tn_statistic tn_module_time(const tn_module *module, size_t index) {
    return tn_step_name(index) ? (tn_statistic){tn_step_name(index), module->results->times[index]}
                               : (tn_statistic){0};
}
