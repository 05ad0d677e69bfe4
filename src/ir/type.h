// Types, constants and field paths, as the passes see them. Only a format knows their spelling.
#ifndef TN_IR_TYPE_H
#define TN_IR_TYPE_H

#include <tenure/ir.h>

#include "support/arena.h"

// In bytes. The alignment is 0 if either is not known, as when the input names no data layout.
typedef struct tn_layout {
    uint32_t size, align;
} tn_layout;

static inline bool tn_layout_is_known(tn_layout layout) { return layout.align != 0; }

static inline uint64_t tn_align_up(uint64_t size, uint32_t align) {
    return (size + align - 1) / align * align;
}

typedef enum tn_type_kind {
    TN_TYPE_OTHER, // An aggregate, a vector, or one that the reader does not know.
    TN_TYPE_BOOLEAN,
    TN_TYPE_INTEGER,
    TN_TYPE_FLOAT,
    TN_TYPE_POINTER,
    TN_TYPE_TOKEN, // Has no bytes, and cannot be stored.
} tn_type_kind;

typedef struct tn_type {
    tn_type_kind kind;
    tn_layout layout;
    uint32_t bits;                  // Of a single number, whatever the data layout. Otherwise 0.
    bool is_numeric;                // A number, or a vector of numbers.
    bool has_numbers, has_pointers; // Its bytes may hold some. Neither is set for an unknown type.
    tn_text spelling;               // For the format alone.
} tn_type;

tn_type tn_type_of(const tn_function *function, const tn_value *value);

// What a stack allocation reserves. Not known where its size is only known at run time.
tn_layout tn_slot_layout(const tn_op *allocation);

// The constant `true` or `false`, of a type whose kind is TN_TYPE_BOOLEAN.
tn_status tn_constant_boolean(tn_function *function, bool truth, tn_value **out);

// These two are for a format whose allocations are raw.
tn_status tn_constant_null(tn_function *function, tn_value **out);
tn_status tn_constant_integer(tn_function *function, int64_t number, tn_value **out);

// Whether `value` is a constant integer, and which.
bool tn_decode_integer(const tn_function *function, const tn_value *value, int64_t *out);
// The same for up to 64 bits, without a sign.
bool tn_decode_unsigned(const tn_function *function, const tn_value *value, uint64_t *out);

// Whether a constant is one number or truth value, of any size.
bool tn_constant_is_number(const tn_function *function, const tn_value *constant);

// What a store of one value covers.
tn_layout tn_stored_layout(const tn_op *store);

// For a view: whether it points a known number of `bytes` beyond its source.
bool tn_decode_offset(const tn_op *view, uint32_t *bytes);

// ---- Addresses

// How far a view is from its source: `bytes`, and any number of strides.
typedef struct tn_displacement {
    int64_t bytes;
    uint32_t stride;  // 0 if the distance is a constant.
    bool may_go_back; // That number may be negative.
    bool is_in_bytes; // The view has one index, which is the distance.
} tn_displacement;
#define TN_ANY_DISPLACEMENT ((tn_displacement){0, 1, true})

static inline uint32_t tn_greatest_divisor(uint32_t a, uint32_t b) {
    for (uint32_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

// A constant array of addresses, such as that of a class's virtual functions.
typedef struct tn_function_table {
    TN_VEC(tn_function *) entries; // NULL for anything but a function.
} tn_function_table;

// What a constant points to. Both are NULL if it is anything else.
typedef struct tn_symbol {
    tn_function *function;
    const tn_function_table *table;
    uint32_t offset;
} tn_symbol;

// Whether `call` passes and expects just the types that `callee` takes and gives.
bool tn_call_fits(const tn_op *call, const tn_function *callee);

// What the source language promises of a load or a store: one of a number's type never reads what
// one of a pointer's type has written, nor the other way round.
typedef enum tn_access_type {
    TN_OF_ANY_TYPE,
    TN_OF_NUMBER_TYPE,
    TN_OF_POINTER_TYPE
} tn_access_type;

// ---- Allocations

enum { TN_MAX_EXTENTS = 4, TN_WORD_BYTES = 8 };

typedef struct tn_allocation {
    uint64_t bytes; // Without any header. It is multiplied by the extents.
    tn_value *extents[TN_MAX_EXTENTS];
    uint32_t extent_count;
    uint32_t align;
    bool is_raw; // Its result is a plain address, through which words can be read and written.
    bool has_destructor;
    const tn_function *destructor; // NULL if it is not known.
} tn_allocation;

// For an operation that `is_sized`. False if its size or its types are not understood.
bool tn_decode_allocation(const tn_op *op, tn_allocation *out);

// ---- Field paths

// The indices that lead to a field of a nested aggregate, the outermost in the lowest byte. Each
// byte holds one more than its index, so 0 is the whole aggregate.
typedef uint64_t tn_field;

enum { TN_MAX_FIELD_INDEX = 254, TN_MAX_FIELD_DEPTH = 8 };

static inline unsigned tn_field_depth(tn_field field) {
    return field ? TN_MAX_FIELD_DEPTH - (unsigned)__builtin_clzll(field) / 8 : 0;
}

static inline uint32_t tn_field_index(tn_field field, unsigned level) {
    return (uint32_t)(field >> 8 * level & 0xff) - 1;
}

static inline tn_field tn_field_of(uint8_t index) { return (tn_field)index + 1; }

// Steps from `*field` to its field number `index`. False if a path cannot hold that.
static inline bool tn_field_append(tn_field *field, uint32_t index) {
    unsigned depth = tn_field_depth(*field);
    if (index > TN_MAX_FIELD_INDEX || depth == TN_MAX_FIELD_DEPTH)
        return false;
    *field |= (tn_field)(index + 1) << 8 * depth;
    return true;
}

// Whether the two are the same field, or one lies inside the other.
static inline bool tn_fields_overlap(tn_field a, tn_field b) {
    unsigned shared = TN_MIN(tn_field_depth(a), tn_field_depth(b));
    return shared == 0 || (a ^ b) << 8 * (TN_MAX_FIELD_DEPTH - shared) == 0;
}

#endif
