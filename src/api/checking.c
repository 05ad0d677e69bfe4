// Runs the checker: on modules, and on each pass of a run.
#include "api/checking.h"
#include "check/counts/counts.h"
#include "check/log/log.h"
#include "check/regions/regions.h"
#include "check/temporaries/escape.h"
#include "format/writer.h"

// ---- After each pass

// What a function was like before a pass.
typedef struct snapshot {
    tn_function function; // With the text that it had.
    tn_listing listing;
    uint32_t logged; // The edits of earlier passes, where the caller keeps a log of its own.
    bool is_own_log;
} snapshot;

static tn_status take_snapshot(tn_pass *pass, tn_function *function, snapshot *out) {
    out->function = *function;
    TN_TRY(tn_render_joined(function, &pass->scratch, &pass->error, &out->function.text));
    out->is_own_log = !function->log;
    if (out->is_own_log) {
        // The scratch arena would not outlive the pass.
        TN_NEW(function->arena, function->log, 1);
        function->log->arena = function->arena;
    }
    out->logged = function->log->edits.count;
    return tn_list_function(function, &pass->scratch, &out->listing);
}

static tn_status begin_pass(void *user, tn_pass *pass, const tn_functions *group, void **state) {
    snapshot *snapshots;
    (void)user;
    TN_NEW(&pass->scratch, snapshots, group->count);
    for (uint32_t i = 0; i < group->count; i++)
        if (!group->items[i]->is_outline)
            TN_TRY(take_snapshot(pass, group->items[i], &snapshots[i]));
    *state = snapshots;
    return TN_OK;
}

static bool is_as_listed(const tn_function *function, const tn_listing *listing) {
    const tn_op *op = function->root;
    for (uint32_t i = 0; i < listing->ops.count; i++, op = tn_walk_next(op))
        if (op != listing->ops.items[i])
            return false;
    for (uint32_t i = 0; i < listing->uses.count; i++)
        if (listing->uses.items[i]->value != listing->inputs.items[i])
            return false;
    return !op;
}

// Reads the old text anew, so that the checker has the function as it was.
static tn_status check_pass(tn_checker *checker, tn_pass *pass, const snapshot *before,
                            const tn_edit_log *log, tn_argument argument) {
    tn_function *copy;
    tn_replay replay;
    TN_TRY(tn_function_reread(&before->function, before->function.text, &pass->scratch,
                              &pass->error, &copy));
    TN_TRY(tn_replay_begin(&before->listing, copy, &pass->scratch, &replay));
    if (!replay.ops)
        return TN_FAIL(&pass->error, TN_ERROR_INVALID, before->listing.function->text.data,
                       "this function does not read back as it was written");
    TN_EACH (op, before->listing.ops)
        replay.ops[(*op)->id]->origin = tn_op_position(*op);
    return tn_check_log(checker, &replay, log, argument);
}

static tn_status keep_findings(tn_pass *pass, const tn_checker *checker,
                               const tn_function *function) {
    TN_EACH (line, checker->lines)
        TN_PUSH(pass->keep, pass->findings,
                (tn_note){.severity = line->severity,
                          .message = line->message,
                          .function = function,
                          .at = line->at,
                          .serial = pass->findings.count});
    return TN_OK;
}

static tn_status end_pass(void *callees, tn_pass *pass, const tn_functions *group, void *state,
                          tn_evidence evidence, tn_verdict *verdict) {
    static const tn_argument arguments[] = {
        [TN_EDITS_COUNTS] = TN_ARGUE_COUNTS,    [TN_ADDS_CLEANUP] = TN_ARGUE_CLEANUP,
        [TN_SPLITS_COUNTS] = TN_ARGUE_HALVES,   [TN_ERASES_SCOPES] = TN_ARGUE_SCOPES,
        [TN_ERASES_STORAGE] = TN_ARGUE_STORAGE, [TN_FUSES] = TN_ARGUE_FUSION,
        [TN_SHRINKS_FRAME] = TN_ARGUE_FRAME,    [TN_MOVES_TO_STACK] = TN_ARGUE_TEMPORARIES,
        [TN_REUSES_OBJECTS] = TN_ARGUE_REUSE,   [TN_LENDS_REGIONS] = TN_ARGUE_LENDING,
    };
    tn_checker checker = {&pass->scratch, pass->keep, callees};
    TN_EACH (function, *group)
        if ((*function)->changed)
            TN_TRY(tn_function_check(*function, &pass->scratch, &pass->error));
    TN_TRY(tn_check_summarise(&checker, group));
    for (uint32_t i = 0; state && i < group->count && !group->items[i]->is_outline; i++) {
        tn_function *function = group->items[i];
        const snapshot *before = (snapshot *)state + i;
        tn_edit_log log = *function->log;
        log.edits.count -= before->logged;
        log.edits.items = log.edits.count ? log.edits.items + before->logged : NULL;
        function->log = before->is_own_log ? NULL : function->log;
        if (evidence == TN_NO_EVIDENCE || checker.verdict != TN_VERDICT_RIGHT)
            continue;
        tn_arena_mark mark = tn_arena_save(&pass->scratch);
        if (log.edits.count || !is_as_listed(function, &before->listing))
            TN_TRY(check_pass(&checker, pass, before, &log, arguments[evidence]));
        else if (evidence == TN_MOVES_TO_STACK && function->calls.callers_topics & TN_TOPIC_SIZED) {
            TN_TRY(tn_find_pointer_rules(&checker, function));
            tn_find_stack_use(&checker, function);
        }
        tn_arena_rewind(&pass->scratch, mark);
    }
    *verdict = checker.verdict;
    return keep_findings(pass, &checker, group->items[0]);
}

static tn_status check_owner(tn_pass *pass, const tn_contexts *contexts, uint32_t version) {
    tn_checker checker = {&pass->scratch, pass->keep};
    TN_TRY(tn_check_regions(&checker, contexts, pass->function->module->region_plan, version));
    pass->has_violation |= checker.verdict == TN_VERDICT_WRONG;
    return keep_findings(pass, &checker, pass->function);
}

tn_status tn_make_validator(const tn_module *module, tn_arena *arena, tn_validator *out) {
    tn_callee *callees;
    TN_NEW(arena, callees, module->bodies.count);
    *out = (tn_validator){callees, begin_pass, end_pass, check_owner};
    return TN_OK;
}

// ---- Modules

static tn_status read_all(tn_module *module, tn_arena *scratch) {
    TN_EACH (function, module->bodies) {
        tn_status status = tn_function_read(*function, NULL, scratch, &module->reporter->error);
        if (status == TN_OK)
            status = tn_function_check(*function, scratch, &module->reporter->error);
        TN_TRY(tn_module_report(module, status));
        tn_arena_rewind(scratch, (tn_arena_mark){0});
    }
    return TN_OK;
}

static tn_status summarise_all(tn_checker *checker, const tn_module *module, tn_arena *arena) {
    tn_arcs arcs = {0};
    tn_graph calls, components;
    TN_NEW(arena, checker->callees, module->bodies.count);
    TN_EACH (function, module->bodies)
        for (const tn_op *op = (*function)->root; (op = tn_walk_next(op));)
            if (op->kind == TN_KIND_CALL && op->callee && op->callee->state != TN_BODY_NONE)
                TN_PUSH(arena, arcs, (tn_arc){(*function)->index, op->callee->index});
    TN_TRY(tn_graph_build(arena, module->bodies.count, &arcs, &calls));
    TN_TRY(tn_graph_components(arena, &calls, &components));
    for (uint32_t component = 0; component < components.count; component++) {
        tn_functions group = {0};
        TN_ROW (member, components, component)
            TN_PUSH(arena, group, module->bodies.items[*member]);
        TN_TRY(tn_check_summarise(checker, &group));
    }
    return TN_OK;
}

static tn_status check(tn_checker *checker, tn_module *before, tn_module *module, tn_arena *arena) {
    TN_TRY(summarise_all(checker, module, arena));
    if (before)
        TN_TRY(tn_check_modules(checker, before, module));
    for (uint32_t i = 0; !before && i < module->bodies.count; i++) {
        TN_TRY(tn_check_lifetimes(checker, module->bodies.items[i]));
        tn_arena_rewind(checker->scratch, (tn_arena_mark){0});
    }
    tn_notes notes = {0};
    TN_EACH (line, checker->lines)
        TN_PUSH(arena, notes,
                (tn_note){.severity = line->severity, .message = line->message, .at = line->at});
    return tn_collect_findings(module, before, &notes, arena);
}

tn_status tn_module_check(tn_module *before, tn_module *module, tn_verdict *verdict) {
    tn_arena arena = {0}, scratch = {0};
    tn_checker checker = {&scratch, &module->arena};
    tn_status status = before ? read_all(before, &scratch) : TN_OK;
    if (status == TN_OK)
        status = read_all(module, &scratch);
    if (status == TN_OK && before && before->models != module->models)
        status = tn_module_report(module, TN_FAIL(&module->reporter->error, TN_ERROR_REFUSED, NULL,
                                                  "the modules are of different contexts"));
    if (status == TN_OK)
        status = tn_module_report(module, check(&checker, before, module, &arena));
    *verdict = status == TN_OK ? checker.verdict : TN_VERDICT_UNDECIDED;
    tn_arena_free(&arena);
    tn_arena_free(&scratch);
    return status;
}

const tn_finding *tn_module_finding(const tn_module *module, size_t index) {
    return index < module->results->findings.count ? &module->results->findings.items[index] : NULL;
}
