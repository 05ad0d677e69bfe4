// Flang 22's descriptor on a 64-bit target, and views: a descriptor's fields as values.
#ifndef TN_FORTRAN_DESCRIPTOR_H
#define TN_FORTRAN_DESCRIPTOR_H

#include "emit.h"

// Offsets in bytes. The dimensions follow the header, and then for a derived or polymorphic type
// the addendum, which starts with the address of the type's description.
enum { AT_BASE = 0, AT_SIZE = 8, AT_VERSION = 16, AT_RANK = 20, AT_CODE = 21, AT_ATTRIBUTE = 22 };
enum { AT_EXTRA = 23, HEADER_BYTES = 24, ADDENDUM_BYTES = 16, TYPE_BYTES = 8 };
enum { AT_LOWER = 0, AT_EXTENT = 8, AT_STRIDE = 16, DIMENSION_BYTES = 24 };

enum { DESCRIPTOR_VERSION = 20240719 };
enum { ATTRIBUTE_OTHER, ATTRIBUTE_POINTER, ATTRIBUTE_ALLOCATABLE };
enum { EXTRA_ADDENDUM = 1 }; // The other bits choose an allocator. With none, it is malloc.
enum { CODE_BYTE = 7, CODE_TEXT = 40, CODE_DERIVED = 42, CODE_TEXT_2 = 43, CODE_TEXT_4 = 44 };

enum { CODE_MASK = 14, MASK_BYTES = 4 }; // The default logical.

// Fortran allows 15, which is also how Flang types a descriptor whose rank it does not know.
enum { MAX_RANK = 7 };

static inline int64_t dimension_at(int dimension) {
    return HEADER_BYTES + (int64_t)dimension * DIMENSION_BYTES;
}

static inline int64_t descriptor_bytes(int rank, bool has_addendum) {
    return dimension_at(rank) + (has_addendum ? ADDENDUM_BYTES : 0);
}

// What an array is made of.
typedef struct element {
    int code;
    int64_t size;  // In bytes. For text it is 0, and known only at run time.
    ir_value type; // The description of a derived type.
    bool owns;     // It has allocatable components, at some depth.
} element;

static inline bool is_text(element of) { return of.code == CODE_TEXT; }

// A scalar is a view of rank 0. The size and the strides are in bytes.
typedef struct view {
    int rank;
    ir_value base, size;
    ir_value lower[MAX_RANK], extent[MAX_RANK], stride[MAX_RANK];
} view;

view tn_view_load(emitter *e, ir_value descriptor, int rank, element of);
// Stores all that a view has.
void tn_view_store(emitter *e, const view *array, ir_value descriptor);
// Stores the header of a descriptor without storage, and zeroes its dimensions.
void tn_descriptor_establish(emitter *e, ir_value descriptor, int rank, element of, int attribute);
ir_value tn_descriptor_byte(emitter *e, ir_value descriptor, int64_t offset);
ir_value tn_descriptor_is_allocatable(emitter *e, ir_value descriptor);

// Contiguous elements of `size` bytes at `base`, with the bounds of `shape`.
view tn_view_packed(emitter *e, ir_value base, ir_value size, const view *shape);
// `count` contiguous elements.
view tn_view_run(emitter *e, ir_value base, ir_value size, ir_value count);
// `source`, or if that is a scalar, the same for each element of `shape`.
view tn_view_spread(emitter *e, const view *source, const view *shape);

ir_value tn_view_count(emitter *e, const view *array);
ir_value tn_view_bytes(emitter *e, const view *array);
// Whether each stride is that of a packed array. That is stricter than Fortran's "contiguous".
ir_value tn_view_is_packed(emitter *e, const view *array);
// True if `b` is a scalar.
ir_value tn_view_same_extents(emitter *e, const view *a, const view *b);

// Loops over the dimensions from `first` on, in the order of the elements.
typedef struct nest {
    int first, rank;
    counted_loop loops[MAX_RANK];
} nest;

nest tn_nest_open(emitter *e, const view *shape, int first);
ir_value tn_nest_address(emitter *e, const nest *loops, const view *array);
void tn_nest_close(emitter *e, const nest *loops);

#endif
