// C++ lets a compiler leave out only the calls that a `new` expression makes.
// RUN: tenure cc clang++ -O2 -c -Rpass=tenure -Rpass-missed=tenure -fno-caret-diagnostics %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=moved
#include <new>

long direct(long n) {
    // CHECK: direct.cpp:[[@LINE+1]]:{{.*}} is not built in at this call
    auto *squares = static_cast<long *>(::operator new(n * sizeof(long)));
    for (long i = 0; i < n; i++)
        squares[i] = i * i;
    long middle = squares[n / 2]; // NOLINT(clang-analyzer-core.*): n is above 0
    ::operator delete(squares);
    return middle;
}
