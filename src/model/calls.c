// Applies what the models say of calling conventions to a body that has just been read.
#include "ir/format.h"
#include "model/model.h"

static const tn_vocabulary *vocabulary_of(const tn_function *function) {
    return &function->module->models->of[function->module->format->id];
}

// ---- Parameters with a convention of their own

static tn_mode choice_at(const tn_role *role, uint32_t index) {
    return role->modes.items[TN_MIN(index, role->modes.count - 1)];
}

// A function `NAME.borrowing` has the convention of NAME, but for the parameters that it marks.
static const tn_role *convention_of(const tn_function *function) {
    tn_text name = function->name;
    const char *suffix = function->traits.borrowed ? tn_text_find(name, ".borrowing") : NULL;
    return tn_roles_find(&vocabulary_of(function)->conventions,
                         suffix ? tn_text_between(name.data, suffix) : name);
}

static void set_convention(tn_value *parameter, tn_mode mode) {
    parameter->flags |= TN_VALUE_OWN_CONVENTION | (mode == TN_MODE_BORROW ? TN_VALUE_HELD : 0);
    parameter->owned = mode == TN_MODE_CONSUME;
}

void tn_mark_borrowed(const tn_function *function) {
    const tn_block *entry = function->root->regions->first;
    for (uint32_t i = 0; function->traits.borrowed && i < entry->argument_count; i++)
        if (tn_is_borrowed(function, i))
            set_convention(&entry->arguments[i], TN_MODE_BORROW);
}

void tn_mark_lent(tn_op *call) {
    for (uint32_t i = 0; call->callee && i < call->operand_count; i++)
        if (tn_is_borrowed(call->callee, i) && call->operands[i].mode == TN_MODE_CONSUME)
            call->operands[i].mode = TN_MODE_BORROW;
}

static bool is_from_source(const tn_function_traits *traits, uint32_t parameter) {
    return !traits->is_reshaped ||
           (parameter < TN_MAX_SOURCE_PARAMETERS && traits->source_parameters >> parameter & 1);
}

// An entry that tells callers that an argument is consumed tells the body too.
static void apply_to_parameters(const tn_function *function) {
    const tn_role *convention = convention_of(function);
    const tn_block *entry = function->root->regions->first;
    for (uint32_t i = 0; i < entry->argument_count; i++) {
        tn_mode mode = function->role ? choice_at(function->role, i) : TN_MODE_CAPTURE;
        if (mode == TN_MODE_CONSUME || mode == TN_MODE_MAY_CONSUME)
            set_convention(&entry->arguments[i], mode);
        else if (convention)
            set_convention(&entry->arguments[i], choice_at(convention, i));
        // No convention holds for a field that the caller loaded in the callee's stead.
        if (!is_from_source(&function->traits, i)) {
            entry->arguments[i].flags &= ~TN_VALUE_HELD;
            set_convention(&entry->arguments[i], TN_MODE_CAPTURE);
        }
    }
}

bool tn_role_tells_operands_apart(const tn_role *role) {
    if (!role)
        return false;
    for (uint32_t i = 1; i < role->modes.count; i++)
        if (role->modes.items[i] != role->modes.items[0])
            return true;
    return tn_result_is_of_operand(role->gives) || role->storage.resizes;
}

// A model describes the source, whose second parameter may be the first by now.
static void doubt_positions(tn_function *function, const tn_function *named, const char *at) {
    if (named && named->traits.is_reshaped &&
        (tn_role_tells_operands_apart(named->role) ||
         tn_role_tells_operands_apart(convention_of(named))))
        tn_function_doubt(function, at,
                          "a model gives the parameters of a private function by position, and "
                          "the compiler may have changed them");
}

static void apply_to_arguments(tn_op *call) {
    const tn_role *convention = convention_of(call->callee);
    for (uint32_t i = 0; convention && i < call->operand_count; i++)
        call->operands[i].mode = (uint8_t)choice_at(convention, i);
}

// ---- Results that are returned through a parameter

// Calls `visit` for each use of `address` or of a view of it, other than by a view. Gives up, and
// returns false, as soon as `visit` does.
static bool visit_uses(const tn_value *address, bool (*visit)(const tn_use *use), int depth) {
    enum { MAX_DEPTH = 8 };
    for (const tn_use *use = address->uses; use; use = use->next) {
        bool is_view = use->access == TN_ACCESS_VIEW && use->owner->result_count == 1;
        if (is_view ? depth == MAX_DEPTH || !visit_uses(use->owner->results, visit, depth + 1)
                    : !visit(use))
            return false;
    }
    return true;
}

static bool is_store_to(const tn_use *address) {
    const tn_op *op = address->owner;
    return address->access == TN_ACCESS_WRITE && op->operands->access == TN_ACCESS_STORED;
}

static bool mark_result_store(const tn_use *use) {
    if (is_store_to(use))
        use->owner->exit.moves_result = true;
    return true;
}

static bool is_result_argument(const tn_use *use) {
    const tn_op *op = use->owner;
    return op->kind == TN_KIND_CALL && op->callee &&
           op->callee->traits.result_parameter == tn_use_index(use) + 1;
}

// A slot that is copied or passed on could hand its references over unseen.
static bool suits_result_slot(const tn_use *use) {
    return is_result_argument(use) || use->access == TN_ACCESS_READ ||
           use->access == TN_ACCESS_WRITE || use->access == TN_ACCESS_BEGIN ||
           use->access == TN_ACCESS_END || use->mode == TN_MODE_DEBUG;
}

static const tn_value *base_of(const tn_value *address) {
    enum { MAX_DEPTH = 8 };
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        const tn_op *op = tn_value_op(address);
        if (!op || !op->operand_count || op->operands->access != TN_ACCESS_VIEW)
            break;
        address = tn_op_input(op, 0);
    }
    return address;
}

// Marks the loads from `slot` at and after `op`, up to the first operation that may write to
// memory. Returns whether it got to the end of the block.
static bool mark_result_loads(tn_op *op, const tn_value *slot) {
    enum { MAX_DISTANCE = 128 };
    for (int distance = 0; op && distance < MAX_DISTANCE; op = op->next, distance++) {
        bool is_load = op->operand_count == 1 && op->operands->access == TN_ACCESS_READ;
        if (is_load && base_of(tn_op_input(op, 0)) == slot)
            op->exit.moves_result = true;
        else if (op->effects && !is_load)
            return false;
    }
    return !op;
}

static void mark_results_of(tn_op *call) {
    uint32_t index = call->callee->traits.result_parameter - 1;
    const tn_value *slot = index < call->operand_count ? tn_op_input(call, index) : NULL;
    const tn_op *maker = slot ? tn_value_op(slot) : NULL, *branch = call->block->last;
    enum { MAX_USES = 256 };
    uint32_t uses = 0;
    for (const tn_use *use = slot ? slot->uses : NULL; use && uses < MAX_USES; use = use->next)
        uses++;
    if (!maker || maker->storage.place != TN_ON_STACK || call->label_count || uses == MAX_USES ||
        !visit_uses(slot, suits_result_slot, 0) || !mark_result_loads(call->next, slot))
        return;
    for (uint32_t i = 0; i < branch->label_count; i++) {
        const tn_value *label = branch->labels[i].value;
        bool has_other_way_in = false;
        for (const tn_use *use = label->uses; use && !has_other_way_in; use = use->next)
            has_other_way_in = use->owner != branch && use->owner->kind != TN_KIND_PHI;
        if (!has_other_way_in)
            mark_result_loads(label->block->first, slot);
    }
}

// ---- Counts whose result is no object

// Such a result tells something of the count. If nothing uses it, the operation is a plain count.
static void settle_result(tn_op *count) {
    bool is_release = count->kind == TN_KIND_RELEASE && count->amount == 1;
    if (!count->result_count || count->gives.alias == TN_ALIASES_OPERAND || !count->results->uses)
        return;
    tn_role_forget(count);
    count->effects |= TN_EFFECT_OBSERVE;
    count->operands->mode = is_release ? TN_MODE_CONSUME : TN_MODE_CAPTURE;
}

// ---- Loads of a count

static tn_value *object_of(tn_value *value) {
    enum { MAX_CASTS = 8 };
    for (int i = 0;
         i < MAX_CASTS && tn_value_op(value) && value->op->gives.alias == TN_ALIASES_OPERAND; i++)
        value = tn_op_input(value->op, 0);
    return value;
}

static bool chooses(const tn_op *op) {
    return op && (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT);
}

static bool may_be_count(tn_type type) {
    return type.has_numbers && type.kind != TN_TYPE_FLOAT && (!type.bits || type.bits >= 32);
}

// Marks the loads of a number at `offset` from `address`, which may be a choice of objects.
static void mark_count_loads(const tn_value *address, uint32_t offset, int steps_left) {
    for (const tn_use *use = address->uses; use; use = use->next) {
        tn_op *op = use->owner;
        uint32_t bytes = 0;
        if (use->access == TN_ACCESS_READ && op->result_count == 1 && !offset &&
            may_be_count(tn_type_of(op->function, op->results)))
            op->effects |= TN_EFFECT_OBSERVE;
        else if (steps_left && op->result_count == 1 && !(op->results->flags & TN_VALUE_COUNTED) &&
                 (chooses(op) || (use == op->operands && (op->gives.alias == TN_ALIASES_OPERAND ||
                                                          (offset && tn_use_is_view(use) &&
                                                           tn_decode_offset(op, &bytes))))) &&
                 bytes <= offset)
            mark_count_loads(op->results, offset - bytes,
                             chooses(op) ? steps_left / 2 : steps_left - 1);
    }
}

// A program may read a count straight from the header of `object`, or of a phi's inputs.
static void find_count_loads(tn_value *object, const tn_counting *counting, int phis_left) {
    enum { MAX_STEPS = 3 };
    object = object_of(object);
    if (!counting->shows_count || object->kind == TN_VALUE_CONSTANT ||
        object->flags & TN_VALUE_COUNTED)
        return;
    object->flags |= TN_VALUE_COUNTED;
    mark_count_loads(object, counting->count_offset, MAX_STEPS);
    const tn_op *op = tn_value_op(object);
    for (uint32_t i = 0; phis_left && chooses(op) && i < op->operand_count; i++) {
        // The loads from a stack slot are those with which `temporaries` keeps its count.
        const tn_op *input = tn_value_op(object_of(tn_op_input(op, i)));
        if (!input || input->storage.place != TN_ON_STACK)
            find_count_loads(tn_op_input(op, i), counting, phis_left - 1);
    }
}

void tn_apply_conventions(tn_function *function) {
    enum { MAX_PHIS = 8 };
    const tn_block *entry = function->root->regions->first;
    doubt_positions(function, function, function->text.data);
    apply_to_parameters(function);
    tn_mark_borrowed(function);
    if (function->traits.result_parameter)
        visit_uses(&entry->arguments[function->traits.result_parameter - 1], mark_result_store, 0);
    for (tn_op *op = function->root; (op = tn_walk_next(op));) {
        if (tn_kind_counts(op->kind))
            settle_result(op);
        if (tn_kind_counts(op->kind))
            find_count_loads(tn_op_input(op, 0), op->role->counting, MAX_PHIS);
        if (op->role && op->role->owned && op->result_count)
            find_count_loads(op->results, op->role->counting, 0);
        if (op->exit.fails)
            tn_mark_lending_call(op);
        doubt_positions(function, op->callee, op->text);
        if (op->kind != TN_KIND_CALL || !op->callee)
            continue;
        apply_to_arguments(op);
        tn_mark_lent(op);
        if (op->callee->traits.result_parameter)
            mark_results_of(op);
    }
}
