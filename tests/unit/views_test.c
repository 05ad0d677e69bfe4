// The test of overlap, against one that looks at every pair of elements.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <tenure/views.h>

static bool allows(ptrdiff_t distance, ptrdiff_t written_bytes, ptrdiff_t read_bytes,
                   ptrdiff_t rank, const ptrdiff_t *axes) {
    static const char storage[128];
    return tn_views_allow_any_order(storage + 64, storage + 64 + distance, written_bytes,
                                    read_bytes, rank, axes);
}

static ptrdiff_t pick(uint64_t *seed, ptrdiff_t low, ptrdiff_t high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (ptrdiff_t)(*seed >> 33) % (high - low + 1);
}

static ptrdiff_t offset(const ptrdiff_t *axes, ptrdiff_t element, int view) {
    return element / axes[3] * axes[1 + view] + element % axes[3] * axes[4 + view];
}

static bool reads_what_another_element_writes(ptrdiff_t distance, ptrdiff_t written_bytes,
                                              ptrdiff_t read_bytes, const ptrdiff_t *axes) {
    for (ptrdiff_t i = 0; i < axes[0] * axes[3]; i++)
        for (ptrdiff_t j = 0; j < axes[0] * axes[3]; j++) {
            ptrdiff_t written = offset(axes, i, 0), read = distance + offset(axes, j, 1);
            if (i != j && read < written + written_bytes && written < read + read_bytes)
                return true;
        }
    return false;
}

static void no_conflict_is_missed(void **state) {
    uint64_t seed = 1;
    int allowed = 0;
    (void)state;
    for (int round = 0; round < 200000; round++) {
        ptrdiff_t written_bytes = pick(&seed, 1, 2), read_bytes = pick(&seed, 1, 2), axes[6];
        ptrdiff_t distance = pick(&seed, 0, 2) ? pick(&seed, -12, 12) : 0;
        for (ptrdiff_t *axis = axes; axis < axes + 6; axis += 3) {
            axis[0] = pick(&seed, 0, 4);
            axis[1] = pick(&seed, -12, 12);
            axis[2] = pick(&seed, 0, 2) ? axis[1] : pick(&seed, -12, 12);
        }
        if (allows(distance, written_bytes, read_bytes, 2, axes)) {
            assert_false(
                reads_what_another_element_writes(distance, written_bytes, read_bytes, axes));
            allowed += axes[0] > 1 && axes[3] > 1;
        }
    }
    assert_true(allowed > 1000);
}

static void columns_blocks_and_the_same_view_are_free(void **state) {
    const ptrdiff_t column[] = {10, 80, 80}, block[] = {10, 80, 80, 5, 8, 8};
    (void)state;
    assert_true(allows(-8, 8, 8, 1, column));
    assert_true(allows(40, 8, 8, 2, block));
    assert_true(allows(0, 8, 8, 2, block));
    assert_false(allows(32, 8, 8, 2, block));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_conflict_is_missed),
                                       cmocka_unit_test(columns_blocks_and_the_same_view_are_free)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
