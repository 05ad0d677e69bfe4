// The sites pass: tells a host which line of source runs each count, allocation and call of unseen
// code, and how often. It changes nothing.
//
// A line also runs what is in its callees. If those come from another source file, or from none, a
// user cannot change them, so each site in them is reported once more for each such line.
//
// What it costs. Linear in the functions, and then a walk of the call graph for each such line.
#include "analysis/loops.h"
#include "ir/format.h"
#include "pass/pass.h"

static bool is_site(const tn_op *call) {
    return call->role ? tn_role_topics(call->role) != 0 : call->callee->state == TN_BODY_NONE;
}

tn_status tn_run_sites(tn_pass *pass) {
    tn_function *function = pass->function;
    tn_flow flow;
    bool *can_succeed = NULL;
    if (function->is_outline)
        return TN_OK;
    TN_TRY(tn_flow_build(function, function->root->regions, &pass->scratch, &flow));
    if (!flow.doubt) {
        TN_TRY(tn_flow_cycles(&flow));
        TN_TRY(tn_find_successes(&flow, NULL, &can_succeed));
    }
    for (const tn_op *op = function->root; (op = tn_walk_next(op));) {
        if (!op->callee || !(pass->options->remarks & TN_REMARK_ANALYSIS))
            continue;
        bool is_placed = can_succeed && tn_flow_has(&flow, op);
        uint32_t node = is_placed ? flow.node_at[op->index] : TN_NONE;
        TN_TRY(TN_REMARK(pass, TN_REASON_SITE, op));
        tn_remark_note *note = &TN_LAST(pass->remarks);
        note->remark.in_loop = is_placed && flow.cycle[node] != TN_NONE;
        note->remark.only_fails = is_placed && !can_succeed[node];
        note->leads_to = is_site(op) ? NULL : op->callee;
    }
    return TN_OK;
}

// How often a line comes to some code.
typedef enum frequency { ONLY_TO_FAIL, ONCE, IN_LOOP, FREQUENCY_COUNT } frequency;

static frequency frequency_of(const tn_remark *remark, frequency of_function) {
    if (remark->only_fails || of_function == ONLY_TO_FAIL)
        return ONLY_TO_FAIL;
    return remark->in_loop ? IN_LOOP : of_function;
}

typedef struct call_walk {
    tn_arena *arena;
    const tn_remark_notes *notes;
    tn_graph notes_of;      // By function: its sites and its other calls.
    tn_text *files;         // By function.
    uint32_t *visited;      // By function: the number of the last walk that came to it, plus 1,
    frequency *frequencies; // and the highest with which it did.
    tn_remark_notes *out;
} call_walk;

// Reports the sites that the call `notes[number]` leads to. A function is walked again if it turns
// out to be called more often.
static tn_status walk_from(call_walk *w, uint32_t number) {
    const tn_remark_note *call = &w->notes->items[number];
    tn_indices work[FREQUENCY_COUNT] = {{0}}, reached = {0};
    TN_PUSH(w->arena, work[frequency_of(&call->remark, ONCE)], call->leads_to->index);
    while (work[ONLY_TO_FAIL].count || work[ONCE].count || work[IN_LOOP].count) {
        frequency often = work[IN_LOOP].count ? IN_LOOP : work[ONCE].count ? ONCE : ONLY_TO_FAIL;
        uint32_t function = TN_POP(work[often]);
        bool is_new = w->visited[function] != number + 1;
        if (tn_text_equal(w->files[function], w->files[call->function->index]) ||
            (!is_new && w->frequencies[function] >= often))
            continue;
        if (is_new)
            TN_PUSH(w->arena, reached, function);
        w->visited[function] = number + 1;
        w->frequencies[function] = often;
        TN_ROW (n, w->notes_of, function) {
            const tn_remark_note *note = &w->notes->items[*n];
            if (note->leads_to)
                TN_PUSH(w->arena, work[frequency_of(&note->remark, often)], note->leads_to->index);
        }
    }
    TN_EACH (function, reached) {
        TN_ROW (n, w->notes_of, *function) {
            tn_remark_note site = w->notes->items[*n];
            site.remark.function = call->remark.function;
            site.remark.other = call->leads_to->name;
            site.remark.in_loop |= w->frequencies[*function] == IN_LOOP;
            site.remark.only_fails |= w->frequencies[*function] == ONLY_TO_FAIL;
            site.cause = call->at;
            site.caller = call->function;
            if (!site.leads_to)
                TN_PUSH(w->arena, *w->out, site);
        }
    }
    return TN_OK;
}

tn_status tn_follow_sites(tn_module *module, const tn_remark_notes *notes, tn_arena *arena,
                          tn_remark_notes *out) {
    call_walk w = {arena, notes, .out = out};
    tn_arcs arcs = {0};
    for (uint32_t i = 0; i < notes->count; i++) {
        const tn_remark_note *note = &notes->items[i];
        if (note->remark.reason == TN_REASON_SITE)
            TN_PUSH(arena, arcs, (tn_arc){note->function->index, i});
        if (!note->leads_to)
            TN_PUSH(arena, *out, *note);
    }
    if (!arcs.count)
        return TN_OK;
    TN_TRY(tn_graph_build(arena, module->bodies.count, &arcs, &w.notes_of));
    TN_NEW(arena, w.files, module->bodies.count);
    TN_NEW(arena, w.visited, module->bodies.count);
    TN_NEW(arena, w.frequencies, module->bodies.count);
    TN_EACH (function, module->bodies) {
        tn_source source = {0};
        if (!(*function)->is_outline)
            TN_TRY(module->format->find_source(*function, (*function)->text.data, &source));
        w.files[(*function)->index] = source.file;
    }
    TN_EACH (arc, arcs) {
        const tn_remark_note *note = &notes->items[arc->to];
        if (note->leads_to && note->leads_to->state != TN_BODY_NONE && w.files[arc->from].size)
            TN_TRY(walk_from(&w, arc->to));
    }
    return TN_OK;
}
