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
    TN_KIND_SCOPE_BEGIN, // Operand 0 lives until the end. Gives a pair: that object, and a token.
    TN_KIND_SCOPE_END,   // Takes the token.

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
    TN_EFFECT_BREAK = 32,   // If it fails, an object may be left unfit for its destructor.
    TN_EFFECT_LEND = 64,    // The report of its failure may point into an object, without a count.
    TN_EFFECTS_UNKNOWN = TN_EFFECT_USE | TN_EFFECT_RELEASE | TN_EFFECT_OPAQUE,
    // A failure with one of these must go on leaking.
    TN_EFFECTS_HAZARDS = TN_EFFECT_BREAK | TN_EFFECT_LEND,
    // Unknown code is not taken to have these. A call has them if a body in view does.
    TN_EFFECTS_SHOWN = TN_EFFECT_OBSERVE | TN_EFFECTS_HAZARDS,
};

// ---- What an operation means, subject by subject. All zeros says nothing.

typedef enum tn_alias {
    TN_ALIASES_ANY,
    TN_ALIASES_OPERAND, // The result is the same object as operand 0.
    TN_ALIASES_PART,    // It lives at least as long as operand 0.
    TN_ALIASES_NOTHING, // It is a new object, of which nothing else knows.
} tn_alias;

// The arithmetic through which analysis/escape/addresses.c follows an address.
typedef enum tn_arithmetic {
    TN_ARITHMETIC_OTHER,
    TN_ARITHMETIC_TO_NUMBER,
    TN_ARITHMETIC_TO_POINTER,
    TN_ARITHMETIC_RESIZE, // The same number, in a type of another width.
    TN_ARITHMETIC_CHOOSE, // One of the operands, as a minimum is.
    TN_ARITHMETIC_COMPARE,
    TN_ARITHMETIC_ADD,
    TN_ARITHMETIC_SUBTRACT,
    TN_ARITHMETIC_MULTIPLY,
    TN_ARITHMETIC_DIVIDE,
    TN_ARITHMETIC_REMAINDER,
    TN_ARITHMETIC_SHIFT_LEFT,
    TN_ARITHMETIC_SHIFT_RIGHT,
    TN_ARITHMETIC_AND,
    TN_ARITHMETIC_OR,
    TN_ARITHMETIC_XOR,
} tn_arithmetic;

typedef struct tn_result_meaning {
    uint8_t alias : 2;      // A tn_alias.
    uint8_t arithmetic : 4; // A tn_arithmetic.
    bool is_null : 1;
    bool is_truth : 1; // A truth value, which points nowhere.
    bool is_exact_quotient
        : 1;               // As is the distance in elements between two pointers into an array.
    bool is_in_bounds : 1; // A view that has no meaning outside its source's object.
    bool is_below : 1, is_above : 1; // It is `<`, or `>`, of two numbers without a sign.
    bool is_reserved : 1;            // It has one more reference, for whoever redeems it.
    bool dispatches : 1;             // Of a suspend: it says whether the coroutine goes on.
} tn_result_meaning;

static inline bool tn_result_is_of_operand(tn_result_meaning gives) {
    return gives.alias == TN_ALIASES_OPERAND || gives.alias == TN_ALIASES_PART;
}

// Where an operation allocates its result, if it does nothing else that matters.
typedef enum tn_storage_place { TN_NOWHERE, TN_ON_HEAP, TN_ON_STACK } tn_storage_place;

typedef struct tn_storage_meaning {
    uint8_t place : 2;          // A tn_storage_place.
    uint8_t align_log : 5;      // The text claims that an operand or the result is this aligned.
    bool is_sized : 1;          // A model describes the size and the header of what it allocates.
    bool has_slot : 1;          // It only runs when the slot that a pass gave it does not serve.
    bool resizes : 1;           // Gives operand 0's data the size in operand 1, and returns it.
    bool is_shallow : 1;        // It follows no pointer that it finds in the storage it touches.
    bool is_off_frame : 1;      // A slot that is marked to stay out of a coroutine's frame.
    bool is_self_contained : 1; // Its regions only compute what it writes, and go with it.
    bool copies_alike : 1;      // Copies all of operand 0 to operand 1, which has the same type.
    bool reads_atomically : 1;  // Gives what operand 0 points to, and may change that.
    // It makes a claim that is false if two rounds of a loop use one address: that the rounds are
    // independent, or that what an address holds never changes.
    bool separates_rounds : 1;
} tn_storage_meaning;

typedef struct tn_count_meaning {
    bool is_precise : 1;     // A release that the object must live to see.
    bool has_amount : 1;     // It can count by any amount.
    bool takes_any_type : 1; // Its operand may be of any type.
    bool is_odd : 1;         // A model calls it a count, but it cannot be treated as one.
} tn_count_meaning;

// What a copy of an operation costs, if it gives the same result anywhere and on any thread.
typedef enum tn_cost { TN_COST_NEVER, TN_COST_CHEAP, TN_COST_HIGH } tn_cost;

typedef struct tn_recompute_meaning {
    uint8_t cost : 2;      // A tn_cost.
    bool is_automatic : 1; // The compiler makes such copies itself when it splits a coroutine.
} tn_recompute_meaning;

typedef enum tn_tail {
    TN_TAIL_NONE,
    TN_TAIL_ALLOWED,  // The call promises not to touch its caller's stack.
    TN_TAIL_REQUIRED, // It takes its caller's place there.
} tn_tail;

// The operation's part in leaving its function.
typedef struct tn_exit_meaning {
    uint8_t tail : 2;         // A tn_tail.
    bool fails : 1;           // Reports a failure, after which the function does not clean up.
    bool moves_result : 1;    // See tn_op_stores_result.
    bool is_in_registers : 1; // It is a tail call that passes nothing, and no result, in memory.
} tn_exit_meaning;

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

// A result that is a parameter, or a part of one. See analysis/summarise/returned.h.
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
