// Runs the passes on a text, and keeps the log of each function's edits.
#include "region_plan.h"

#include "api/context.h"
#include "format/llvm/parser.h"
#include "ir/edit.h"

struct tn_run {
    tn_arena arena;
    tn_module *edited;
    tn_module *original; // A second reading. Its bodies are read as they are needed.
    size_t function_count;
    tn_planned_versions plan;
    tn_ops *ops; // By function: the original's, once a place in it has been asked for.
};

const uint32_t tn_stack_area_bytes = TN_STACK_AREA_BYTES, tn_stack_area_align = TN_STACK_AREA_ALIGN;

tn_interest tn_interest_in(tn_context *context, tn_text callee) {
    if (tn_models_need(&context->models, TN_FORMAT_LLVM, &context->reporter.error) != TN_OK)
        return (tn_interest){0};
    const tn_vocabulary *vocabulary = &context->models.of[TN_FORMAT_LLVM];
    const tn_role *role = tn_roles_find(&vocabulary->functions, callee);
    const tn_role *convention = tn_roles_find(&vocabulary->conventions, callee);
    unsigned topics = role ? tn_role_topics(role) : 0;
    return (tn_interest){.counts = topics & TN_TOPIC_COUNTS,
                         .allocates = topics & (TN_TOPIC_STORAGE | TN_TOPIC_SIZED),
                         .inlines_late = role && role->counting->inlines_late,
                         .has_family = role && role->family.size,
                         .has_positions = tn_role_tells_operands_apart(role) ||
                                          tn_role_tells_operands_apart(convention)};
}

bool tn_words_rely_on_identity(tn_text words) { return tn_llvm_relies_on_identity(words); }

static tn_status prepare_functions(tn_run *run, const tn_excerpt *excerpt) {
    run->edited->areas = excerpt->has_areas ? TN_AREAS_STACK : TN_AREAS_NONE;
    for (size_t i = 0; i < excerpt->replaced_count; i++)
        TN_TRY(tn_llvm_note_definition(run->edited, excerpt->replaced[i]));
    for (tn_function *function; (function = tn_module_function(run->edited, run->function_count));
         run->function_count++) {
        TN_NEW(&run->arena, function->log, 1);
        function->log->arena = &run->arena;
        function->traits.is_watched |= excerpt->is_watched;
        if (!excerpt->may_edit[run->function_count])
            tn_function_doubt(function, function->text.data, "it is not to be optimised");
    }
    TN_NEW(&run->arena, run->ops, run->function_count);
    return TN_OK;
}

tn_status tn_run_new(tn_context *context, const tn_excerpt *excerpt, const tn_options *options,
                     tn_run **out) {
    tn_text text = excerpt->text;
    tn_input input = {NULL, text.data, text.size, TN_FORMAT_LLVM};
    tn_run *run = *out = calloc(1, sizeof *run);
    if (!run)
        return tn_report(&context->reporter, TN_ERROR_MEMORY, NULL, text);
    TN_TRY(tn_module_parse(context, &input, &run->edited));
    tn_llvm_module *facts = run->edited->format_data;
    facts->relies_on_identity |= excerpt->relies_on_identity;
    TN_TRY(tn_module_report(run->edited, prepare_functions(run, excerpt)));
    TN_TRY(tn_module_run(run->edited, options));
    TN_TRY(tn_module_report(run->edited, tn_restate_plan(run->edited, &run->arena, &run->plan)));
    bool is_needed = tn_module_remark_count(run->edited) > 0;
    for (size_t i = 0; i < run->function_count; i++)
        is_needed |= tn_run_changed(run, i);
    return is_needed ? tn_module_parse(context, &input, &run->original) : TN_OK;
}

void tn_run_free(tn_run *run) {
    if (!run)
        return;
    tn_module_free(run->original);
    tn_module_free(run->edited);
    tn_arena_free(&run->arena);
    free(run);
}

const tn_module *tn_run_module(const tn_run *run) { return run->edited; }

tn_planned_versions tn_run_plan(const tn_run *run) { return run->plan; }

bool tn_run_changed(const tn_run *run, size_t function) {
    return tn_module_function(run->edited, function)->changed;
}

const char *tn_run_replay(tn_run *run, size_t function, LLVMValueRef target) {
    tn_function *original = tn_module_function(run->original, function);
    if (tn_function_body(original, &(tn_region *){NULL}) != TN_OK)
        return "out of memory";
    return tn_replay(original, tn_module_function(run->edited, function), target);
}

// ---- Places

static tn_status list_ops(tn_run *run, size_t function) {
    tn_region *body;
    TN_TRY(tn_function_body(tn_module_function(run->original, function), &body));
    for (tn_op *op = tn_walk_first(body); op; op = tn_walk_next(op))
        TN_PUSH(&run->arena, run->ops[function], op);
    return TN_OK;
}

// Each finds the first whose text ends after `at`, or else the last.

static size_t function_at(const tn_run *run, const char *at) {
    size_t low = 0;
    for (size_t high = run->function_count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (tn_text_end(tn_module_function(run->original, middle)->text) > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static size_t op_at(const tn_ops *ops, const char *at) {
    size_t low = 0;
    for (size_t high = ops->count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (ops->items[middle]->text + ops->items[middle]->size > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool tn_run_locate(tn_run *run, tn_location location, tn_position *out) {
    if (!location.line || !run->original)
        return false;
    const char *line = location.source_line.data;
    out->function = function_at(run, line);
    if (!run->ops[out->function].count && list_ops(run, out->function) != TN_OK)
        return false;
    out->instruction = op_at(&run->ops[out->function], line);
    return true;
}
