// Runs the checker: on modules, and on each pass of a run.
#include "api/checking.h"
#include "format/writer.h"

// ---- After each pass

// What a function was like before a pass.
typedef struct snapshot {
    tn_function copy; // Read anew from its text.
    tn_ops ops;
    TN_VEC(tn_value *) operands;
} snapshot;

static tn_status take_snapshot(tn_pass *pass, tn_function *function, snapshot *out) {
    tn_texts pieces = {0};
    tn_arena scratch = {0};
    out->copy = *function;
    out->copy.state = TN_BODY_UNREAD;
    out->copy.changed = out->copy.renamed = false;
    if (function->changed) {
        TN_TRY(tn_render(function, &pass->scratch, &pieces, &pass->error));
        TN_TRY(tn_join(&pass->scratch, &pieces, &out->copy.text));
    }
    tn_status status = tn_function_read(&out->copy, &pass->scratch, &scratch, &pass->error);
    tn_arena_free(&scratch);
    TN_TRY(status);
    tn_op *twin = out->copy.root;
    for (tn_op *op = function->root; (op = tn_walk_next(op));) {
        twin = tn_walk_next(twin);
        if (!twin)
            return TN_FAIL(&pass->error, TN_ERROR_INVALID, tn_op_position(op),
                           "this does not read back as it was written");
        twin->origin = tn_op_position(op);
        TN_PUSH(&pass->scratch, out->ops, op);
        for (uint32_t i = 0; i < op->operand_count; i++)
            TN_PUSH(&pass->scratch, out->operands, tn_op_input(op, i));
    }
    return TN_OK;
}

static bool is_gone(const tn_op *op) {
    while (op->block)
        op = op->block->region->owner;
    return op != op->function->root;
}

// An operation that stays may only have lost operands that are gone.
static tn_status check_erasure(tn_checker *checker, snapshot *before, tn_evidence evidence) {
    bool *erased, any = false;
    tn_value **operand = before->operands.items;
    const tn_op *original = before->copy.root;
    TN_NEW(checker->scratch, erased, before->ops.count);
    for (uint32_t i = 0; i < before->ops.count; i++) {
        const tn_op *op = before->ops.items[i];
        original = tn_walk_next(original);
        any |= erased[i] = is_gone(op);
        for (uint32_t j = 0; j < op->operand_count; j++, operand++) {
            const tn_op *maker = tn_value_op(*operand);
            bool may_change =
                maker && is_gone(maker) &&
                (evidence == TN_ERASES_SCOPES || op->operands[j].mode == TN_MODE_DEBUG ||
                 maker->kind == TN_KIND_EQUAL || maker->kind == TN_KIND_UNEQUAL);
            // A private copy goes with its original, which may be one too.
            if (j < original->operand_count && original->operands[j].access == TN_ACCESS_PRIVATE)
                may_change = maker ? is_gone(maker) : !(*operand)->site.size;
            if (!erased[i] && tn_op_input(op, j) != *operand && !may_change)
                return tn_check_say(checker, TN_SEVERITY_ERROR, tn_op_position(op),
                                    "this now has another operand");
        }
    }
    if (!any)
        return TN_OK;
    return (evidence == TN_ERASES_SCOPES ? tn_check_erased_scopes
                                         : tn_check_erased_storage)(checker, &before->copy, erased);
}

static tn_status check_counts(tn_checker *checker, snapshot *before, tn_function *after) {
    const tn_op **origins, *original = before->copy.root;
    TN_NEW(checker->scratch, origins, after->op_count);
    TN_EACH (op, before->ops)
        origins[(*op)->id] = original = tn_walk_next(original);
    return tn_check_counts(checker, &(tn_count_rewrite){&before->copy, after, NULL, origins});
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

static tn_status end_pass(void *callees, tn_pass *pass, const tn_functions *group, void *state,
                          tn_evidence evidence, tn_verdict *verdict) {
    tn_checker checker = {&pass->scratch, pass->keep, callees};
    TN_TRY(tn_check_summarise(&checker, group));
    for (uint32_t i = 0; i < group->count; i++) {
        tn_function *function = group->items[i];
        if (!function->changed)
            continue;
        snapshot *before = (snapshot *)state + i;
        TN_TRY(tn_function_check(function, &pass->scratch, &pass->error));
        if (evidence != TN_NO_EVIDENCE)
            TN_TRY(evidence == TN_EDITS_COUNTS ? check_counts(&checker, before, function)
                                               : check_erasure(&checker, before, evidence));
    }
    TN_EACH (line, checker.lines)
        TN_PUSH(pass->keep, pass->findings,
                (tn_note){.severity = line->severity,
                          .message = line->message,
                          .function = group->items[0],
                          .at = line->at,
                          .serial = pass->findings.count});
    *verdict = checker.verdict;
    return TN_OK;
}

tn_status tn_make_validator(const tn_module *module, tn_arena *arena, tn_validator *out) {
    tn_callee *callees;
    TN_NEW(arena, callees, module->bodies.count);
    *out = (tn_validator){callees, begin_pass, end_pass};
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
