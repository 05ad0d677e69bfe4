// Which places each pointer may point to, by inclusion constraints (Andersen, 1994).
//
// A variable is a set of places. A place is an object, together with one of its first words or with
// any word. The order of the constraints does not matter, and more may be added after solving.
#ifndef TN_CHECK_POINTS_TO_H
#define TN_CHECK_POINTS_TO_H

#include "ir/ir.h"

// Object 0 stands for all storage that has no object of its own. It only holds pointers to itself.
enum { TN_ELSEWHERE = 0 };
enum { TN_KNOWN_WORDS = 31, TN_ANY_WORD = TN_KNOWN_WORDS };

static inline uint32_t tn_place_at(uint32_t object, uint32_t word) {
    return object * (TN_KNOWN_WORDS + 1) + (object == TN_ELSEWHERE ? TN_ANY_WORD : word);
}

static inline uint32_t tn_object_at(uint32_t place) { return place / (TN_KNOWN_WORDS + 1); }

// What a constraint says of its variable `p`.
typedef enum tn_relation {
    TN_COPIES,       // other = p + words
    TN_DERIVES,      // other = p + anything
    TN_LOADS,        // other = *p, which covers `words`, or any if that is 0
    TN_LOADS_NUMBER, // The same for a number, which is never a header's pointer to its data.
    TN_STORES,       // *p = other
} tn_relation;

typedef struct tn_constraint {
    uint32_t other;
    uint8_t relation, words;
} tn_constraint;

typedef struct tn_variable {
    tn_indices places;
    TN_VEC(tn_constraint) constraints;
    uint32_t handled; // The places to which those have been applied.
} tn_variable;

typedef struct tn_storage_object {
    uint32_t held[TN_KNOWN_WORDS + 1]; // By word: the variable for what is stored there, or 0.
    uint32_t all;                      // The variable for all of those.
    uint32_t data, data_word;          // Of a header: its data's object, and where it points to it.
    bool is_counted;                   // It was made to be retained and released.
    bool is_typed;                     // No pointer to it is read from memory as a number.
    const tn_op *maker;                // Only set where an allocation was erased.
} tn_storage_object;

typedef struct tn_points_to {
    tn_arena *arena;
    TN_VEC(tn_variable) variables;
    TN_VEC(tn_storage_object) objects;
    uint32_t elsewhere; // A variable that points there,
    uint32_t escaped;   // and one for what is stored there.
    tn_indices work;
    tn_map facts;
    int64_t budget; // Bounds time and memory. Once it is spent, the sets are incomplete.
} tn_points_to;

// The first `count` variables are the caller's.
tn_status tn_points_to_init(uint32_t count, tn_arena *arena, tn_points_to *out);
// Gives the first of `count` new ones.
tn_status tn_new_variables(tn_points_to *p, uint32_t count, uint32_t *out);
tn_status tn_new_object(tn_points_to *p, uint32_t *out);

tn_status tn_point_to(tn_points_to *p, uint32_t variable, uint32_t place);
tn_status tn_constrain(tn_points_to *p, uint32_t variable, tn_constraint constraint);
tn_status tn_points_to_solve(tn_points_to *p);

static inline const tn_indices *tn_places_of(const tn_points_to *p, uint32_t variable) {
    return &p->variables.items[variable].places;
}

// At any word.
bool tn_may_point_to(const tn_points_to *p, uint32_t variable, uint32_t object);

#endif
