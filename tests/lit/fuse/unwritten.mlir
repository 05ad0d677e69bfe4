// RUN: tenure --check --strip-comments --passes=fuse %s | FileCheck %s
// RUN: cat %s | %run-mlir > %t.expected
// RUN: tenure %s | %run-mlir | diff %t.expected -

// CHECK-LABEL: func @copy_of_nothing
// CHECK-NEXT: %work = memref.alloc
// CHECK-NOT: %empty
// CHECK: return
func.func @copy_of_nothing(%seed: i64) -> i64 {
  %empty = memref.alloc() : memref<i64>
  %work = memref.alloc() : memref<i64>
  memref.copy %empty, %work : memref<i64> to memref<i64>
  memref.store %seed, %work[] : memref<i64>
  %value = memref.load %work[] : memref<i64>
  memref.dealloc %empty : memref<i64>
  memref.dealloc %work : memref<i64>
  return %value : i64
}

// The first buffer is written before the second exists.
// CHECK-LABEL: func @used_before_the_other
// CHECK: memref.copy
func.func @used_before_the_other(%seed: i64) -> i64 {
  %first = memref.alloc() : memref<i64>
  memref.store %seed, %first[] : memref<i64>
  %work = memref.alloc() : memref<i64>
  memref.copy %first, %work : memref<i64> to memref<i64>
  %old = memref.load %work[] : memref<i64>
  %new = arith.addi %old, %old : i64
  memref.store %new, %work[] : memref<i64>
  %value = memref.load %work[] : memref<i64>
  memref.dealloc %first : memref<i64>
  memref.dealloc %work : memref<i64>
  return %value : i64
}

func.func @main() {
  %seed = arith.constant 7 : i64
  %a = func.call @copy_of_nothing(%seed) : (i64) -> i64
  %b = func.call @used_before_the_other(%a) : (i64) -> i64
  vector.print %b : i64
  return
}
