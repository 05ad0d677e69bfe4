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
// The kinds are few and general, and a pass composes them. A new operator or routine is one more
// row in a format's table of spellings, which the plugin follows too.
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
    TN_EDIT_ERASE,       // With its regions. Whatever still uses a result must go too.
    TN_EDIT_REPLACE,     // Every use of values[0] becomes one of values[1].
    TN_EDIT_SET_OPERAND, // Operand `number` becomes values[0]. Without that value, it is dropped.
    TN_EDIT_ATTRIBUTE,   // It gets the tn_attribute `number`.

    // Control flow.
    TN_EDIT_SPLIT_EDGE, // A branch, in a new block on the edge to successor `number` of `op`.
    TN_EDIT_GUARD,      // A branch round `op`. See tn_edit_guard.
    TN_EDIT_PHI, // A phi of addresses, with null from each predecessor, in the blocks' order.

    // These make an operation at `place`.
    TN_EDIT_COPY,    // `op` once more. With values[0], a count of that value instead.
    TN_EDIT_CALL,    // The tn_routine `number`, on `values`.
    TN_EDIT_COMPUTE, // The tn_operator `number`, on values[0] and values[1] or `constant`.

    // So do these, for memory.
    // A slot with the layout of `type`, for the allocation `op` if there is one. It is on the
    // stack,
    // or `number` bytes into the area values[0]. That may be null, if the slot is then not touched.
    TN_EDIT_SLOT,
    TN_EDIT_VIEW,   // The slot values[0], with the type of the result of the allocation `op`.
    TN_EDIT_OFFSET, // The address `number` bytes into what values[0] points to.
    TN_EDIT_LOAD,   // A value of `type` from values[0], with the tn_ordering `number`.
    TN_EDIT_STORE,  // values[0], of `type`, to values[1].
} tn_edit_kind;

typedef enum tn_attribute {
    TN_ATTRIBUTE_AMOUNT,       // A retain or release counts by `constant`.
    TN_ATTRIBUTE_OFF_FRAME,    // A coroutine's stack slot stays on the stack.
    TN_ATTRIBUTE_NO_TAIL,      // A call may touch its caller's stack.
    TN_ATTRIBUTE_NEVER_INLINE, // A call is not inlined.
    TN_ATTRIBUTE_HOLDS_SLOTS,  // A function's root: it has fixed slots, and is never inlined.
    TN_ATTRIBUTE_INLINE,       // A call is inlined, unless its author forbids that.
    TN_ATTRIBUTE_PRIVATE,      // A function's root: no other copy of it may run in its place.
} tn_attribute;

typedef enum tn_routine {
    TN_CALL_FUNCTION,   // The edit's `callee`, as if from the source line of `op`.
    TN_CALL_NOTHING,    // Does nothing, and has the successors of the call `op`.
    TN_CALL_BEGIN,      // The slot values[0] starts a new lifetime, with undefined bytes.
    TN_CALL_FREEZE,     // The bytes of the slot values[0] become arbitrary, and so defined.
    TN_CALL_BARRIER,    // Lets values[0] escape. No access to memory moves past it.
    TN_CALL_COPY_BYTES, // To values[0], from values[1], as many as values[2] says.
    TN_CALL_TAKE_AREA,  // Gives the address of `constant` bytes for this call's own use, or null.
    TN_CALL_GIVE_AREA,  // Gives back values[0], which was taken with the same `constant`.

    // The functions of <tenure/areas.h>. That which makes an object has its `constant` last.
    TN_CALL_OPEN_REGION,
    TN_CALL_CLOSE_REGION,
    TN_CALL_OFFER_REGION,
    TN_CALL_CLAIM_REGION,
    TN_CALL_MAKE_IN_REGION,

    // These do nothing. They tell a host how to build the loops of ir/array.h.
    TN_MARK_DEFERRED,   // values[0] is not stored. Each reader computes the elements that it needs.
    TN_MARK_COSTLY,     // It is stored after all if a write would broadcast it.
    TN_MARK_OVERWRITES, // values[0] takes the storage of values[1], if their shapes are the same.
    TN_MARK_APART,      // The two share no storage.
    TN_MARK_SAME,       // The two are one view, so that a store of one into the other can go.
    TN_MARK_CLEARS,     // The zeros of values[1] may wait for the store into its slice values[0].
    TN_ROUTINES,
} tn_routine;

typedef enum tn_operator {
    TN_ADD, // Of two words, as are the next four. They wrap round.
    TN_MULTIPLY,
    TN_IS_EQUAL,
    TN_IS_AT_MOST, // Without sign,
    TN_IS_ABOVE,   // as is this.
    TN_IS_SAME,    // Of two raw addresses, or of one and null,
    TN_IS_OTHER,   // as is its opposite.
    TN_AND,        // Of two truth values.
} tn_operator;

// TN_ACQUIRE is for a word that other threads may change.
typedef enum tn_ordering { TN_UNORDERED, TN_ACQUIRE } tn_ordering;

// What else a guard makes in a format without regions. See tn_edit_guard.
typedef struct tn_guard_parts {
    tn_block *instead, *run, *after;
    tn_op *test, *run_end; // The branches before and after the operation.
    tn_op *resume;         // The branch that ends `after`, if that is new too.
} tn_guard_parts;

enum { TN_EDIT_VALUES = 3 };

typedef struct tn_edit {
    tn_edit_kind kind;
    tn_op *op;
    tn_value *values[TN_EDIT_VALUES];
    uint32_t number;
    tn_type type;
    tn_place place;
    int64_t constant;
    const tn_function *callee;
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

// `edit` may be NULL for each of these.

static inline bool tn_edit_calls(const tn_edit *edit, tn_routine routine) {
    return edit && edit->kind == TN_EDIT_CALL && edit->number == routine;
}

static inline bool tn_edit_sets(const tn_edit *edit, tn_attribute attribute) {
    return edit && edit->kind == TN_EDIT_ATTRIBUTE && edit->number == attribute;
}

static inline bool tn_edit_drops_operand(const tn_edit *edit) {
    return edit && edit->kind == TN_EDIT_SET_OPERAND && !edit->values[0];
}

static inline bool tn_edit_adds_count(const tn_edit *edit) {
    return edit && edit->kind == TN_EDIT_COPY && edit->values[0];
}

static inline bool tn_is_area_slot(const tn_edit *edit) {
    return edit && edit->kind == TN_EDIT_SLOT && edit->values[0];
}

// A word of a raw allocation's header: an integer, or an address.
tn_type tn_word_type(tn_type_kind kind);

// ---- Changing

// A count or an allocation that ends its block leaves a TN_CALL_NOTHING there.
tn_status tn_edit_erase(tn_op *op);
// Erases the operations that describe `value` to a debugger.
tn_status tn_edit_erase_debug_uses(tn_value *value);
tn_status tn_edit_replace(tn_function *function, tn_value *value, tn_value *with);
// `value` may be NULL for a debug use or a request for a private copy, which is then dropped. A
// debug operation may go with it.
tn_status tn_edit_set_operand(tn_use *use, tn_value *value);
tn_status tn_edit_set_attribute(tn_op *op, tn_attribute attribute);
tn_status tn_edit_set_amount(tn_op *count, uint32_t amount);

// ---- Control flow

static inline bool tn_can_guard(const tn_op *op) {
    return !(op->flags & (TN_OP_LEADS | TN_OP_STAYS)) &&
           (!op->label_count || (op->storage.is_sized && tn_edge_can_split(op, 0))) &&
           !(op->next && op->next->flags & TN_OP_LEADS);
}
// From now on `op` runs only if `condition` is false. Otherwise what is put at `instead` runs, and
// `substitute` takes the place of any result. `op` must be one that tn_can_guard. If it is an
// allocation that can unwind, it is itself the branch to `after`.
//
//     br %condition, %instead, %run
//     instead:  br %after
//     run:      %old = op;  br %after
//     after:    %merge = phi [%substitute, %instead], [%old, %run]
tn_status tn_edit_guard(tn_op *op, tn_value *condition, tn_value *substitute, tn_place *instead);
// Gives the place on the edge.
tn_status tn_edit_split_edge(tn_op *branch, uint32_t successor, tn_place *out);
// For a format that `has_phis`.
tn_status tn_build_phi(tn_block *block, tn_op **out);

// ---- Building

tn_status tn_build_copy(tn_place place, tn_op *op, tn_op **out);
// Whether the type of `value` allows it. `value` and the operand of `like` are the same object, or
// meet at phis.
bool tn_can_count(const tn_op *like, const tn_value *value);
tn_status tn_build_count(tn_place place, tn_op *like, tn_value *value, tn_op **out);

// Each takes the arguments last, and at most TN_EDIT_VALUES of them.
#define TN_BUILD_CALL(place, routine, ...)                                                         \
    tn_build_edit(place, (tn_edit){TN_EDIT_CALL, .values = {__VA_ARGS__}, .number = (routine)},    \
                  NULL)
#define TN_BUILD_FUNCTION_CALL(place, function, line_of, ...)                                      \
    tn_build_edit(place, (tn_edit){TN_EDIT_CALL, line_of, {__VA_ARGS__}, .callee = (function)},    \
                  NULL)
// Applies an edit that makes an operation. `result` may be NULL.
tn_status tn_build_edit(tn_place place, tn_edit edit, tn_value **result);

// The second operand is `constant` if `b` is NULL.
tn_status tn_build_compute(tn_place place, tn_operator kind, tn_value *a, tn_value *b,
                           int64_t constant, tn_value **out);

// `allocation` may be NULL for a slot.
tn_status tn_build_slot(tn_place place, tn_op *allocation, tn_layout layout, tn_value **out);
tn_status tn_build_view(tn_place place, tn_op *allocation, tn_layout layout, tn_value *slot,
                        tn_value **out);
tn_status tn_build_offset(tn_place place, tn_value *base, uint32_t offset, tn_value **out);
tn_status tn_build_load(tn_place place, tn_type type, tn_value *address, tn_value **out);
// Of a word that other threads may count with.
tn_status tn_build_load_count(tn_place place, tn_value *address, tn_value **out);
tn_status tn_build_store(tn_place place, tn_type type, tn_value *value, tn_value *address);

#endif
