// What the checker says.
#include "check/check.h"

tn_status tn_check_say(tn_checker *checker, tn_severity severity, const char *at,
                       const char *message) {
    if (severity == TN_SEVERITY_ERROR)
        checker->verdict = TN_VERDICT_WRONG;
    TN_PUSH(checker->keep, checker->lines, (tn_report_line){severity, at, message});
    return TN_OK;
}

tn_status tn_check_give_up(tn_checker *checker, const char *at, const char *reason) {
    tn_text message;
    checker->verdict = TN_MAX(checker->verdict, TN_VERDICT_UNDECIDED);
    TN_TRY(tn_arena_print(checker->keep, &message, "undecided: %s", reason));
    return tn_check_say(checker, TN_SEVERITY_WARNING, at, message.data);
}

tn_status tn_check_build_flow(tn_checker *checker, tn_function *function, bool is_for_frame,
                              tn_flow *out) {
    TN_TRY(is_for_frame ? tn_flow_build_for_frame(function, checker->scratch, out)
                        : tn_flow_build(function, function->root->regions, checker->scratch, out));
    return out->doubt ? tn_check_give_up(checker, tn_op_position(out->doubt),
                                         "the flow of control is unclear")
                      : TN_OK;
}

static const char *start_of(const tn_flow *flow, uint32_t node) {
    const tn_node *n = &flow->nodes.items[node];
    return n->start ? tn_op_position(n->start) : NULL;
}

tn_status tn_check_say_path(tn_checker *checker, const tn_flow *flow, uint32_t from, uint32_t to) {
    enum { LONGEST_PATH = 32 };
    uint32_t *onward; // By node: the next on a shortest path to `to`.
    tn_indices work = {0};
    TN_NEW_NONE(checker->scratch, onward, flow->nodes.count);
    TN_PUSH(checker->scratch, work, onward[to] = to);
    for (uint32_t i = 0; i < work.count && onward[from] == TN_NONE; i++) {
        TN_ROW (e, flow->in, work.items[i]) {
            uint32_t node = flow->edges.items[*e].from;
            if (onward[node] == TN_NONE) {
                onward[node] = work.items[i];
                TN_PUSH(checker->scratch, work, node);
            }
        }
    }
    for (uint32_t said = 0; from != to && onward[from] != TN_NONE && said < LONGEST_PATH;
         from = onward[from]) {
        if (tn_row_size(&flow->out, from) > 1 && start_of(flow, onward[from])) {
            TN_TRY(tn_check_say(checker, TN_SEVERITY_NOTE, start_of(flow, onward[from]),
                                "the path branches to here"));
            said++;
        }
    }
    return TN_OK;
}
