// A variable's record stands before an `invoke` that gives way to a slot, beside a region.
// RUN: tenure cc clang++ -O2 -g -mllvm -tenure-check -Rpass=tenure %s -o %t 2>&1 | FileCheck %s
// RUN: tenure cc clang++ -O2 -g %s -o %t && %t
// RUN: tenure cc clang++ -O2 -g -flto -fuse-ld=lld %s -o %t && %t
#include <vector>

[[gnu::noinline]] static int pick(unsigned n) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} region
    std::vector<int> sized(n + 4);
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stack
    std::vector<int> fixed(4);
    sized[n] = 7;
    fixed[n & 3] = sized[1];
    return fixed[1];
}

int main(int count, char **) { return pick(static_cast<unsigned>(count)) != 7; }
