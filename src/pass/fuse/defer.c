// Chooses the arrays of one block that are not stored, but computed in the loops that read them.
//
// A backward scan knows each array's readers, and asks whether deferring it is right and pays. A
// forward scan then knows its leaves, and asks whether keeping those alive raises the heap's peak.
// An array that fails there is stored, which changes the answers for others, so both scans repeat.
#include "pass/fuse/fuse.h"

// Work is counted in additions. A call into a maths library is costly.
enum { COSTLY_WORK = 32, DIVISION_WORK = 8, MAX_REPEATED_WORK = 8, WORK_PER_LOAD = 3 };
enum { MAX_WASTED_WORK = 10 }; // On an element that a mask leaves out.
enum { MAX_READINGS = 8, MAX_DEPTH = 32, MAX_LEAVES = 64, MAX_ROUNDS = 16 };

// The nearest operations below the one that the backward scan is at.
typedef struct hazards {
    const tn_op *unknown;
    const tn_op *writes[TN_ORIGIN_BITS];
    TN_VEC(const tn_op *) releases; // All of values that may be lenders, the nearest last.
} hazards;

bool tn_is_copy_onto_itself(const tn_op *op) {
    if (tn_array_role_of(op) != TN_ARRAY_STORE)
        return false;
    const tn_op *to = tn_value_op(tn_op_input(op, 0)), *from = tn_value_op(tn_op_input(op, 1));
    return to && from && to->block == op->block && from->block == op->block &&
           tn_array_role_of(to) == TN_ARRAY_SLICE && to->role == from->role &&
           tn_op_input(to, 0) == tn_op_input(from, 0) && tn_op_input(to, 1) == tn_op_input(from, 1);
}

static bool is_deferred(const tn_fuser *f, const tn_op *op) {
    return op->result_count && tn_array_of(f, op->results)->is_deferred;
}

bool tn_may_be_deferred(const tn_op *op) {
    tn_array_role role = tn_array_role_of(op);
    return (role >= TN_ARRAY_MAP && role <= TN_ARRAY_CHECKED_MAP) || role == TN_ARRAY_SLICE;
}

static uint32_t work_of(const tn_op *op) { return op->role->amount.size ? op->amount : 0; }

// An operand that is read in step counts. A gather's table does not.
static uint32_t streams_of(const tn_op *op) {
    return op->operand_count - (tn_array_role_of(op) == TN_ARRAY_GATHER);
}

// Whether it must not be computed under a broadcast that shows only at run time. One of a column or
// a row is common, and one of a single element is not.
static bool is_costly(const tn_op *op) {
    tn_array_type type;
    bool has_rows = tn_decode_array(op->function, op->results, &type) && type.rank > 1;
    uint32_t work = work_of(op);
    return work >= COSTLY_WORK ||
           (has_rows && work >= DIVISION_WORK && work > WORK_PER_LOAD * (uint64_t)streams_of(op));
}

static void refuse(tn_array *array, tn_reason reason, const tn_op *cause, const tn_value *other) {
    if (array->is_deferred)
        array->why_stored = (tn_remark_draft){reason, .cause = cause, .other = other};
    array->is_deferred = false;
}

// ---- Backwards

static const tn_op *later(const tn_fuser *f, const tn_op *a, const tn_op *b) {
    return !a || (b && tn_position(f, b) > tn_position(f, a)) ? b : a;
}

static tn_status add_reading(const tn_fuser *f, tn_array *array, tn_reading reading) {
    array->last_loop = later(f, array->last_loop, reading.loop);
    TN_EACH (known, array->readings)
        if (known->loop == reading.loop && known->slices == reading.slices)
            return TN_OK;
    if (array->readings.count == MAX_READINGS)
        refuse(array, TN_REASON_READ_TOO_OFTEN, reading.loop, NULL);
    else
        TN_PUSH(f->arena, array->readings, reading);
    return TN_OK;
}

static void note_broadcast(const tn_fuser *f, tn_array *array, const tn_use *use) {
    const tn_op *reader = use->owner;
    tn_array_role role = tn_array_role_of(reader);
    if (role == TN_ARRAY_SLICE || role == TN_ARRAY_REDUCE || role == TN_ARRAY_FILTER)
        return;
    bool writes = tn_array_role_writes(role);
    tn_array_type own, whole;
    if (!tn_decode_array(f->pass->function, use->value, &own) ||
        !tn_decode_array(f->pass->function, writes ? tn_op_input(reader, 0) : reader->results,
                         &whole) ||
        whole.wide & ~own.wide)
        array->spreads = reader;
    // Any axis may have one element at run time. A host looks for that before it writes.
    for (uint32_t i = role == TN_ARRAY_GATHER; !writes && i < reader->operand_count; i++)
        if (tn_op_input(reader, i) != use->value)
            array->may_spread = reader;
}

static tn_status inherit_readings(const tn_fuser *f, tn_array *array, const tn_op *reader) {
    const tn_array *next = tn_array_of(f, reader->results);
    bool is_slice = tn_array_role_of(reader) == TN_ARRAY_SLICE;
    array->depth = TN_MAX(array->depth, next->depth + 1);
    array->spreads = array->spreads ? array->spreads : next->spreads;
    array->may_spread = array->may_spread ? array->may_spread : next->may_spread;
    array->last_user = later(f, array->last_user, is_slice ? next->last_user : NULL);
    array->last_loop = later(f, array->last_loop, next->last_loop);
    TN_EACH (reading, next->readings) {
        uint64_t slices = (reading->slices + reader->id + 1) * UINT64_C(0x9e3779b97f4a7c15);
        TN_TRY(add_reading(f, array,
                           (tn_reading){reading->loop, is_slice ? slices : reading->slices}));
    }
    return TN_OK;
}

static tn_status note_reader(const tn_fuser *f, const tn_op *op, const tn_use *use) {
    tn_array *array = tn_array_of(f, op->results);
    const tn_op *reader = use->owner;
    tn_array_role role = tn_array_role_of(reader);
    bool is_sliced = role == TN_ARRAY_SLICE && use == reader->operands;
    if (role == TN_ARRAY_RELEASE || (role == TN_ARRAY_MEASURE && reader->block == op->block))
        return TN_OK;
    if (reader->block != op->block || reader->kind == TN_KIND_BRANCH)
        refuse(array, TN_REASON_LIVES_PAST_BRANCH, reader, NULL);
    else if (!is_sliced && !tn_array_role_streams(role, tn_use_index(use)))
        refuse(array, TN_REASON_NEEDED_IN_MEMORY, reader, NULL);
    else if (is_sliced && !is_deferred(f, reader))
        refuse(array, tn_array_of(f, reader->results)->why_stored.reason,
               tn_array_of(f, reader->results)->why_stored.cause, NULL);
    if (!array->is_deferred)
        return TN_OK;
    array->last_user = later(f, array->last_user, reader);
    note_broadcast(f, array, use);
    if (is_deferred(f, reader))
        return inherit_readings(f, array, reader);
    // A filter that is stored counts its elements first.
    if (role == TN_ARRAY_FILTER && use != reader->operands)
        TN_TRY(add_reading(f, array, (tn_reading){reader, 1}));
    return add_reading(f, array, (tn_reading){reader, 0});
}

static bool is_operand_family(const tn_fuser *f, const tn_op *op, const tn_value *value) {
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (tn_family_of(f, tn_op_input(op, i)) == tn_family_of(f, value))
            return true;
    return false;
}

// The first release before position `end` that may free what a borrowed operand points into.
static const tn_op *find_release(const tn_fuser *f, const tn_op *op, const hazards *below,
                                 uint32_t end) {
    for (uint32_t i = below->releases.count; i-- > 0;) {
        const tn_op *release = below->releases.items[i];
        if (tn_position(f, release) >= end)
            break;
        if (!is_operand_family(f, op, tn_op_input(release, 0)))
            return release;
    }
    return NULL;
}

// A write by the last loop itself is for the host to test at run time.
static void check_operands(const tn_fuser *f, const tn_op *op, const hazards *below) {
    tn_array *array = tn_array_of(f, op->results);
    const tn_op *last = later(f, array->last_loop, array->last_user);
    uint32_t end = last ? tn_position(f, last) : 0;
    if (below->unknown && tn_position(f, below->unknown) < end)
        refuse(array, TN_REASON_UNKNOWN_BEFORE_READER, below->unknown, NULL);
    for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++) {
        const tn_array *operand = tn_array_of(f, use->value);
        const tn_op *release = operand->may_be_borrowed ? find_release(f, op, below, end) : NULL;
        if (release)
            refuse(array, TN_REASON_OPERAND_FREED, release, use->value);
        for (uint64_t bits = operand->origins; bits; bits &= bits - 1) {
            const tn_op *write = below->writes[__builtin_ctzll(bits)];
            if (write && tn_position(f, write) < end)
                refuse(array, TN_REASON_OPERAND_WRITTEN, write, use->value);
        }
    }
}

static void check_cost(const tn_fuser *f, const tn_op *op) {
    tn_array *array = tn_array_of(f, op->results);
    uint64_t times = array->readings.count, work = work_of(op), streams = streams_of(op);
    if (array->spreads && op->operand_count + work > 0)
        refuse(array, TN_REASON_BROADCAST, array->spreads, NULL);
    if (array->may_spread && is_costly(op))
        refuse(array, TN_REASON_MAY_BE_BROADCAST, array->may_spread, NULL);
    // Storing reads each operand once and the result each time. A store counts as two reads.
    // A stored filter may be far shorter than its operands.
    if (times > 1 &&
        (tn_array_role_of(op) == TN_ARRAY_FILTER || times * streams > streams + 2 + times ||
         (times - 1) * work > MAX_REPEATED_WORK))
        refuse(array, TN_REASON_READ_TOO_OFTEN, array->last_loop, NULL);
    if (array->depth >= MAX_DEPTH)
        refuse(array, TN_REASON_FORMULA_TOO_LONG, NULL, NULL);
}

static tn_status examine(const tn_fuser *f, const tn_op *op, const hazards *below) {
    tn_array *array = tn_array_of(f, op->results);
    array->is_deferred = true;
    array->readings.count = array->depth = 0;
    array->last_loop = array->last_user = array->spreads = array->may_spread = NULL;
    if (op->results->flags & TN_VALUE_PINNED)
        refuse(array, TN_REASON_NEEDED_IN_MEMORY, NULL, NULL);
    for (const tn_use *use = op->results->uses; use && array->is_deferred; use = use->next)
        TN_TRY(note_reader(f, op, use));
    if (tn_array_role_of(op) == TN_ARRAY_SLICE)
        return TN_OK;
    if (tn_array_role_of(op) == TN_ARRAY_CHECKED_MAP)
        refuse(array, TN_REASON_ELEMENT_MAY_FAIL, NULL, NULL);
    check_operands(f, op, below);
    check_cost(f, op);
    if (array->veto.reason)
        refuse(array, array->veto.reason, array->veto.cause, NULL);
    return TN_OK;
}

static tn_status scan_backwards(const tn_fuser *f, const tn_block *block) {
    hazards below = {0};
    for (const tn_op *op = block->last; op; op = op->previous) {
        tn_array_role role = tn_array_role_of(op);
        if (tn_may_be_deferred(op))
            TN_TRY(examine(f, op, &below));
        if (role == TN_ARRAY_RELEASE && tn_array_of(f, tn_op_input(op, 0))->may_be_lender)
            TN_PUSH(f->arena, below.releases, op);
        if (!role && !tn_op_is_pure(op))
            below.unknown = op;
        if (tn_array_role_writes(role) && !tn_is_copy_onto_itself(op))
            for (uint64_t bits = tn_array_of(f, tn_op_input(op, 0))->origins; bits;
                 bits &= bits - 1)
                below.writes[__builtin_ctzll(bits)] = op;
    }
    // So far, a slice is deferred if its readers would allow that.
    for (const tn_op *op = block->first; op; op = op->next)
        if (tn_array_role_of(op) == TN_ARRAY_SLICE)
            tn_array_of(f, op->results)->is_deferred &=
                tn_array_of(f, tn_op_input(op, 0))->is_deferred;
    return TN_OK;
}

// ---- Forwards

static tn_status add_leaf(const tn_fuser *f, tn_leaves *leaves, tn_leaf leaf) {
    TN_EACH (known, *leaves)
        if (known->value == leaf.value) {
            known->is_in_step &= leaf.is_in_step;
            return TN_OK;
        }
    TN_PUSH(f->arena, *leaves, leaf);
    return TN_OK;
}

tn_status tn_find_leaves(const tn_fuser *f, const tn_op *op, tn_leaves *out) {
    tn_array_role role = tn_array_role_of(op);
    uint32_t end = role == TN_ARRAY_SLICE ? 1 : op->operand_count;
    for (uint32_t i = tn_array_role_writes(role); i < end; i++) {
        const tn_array *operand = tn_array_of(f, tn_op_input(op, i));
        bool is_in_step = tn_array_role_streams(role, i);
        if (!operand->is_deferred)
            TN_TRY(add_leaf(f, out, (tn_leaf){tn_op_input(op, i), is_in_step}));
        for (uint32_t j = 0; operand->is_deferred && j < operand->leaves.count; j++) {
            tn_leaf leaf = operand->leaves.items[j];
            TN_TRY(add_leaf(f, out, (tn_leaf){leaf.value, leaf.is_in_step && is_in_step}));
        }
    }
    return TN_OK;
}

// Has the filters behind a masked `value` stored, or any other value itself. Gives false.
static bool store_for(const tn_fuser *f, const tn_op *reader, const tn_value *value) {
    tn_array *array = tn_array_of(f, value);
    if (!array->mask || tn_array_role_of(value->op) == TN_ARRAY_FILTER) {
        array->veto = (tn_remark_draft){TN_REASON_NEEDED_IN_MEMORY, .cause = reader};
    } else {
        for (uint32_t i = 0; i < value->op->operand_count; i++)
            if (tn_array_of(f, tn_op_input(value->op, i))->mask)
                store_for(f, reader, tn_op_input(value->op, i));
    }
    array->mask = NULL;
    return false;
}

// See tn_array_role_streams. For a reduction, a map is also computed where the mask is false.
static bool can_read_masked(const tn_fuser *f, const tn_op *op, const tn_use *use) {
    const tn_value *mask = tn_array_of(f, use->value)->mask;
    tn_array_role role = tn_array_role_of(op);
    if (role == TN_ARRAY_MASKED_STORE)
        return tn_array_of(f, tn_op_input(op, 2))->mask == tn_op_input(op, 1) &&
               (!mask || tn_use_index(use) == 2);
    if (!mask || role != TN_ARRAY_MAP)
        return !mask || role == TN_ARRAY_REDUCE || role == TN_ARRAY_RELEASE;
    const tn_array *array = tn_array_of(f, op->results);
    bool is_stored = array->last_loop && tn_array_role_writes(tn_array_role_of(array->last_loop));
    bool can = array->is_deferred && (is_stored || array->masked_work <= MAX_WASTED_WORK);
    for (uint32_t i = 0; i < op->operand_count; i++)
        can &= tn_array_of(f, tn_op_input(op, i))->mask == mask;
    return can;
}

static uint64_t masked_work_of(const tn_fuser *f, const tn_op *op) {
    uint64_t work = work_of(op);
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (tn_array_of(f, tn_op_input(op, i))->mask)
            work += tn_array_of(f, tn_op_input(op, i))->masked_work;
    return TN_MIN(work, COSTLY_WORK);
}

// Gives false if it has changed a decision.
static bool settle_masks(const tn_fuser *f, const tn_block *block) {
    bool is_settled = true;
    for (const tn_op *op = block->first; op; op = op->next) {
        if (tn_may_be_deferred(op))
            tn_array_of(f, op->results)->masked_work = masked_work_of(f, op);
        for (const tn_use *use = op->operands; use < op->operands + op->operand_count; use++)
            if (tn_array_of(f, use->value)->is_deferred && tn_value_block(use->value) == block &&
                !can_read_masked(f, op, use))
                is_settled = store_for(f, op, use->value);
        if (!tn_may_be_deferred(op))
            continue;
        const tn_value **mask = &tn_array_of(f, op->results)->mask;
        *mask = !is_deferred(f, op) || !op->operand_count ? NULL
                : tn_array_role_of(op) == TN_ARRAY_FILTER
                    ? tn_op_input(op, 1)
                    : tn_array_of(f, tn_op_input(op, 0))->mask;
    }
    return is_settled;
}

// A write goes through a temporary if its destination turns out to overlap what it reads.
static bool may_allocate(const tn_fuser *f, const tn_op *op, const tn_leaves *leaves) {
    tn_array_role role = tn_array_role_of(op);
    if (!tn_array_role_writes(role))
        return tn_array_role_allocates(role) && op->result_count && !is_deferred(f, op);
    TN_EACH (leaf, *leaves)
        if (tn_array_of(f, leaf->value)->origins & tn_array_of(f, tn_op_input(op, 0))->origins)
            return !tn_is_copy_onto_itself(op);
    return false;
}

// Whether the leaves that would have been freed before the allocation at `position` are certain to
// be no larger than the result of `op`, whose place they take.
static bool leaves_fit(const tn_fuser *f, const tn_op *op, uint32_t position) {
    tn_array_type own, type;
    uint32_t bytes = 0;
    TN_EACH (leaf, tn_array_of(f, op->results)->leaves) {
        const tn_array *array = tn_array_of(f, leaf->value);
        if (tn_is_only_given(array) || tn_family_of(f, leaf->value)->last_use >= position)
            continue;
        if (!array->is_sole || !leaf->is_in_step || tn_array_of(f, op->results)->mask ||
            !tn_decode_array(f->pass->function, leaf->value, &type))
            return false;
        bytes += type.element_bytes;
    }
    return tn_decode_array(f->pass->function, op->results, &own) && bytes <= own.element_bytes;
}

// `allocations` has, for each position, that of the last allocation up to there.
static tn_status scan_forwards(const tn_fuser *f, const tn_block *block, uint32_t *allocations,
                               bool *is_settled) {
    for (const tn_op *op = block->first; op; op = op->next) {
        tn_array *array = is_deferred(f, op) ? tn_array_of(f, op->results) : NULL;
        tn_leaves read = {0};
        if (array || tn_array_role_writes(tn_array_role_of(op)))
            TN_TRY(tn_find_leaves(f, op, &read));
        uint32_t position = tn_position(f, op);
        allocations[position] = may_allocate(f, op, &read) ? position : allocations[position - 1];
        if (!array)
            continue;
        array->leaves = read;
        array->is_costly = is_costly(op);
        for (uint32_t i = 0; i < op->operand_count; i++) {
            const tn_array *operand = tn_array_of(f, tn_op_input(op, i));
            array->is_costly |= operand->is_deferred && operand->is_costly;
        }
        if (read.count > MAX_LEAVES) {
            array->veto.reason = TN_REASON_FORMULA_TOO_LONG;
            array->is_deferred = *is_settled = false;
        }
    }
    for (const tn_op *op = block->first; op; op = op->next) {
        tn_array *array = is_deferred(f, op) ? tn_array_of(f, op->results) : NULL;
        if (!array || !array->last_user || tn_array_role_of(op) == TN_ARRAY_SLICE)
            continue;
        // The temporary of a write would be this very array.
        bool is_written = tn_array_role_writes(tn_array_role_of(array->last_user));
        uint32_t last = allocations[tn_position(f, array->last_user) - is_written];
        if (last > tn_position(f, op) && !leaves_fit(f, op, last)) {
            array->veto.reason = TN_REASON_RAISES_PEAK;
            *is_settled = false;
        }
    }
    return TN_OK;
}

tn_status tn_choose_deferred(tn_fuser *f, const tn_block *block) {
    uint32_t *allocations;
    bool is_settled = !block->last;
    TN_NEW(f->arena, allocations, is_settled ? 1 : tn_position(f, block->last) + 1);
    for (uint32_t round = 0; !is_settled; round++) {
        for (const tn_op *op = block->first; round == MAX_ROUNDS && op; op = op->next)
            if (tn_may_be_deferred(op))
                tn_array_of(f, op->results)->veto.reason = TN_REASON_FORMULA_TOO_LONG;
        TN_TRY(scan_backwards(f, block));
        is_settled = settle_masks(f, block);
        if (is_settled)
            TN_TRY(scan_forwards(f, block, allocations, &is_settled));
    }
    return TN_OK;
}
