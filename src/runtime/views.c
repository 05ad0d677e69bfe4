// See <tenure/views.h>.
#include <stdlib.h>
#include <tenure/views.h>

enum { EXTENT, WRITTEN, READ, NUMBERS_PER_AXIS };

typedef struct views {
    ptrdiff_t rank;
    const ptrdiff_t *axes;
} views;

static ptrdiff_t extent(views v, ptrdiff_t axis) { return v.axes[NUMBERS_PER_AXIS * axis]; }

// An axis of one element leads nowhere, whatever its stride.
static ptrdiff_t stride(views v, ptrdiff_t axis, int which) {
    return extent(v, axis) > 1 ? v.axes[NUMBERS_PER_AXIS * axis + which] : 0;
}

// Each axis must step over all that the axes with smaller steps cover.
static bool has_distinct_elements(views v, ptrdiff_t item_bytes) {
    for (ptrdiff_t axis = 0; axis < v.rank; axis++) {
        ptrdiff_t step = labs(stride(v, axis, WRITTEN)), covered = item_bytes;
        for (ptrdiff_t other = 0; other < v.rank; other++) {
            ptrdiff_t smaller = labs(stride(v, other, WRITTEN));
            covered += other != axis && smaller <= step ? smaller * (extent(v, other) - 1) : 0;
        }
        if (extent(v, axis) > 1 && step < covered)
            return false;
    }
    return true;
}

typedef struct range {
    ptrdiff_t start, end;
} range;

// The bytes that a view covers, if addresses that differ by `period` count as one.
static range cover(views v, int which, range bytes, ptrdiff_t period) {
    for (ptrdiff_t axis = 0; axis < v.rank; axis++) {
        ptrdiff_t step = stride(v, axis, which);
        if (step != period && step % period)
            *(step < 0 ? &bytes.start : &bytes.end) += step * (extent(v, axis) - 1);
    }
    return bytes;
}

bool tn_views_allow_any_order(const void *written, const void *read, ptrdiff_t written_item_bytes,
                              ptrdiff_t read_item_bytes, ptrdiff_t rank, const ptrdiff_t *axes) {
    views v = {rank, axes};
    ptrdiff_t distance = (ptrdiff_t)((uintptr_t)read - (uintptr_t)written);
    bool are_same = distance == 0 && written_item_bytes == read_item_bytes;
    for (ptrdiff_t axis = 0; axis < rank; axis++) {
        if (extent(v, axis) == 0)
            return true;
        are_same &= stride(v, axis, WRITTEN) == stride(v, axis, READ);
    }
    if (are_same)
        return has_distinct_elements(v, written_item_bytes);
    // Two columns, say, take different bytes of each row.
    for (ptrdiff_t axis = 0; axis < rank; axis++) {
        ptrdiff_t period = labs(stride(v, axis, WRITTEN));
        if (!period || period <= written_item_bytes)
            continue;
        range a = cover(v, WRITTEN, (range){0, written_item_bytes}, period);
        range b = cover(v, READ, (range){distance, distance + read_item_bytes}, period);
        ptrdiff_t gap = (b.start - a.start) % period;
        gap += gap < 0 ? period : 0;
        if (gap >= a.end - a.start && gap + b.end - b.start <= period)
            return true;
    }
    return false;
}
