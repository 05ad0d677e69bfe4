// The one way in which passes change a function. Each edit is a record that says what is to be done
// and not how it is spelled. It is applied at once, so the IR is always up to date, and it is added
// to the function's log, from which the checker learns what a pass did.
//
//     tn_value *address;
//     tn_build_offset(tn_before(op), buffer, 16, &address);
//
// records {TN_EDIT_OFFSET, buffer, 16}, which LLVM's emitter spells
//
//     %tn1 = getelementptr inbounds i8, ptr %buffer, i64 16
//
// Reading the same text gives the same `id` to each operation and value. So a log can be replayed
// on a second reading: look up what each record names by id, and what it made by `made`.
#ifndef TN_IR_EDIT_H
#define TN_IR_EDIT_H

#include "ir/ir.h"

// Before `before` in `block`, or last if that is NULL.
typedef struct tn_place {
    tn_block *block;
    tn_op *before;
} tn_place;

static inline tn_place tn_before(tn_op *op) { return (tn_place){op->block, op}; }

typedef enum tn_edit_kind {
    // These change `op`, or the uses of a value.
    TN_EDIT_ERASE,          // With its regions. Whatever still uses a result must go too.
    TN_EDIT_REPLACE,        // Every use of values[0] becomes one of values[1].
    TN_EDIT_SET_OPERAND,    // Operand `number` becomes values[0].
    TN_EDIT_DROP_OPERAND,   // Operand `number`: a debug use, or a request for a private copy.
    TN_EDIT_SET_AMOUNT,     // A retain or release now counts by `number`.
    TN_EDIT_KEEP_OFF_FRAME, // A coroutine's stack slot stays on the stack.
    TN_EDIT_KEEP_CALL,      // A call is never inlined.
    TN_EDIT_PREFER_CALL,    // The same, unless its author demands that it be.
    TN_EDIT_INLINE_CALL,    // A call is always inlined, unless its author forbids that.
    TN_EDIT_DROP_TAIL,      // A call may now touch its caller's stack.

    // These make an operation.
    TN_EDIT_SPLIT_EDGE, // A branch, in a new block on the edge to successor `number` of `op`.
    TN_EDIT_GUARD,      // A branch round `op`. See tn_edit_guard.
    TN_EDIT_COPY,       // At `place`, as are the rest: `op` once more, with the same operands.
    TN_EDIT_NO_OP,      // One that does nothing, and has the successors of the call `op`.
    TN_EDIT_PHI,     // A phi of addresses, with null from each predecessor, in the blocks' order.
    TN_EDIT_COUNT,   // A retain or release of values[0], of the kind that `op` is.
    TN_EDIT_SLOT,    // A stack slot of the size and alignment of `type`, for the allocation
                     // `op` if there is one.
    TN_EDIT_VIEW,    // The slot values[0], of `type`, as the result of the allocation `op`.
    TN_EDIT_BEGIN,   // The slot values[0] starts a new lifetime, with any bytes in it,
    TN_EDIT_END,     // or ends one.
    TN_EDIT_COMPUTE, // The tn_operator `number` on values[0], and values[1] or `constant`.
    TN_EDIT_OFFSET,  // The address `number` bytes into what values[0] points to.
    TN_EDIT_LOAD,    // A value of `type` from values[0].
    TN_EDIT_LOAD_COUNT, // A word that other threads may count with, from values[0].
    TN_EDIT_STORE,      // values[0], of `type`, to values[1].
    TN_EDIT_COPY_BYTES, // To values[0], from values[1], as many as values[2] says.
    TN_EDIT_DESTROY,    // Calls the destructor of the allocation `op`, on data values[0] of size
                        // values[1].
    TN_EDIT_BARRIER,    // Lets values[0] escape. No access to memory moves past it.
    TN_EDIT_FREEZE,     // The bytes of the slot values[0] are arbitrary, but no longer undefined.
} tn_edit_kind;

typedef enum tn_operator {
    TN_ADD, // Of two words, as are the next four. They wrap round.
    TN_MULTIPLY,
    TN_IS_EQUAL,
    TN_IS_AT_MOST, // Without sign,
    TN_IS_ABOVE,   // as is this.
    TN_IS_SAME,    // Of two raw addresses, or of one and null.
    TN_AND,        // Of two truth values.
} tn_operator;

// What else a guard makes in a format without regions. See tn_edit_guard.
typedef struct tn_guard_parts {
    tn_block *instead, *run, *after;
    tn_op *test, *run_end; // The branches before and after the operation.
} tn_guard_parts;

typedef struct tn_edit {
    tn_edit_kind kind;
    tn_op *op;
    tn_value *values[3];
    uint32_t number;
    tn_type type;
    tn_place place;
    int64_t constant;
    tn_op *made;  // Set once it is applied,
    tn_op *merge; // as is the phi or the like that a guard makes for a result.
    tn_guard_parts *guard;
} tn_edit;

// Edits are only recorded while a function's `log` is set.
struct tn_edit_log {
    tn_arena *arena;
    TN_VEC(tn_edit) edits;
};

tn_status tn_edit_apply(tn_function *function, tn_edit *edit);

// A word of a raw allocation's header: an integer, or an address.
tn_type tn_word_type(tn_type_kind kind);

// ---- One call for each kind

// A count that ends its block leaves a TN_EDIT_NO_OP there.
tn_status tn_edit_erase(tn_op *op);
// Erases the operations that describe `value` to a debugger.
tn_status tn_edit_erase_debug_uses(tn_value *value);
tn_status tn_edit_replace(tn_function *function, tn_value *value, tn_value *with);
tn_status tn_edit_set_operand(tn_use *use, tn_value *value);
// Afterwards `use` no longer names its value. A debug operation may go with it.
tn_status tn_edit_drop_operand(tn_use *use);
tn_status tn_edit_set_amount(tn_op *count, uint32_t amount);
tn_status tn_edit_keep_off_frame(tn_op *slot);
tn_status tn_edit_keep_call(tn_op *call);
tn_status tn_edit_prefer_call(tn_op *call);
tn_status tn_edit_inline_call(tn_op *call);
tn_status tn_edit_drop_tail(tn_op *call);
static inline bool tn_can_guard(const tn_op *op) {
    return !(op->flags & (TN_OP_LEADS | TN_OP_STAYS)) &&
           !(op->next && op->next->flags & TN_OP_LEADS);
}
// From now on `op` runs only if `condition` is false. Otherwise what is put at `instead` runs, and
// `substitute` takes the place of any result. `op` must be one that tn_can_guard.
//
//     br %condition, %instead, %run
//     instead:  br %after
//     run:      %old = op;  br %after
//     after:    %merge = phi [%substitute, %instead], [%old, %run]
tn_status tn_edit_guard(tn_op *op, tn_value *condition, tn_value *substitute, tn_place *instead);
// Gives the place on the edge.
tn_status tn_edit_split_edge(tn_op *branch, uint32_t successor, tn_place *out);

tn_status tn_build_copy(tn_place place, tn_op *op, tn_op **out);
// For a format that `has_phis`.
tn_status tn_build_phi(tn_block *block, tn_op **out);
// Whether the type of `value` allows it. `value` and the operand of `like` are the same object, or
// meet at phis.
bool tn_can_count(const tn_op *like, const tn_value *value);
tn_status tn_build_count(tn_place place, tn_op *like, tn_value *value, tn_op **out);
tn_status tn_build_slot(tn_place place, tn_layout layout, tn_value **out);
tn_status tn_build_slot_for(tn_place place, tn_op *allocation, tn_layout layout, tn_value **out);
tn_status tn_build_view(tn_place place, tn_op *allocation, tn_layout layout, tn_value *slot,
                        tn_value **out);
tn_status tn_build_begin(tn_place place, tn_value *slot);
tn_status tn_build_freeze(tn_place place, tn_value *slot);
tn_status tn_build_end(tn_place place, tn_value *slot);
// The second operand is `constant` if `b` is NULL.
tn_status tn_build_compute(tn_place place, tn_operator kind, tn_value *a, tn_value *b,
                           int64_t constant, tn_value **out);
tn_status tn_build_offset(tn_place place, tn_value *base, uint32_t offset, tn_value **out);
tn_status tn_build_load(tn_place place, tn_type type, tn_value *address, tn_value **out);
tn_status tn_build_load_count(tn_place place, tn_value *address, tn_value **out);
tn_status tn_build_store(tn_place place, tn_type type, tn_value *value, tn_value *address);
tn_status tn_build_copy_bytes(tn_place place, tn_value *to, tn_value *from, tn_value *size);
tn_status tn_build_destroy(tn_place place, tn_op *allocation, tn_value *data, tn_value *size);
tn_status tn_build_barrier(tn_place place, tn_value *pointer);

#endif
