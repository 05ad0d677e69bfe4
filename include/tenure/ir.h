/// The IR. Operations hold regions, which hold blocks, which hold operations. A value is a result
/// or a block argument. Every operand and successor is a node in its target's use list.
///
/// An operation is also its source text, with holes where its values and successors stand. Edits
/// fill the holes anew; types and attributes stay as they were written.
///
/// Handles live as long as their module. Functions share no values. Getters return NULL past the
/// end of a list.
#ifndef TENURE_IR_H
#define TENURE_IR_H

#include <tenure/tenure.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tn_function tn_function;
typedef struct tn_region tn_region;
typedef struct tn_block tn_block;
typedef struct tn_value tn_value;
typedef struct tn_use tn_use;

// ---- Functions

/// Function number `index` among those with a body, in the order of the input.
TN_API tn_function *tn_module_function(const tn_module *module, size_t index);
/// The name, without `@` or quotes.
TN_API tn_text tn_function_name(const tn_function *function);
/// Whether a pass or an edit has changed it.
TN_API bool tn_function_is_changed(const tn_function *function);
/// Reads the body if nothing has yet. Refused after a final run.
TN_API TN_NODISCARD tn_status tn_function_body(tn_function *function, tn_region **out);
/// Checks the use lists, and that each definition dominates its uses.
TN_API TN_NODISCARD tn_status tn_function_verify(tn_function *function);

// ---- Regions and blocks

TN_API tn_op *tn_region_owner(const tn_region *region); ///< NULL for a function's body.
TN_API tn_region *tn_region_next(const tn_region *region);
TN_API tn_block *tn_region_first_block(const tn_region *region);

TN_API tn_region *tn_block_region(const tn_block *block);
TN_API tn_block *tn_block_next(const tn_block *block);
TN_API tn_op *tn_block_first_op(const tn_block *block);
TN_API tn_op *tn_block_last_op(const tn_block *block);
TN_API size_t tn_block_argument_count(const tn_block *block);
TN_API tn_value *tn_block_argument(const tn_block *block, size_t index);
/// The block as a value: its uses are the successors and phi inputs that name it.
TN_API tn_value *tn_block_label(tn_block *block);

/// Moves `op` and all that follows it to a new block, and branches there. Refused where the format
/// allows no further block, as in the region of an `scf.for`.
TN_API TN_NODISCARD tn_status tn_block_split_before(tn_op *op, tn_block **out);
/// Puts a new block on the edge to a successor of `op`. Refused for an edge that cannot carry one,
/// such as an unwind edge or an edge of an unknown operation.
TN_API TN_NODISCARD tn_status tn_edge_split(tn_op *op, size_t successor, tn_block **out);

// ---- Operations

TN_API tn_text tn_op_name(const tn_op *op);
/// The text as it was read or built, whatever has since been put in its holes.
TN_API tn_text tn_op_text(const tn_op *op);
TN_API tn_block *tn_op_block(const tn_op *op); ///< NULL until it is inserted.
TN_API tn_op *tn_op_next(const tn_op *op);
TN_API tn_op *tn_op_previous(const tn_op *op);
TN_API tn_region *tn_op_first_region(const tn_op *op);
TN_API size_t tn_op_operand_count(const tn_op *op);
TN_API tn_use *tn_op_operand(const tn_op *op, size_t index);
TN_API size_t tn_op_result_count(const tn_op *op);
TN_API tn_value *tn_op_result(const tn_op *op, size_t index);
TN_API size_t tn_op_successor_count(const tn_op *op);
TN_API tn_use *tn_op_successor(const tn_op *op, size_t index);
/// Whether the models say that `op` does nothing but compute its results.
TN_API bool tn_op_is_pure(const tn_op *op);
/// Whether `a` comes before `b` in the block that holds both. Amortised O(1).
TN_API bool tn_op_is_before(tn_op *a, tn_op *b);

/// The first operation of `region`, and the one after `op`, in the order of the text: an operation
/// comes before those in its regions. To erase during a walk, step first.
TN_API tn_op *tn_walk_first(const tn_region *region);
TN_API tn_op *tn_walk_next(const tn_op *op);

/// Reads `text`, one operation without regions in the function's format, in which the names `0`,
/// `1`, ... stand for `values`: `%sum = arith.addi %0, %1 : i32`, or `cf.br ^0`. Results get fresh
/// names. The operation is in no block yet; insert or erase it.
TN_API TN_NODISCARD tn_status tn_op_build(tn_function *function, const char *text,
                                          tn_value *const *values, size_t count, tn_op **out);
/// Copies `op` and its regions, with fresh names. The copy is in no block yet.
TN_API TN_NODISCARD tn_status tn_op_clone(tn_op *op, tn_op **out);
/// Inserts or moves `op` to stand before `before` in `block`, or last if `before` is NULL. Refused
/// for a block of another function, or one inside `op`.
TN_API TN_NODISCARD tn_status tn_op_move(tn_op *op, tn_block *block, tn_op *before);
/// Erases `op` and its regions. Refused while anything outside them uses what they define.
TN_API TN_NODISCARD tn_status tn_op_erase(tn_op *op);

/// Adds an operand, spelled at byte `offset` of the operation's text, after `prefix`. The operands
/// may move: handles to them are stale afterwards, but every use list stays whole and in order.
TN_API TN_NODISCARD tn_status tn_op_append_operand(tn_op *op, tn_value *value, size_t offset,
                                                   const char *prefix);
/// Replaces `size` bytes at `offset` of the text, say a type or an attribute. The models are not
/// asked again. Refused if the bytes overlap a hole, or if `op` has regions.
TN_API TN_NODISCARD tn_status tn_op_replace_text(tn_op *op, size_t offset, size_t size,
                                                 const char *text);

// ---- Values and uses

TN_API tn_text tn_value_name(const tn_value *value);    ///< Without its `%` or `^`.
TN_API tn_op *tn_value_op(const tn_value *value);       ///< NULL unless it is a result.
TN_API tn_block *tn_value_block(const tn_value *value); ///< Where it is defined, or what it labels.
TN_API tn_use *tn_value_first_use(const tn_value *value);
TN_API bool tn_value_has_no_use(const tn_value *value);
TN_API bool tn_value_has_one_use(const tn_value *value);

TN_API void tn_value_replace_uses(tn_value *value, tn_value *with);
typedef bool tn_use_predicate(const tn_use *use, void *user);
TN_API void tn_value_replace_uses_if(tn_value *value, tn_value *with, tn_use_predicate *predicate,
                                     void *user);
/// Leaves each use with no value. Set or erase them before verifying or writing.
TN_API void tn_value_drop_uses(tn_value *value);
/// Moves the use at place `i` of the list to place `order[i]`. Refused unless `order` is a
/// permutation of as many places as there are uses.
TN_API TN_NODISCARD tn_status tn_value_reorder_uses(tn_value *value, const size_t *order,
                                                    size_t count);

TN_API tn_use *tn_use_next(const tn_use *use); ///< The next use of the same value.
/// The next use that is its owner's first of the value. Start from tn_value_first_user to meet
/// each user once.
TN_API tn_use *tn_use_next_user(const tn_use *use);
TN_API tn_use *tn_value_first_user(const tn_value *value);
TN_API tn_value *tn_use_value(const tn_use *use);
TN_API tn_op *tn_use_owner(const tn_use *use);
TN_API size_t tn_use_index(const tn_use *use); ///< Its operand or successor number.
/// Makes `use` the first in the list of `value`, which must be of the same function. O(1).
TN_API void tn_use_set(tn_use *use, tn_value *value);
TN_API void tn_use_drop(tn_use *use);

#ifdef __cplusplus
}
#endif
#endif
