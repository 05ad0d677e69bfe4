// The vocabulary in which models and readers tell the passes what an operation does.
#ifndef TN_IR_MEANING_H
#define TN_IR_MEANING_H

#include "support/base.h"

typedef enum tn_kind {
    TN_KIND_UNKNOWN,  // May do anything, and run its regions any number of times, also later.
    TN_KIND_PLAIN,    // Described in full by its effects and its operands' modes.
    TN_KIND_CALL,     // The same, narrowed by the callee's summary. Operand i is parameter i.
    TN_KIND_FUNCTION, // Stands for a function in the outline of a module.

    TN_KIND_RETAIN,      // Adds `amount` references to operand 0. A result is that operand again.
    TN_KIND_RELEASE,     // Gives up `amount` references to operand 0.
    TN_KIND_ACQUIRE,     // A retain that must stay where it is.
    TN_KIND_PROMISE,     // Operand 0 lives until the end. Gives a pair: that object, and a token.
    TN_KIND_PROMISE_END, // Takes the token.

    TN_KIND_FRAME_BEGIN, // Gives a coroutine's handle. From here on it has a frame.
    TN_KIND_FRAME_FREE,  // From here on the frame may be gone.
    TN_KIND_FRAME_END,
    TN_KIND_SAVE,    // From here to the suspend, the coroutine may be running elsewhere.
    TN_KIND_SUSPEND, // With successors, goes on at its role's `resume`; the others carry no counts.

    TN_KIND_PHI,     // Operand i arrives from the block of label i.
    TN_KIND_SELECT,  // Operand 1 if operand 0 is true, else operand 2.
    TN_KIND_INSERT,  // Operand 0 with operand 1 as the field that `field` names.
    TN_KIND_EXTRACT, // The field of operand 0 that `field` names.
    TN_KIND_EQUAL,   // Compares operands 0 and 1.
    TN_KIND_UNEQUAL,

    TN_KIND_BRANCH,      // Its last operands are its successors' arguments, in order.
    TN_KIND_RETURN,      // Leaves the function.
    TN_KIND_UNREACHABLE, // Is never reached.

    TN_KIND_CHOICE, // Runs one of its regions, or none if it has no results.
    TN_KIND_FOR,    // Runs its region any number of times, carrying one value for each result.
    TN_KIND_WHILE,  // Runs its first region, then either ends or runs its second and repeats.
    TN_KIND_YIELD,  // Ends a region of those three. Its last operands are passed on.
} tn_kind;

// Nothing but its effects and its operands' modes says what it does.
static inline bool tn_kind_is_generic(unsigned kind) {
    return kind == TN_KIND_UNKNOWN || kind == TN_KIND_PLAIN;
}

static inline bool tn_kind_changes_count(unsigned kind) {
    return kind == TN_KIND_RETAIN || kind == TN_KIND_RELEASE || kind == TN_KIND_ACQUIRE;
}

static inline bool tn_kind_is_of_coroutine(unsigned kind) {
    return kind >= TN_KIND_FRAME_BEGIN && kind <= TN_KIND_SUSPEND;
}

// A model may give it to the calls of a function.
static inline bool tn_kind_fits_call(unsigned kind) {
    return kind >= TN_KIND_RETAIN && kind <= TN_KIND_SUSPEND;
}

static inline bool tn_kind_picks_or_compares(unsigned kind) {
    return kind >= TN_KIND_PHI && kind <= TN_KIND_UNEQUAL;
}

static inline bool tn_kind_is_structured(unsigned kind) {
    return kind >= TN_KIND_CHOICE && kind <= TN_KIND_WHILE;
}

// What an operation may do to objects that it need not name.
enum {
    TN_EFFECT_USE = 1,      // Reads or writes an object, which must therefore be alive.
    TN_EFFECT_RELEASE = 2,  // Gives up a reference, or waits for a thread that does.
    TN_EFFECT_UNWIND = 4,   // Leaves the function by an edge that the IR does not show.
    TN_EFFECT_OPAQUE = 8,   // Moves references around in code that nothing describes.
    TN_EFFECT_OBSERVE = 16, // Reads the count of an object that this function names.
    TN_EFFECTS_UNKNOWN = TN_EFFECT_USE | TN_EFFECT_RELEASE | TN_EFFECT_OPAQUE,
};

// What an operation does with an operand, from least to most.
typedef enum tn_mode {
    TN_MODE_DEBUG,       // Nothing: it only describes the value to a debugger.
    TN_MODE_FORWARD,     // Nothing but pass it to a result or block argument, or compare it.
    TN_MODE_BORROW,      // Uses the object while it runs.
    TN_MODE_CONSUME,     // Takes over one reference.
    TN_MODE_REDEEM,      // The same; the reserved one, if the value's maker reserves one.
    TN_MODE_ARGUMENT,    // Passes it to a callee, under the runtime's calling convention.
    TN_MODE_MAY_CONSUME, // Either borrows it or takes over one reference.
    TN_MODE_CAPTURE,     // May keep it, and any number of references with it.
} tn_mode;

// What an operation does with the storage that an operand points to.
typedef enum tn_access {
    TN_ACCESS_ANY,     // Whatever it likes, also later.
    TN_ACCESS_PIN,     // The same, and the compiler must go on seeing where the pointer comes from.
    TN_ACCESS_PRIVATE, // Copies it for its regions alone. The operand can be dropped.
    TN_ACCESS_TOUCH,   // Reads or writes it while it runs.
    TN_ACCESS_VIEW,    // Nothing. Its results point into the same storage.
    TN_ACCESS_READ,    // Its result is what the storage holds.
    TN_ACCESS_SOURCE,  // Copies what it holds to the storage that it writes.
    TN_ACCESS_STORED,  // The operand itself is what it writes.
    // An operation with one of the following matters only if the storage does.
    TN_ACCESS_NAME, // A view that also names the storage to a debugger.
    TN_ACCESS_WRITE,
    TN_ACCESS_DEEP, // Writes it, and writes, allocates or frees what it points to in turn.
    TN_ACCESS_FREE,
    TN_ACCESS_BEGIN, // From here on it is in use,
    TN_ACCESS_END,   // and from here on it is not.
} tn_access;

// It says all that the operation does with the storage.
static inline bool tn_access_is_exact(unsigned access) { return access >= TN_ACCESS_VIEW; }

// The operation matters only if the storage does.
static inline bool tn_access_serves_storage(unsigned access) { return access >= TN_ACCESS_NAME; }

// It changes what the storage holds, or whether that exists.
static inline bool tn_access_changes(unsigned access) { return access >= TN_ACCESS_WRITE; }

static inline bool tn_access_is_marker(unsigned access) {
    return access == TN_ACCESS_BEGIN || access == TN_ACCESS_END;
}

// What is known on the edge to a successor.
enum {
    TN_EDGE_IF_TRUE = 1,  // Operand 0 is true,
    TN_EDGE_IF_FALSE = 2, // is false,
    TN_EDGE_IF_EMPTY = 4, // or holds no object.
    TN_EDGE_FORWARDS = 8, // The successor's one argument is the same object as operand 0.
};

// A result that is a parameter, or a part of one. See analysis/returned.h.
typedef struct tn_result_source {
    uint32_t
        word; // Of what is stored through the result parameter. TN_NONE for the call's own result.
    uint32_t parameter;
} tn_result_source;

// What a call of a function does, as far as is known.
typedef struct tn_summary {
    uint8_t effects;
    uint32_t parameter_count; // Those that `modes` covers.
    uint8_t *modes;
    uint32_t result_owner_count;
    const tn_result_source *result_owners;
} tn_summary;

#endif
