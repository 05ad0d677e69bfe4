// A buffer that a loop's condition makes is freed in the body, or after the last round.
// RUN: %optimised | FileCheck %s
// RUN: tenure %s | %run-mlir | FileCheck %s --check-prefix=OUT

// CHECK-LABEL: @halvings(
// CHECK: memref.alloca
// CHECK-NOT: memref.dealloc
func.func @halvings(%start: i64) -> i64 {
  %one = arith.constant 1 : i64
  %last = scf.while (%rest = %start) : (i64) -> memref<i64> {
    %state = memref.alloc() : memref<i64>
    memref.store %rest, %state[] : memref<i64>
    %more = arith.cmpi sgt, %rest, %one : i64
    scf.condition(%more) %state : memref<i64>
  } do {
  ^bb0(%seen: memref<i64>):
    %rest = memref.load %seen[] : memref<i64>
    memref.dealloc %seen : memref<i64>
    %half = arith.shrui %rest, %one : i64
    scf.yield %half : i64
  }
  %left = memref.load %last[] : memref<i64>
  memref.dealloc %last : memref<i64>
  return %left : i64
}

// The free cannot tell this buffer from the caller's.
// CHECK-LABEL: @or_the_callers(
// CHECK: memref.alloc()
// CHECK: memref.dealloc
func.func @or_the_callers(%given: memref<i64>, %which: i1, %n: i64) -> i64 {
  %own = memref.alloc() : memref<i64>
  memref.store %n, %own[] : memref<i64>
  %either = arith.select %which, %own, %given : memref<i64>
  %got = memref.load %either[] : memref<i64>
  memref.dealloc %either : memref<i64>
  return %got : i64
}

// OUT: 1
func.func @main() {
  %start = arith.constant 100 : i64
  %left = call @halvings(%start) : (i64) -> i64
  vector.print %left : i64
  return
}
