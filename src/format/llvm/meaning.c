// What an instruction does: by the models, and for a call also by its attributes.
#include "format/llvm/parser.h"
#include "support/scan.h"

static bool is_pointer(tn_text type) {
    return tn_text_starts(type, "ptr") || tn_text_ends(type, "*");
}

static tn_text result_type(const tn_llvm_parser *p, const tn_llvm_draft *d) {
    bool is_vector = tn_text_starts(d->types[0], "<");
    // One vector among the indices makes an address a vector.
    for (uint32_t i = 1; d->opcode->syntax == TN_LLVM_TYPE_FIRST && i < p->operands.count; i++)
        if (tn_text_starts(p->operands.items[i].type, "<"))
            return (tn_text){0};
    if (d->opcode->result != TN_LLVM_OTHER_TYPE)
        return d->types[d->opcode->result - TN_LLVM_FIRST_TYPE];
    if (d->opcode->syntax == TN_LLVM_BINARY && !is_vector)
        return tn_text_of("i1");
    return tn_text_is(d->name, "alloca") ? tn_text_of("ptr") : (tn_text){0};
}

// What `pointer` is a view of, as far as that has been read.
static const tn_value *base_of(const tn_value *pointer) {
    enum { LONGEST_PATH = 16 };
    for (int step = 0; pointer && step < LONGEST_PATH; step++) {
        const tn_op *op = tn_value_op(pointer);
        if (!op || !op->operand_count || op->operands->access != TN_ACCESS_VIEW)
            return pointer;
        pointer = tn_op_input(op, 0);
    }
    return NULL;
}

static bool is_stack_address(const tn_value *pointer) {
    const tn_value *base = base_of(pointer);
    return base && tn_value_op(base) && base->op->storage.place == TN_ON_STACK;
}

// ---- Calls

static unsigned effects_of(unsigned attributes) {
    unsigned effects = TN_EFFECTS_UNKNOWN;
    if (attributes & TN_LLVM_NO_ACCESS)
        effects = 0;
    else if (attributes & TN_LLVM_NO_WRITE ||
             (attributes & TN_LLVM_NO_FREE && attributes & TN_LLVM_NO_SYNC))
        effects = TN_EFFECT_USE | TN_EFFECT_OPAQUE;
    return effects | (attributes & TN_LLVM_NO_UNWIND ? 0 : TN_EFFECT_UNWIND);
}

static bool names_metadata(const char *at, const char *end, tn_text name) {
    for (tn_llvm_token token = tn_llvm_lex(at, end); token.kind > TN_LLVM_BROKEN;
         token = tn_llvm_lex(tn_llvm_end(token), end))
        if (token.kind == TN_LLVM_META && tn_text_equal(tn_llvm_name(token), name))
            return true;
    return false;
}

static bool has_metadata(const tn_llvm_parser *p, const tn_llvm_draft *d, tn_text name) {
    return d->metadata && names_metadata(d->metadata, p->consumed, name);
}

bool tn_llvm_has_metadata(const tn_op *op, tn_text name) {
    return tn_scan_text(tn_op_text(op), name) &&
           names_metadata(op->text, op->text + op->size, name);
}

// `subject` is the last argument, or NULL.
static bool test_last_argument(const void *subject, const tn_test *test, bool is_required) {
    const tn_llvm_operand *last = subject;
    if (!last || tn_text_starts(last->spelling, "%"))
        return !is_required;
    return tn_text_equal(last->spelling, test->pattern);
}

// Applies `role` to the first `arguments` operands, and then its tests.
static bool apply(const tn_llvm_parser *p, const tn_role *role, tn_op *op, uint32_t arguments) {
    const tn_llvm_operand *last = arguments ? &p->operands.items[arguments - 1] : NULL;
    if (!tn_role_apply(role, op, arguments))
        return false;
    if (tn_role_has_storage(role) && !tn_role_allows_storage(role, test_last_argument, last))
        tn_role_forget_storage(op);
    return true;
}

static void read_count(const tn_llvm_parser *p, const tn_llvm_draft *d, tn_op *op) {
    const tn_role *role = op->role;
    if (role->imprecise.size && !has_metadata(p, d, role->imprecise))
        op->count.is_precise = true;
    if (role->amount.size) {
        op->count.has_amount = true;
        op->amount_hole = op->operands[1].hole;
        op->amount = tn_text_number(tn_op_span(op, op->amount_hole));
        // The amount is text from now on, which a pass may respell.
        tn_use_unlink(&op->operands[1]);
        op->operand_count = 1;
    }
    if (op->result_count && !tn_text_equal(d->types[0], p->operands.items[0].type))
        op->gives.alias = TN_ALIASES_ANY;
    if (op->label_count)
        op->flags |= TN_OP_STAYS;
    // A retain never unwinds, so anything is true of that edge.
    if (op->label_count == 2 && op->kind != TN_KIND_RELEASE)
        op->labels[1].mode = TN_EDGE_IF_EMPTY;
}

static bool fits_count(const tn_llvm_parser *p, const tn_llvm_draft *d, const tn_role *role) {
    if (d->is_tail || tn_text_is(d->name, "callbr"))
        return false;
    if (!role->amount.size)
        return true;
    uint32_t amount = p->operands.count == 2 ? tn_text_number(p->operands.items[1].spelling) : 0;
    return tn_text_is(role->amount, "1") && amount >= 1 && amount <= TN_MAX_AMOUNT;
}

// The object must come back with the type that it had.
static bool fits_scope(const tn_llvm_parser *p, const tn_llvm_draft *d) {
    return p->operands.count &&
           tn_text_equal(tn_llvm_field_type(p->module, d->types[0], tn_field_of(0)),
                         p->operands.items[0].type);
}

// The first part of a coroutine that is already split keeps these calls when it is inlined. Its
// `coro.id` then names its other parts.
static bool is_of_inlined_coroutine(const tn_role *role, const tn_op *op) {
    if (role->kind != TN_KIND_FRAME_BEGIN && role->kind != TN_KIND_FRAME_FREE)
        return false;
    const tn_op *id =
        op->operand_count && tn_op_input(op, 0) ? tn_value_op(tn_op_input(op, 0)) : NULL;
    return id && id->operand_count == 4 && tn_op_input(id, 3) &&
           !tn_text_is(tn_op_input(id, 3)->name, "null") &&
           tn_text_is(tn_llvm_callee_name(id), "llvm.coro.id");
}

static bool apply_role(tn_llvm_parser *p, const tn_llvm_draft *d, tn_op *op, unsigned attributes) {
    // An intrinsic need not be declared.
    const tn_role *role = op->callee       ? op->callee->role
                          : d->callee.size ? tn_roles_find(&p->vocabulary->functions, d->callee)
                                           : NULL;
    if (!role || (d->has_bundle && role->effects) || is_of_inlined_coroutine(role, op) ||
        (role->kind == TN_KIND_SCOPE_BEGIN && !fits_scope(p, d)) ||
        (tn_kind_counts(role->kind) && !fits_count(p, d, role)) ||
        !apply(p, role, op, d->arguments)) {
        tn_role_note_misfit(role, op);
        return false;
    }
    if (tn_kind_counts(role->kind))
        read_count(p, d, op);
    // Only a call that the compiler wrote for `new` or `delete`, say, may be left out. An alias has
    // no attributes with which to forbid that.
    bool is_function = op->callee || tn_text_starts(d->callee, "llvm.");
    bool is_builtin =
        (is_function && !(attributes & TN_LLVM_NO_BUILTIN)) || attributes & TN_LLVM_BUILTIN;
    bool only_has_edges = !op->operand_count && !op->result_count;
    // The compiler may have inlined one member of a family that the program replaces, and not
    // another.
    bool is_replaced = role->family.size && tn_map_get(&p->module->replaced, role->family);
    bool is_invoked = op->label_count && !only_has_edges;
    bool can_be_skipped = op->storage.is_sized && !role->owned;
    if (!is_builtin || is_replaced || (is_invoked && !can_be_skipped) || d->is_tail)
        tn_role_forget_storage(op);
    // An allocation that ends its block can be skipped, but not erased.
    if (is_invoked)
        op->storage.place = TN_NOWHERE;
    if (attributes & TN_LLVM_NO_UNWIND)
        op->effects &= (uint8_t)~TN_EFFECT_UNWIND;
    return true;
}

// What these give depends on the part of the split coroutine that they end up in.
static bool is_lowered_by_corosplit(tn_text callee) {
    return callee.data && tn_text_starts(callee, "llvm.coro.") &&
           (tn_text_starts(callee, "llvm.coro.alloca.") ||
            tn_text_starts(callee, "llvm.coro.async.") || tn_text_is(callee, "llvm.coro.frame") ||
            tn_text_is(callee, "llvm.coro.is_in_ramp"));
}

// These may lack the attribute: the first always does, and the rest if a Fortran interface declares
// them.
static bool is_known_to_return_twice(tn_text callee) {
    static const char *const names[] = {"llvm.eh.sjlj.setjmp", "setjmp",     "_setjmp", "sigsetjmp",
                                        "__sigsetjmp",         "getcontext", "vfork"};
    for (size_t i = 0; callee.data && i < TN_COUNT(names); i++)
        if (tn_text_is(callee, names[i]))
            return true;
    return false;
}

tn_text tn_llvm_callee_name(const tn_op *call) {
    const char *end = call->text + call->size;
    tn_llvm_token token = tn_llvm_lex(call->text, end);
    while (token.kind > TN_LLVM_BROKEN && token.kind != TN_LLVM_GLOBAL)
        token = tn_llvm_lex(tn_llvm_end(token), end);
    return token.kind == TN_LLVM_GLOBAL ? tn_llvm_name(token) : (tn_text){0};
}

static bool read_freeze(const tn_llvm_parser *p, const tn_llvm_draft *d, tn_op *op) {
    if (d->callee.data || d->arguments != 1 || d->has_bundle || op->label_count ||
        !tn_text_find(tn_text_between(op->text, p->consumed), "call void " TN_LLVM_FREEZE "("))
        return false;
    op->kind = TN_KIND_PLAIN;
    op->effects = TN_EFFECT_USE;
    op->operands->mode = TN_MODE_BORROW;
    op->operands->access = TN_ACCESS_WRITE;
    return true;
}

static bool fits_register(tn_text type) {
    return tn_text_is(type, "ptr") || tn_text_is(type, "double") || tn_text_is(type, "float") ||
           (tn_text_starts(type, "i") &&
            tn_text_number(tn_text_between(type.data + 1, tn_text_end(type))) <= 64);
}

// That is so on x86-64, which has the fewest registers for arguments.
static bool is_in_registers(const tn_llvm_parser *p, const tn_llvm_draft *d,
                            const tn_llvm_signature *callee) {
    enum {
        MAX_ARGUMENTS = 6,
        IN_MEMORY = TN_LLVM_BY_VALUE | TN_LLVM_FOR_RESULT | TN_LLVM_SPECIAL_SLOT
    };
    for (uint32_t i = 0; i < d->arguments; i++) {
        const tn_llvm_operand *argument = &p->operands.items[i];
        unsigned attributes =
            argument->attributes | (i < callee->count ? callee->parameters[i] : 0);
        if (i == MAX_ARGUMENTS || attributes & IN_MEMORY || !fits_register(argument->type))
            return false;
    }
    return true;
}

static void read_call(tn_llvm_parser *p, const tn_llvm_draft *d, tn_op *op) {
    static const tn_llvm_signature unknown = {0};
    op->callee = d->callee.size ? tn_map_get(p->function->symbols, d->callee) : NULL;
    const tn_llvm_signature *signature = op->callee ? op->callee->format_data : &unknown;
    unsigned attributes = d->attributes | signature->attributes;
    if (attributes & TN_LLVM_RETURNS_TWICE || is_known_to_return_twice(d->callee))
        tn_function_doubt(p->function, op->text, "this call can return twice");
    if (op->result_count && is_lowered_by_corosplit(d->callee))
        op->results->flags |= TN_VALUE_SPECIAL;
    op->exit.is_in_registers = d->may_be_tail && is_in_registers(p, d, signature);
    if (apply_role(p, d, op, attributes) || read_freeze(p, d, op))
        return;
    if (!d->callee.data && d->arguments < p->operands.count) {
        tn_text callee = p->operands.items[d->arguments].spelling;
        op->flags |= *callee.data == '%' && !d->has_bundle && op->operand_count == d->arguments + 1
                         ? TN_OP_INDIRECT
                         : 0;
        p->function->has.own_labels |= tn_text_starts(callee, "asm ") && tn_text_find(callee, ":");
    }
    // A bundle may make the call do more than its callee does.
    if (d->has_bundle) {
        op->callee = NULL;
        attributes &= TN_LLVM_NO_UNWIND;
    }
    op->effects = (uint8_t)effects_of(attributes);
    op->flags |= attributes & TN_LLVM_NO_FREE ? TN_OP_NO_FREE : 0;
    // LLVM infers this from bodies that may be replaced, and then for their callers.
    bool has_body = op->callee && op->callee->state != TN_BODY_NONE;
    unsigned unproved = p->module->has_interposition && has_body ? TN_LLVM_NO_CAPTURE : 0;
    for (uint32_t i = 0; i < d->arguments && i < op->operand_count; i++) {
        unsigned own =
            p->operands.items[i].attributes | (i < signature->count ? signature->parameters[i] : 0);
        own &= ~unproved;
        bool only_reads = (own | attributes) & TN_LLVM_NO_WRITE;
        op->operands[i].mode =
            own & TN_LLVM_NO_CAPTURE && only_reads ? TN_MODE_BORROW : TN_MODE_ARGUMENT;
        if (own & (TN_LLVM_NO_CAPTURE | TN_LLVM_BY_VALUE))
            op->operands[i].access = TN_ACCESS_TOUCH;
        // Once a coroutine's first part is inlined, its result and its arguments may dissolve.
        // So may those of a call that must be inlined.
        bool dissolves =
            signature->attributes & TN_LLVM_COROUTINE || d->attributes & TN_LLVM_ALWAYS_INLINE;
        if (own & TN_LLVM_SPECIAL_SLOT || (dissolves && is_stack_address(tn_op_input(op, i))))
            op->operands[i].access = TN_ACCESS_PIN;
        if (i == 0 && own & TN_LLVM_RETURNED && attributes & TN_LLVM_NO_WRITE && op->result_count)
            op->gives.alias = TN_ALIASES_OPERAND;
    }
    const tn_role *attached =
        d->attached.size ? tn_roles_find(&p->vocabulary->functions, d->attached) : NULL;
    if (attached && attached->kind == TN_KIND_ACQUIRE && op->result_count) {
        op->results->owned = 1;
        op->gives.alias = TN_ALIASES_ANY;
    }
}

// ---- Other instructions

static bool has_zero_offset(const tn_llvm_parser *p) {
    for (uint32_t i = 1; i < p->operands.count; i++)
        if (!tn_text_is(p->operands.items[i].spelling, "0"))
            return false;
    return p->operands.count > 0;
}

// C++ adds a length of 0 to a null pointer. Any other `inbounds` offset from null is poison.
static bool is_within_null(const tn_llvm_parser *p, const tn_llvm_draft *d, const tn_op *op) {
    return d->is_in_bounds && op->operand_count > 1 && tn_text_is(d->types[1], "ptr") &&
           tn_text_is(p->operands.items->spelling, "null") && !p->function->traits.null_is_address;
}

// Gives the kinds that no model can, and takes back what the role says of other forms.
static void refine(tn_llvm_parser *p, const tn_llvm_draft *d, tn_op *op) {
    uint8_t kind = d->opcode->kind;
    if (d->is_atomic)
        op->effects |= TN_EFFECT_RELEASE;
    if (d->is_atomic || d->is_volatile || d->attributes & TN_LLVM_SPECIAL_SLOT)
        tn_role_forget_storage(op);
    if (op->result_count && d->attributes & TN_LLVM_SPECIAL_SLOT)
        op->results->flags |= TN_VALUE_SPECIAL;
    if (op->storage.place == TN_ON_STACK && has_metadata(p, d, tn_text_of("coro.outside.frame")))
        op->storage.is_off_frame = true;
    if (op->operand_count == 1 && op->operands->access == TN_ACCESS_READ) {
        const tn_value *base = base_of(tn_op_input(op, 0));
        if (base && base->kind == TN_VALUE_CONSTANT &&
            tn_map_get(&p->module->constants, base->name))
            op->recompute.cost = TN_COST_CHEAP;
    } else if (op->kind == TN_KIND_BRANCH && op->label_count == 2 && tn_text_is(d->name, "br")) {
        op->labels[0].mode = TN_EDGE_IF_TRUE;
        op->labels[1].mode = TN_EDGE_IF_FALSE;
    } else if (op->kind == TN_KIND_SELECT && !is_pointer(d->types[1])) {
        op->kind = TN_KIND_PLAIN;
        op->operands[1].mode = op->operands[2].mode = TN_MODE_CAPTURE;
    } else if ((kind == TN_KIND_INSERT || kind == TN_KIND_EXTRACT) && d->field &&
               !d->has_long_field && op->operand_count == 1U + (kind == TN_KIND_INSERT)) {
        op->kind = kind;
        op->field = d->field;
        // See tn_llvm_type_of.
        op->results->type = d->types[0];
    } else if (d->opcode->syntax == TN_LLVM_BINARY && d->equality.size && op->operand_count == 2) {
        op->kind = tn_text_is(d->equality, "eq") ? TN_KIND_EQUAL : TN_KIND_UNEQUAL;
    } else if (is_within_null(p, d, op)) {
        op->gives.is_null = true;
    } else if (op->operand_count && op->operands[0].access == TN_ACCESS_VIEW &&
               is_pointer(d->types[1]) && has_zero_offset(p) &&
               !tn_text_is(d->name, "addrspacecast")) {
        op->gives.alias = TN_ALIASES_OPERAND;
        op->operands[0].mode = TN_MODE_FORWARD;
    }
}

void tn_llvm_interpret(tn_llvm_parser *p, const tn_llvm_draft *d, tn_op *op) {
    const tn_llvm_word *opcode = d->opcode;
    op->flags |= opcode->traits & TN_LLVM_LEADS ? TN_OP_LEADS : 0;
    op->exit.tail = d->is_tail ? TN_TAIL_REQUIRED : d->may_be_tail ? TN_TAIL_ALLOWED : TN_TAIL_NONE;
    p->function->has.own_labels |= tn_text_is(d->name, "indirectbr");
    p->function->rigid |= opcode->traits & TN_LLVM_FUNCLET;
    if (op->result_count)
        op->results->type = result_type(p, d);
    if (opcode->kind == TN_KIND_CALL) {
        op->kind = TN_KIND_CALL;
        read_call(p, d, op);
    } else if (opcode->kind == TN_KIND_PHI || opcode->kind == TN_KIND_PLAIN) {
        op->kind = opcode->kind;
        op->effects = 0;
        for (uint32_t i = 0; i < op->operand_count; i++)
            op->operands[i].mode = TN_MODE_FORWARD;
    } else if (opcode->role && apply(p, opcode->role, op, op->operand_count)) {
        refine(p, d, op);
    } else {
        op->effects |= TN_EFFECT_UNWIND;
    }
    op->gives.is_truth = opcode->syntax == TN_LLVM_BINARY && opcode->result == TN_LLVM_OTHER_TYPE;
    op->gives.is_exact_quotient = d->is_exact;
    op->gives.is_in_bounds = d->is_in_bounds;
    op->gives.is_below = d->is_below && tn_text_is(d->name, "icmp");
    op->gives.is_above = d->is_above && tn_text_is(d->name, "icmp");
    op->storage.separates_rounds = d->separates_rounds;
    op->storage.reads_atomically = tn_text_is(d->name, "atomicrmw") ||
                                   tn_text_is(d->name, "cmpxchg") ||
                                   (d->is_atomic && tn_text_is(d->name, "load"));
    const tn_llvm_signature *callee = op->callee ? op->callee->format_data : NULL;
    uint32_t align = TN_MAX(p->align, callee ? callee->result_align : 0);
    op->storage.align_log = (align ? 31U - (unsigned)__builtin_clz(align) : 0) & 31U;
    tn_use *use = op->operands;
    TN_EACH (operand, p->operands) {
        if (operand->is_debug && !operand->is_label && use < op->operands + op->operand_count)
            use->mode = TN_MODE_DEBUG;
        use += !operand->is_label;
    }
}
