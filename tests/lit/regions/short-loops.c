// A loop that maps the elements of a slot is asked to take two vectors in each round.
// RUN: tenure cc clang -O2 --target=x86_64-linux-gnu -S -Rpass=loop-vectorize %s -o %t.s 2>&1 | FileCheck %s
// RUN: tenure cc clang -O2 --target=x86_64-linux-gnu -S -Rpass=loop-vectorize -mllvm -tenure-passes=none %s -o %t.s 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: clang -O2 %s -o %t.plain && %t.plain > %t.expected
// RUN: tenure cc clang -O2 %s -o %t && %t | diff %t.expected -
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(clang-analyzer-*)
__attribute__((noinline)) static void scale(double *restrict out, const double *in, long n,
                                            long step) {
    double *gathered = malloc(n * sizeof *gathered);
    for (long i = 0; i < n; i++)
        gathered[i] = in[i * step];
    // CHECK-DAG: :[[@LINE+2]]:{{.*}} interleaved count: 2
    // PLAIN: :[[@LINE+1]]:{{.*}} interleaved count: 1
    for (long i = 0; i < n; i++)
        out[i] = gathered[i] / (gathered[i] + 1) / in[0];
    // CHECK-DAG: :[[@LINE+2]]:{{.*}} interleaved count: 1
#pragma clang loop interleave_count(1)
    for (long i = 0; i < n; i++)
        out[i] += gathered[i] / in[0];
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} interleaved count: 1
    for (long i = 0; i < n; i++)
        out[i] = out[i] / (out[i] + 1) / in[0];
    free(gathered);
}
// NOLINTEND(clang-analyzer-*)

int main(int count, char **words) {
    double in[32], out[8];
    for (int i = 0; i < 32; i++)
        in[i] = i + count + !words;
    for (volatile long n = 1; n <= 8; n++) {
        scale(out, in, n, count + 1);
        printf("%a %a\n", out[0], out[n - 1]);
    }
}
