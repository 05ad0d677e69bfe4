// Turns what a pass reports into a remark, and words its message.
#include "pass/pass.h"

static const struct {
    const char *name;
    tn_remark_kind kind;
    const char *message;
} reasons[] = {
#define ROW(name, kind, message) [TN_REASON_##name] = {#name, TN_REMARK_##kind, message},
    TN_REASONS(ROW)
#undef ROW
};

const char *tn_reason_name(tn_reason reason) {
    return (size_t)reason < TN_COUNT(reasons) ? reasons[reason].name : NULL;
}

// As the input spells it. The copy outlives the function's IR.
static tn_status name_of(tn_arena *arena, const tn_value *value, tn_text *out) {
    if (!value)
        return TN_OK;
    if (value->flags & TN_VALUE_GROUPED)
        return tn_arena_print(arena, out, "%%%.*s#%u", TN_SHOW(value->name), value->member);
    return tn_arena_print(arena, out, "%s%.*s", value->kind == TN_VALUE_CONSTANT ? "" : "%",
                          TN_SHOW(value->name));
}

static const char *outcome_for(const tn_op *op) {
    return op->kind == TN_KIND_RETAIN    ? "retain of {value} kept"
           : op->kind == TN_KIND_RELEASE ? "release of {value} kept"
                                         : "{value} may leak if this fails";
}

// Adds `message` to `parts`, with its fields filled in.
static tn_status fill_in(tn_pass *pass, const char *message, const tn_op *op,
                         const tn_remark *remark, tn_texts *parts) {
    tn_arena *arena = &pass->scratch;
    for (const char *open; (open = strchr(message, '{')); message = strchr(open, '}') + 1) {
        TN_PUSH(arena, *parts, tn_text_between(message, open));
        tn_text field = tn_text_between(open + 1, strchr(open, '}'));
        if (tn_text_is(field, "outcome"))
            TN_TRY(fill_in(pass, outcome_for(op), op, remark, parts));
        else if (tn_is_digit(*field.data))
            TN_TRY(tn_push_printed(arena, parts, "%llu",
                                   (unsigned long long)remark->numbers[*field.data - '0']));
        else
            TN_PUSH(arena, *parts,
                    tn_text_is(field, "value")    ? remark->value
                    : tn_text_is(field, "other")  ? remark->other
                    : tn_text_is(field, "callee") ? remark->callee
                                                  : tn_text_of(pass->function->doubt));
    }
    TN_PUSH(arena, *parts, tn_text_of(message));
    return TN_OK;
}

tn_status tn_pass_remark(tn_pass *pass, const tn_remark_draft *said) {
    tn_remark remark = {reasons[said->reason].kind, pass->name, pass->function->name,
                        .reason = said->reason, .numbers = {said->numbers[0], said->numbers[1]}};
    if (!(pass->options->remarks & remark.kind))
        return TN_OK;
    const tn_op *call = said->cause && said->cause->callee ? said->cause : said->op;
    const tn_function *callee = said->callee ? said->callee : call ? call->callee : NULL;
    if (callee)
        remark.callee = callee->name;
    TN_TRY(name_of(pass->keep, said->value, &remark.value));
    TN_TRY(name_of(pass->keep, said->other, &remark.other));

    tn_texts parts = {0};
    tn_text message;
    TN_TRY(fill_in(pass, reasons[said->reason].message, said->op, &remark, &parts));
    TN_TRY(tn_join(pass->keep, &parts, &message));
    remark.message = message.data;
    TN_PUSH(pass->keep, pass->remarks,
            (tn_remark_note){remark, pass->function,
                             said->op ? tn_op_position(said->op) : pass->function->doubt_at,
                             said->cause ? tn_op_position(said->cause) : NULL, pass->remarks.count,
                             .caller = said->cause ? said->cause->function : NULL});
    return TN_OK;
}
