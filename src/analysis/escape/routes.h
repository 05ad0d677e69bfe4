// The escape analysis. This file alone decides where a pointer goes from each of its uses:
//
//     %field = getelementptr %p, 8     // TN_TO_VIEW: %field points into the same storage
//     %pair = insertvalue %q, %p, 0    // TN_TO_WHOLE: %pair contains it
//     store %p, %variable              // TN_TO_MEMORY
//     call @f(%p)                      // TN_TO_UNKNOWN, unless @f has a summary or an attribute
//
// The other files of this folder answer questions by following those routes. Each is the cheapest
// that is exact enough for the passes that ask it:
//
//     follow.c      Where does this one value go?
//     aliases.c     Which values may be one object, and may that be in memory?
//     storage.c     Which pointers may meet in one storage? By unification, at any size.
//     points_to.c   Which objects may each value point to, and which outlive the call? By
//                   inclusion, through memory, and with callees.c through calls.
#ifndef TN_ANALYSIS_ESCAPE_ROUTES_H
#define TN_ANALYSIS_ESCAPE_ROUTES_H

#include "ir/ir.h"

enum {
    // To the results of the operation, or to the arguments of the blocks that it leads to.
    TN_TO_CAST = 1,      // The same object.
    TN_TO_VIEW = 2,      // A pointer into the same storage.
    TN_TO_CHOICE = 4,    // A phi or a select, which may also be something else.
    TN_TO_ARGUMENT = 8,  // The same, for a branch, a yield or a structured loop.
    TN_TO_PART = 16,     // A field of it.
    TN_TO_WHOLE = 32,    // Something that contains it.
    TN_TO_COMPUTED = 64, // Any other result of an operation without effects.
    TN_TO_VALUES = 127,

    // The results depend on its address, whether or not they lead to it. A comparison has only
    // this.
    TN_TO_DEPENDENT = 128,

    // Out of the values.
    TN_TO_MEMORY = 256,  // The operation itself, and not a callee, may store it.
    TN_TO_UNKNOWN = 512, // The address may be kept anywhere.
    TN_TO_FACT = 1024,   // The operation only orders the address, or states something of it.
};

static inline unsigned tn_routes_to_results(const tn_use *use) {
    const tn_op *op = use->owner;
    if (op->kind == TN_KIND_INSERT || op->kind == TN_KIND_SCOPE_BEGIN)
        return TN_TO_WHOLE;
    if (op->effects || !op->result_count)
        return 0;
    if (op->kind == TN_KIND_EXTRACT || op->gives.alias == TN_ALIASES_PART)
        return use->mode == TN_MODE_FORWARD ? TN_TO_PART : TN_TO_COMPUTED;
    return use->mode == TN_MODE_CAPTURE ? TN_TO_WHOLE : TN_TO_COMPUTED;
}

static inline unsigned tn_routes_out(const tn_use *use) {
    const tn_op *op = use->owner;
    bool may_store = use->access == TN_ACCESS_STORED ||
                     (tn_kind_is_generic(op->kind) && op->effects && use->mode == TN_MODE_CAPTURE);
    unsigned routes = may_store ? TN_TO_MEMORY : 0;
    if (use->access == TN_ACCESS_TOUCH || tn_access_is_exact(use->access))
        return routes;
    bool is_fact =
        op->gives.is_truth || (use->mode == TN_MODE_FORWARD && !op->effects && !op->result_count);
    return routes | (is_fact ? TN_TO_FACT : TN_TO_UNKNOWN);
}

// A use may have several routes, or none. TN_TO_UNKNOWN stands beside a route to a value unless the
// use's `access` says all, so a question that does not follow that route still gets a safe answer.
static TN_INLINE unsigned tn_routes_of(const tn_use *use) {
    const tn_op *op = use->owner;
    bool is_first = use == op->operands;
    unsigned routes = (op->gives.alias == TN_ALIASES_OPERAND && is_first ? TN_TO_CAST : 0) |
                      (tn_use_is_view(use) ? TN_TO_VIEW : 0);
    if (use->mode == TN_MODE_DEBUG)
        return routes;
    routes |= !op->effects && op->result_count ? TN_TO_DEPENDENT : 0;
    if (op->kind == TN_KIND_EQUAL || op->kind == TN_KIND_UNEQUAL ||
        (op->kind == TN_KIND_SELECT && is_first))
        return routes;
    if (op->kind == TN_KIND_PHI || op->kind == TN_KIND_SELECT)
        return routes | TN_TO_CHOICE | TN_TO_UNKNOWN;
    if (use->mode == TN_MODE_FORWARD && (op->kind == TN_KIND_BRANCH || op->kind == TN_KIND_YIELD ||
                                         tn_kind_is_structured(op->kind)))
        return routes | TN_TO_ARGUMENT | TN_TO_UNKNOWN;
    return routes | tn_routes_to_results(use) | tn_routes_out(use);
}

// ---- follow.c

// What has been reached from one value.
typedef struct tn_trail {
    tn_arena *arena;
    TN_VEC(const tn_value *) values; // That value first.
    TN_VEC(const tn_use *) uses;     // All of theirs.
    uint32_t *reached_by;            // By `id`: the last walk that has got there.
    uint32_t walk;
} tn_trail;

// One trail serves any number of walks in its function, one after the other.
tn_status tn_trail_make(const tn_function *function, tn_arena *arena, tn_trail *out);

// Follows `routes`, other than TN_TO_ARGUMENT, for as far as they lead.
tn_status tn_follow(tn_trail *trail, const tn_value *from, unsigned routes);

static inline bool tn_trail_has(const tn_trail *trail, const tn_value *value) {
    return trail->reached_by[value->id] == trail->walk;
}

#endif
