// The inline-allocators pass: asks the compiler to inline calls that return new objects. It is for
// a pipeline that runs the inliner and then `temporaries`, which can only give a stack slot to an
// allocation that stands in the function that uses it.
//
// A callee that allocates in a loop of its own stays a call. It makes many objects for each one
// that it returns, so there is little to gain, and inlining such callees level by level multiplies
// code.
//
// Why it is sound. It only adds a request to a call, and inlining keeps a program's meaning.
//
// What it costs. The escape analysis of the functions that allocate, and of their callees. Each
// function grows by a bounded amount.
#include "analysis/escape/points_to.h"
#include "ir/format.h"
#include "pass/pass.h"

enum { MAX_CALLEE = 2000, MAX_GROWTH = 8000 }; // In operations.

static bool returns_new(const tn_op *op) {
    return tn_op_escape_summary(op) && tn_op_escape_summary(op)->returns_new;
}

static tn_status note_loops(tn_pass *pass, const tn_ops *makers) {
    tn_function *function = pass->function;
    tn_flow flow;
    TN_TRY(tn_flow_build(function, function->root->regions, &pass->scratch, &flow));
    if (flow.doubt)
        return TN_OK;
    TN_TRY(tn_flow_cycles(&flow));
    TN_EACH (op, *makers)
        function->escapes->allocates_in_loop |=
            tn_flow_has(&flow, *op) && flow.cycle[flow.node_at[(*op)->index]] != TN_NONE;
    return TN_OK;
}

tn_status tn_run_inline_allocators(tn_pass *pass) {
    tn_function *function = pass->function;
    tn_ops makers = {0};
    if (function->is_outline || !function->module->format->inlines_on_request)
        return TN_OK;
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (op->storage.is_sized || returns_new(op))
            TN_PUSH(&pass->scratch, makers, op);
    if (function->escapes && function->escapes->returns_new)
        TN_TRY(note_loops(pass, &makers));
    if (function->calls.may_be_nested || function->traits.is_unoptimised)
        return TN_OK;
    uint32_t growth = 0;
    TN_EACH (call, makers) {
        const tn_escape_summary *callee = returns_new(*call) ? tn_op_escape_summary(*call) : NULL;
        if (!callee || callee->allocates_in_loop || callee->op_count > MAX_CALLEE ||
            growth + callee->op_count > MAX_GROWTH)
            continue;
        growth += callee->op_count;
        TN_TRY(tn_edit_set_attribute(*call, TN_ATTRIBUTE_INLINE));
        TN_TRY(TN_REMARK(pass, TN_REASON_INLINE_REQUESTED, *call));
    }
    return TN_OK;
}
