// A loop that calls unseen code gets an area, which is given back when an exception passes.
// RUN: tenure cc clang++ -O2 -mllvm -tenure-check -mllvm -tenure-passes=temporaries -Rpass=tenure -Rpass-missed=tenure %s -o %t -Wl,--wrap=malloc 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=OUT
// RUN: tenure cc clang++ -O2 -mllvm -tenure-check %s -o %t.regions -Wl,--wrap=malloc
// RUN: %t.regions | FileCheck %s --check-prefix=OUT
// RUN: tenure cc clang++ -O2 -g -fPIC -shared %s -o %t.so
// RUN: tenure cc clang++ -O2 --target=x86_64-pc-freebsd -S %s -o - | not grep tenure.charge
extern "C" {
void *malloc(__SIZE_TYPE__), free(void *), *__real_malloc(__SIZE_TYPE__);
int printf(const char *, ...);
}
static long allocations;
extern "C" void *__wrap_malloc(__SIZE_TYPE__ size) { return allocations++, __real_malloc(size); }

static long checked(long number) {
    if (number < 0)
        throw number;
    return number;
}
long (*volatile unseen)(long) = checked;

[[gnu::noinline]] long in_loop(int count, long last) {
    long total = 0;
    for (int round = 0; round < count; round++) {
        // CHECK-DAG: areas.cpp:[[@LINE+1]]:{{.*}} moved to an area
        long *cells = (long *)malloc(count * sizeof(long));
        for (int i = 0; i < count; i++)
            cells[i] = i * round;
        total += cells[unseen(round)];
        free(cells);
    }
    return total + unseen(last);
}

// The area must outlive each end of the variable-length array.
[[gnu::noinline]] long beside_an_array(int count) {
    long total = 0;
    {
        volatile char first[count];
        first[0] = 1;
        total += unseen(first[0]);
    }
    for (int round = 0; round < count; round++) {
        // CHECK-DAG: areas.cpp:[[@LINE+1]]:{{.*}} moved to an area
        long *cells = (long *)malloc(count * sizeof(long));
        for (int i = 0; i < count; i++)
            cells[i] = i + round;
        total += cells[unseen(round)] + in_loop(count, 0);
        free(cells);
    }
    return total;
}

[[gnu::noinline]] long once(int count) {
    // CHECK-DAG: areas.cpp:[[@LINE+1]]:{{.*}} it runs once
    long *cells = (long *)malloc(count * sizeof(long));
    for (int i = 0; i < count; i++)
        cells[i] = i;
    long found = cells[unseen(1)];
    free(cells);
    return found;
}

[[gnu::noinline]] long then_jumps(int count) {
    long total = 0;
    for (int round = 0; round < count; round++) {
        // CHECK-DAG: areas.cpp:[[@LINE+1]]:{{.*}} must stay a tail call
        long *cells = (long *)malloc(count * sizeof(long));
        for (int i = 0; i < count; i++)
            cells[i] = i;
        total += cells[unseen(round)];
        free(cells);
    }
    return unseen(total);
}

int main(int count, char **) {
    for (int i = 0; i < 20; i++)
        try {
            in_loop(count + 7, -1);
        } catch (long) {
        }
    long total = in_loop(count + 7, 0) + beside_an_array(count + 7);
    // OUT: 1317 0
    printf("%ld %ld\n", total, allocations);
}
