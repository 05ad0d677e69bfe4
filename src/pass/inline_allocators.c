// The inline-allocators pass: asks the compiler to inline calls that return new objects. It is for
// a pipeline that runs the inliner and then `temporaries`, which can only give a stack slot to an
// allocation that stands in the function that uses it.
//
// Why it is sound. It only adds a request to a call, and inlining keeps a program's meaning.
//
// What it costs. The escape analysis of the functions that allocate, and of their callees. Each
// function grows by a bounded amount.
#include "analysis/escape/points_to.h"
#include "analysis/loops.h"
#include "ir/format.h"
#include "pass/pass.h"

// In operations.
enum { MAX_CALLEE_IN_LOOP = 2000, MAX_CALLEE = 400, MAX_GROWTH = 8000 };

static bool is_worth_inlining(const tn_op *call) {
    const tn_escape_summary *callee = tn_op_escape_summary(call);
    return callee && callee->returns_new;
}

tn_status tn_run_inline_allocators(tn_pass *pass) {
    tn_function *function = pass->function;
    tn_ops calls = {0};
    tn_flow flow;
    tn_loops loops;
    if (function->is_outline || !function->module->format->inlines_on_request)
        return TN_OK;
    for (tn_op *op = function->root; (op = tn_walk_next(op));)
        if (is_worth_inlining(op))
            TN_PUSH(&pass->scratch, calls, op);
    if (!calls.count || function->calls.may_be_nested || function->traits.is_unoptimised)
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, &pass->scratch, &flow));
    if (flow.doubt)
        return TN_OK;
    TN_TRY(tn_loops_find(&flow, &loops));
    uint32_t growth = 0;
    TN_EACH (call, calls) {
        uint32_t size = tn_op_escape_summary(*call)->op_count;
        bool is_in_loop = tn_flow_has(&flow, *call) && loops.depth[flow.node_at[(*call)->index]];
        if (size > (is_in_loop ? MAX_CALLEE_IN_LOOP : MAX_CALLEE) || growth + size > MAX_GROWTH)
            continue;
        growth += size;
        TN_TRY(tn_edit_set_attribute(*call, TN_ATTRIBUTE_INLINE));
        TN_TRY(TN_REMARK(pass, TN_REASON_INLINE_REQUESTED, *call));
    }
    return TN_OK;
}
