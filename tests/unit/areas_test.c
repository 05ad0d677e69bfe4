// The pool of areas.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <pthread.h>
#include <string.h>
#include <tenure/areas.h>

static void areas_are_aligned_and_apart_until_the_pool_is_full(void **state) {
    enum { BYTES = 16000 };
    char *areas[32];
    size_t count = 0;
    (void)state;
    while ((areas[count] = tn_area_take(BYTES))) {
        assert_int_equal((uintptr_t)areas[count] % 64, 0);
        memset(areas[count], (int)count, BYTES);
        assert_true(++count < 32);
    }
    assert_int_equal(count, 16);
    tn_area_give(NULL, BYTES);
    while (count-- > 0) {
        assert_int_equal(areas[count][BYTES - 1], count);
        tn_area_give(areas[count], BYTES);
    }
    char *again = tn_area_take(BYTES);
    assert_ptr_equal(again, areas[0]);
    tn_area_give(again, BYTES);
}

static void an_area_stays_whole_when_an_older_one_is_given_back(void **state) {
    char *first = tn_area_take(100), *second = tn_area_take(100);
    (void)state;
    tn_area_give(first, 100);
    char *third = tn_area_take(300);
    assert_true(third >= second + 100);
    tn_area_give(second, 100);
    tn_area_give(third, 300);
    assert_ptr_equal(tn_area_take(8), first);
    tn_area_give(first, 8);
}

static void *take(void *unused) {
    (void)unused;
    return tn_area_take(100);
}

static void an_area_outlives_its_thread(void **state) {
    pthread_t thread;
    void *area = NULL, *own = tn_area_take(100);
    (void)state;
    assert_int_equal(pthread_create(&thread, NULL, take, NULL), 0);
    assert_int_equal(pthread_join(thread, &area), 0);
    memset(area, 1, 100);
    tn_area_give(area, 100);
    void *next = tn_area_take(100);
    assert_ptr_not_equal(next, own);
    tn_area_give(next, 100);
    tn_area_give(own, 100);
}

static void a_region_reuses_released_objects_until_it_is_full(void **state) {
    enum { CODE = TN_HEADER_COUNT | TN_HEADER_DATA << 3 | TN_HEADER_SIZE << 6 };
    void *region = tn_region_open();
    uint64_t *objects[16];
    (void)state;
    assert_null(tn_region_make(NULL, 8, CODE));
    assert_null(tn_region_make(region, 1025, CODE));
    for (size_t i = 0; i < 16; i++) {
        objects[i] = tn_region_make(region, 1024, CODE);
        assert_int_equal(objects[i][1] % 64, 0);
        assert_int_equal(objects[i][2], 1024);
        assert_true(i == 0 || (uintptr_t)objects[i] >= objects[i - 1][1] + 1024);
    }
    assert_null(tn_region_make(region, 8, CODE));
    assert_true(--objects[3][0] > 0);
    assert_ptr_equal(tn_region_make(region, 8, CODE), objects[3]);
    tn_region_close(region);
}

static void an_offer_is_claimed_once(void **state) {
    void *region = tn_region_open();
    (void)state;
    tn_region_offer(region);
    assert_ptr_equal(tn_region_claim(), region);
    assert_null(tn_region_claim());
    tn_region_close(region);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(areas_are_aligned_and_apart_until_the_pool_is_full),
        cmocka_unit_test(an_area_stays_whole_when_an_older_one_is_given_back),
        cmocka_unit_test(an_area_outlives_its_thread),
        cmocka_unit_test(a_region_reuses_released_objects_until_it_is_full),
        cmocka_unit_test(an_offer_is_claimed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
