// The counters of a measured run.
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <tenure/tally.h>

enum { THREADS = 4, ROUNDS = 20000, SITES = 5, ENTRIES = 64 };

static tn_tally shared[ENTRIES];

static void *add_many(void *call) {
    tn_tally_set_call(*(uint32_t *)call);
    for (uint32_t round = 0; round < ROUNDS; round++)
        tn_tally_add(shared, ENTRIES, 1 + round % SITES, 1 + round / SITES);
    return NULL;
}

static void threads_lose_nothing_and_have_their_own_calls(void **state) {
    const uint64_t each = ROUNDS / SITES;
    pthread_t threads[THREADS];
    uint32_t calls[THREADS] = {7, 7, 8, 8}, used = 0;
    (void)state;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_many, &calls[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (const tn_tally *entry = shared; entry < shared + ENTRIES; entry++) {
        used += entry->key != 0;
        assert_int_equal(entry->count, entry->key ? 2 * each : 0);
        assert_int_equal(entry->bytes, entry->key ? each * (each + 1) : 0);
        assert_int_equal(entry->largest, entry->key ? each : 0);
    }
    assert_int_equal(used, 2 * SITES);
    assert_int_equal(tn_tally_set_call(0), 0);
}

static void a_full_table_still_counts(void **state) {
    tn_tally table[3] = {{0}};
    (void)state;
    for (uint32_t site = 1; site <= SITES; site++)
        tn_tally_add(table, 3, site, 8);
    assert_int_equal(table[0].key, 0);
    assert_int_equal(table[0].count, SITES - 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_lose_nothing_and_have_their_own_calls),
        cmocka_unit_test(a_full_table_still_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
