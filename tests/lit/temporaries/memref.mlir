// RUN: %optimised | mlir-opt | FileCheck %s
// RUN: cat %s | %run-mlir > %t.expected
// RUN: tenure %s | %run-mlir | diff %t.expected -

// CHECK-LABEL: func @constant
// CHECK: memref.alloca() {alignment = 64 : i64} : memref<4xi64>
// CHECK-NOT: memref.alloc(
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @constant(%seed: i64) -> i64 {
  %total = affine.for %round = 0 to 5 iter_args(%sum = %seed) -> i64 {
    %a = memref.alloc() {alignment = 64 : i64} : memref<4xi64>
    %b = memref.alloc() : memref<4xi64>
    linalg.fill ins(%sum : i64) outs(%a : memref<4xi64>)
    linalg.add ins(%a, %a : memref<4xi64>, memref<4xi64>) outs(%b : memref<4xi64>)
    %next = affine.load %b[3] : memref<4xi64>
    memref.dealloc %a : memref<4xi64>
    memref.dealloc %b : memref<4xi64>
    affine.yield %next : i64
  }
  return %total : i64
}

// CHECK-LABEL: func @any_size
// CHECK: memref.alloca() {alignment = 16 : i64} : memref<1024xi8>
// CHECK: scf.if %[[FITS:.*]] -> (memref<?x2x?xi32>)
// CHECK: memref.alloc(
// CHECK: scf.if %[[FITS]]
// CHECK: else
// CHECK-NEXT: memref.dealloc
func.func @any_size(%rows: index, %columns: index) -> i32 {
  %one = arith.constant 1 : index
  %value = arith.index_cast %rows : index to i32
  %a = memref.alloc(%rows, %columns) : memref<?x2x?xi32>
  linalg.fill ins(%value : i32) outs(%a : memref<?x2x?xi32>)
  %row = arith.subi %rows, %one : index
  %column = arith.subi %columns, %one : index
  %last = memref.load %a[%row, %one, %column] : memref<?x2x?xi32>
  memref.dealloc %a : memref<?x2x?xi32>
  return %last : i32
}

// Each round reads the buffer of the round before.
// CHECK-LABEL: func @carried
// CHECK-NOT: memref.alloca
// CHECK: return
func.func @carried(%seed: i64) -> i64 {
  %first = memref.alloc() : memref<i64>
  memref.store %seed, %first[] : memref<i64>
  %last = affine.for %round = 0 to 5 iter_args(%old = %first) -> memref<i64> {
    %new = memref.alloc() : memref<i64>
    memref.store %seed, %new[] : memref<i64>
    %before = memref.load %old[] : memref<i64>
    %sum = arith.addi %before, %seed : i64
    memref.store %sum, %new[] : memref<i64>
    memref.dealloc %old : memref<i64>
    affine.yield %new : memref<i64>
  }
  %result = memref.load %last[] : memref<i64>
  memref.dealloc %last : memref<i64>
  return %result : i64
}

func.func @main() {
  %three = arith.constant 3 : i64
  %eight = arith.constant 8 : index
  %sixteen = arith.constant 16 : index
  %seventeen = arith.constant 17 : index
  %a = call @constant(%three) : (i64) -> i64
  %b = call @any_size(%eight, %sixteen) : (index, index) -> i32
  %c = call @any_size(%seventeen, %eight) : (index, index) -> i32
  %d = call @carried(%three) : (i64) -> i64
  vector.print %a : i64
  vector.print %b : i32
  vector.print %c : i32
  vector.print %d : i64
  return
}
