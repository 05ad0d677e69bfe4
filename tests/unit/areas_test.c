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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(areas_are_aligned_and_apart_until_the_pool_is_full),
        cmocka_unit_test(an_area_stays_whole_when_an_older_one_is_given_back),
        cmocka_unit_test(an_area_outlives_its_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
