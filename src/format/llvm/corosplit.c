// What is known of LLVM's CoroSplit pass: which allocas it puts in the frame (SpillUtils.cpp), and
// how it lays the frame out (CoroFrame.cpp).
#include "format/llvm/parser.h"
#include "support/scan.h"

#include <stdlib.h>

// CoroSplit searches 32 blocks for a path from a lifetime's start to a suspend, and it has split
// some blocks by then.
enum { SEARCH_LIMIT = 24 };

static uint32_t constant_operand(const tn_op *op, uint32_t index) {
    return index < op->operand_count ? tn_text_number(tn_op_input(op, index)->name) : TN_NONE;
}

// Such a suspend is taken not to touch the stack, so nothing would keep stores before it.
static bool has_tail_suspend(const tn_function *function) {
    for (const tn_op *op = function->root; op; op = tn_walk_next(op))
        if (op->kind == TN_KIND_SUSPEND &&
            tn_text_find((tn_text){op->text, op->name.offset}, " tail "))
            return true;
    return false;
}

// Only the switch lowering, which C++ uses, has a header and a promise, and looks at markers. The
// others have the frame's alignment as the second argument of their `coro.id`.
static tn_coroutine describe(const tn_op *begin, uint32_t suspend_count) {
    const tn_function *function = begin->function;
    const tn_llvm_module *module = function->module->format_data;
    const tn_op *id = begin->operand_count ? tn_value_op(tn_op_input(begin, 0)) : NULL;
    tn_coroutine found = {.search_limit = SEARCH_LIMIT, .has_sizes = module->layout.is_known};
    if (!id || !id->role)
        return found;
    bool is_switch = tn_text_is(tn_llvm_callee_name(id), "llvm.coro.id");
    uint32_t align = constant_operand(id, is_switch ? 0 : 1);
    if (is_switch) {
        tn_op *promise = id->operand_count > 1 ? tn_value_op(tn_op_input(id, 1)) : NULL;
        found.header = 2 * module->layout.pointer.size;
        found.index_bytes = suspend_count > 65536 ? 4 : suspend_count > 256 ? 2 : 1;
        found.promise = promise && promise->storage.place == TN_ON_STACK ? promise : NULL;
        align = align == 0 ? found.header : align;
    }
    // With typed pointers, `coro.begin` gives an `i8*`.
    bool is_understood = tn_text_is(begin->results->type, "ptr") && !has_tail_suspend(function);
    found.max_align = align == TN_NONE ? 0 : align;
    found.takes_buffer = is_understood && !module->layout.has_stack_space;
    found.moves_slots = found.takes_buffer && !module->relies_on_identity;
    found.heeds_marks = is_understood && is_switch;
    return found;
}

static tn_layout spill_layout(const tn_function *function, const tn_value *value) {
    tn_type type = tn_llvm_decode_type(function, value);
    return type.kind == TN_TYPE_TOKEN ? (tn_layout){0, 1} : type.layout;
}

static bool keeps_in_frame(const tn_coroutine *coroutine, const tn_slot_facts *slot) {
    if (!coroutine->index_bytes || !slot->has_begin)
        return slot->escapes || slot->uses_cross;
    // It first sinks the start of such a slot's lifetime below that suspend.
    bool crosses = slot->follows_one_suspend ? slot->rest_crosses : slot->scope_crosses;
    return !slot->has_end || crosses || (slot->escapes && slot->restarts);
}

static int most_aligned_first(const void *first, const void *second) {
    const tn_layout *a = first, *b = second;
    if (a->align != b->align)
        return a->align > b->align ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

// The fields of one alignment that have no place yet, the largest first.
typedef struct queue {
    const tn_layout *next, *end;
} queue;

// Each next field is the one that needs the least padding, and of those the most aligned.
static uint64_t frame_size(const tn_coroutine *coroutine, tn_layout *fields, uint32_t count) {
    queue queues[32];
    uint32_t queue_count = 0, align = TN_MAX(coroutine->header / 2, 1);
    uint64_t size = coroutine->header;
    tn_layout promise = coroutine->promise ? tn_slot_layout(coroutine->promise) : (tn_layout){0};
    if (tn_layout_is_known(promise)) {
        size = tn_align_up(size, promise.align) + promise.size;
        align = TN_MAX(align, promise.align);
    }
    qsort(fields, count, sizeof *fields, most_aligned_first);
    for (const tn_layout *field = fields; field < fields + count; field++) {
        if ((field == fields || field->align != field[-1].align) && queue_count < TN_COUNT(queues))
            queues[queue_count++].next = field;
        queues[queue_count - 1].end = field + 1;
        align = TN_MAX(align, field->align);
    }
    for (;;) {
        queue *best = NULL;
        for (queue *q = queues; q < queues + queue_count; q++)
            if (q->next < q->end &&
                (!best || tn_align_up(size, q->next->align) < tn_align_up(size, best->next->align)))
                best = q;
        if (!best)
            return tn_align_up(size, align);
        size = tn_align_up(size, best->next->align) + best->next->size;
        best->next++;
    }
}

const tn_coroutine_rules tn_llvm_corosplit = {describe, spill_layout, keeps_in_frame, frame_size};

// These let LLVM conclude something about all that a pointer is based on, or about all that is ever
// at an address. They may come in with any callee that is inlined later.
bool tn_llvm_relies_on_identity(tn_text module) {
    static const char *const signs[] = {"invariant.group", "!invariant.load", "separate_storage",
                                        "llvm.invariant.start"};
    for (size_t i = 0; i < TN_COUNT(signs); i++)
        if (tn_scan_text(module, tn_text_of(signs[i])))
            return true;
    return false;
}
