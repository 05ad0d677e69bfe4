// Runs the code that a pass has put around one old operation, on symbols.
//
//     %same = icmp eq %p, %slot                     with %p bound to %slot, the one path gives
//     if (%same) store (load %slot) - 1, %slot      [%slot] = its first value - 1,
//     else       release %p                         and the release has not run
//
// A comparison that the symbols do not decide is assumed both ways, on two paths.
#ifndef TN_CHECK_TEMPORARIES_MACHINE_H
#define TN_CHECK_TEMPORARIES_MACHINE_H

#include "check/rewrite.h"

// The count of a slot that nothing uses, from which no run of releases gets to zero.
#define TN_IDLE ((int64_t)1 << 62)

// An operation or a guard, in a ring whose head has neither.
typedef struct tn_code {
    struct tn_code *previous, *next;
    const tn_op *op;
    const tn_edit *edit;           // NULL for an old operation.
    struct tn_code *instead, *run; // Of a guard.
    const tn_op *owner;            // The old operation that it goes with.
} tn_code;

// An unknown value plus a number. Without the former, the number alone; null is 0.
typedef struct tn_term {
    const tn_value *base;
    int64_t offset;
} tn_term;

typedef struct tn_cell {
    tn_term address, value, first; // `first` has no base unless the cell was read before a write.
    bool is_written, is_expected;
} tn_cell;

typedef struct tn_assumption {
    tn_operator test; // TN_IS_EQUAL or TN_IS_AT_MOST.
    tn_term left, right;
    bool holds;
} tn_assumption;

// Any other new operation with an effect.
typedef struct tn_action {
    const tn_edit *edit;
    tn_term inputs[3];
} tn_action;

typedef struct tn_machine {
    const tn_rewrite *rewrite;
    tn_code **rings, **codes;   // By `id` of an old operation; of any.
    const tn_value *numbers[5]; // The constants null, 0, -1, TN_IDLE and one more, once asked for.

    // The case. `pointer` is `target`, or if that is NULL no new slot.
    const tn_value *pointer, *target;
    const tn_value *verdict; // A condition that holds just if there is a target.

    // The path.
    uint32_t choices, choice_count; // A bit for each assumption.
    tn_term *terms;                 // By `id`, where `stamps` has `stamp`.
    uint32_t *stamps, stamp;
    TN_VEC(tn_cell) cells;
    TN_VEC(tn_assumption) assumptions;
    TN_VEC(tn_action) actions;
    bool has_run;  // The old operation has,
    tn_term given; // with this as its first operand.
    uint32_t actions_before_run;
} tn_machine;

// Sorts the log's new operations into the rings. Refuses those that fit in none.
tn_status tn_machine_init(const tn_rewrite *rewrite, tn_machine *out);
// Only for a format whose allocations are raw.
tn_status tn_machine_learn_numbers(tn_machine *machine);

static inline void tn_code_unlink(tn_code *code) {
    code->previous->next = code->next;
    code->next->previous = code->previous;
}

// Runs the path that `choices` names.
tn_status tn_machine_run(tn_machine *machine, const tn_op *op);
// Sets `choices` to the next path, or to the first if there is none.
bool tn_machine_next(tn_machine *machine);

// The edit that made `value`, if it is new.
const tn_edit *tn_maker_of(const tn_rewrite *rewrite, const tn_value *value);
// Looks through what guards merge.
const tn_value *tn_unmerged(const tn_rewrite *rewrite, const tn_value *value);
tn_term tn_term_of(const tn_machine *machine, const tn_value *value);

static inline bool tn_same_term(tn_term a, tn_term b) {
    return a.base == b.base && a.offset == b.offset;
}

static inline tn_term tn_plus(tn_term term, int64_t number) {
    return (tn_term){term.base, (int64_t)((uint64_t)term.offset + (uint64_t)number)};
}

// NULL if the path has not touched it.
tn_cell *tn_cell_at(const tn_machine *machine, tn_term address);

// Whether the path leaves `value` at `address`. The write is then expected.
static inline bool tn_leaves(const tn_machine *machine, tn_term address, tn_term value) {
    tn_cell *cell = tn_cell_at(machine, address);
    return cell && (cell->is_expected = cell->is_written && tn_same_term(cell->value, value));
}

// What the path found at `address`; without a base if it did not look.
static inline tn_term tn_found_at(const tn_machine *machine, tn_term address) {
    const tn_cell *cell = tn_cell_at(machine, address);
    return cell ? cell->first : (tn_term){0};
}

// NULL if the path has no such action.
static inline const tn_edit *tn_action_at(const tn_machine *machine, uint32_t index) {
    return index < machine->actions.count ? machine->actions.items[index].edit : NULL;
}

// The address of a word in a header such as `allocation` writes.
static inline tn_term tn_word_in(const tn_value *header, const tn_op *allocation,
                                 tn_header_word word) {
    uint32_t number = tn_header_find(&allocation->role->shape, word);
    return (tn_term){header, (int64_t)number * TN_WORD_BYTES};
}

// Whether the path has assumed just this.
bool tn_assumes(const tn_machine *machine, tn_operator test, tn_term left, tn_term right,
                bool holds);

#endif
